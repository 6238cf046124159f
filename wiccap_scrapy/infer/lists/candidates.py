"""Finds everything on the pages that may be a list. Like entries are one list, in however many grids they stand."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from statistics import fmean

from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.signatures import overlap
from wiccap_scrapy.infer.boxes import EMPHASIS, TEXT, Box, Shape
from wiccap_scrapy.infer.folding import LIST, fold_repeats
from wiccap_scrapy.infer.grammar import Instance
from wiccap_scrapy.infer.lists.glossaries import glossaries
from wiccap_scrapy.infer.lists.layout import CHROME, Layout, descendants
from wiccap_scrapy.infer.prose import join_phrases
from wiccap_scrapy.page.labels import COLONS

_MOST_CANDIDATES = 40
_MOST_KINDS = 20  # Among the children of one element.
_SAMPLED_RECORDS = 30
_ALIKE = 0.5  # The overlap of shapes at which two boxes come from one template.
_ALIKE_WITH_CLASS = 0.25  # The same, where they also have one class.
_ALIKE_WITH_OTHER_CLASS = 0.75  # At less, a record would pass for one of the list that it holds.
_RICH_SHAPE = 12  # A shape of this size is known again wherever it stands.
_FILLS = 0.7  # The share of its text at which a box is little more than a frame for what it holds.
_ALL_BUT_HEADINGS = 0.9
_MOST_TEXTS = 25  # A record with more is rather a section of the page, and the further ones are no fields.
_MOST_BANDS = 3
_SENTENCE = 40  # Characters.


@dataclass(eq=False)
class Candidate:
    """A possible list. The owner of each record is the number of its page."""

    layouts: Sequence[Layout]
    records: list[Instance] = field(default_factory=list)

    @cached_property
    def sample(self) -> list[Instance]:
        return spread(self.records, _SAMPLED_RECORDS)

    @cached_property
    def extent(self) -> int:
        """A number with one bit set for each character that it covers, on the pages laid end to end."""
        on_pages = [0] * len(self.layouts)
        for page, boxes in self.records:
            on_pages[page] |= self.layouts[page].extent(boxes)
        extent = 0
        for layout, on_page in zip(self.layouts, on_pages, strict=True):
            extent = extent << layout.total | on_page
        return extent

    @cached_property
    def length(self) -> int:
        return sum(self.layouts[page].length(boxes) for page, boxes in self.records)

    @cached_property
    def bulk(self) -> int:
        """How much data it holds, by both its length and its number of texts, so that prose doesn't outweigh fields.

        Records that lead to pages of their own count double. Questions count little, as they only go with a list.
        """
        texts = min(self.texts_per_record, _MOST_TEXTS) * len(self.records)
        asked = fmean(bool(boxes[0].size) and boxes[0].first_text.text.endswith("?") for _, boxes in self.sample)
        worth = (1 - self._menu_share()) * (1 + self.own_link_share) / (2 + 6 * asked)
        return round(math.sqrt(self.length * texts) * worth)

    def _menu_share(self) -> float:
        """The share of its text that is in menus and dialogs within the records."""
        inside = total = 0
        for page, boxes in self.sample:
            zones = self.layouts[page].zones
            own = {"menu", "dialog"} - zones.get(boxes[0], frozenset())
            inside += sum(len(chunk.text) for box in boxes for chunk in box.texts if own & zones[chunk])
            total += self.layouts[page].length(boxes)
        return inside / (total + 1)

    @cached_property
    def shape(self) -> Shape:
        """What at least half of its records have in their shapes."""
        counts = Counter(part for _, boxes in self.sample for part in _shape_of(boxes))
        return frozenset(part for part, count in counts.items() if 2 * count >= len(self.sample))

    @cached_property
    def similarity(self) -> float:
        return fmean(overlap(_shape_of(boxes), self.shape) for _, boxes in self.sample)

    @cached_property
    def texts_per_record(self) -> float:
        return fmean(boxes[-1].end - boxes[0].start for _, boxes in self.records)

    @cached_property
    def own_link_share(self) -> float:
        """The share of its records that link to something which no other on their page links to."""
        links = [{(page, address) for address in links_in(boxes)} for page, boxes in self.sample]
        counts = Counter(link for each in links for link in each)
        return fmean(any(counts[link] == 1 for link in each) for each in links)

    @cached_property
    def image_share(self) -> float:
        return fmean(any(box.tag == "img" for box in descendants(boxes)) for _, boxes in self.sample)

    @property
    def has_siblings(self) -> bool:
        """Whether a record is a run of siblings, such as a term and its definition."""
        return any(box.size or box.tag in ("img", "a") for _, boxes in self.records for box in boxes[1:])

    def shared_length(self, other: "Candidate") -> int:
        return (self.extent & other.extent).bit_count()


def find_candidates(layouts: Sequence[Layout], recurring: frozenset[str]) -> list[Candidate]:
    """Returns the possible lists, the longest first. They may overlap, but none is a mere frame for another."""
    groups = _with_glossaries([*_like_siblings(layouts), *_runs_of_siblings(layouts, recurring)], layouts)
    lists = [each for each in _joined(groups) if each.length and not _is_no_list(each)]
    # Long menus must not crowd out a short list in the content.
    lists.sort(key=lambda each: each.length // (5 if _chrome_of(each) else 1), reverse=True)
    del lists[_MOST_CANDIDATES:]
    kept = [outer for outer in lists if not any(_is_frame(outer, inner) for inner in lists)]
    return sorted(kept, key=lambda each: (-each.length, len(each.records[0].boxes)))


def links_in(boxes: Sequence[Box]) -> list[str]:
    links = (box.element.attr("href") for box in descendants(boxes) if box.tag == "a" and box.element)
    return [address for address in links if address and not address.startswith(("#", "javascript:"))]


def _shape_of(boxes: Sequence[Box]) -> Shape:
    return boxes[0].shape if len(boxes) == 1 else frozenset().union(*(box.shape for box in boxes))


def _chrome_of(group: Candidate) -> frozenset[str]:
    page, boxes = group.records[0]
    layout = group.layouts[page]
    return layout.zones[layout.parents.get(boxes[0], layout.root)] & CHROME


def _like_siblings(layouts: Sequence[Layout]) -> Iterator[Candidate]:
    """Yields each element's children of one kind, even a lone one, which may belong to a list elsewhere."""
    for page, layout in enumerate(layouts):
        for parent in layout.boxes.values():
            kinds: list[list[Box]] = []
            for box in filter(_may_be_record, parent.children):
                if kind := next((kind for kind in kinds if _are_alike(box, kind[0]) or _are_alike(box, kind[-1])), []):
                    kind.append(box)
                elif len(kinds) < _MOST_KINDS:
                    kinds.append([box])
            yield from (Candidate(layouts, [Instance(page, [box]) for box in kind]) for kind in kinds)


