"""Regular expressions that cost nothing until they are used. Most runs use few of them, and each is slow to compile."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)
        return found


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Returns a stand-in for `re.compile(pattern, flags)`. Call its methods: the functions of `re` don't take it."""
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))
