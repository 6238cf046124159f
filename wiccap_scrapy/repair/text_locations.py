"""Finds every location in a scope of markup where a value may begin."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import is_layout, is_state, words_in, written_part
from wiccap_scrapy.analysis.labels import Mark, column_header, could_be_label, label_marks
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.page.labels import COLONS, fold_label, split_label, strip_colons
from wiccap_scrapy.page.looks import Look
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.page.text import BLOCKS, collapse, text_of
from wiccap_scrapy.page.urls import image_of, link_of
from wiccap_scrapy.repair.locations import IMAGE, LINK, Label, Location, site_address

_Path = tuple[str, ...]

_MAX_LABEL = 70
_MAX_LINE_CHUNKS = 60
_MAX_EXTENT_CHUNKS = 400
_CERTAIN = Mark.COLON | Mark.TAG | Mark.SUBHEADING
_NAMING = ("class", "id", "itemprop", "property", "name", "data-testid", "data-field", "data-label")
_NO_DATA = frozenset({*_NAMING, "width", "height", "align", "valign", "border", "colspan", "rowspan", "target", "rel"})


class LocationFinder:
    def __init__(self, text_index: TextIndex, fixed: Container[str]) -> None:
        """`fixed` holds the pieces of text that belong to the template."""
        self.text_index = text_index
        self.fixed = fixed

        self.texts = [collapse(chunk.data) for chunk in text_index.chunks]
        self.wordy = [index for index, text in enumerate(self.texts) if re.search(r"\w", text)]
        self.ancestors = [text_index.ancestors(chunk) for chunk in text_index.chunks]
        self.spans: dict[Element, tuple[int, int]] = {}
        for index in self.wordy:
            for element in self.ancestors[index]:
                self.spans[element] = (self.spans.get(element, (index,))[0], index)
        title = text_index.tree.page.root.select_one("title") if isinstance(text_index.scope, WholePage) else None
        self.title = compact(title.text) if title else ""
        self._steps: dict[Element, str] = {}
        self._marked = set(filter(self._is_marked, self.wordy))
        self._counts = Counter((fold_label(self.texts[index]), index in self._marked) for index in self.wordy)

    def locations(self) -> list[Location]:
        locations = list(self._in_text())
        first_in: dict[Element | None, Location] = {}
        for location in locations:
            for element in (None, *self.ancestors[location.chunk]):
                first_in.setdefault(element, location)
        return locations + list(self._in_attributes(first_in))

    def _in_text(self) -> Iterator[Location]:
        label, labels = Label(), list[tuple[tuple[str, ...], Label]]()
        padded = ["", *(self.texts[index] for index in self.wordy), ""]
        for order, index in enumerate(self.wordy):
            text, above = self.texts[index], self.ancestors[index]
            path, (extents, depths, ends) = self._path(above), self._extents(index)
            before, after = padded[order], padded[order + 2]
            beyond = {kind: padded[bisect(self.wordy, end) + 1] for kind, end in ends.items()}
            around = (path, names_of(above[:2]), before, after, order / len(self.wordy), index, next(iter(above), None))
            is_topic = len(text) > 3 and len(self.title) < 6 * len(text) and self.text_index.pieces[index] in self.title
            is_label = text.endswith(COLONS) and len(text) <= _MAX_LABEL
            is_struck, own = self._is_struck(index), self._column_header(index) or label
            yield Location(
                extents,
                own,
                *around,
                is_label=is_label,
                is_struck=is_struck,
                is_topic=is_topic,
                depths=depths,
                beyond=beyond,
            )
            if is_struck:
                continue  # Its label also holds for the value that has replaced it.
            is_fixed = self.text_index.pieces[index] in self.fixed
            name, value = split_label(text) or ("", "")
            if value:
                start = len(text) - len(value)
                rests = {kind: whole[start:] for kind, whole in extents.items() if whole.startswith(text)}
                own = Label(name, True, label.text, is_first=bool(label.text), is_certain=True)
                yield Location(rests, own, *around, is_after_colon=True, beyond=beyond)
            if could_be_label(text, _MAX_LABEL) and not value and (is_fixed or index in self._marked):
                label = self._label(index, path, label, labels)
            elif not (is_fixed and len(text) > _MAX_LABEL):  # A definition may stand between a label and its value.
                label = Label()

    def _is_struck(self, index: int) -> bool:
        if not re.search(r"\d", self.texts[index]):
            return False
        looks = self.text_index.tree.page.looks
        return any(looks.of(element) & Look.STRUCK for element in self.ancestors[index][:3])

    def _label(self, index: int, path: _Path, lead: Label, earlier: list[tuple[_Path, Label]]) -> Label:
        """Returns a chunk as a label. `lead` is the label just before it, and `earlier` are the marked ones so far."""
        text, recent, is_marked = self.texts[index], earlier[:-40:-1], index in self._marked
        heading = lead if lead.text else next((other for where, other in recent if where != path), Label())
        alone = self.text_index.elements_holding_only(index)
        label = Label(
            strip_colons(text),
            is_marked,
            heading.text,
            is_repeated=self._counts[fold_label(text), is_marked] > 1,
            is_first=bool(lead.text),
            is_certain=is_marked and bool(label_marks(self.text_index, index) & _CERTAIN or self._leads_a_value(index)),
            tags=(heading.tags[1], alone[-1].tag if alone else ""),
            peers=lead.peers if lead.is_marked else set(),
        )
        if is_marked:
            earlier.append((path, label))
            if not lead.is_marked and (peer := next((other for where, other in recent if where == path), None)):
                peer.peers.add(fold_label(text))
                label.peers.add(fold_label(peer.text))
        return label

    def _is_marked(self, index: int) -> bool:
        """Whether a chunk is marked as a label. If the template is known, only a colon marks a text outside it."""
        if len(self.texts[index]) > _MAX_LABEL:
            return False
        marks = label_marks(self.text_index, index)
        if not self.fixed:
            return bool(marks & (Mark.COLON | Mark.TAG | Mark.CLASS))
        if self.text_index.pieces[index] not in self.fixed:
            return Mark.COLON in marks
        return bool(marks or (self.text_index.elements_holding_only(index) and self._leads_a_value(index)))

    def _leads_a_value(self, index: int) -> bool:
        """Whether a chunk opens a small box, and what follows in that differs from page to page."""
        alone = self.text_index.elements_holding_only(index)
        box = next(iter(self.ancestors[index][len(alone) :]), None)
        first, last = self.spans[box] if box else (index, index)
        rest = self.text_index.pieces[index + 1 : last + 1]
        is_entry = any(element.tag in ("a", "li") for element in alone) or bool(re.match(r"\d", self.texts[index]))
        return first == index and 0 < len(rest) < 8 and not is_entry and any(piece not in self.fixed for piece in rest)

    def _column_header(self, index: int) -> Label | None:
        """Returns the header over a table cell, if the chunk is the first in that cell."""
        parent = self.text_index.chunks[index].parent
        cell = parent.closest("td") if isinstance(parent, Element) else None
        header = column_header(cell) if cell and self.spans.get(cell, (index,))[0] == index else None
        return Label(header, is_marked=True, is_certain=True) if header and len(header) <= _MAX_LABEL else None

    def _extents(self, index: int) -> tuple[dict[str, str], dict[str, int], dict[str, int]]:
        """Returns the texts that begin at a chunk, how far up each that is an element is, and where each ends."""
        text_index, end = self.text_index, index
        extents = {"chunk": self.texts[index].lstrip(":： ")}
        while end + 1 < min(len(self.texts), index + _MAX_LINE_CHUNKS) and not any(
            tag.lstrip("/") in BLOCKS for tag in text_index.gaps[end + 1]
        ):
            end += 1
        counts, depths, ends = Counter[str](), {}, {"chunk": index, "line": end}
        for depth, element in enumerate(self.ancestors[index]):
            first, last = self.spans[element]
            if first != index or last > index + _MAX_EXTENT_CHUNKS:
                break
            counts[kind := "block" if element.tag in BLOCKS else "inline"] += 1
            if counts[kind] <= 4:
                extents[f"{kind} {counts[kind]}"] = text_of(element.children)
                depths[f"{kind} {counts[kind]}"] = depth
                ends[f"{kind} {counts[kind]}"] = last
        spaced = (chunk.data for chunk in text_index.chunks[index : end + 1])
        extents["line"] = collapse(" ".join(spaced)).lstrip(":： ")
        ordered = sorted(((kind, text) for kind, text in extents.items() if text), key=lambda pair: len(pair[1]))
        return dict(ordered), {kind: depth for kind, depth in depths.items() if extents[kind]}, ends

    def _in_attributes(self, first_in: Mapping[Element | None, Location]) -> Iterator[Location]:
        text_index, page = self.text_index, self.text_index.tree.page
        found = [
            (element, name, collapse(text)) for element, name, text in text_index.attributes if name not in _NO_DATA
        ]
        for element in dict.fromkeys(element for element, _, _ in found):
            with suppress(PageError):
                if element.attr("href") and (address := link_of(element)):
                    found.append((element, LINK, site_address(page, page.absolute(address))))
                elif element.tag in ("img", "source") and (address := image_of(element)):
                    found.append((element, IMAGE, site_address(page, page.absolute(address))))
        for element, name, text in found:
            above = [] if element == text_index.root else [element, *text_index.ancestors(element)]
            inner = first_in.get(None if element == text_index.root else element) or Location({"": ""})
            extents = {"attribute": text} | ({"caption": text_of(element.children)} if name == LINK else {})
            if text and len(text) < 3000:
                around = (inner.before, inner.after, inner.position, inner.chunk, element, name)
                yield Location(extents, inner.label, self._path(above), names_of(above[:2] or [element]), *around)

    def _path(self, ancestors: list[Element]) -> tuple[str, ...]:
        for element in ancestors:
            if element not in self._steps:
                names = (name for name in (element.attr("class") or "").split() if not is_state(name))
                kind = element.attr("itemprop") or element.attr("property") or next(names, "")
                self._steps[element] = f"{element.tag}.{kind}" if element.tag not in ("html", "body") else ""
        return tuple(self._steps[element] for element in ancestors)


def names_of(elements: list[Element]) -> frozenset[str]:
    """Returns the words that people wrote in the elements' classes, ids and the like."""
    return frozenset().union(*(_words(text) for each in elements for key in _NAMING if (text := each.attr(key))))


@lru_cache(maxsize=20_000)
def _words(names: str) -> frozenset[str]:
    written = (written_part(name.replace(":", "-")) for name in names.split() if not is_layout(name))
    return frozenset(word for name in written for word in words_in(name))