def _may_be_record(box: Box) -> bool:
    if box.tag in ("td", "th"):
        return box.size > 2
    is_header_row = box.tag == "tr" and all(cell.tag == "th" for cell in box.children)
    return box.size > 0 and box.tag != TEXT and box.tag not in EMPHASIS and not is_header_row


def _are_alike(one: Box, other: Box) -> bool:
    has_same_class = one.has_class and one.signature == other.signature
    return one.tag == other.tag and overlap(one.shape, other.shape) >= (_ALIKE_WITH_CLASS if has_same_class else _ALIKE)


def _runs_of_siblings(layouts: Sequence[Layout], recurring: frozenset[str]) -> Iterator[Candidate]:
    """Yields the lists whose records have no element of their own, as the Aligner folds them."""
    places: dict[object, list[Instance]] = defaultdict(list)
    for page, layout in enumerate(layouts):
        for parent in layout.boxes.values():
            children = parent.children
            is_mixed = len(children) > 3 and any(box.shape != children[0].shape for box in children)
            if is_mixed and parent.size > 2 and parent.tag != "tr" and not layout.zones[parent] & {"menu", "footer"}:
                places[parent.signature, layout.parents[parent].signature].append(Instance(page, children))
    for instances in places.values():
        for page, boxes in fold_repeats(join_phrases(instances), recurring, are_records=False):
            for folded in (box for box in boxes if box.tag == LIST):
                runs = sum(_is_run(record) for record in folded.records)
                if 2 * runs > len(folded.records):
                    yield Candidate(layouts, [Instance(page, record) for record in folded.records])


