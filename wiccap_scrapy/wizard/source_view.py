"""The source viewer. Its offsets are UTF-16 code units, as JavaScript counts."""

import re
from bisect import bisect_left
from functools import lru_cache
from typing import Any

from wiccap_scrapy.editing.assistants import Pick
from wiccap_scrapy.editing.elements import element_numbers, element_of
from wiccap_scrapy.editing.tree import EditError
from wiccap_scrapy.induction.tools.search import Span, find_all
from wiccap_scrapy.induction.tools.synchronizer import Synchronizer
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import Pattern

MAX_SPANS = 2000


def span_of(page: Page, element: int) -> dict[str, int]:
    start, end = _in_units(page, page.spans.outer(element_of(page, element)))
    return {"start": start, "end": end}


def pick_at(page: Page, span: Span) -> Pick:
    """The element that the span is in, with the selected text unless that is all of the element's."""
    units = [offset + number for number, offset in enumerate(_wide_characters(page))]
    start, end = (offset - bisect_left(units, offset) for offset in span)
    try:
        element = _synchronizer(page).element_at((start, end))
        inner = page.spans.inner(element)
        is_whole = start == end or (start <= inner[0] and inner[1] <= end)
        selection = None if is_whole else _synchronizer(page).selection_at((start, end))
    except ValueError as error:
        raise EditError(str(error)) from None
    if selection is None:
        return Pick(element_numbers(page)[element])
    is_part = selection.text != text_of(selection.element.children)
    return Pick(element_numbers(page)[selection.element], selection.text if is_part else None)


def search(page: Page, pattern: str) -> dict[str, Any]:
    try:
        spans = find_all(page.source, Pattern(pattern)) if pattern else []
    except ValueError as error:
        raise EditError(str(error)) from None
    return {"spans": [_in_units(page, span) for span in spans[:MAX_SPANS]], "count": len(spans)}


def _in_units(page: Page, span: Span) -> list[int]:
    return [offset + bisect_left(_wide_characters(page), offset) for offset in span]


@lru_cache(maxsize=2)
def _wide_characters(page: Page) -> list[int]:
    return [match.start() for match in re.finditer("[\U00010000-\U0010ffff]", page.source)]


@lru_cache(maxsize=2)
def _synchronizer(page: Page) -> Synchronizer:
    return Synchronizer(page)
