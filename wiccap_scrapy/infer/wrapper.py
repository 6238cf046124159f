"""Turns a grammar into a wrapper: the fields and lists that are data, each with a locator."""

import re
from collections.abc import Sequence
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.labels import column_header
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.infer.aligner import Aligner
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.grammar import Block, Constant, Field, Instance, Part, Repeat, has_data, leaves
from wiccap_scrapy.infer.locating import locate_field, locate_records
from wiccap_scrapy.infer.relevance import is_data, is_data_list, often_has_several, table_of
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.infer.splitting import STRONG_EVIDENCE, Split
from wiccap_scrapy.page.labels import COLONS
from wiccap_scrapy.rule.model import ByLabel, ByPath, ByRegex, Node

_TOLERATED_LOSS = 0.2
_LONG_LIST = 20
_MANY_FACTS, _OWN_SHARE = 20, 0.9


class Wrapper:
    """Finds the fields and lists of the pages, or of one list's records, and leaves them in `found`."""

    def __init__(self, aligner: Aligner, parts: Sequence[Part], scopes: Scopes) -> None:
        self.aligner = aligner
        self.scopes = scopes
        self.found: list[FoundItem | FoundList] = []
        self._lead_in: str | None = None  # The fixed words since the last field.
        fields = (part for part in leaves(parts) if isinstance(part, Field))
        self._data_tables = {table_of(field) for field in fields if field.labels and field.varies}
        self._add_parts(parts)

    def _add_parts(self, parts: Sequence[Part]) -> int:
        """Adds the data in the parts. Like the next three, returns how many characters no locator was found for."""
        lost, fragments = 0, _fragments(parts)
        for part in parts:
            if isinstance(part, Block):
                lost += self._add_block(part)
            elif isinstance(part, Repeat):
                lost += self._add_repeat(part)
            elif isinstance(part, Field):
                lost += self._add_field(part, part in fragments)
            elif isinstance(part, Constant) and _has_letters(part.text):
                self._lead_in = part.text
        return lost

    def _add_block(self, block: Block) -> int:
        """Adds a block piece by piece or, where that loses much of its text, as one field."""
        length = _length(block.instances)
        if block.tag == "a" and self.scopes.are_pages and not length and not has_data(block.content[1:]):
            return 0  # An icon.
        start, lead_in = len(self.found), self._lead_in
        lost = self._add_parts(block.content)
        if lost <= _TOLERATED_LOSS * length or block.tag in ("body", "html"):
            return lost
        whole = self._items(self.aligner.as_one_field(block.instances, block.labels))
        if not whole:
            return lost
        pieces = [piece for piece in self.found[start:] if isinstance(piece, FoundList) or _stands_alone(piece.node)]
        del self.found[start:]
        self._lead_in = lead_in
        self._add([*whole, *pieces])
        self._lead_in = None
        return 0

    def _add_repeat(self, repeat: Repeat) -> int:
        lost = 0
        if self.scopes.are_pages and (facts := _facts_of_sections(repeat)):
            lost = self._add_parts(facts)
        elif is_data_list(repeat, self.aligner.samples, self.scopes):
            entries = self._multiple_items(repeat) or self._list(repeat)
            self._add(entries)
            lost = 0 if entries else _length(repeat.records)
        self._lead_in = None
        return lost

    def _add_field(self, field: Field, is_fragment: bool) -> int:
        is_wanted = is_data(field, self.aligner.samples, self.scopes, self._data_tables)
        items = self._items(field) if is_wanted and not is_fragment else []
        self._add(items)
        if field.attribute:
            return 0
        self._lead_in = None
        return sum(len(member.value) for member in field.members) if is_wanted and not items else 0

    def _add(self, entries: Sequence[FoundItem | FoundList]) -> None:
        for entry in entries:
            if isinstance(entry, FoundItem):
                entry.lead_in = entry.lead_in or self._lead_in
                if any(_repeats(entry, earlier) for earlier in self.found if isinstance(earlier, FoundItem)):
                    continue
            self.found.append(entry)

    def _items(self, field: Field, multiple: bool = False) -> list[FoundItem]:
        """The Items of a field: one for its text, one for each value in that text, or both."""
        header = column_header(field.element)
        node = None
        if not multiple and often_has_several(field):
            node = locate_field(field, self.scopes, header, multiple=True)
        node = node or locate_field(field, self.scopes, header, multiple)
        if node is None:
            return []
        labels = field.labels or ((header,) if header else ())
        whole = self._read(node, field.element, labels)
        split = _usable_split(field, node)
        if split is None:
            return [whole]
        keeps_whole = split.fields > 1 or not split.is_sure
        items = [whole] if keeps_whole else []
        for number, beside in enumerate(split.texts_beside()):
            steps = (*node.steps, ByRegex(split.regex(number)))
            piece = self._read(replace(node, steps=steps, optional=not split.is_sure), field.element, labels)
            piece.words = next(filter(_has_letters, beside), None)
            piece.part_of = whole if keeps_whole else None
            if piece.values:
                items.append(piece)
        return items

    def _read(self, node: Node, element: Element | None, labels: tuple[str, ...]) -> FoundItem:
        """Reads an Item's values. It becomes optional if a page, or most records, lack it."""
        owners = list(self.scopes.scopes)[:200]
        read = zip(owners, self.scopes.read(node, owners), strict=True)
        values = {owner: tuple(each) for owner, each in read if each}
        is_rare = len(values) < (len(owners) if self.scopes.are_pages else 0.5 * len(owners))
        return FoundItem(replace(node, optional=node.optional or is_rare), values, element, labels)

    def _multiple_items(self, repeat: Repeat) -> Sequence[FoundItem | FoundList]:
        """Multiple Items in place of a list of single values, or of a minor list of links."""
        inner = [part for part in leaves(repeat.content) if not isinstance(part, Constant)]
        fields = [part for part in inner if isinstance(part, Field) and not part.split]
        if len(fields) < len(inner) or len(fields) > 2 or sum(not field.attribute for field in fields) > 1:
            return []
        is_short = len(repeat.records) < _LONG_LIST * len(self.scopes.scopes)
        if len(fields) == 2 and self.scopes.are_pages and not (repeat.labels and is_short):
            return []
        items = []
        for field in fields:
            items += self._items(replace(_hoisted(field, repeat), labels=repeat.labels), multiple=True)
        return items if len(items) == len(fields) else []

    def _list(self, repeat: Repeat) -> Sequence[FoundItem | FoundList]:
        """A list with the fields of its records, or nothing if they can't be located."""
        located = locate_records(repeat, self.scopes)
        if located is None:
            return []
        segmentation, record_scopes = located
        records = [Instance(number, boxes) for number, (_, boxes) in enumerate(repeat.records)]
        content = Wrapper(self.aligner, [Block(None, repeat.content, records, ())], record_scopes).found
        if not content:
            return []
        is_everywhere = len({owner for owner, _ in repeat.records}) >= len(self.scopes.scopes)
        return [FoundList(segmentation, content, repeat.element, repeat.labels, _length(records), is_everywhere)]