def _with_glossaries(groups: list[Candidate], layouts: Sequence[Layout]) -> list[Candidate]:
    """Returns the groups with each glossary whole, in place of the groups that its definitions' shapes part it into."""
    for page, layout in enumerate(layouts):
        for entries in glossaries(layout):
            runs = {boxes[0] for group in groups for _, boxes in group.records if _is_run(boxes)}
            if not runs.issuperset(entry[0] for entry in entries if _is_run(entry)):
                inside = set(descendants([box for entry in entries for box in entry]))
                groups = [group for group in groups if group.records[0].boxes[0] not in inside]
                groups.append(Candidate(layouts, [Instance(page, entry) for entry in entries]))
    return groups


def _is_run(boxes: Sequence[Box]) -> bool:
    return any(box.size for box in boxes[1:])


def _joined(groups: list[Candidate]) -> list[Candidate]:
    """Returns one list for all the groups of one kind. A lone record joins a list, but begins none."""
    kinds: dict[object, list[list[Candidate]]] = defaultdict(list)
    for group in sorted(groups, key=lambda group: -len(group.records)):
        first = group.records[0].boxes[0]
        is_run = any(len(boxes) > 1 for _, boxes in group.records)
        key = (first.tag, is_run, _chrome_of(group) - {"hidden"})
        if len(group.records) == 1 and key not in kinds:
            continue
        if kind := next((kind for kind in kinds[key] if _belongs(group, kind[0])), None):
            kind.append(group)
        elif len(group.records) > 1:
            kinds[key].append([group])
    joined = (_outermost(kind) for each in kinds.values() for kind in each)
    return [each for each in joined if len(each.records) > 1]


def _belongs(group: Candidate, model: Candidate) -> bool:
    (page, (first, *_)), (model_page, (model_first, *_)) = group.records[0], model.records[0]
    shape = group.shape if len(group.records) > 1 else _shape_of(group.records[0].boxes)
    if overlap(shape, model.shape) < _ALIKE:
        return False
    if len(model.shape) >= _RICH_SHAPE and model_first.has_class:
        is_variant = len(group.records) > 1 and overlap(shape, model.shape) >= _ALIKE_WITH_OTHER_CLASS
        return first.signature == model_first.signature or is_variant
    if first.tag == "tr" and len(first.children) > 2 and shape == model.shape:
        return True
    return _path(group.layouts[page], first) == _path(model.layouts[model_page], model_first)


def _path(layout: Layout, box: Box) -> list[object]:
    """Returns the signatures of a box and of its nearest ancestors, as far as it takes to tell places apart."""
    path: list[object] = [box.signature]
    classes = 0
    while box in layout.parents and classes < 2:
        box = layout.parents[box]
        path.append(box.signature)
        if box.has_class:
            classes += 1
    return path


def _outermost(groups: list[Candidate]) -> Candidate:
    """Returns the groups' records in page order, without those that lie inside others, or only hold others."""
    records = [record for group in groups for record in group.records]
    records.sort(key=lambda each: (each.owner, each.boxes[0].start, -each.boxes[-1].end))
    kept: list[Instance] = []
    for position, record in enumerate(records):
        is_inside = bool(kept) and kept[-1].owner == record.owner and kept[-1].boxes[-1].end > record.boxes[0].start
        following = (records[later] for later in range(position + 1, len(records)))  # islice would count up to there.
        if not is_inside and not _only_holds_others(record, following):
            kept.append(record)
    return Candidate(groups[0].layouts, kept)


