"""Writes a secret as {env:NAME} again, in the addresses and messages that the wizard shows or saves."""

import re
from collections.abc import Mapping
from functools import cache

from wiccap_scrapy.engine.templates import placeholder_name
from wiccap_scrapy.fetch.spellings import any_spelling

_MIN_LENGTH = 4  # A shorter value turns up in any text by chance.
_ORIGIN = r"https?://[\w.:-]+(?=[/?#\s]|$)"  # A secret is never a host, though a user name may look like one.
_spelling = cache(any_spelling)


def masked(text: str, stand_ins: Mapping[str, str], values: Mapping[str, str]) -> str:
    """Both go by the variable's name. A request has the stand-in, and the page that answers it has the value."""
    long_enough = [name for name in stand_ins if len(values.get(name, "").strip()) >= _MIN_LENGTH]
    ways = [(name, re.escape(stand_in)) for name, stand_in in stand_ins.items()]
    ways += [(name, _spelling(values[name])) for name in sorted(long_enough, key=lambda name: -len(values[name]))]
    pattern = "|".join([_ORIGIN, r"\{env:[\w-]+\}", *(f"({way})" for _, way in ways)])
    return re.sub(
        pattern,
        lambda match: f"{{{placeholder_name(ways[match.lastindex - 1][0])}}}" if match.lastindex else match[0],
        text,
    )
