"""A rule from pages of one kind, with no examples."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from wiccap_scrapy.analysis.json_paging import warnings_of_more, with_json_paging
from wiccap_scrapy.analysis.paging import find_next
from wiccap_scrapy.analysis.payloads import through_payload, with_payload
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.infer.aligner import BUDGET, Aligner
from wiccap_scrapy.infer.boxes import SampleTrees
from wiccap_scrapy.infer.details.content import detail_content
from wiccap_scrapy.infer.details.features import is_labelled_value
from wiccap_scrapy.infer.details.pages import DetailPages
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.grammar import notation
from wiccap_scrapy.infer.known_names import Named, known_names, structured_names
from wiccap_scrapy.infer.labeler import Labeler
from wiccap_scrapy.infer.lists.choosing import LIKELY
from wiccap_scrapy.infer.lists.listing import Listing
from wiccap_scrapy.infer.lists.state import state_list
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.infer.wrapper import Wrapper
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import Node, Rule

_SURE = 0.8
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_PROBED = 2000  # Characters.
_MOST_CONTROLS = 40  # Random bytes have four times as many, and pasted text has a few.


@dataclass(frozen=True)
class Inferred:
    rule: Rule  # Its root has no link yet, and no children if the pages hold no data.
    main_list: str | None  # The name of the Region that holds the main data. Only list pages have one.
    warnings: tuple[str, ...]
    confidences: Mapping[str, float]  # That a node is main data, by its path below the root.


def infer(
    pages: Sequence[Page],
    name: str = "Site",
    named: Iterable[tuple[str, Named]] = (),
    budget: int = BUDGET,
    *,
    everything: bool = False,
    is_list: bool | None = None,
    source: PageSource | None = None,
) -> Inferred:
    """Infers a rule for the pages' main data or, with `everything`, for all that they hold.

    `named` has other sources in which the same values have names, each with where it is from.
    `is_list` says whether they are list pages, where the caller knows.
    `source` gives the further pages on which a list's paging is checked.
    """
    pages = _distinct(pages)
    for page in pages:
        if len(_CONTROL.findall(page.source[:_PROBED])) > _MOST_CONTROLS:
            raise PageError(f"{page.url} is not a web page: it holds binary data.")
    if all(page.kind == "json" for page in pages):
        return _from_json(pages, name, source)
    first, pages = pages[0], [with_payload(page, source) for page in pages]
    aligner = Aligner(SampleTrees(pages), budget)
    listing = Listing(pages, aligner.samples)
    known = known_names([*named, *(("the page's structured data", structured_names(page)) for page in pages)])
    probability = listing.probability() if is_list is None else float(is_list)
    content = _content(listing, aligner, probability, everything)
    nodes = list(Labeler(known).nodes(content))
    main = _main_list(nodes, content) if probability >= LIKELY else None
    if main is not None:
        next_links = (find_next(listing.pages.text_index(page), source) for page in listing.pages.scopes)
        nodes[main] = replace(nodes[main], next=next(filter(None, next_links), None))
    warnings = [
        "A part of the pages was too irregular to align within the work budget, and is one coarse field: "
        + repr(field.members[0].value[:60])
        for field in aligner.coarse[:5]
        if field.members
    ]
    warnings += [warning for found in content if isinstance(found, FoundList) for warning in found.warnings]
    if main is not None:
        warnings += warnings_of_more(nodes[main], pages[0])
    root = Node("Wiccap", name, children=tuple(nodes))
    rule = Rule(root if first is pages[0] else through_payload(root, first))
    main_name = None if main is None else nodes[main].name
    return Inferred(rule, main_name, tuple(warnings), dict(_confidences(nodes, content)))


def _from_json(pages: Sequence[Page], name: str, source: PageSource | None) -> Inferred:
    found = state_list(Scopes(dict(enumerate(map(WholePage, pages))), are_pages=True))
    if found is None:
        return Inferred(Rule(Node("Wiccap", name)), None, (), {})
    (region,) = Labeler(known_names([])).nodes([found])
    nodes, warnings = with_json_paging(region, pages[0], source, set())
    return Inferred(Rule(Node("Wiccap", name, children=tuple(nodes))), region.name, (*found.warnings, *warnings), {})


def grammar_of(pages: Sequence[Page]) -> str:
    """Returns the grammar of the whole pages, as the RoadRunner paper writes it."""
    return notation(Aligner(SampleTrees(_distinct(pages))).grammar())


def _content(listing: Listing, aligner: Aligner, probability: float, everything: bool) -> list[FoundItem | FoundList]:
    """Returns the content of list pages or of detail pages, by the probability that they are the former."""
    pages = cache(lambda: DetailPages(listing.pages, aligner.samples.recurring))

    def details() -> list[FoundItem | FoundList]:
        found = Wrapper(aligner, aligner.grammar(), listing.pages).found
        return list(detail_content(pages(), found, everything))

    if probability < LIKELY:
        return details()
    if len(listing.layouts) == 1 or (probability >= _SURE and not everything):
        return listing.content(aligner, everything) or details()
    # They may be the pages of one thing each, with a list of its reviews or parts. Neither may be lost.
    items = [found for found in details() if isinstance(found, FoundItem)]
    lists = listing.lists(aligner, everything)
    records = {box.node for each in lists for _, boxes in each.records for box in boxes}

    def is_of_page(item: FoundItem) -> bool:
        if not item.element or records.isdisjoint([item.element, *item.element.ancestors]):
            return True
        # The sections of a specification look like records, but each has labels of its own.
        return is_labelled_value(item) and pages().has_once(item.labels[-1])

    return [*filter(is_of_page, items), *lists.values()]


def _distinct(pages: Sequence[Page]) -> list[Page]:
    return list({page.source: page for page in reversed(pages)}.values())[::-1]


def _main_list(nodes: list[Node], content: Sequence[FoundItem | FoundList]) -> int | None:
    """Returns the position among the nodes of the Region with the most text that is likely to be main data."""
    lists = [found for found in content if isinstance(found, FoundList)]
    main = max(lists, key=lambda found: found.weight, default=None)
    return next((position for position, node in enumerate(nodes) if main and _is_made_of(node, main)), None)


def _is_made_of(node: Node, found: FoundItem | FoundList) -> bool:
    if isinstance(found, FoundList):
        return node.kind == "Region" and node.children[0].steps[-1:] == (found.segmentation.record,)
    return node.kind == "Item" and (node.steps, node.type) == (found.node.steps, found.node.type)


def _confidences(nodes: Sequence[Node], content: Sequence[FoundItem | FoundList]) -> Iterator[tuple[str, float]]:
    for node in nodes:
        found = next((each for each in content if _is_made_of(node, each)), None)
        if found and found.confidence is not None:
            yield node.name, found.confidence
        if isinstance(found, FoundList):
            record = node.children[0]
            for path, confidence in _confidences(record.children, found.content):
                yield f"{node.name}/{record.name}/{path}", confidence
