"""Lists the ways to divide a page into Records, given an occurrence of a value in one of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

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

_LEVELS = 14
_EARLIER_SIBLINGS = 9
_SELECTORS = 36
_BARE_TAG = 1.5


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


def segmentations_around(index: TextIndex, occurrence: Occurrence) -> Iterator[Segmentation]:
    """Yield segmentations in which a Record is an element, alone or with the siblings after it."""
    selectors = Selectors(index, value=occurrence.value)
    start: Node | None = occurrence.chunk or occurrence.holder
    if start is None:
        return
    for node in [start, *index.ancestors(start)][:_LEVELS]:
        if isinstance(node, Element) and node.tag in ("body", "html"):
            break
        earlier = (sibling for sibling in node.previous_siblings if isinstance(sibling, Element))
        if isinstance(node, Element):
            for selector in selectors.for_element(node)[: 2 * _SELECTORS]:
                yield _by_selector(selector, siblings=False)
                yield _by_selector(selector, siblings=True)
        for element in islice(earlier, _EARLIER_SIBLINGS):
            for selector in selectors.for_element(element)[:_SELECTORS]:
                yield _by_selector(selector, siblings=True)


def _by_selector(selector: Selector, siblings: bool) -> Segmentation:
    cost = selector.cost + 1 if siblings else selector.cost
    if selector.css.isalnum() and selector.css != "article":
        cost += _BARE_TAG  # A bare tag is the cheapest selector, but on other pages it would take in menus too.
    return Segmentation(ByPath(css=selector.css), cost, siblings)


def segmentations_by_source(index: TextIndex, occurrence: Occurrence) -> Iterator[Segmentation]:
    """Yield segmentations for lists that only the source shows: lines of bare text, or tags that are never closed."""
    page, holder = index.tree.page, occurrence.holder
    selectors = Selectors(index, value=occurrence.value)
    if holder is None or page.kind != "html":
        return
    start, end = page.spans.outer(holder)
    inside = page.source.find(occurrence.value.partition(" ")[0], start, end) if not occurrence.attribute else -1
    position = max(inside, (page.spans.start_tag(holder) or (0, start))[1])
    before = [piece for piece in pieces_of(page.source[max(position - 1500, 0) : position]) if piece.strip()][-14:]
    boxes = [box for box in [holder, *index.ancestors(holder)] if len(box.children) > 3 or box.tag == "pre"][:3]
    regions = [(ByPath(css=each.css), each.cost) for box in boxes for each in selectors.for_element(box)[:3]]
    for region, cost in [(None, 1), *regions]:
        for begin in _begin_patterns(before, page.source):
            yield Segmentation(ByPattern(Pattern(begin)), 5 + cost, region=region)
        if region:
            yield Segmentation(ByPattern(end=Pattern("<br***")), 4 + cost, region=region)
            yield Segmentation(ByRegex(".+"), 4 + cost, region=region)


def _begin_patterns(pieces: list[str], source: str) -> Iterator[str]:
    """Yield patterns for each tag among the pieces, alone and with a tag that directly follows it."""
    for piece, following in pairwise([*pieces, ""]):
        if is_tag(piece):
            begins = {tag_pattern(piece), escape_pattern(piece)}
            if is_tag(following) and piece + following in source:
                begins.add(tag_pattern(piece) + tag_pattern(following))
            yield from sorted(begins)
