"""Finds the fields by which a JSON answer says that a list has more pages."""

import re
from collections.abc import Iterator
from typing import Any

from wiccap_scrapy.page.pager import Firmness, Offer

_MORE_FLAG = re.compile(r"has_?(?:more|next)\w*|more(?:_?(?:results|available))?", re.IGNORECASE)
_LAST_FLAG = re.compile(r"(?:is_?)?last(?:_?page)?", re.IGNORECASE)
_NEXT_KEY = re.compile(r"(?:@odata\.)?next_?(?:page|cursor)?_?(?:url|link|token)?", re.IGNORECASE)
_PAGE_KEY = re.compile(r"(?:current_?)?page(?:_?number)?", re.IGNORECASE)
_PAGES_KEY = re.compile(r"(?:total|num|nb)?_?pages|page_?count|last_?page", re.IGNORECASE)


def offers_in_json(data: Any) -> list[Offer]:
    """Returns the field that says that there is more, if no field of its kind says otherwise."""
    flags, links, current, last = [], [], [], []
    for name, value in _fields(data):
        if isinstance(value, bool):
            if _MORE_FLAG.fullmatch(name) or _LAST_FLAG.fullmatch(name):
                flags.append((f"{name}: {str(value).lower()}", value != bool(_LAST_FLAG.fullmatch(name))))
        elif _NEXT_KEY.fullmatch(name):
            links.append((f"a value in {name}", bool(value) and value not in ("0", "-1", -1)))
        elif isinstance(value, int) and _PAGE_KEY.fullmatch(name):
            current.append(value)
        elif isinstance(value, int) and _PAGES_KEY.fullmatch(name):
            last.append(value)
    if len(current) == len(last) == 1 and all(says_more for _, says_more in flags + links):
        # One page short of the count may be the last, where pages count from 0.
        if current[0] + 1 < last[0]:
            return [Offer(Firmness.COUNTED, f"page {current[0]} of {last[0]}")]
        if current[0] >= last[0]:
            return []
    signs = flags or links
    return [Offer(Firmness.NEXT, signs[0][0])] if signs and all(says_more for _, says_more in signs) else []


def _fields(data: Any, depth: int = 5) -> Iterator[tuple[str, Any]]:
    """Yields the fields outside all arrays, as those inside are a Record's own."""
    if isinstance(data, dict) and depth:
        for name, value in data.items():
            yield name, value
            yield from _fields(value, depth - 1)
