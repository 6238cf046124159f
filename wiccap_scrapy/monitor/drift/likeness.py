"""Tells which Item a value belongs with, by its words and its outline."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from wiccap_scrapy.monitor.drift.profile import Value

_WORD = re.compile(r"[^\W\d_]+")
_DIGIT = re.compile(r"\d")


@lru_cache(maxsize=4096)
def _marks(text: str) -> frozenset[str]:
    """A value's outline and words. Words beside digits are left out: today's arrival is next week's departure."""
    outline = _DIGIT.sub("9", _WORD.sub(lambda word: "A" if word[0].isupper() else "a", text))
    words = () if _DIGIT.search(text) else (text, *_WORD.findall(text)[:8])
    return frozenset((f"\0{outline[:24]}", *words))


class Likeness:
    """Tells which of a Record's Items a value is most like."""

    def __init__(self, items: Mapping[str, Sequence[Value]]) -> None:
        self._sizes = {name: len(values) for name, values in items.items()}
        self._owners: dict[str, Counter[str]] = defaultdict(Counter)
        for name, values in items.items():
            for value in values:
                for mark in _marks(value.text):
                    self._owners[mark][name] += 1

    def owners(self, values: Iterable[Value], name: str, are_known: bool = False) -> list[str]:
        """Each value's Item: `name`, unless another is far likelier. A known value doesn't vouch for itself."""
        found = []
        for value in values:
            votes: dict[str, float] = defaultdict(float)
            for owners in filter(None, map(self._owners.get, _marks(value.text))):
                others = owners - Counter([name]) if are_known else owners
                shares = {each: count / self._sizes[each] for each, count in others.items()}
                total = sum(shares.values())
                for each, share in shares.items():
                    votes[each] += share / total
            best = max(sorted(votes), key=votes.__getitem__, default=name)
            found.append(best if votes[best] > 2 * votes[name] else name)
        return found
