"""The routes from a page to the site's data, and the choice of one for each kind of page."""

import re
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal, TypeAlias

from wiccap_scrapy.discover.groups import LinkGroup, group_on
from wiccap_scrapy.discover.paging import page_count
from wiccap_scrapy.discover.sample import SiteSample, page_key
from wiccap_scrapy.page.page import Page

RouteKind: TypeAlias = Literal["list", "menu", "sublist", "shared"]  # The records of a "shared" one link to one page.

MAIN_SHARE = 0.25  # Of a page's own text, at which a list is what the page is for.
_HOME = re.compile(r"\W*(home|all|start|front|latest|index|main)\b.*|", re.I)


@dataclass
class Route:
    """A group of links, the sampled pages behind it, and the routes that go on from those."""

    group: LinkGroup
    pages: list[Page]
    kind: RouteKind = "list"
    onward: list["Route"] = field(default_factory=list)
    is_paged: bool = False
    leads_back: bool = False
    has_start: bool = False

    def ends(self) -> list["Route"]:
        return [end for route in self.onward if route.kind in ("list", "menu") for end in route.ends()] or [self]

    def goes_on_through(self, group: LinkGroup) -> bool:
        """Tell whether the group lies in the records of a route that goes on from here."""
        return any(group.lies_in(route.group) for route in self.onward)

    @property
    def end_pages(self) -> list[Page]:
        return [page for end in self.ends() for page in end.pages]

    @property
    def end_urls(self) -> set[str]:
        return {key for end in self.ends() for key in end.group.page_keys}

    @property
    def is_direct(self) -> bool:
        return self.ends()[0] is self

    @property
    def only_list(self) -> "Route | None":
        """The paged list that is all of this route, apart from single links on the way to it."""
        if len(self.group.urls) == 1 == len(self.onward):
            return self.onward[0].only_list
        return self if self.is_paged else None

    @property
    def reach(self) -> float:
        """An estimate of the pages at its end. Lists that overlap, as those of tags do, count for less."""
        links = {(entry.page, page_key(entry.url)) for entry in self.group.entries}
        behind = sum(route.reach for route in self.onward) / max(len(self.pages), 1)
        reach = len(self.group.urls) * max(behind, 1) * (len(self.group.urls) / len(links)) ** 6
        return reach * fmean(map(page_count, self.group.pages)) if self.is_paged else reach


def kind_of(group: LinkGroup) -> RouteKind:
    return "shared" if len(group.urls) <= len(group.pages) < len(group.records) else "list"


def uncovered(sample: SiteSample, routes: list[Route]) -> list[Route]:
    """Return the routes that no better route covers."""
    chosen: list[Route] = []
    for route in sorted(routes, key=lambda r: (not r.has_start, not (r.is_paged and r.is_direct), -r.reach)):
        if not any(_covers(sample, better, route) for better in chosen):
            chosen.append(route)
    return [route for route in routes if any(route is each for each in chosen)]


def _covers(sample: SiteSample, better: Route, route: Route) -> bool:
    if 2 * len(route.end_urls & better.end_urls) > len(route.end_urls):
        return True
    lacks_start = any(has_start_as_a_member(sample, each) and not each.has_start for each in (route, better))
    if lacks_start or route.group.key == better.group.key:
        return False
    if not sample.are_alike(route.end_pages, better.end_pages):
        return False
    return not (route.is_direct and better.is_direct) or bool(route.end_urls & better.end_urls) or better.is_paged


def has_start_as_a_member(sample: SiteSample, route: Route) -> bool:
    """Tell whether the route's list has the start page in it, as an index from A to Z has its A."""
    if len(route.group.urls) < 2 or route.group.pages != [sample.start]:
        return False
    whole = group_on(sample, route.pages[:1], route.group.key)
    to_start = whole.only(entry for entry in whole.entries if page_key(entry.url) == page_key(sample.start.url))
    return not all(map(_HOME.fullmatch, to_start.texts)) and sample.are_alike([sample.start], route.pages)
