"""Turns a grammar into the nodes of a rule."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from turbohtml import Element

from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.infer.aligner import Acme
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.grammar import Block, Constant, Field, Instance, Member, Part, Repeat, has_data, leaves
from wiccap_scrapy.infer.locating import locate_field
from wiccap_scrapy.infer.record_cuts import locate_records
from wiccap_scrapy.infer.relevance import FURNITURE, element_of, frame, is_data, is_menu, often_has_several, varies
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.infer.splitting import STRONG_EVIDENCE
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import ByLabel, ByPath, ByRegex, Node

_TOLERATED_LOSS = 0.2
_LONG_LIST = 20


@dataclass
class _Level:
    """The work on the fields of a page, or of one list's records."""

    scopes: Scopes
    in_list: bool
    varied: set[object]  # The tables in which some labelled value differs between the samples.
    found: list[FoundItem | FoundList] = field(default_factory=list)
    by_locator: dict[object, FoundItem] = field(default_factory=dict)
    lead_in: str | None = None


class Wrapper:
    def __init__(self, acme: Acme) -> None:
        self.acme = acme
        self.samples = acme.samples

    def content(self, parts: Sequence[Part], scopes: Scopes, in_list: bool = False) -> list[FoundItem | FoundList]:
        fields = (part for part in leaves(parts) if isinstance(part, Field))
        level = _Level(scopes, in_list, {frame(part) for part in fields if part.labels and varies(part)})
        self._sequence(parts, level)
        return level.found

    def _sequence(self, parts: Sequence[Part], level: _Level) -> int:
        """Returns how many characters of data no locator was found for."""
        lost, fragments = 0, _fragments(parts)
        for part in parts:
            if isinstance(part, Constant):
                level.lead_in = part.text if re.search(r"[^\W\d]", part.text) else level.lead_in
            elif isinstance(part, Block):
                lost += self._block(part, level)
            elif isinstance(part, Repeat):
                if self._is_list(part, level):
                    lost += 0 if _add(self._repeat(part, level), level) else _length(part.records)
                level.lead_in = None
            elif isinstance(part, Field):
                is_wanted = is_data(self.samples, part, level.scopes, level.in_list, level.varied)
                is_found = is_wanted and part not in fragments and _add(list(self._field(part, level.scopes)), level)
                if not part.attribute:
                    lost += sum(len(member.value) for member in part.members) if is_wanted and not is_found else 0
                    level.lead_in = None
        return lost

    def _block(self, block: Block, level: _Level) -> int:
        """Where much of its text can't be located piece by piece, all of it becomes one field."""
        if block.tag == "a" and not level.in_list and not _length(block.instances) and not has_data(block.content[1:]):
            return 0  # An icon.
        start, lead_in = len(level.found), level.lead_in
        lost = self._sequence(block.content, level)
        if lost <= _TOLERATED_LOSS * _length(block.instances) or block.tag in ("body", "html"):
            return lost
        whole = list(self._field(self.acme.whole(block.instances, block.labels), level.scopes))
        if not whole:
            return lost
        pieces = level.found[start:]
        del level.found[start:]
        level.lead_in = lead_in
        _add(whole, level)
        _add([piece for piece in pieces if isinstance(piece, FoundList) or _stands_alone(piece.node)], level)
        level.lead_in = None
        return 0

    def _field(self, part: Field, scopes: Scopes, multiple: bool = False) -> Iterator[FoundItem]:
        element = element_of(part.members[0])
        header = _column_header(element)
        node = None if multiple or not often_has_several(part, element) else locate_field(part, scopes, header, True)
        node = node or locate_field(part, scopes, header, multiple)
        if node is None:
            return
        owners = list(scopes.scopes)[:200]

        def found(item: Node) -> FoundItem:
            values = {
                owner: tuple(values) for owner, values in zip(owners, scopes.read(item, owners), strict=True) if values
            }
            is_rare = len(values) < (len(owners) if scopes.are_pages else 0.5 * len(owners))
            return FoundItem(
                replace(item, optional=is_rare), values, element, part.labels or tuple(filter(None, [header]))
            )

        whole = found(node)
        split = part.split
        if split and node.steps and isinstance(node.steps[-1], ByLabel) and (split.pieces[0] or "").endswith(":"):
            split = replace(split, pieces=split.pieces[1:]) if len(split.pieces) > 2 else None
        if split and part.labels and split.samples < STRONG_EVIDENCE and any(map(_is_wording, split.pieces)):
            split = None  # Its label has set it apart already, and what is left is one value with its unit.
        if split and not split.is_sure and split.fields == 1 and not (element and element.closest("title, h1")):
            split = None
        if split is None or split.fields > 1 or not split.is_sure:
            yield whole
        if split is None or (node.steps and isinstance(node.steps[-1], ByRegex)):
            yield from [whole] * bool(split and split.fields == 1 and split.is_sure)
            return
        padded = (None, *split.pieces, None)
        for number, at in enumerate(at for at, piece in enumerate(split.pieces) if piece is None):
            piece = found(replace(node, steps=(*node.steps, ByRegex(split.regex(number)))))
            piece.words = next((text for text in padded[at : at + 3 : 2] if text and re.search(r"[^\W\d]", text)), None)
            if split.fields > 1 or not split.is_sure:
                piece.part_of, piece.node = (
                    whole,
                    replace(piece.node, optional=piece.node.optional or not split.is_sure),
                )
            if piece.values:
                yield piece

    def _is_list(self, repeat: Repeat, level: _Level) -> bool:
        element = element_of(Member(0, repeat.records[0].boxes[0], ""))
        is_fixed = not level.in_list and is_menu(self.samples, repeat, level.scopes)
        return has_data(repeat.content) and not is_fixed and not (element and element.closest(FURNITURE))

    def _repeat(self, repeat: Repeat, level: _Level) -> list[FoundItem | FoundList]:
        scopes, in_list = level.scopes, level.in_list
        element = element_of(Member(0, repeat.records[0].boxes[0], ""))
        inner = [part for part in leaves(repeat.content) if not isinstance(part, Constant)]
        fields = [part for part in inner if isinstance(part, Field)]
        is_simple = len(fields) == len(inner) and sum(not part.attribute for part in fields) <= 1 and len(fields) <= 2
        has_links = len(fields) == 2
        is_aside = in_list or (repeat.labels and len(repeat.records) < _LONG_LIST * len(scopes.scopes))
        if is_simple and not any(part.split for part in fields) and (not has_links or is_aside):
            flat = [
                replace(
                    part,
                    labels=repeat.labels,
                    members=[m._replace(owner=repeat.records[m.owner].owner) for m in part.members],
                )
                for part in fields
            ]
            items: list[FoundItem | FoundList] = [
                item for part in flat for item in self._field(part, scopes, multiple=True)
            ]
            if len(items) == len(flat):
                return items
        located = locate_records(repeat, scopes)
        records = [Instance(number, boxes) for number, (_, boxes) in enumerate(repeat.records)]
        content = self.content([Block(None, repeat.content, records, ())], located[1], True) if located else []
        if not located or not content:
            return []
        owners = {owner for owner, _ in repeat.records}
        return [
            FoundList(
                located[0],
                content,
                element,
                repeat.labels,
                _length(records),
                len(owners) >= len(scopes.scopes),
            )
        ]


