"""Groups each label with what it introduces, so that such blocks are matched by label and not by position."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from turbohtml import Element

from wiccap_scrapy.analysis.labels import LABEL_LIKE_TAGS, could_be_label
from wiccap_scrapy.analysis.signatures import Signature
from wiccap_scrapy.infer.boxes import TEXT, Box, SampleTrees, group
from wiccap_scrapy.infer.grammar import Instance
from wiccap_scrapy.page.labels import COLONS, fold_label, split_label, strip_colons
from wiccap_scrapy.page.text import BLOCKS

LABELLED = "#labelled"
_HEADINGS = LABEL_LIKE_TAGS - {"caption", "legend"}
_MANY, _FEW = 8, 3  # Instances: enough to tell a label by how often it comes, and too few for a label.


class _Opening(NamedTuple):
    """A box, with the words that it opens with, which may be a label."""

    instance: int
    box: Box
    label: str
    has_colon: bool


def label_of(chunk: Box) -> str:
    parts = split_label(chunk.text)
    return parts.label if parts else strip_colons(chunk.text)


def is_only_label(chunk: Box) -> bool:
    parts = split_label(chunk.text)
    return parts is None or not parts.value


def group_by_label(instances: Sequence[Instance], samples: SampleTrees, used: set[Box]) -> list[Instance]:
    """The instances with one box for each label and its value. `used` has the labels that they are already under."""
    by_signature: dict[Signature, list[_Opening]] = defaultdict(list)
    for number, (_, boxes) in enumerate(instances):
        for box in boxes:
            if box.size and (box.node or box.tag == TEXT) and (chunk := box.first_text) not in used:
                has_colon = split_label(chunk.text) is not None
                by_signature[box.signature].append(_Opening(number, box, label_of(chunk), has_colon))
    found = [_without_frames(_Peers(each, len(instances), samples).leaders()) for each in by_signature.values()]
    # Where headings divide the siblings, the other labels belong one level down.
    headings = [boxes for boxes in found if _are_headings(boxes, len(instances))]
    if headings:
        found = [max(headings, key=len)]
    leaders = {box for boxes in found for box in boxes}
    return [Instance(owner, _grouped(boxes, leaders)) for owner, boxes in instances]


class _Peers:
    """The siblings of one signature in all instances. Whether they open with labels is judged for them together."""

    def __init__(self, openings: list[_Opening], instances: int, samples: SampleTrees) -> None:
        self.openings, self.instances, self.samples = openings, instances, samples
        self.tag = openings[0].box.tag
        self.instances_with = Counter(label for _, label in {(each.instance, each.label) for each in openings})
        per_instance = len(openings) / len({each.instance for each in openings})
        self.is_series = per_instance >= 1.5 and self.tag not in (TEXT, "td")

    def leaders(self) -> list[_Opening]:
        """Those that open with a label."""
        labelled = [each for each in self.openings if self._is_label(each)]
        if not labelled or self._are_data(labelled):
            return []
        with_colon = [each for each in labelled if each.has_colon]
        if self.tag == TEXT:
            return with_colon
        if len(labelled) < 0.5 * len(self.openings):
            return [each for each in with_colon if not self._is_text_with_a_colon(each)]
        routes = {_route(each.box) for each in labelled}
        return [each for each in self.openings if self._may_be_label(each) and _route(each.box) in routes] or with_colon

    def _is_text_with_a_colon(self, opening: _Opening) -> bool:
        """Whether it has the one place where most instances have a plain text, as the title `Review: Dune` does."""
        is_one_place = len(self.openings) == len({each.instance for each in self.openings})
        return is_one_place and not is_only_label(opening.box.first_text)

    def _are_data(self, labelled: list[_Opening]) -> bool:
        """Whether the seeming labels come again among their siblings, as in records, or differ from page to page."""
        is_marked = any(each.has_colon or "th" in _route(each.box) for each in labelled)
        unrepeated = len({(each.instance, each.label) for each in labelled})
        if unrepeated < (0.7 if is_marked else 0.95) * len(labelled):
            return True
        distinct = len({each.label for each in labelled})
        return distinct > max(2, 0.7 * len(labelled)) and len(self.openings) <= self.instances

    def _is_label(self, opening: _Opening) -> bool:
        chunk, count = opening.box.first_text, self.instances_with[opening.label]
        if opening.has_colon:
            return is_only_label(chunk) or count > 1
        if not could_be_label(chunk.text):
            return False
        if self.instances >= _MANY and count <= 0.4 * self.instances:
            return False
        if chunk.end < len(chunk.page_texts) and re.match(":(?!:)|：", chunk.page_texts[chunk.end].text):
            return True
        is_shared = chunk.text in self.samples.recurring and self.instances_with[chunk.text] > 1
        return is_shared and self._is_placed_as_label(opening.box)

    def _is_placed_as_label(self, box: Box) -> bool:
        """Whether the markup makes a label of a box's first text, though it has no colon."""
        route = _route(box)
        if box.tag == "th":
            return False  # Its row is the labelled block, unless it heads a column.
        if box.size == 1:
            return "a" not in route and box.tag in _HEADINGS and (self.is_series or box.tag not in ("b", "strong"))
        is_followed_by_data = any(other.text not in self.samples.recurring for other in box.texts[1:6])
        return "th" in route or (self.is_series and (is_followed_by_data or box.size == 2) and "a" not in route)

    def _may_be_label(self, opening: _Opening) -> bool:
        """Whether it passes for a label among others. A number, as in "592 hits", or the page's subject is data."""
        label, text = opening.label, opening.box.first_text.text
        if len(label) >= 60 or any(subject in label for subject in self.samples.subjects):
            return False
        is_lone_line = opening.box.size == 1 and not opening.has_colon and self.tag not in _HEADINGS
        if is_lone_line and self.instances >= _MANY and self.instances_with[label] < _FEW:
            return False
        return not re.search(r"\d", label) or text in self.samples.recurring or label != text


