"""The places in a scope where a value stands."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from unicodedata import combining

from turbohtml import Element, Node, Text

from wiccap_scrapy.analysis.text_index import Context, TextIndex, compact
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.page.urls import image_of

_ADDRESS_ATTRIBUTES = ("href", "src", "data-src", "data-original", "data-lazy-src", "srcset")


@dataclass(frozen=True)
class Occurrence:
    holder: Element | None  # None is the scope itself.
    value: str  # As the page spells it.
    text: str  # All of the holder's text, or of the attribute.
    attribute: str | None = None
    chunk: Text | None = None  # The one text node that has the value, if it doesn't span several.
    first_chunk: int = 0
    context: Context | None = None

    @property
    def is_whole(self) -> bool:
        return self.value == self.text

    @property
    def is_whole_chunk(self) -> bool:
        return self.chunk is not None and collapse(self.chunk.data) == self.value

    @property
    def address_type(self) -> str | None:
        if not (self.is_whole and self.attribute in _ADDRESS_ATTRIBUTES):
            return None
        return "Link" if self.attribute == "href" else "Image"


def find_occurrences(surface: TextIndex, value: str) -> list[Occurrence]:
    """Those where the value stands alone come first."""
    spots = [*_in_text(surface, value), *_in_attributes(surface, value)]
    if not spots and (bare := re.sub(r"\W", "", compact(value))):
        # Typed without its punctuation, or with some of its own.
        alike = (
            chunk.data
            for chunk, piece in zip(surface.chunks, surface.pieces, strict=True)
            if re.sub(r"\W", "", piece) == bare
        )
        spots = [spot for text in dict.fromkeys(alike) for spot in _in_text(surface, text)]
    return sorted(spots, key=lambda spot: (not (spot.is_whole or spot.is_whole_chunk), spot.attribute is not None))


def element_occurrence(surface: TextIndex, element: Element, attribute: str | None = None) -> Occurrence:
    """The spot of an element that was pointed at."""
    holder = None if element == surface.root else element
    if attribute:
        value = collapse(element.attr(attribute) or "")
        return Occurrence(holder, value, value, attribute)
    text = text_of(element.children)
    inside = (
        spot for spot in _in_text(surface, text) if spot.holder and element in (spot.holder, *spot.holder.ancestors)
    )
    return next(inside, Occurrence(holder, text, text))


def _in_text(surface: TextIndex, value: str) -> Iterator[Occurrence]:
    texts: dict[Element | None, str] = {}
    for start, end in surface.occurrences(value):
        first, last = surface.chunk_at(start), surface.chunk_at(end - 1)
        holder = _common_holder(surface, surface.chunks[first], surface.chunks[last])
        if holder not in texts:
            texts[holder] = text_of(holder.children if holder else surface.tops)
        at_edges = (surface.starts[first] == start, surface.starts[last + 1] == end)
        own_text = collapse(surface.chunks[first].data) if first == last else texts[holder]
        if spelled := _spelling(own_text, value, at_edges if first != last else (False, False)):
            chunk = surface.chunks[first] if first == last else None
            yield Occurrence(holder, spelled, texts[holder], None, chunk, first, surface.context(start, end))


def _in_attributes(surface: TextIndex, value: str) -> Iterator[Occurrence]:
    key, page = compact(value), surface.tree.page
    for element, name, raw in surface.attributes:
        holder, text = None if element == surface.root else element, collapse(raw)
        if name in _ADDRESS_ATTRIBUTES and "://" in value and value != text:
            with suppress(ValueError):
                if page.absolute((image_of(element) or "") if name == "srcset" else raw) == value.strip():
                    yield Occurrence(holder, text, text, name)
                    continue
        if key in compact(text) and (spelled := _spelling(text, value, (False, False))):
            yield Occurrence(holder, spelled, text, name)


def _spelling(text: str, value: str, at_edges: tuple[bool, bool]) -> str | None:
    """The value as `text` has it, provided that it cuts no word or number in two."""
    if compact(text) == compact(value):
        return text
    owners = [index for index, character in enumerate(text) for _ in compact(character)]
    for match in re.finditer(re.escape(compact(value)), "".join(map(compact, text))):
        start, end = owners[match.start()], owners[match.end() - 1] + 1
        if compact(text[start:end]) != match[0] or combining(text[end : end + 1] or " "):
            continue  # It would part a letter from its accent.
        if (at_edges[0] or not _splits(text, start)) and (at_edges[1] or not _splits(text, end)):
            return text[start:end]
    return None


def _splits(text: str, index: int) -> bool:
    pair = text[max(index - 1, 0) : index + 1]
    return len(pair) == 2 and (pair.isdigit() or (pair.isalpha() and max(pair) < "\u2e80"))


def _common_holder(surface: TextIndex, first: Node, last: Node) -> Element | None:
    above_last = set(surface.ancestors(last))
    return next((element for element in surface.ancestors(first) if element in above_last), None)
