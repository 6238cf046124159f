"""Finds where a value stands in a scope, in its text or in an attribute."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from unicodedata import combining

from turbohtml import Element, Node, Text

from wiccap_scrapy.analysis.text_index import Context, TextIndex, compact
from wiccap_scrapy.page.looks import UNSHOWN, own_look
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.page.urls import image_of

_ADDRESS_ATTRIBUTES = ("href", "src", "data-src", "data-original", "data-lazy-src", "srcset")
_compact_character = lru_cache(maxsize=4096)(compact)


@dataclass(frozen=True)
class Occurrence:
    holder: Element | None  # None is the scope itself.
    value: str  # As the page spells it.
    text: str  # All of the holder's text, or of the attribute.
    attribute: str | None = None
    chunk: Text | None = None  # The one text node that has the value, if it doesn't span several.
    first_chunk: int = 0
    context: Context | None = None
    start: int | None = None  # Its offset in `text`, where a person chose this one of several.

    @property
    def is_whole(self) -> bool:
        return self.value == self.text

    @property
    def stands_alone(self) -> bool:
        """Whether the value is all of its element, its attribute or its text node."""
        return self.is_whole or (self.chunk is not None and collapse(self.chunk.data) == self.value)

    @property
    def is_unshown(self) -> bool:
        """Whether it is text that is hidden, or is only for screen readers."""
        return not self.attribute and self.holder is not None and bool(own_look(self.holder) & UNSHOWN)

    @property
    def address_type(self) -> str | None:
        if not (self.is_whole and self.attribute in _ADDRESS_ATTRIBUTES):
            return None
        return "Link" if self.attribute == "href" else "Image"


def find_occurrences(index: TextIndex, value: str) -> list[Occurrence]:
    """Return the occurrences of a value as a person typed it. Those where it stands alone come first."""
    found = [*_in_text(index, value), *_in_attributes(index, value)]
    if not found:
        found = [each for text in dict.fromkeys(index.spelled_loosely(value)) for each in _in_text(index, text)]
    return sorted(found, key=lambda each: (not each.stands_alone, each.attribute is not None))


def element_occurrence(index: TextIndex, element: Element, attribute: str | None = None) -> Occurrence:
    """Return the occurrence that is the whole text, or an attribute, of an element."""
    holder = None if element == index.root else element
    if attribute:
        value = collapse(element.attr(attribute) or "")
        return Occurrence(holder, value, value, attribute)
    text = text_of(element.children)
    inside = (
        each for each in _in_text(index, text) if each.holder and element in (each.holder, *each.holder.ancestors)
    )
    return next(inside, Occurrence(holder, text, text))


def selected_occurrence(index: TextIndex, element: Element, value: str, earlier: int = 0) -> Occurrence | None:
    """Return the occurrence of a value in an element's text, after `earlier` others, unless it cuts a word."""
    chunks = index.chunks_in(element)
    if not chunks:
        return None
    low, high = index.starts[chunks[0]], index.starts[chunks[-1] + 1]
    spans = [match.span() for match in re.compile(re.escape(compact(value))).finditer(index.text, low, high)]
    found = next(_in_text(index, value, spans[earlier:] or spans), None)
    if found is None or len(spans) < 2 or earlier >= len(spans):
        return found
    before = spans[earlier][0] - index.starts[index.chunks_in(found.holder)[0] if found.holder else 0]
    starts = (match.start() for match in re.finditer(re.escape(found.value), found.text))
    return replace(found, start=next((at for at in starts if len(compact(found.text[:at])) == before), None))


def _in_text(index: TextIndex, value: str, spans: Sequence[tuple[int, int]] | None = None) -> Iterator[Occurrence]:
    texts: dict[Element | None, str] = {}
    for start, end in index.occurrences(value) if spans is None else spans:
        first, last = index.chunk_at(start), index.chunk_at(end - 1)
        holder = _common_holder(index, index.chunks[first], index.chunks[last])
        if holder not in texts:
            texts[holder] = text_of(holder.children if holder else index.tops)
        at_edges = (index.starts[first] == start, index.starts[last + 1] == end)
        own_text = collapse(index.chunks[first].data) if first == last else texts[holder]
        if spelled := _spelling(own_text, value, at_edges if first != last else (False, False)):
            chunk = index.chunks[first] if first == last else None
            yield Occurrence(holder, spelled, texts[holder], None, chunk, first, index.context(start, end))


def _in_attributes(index: TextIndex, value: str) -> Iterator[Occurrence]:
    key, page = compact(value), index.tree.page
    for (element, name, raw), compacted in zip(index.attributes, index.compact_attributes, strict=True):
        if key not in compacted and (name not in _ADDRESS_ATTRIBUTES or "://" not in value):
            continue
        holder, text = None if element == index.root else element, collapse(raw)
        if name in _ADDRESS_ATTRIBUTES and "://" in value and value != text:
            with suppress(ValueError):
                if page.absolute((image_of(element) or "") if name == "srcset" else raw) == value.strip():
                    yield Occurrence(holder, text, text, name)
                    continue
        if key in compacted and (spelled := _spelling(text, value, (False, False))):
            yield Occurrence(holder, spelled, text, name)


@lru_cache(maxsize=512)
def _spelling(text: str, value: str, at_edges: tuple[bool, bool]) -> str | None:
    """Return the value as `text` spells it, provided that it cuts no word or number in two."""
    if compact(text) == compact(value):
        return text
    characters = list(map(_compact_character, text))
    owners = [number for number, compacted in enumerate(characters) for _ in compacted]
    for match in re.finditer(re.escape(compact(value)), "".join(characters)):
        start, end = owners[match.start()], owners[match.end() - 1] + 1
        if compact(text[start:end]) != match[0] or combining(text[end : end + 1] or " "):
            continue  # It would part a letter from its accent.
        if (at_edges[0] or not _splits_word(text, start)) and (at_edges[1] or not _splits_word(text, end)):
            return text[start:end]
    return None


def _splits_word(text: str, number: int) -> bool:
    pair = text[max(number - 1, 0) : number + 1]
    return len(pair) == 2 and (pair.isdigit() or (pair.isalpha() and max(pair) < "\u2e80"))


def _common_holder(index: TextIndex, first: Node, last: Node) -> Element | None:
    above_last = set(index.ancestors(last))
    return next((element for element in index.ancestors(first) if element in above_last), None)
