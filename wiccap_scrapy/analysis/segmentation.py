"""The ways in which a page might be cut into Records, given a spot in one of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from turbohtml import Element, Node

from wiccap_scrapy.analysis.delimiters import is_tag, pieces_of, tag_pattern
from wiccap_scrapy.analysis.occurrences import Occurrence
from wiccap_scrapy.analysis.selectors import Selector, Selectors
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.locators.by_pattern import escape_pattern
from wiccap_scrapy.locators.combined import Siblings
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.rule.model import ByPath, ByPattern, ByRegex, Locator, Pattern

_LEVELS = 9
_EARLIER_SIBLINGS = 9
_SELECTORS = 36


@dataclass(frozen=True)
class Segmentation:
    record: Locator
    cost: float
    siblings: bool = False
    region: Locator | None = None

    def apply(self, scope: Scope) -> Sequence[Scope]:
        finder = compile_locators([self.record], wants_markup=True)
        areas = compile_locators([self.region], True, is_scope=True).find(scope, False) if self.region else [scope]
        return [record for area in areas for record in (Siblings(finder) if self.siblings else finder).find(area, True)]


def segmentations_around(surface: TextIndex, spot: Occurrence) -> Iterator[Segmentation]:
    selectors = Selectors(surface, value=spot.value)
    start: Node | None = spot.chunk or spot.holder
    if start is None:
        return
    for node in [start, *surface.ancestors(start)][:_LEVELS]:
        if isinstance(node, Element) and node.tag in ("body", "html"):
            break
        earlier = islice(
            (sibling for sibling in node.previous_siblings if isinstance(sibling, Element)), _EARLIER_SIBLINGS
        )
        if isinstance(node, Element):
            for selector in selectors.for_element(node)[: 2 * _SELECTORS]:
                yield _cut(selector, siblings=False)
                yield _cut(selector, siblings=True)
        for element in earlier:
            for selector in selectors.for_element(element)[:_SELECTORS]:
                yield _cut(selector, siblings=True)
    yield from _by_source(surface, spot, selectors)


def _cut(selector: Selector, siblings: bool) -> Segmentation:
    # A bare tag is the cheapest selector, but on other pages it would take in menus too.
    is_bare = selector.css.isalnum() and selector.css != "article"
    return Segmentation(ByPath(css=selector.css), selector.cost + siblings + 1.5 * is_bare, siblings)


def _by_source(surface: TextIndex, spot: Occurrence, selectors: Selectors) -> Iterator[Segmentation]:
    """For lists that only the source shows: lines of bare text, or tags that are never closed."""
    page, holder = surface.tree.page, spot.holder
    if holder is None or page.kind != "html":
        return
    start, end = page.spans.outer(holder)
    inside = page.source.find(spot.value.partition(" ")[0], start, end) if not spot.attribute else -1
    position = max(inside, (page.spans.start_tag(holder) or (0, start))[1])
    before = [piece for piece in pieces_of(page.source[max(position - 1500, 0) : position]) if piece.strip()][-14:]
    boxes = [box for box in [holder, *surface.ancestors(holder)] if len(box.children) > 3 or box.tag == "pre"][:3]
    regions = [(ByPath(css=each.css), each.cost) for box in boxes for each in selectors.for_element(box)[:3]]
    for region, cost in [(None, 1.0), *regions]:
        for index, piece in enumerate(before):
            if is_tag(piece):
                begins = {tag_pattern(piece), escape_pattern(piece)}
                if (
                    index + 1 < len(before)
                    and f"{piece}{before[index + 1]}" in page.source
                    and is_tag(before[index + 1])
                ):
                    begins.add(tag_pattern(piece) + tag_pattern(before[index + 1]))
                for begin in sorted(begins):
                    yield Segmentation(ByPattern(Pattern(begin)), 5 + cost, region=region)
        if region:
            yield Segmentation(ByPattern(end=Pattern("<br***")), 4 + cost, region=region)
            yield Segmentation(ByRegex(".+"), 4 + cost, region=region)
