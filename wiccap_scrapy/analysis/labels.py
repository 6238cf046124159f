"""Finds the labels in a scope: the texts that name the value after them, or the column under them."""

import re
from collections.abc import Iterator, Sequence
from enum import Flag, auto
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Element

from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.page.labels import COLONS, LABEL_TAGS
from wiccap_scrapy.page.page import LimitError
from wiccap_scrapy.page.tables import Grid
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.rule.writer import NOT_IN_XML

MAX_LABEL_LENGTH = 48
SUBHEADING_TAGS = frozenset({"h2", "h3", "h4", "h5", "h6"})
PROMINENT_TAGS = frozenset({"b", "strong", "caption", "legend"})
LABEL_LIKE_TAGS = LABEL_TAGS | SUBHEADING_TAGS | PROMINENT_TAGS
# What each doubt about a label adds to its cost, on the scale of `Selector.cost`.
_UNMARKED = 0.2
_PLAIN_TEXT = 1.7
_LIKE_DATA = 1.5
_WORDY = 0.5
_LABEL_CLASS = re.compile("label|key|term")


class Mark(Flag):
    """The signs that a text is a label. Data is often in a heading or in bold too, so those two prove little alone."""

    NONE = 0
    COLON = auto()
    TAG = auto()
    CLASS = auto()
    SUBHEADING = auto()
    PROMINENT = auto()


class NearbyLabel(NamedTuple):
    text: str
    distance: int  # In chunks, back from the value.
    cost: float


def could_be_label(text: str, max_length: int = MAX_LABEL_LENGTH) -> bool:
    """Tell whether a text is short enough for a label, has a letter, and can be written in a rule."""
    return len(text) <= max_length and bool(re.search(r"[^\W\d]", text)) and not NOT_IN_XML.search(text)


def label_marks(index: TextIndex, chunk: int) -> Mark:
    """Return every sign that the chunk with this number is a label."""
    marks = Mark.NONE
    following = index.pieces[chunk + 1] if chunk + 1 < len(index.pieces) else ""
    if index.pieces[chunk].endswith(COLONS) or following.startswith(COLONS):
        marks |= Mark.COLON
    for element in index.elements_holding_only(chunk):
        if element.tag in LABEL_TAGS:
            marks |= Mark.TAG
        elif element.tag in SUBHEADING_TAGS:
            marks |= Mark.SUBHEADING
        elif element.tag in PROMINENT_TAGS:
            marks |= Mark.PROMINENT
        if _LABEL_CLASS.search(element.attr("class") or ""):
            marks |= Mark.CLASS
    return marks


def labels_before(index: TextIndex, chunk: int, others: Sequence[TextIndex], reach: int) -> Iterator[NearbyLabel]:
    """Yield the texts that may label a chunk, nearest first, from at most `reach` chunks before it.

    `others` are scopes of the same template. A text that half of them share needs no mark.
    """
    for distance in range(1, min(reach, chunk) + 1):
        number = chunk - distance
        text = collapse(index.chunks[number].data)
        if not could_be_label(text) or re.search(r"\d\d", text):
            continue
        marks, cost = label_marks(index, number), (distance - 1) / 10
        if marks & (Mark.COLON | Mark.TAG):
            yield NearbyLabel(text, distance, cost)
            continue
        if others:
            is_template = 2 * sum(index.pieces[number] in other.piece_set for other in others) >= len(others)
        else:
            parent = index.chunks[number].parent
            is_template = bool(marks) or (distance == 1 and isinstance(parent, Element) and parent.tag == "td")
        if is_template:
            yield NearbyLabel(text, distance, cost + _unmarked_cost(index, number, text))


def _unmarked_cost(index: TextIndex, chunk: int, text: str) -> float:
    """Return the risk that a text which a few pages share is data, such as their common brand or town."""
    tags = {above.tag for above in index.ancestors(index.chunks[chunk])[:3]}
    topic = {word.casefold() for heading in index.headings for word in re.findall(r"\w{3,}", heading)}
    words = re.findall(r"\w+", text.casefold())
    cost = _UNMARKED
    if not tags & LABEL_LIKE_TAGS and "td" not in tags:
        cost += _PLAIN_TEXT
    if "a" in tags:
        cost += _LIKE_DATA
    if len(words) > 3:
        cost += _WORDY
    if any(word in topic or word.isdigit() for word in words):
        cost += _LIKE_DATA
    return cost


def column_headers(element: Element | None) -> list[str]:
    """Return the headers of the table column that an element is in, nearest first, as the Label locator sees them."""
    cell = element.closest("td, th") if element else None
    table = cell.closest("table") if cell else None
    grid = _grid(table) if table else None
    if cell is None or grid is None:
        return []
    return [text for header in reversed(grid.headers_of(cell)) if (text := text_of(header.children))]


def column_header(element: Element | None) -> str | None:
    """Return the nearest header of the table column that an element is in."""
    return next(iter(column_headers(element)), None)


@lru_cache(maxsize=32)
def _grid(table: Element) -> Grid | None:
    try:
        return Grid(table)
    except LimitError:
        return None