def _hoisted(field: Field, repeat: Repeat) -> Field:
    """A field of a list's records, as one of the scopes that hold the list."""
    return replace(field, members=[each._replace(owner=repeat.records[each.owner].owner) for each in field.members])


def _facts_of_sections(repeat: Repeat) -> list[Field]:
    """The page's facts, if the records are only the sections of a fact sheet, each with labels of its own."""
    fields = [part for part in leaves(repeat.content) if isinstance(part, Field) and part.labels]
    once = [
        field
        for field in fields
        if len({repeat.records[member.owner].owner for member in field.members}) == len(field.members)
    ]
    is_fact_sheet = len(once) >= max(_MANY_FACTS, _OWN_SHARE * len(fields))
    return [_hoisted(field, repeat) for field in once] if is_fact_sheet else []


def _usable_split(field: Field, node: Node) -> Split | None:
    """How to cut up the text that an Item finds for a field, or None if it is best left whole."""
    split, last_step = field.split, node.steps[-1] if node.steps else None
    if split is None or isinstance(last_step, ByRegex):
        return None
    if isinstance(last_step, ByLabel) and (split.pieces[0] or "").endswith(COLONS):
        if len(split.pieces) <= 2:
            return None
        split = replace(split, pieces=split.pieces[1:])
    if field.labels and split.samples < STRONG_EVIDENCE and any(map(_is_wording, split.pieces)):
        return None  # Its label has set it apart already, and what is left is one value with its unit.
    is_title = field.element and field.element.closest("title, h1")
    return split if split.is_sure or split.fields > 1 or is_title else None


def _length(instances: Sequence[Instance]) -> int:
    return sum(len(chunk.text) for _, boxes in instances for box in boxes for chunk in box.texts)


def _fragments(parts: Sequence[Part]) -> list[Field]:
    """The bare texts, if several come and go. Only their places would tell them apart, and those shift."""
    texts = [part for part in parts if isinstance(part, Field) and not part.attribute and not part.split]
    return texts if sum(part.optional for part in texts) > 2 else []


def _stands_alone(item: Node) -> bool:
    """Whether an Item has an element of its own, and so is worth having beside the text round it."""
    return all(isinstance(step, ByLabel) or (isinstance(step, ByPath) and not step.xpath) for step in item.steps)


def _has_letters(text: str) -> bool:
    return bool(re.search(r"[^\W\d]", text))


def _is_wording(piece: str | None) -> bool:
    return piece is not None and not piece.endswith(COLONS) and bool(re.search(r"[\w,(]", piece))


def _repeats(item: FoundItem, earlier: FoundItem) -> bool:
    """Whether an Item says nothing new: it has an earlier one's locator or, with no label or <h1>, its values."""
    if (item.node.steps, item.node.type) == (earlier.node.steps, earlier.node.type):
        return True
    if item.labels or len(item.values) > len(earlier.values) or item.node.multiple != earlier.node.multiple:
        return False
    return not (item.element and item.element.closest("h1")) and all(
        list(map(compact, values)) == list(map(compact, earlier.values.get(owner, ())))
        for owner, values in item.values.items()
    )
