"""Groups each label with what it introduces, so that such blocks are matched by label and not by position."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from turbohtml import Element

from wiccap_scrapy.infer.boxes import TEXT, Box, Samples, group
from wiccap_scrapy.infer.grammar import Instance
from wiccap_scrapy.locators.by_label import fold_label
from wiccap_scrapy.page.text import BLOCKS

LABELLED = "#labelled"
_LEAD = re.compile(r"((?:\d[\d-]* )?[^\W\d][^:]{0,48}?) ?:(?: |$)")
_HEADINGS = frozenset({"h2", "h3", "h4", "h5", "h6", "dt", "th", "label", "b", "strong"})


def label_of(chunk: Box) -> str:
    lead = _LEAD.match(chunk.text)
    return lead[1] if lead else chunk.text.rstrip(": ")


def is_only_label(chunk: Box) -> bool:
    lead = _LEAD.match(chunk.text)
    return lead is None or lead.end() == len(chunk.text)


def group_by_label(instances: Sequence[Instance], samples: Samples, used: set[Box]) -> list[Instance]:
    """`used` holds the labels of the blocks that these instances are already inside."""
    leaders = _leaders(instances, samples, used)
    if not leaders:
        return list(instances)
    return [Instance(owner, _grouped(boxes, leaders)) for owner, boxes in instances]


def _leaders(instances: Sequence[Instance], samples: Samples, used: set[Box]) -> set[Box]:
    """The boxes that begin with a label. Siblings of one kind are judged together."""
    by_kind: dict[tuple[str, ...], list[tuple[int, Box]]] = defaultdict(list)
    for number, (_, boxes) in enumerate(instances):
        for box in boxes:
            if box.size and (box.node or box.tag == TEXT) and box.chunks[box.start] not in used:
                by_kind[box.kind].append((number, box))
    found: list[list[Box]] = []
    for kind, members in by_kind.items():
        leads = [(number, box, box.chunks[box.start]) for number, box in members]
        shared = Counter(label for _, label in {(number, label_of(chunk)) for number, _, chunk in leads})
        is_series = len(members) >= 1.5 * len({number for number, _ in members}) and kind[0] not in (TEXT, "td")
        labels = [
            (number, box, label_of(chunk))
            for number, box, chunk in leads
            if _is_label(box, chunk, shared, samples, is_series)
            and (_LEAD.match(chunk.text) or len(instances) < 8 or shared[label_of(chunk)] > 0.4 * len(instances))
        ]
        # A label that comes again among its siblings belongs to the records of a list.
        is_plain = not any(_LEAD.match(box.chunks[box.start].text) or "th" in _route(box) for _, box, _ in labels)
        unique = len({(number, label) for number, _, label in labels})
        if not labels or unique < (0.95 if is_plain else 0.7) * len(labels):
            continue
        # Nor is it one if the same place has another on each page.
        if len({label for _, _, label in labels}) > max(2, 0.7 * len(labels)) and len(members) <= len(instances):
            continue
        marked = [box for _, box, _ in labels if _LEAD.match(box.chunks[box.start].text)]
        if len(labels) >= 0.5 * len(members):
            depths = {_route(box) for _, box, _ in labels}
            alike = [box for _, box, chunk in leads if _may_be_label(chunk, samples) and _route(box) in depths]
            found.append(alike if alike and kind[0] != TEXT else marked)
        elif marked and not (
            is_series and len({label for _, _, label in labels}) > 3 and len(labels) < 0.2 * len(members)
        ):
            found.append(marked)
    found = [_without_frames(boxes) for boxes in found]
    headings = [
        boxes
        for boxes in found
        if boxes and boxes[0].tag in BLOCKS and sum(map(_is_bare, boxes)) > max(0.9 * len(boxes), len(instances))
    ]
    headings.sort(key=len, reverse=True)
    return {box for boxes in headings[:1] or found for box in boxes}


def _may_be_label(chunk: Box, samples: Samples) -> bool:
    """Beside others that are. A number in it, as in "592 hits", or the name of the page's subject, makes it data."""
    label = label_of(chunk)
    if any(subject in label for subject in samples.subjects):
        return False
    return len(label) < 60 and (not re.search(r"\d", label) or chunk.text in samples.recurring or label != chunk.text)


