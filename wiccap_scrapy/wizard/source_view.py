"""The source viewer. Its offsets are UTF-16 code units, as JavaScript counts."""

import re
from bisect import bisect_left
from contextlib import suppress
from functools import lru_cache
from typing import Any

from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.learn.tools.pattern_searching import Span, find_all, find_backward, find_forward
from wiccap_scrapy.learn.tools.source_synchronizer import Selection, Synchronizer
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.rule.model import Pattern
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.assistants import Pick
from wiccap_scrapy.wizard.editing.elements import element_numbers, element_of

MAX_SPANS = 2000


def span_of(page: Page, number: int, text: str | None) -> dict[str, int]:
    """That of the element, or of the first place in it that shows the selected text."""
    element, text = element_of(page, number), collapse(text or "")
    span = page.spans.outer(element)
    if text and (at := text_of(element.children).find(text)) >= 0:
        with suppress(ValueError):  # In broken markup, the element will do.
            span = _synchronizer(page).span_of_selection(Selection(element, at, at + len(text)))
    start, end = _in_units(page, span)
    return {"start": start, "end": end}


def in_characters(page: Page, span: Span) -> Span:
    units = [offset + number for number, offset in enumerate(_wide_characters(page))]
    return span[0] - bisect_left(units, span[0]), span[1] - bisect_left(units, span[1])


def pick_at(page: Page, span: Span) -> Pick:
    """The element that the span is in, with the selected text unless that is all of the element's."""
    start, end = in_characters(page, span)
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
    earlier = compact(text_of(selection.element.children)[: selection.start]).count(compact(selection.text))
    return Pick(element_numbers(page)[selection.element], selection.text if is_part else None, earlier)


def search(page: Page, text: str, marked: Span | None, forward: bool) -> dict[str, Any]:
    """The match after or before the marked source, round the end if need be, with the matches to highlight."""
    source, pattern = page.source, Pattern(text)
    start, end = in_characters(page, marked or (0, 0))
    try:
        spans = find_all(source, pattern)
        # A mark that is no match may hold some, and those come first.
        cursor = end if forward and (start, end) in spans else start
        found = (find_forward if forward else find_backward)(source, pattern, cursor)
    except ValueError as error:
        raise EditError(str(error)) from None
    if not spans:
        return {"spans": [], "count": 0, "found": None, "number": None}
    at = min(bisect_left(spans, found), len(spans) - 1) if found else 0 if forward else len(spans) - 1
    first = max(at - MAX_SPANS // 2, 0)
    return {
        "spans": [_in_units(page, span) for span in spans[first : first + MAX_SPANS]],
        "count": len(spans),
        "found": _in_units(page, spans[at]),
        "number": at + 1,
    }


def _in_units(page: Page, span: Span) -> list[int]:
    return [offset + bisect_left(_wide_characters(page), offset) for offset in span]


@lru_cache(maxsize=2)
def _wide_characters(page: Page) -> list[int]:
    return [match.start() for match in re.finditer("[\U00010000-\U0010ffff]", page.source)]


@lru_cache(maxsize=2)
def _synchronizer(page: Page) -> Synchronizer:
    return Synchronizer(page)