def _only_holds_others(record: Instance, following: Iterable[Instance]) -> bool:
    """Whether a record is a row of others, which passed for one of them as it has nearly their shape."""
    start, end = record.boxes[0].start, record.boxes[-1].end
    covered: set[int] = set()
    for owner, boxes in following:
        if owner != record.owner or boxes[0].start >= end:
            break
        if boxes[-1].end - boxes[0].start < end - start:
            covered.update(range(boxes[0].start, boxes[-1].end))
    return len(covered) >= max(end - start - 1, 4)


def _is_no_list(group: Candidate) -> bool:
    return _is_running_text(group) or _are_fields(group) or _are_bands_of_the_page(group)


def _are_bands_of_the_page(group: Candidate) -> bool:
    """Whether the records are a few bands of a page's layout, one of which has the heading of the whole page."""
    if len(group.records) > _MOST_BANDS * len({page for page, _ in group.records}):
        return False
    headings = [
        (page, box) for page, boxes in group.records for box in descendants(boxes) if box.tag == "h1" and box.size
    ]
    are_titles = len({(page, box.first_text.text) for page, box in headings}) >= len(group.records)
    return not are_titles and any(box is group.layouts[page].heading for page, box in headings)


def _is_running_text(group: Candidate) -> bool:
    """Whether the records are only the paragraphs or the links of a text."""
    tags = {box.tag for _, boxes in group.sample for box in boxes}
    is_prose = tags <= {"p", "br", "h2", "h3", "h4", "ul", TEXT} and tags != {"ul"} and "p" in tags
    if not is_prose or group.length < _SENTENCE * group.texts_per_record * len(group.records):
        return False
    openings = [(group.layouts[page], [chunk for box in boxes for chunk in box.texts]) for page, boxes in group.sample]
    linked = sum(any("a" in layout.zones[chunk] for chunk in chunks[:1]) for layout, chunks in openings)
    numbered = sum(any(chunk.text[0].isdigit() for chunk in chunks[:1]) for _, chunks in openings)
    is_regular = len({len(boxes) for _, boxes in group.sample}) == 1 and group.has_siblings
    return 2 * (linked + numbered) < len(openings) and not is_regular


def _are_fields(group: Candidate) -> bool:
    """Whether the records open with a few labels that come in turn, and so are the fields of larger records."""
    openings = [boxes[0].first_text.text for _, boxes in group.records if boxes[0].size]
    labels = set(openings)
    changes = sum(one != other for one, other in pairwise(openings))
    are_in_turn = len(labels) <= len(openings) / 2 < changes
    return are_in_turn and all(label.endswith(COLONS) for label in labels)


def _is_frame(outer: Candidate, inner: Candidate) -> bool:
    """Whether the outer records only group the inner ones, as the rows of a grid or sections under headings do."""
    shared = outer.shared_length(inner)
    if outer is inner or shared < _FILLS * outer.length:
        return False
    held = len(inner.records) * shared / inner.length
    own_texts = round(outer.texts_per_record - inner.texts_per_record * held / len(outer.records), 2)
    if shared > _ALL_BUT_HEADINGS * outer.length and held > 3 * len(outer.records):
        own_texts = min(own_texts, 3)  # A table's header has many texts.
    if held <= len(outer.records) + 1 or 4 * held < 5 * len(outer.records) or own_texts > 3:
        return False
    is_linked, is_rich = inner.own_link_share > _FILLS, inner.texts_per_record >= 2 or inner.image_share > _FILLS
    if is_rich:
        openings = [boxes[0].first_text.text for _, boxes in inner.sample if boxes[0].size]
        are_labelled = len(set(openings)) < _FILLS * len(openings)  # They are the fields of the outer records.
        return is_linked or (
            not are_labelled and own_texts < 2 and inner.similarity > _FILLS and outer.own_link_share < _FILLS
        )
    return is_linked and own_texts < 2 and held > 3 * len(outer.records)