def _is_label(box: Box, chunk: Box, shared: Counter[str], samples: Samples, is_series: bool) -> bool:
    if _LEAD.match(chunk.text):
        return is_only_label(chunk) or shared[label_of(chunk)] > 1
    if len(chunk.text) > 48 or not re.search(r"[^\W\d]", chunk.text):
        return False
    if chunk.start + 1 < len(chunk.chunks) and re.match(":(?!:)", chunk.chunks[chunk.start + 1].text):
        return True
    if chunk.text not in samples.recurring or shared[chunk.text] < 2:
        return False
    route = _route(box)
    if box.tag == "th":
        return False  # Its row is the labelled block, unless it heads a column.
    if box.size == 1:
        return "a" not in route and box.tag in _HEADINGS and (is_series or box.tag not in ("b", "strong"))
    is_followed_by_data = any(
        other.text not in samples.recurring for other in box.chunks[box.start + 1 : min(box.end, box.start + 6)]
    )
    return "th" in route or (is_series and (is_followed_by_data or box.size == 2) and "a" not in route)


def _route(box: Box) -> tuple[str, ...]:
    """The tags on the way down to its first text, less those that only style it."""
    tags: list[str] = []
    while box.kids and len(tags) < 12:
        tags.append(box.tag)
        box = next((kid for kid in box.kids if kid.size), box.kids[0])
    return tuple(tags[:2] + [tag for tag in tags[2:] if tag == "a" and "th" not in tags])


def _without_frames(boxes: list[Box]) -> list[Box]:
    """A frame only begins with a labelled block. Boxes with one label get one verdict, or they could not be aligned."""
    frames: dict[str, list[bool]] = defaultdict(list)
    for box in boxes:
        frames[label_of(box.chunks[box.start])].append(_goes_on_after_its_value(box) or _holds_more_labels(box))
    kept = {label for label, verdicts in frames.items() if sum(verdicts) < 0.4 * len(verdicts)}
    return [box for box in boxes if label_of(box.chunks[box.start]) in kept]


def _goes_on_after_its_value(box: Box) -> bool:
    inner = box
    while inner.size == box.size and inner.kids:
        inner = next(kid for kid in inner.kids if kid.size)
    return box.tag in ("html", "body") or (inner.tag in BLOCKS and inner.size < box.size and not _is_bare(inner))


def _holds_more_labels(box: Box) -> bool:
    if box.size < 3:
        return False

    def place(chunk: Box) -> list[object]:
        above = chunk.node.ancestors if chunk.node else ()
        return [(node.tag, node.attr("class")) for node in above if isinstance(node, Element)]

    first, *others = box.chunks[box.start : min(box.end, box.start + 12)]
    own, is_marked = place(first), first.text.endswith(":")
    alike = (other for other in others if other.text.endswith(":") == is_marked and place(other) == own)
    return box.size > 60 or ((box.tag != "tr" or len(box.kids) < 2 or is_marked) and any(True for _ in alike))


def _is_bare(box: Box) -> bool:
    has_one_text = box.size == 1 or (box.size == 2 and box.chunks[box.start + 1].text == ":")
    return has_one_text and is_only_label(box.chunks[box.start])


def _grouped(boxes: list[Box], leaders: set[Box]) -> list[Box]:
    result: list[Box] = []
    seen: Counter[str] = Counter()
    index = 0
    while index < len(boxes):
        leader, end = boxes[index], index + 1
        if leader in leaders:
            is_inline = leader.tag not in BLOCKS
            has_value = not _is_bare(leader)
            while end < len(boxes) and boxes[end] not in leaders:
                if has_value and (
                    boxes[end].tag in BLOCKS if is_inline else not _is_bare(leader) or leader.tag == "td"
                ):
                    break
                has_value = has_value or any(chunk.text != ":" for chunk in boxes[end].texts[:2])
                end += 1
            label = fold_label(label_of(leader.chunks[leader.start]))
            seen[label] += 1
            leader = group(LABELLED, boxes[index:end], (label, seen[label]))
        result.append(leader)
        index = end
    return result
