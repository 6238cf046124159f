"""The Aligner: infers the grammar of sample pages with the paper's ACME (align, collapse under mismatch, extract)."""

from collections.abc import Sequence
from copy import copy

from turbohtml import Element

from wiccap_scrapy.infer.alignment import OutOfBudget, SiblingAlignment
from wiccap_scrapy.infer.boxes import TEXT, Box, SampleTrees, group
from wiccap_scrapy.infer.folding import LIST, fold_repeats
from wiccap_scrapy.infer.grammar import Block, Constant, Field, Instance, Member, Part, Repeat
from wiccap_scrapy.infer.labelled import LABELLED, group_by_label, is_only_label, label_of
from wiccap_scrapy.infer.prose import is_free_text, join_phrases
from wiccap_scrapy.infer.relevance import is_marked_as_data
from wiccap_scrapy.infer.splitting import split_values
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.page.urls import image_of

BUDGET = 3_000_000  # Cells of dynamic programming.
_MAX_DEPTH = 90
_RECORD_DEPTH = 3  # Below <html> and <body>.
_DATA_ATTRIBUTES = {"a": "href", "img": "src", "meta": "content", "time": "datetime"}


class Aligner:
    """Aligns the trees of the samples from the top, one level of siblings at a time."""

    def __init__(self, samples: SampleTrees, budget: int = BUDGET) -> None:
        self.samples = samples
        self.coarse: list[Field] = []  # Where the budget ran out.
        self._alignment = SiblingAlignment(samples.recurring, budget)
        self._labels: set[Box] = set()

    def grammar(self) -> list[Part]:
        return self._sequence([Instance(page, root.children) for page, root in enumerate(self.samples.roots)], (), 0)

    def with_template(self, texts: frozenset[str]) -> "Aligner":
        """An Aligner that takes these texts for the template's, and not those that the pages share."""
        samples = copy(self.samples)
        samples.recurring = texts
        aligner = Aligner(samples, self._alignment.budget)
        aligner.coarse = self.coarse
        return aligner

    def record_grammar(self, records: Sequence[Instance]) -> list[Part]:
        """The grammar of the records of one list."""
        return self._sequence(records, (), _RECORD_DEPTH, are_records=True)

    def as_one_field(self, instances: Sequence[Instance], labels: tuple[str, ...]) -> Field:
        """One field for all the text of the instances but their labels."""
        members = []
        for owner, boxes in instances:
            if any(box.size for box in boxes):
                data = [box for box in boxes if box.size != 1 or box.first_text not in self._labels]
                members.append(_text_member(owner, group(TEXT, data or boxes)))
        return Field(members, labels)

    def _sequence(
        self, instances: Sequence[Instance], labels: tuple[str, ...], depth: int, are_records: bool = False
    ) -> list[Part]:
        """The grammar of sequences of siblings: one part for each column that they line up in."""
        total = len(instances)
        instances = [instance for instance in instances if instance.boxes]
        if not instances:
            return []
        if depth > 2 and not are_records and is_free_text(instances, self.samples.recurring):
            return [self.as_one_field(instances, labels)]
        try:
            if depth > _MAX_DEPTH:
                raise OutOfBudget
            if any(len(boxes) > 1 for _, boxes in instances):
                instances = group_by_label(join_phrases(instances), self.samples, self._labels)
                instances = fold_repeats(instances, self.samples.recurring, are_records)
            columns = self._alignment.columns(instances)
        except OutOfBudget:
            self.coarse.append(self.as_one_field(instances, labels))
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
            return self._text([_text_member(owner, box) for owner, box in members], labels)
        if first.tag == LIST:
            records = [Instance(owner, record) for owner, box in members for record in box.records]
            numbered = [Instance(number, record.boxes) for number, record in enumerate(records)]
            return Repeat(records, self._sequence(numbered, (), depth, are_records=True), labels)
        inside = [Instance(owner, box.children) for owner, box in members]
        if first.tag == LABELLED:
            self._labels.update(box.first_text for _, box in members)
            labels = (*labels, label_of(first.first_text))
            return Block(None, self._sequence(inside, labels, depth), inside, labels)
        content = [*_attribute_fields(members, labels), *self._sequence(inside, labels, depth)]
        return Block(first.tag, content, inside, labels)

    def _text(self, members: list[Member], labels: tuple[str, ...]) -> Constant | Field:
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


def _text_member(owner: int, box: Box) -> Member:
    return Member(owner, box, box.text or text_of(box.nodes()))


def _attribute_fields(members: list[tuple[int, Box]], labels: tuple[str, ...]) -> list[Field]:
    """A field for the attribute in which elements of this tag hold data, if its values differ."""
    name = _DATA_ATTRIBUTES.get(members[0][1].tag)
    if name is None:
        return []
    found = []
    for owner, box in members:
        assert isinstance(box.node, Element)
        value = ((image_of(box.node) if box.tag == "img" else box.node.attr(name)) or "").strip()
        if value and not value.startswith(("javascript:", "#")):
            found.append(Member(owner, box, value))
    return [Field(found, labels, name)] if len({member.value for member in found}) > 1 else []
