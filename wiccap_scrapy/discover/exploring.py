"""Follows a group of links down through the lists behind it, without going in circles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from turbohtml import Element

from wiccap_scrapy.analysis.signatures import Signature, signature
from wiccap_scrapy.discover.groups import FOOTER, GroupKey, LinkGroup, by_prominence, group_on, link_groups
from wiccap_scrapy.discover.paging import paging_of
from wiccap_scrapy.discover.remarks import find_remarks
from wiccap_scrapy.discover.routes import MAIN_SHARE, Route, RouteKind, kind_of, uncovered
from wiccap_scrapy.discover.sample import SiteSample, page_key
from wiccap_scrapy.page.page import Page

GLANCE, STUDY = 2, 6  # Pages for a group of links: to see where it leads, and to wrap what is there.
_DETAIL_STUDY = 14  # For the pages at a route's end, as only some of them have comments or tags.
_WIDE_STUDY = 18  # For lists, as only a few of them may have a second page or subcategories.
_MAX_DEPTH = 4


@dataclass(frozen=True)
class Level:
    pages: Sequence[Page]
    way_on: GroupKey  # The group by which we left them.


def follow(
    sample: SiteSample, group: LinkGroup, kind: RouteKind, levels: list[Level], claimed: frozenset[str], count: int
) -> Route:
    """Return the route through a group of links, from `count` pages. Those in `claimed` are reached otherwise."""
    route = Route(group, sample.take(group.urls, count, group.pages[0]), kind)
    route.is_paged = kind == "list" and paging_of(sample, group.pages, claimed, group.key) is not None
    if not route.pages or len(levels) == _MAX_DEPTH or kind == "shared":
        return route
    further = claimed | group.page_keys | {page_key(page.url) for page in route.pages}
    lists = _lists_on(sample, route.pages, further)
    for each, prominence in lists:
        needed = MAIN_SHARE / 2 if len(each.urls) > 8 * len(route.pages) else MAIN_SHARE
        if prominence >= needed and not route.goes_on_through(each):
            _go_on(sample, route, each, [*levels, Level(route.pages, each.key)], further, min(count, STUDY))
    route.onward = uncovered(sample, route.onward)
    if route.onward and count >= STUDY:
        wider = min(_WIDE_STUDY, len(group.urls), len(route.pages) + sample.room // 3)
        if count == STUDY and wider > max(len(route.pages), STUDY):
            return follow(sample, group, kind, levels, claimed, wider)
        _add_sublist(sample, route, [each for each, _ in lists])
    return route


def study_further(sample: SiteSample, route: Route, room: int) -> None:
    """Add pages to a route's end: first those whose records look unusual, as a product with no price does."""
    group = route.group
    listed = group_on(sample, sample.pages, group.key).entries if route.is_paged else group.entries
    seen = {_look(entry.record) for entry in listed if sample.page_at(entry.url)}
    unusual = {look: entry.url for entry in listed if (look := _look(entry.record)) not in seen}
    sample.take(unusual.values(), min(STUDY, room // 2), group.pages[0])
    count = min(_DETAIL_STUDY, len(route.pages) + room)
    urls = [*group.urls, *(entry.url for entry in listed)]
    route.pages = sample.take(urls, count, group.pages[0])


def new_groups(sample: SiteSample, pages: Sequence[Page], claimed: frozenset[str]) -> Iterator[LinkGroup]:
    for group in link_groups(sample, pages):
        new = group.only(entry for entry in group.entries if page_key(entry.url) not in claimed)
        if new.entries and not new.is_pager:
            yield new


def _lists_on(sample: SiteSample, pages: Sequence[Page], claimed: frozenset[str]) -> list[tuple[LinkGroup, float]]:
    """Return the pages' own lists of links, each with its prominence, from the most prominent down."""
    lists = []
    remarks = find_remarks(sample, pages)
    if remarks and remarks.openings:
        return []  # A thread's links lead to the people in it.
    for group in new_groups(sample, pages, claimed):
        is_boilerplate = group.is_in(FOOTER) or _is_the_same_everywhere(group)
        if is_boilerplate or (remarks and remarks.holds(group.entries[0].anchor)):
            continue
        if len(group.entries) > len(group.pages) and not group.is_prose:
            lists.append(group)
    return by_prominence(sample, lists, pages)


def _go_on(
    sample: SiteSample, route: Route, group: LinkGroup, levels: list[Level], claimed: frozenset[str], count: int
) -> None:
    """Add the route through a group of links to those that go on, unless it leads back to an earlier level."""
    targets = sample.take(group.urls, GLANCE, group.pages[0])
    keys = {
        each.key
        for each in link_groups(sample, targets)
        if all(each.share(sample, [page]) > MAIN_SHARE / 2 for page in targets)
    }
    back = [level for level in levels if level.way_on in keys and sample.are_alike(targets, level.pages)]
    if back:
        if back[-1] is not levels[-1]:
            route.leads_back = True
    elif targets:
        onward = follow(sample, group, kind_of(group), levels, claimed, count)
        if onward.onward or not onward.leads_back:
            route.onward.append(onward)


def _add_sublist(sample: SiteSample, route: Route, groups: Sequence[LinkGroup]) -> None:
    """Add the links to more pages of the same kind that list other things: subcategories, but not filters."""
    main = route.onward[0].group
    others = [group for group in groups if not route.goes_on_through(group) and not _refines(group)]
    for group in others[:3]:
        pages = sample.take(group.urls, GLANCE, group.pages[0])
        theirs = group_on(sample, pages, main.key).page_keys
        if theirs and len(theirs & main.page_keys) < 0.2 * len(theirs):
            route.onward.append(Route(group, pages, "sublist"))
            return


def _look(record: Element) -> frozenset[Signature]:
    return frozenset(map(signature, record.select("*")))


def _is_the_same_everywhere(group: LinkGroup) -> bool:
    return len(group.pages) > 1 and len(group.entries) >= 0.8 * len(group.pages) * len({e.url for e in group.entries})


def _refines(group: LinkGroup) -> bool:
    """Tell whether the links add a parameter to the page's own address, as sorting and filtering do."""
    own, other = urlsplit(group.entries[0].page.url), urlsplit(group.entries[0].url)
    return own.path == other.path and set(parse_qsl(own.query)) <= set(parse_qsl(other.query))