def _route(box: Box) -> tuple[str, ...]:
    """The tags on the way down to a box's first text, less those that only style it."""
    tags: list[str] = []
    while box.children and len(tags) < 12:
        tags.append(box.tag)
        box = next((child for child in box.children if child.size), box.children[0])
    return tuple(tags[:2] + [tag for tag in tags[2:] if tag == "a" and "th" not in tags])


def _without_frames(leaders: list[_Opening]) -> list[Box]:
    """Leaves out the boxes that only begin with a labelled block. All with one label get one verdict, to align."""
    frames = Counter(each.label for each in leaders if _goes_on_after_its_value(each.box) or _has_more_labels(each.box))
    totals = Counter(each.label for each in leaders)
    return [each.box for each in leaders if frames[each.label] < 0.4 * totals[each.label]]


def _goes_on_after_its_value(box: Box) -> bool:
    inner = box
    while inner.size == box.size and inner.children:
        inner = next(child for child in inner.children if child.size)
    return box.tag in ("html", "body") or (inner.tag in BLOCKS and inner.size < box.size and not _is_bare(inner))


def _has_more_labels(box: Box) -> bool:
    """Whether a box has more texts that are marked up like its first, or is too large to be one value."""
    if box.size < 3 or box.size > 60:
        return box.size > 60
    first, *others = box.texts[:12]
    has_colon, markup = first.text.endswith(COLONS), _markup_round(first)
    if box.tag == "tr" and len(box.children) > 1 and not has_colon:
        return False
    return any(other.text.endswith(COLONS) == has_colon and _markup_round(other) == markup for other in others)


def _markup_round(chunk: Box) -> list[object]:
    above = chunk.node.ancestors if chunk.node else ()
    return [(node.tag, node.attr("class")) for node in above if isinstance(node, Element)]


def _are_headings(leaders: list[Box], instances: int) -> bool:
    return sum(map(_is_bare, leaders)) > max(0.9 * len(leaders), instances) and leaders[0].tag in BLOCKS


def _is_bare(box: Box) -> bool:
    """Whether a box holds a label and no value."""
    has_one_text = box.size == 1 or (box.size == 2 and box.texts[1].text in COLONS)
    return has_one_text and is_only_label(box.first_text)


def _grouped(boxes: list[Box], leaders: set[Box]) -> list[Box]:
    grouped: list[Box] = []
    seen: Counter[str] = Counter()
    start = 0
    while start < len(boxes):
        box, end = boxes[start], start + 1
        if box in leaders:
            end = _end_of_value(boxes, start, leaders)
            label = fold_label(label_of(box.first_text))
            seen[label] += 1
            box = group(LABELLED, boxes[start:end], (label, seen[label]))
        grouped.append(box)
        start = end
    return grouped


def _end_of_value(boxes: list[Box], start: int, leaders: set[Box]) -> int:
    """Where the value of the label at `start` ends: a heading's at the next label, an inline label's at a block."""
    leader = boxes[start]
    has_value = not _is_bare(leader)
    takes_one_box = leader.tag in BLOCKS and (has_value or leader.tag == "td")
    for end in range(start + 1, len(boxes)):
        ends_line = leader.tag not in BLOCKS and boxes[end].tag in BLOCKS
        if boxes[end] in leaders or (has_value and (takes_one_box or ends_line)):
            return end
        has_value = has_value or any(chunk.text not in COLONS for chunk in boxes[end].texts[:2])
    return len(boxes)
