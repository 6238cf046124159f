"""Every place in a scope of markup where a value may begin."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from itertools import islice

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import is_generated, is_layout, is_state, words_in
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.locators.by_label import fold_label
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.page.tables import Grid
from wiccap_scrapy.page.text import BLOCKS, collapse, text_of
from wiccap_scrapy.page.urls import image_of, link_of
from wiccap_scrapy.repair.places import IMAGE, LINK, Label, Place, site_address

_Path = tuple[str, ...]
_COLONS = (":", "：")
_MAX_LABEL = 70
_MAX_EXTENT_CHUNKS = 60
_LABEL_TAGS = frozenset({"th", "dt", "label", "h2", "h3", "h4", "h5", "h6", "b", "strong", "legend", "caption"})
_CERTAIN_TAG = re.compile("th|dt|label|h[2-6]")
_LEADING_LABEL = re.compile(r"([^\W\d][^:：]{0,40})[:：]\s+(\S.*)")
_NAMING = ("class", "id", "itemprop", "property", "name", "data-testid", "data-field", "data-label")
_NO_DATA = frozenset({*_NAMING, "width", "height", "align", "valign", "border", "colspan", "rowspan", "target", "rel"})


class PlaceFinder:
    def __init__(self, surface: TextIndex, fixed: Container[str], grids: dict[Element, Grid]) -> None:
        """`fixed` holds the pieces of text that belong to the template."""
        self.surface = surface
        self.fixed = fixed
        self.grids = grids
        self.texts = [collapse(chunk.data) for chunk in surface.chunks]
        self.wordy = [index for index, text in enumerate(self.texts) if re.search(r"\w", text)]
        self.ancestors = [surface.ancestors(chunk) for chunk in surface.chunks]
        self.spans: dict[Element, tuple[int, int]] = {}
        for index in self.wordy:
            for element in self.ancestors[index]:
                self.spans[element] = (self.spans.get(element, (index,))[0], index)
        title = surface.tree.page.root.select_one("title") if isinstance(surface.scope, WholePage) else None
        self.title = compact(title.text) if title else ""
        self._steps: dict[Element, str] = {}
        self._marked = {
            index for index in self.wordy if len(self.texts[index]) <= _MAX_LABEL and self._is_marked(index)
        }
        self._counts = Counter((fold_label(self.texts[index]), index in self._marked) for index in self.wordy)

    def places(self) -> list[Place]:
        places = list(self._in_text())
        first_in: dict[Element | None, Place] = {}
        for place in places:
            for element in (None, *self.ancestors[place.chunk]):
                first_in.setdefault(element, place)
        return places + list(self._in_attributes(first_in))

    def _in_text(self) -> Iterator[Place]:
        label, labels = Label(), list[tuple[tuple[str, ...], Label]]()
        for order, index in enumerate(self.wordy):
            text, above = self.texts[index], self.ancestors[index]
            path, extents = self._path(above), self._extents(index)
            before, after = (
                self.texts[self.wordy[n]] if 0 <= n < len(self.wordy) else "" for n in (order - 1, order + 1)
            )
            around = (path, _names(above), before, after, order / len(self.wordy), index, next(iter(above), None))
            is_topic = len(text) > 3 and len(self.title) < 6 * len(text) and self.surface.pieces[index] in self.title
            is_label = text.endswith(_COLONS) and len(text) <= _MAX_LABEL
            yield Place(extents, self._column_header(index) or label, *around, is_label=is_label, is_topic=is_topic)
            if lead := _LEADING_LABEL.fullmatch(text):
                rests = {kind: whole[lead.start(2) :] for kind, whole in extents.items() if whole.startswith(text)}
                own = Label(lead[1].strip(), True, label.text, is_first=bool(label.text), is_certain=True)
                yield Place(rests, own, *around, is_after_colon=True)
            is_fixed, is_marked = self.surface.pieces[index] in self.fixed, index in self._marked
            if len(text) <= _MAX_LABEL and re.search(r"[^\W\d]", text) and not lead and (is_fixed or is_marked):
                label = self._label(index, is_marked, path, label, labels)
            elif not (is_fixed and len(text) > _MAX_LABEL):  # A definition may stand between a label and its value.
                label = Label()

    def _label(
        self, index: int, is_marked: bool, path: _Path, lead: Label, earlier: list[tuple[_Path, Label]]
    ) -> Label:
        """`lead` is the label just before it, if any. `earlier` are the marked ones so far."""
        text, recent = self.texts[index], earlier[:-40:-1]
        heading = lead if lead.text else next((other for where, other in recent if where != path), Label())
        alone = self._holding_only(index)
        is_tagged = any(_CERTAIN_TAG.fullmatch(element.tag) for element in alone)
        label = Label(
            text.strip(":： "),
            is_marked,
            heading.text,
            is_repeated=self._counts[fold_label(text), is_marked] > 1,
            is_first=bool(lead.text),
            is_certain=is_marked and (self._has_colon(index) or is_tagged or self._leads_a_value(index, alone)),
            tags=(heading.tags[1], alone[-1].tag if alone else ""),
            peers=lead.peers if lead.is_marked else set(),
        )
        peer = next((other for where, other in recent if where == path), None)
        if is_marked and peer and not lead.is_marked:
            peer.peers.add(fold_label(text))
            label.peers.add(fold_label(peer.text))
        earlier += [(path, label)] * is_marked
        return label

    def _holding_only(self, index: int) -> list[Element]:
        return [element for element in self.ancestors[index][:4] if self.spans[element] == (index, index)]

    def _is_marked(self, index: int) -> bool:
        if self._has_colon(index):
            return True
        alone = self._holding_only(index)
        if self.fixed and self.surface.pieces[index] not in self.fixed:
            return False
        if self.fixed and alone and self._leads_a_value(index, alone):
            return True
        tags = _LABEL_TAGS if self.fixed else ("th", "dt", "label")
        return any(each.tag in tags or re.search("label|key|term", each.attr("class") or "") for each in alone)

    def _has_colon(self, index: int) -> bool:
        return self.texts[index].endswith(_COLONS) or "".join(self.texts[index + 1 : index + 2]).startswith(_COLONS)

    def _leads_a_value(self, index: int, alone: list[Element]) -> bool:
        """It opens a small box, and what follows in that differs from page to page."""
        box = next(iter(self.ancestors[index][len(alone) :]), None)
        first, last = self.spans[box] if box else (index, index)
        rest = self.surface.pieces[index + 1 : last + 1]
        is_entry = any(element.tag in ("a", "li") for element in alone) or bool(re.match(r"\d", self.texts[index]))
        return first == index and 0 < len(rest) < 8 and not is_entry and any(piece not in self.fixed for piece in rest)

    def _column_header(self, index: int) -> Label | None:
        parent = self.surface.chunks[index].parent
        cell = parent.closest("td") if isinstance(parent, Element) else None
        table = cell.closest("table") if cell else None
        if cell is None or table is None or self.spans.get(cell, (index,))[0] != index:
            return None
        with suppress(PageError, KeyError, IndexError):
            grid = self.grids.get(table) or self.grids.setdefault(table, Grid(table))
            assert isinstance(cell.parent, Element)
            row = grid.index[cell.parent]
            column = [number for number, other in grid.cells[row].items() if other == cell][0]  # noqa: RUF015
            headers = grid.cells[grid.headers[row][-1]]
            if len(set(headers.values())) > 1 and 0 < len(text := text_of(headers[column].children)) <= _MAX_LABEL:
                return Label(text, is_marked=True, is_certain=True)
        return None

    def _extents(self, index: int) -> dict[str, str]:
        surface, end = self.surface, index
        extents = {"chunk": self.texts[index].lstrip(":： ")}
        while end + 1 < min(len(self.texts), index + _MAX_EXTENT_CHUNKS) and not any(
            tag.lstrip("/") in BLOCKS for tag in surface.gaps[end + 1]
        ):
            end += 1
        counts = Counter[str]()
        for element in self.ancestors[index]:
            first, last = self.spans[element]
            if first != index or last > index + _MAX_EXTENT_CHUNKS:
                break
            counts[kind := "block" if element.tag in BLOCKS else "inline"] += 1
            if counts[kind] <= 4:
                extents[f"{kind} {counts[kind]}"] = text_of(element.children)
        spaced = (chunk.data for chunk in surface.chunks[index : end + 1])
        extents["line"] = collapse(" ".join(spaced)).lstrip(":： ")
        return dict(sorted(((kind, text) for kind, text in extents.items() if text), key=lambda pair: len(pair[1])))

    def _in_attributes(self, first_in: Mapping[Element | None, Place]) -> Iterator[Place]:
        surface, page = self.surface, self.surface.tree.page
        found = [(element, name, collapse(text)) for element, name, text in surface.attributes if name not in _NO_DATA]
        for element in dict.fromkeys(element for element, _, _ in found):
            with suppress(PageError):
                if element.attr("href") and (address := link_of(element)):
                    found.append((element, LINK, site_address(page, page.absolute(address))))
                elif element.tag in ("img", "source") and (address := image_of(element)):
                    found.append((element, IMAGE, site_address(page, page.absolute(address))))
        for element, name, text in found:
            above = [] if element == surface.root else [element, *surface.ancestors(element)]
            inner = first_in.get(None if element == surface.root else element) or Place({"": ""})
            extents = {"attribute": text} | ({"caption": text_of(element.children)} if name == LINK else {})
            if text and len(text) < 3000:
                around = (inner.before, inner.after, inner.position, inner.chunk, element, name)
                yield Place(extents, inner.label, self._path(above), _names(above or [element]), *around)

    def _path(self, ancestors: list[Element]) -> tuple[str, ...]:
        for element in ancestors:
            if element not in self._steps:
                names = (name for name in (element.attr("class") or "").split() if not is_state(name))
                kind = element.attr("itemprop") or element.attr("property") or next(names, "")
                self._steps[element] = f"{element.tag}.{kind}" if element.tag not in ("html", "body") else ""
        return tuple(self._steps[element] for element in ancestors)


def _names(ancestors: list[Element]) -> frozenset[str]:
    names = (name for element in islice(ancestors, 2) for key in _NAMING for name in (element.attr(key) or "").split())
    return frozenset(
        word
        for name in names
        if not (is_generated(name.replace(":", "-")) or is_layout(name))
        for word in words_in(name)
    )