def _add(entries: Sequence[FoundItem | FoundList], level: _Level) -> bool:
    for entry in entries:
        entry.lead_in = entry.lead_in or level.lead_in
        if isinstance(entry, FoundItem):
            earlier = level.by_locator.get((entry.node.steps, entry.node.type))
            items = () if entry.labels else (other for other in level.found if isinstance(other, FoundItem))
            if (earlier and earlier in level.found) or any(_repeats(entry, other) for other in items):
                continue
            level.by_locator[entry.node.steps, entry.node.type] = entry
        level.found.append(entry)
    return bool(entries)


def _length(instances: Sequence[Instance]) -> int:
    return sum(len(chunk.text) for _, boxes in instances for box in boxes for chunk in box.texts)


def _fragments(parts: Sequence[Part]) -> list[Field]:
    """Bare texts that come and go. Only their places would tell them apart, and those shift."""
    texts = [part for part in parts if isinstance(part, Field) and not part.attribute and not part.split]
    return texts if sum(part.optional for part in texts) > 2 else []


def _stands_alone(item: Node) -> bool:
    """It has an element of its own, and is worth having beside the text round it."""
    return all(isinstance(step, ByLabel) or (isinstance(step, ByPath) and not step.xpath) for step in item.steps)


def _is_wording(piece: str | None) -> bool:
    return piece is not None and not piece.endswith(":") and bool(re.search(r"[\w,(]", piece))


def _column_header(element: Element | None) -> str | None:
    cell = element.closest("td, th") if element else None
    table = cell.closest("table") if cell else None
    head = table.select_one(":scope > * > tr:has(> th + th), :scope > thead > tr") if table else None
    if not cell or not head or cell.parent == head or cell.parent is None:
        return None
    own, headers = ([each for each in row.children if isinstance(each, Element)] for row in (cell.parent, head))
    return text_of(headers[own.index(cell)].children) or None if len(own) == len(headers) else None


def _repeats(item: FoundItem, earlier: FoundItem) -> bool:
    """It has the same values, and so says nothing new."""
    if len(item.values) > len(earlier.values) or item.node.multiple != earlier.node.multiple:
        return False
    is_heading = item.element is not None and item.element.closest("h1") is not None
    return not is_heading and all(
        list(map(compact, values)) == list(map(compact, earlier.values.get(owner, ())))
        for owner, values in item.values.items()
    )
