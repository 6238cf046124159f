"""ACME on the tree: align, collapse under mismatch, and extract."""

import re
from collections.abc import Sequence

from turbohtml import Element, Node, Text

from wiccap_scrapy.infer.alignment import Aligner, OutOfBudget
from wiccap_scrapy.infer.boxes import TEXT, Box, Samples, group
from wiccap_scrapy.infer.folding import LIST, fold_repeats
from wiccap_scrapy.infer.grammar import Block, Constant, Field, Instance, Member, Part, Repeat
from wiccap_scrapy.infer.labelled import LABELLED, group_by_label, is_only_label, label_of
from wiccap_scrapy.infer.prose import is_free_text, join_phrases
from wiccap_scrapy.infer.splitting import split_values
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.page.urls import image_of

BUDGET = 3_000_000  # Cells of dynamic programming.
_MAX_DEPTH = 90
_DATA_MARKUP = "[itemprop]:not([itemscope]), .fn, .org, .tel, .locality, .region, .postal-code, .country-name"


class Acme:
    def __init__(self, samples: Samples, budget: int = BUDGET) -> None:
        self.samples = samples
        self.aligner = Aligner(samples.recurring, budget)
        self.coarse: list[Field] = []  # Where the budget ran out.
        self._labels: set[Box] = set()

    def infer(self) -> list[Part]:
        return self._sequence([Instance(page, root.kids) for page, root in enumerate(self.samples.roots)], (), 0)

    def _sequence(
        self, instances: Sequence[Instance], labels: tuple[str, ...], depth: int, are_records: bool = False
    ) -> list[Part]:
        total = len(instances)
        instances = [instance for instance in instances if instance.boxes]
        if not instances:
            return []
        if depth > 2 and not are_records and is_free_text(instances, self.samples.recurring):
            return [self.whole(instances, labels)]
        try:
            if depth > _MAX_DEPTH:
                raise OutOfBudget
            if any(len(boxes) > 1 for _, boxes in instances):
                instances = group_by_label(join_phrases(instances), self.samples, self._labels)
                instances = fold_repeats(instances, self.samples.recurring, are_records)
            columns = self.aligner.columns(instances)
        except OutOfBudget:
            self.coarse.append(self.whole(instances, labels))
            return [self.coarse[-1]]
        parts = []
        for column in columns:
            members = [(instances[number].owner, box) for number, box in column.members]
            parts.append(self._column(members, labels, depth + 1))
            parts[-1].optional = len(members) < total
        return parts

    def _column(self, members: list[tuple[int, Box]], labels: tuple[str, ...], depth: int) -> Part:
        first = members[0][1]
        if first.tag == TEXT:
            return self._text(members, labels)
        if first.tag == LIST:
            records = [Instance(owner, record) for owner, box in members for record in box.records]
            numbered = [Instance(number, record.boxes) for number, record in enumerate(records)]
            return Repeat(records, self._sequence(numbered, (), depth, are_records=True), labels)
        inside = [Instance(owner, box.kids) for owner, box in members]
        if first.tag == LABELLED:
            self._labels.update(box.chunks[box.start] for _, box in members)
            labels = (*labels, label_of(first.chunks[first.start]))
            return Block(None, self._sequence(inside, labels, depth), inside, labels)
        content = [*_attribute(members, labels), *self._sequence(inside, labels, depth)]
        return Block(first.tag, content, inside, labels)

    def _text(self, boxes: list[tuple[int, Box]], labels: tuple[str, ...]) -> Part:
        members = [Member(owner, box, _text_of(box)) for owner, box in boxes]
        values = [member.value for member in members]
        first = members[0].box
        if first in self._labels and is_only_label(first):
            return Constant(values[0])
        is_fixed = len(set(values)) == 1 and (len(values) > 1 or values[0] in self.samples.recurring)
        # A value that all samples share is still data if it stands under a label. That is settled with its peers.
        is_template = is_fixed and not labels and not is_marked_as_data(first, self.samples.recurring)
        if is_template or not any(character.isalnum() for value in values for character in value):
            return Constant(values[0])
        return Field(members, labels, split=split_values(values))

    def whole(self, instances: Sequence[Instance], labels: tuple[str, ...]) -> Field:
        """All of their text but their labels, as one field."""
        boxes = [
            (owner, [box for box in boxes if not (box.size == 1 and box.chunks[box.start] in self._labels)] or boxes)
            for owner, boxes in instances
            if any(box.size for box in boxes)
        ]
        groups = [(owner, group(TEXT, members)) for owner, members in boxes]
        return Field([Member(owner, box, _text_of(box)) for owner, box in groups], labels)


def is_marked_as_data(box: Box, recurring: frozenset[str]) -> bool:
    """By microdata or a microformat, or as a link to the thing that it names, on a line with other data."""
    element = box.node.parent if box.node else None
    if not isinstance(element, Element) or box.text.endswith(":"):
        return False
    if element.matches(_DATA_MARKUP):
        return True
    link = element.closest("a[href]")
    name = re.sub(r"[\W_]", "", box.text.casefold())
    if link is None or len(name) < 4 or name not in re.sub(r"%20|[\W_]", "", (link.attr("href") or "").casefold()):
        return False
    beside = (collapse(node.data) for node in (link.previous_sibling, link.next_sibling) if isinstance(node, Text))
    return any(re.search(r"\w", text) and text not in recurring for text in beside)


def _text_of(box: Box) -> str:
    return box.text or text_of(nodes_between(box))


def nodes_between(box: Box) -> list[Node]:
    """The page's own nodes that a box or a group covers, with the white space between them."""
    first = last = box
    while first.node is None:
        first = first.kids[0]
    while last.node is None:
        last = last.kids[-1]
    nodes: list[Node] = [first.node]
    if first is not last:
        for node in first.node.next_siblings:
            nodes.append(node)
            if node == last.node:
                break
    return nodes


def _attribute(members: list[tuple[int, Box]], labels: tuple[str, ...]) -> list[Field]:
    tag = members[0][1].tag
    name = {"a": "href", "img": "src", "meta": "content", "time": "datetime"}.get(tag)
    if name is None:
        return []
    found = []
    for owner, box in members:
        assert isinstance(box.node, Element)
        value = ((image_of(box.node) if tag == "img" else box.node.attr(name)) or "").strip()
        if value and not value.startswith(("javascript:", "#")):
            found.append(Member(owner, box, value))
    return [Field(found, labels, name)] if len({member.value for member in found}) > 1 else []
