"""Turns a grammar into the nodes of a rule."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from turbohtml import Element

from wiccap_scrapy.induction.cuts import Cut
from wiccap_scrapy.induction.surface import compact
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.roadrunner.acme import nodes_between
from wiccap_scrapy.roadrunner.boxes import Samples
from wiccap_scrapy.roadrunner.grammar import Constant, Field, Member, Part, Repeat, leaves
from wiccap_scrapy.roadrunner.locating import Scopes, locate_field, locate_records
from wiccap_scrapy.rule.model import ByLabel, ByRegex, Node

_FURNITURE = "nav, footer, [role=navigation], [role=contentinfo], #footer, .footer, .pagination, .pager"


@dataclass
class FoundItem:
    node: Node  # It has no name yet.
    values: dict[int, tuple[str, ...]]
    element: Element | None
    labels: tuple[str, ...]
    lead_in: str | None = None  # Fixed text just before it that is not marked up as a label.
    part_of: "FoundItem | None" = None


@dataclass
class FoundList:
    cut: Cut
    content: list["FoundItem | FoundList"]
    element: Element | None
    labels: tuple[str, ...]
    count: int
    weight: float
    is_everywhere: bool = True
    lead_in: str | None = None


class Wrapper:
    def __init__(self, samples: Samples) -> None:
        self.samples = samples

    def content(self, parts: Sequence[Part], scopes: Scopes, in_list: bool = False) -> list[FoundItem | FoundList]:
        found: list[FoundItem | FoundList] = []
        lead_in = None
        all_parts = list(leaves(parts))
        varied = {_frame(part) for part in all_parts if isinstance(part, Field) and part.labels and _varies(part)}
        for part in all_parts:
            if isinstance(part, Constant):
                lead_in = part.text if re.search(r"[^\W\d]", part.text) else lead_in
                continue
            if isinstance(part, Repeat):
                entries: Sequence[FoundItem | FoundList] = self._repeat(part, scopes, in_list)
            elif self._is_data(part, scopes, in_list, varied):
                entries = list(self._field(part, scopes))
            else:
                entries = []
            for entry in entries:
                entry.lead_in = entry.lead_in or lead_in
                if isinstance(entry, FoundList) or not any(
                    _repeats(entry, other) for other in found if isinstance(other, FoundItem)
                ):
                    found.append(entry)
            lead_in = lead_in if isinstance(part, Field) and part.attribute else None
        return found

    def _is_data(self, part: Field, scopes: Scopes, in_list: bool, varied: set[object]) -> bool:
        count, total = len(part.members), len(scopes.scopes)
        element = _element(part.members[0])
        if not in_list and element and element.closest(_FURNITURE):
            return False
        if in_list:
            return count >= min(0.04 * total, 3) and (_varies(part) or count == 1 or _frame(part) in varied)
        if total == 1:
            return bool(part.labels and not part.attribute) or bool(element and element.closest("h1"))
        if part.labels and not part.attribute:
            return (
                _varies(part)
                or _frame(part) in varied
                or (count == 1 and part.members[0].value not in self.samples.recurring)
            )
        is_furniture = all(self.samples.frequency[member.value] == total for member in part.members)
        return count >= max(2, 0.4 * total) and not is_furniture

    def _field(self, part: Field, scopes: Scopes, multiple: bool = False) -> Iterator[FoundItem]:
        element = _element(part.members[0])
        header = _column_header(element)
        node = locate_field(part, scopes, header, multiple)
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
        if split is None or split.fields > 1 or not split.is_sure:
            yield whole
        if split is None or (node.steps and isinstance(node.steps[-1], ByRegex)):
            yield from [whole] * bool(split and split.fields == 1 and split.is_sure)
            return
        leads = [before for before, piece in zip((None, *split.pieces), split.pieces, strict=False) if piece is None]
        for number, lead in enumerate(leads):
            piece = found(replace(node, steps=(*node.steps, ByRegex(split.regex(number)))))
            piece.lead_in = lead if lead and re.search(r"[^\W\d]", lead) else None
            if split.fields > 1 or not split.is_sure:
                piece.part_of, piece.node = (
                    whole,
                    replace(piece.node, optional=piece.node.optional or not split.is_sure),
                )
            if piece.values:
                yield piece

    def _repeat(self, repeat: Repeat, scopes: Scopes, in_list: bool) -> list[FoundItem | FoundList]:
        element = _element(Member(0, repeat.records[0].boxes[0], ""))
        if (not in_list and self._is_menu(repeat, scopes)) or (element and element.closest(_FURNITURE)):
            return []
        inner = [part for part in leaves(repeat.content) if not isinstance(part, Constant)]
        fields = [part for part in inner if isinstance(part, Field)]
        if not inner:
            return []
        is_simple = len(fields) == len(inner) and sum(not part.attribute for part in fields) <= 1 and len(fields) <= 2
        has_links = len(fields) == 2
        if is_simple and not any(part.split for part in fields) and (not has_links or in_list or repeat.labels):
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
        content = self.content(repeat.content, located[1], in_list=True) if located else []
        if not located or not content:
            return []
        lengths = [sum(len(chunk.text) for box in boxes for chunk in box.texts) for _, boxes in repeat.records]
        owners = {owner for owner, _ in repeat.records}
        return [
            FoundList(
                located[0],
                content,
                element,
                repeat.labels,
                len(repeat.records),
                len(lengths) * fmean(lengths),
                len(owners) >= len(scopes.scopes),
            )
        ]

    def _is_menu(self, repeat: Repeat, scopes: Scopes) -> bool:
        total = len(scopes.scopes)
        if total == 1:
            return False
        texts = [[chunk.text for box in boxes for chunk in box.texts] for _, boxes in repeat.records]
        everywhere = [
            all(self.samples.frequency[text] >= max(2, 0.8 * total) for text in record) for record in texts if record
        ]
        is_rare = total > 2 and len({owner for owner, _ in repeat.records}) == 1 and len(repeat.records) < 5
        return is_rare or (bool(everywhere) and fmean(everywhere) > (0.95 if repeat.labels else 0.75))


def _varies(part: Field) -> bool:
    return len({member.value for member in part.members}) > 1


def _element(member: Member) -> Element | None:
    node = nodes_between(member.box)[0]
    return node if isinstance(node, Element) else node.parent if isinstance(node.parent, Element) else None


def _frame(part: Field) -> object:
    """What a labelled value shares with the other rows of its table."""
    element = _element(part.members[0])
    return element and (element.closest("table, dl, ul") or element.parent and element.parent.parent)


def _column_header(element: Element | None) -> str | None:
    cell = element.closest("td, th") if element else None
    table = cell.closest("table") if cell else None
    head = table.select_one(":scope > * > tr:has(> th + th), :scope > thead > tr") if table else None
    if not cell or not head or cell.parent == head or cell.parent is None:
        return None
    own, headers = ([each for each in row.children if isinstance(each, Element)] for row in (cell.parent, head))
    return text_of(headers[own.index(cell)].children) or None if len(own) == len(headers) else None


def _repeats(item: FoundItem, earlier: FoundItem) -> bool:
    """It says nothing new: the same locator, or the same values without a label of its own."""
    if (item.node.steps, item.node.type) == (earlier.node.steps, earlier.node.type):
        return True
    if item.labels or len(item.values) > len(earlier.values) or item.node.multiple != earlier.node.multiple:
        return False
    is_heading = item.element is not None and item.element.closest("h1") is not None
    return not is_heading and all(
        list(map(compact, values)) == list(map(compact, earlier.values.get(owner, ())))
        for owner, values in item.values.items()
    )
