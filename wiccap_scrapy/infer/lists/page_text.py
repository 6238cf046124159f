"""Finds what a list page says of itself: its heading, and the passages that the fitted model `page_text` accepts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from turbohtml import Element

from wiccap_scrapy.analysis.fitting import fit_selector
from wiccap_scrapy.analysis.model import Model
from wiccap_scrapy.infer.boxes import INLINE, TEXT, Box
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.infer.lists.candidates import Candidate
from wiccap_scrapy.infer.lists.choosing import LIKELY
from wiccap_scrapy.infer.lists.layout import CHROME, Layout, descendants, scaled
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.page.labels import COLONS, strip_colons
from wiccap_scrapy.rule.model import ByLabel, ByPath, Locator, Node

_SENTENCE = 60  # Characters. A shorter text is a caption, a button or an entry of a menu.
_MOSTLY = 0.8
_MOST_PASSAGES = 8
_HEADINGS = ("h2", "h3", "h4", "h5", "h6", "summary", "dt")


class Passage(NamedTuple):
    """An element that holds running text and little else."""

    box: Box
    features: dict[str, float]


def page_items(
    layouts: Sequence[Layout], lists: Sequence[Candidate], pages: Scopes, recurring: frozenset[str], everything: bool
) -> tuple[list[FoundItem], list[FoundItem]]:
    """Returns the Items that come before the lists and those that come after, as found on the first page."""
    layout, model = layouts[0], Model.load("page_text")
    taken = _taken(lists)
    judged = {each.box: model.probability(each.features) for each in passages(layout, lists, recurring)}
    likely = [box for box in judged if everything or judged[box] >= LIKELY]
    longest = sorted(likely, key=lambda box: -layout.length([box]))[:_MOST_PASSAGES]
    start = min(taken, default=layout.root.end)
    heading = [layout.heading] if layout.heading and layout.heading.start not in taken else []
    before = [box for box in likely if box in longest and box.start < start]
    after = [box for box in likely if box in longest and box.start >= start]
    first = [*_item("title", heading, pages, {}), *_item("introduction", before, pages, judged)]
    return [*first, *_labelled(layout, taken, pages, recurring)], list(_item("notes", after, pages, judged))


def passages(layout: Layout, lists: Sequence[Candidate], recurring: frozenset[str]) -> Iterator[Passage]:
    """Yields the largest elements of running text outside the first page's lists, each text once."""
    taken, seen = _taken(lists), set()
    start, end = min(taken, default=0), max(taken, default=0)
    if layout.heading:
        taken.update(range(layout.heading.start, layout.heading.end))
    prose, headings = _running_text(layout)
    pending = [layout.root]
    while pending:
        box = pending.pop()
        chunks, length = range(box.start, box.end), layout.length([box])
        running = sum(len(box.page_texts[at].text) for at in prose.intersection(chunks))
        if not running or box.tag in (TEXT, "head"):
            continue
        titled = sum(len(box.page_texts[at].text) for at in headings.intersection(chunks))
        is_whole_page = box.tag in ("#page", "html", "body")
        if is_whole_page or running + titled < _MOSTLY * length or not taken.isdisjoint(chunks):
            pending += reversed(box.children)
        elif (texts := tuple(chunk.text for chunk in box.texts)) not in seen:
            seen.add(texts)
            features = _features(layout, box, recurring)
            features |= {"before_lists": box.start < start, "after_lists": box.start > end, "has_no_list": not lists}
            yield Passage(box, features | {"has_subheading": titled > 0})


def _taken(lists: Sequence[Candidate]) -> set[int]:
    """Returns the numbers of the first page's texts that are in records."""
    records = (boxes for each in lists for page, boxes in each.records if page == 0)
    return {at for boxes in records for at in range(boxes[0].start, boxes[-1].end)}


def _running_text(layout: Layout) -> tuple[set[int], set[int]]:
    """Returns the numbers of the texts that are in paragraphs, and of those in subheadings."""
    prose: set[int] = set()
    headings: set[int] = set()
    for box in layout.boxes.values():
        line = [chunk for child in box.children if child.tag == TEXT or child.tag in INLINE for chunk in child.texts]
        if box.tag in _HEADINGS:
            headings.update(range(box.start, box.end))
        elif sum(len(chunk.text) for chunk in line if "a" not in layout.zones[chunk]) >= _SENTENCE:
            prose.update(chunk.start for chunk in line)
    return prose, headings - prose


def _features(layout: Layout, box: Box, recurring: frozenset[str]) -> dict[str, float]:
    length, heading = layout.length([box]), layout.heading
    text = " ".join(chunk.text for chunk in box.texts)
    inner = max(
        (each for each in descendants([box]) if each.size == box.size), key=lambda each: len(layout.zones[each])
    )
    gap = layout.offsets[box.start] - layout.offsets[heading.end] if heading else -1
    return layout.place_features(inner) | {
        "length": scaled(length, 3000),
        "follows_heading": 1 - scaled(gap, 1000) if gap >= 0 else 0,
        "names_the_topic": sum(word in text.lower() for word in layout.topic) / max(len(layout.topic), 1),
        "ends_a_sentence": text.endswith((".", "!", "?", "。")),
        "has_copyright_sign": "©" in text,
        "recurring_text": sum(len(chunk.text) for chunk in box.texts if chunk.text in recurring) / length,
    }


def _item(role: str, boxes: Sequence[Box], pages: Scopes, confidences: dict[Box, float]) -> Iterator[FoundItem]:
    """Yields one Item for these elements of the first page, unless no selector gives any of them alone."""
    selectors: list[str] = []
    found: list[Box] = []
    index = pages.text_index(0)
    for box in boxes:
        assert isinstance(box.node, Element)
        if any(box.node.matches(css) for css in selectors):
            found.append(box)
            continue
        others = {each.node for each in boxes}
        fit = fit_selector({index: [box.node]}, first_only=True)
        if (
            fit
            and fit.accuracy == 1
            and (len(boxes) == 1 or others.issuperset(pages.scopes[0].page.root.select(fit.css)))
        ):
            selectors.append(fit.css)
            found.append(box)
    if found:
        item = _read(ByPath(css=", ".join(selectors)), found[0], pages, multiple=len(boxes) > 1)
        item.role, item.confidence = role, max((confidences[box] for box in found if box in confidences), default=None)
        yield item


def _labelled(layout: Layout, taken: set[int], pages: Scopes, recurring: frozenset[str]) -> Iterator[FoundItem]:
    """Yields the values outside the lists that differ from page to page under one label, such as `Author:`."""
    chunks = layout.root.texts
    for label, value in pairwise(chunks):
        is_outside = taken.isdisjoint((label.start, value.start)) and not layout.zones[value] & CHROME
        if is_outside and label.text.endswith(COLONS) and label.text in recurring and value.text not in recurring:
            item = _read(ByLabel(strip_colons(label.text)), value, pages)
            if item.values.get(0) == (value.text,) and label.text.isprintable():
                yield item


def _read(locator: Locator, box: Box, pages: Scopes, multiple: bool = False) -> FoundItem:
    item = pages.item(Node("Item", "", (locator,), multiple=multiple), box.element)
    is_optional = len(item.values) < len(pages.scopes) or (len(pages.scopes) == 1 and box.tag != "h1")
    return replace(item, node=replace(item.node, optional=is_optional))
