"""The Source View Synchronizer: from an element or a selection of its text to the source, and back."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from os.path import commonprefix
from typing import NamedTuple

from turbohtml import Element, SourceLocation, TokenType, tokenize, unescape

from wiccap_scrapy.learn.tools.pattern_searching import Span, check_span
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import UNSEEN, text_of

_ENTITY_OR_CHARACTER = re.compile(r"&(?:#\d+|#[xX][\da-fA-F]+|[a-zA-Z][a-zA-Z\d]*);?|.", re.DOTALL)
_ATTRIBUTE_VALUE = re.compile(r"""[^=]+=\s*(?:"(.*)"|'(.*)'|(.*))""", re.DOTALL)
_REORDERED = "The markup here is broken, and a browser shows its text in another order. Select a smaller part."


class Selection(NamedTuple):
    """A stretch of an element's text, counted in that text as a reader sees it."""

    element: Element
    start: int
    end: int

    @property
    def text(self) -> str:
        return text_of(self.element.children)[self.start : self.end]


class _Glyph(NamedTuple):
    """A character other than white space, which the tree and the source don't agree on."""

    start: int
    end: int
    character: str


class Synchronizer:
    def __init__(self, page: Page) -> None:
        if page.kind != "html":
            raise ValueError(f"{page.url} is {page.kind.upper()}. Only HTML has a view to synchronize with.")
        self.page = page

    def span_of_element(self, element: Element, inner: bool = False) -> Span:
        if element not in self._outer:
            raise ValueError(f"This <{element.tag}> is not on {self.page.url} . Take it from that page's root.")
        return self.page.spans.inner(element) if inner else self._outer[element]

    def span_of_attribute(self, element: Element, name: str) -> Span | None:
        """Return the span of an attribute's value, without the quotes, or None if it has no value."""
        tag = self.page.spans.start_tag(element)
        location = self._located[tag].attrs.get(name.lower()) if tag else None
        value = location and _ATTRIBUTE_VALUE.fullmatch(self.page.source, location.start_offset, location.end_offset)
        return value.span(value.lastindex or 0) if value else None

    def element_at(self, span: Span) -> Element:
        """Return the smallest element that holds the span, and prefer a written one to one that the parser supplied."""
        check_span(span, (0, len(self.page.source)))
        holders = [
            (end - start, self.page.spans.start_tag(element) is None, -order, element)
            for order, (element, (start, end)) in enumerate(self._outer.items())
            if start <= span[0] and span[1] <= end and span[0] < end
        ]
        return min(holders)[3] if holders else next(iter(self._outer))

    def span_of_selection(self, selection: Selection) -> Span:
        """Return the span from a selection's first visible character to its last, with entities whole."""
        text = text_of(selection.element.children)
        check_span((selection.start, selection.end), (0, len(text)))
        wanted = _squeezed(selection.text)
        if not wanted:
            raise ValueError("The selection has no text. Select some.")
        glyphs = self._glyphs_in(selection.element)
        first = _same_place(wanted, _squeezed(text), len(_squeezed(text[: selection.start])), _spelled(glyphs))
        return glyphs[first].start, glyphs[first + len(wanted) - 1].end

    def selection_at(self, span: Span) -> Selection | None:
        """Return the text that a span shows, in the smallest element that holds it, or None if it shows none."""
        glyphs = self._glyphs_in(self.element_at(span))
        chosen = [glyph for glyph in glyphs if glyph.end > span[0] and glyph.start < span[1]]
        if not chosen or span[0] == span[1]:
            return None
        holder = self.element_at((chosen[0].start, chosen[-1].end))
        # The parser moves stray text out of a table, so it may belong to an element further up.
        for element in (holder, *(above for above in holder.ancestors if isinstance(above, Element))):
            glyphs, text = self._glyphs_in(element), text_of(element.children)
            if _spelled(chosen) in _squeezed(text):
                first = _same_place(_spelled(chosen), _spelled(glyphs), glyphs.index(chosen[0]), _squeezed(text))
                places = [index for index, character in enumerate(text) if not character.isspace()]
                return Selection(element, places[first], places[first + len(chosen) - 1] + 1)
        raise ValueError(_REORDERED)

    @cached_property
    def _outer(self) -> dict[Element, Span]:
        return {element: self.page.spans.outer(element) for element in self.page.root.select("*")}

    @cached_property
    def _located(self) -> dict[Span, SourceLocation]:
        locations = filter(None, (element.source_location for element in self.page.parse(located=True).select("*")))
        return {(each.start_tag.start_offset, each.start_tag.end_offset): each for each in locations}

    @cached_property
    def _glyphs(self) -> list[_Glyph]:
        source = self.page.source
        lines = [0, *(match.end() for match in re.finditer("\n", source))]
        tokens = list(tokenize(source, capture_attributes=False))
        starts = [*(lines[token.line - 1] + token.col for token in tokens), len(source)]
        return [
            glyph
            for token, start, end in zip(tokens, starts, starts[1:], strict=False)
            if token.type is TokenType.TEXT
            for glyph in _decoded(source, start, end, is_raw=token.data == source[start:end])
            if not glyph.character.isspace() and glyph.character != "\0"
        ]

    def _glyphs_in(self, element: Element) -> list[_Glyph]:
        start, end = self.span_of_element(element, inner=True)
        if self.page.spans.start_tag(element) is None and element.tag in ("html", "body"):
            start, end = 0, len(self.page.source)  # Text can come before the first tag.
            element = next(iter(self._outer))
        unseen = sorted(self._outer[below] for below in element.select(", ".join(UNSEEN - {"head"})))
        glyphs: list[_Glyph] = []
        for stop, resume in (*unseen, (end, end)):
            glyphs += self._glyphs[bisect_left(self._glyphs, (start,)) : bisect_left(self._glyphs, (stop,))]
            start = max(start, resume)
        return glyphs


def _decoded(source: str, start: int, end: int, is_raw: bool) -> Iterator[_Glyph]:
    for match in _ENTITY_OR_CHARACTER.finditer(source, start, end):
        written = match[0]
        shown = written if is_raw or len(written) == 1 else unescape(written)
        # In "&copy2020", only the front is an entity.
        kept = len(commonprefix([written[::-1], shown[:0:-1]]))
        split = match.end() - kept
        yield from (_Glyph(match.start(), split, character) for character in shown[: len(shown) - kept])
        yield from (_Glyph(index, index + 1, source[index]) for index in range(split, match.end()))


def _same_place(wanted: str, here: str, position: int, there: str) -> int:
    """Where `wanted`, which stands at `position` of one spelling of a text, stands in the other."""
    if here == there:
        return position
    if there.count(wanted) == 1 == here.count(wanted):
        return there.index(wanted)
    raise ValueError(_REORDERED)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _spelled(glyphs: list[_Glyph]) -> str:
    return "".join(glyph.character for glyph in glyphs)
