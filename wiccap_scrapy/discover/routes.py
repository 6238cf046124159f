"""Explores the site, and picks the routes to its data: no cycles, and one way to each kind of page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias
from urllib.parse import parse_qsl, urlsplit

from wiccap_scrapy.discover.content import holds_records
from wiccap_scrapy.discover.groups import FOOTER, MENU, GroupKey, LinkGroup, link_groups
from wiccap_scrapy.discover.paging import paging_of
from wiccap_scrapy.discover.sample import SiteSample, page_key
from wiccap_scrapy.page.page import Page

RouteKind: TypeAlias = Literal["list", "menu", "sublist", "shared"]  # The records of a "shared" one link to one page.

_GLANCE, _STUDY = 2, 6  # Pages for a group of links: to see where it leads, and to wrap what is there.
_WIDE_STUDY = 18  # For lists, as only a few of them may have a second page or subcategories.
_SHORT_MENU = 12
_INDEX = 100  # A start page that lists this many pages is what the user came for.
_MAX_DEPTH = 4
_MAIN_SHARE = 0.25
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

    @property
    def end_pages(self) -> list[Page]:
        return [page for end in self.ends() for page in end.pages]

    @property
    def end_urls(self) -> set[str]:
        return {page_key(url) for end in self.ends() for url in end.group.urls}

    @property
    def is_direct(self) -> bool:
        return self.ends()[0] is self

    @property
    def reach(self) -> float:
        """An estimate of the pages at its end. Lists that overlap, as those of tags do, count for less."""
        links = {(entry.page, page_key(entry.url)) for entry in self.group.entries}
        behind = sum(route.reach for route in self.onward) / max(len(self.pages), 1)
        return (
            len(self.group.urls) * max(behind, 1) * (len(self.group.urls) / len(links)) ** 6 * (1 + 2 * self.is_paged)
        )


@dataclass(frozen=True)
class _Level:
    pages: Sequence[Page]
    way_on: GroupKey  # The group by which we left them.


class Survey:
    def __init__(self, sample: SiteSample) -> None:
        self.sample = sample
        self.start = sample.start
        self.claimed = frozenset({page_key(self.start.url)})

    def routes(self) -> list[Route]:
        glances = [self._with_start(route) for route in self._from_start() if not self._is_a_view_of_the_start(route)]
        return [
            self._follow(route.group, route.kind, [_Level([self.start], route.group.key)], self.claimed, _STUDY)
            for route in self._chosen(glances)
        ]

    def _with_start(self, route: Route) -> Route:
        """Puts the start page back in a list that it is a member of, so that its data is where its fellows' is."""
        if not self._has_start_as_a_member(route):
            return route
        entries = (e for g in link_groups(self.sample, [self.start]) if g.key == route.group.key for e in g.entries)
        own = [entry for entry in entries if page_key(entry.url) in self.claimed]
        return replace(route, group=route.group.only([*own, *route.group.entries]), has_start=bool(own))

    def _from_start(self) -> Iterator[Route]:
        sample, start = self.sample, self.start
        folder = start.url.partition("?")[0].rpartition("/")[0]
        groups = [group for group in self._candidates([start], self.claimed) if not group.is_in(FOOTER)]
        groups.sort(key=lambda group: -group.weight(group.share(sample, [start])))
        # Who starts from a list inside the site wants that list and its like, and not all that the menus offer.
        is_inner = page_key(start.url) != folder
        is_focused = is_inner and any(len(g.urls) >= 10 and g.weight(g.share(sample, [start])) > 0.4 for g in groups)
        lists: list[LinkGroup] = []
        for group in groups:
            if any(group.lies_in(other) for other in lists) or any(len(other.urls) >= _INDEX for other in lists):
                continue
            inside = group.only(entry for entry in group.entries if entry.url.startswith(folder))
            is_main = not lists and not group.is_in(MENU) and len(group.urls) > 1
            if not (inside.entries or is_main) or (len(group.urls) > 1 and group.is_prose):
                continue
            group = group if is_main or len(inside.entries) > len(group.entries) / 2 else inside
            levels = [_Level([start], group.key)]
            if self._is_menu(group):
                for part in self._by_class(group):
                    route = self._follow(part, "menu", levels, self.claimed, _GLANCE)
                    if is_focused and not sample.are_alike(route.pages, [start]):
                        continue
                    if route.onward or holds_records(route.pages):
                        yield route
            elif (route := self._follow(group, _kind(group), levels, self.claimed, _GLANCE)).pages:
                yield route
            lists += [group] * (len(group.urls) > 1)

    def _is_a_view_of_the_start(self, route: Route) -> bool:
        """A paged start page lists everything, and its tags or archives list the same again."""
        sample, start = self.sample, self.start
        if route.group.share(sample, [start]) >= _MAIN_SHARE or not paging_of(sample, [start], self.claimed):
            return False
        if not sample.are_alike(route.pages, [start]) or self._has_start_as_a_member(route):
            return False
        texts = {piece for piece in sample.index(start).piece_set if len(piece) > 25}
        shown = Counter(piece for page in route.pages for piece in texts & sample.index(page).piece_set)
        return not route.group.is_in(MENU) or any(times < len(route.pages) for times in shown.values())

    def _is_menu(self, group: LinkGroup) -> bool:
        """Its links are few and bare, and may lead to pages of different kinds."""
        if len(group.entries) == 1 or group.is_in(MENU):
            return True
        if len(group.urls) > _SHORT_MENU or sum(len(r.text.strip()) for r in group.records) > 30 * len(group.records):
            return False
        pages = self.sample.take(group.urls, _GLANCE, self.start)
        return bool(pages) and all(any(g.key == group.key for g in link_groups(self.sample, [page])) for page in pages)

    def _by_class(self, menu: LinkGroup) -> list[LinkGroup]:
        is_short = len(menu.urls) <= _SHORT_MENU
        room = (self.sample.max_pages - len(self.sample.answers)) // 3
        self.sample.take(menu.urls, max(min(_SHORT_MENU if is_short else 4, room), 1), self.start)
        shapes: dict[object, Counter[int]] = defaultdict(Counter)
        for url in menu.urls:
            if page := self.sample.page_at(url):
                shapes[_shape(url)][self.sample.class_of(page)] += 1
        parts = defaultdict(list)
        for entry in menu.entries:
            page, votes = self.sample.page_at(entry.url), shapes[_shape(entry.url)]
            if votes and not self.start.url.startswith(_shape(entry.url)[0]):
                parts[votes.most_common(1)[0][0]].append(entry)  # Pages in a folder of their own belong together.
            elif page:
                parts[self.sample.class_of(page)].append(entry)
            elif page_key(entry.url) not in self.sample.answers:
                parts[votes.most_common(1)[0][0] if votes else -1].append(entry)
        return [menu.only(entries) for entries in parts.values()]

    def _candidates(self, pages: Sequence[Page], claimed: frozenset[str]) -> Iterator[LinkGroup]:
        for group in link_groups(self.sample, pages):
            new = group.only(entry for entry in group.entries if page_key(entry.url) not in claimed)
            if new.entries and not new.is_pager:
                yield new

    def _follow(
        self, group: LinkGroup, kind: RouteKind, levels: list[_Level], claimed: frozenset[str], count: int
    ) -> Route:
        sample = self.sample
        route = Route(group, sample.take(group.urls, count, group.pages[0]), kind)
        route.is_paged = kind == "list" and paging_of(sample, group.pages, claimed, group.key) is not None
        if not route.pages or len(levels) == _MAX_DEPTH or kind == "shared":
            return route
        further = claimed | {*map(page_key, group.urls), *(page_key(page.url) for page in route.pages)}
        groups = [g for g in self._candidates(route.pages, further) if not (g.is_in(FOOTER) or g.is_prose)]
        groups = [g for g in groups if len(g.entries) > len(g.pages) and not _is_the_same_everywhere(g)]
        shares = {id(g): g.weight(g.share(sample, route.pages)) for g in groups}
        groups.sort(key=lambda g: -shares[id(g)])
        for each in groups:
            if shares[id(each)] < _MAIN_SHARE * (0.5 if len(each.urls) > 8 * len(route.pages) else 1):
                continue
            if not any(each.lies_in(other.group) for other in route.onward):
                self._go_on(route, each, [*levels, _Level(route.pages, each.key)], further, min(count, _STUDY))
        route.onward = self._chosen(route.onward)
        wider = min(_WIDE_STUDY, len(group.urls), len(route.pages) + (sample.max_pages - len(sample.answers)) // 3)
        if route.onward and count == _STUDY and wider > max(len(route.pages), _STUDY):
            return self._follow(group, kind, levels, claimed, wider)
        if route.onward and count >= _STUDY:
            self._add_sublist(route, groups)
        return route

    def _go_on(self, route: Route, group: LinkGroup, levels: list[_Level], claimed: frozenset[str], count: int) -> None:
        targets = self.sample.take(group.urls, _GLANCE, group.pages[0])
        keys = {
            each.key
            for each in link_groups(self.sample, targets)
            if all(each.share(self.sample, [page]) > _MAIN_SHARE / 2 for page in targets)
        }
        back = [level for level in levels if level.way_on in keys and self.sample.are_alike(targets, level.pages)]
        if back:
            route.leads_back |= back[-1] is not levels[-1]
        elif targets:
            onward = self._follow(group, _kind(group), levels, claimed, count)
            route.onward += [onward] * bool(onward.onward or not onward.leads_back)

    def _add_sublist(self, route: Route, groups: Sequence[LinkGroup]) -> None:
        """Links to more pages of the same kind, which list other things: subcategories, but not filters."""
        main = route.onward[0].group
        listed = set(map(page_key, main.urls))
        others = [g for g in groups if not any(g.lies_in(r.group) for r in route.onward) and not _refines(g)]
        for group in others[:3]:
            pages = self.sample.take(group.urls, _GLANCE, group.pages[0])
            theirs = {page_key(u) for g in link_groups(self.sample, pages) if g.key == main.key for u in g.urls}
            if theirs and len(theirs & listed) < 0.2 * len(theirs):
                route.onward.append(Route(group, pages, "sublist"))
                return

    def _chosen(self, routes: list[Route]) -> list[Route]:
        chosen: list[Route] = []
        for route in sorted(routes, key=lambda r: (not r.has_start, not (r.is_paged and r.is_direct), -r.reach)):
            if not any(self._covers(better, route) for better in chosen):
                chosen.append(route)
        return [route for route in routes if any(route is each for each in chosen)]

    def _covers(self, better: Route, route: Route) -> bool:
        if 2 * len(route.end_urls & better.end_urls) > len(route.end_urls):
            return True
        lacks_start = any(self._has_start_as_a_member(each) and not each.has_start for each in (route, better))
        if lacks_start or route.group.key == better.group.key:
            return False
        if not self.sample.are_alike(route.end_pages, better.end_pages):
            return False
        return not (route.is_direct and better.is_direct) or bool(route.end_urls & better.end_urls) or better.is_paged

    def _has_start_as_a_member(self, route: Route) -> bool:
        """As when the start page is the A of an index from A to Z."""
        whole = (group for group in link_groups(self.sample, route.pages[:1]) if group.key == route.group.key)
        texts = (t for g in whole for e, t in zip(g.entries, g.texts, strict=True) if page_key(e.url) in self.claimed)
        is_listed = (
            len(route.group.urls) > 1
            and route.group.pages == [self.start]
            and any(not _HOME.fullmatch(text) for text in texts)
        )
        return is_listed and self.sample.are_alike([self.start], route.pages)


def _kind(group: LinkGroup) -> RouteKind:
    return "shared" if len(group.urls) <= len(group.pages) < len(group.records) else "list"


def _shape(url: str) -> tuple[str, tuple[str, ...]]:
    parts = urlsplit(page_key(url))
    return page_key(url).partition("?")[0].rpartition("/")[0], tuple(name for name, _ in parse_qsl(parts.query))


def _is_the_same_everywhere(group: LinkGroup) -> bool:
    return len(group.pages) > 1 and len(group.entries) >= 0.8 * len(group.pages) * len({e.url for e in group.entries})


def _refines(group: LinkGroup) -> bool:
    """Its links add a parameter to the page's own address, as sorting and filtering do."""
    own, other = urlsplit(group.entries[0].page.url), urlsplit(group.entries[0].url)
    return own.path == other.path and set(parse_qsl(own.query)) <= set(parse_qsl(other.query))
