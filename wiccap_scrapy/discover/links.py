"""From a group of links to the selectors of its Records, and of the link in each."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from turbohtml import Element

from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.segmentation import Segmentation
from wiccap_scrapy.analysis.signatures import Signature, signature
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.discover.groups import LinkGroup, group_on
from wiccap_scrapy.discover.routes import Route, RouteKind
from wiccap_scrapy.discover.sample import SiteSample, page_key
from wiccap_scrapy.discover.selecting import closest_selector
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.rule.model import ByPath, Node

_HEADING_LINK = ":is(h1, h2, h3) > a"


@dataclass(frozen=True)
class LinkList:
    css: str  # For the Records.
    accuracy: float
    records: Sequence[Scope]
    follow: str  # For the link in a Record.
    url: Node
    is_all_followed: bool


def link_list(sample: SiteSample, group: LinkGroup, pages: Sequence[Page], kind: RouteKind) -> LinkList:
    wanted: dict[Page, dict[Element, None]] = {page: {} for page in pages}
    for entry in group.entries:
        wanted[entry.page][entry.record] = None
    if kind in ("list", "shared"):
        signatures = set(map(signature, group.records))
        for records in wanted.values():
            records.update(dict.fromkeys(_rows_beside(list(records), signatures)))
    fit = closest_selector({sample.index(page): list(records) for page, records in wanted.items()})
    scopes = [
        match
        for page in pages
        for match in Segmentation(ByPath(css=fit.css), 0, group.has_siblings).apply(WholePage(page))
    ]
    link = _link_css(group, scopes)
    url = Node("Item", "url", () if link == ":scope" else (ByPath(css=link),), type="Link")
    follow = link + _guard(sample, link, scopes)
    return LinkList(fit.css, fit.accuracy, scopes, follow, url, len(scopes) <= len(group.records))


def with_lead(sample: SiteSample, route: Route, links: LinkList) -> LinkList:
    """Return the list, widened to the lead story that a paged list shows apart on its first page."""
    if not route.is_paged or route.onward or route.group.has_siblings or links.follow == ":scope":
        return links
    listed = group_on(sample, sample.pages, route.group.key)
    anchor = _lead_link(sample, route, listed)
    if anchor is None or (lead := anchor.closest("article")) is None:
        return links
    fit = closest_selector({sample.index(route.group.pages[0]): [lead]})
    if fit.accuracy < 1:
        return links
    widened = replace(links, css=f"{fit.css}, {links.css}")
    if lead.select_one(links.follow) == anchor:
        return widened
    follow = f"{links.follow}, {_HEADING_LINK}"
    if any(record.select_one(follow) != record.select_one(links.follow) for record in route.group.records):
        return links
    return replace(widened, follow=follow, url=replace(links.url, steps=(ByPath(css=follow),)))


def _lead_link(sample: SiteSample, route: Route, listed: LinkGroup) -> Element | None:
    """Return the heading's link of an article above the list, if it leads to one more page of the list's kind."""
    group, page = route.group, route.group.pages[0]
    holders = set(group.entries[0].record.ancestors)
    for anchor in takewhile(lambda element: element not in group.records, sample.index(page).elements):
        if anchor.matches(f"article {_HEADING_LINK}") and anchor.closest("article") not in holders:
            url = sample.target(page, anchor)
            is_new = url and page_key(url) not in listed.page_keys
            if url and is_new and sample.are_alike(sample.take([url], 1, page), route.pages):
                return anchor
    return None


def _rows_beside(records: Sequence[Element], signatures: Collection[Signature]) -> Iterator[Element]:
    """Yield the records' siblings that look like them. A sold-out product has no link, but is a Record too."""
    for parent in dict.fromkeys(record.parent for record in records if record.parent):
        for node in parent.children:
            if not isinstance(node, Element) or signature(node) not in signatures:
                continue
            if node.text.strip() and (node.tag != "tr" or node.select_one("td")):
                yield node


def _link_css(group: LinkGroup, records: Sequence[Scope]) -> str:
    if group.entries[0].anchor == group.entries[0].record:
        return "a" if group.has_siblings else ":scope"
    anchors: dict[object, Element] = {}
    for entry in sorted(group.entries, key=lambda entry: not entry.anchor.text.strip()):
        anchors.setdefault(entry.record, entry.anchor)
    studied = spread([record for record in records if nodes_of(record)[0] in anchors], 30)
    return (
        closest_selector({TextIndex(r): [anchors[nodes_of(r)[0]]] for r in studied}, first_only=True).css
        if studied
        else "a"
    )


def _guard(sample: SiteSample, link: str, records: Sequence[Scope]) -> str:
    """Return a selector's ending that keeps Follow off the links to files and other sites that some Records have."""
    good, bad = set[str](), set[str]()
    for record in records:
        top = nodes_of(record)[0]
        anchor = top if link == ":scope" else top.select_one(link)
        if isinstance(anchor, Element) and (href := anchor.attr("href")):
            (good if sample.target(record.page, anchor) else bad).add(href)
    tests = set()
    for href in bad:
        scheme, ending = re.match(r"[a-z]+:|//|#", href), re.search(r"\.\w+$", href)
        if scheme and not any(each.startswith(scheme[0]) for each in good):
            tests.add(f"[href^='{scheme[0]}']")
        elif ending and not any(each.endswith(ending[0]) for each in good):
            tests.add(f"[href$='{ending[0]}']")
    return f":not({', '.join(sorted(tests))})" if tests else ""
