"""Explores the site, and picks the routes to its data: no cycles, and one way to each kind of page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Literal, TypeAlias
from urllib.parse import parse_qsl, urlsplit

from turbohtml import Element

from wiccap_scrapy.analysis.signatures import Signature, signature
from wiccap_scrapy.discover.content import holds_records
from wiccap_scrapy.discover.groups import FOOTER, GroupKey, LinkGroup, by_prominence, group_on, link_groups
from wiccap_scrapy.discover.paging import page_count, paging_of
from wiccap_scrapy.discover.remarks import find_remarks
from wiccap_scrapy.discover.sample import SiteSample, page_key
from wiccap_scrapy.page.page import Page

RouteKind: TypeAlias = Literal["list", "menu", "sublist", "shared"]  # The records of a "shared" one link to one page.

_GLANCE, _STUDY = 2, 6  # Pages for a group of links: to see where it leads, and to wrap what is there.
_DETAIL_STUDY = 14  # For the pages at a route's end, as only some of them have comments or tags.
_WIDE_STUDY = 18  # For lists, as only a few of them may have a second page or subcategories.
_SHORT_MENU = 12
_INDEX = 100  # A start page that lists this many pages is what the user came for.
_MAX_DEPTH = 4
_MAIN_SHARE = 0.25
_FOCUSED_SHARE = 0.4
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


@dataclass(frozen=True)
class _Level:
    pages: Sequence[Page]
    way_on: GroupKey  # The group by which we left them.


class Survey:
    def __init__(self, sample: SiteSample, everything: bool) -> None:
        self.everything = everything
        self.sample = sample
        self.start = sample.start
        self.claimed = frozenset({page_key(self.start.url)})

    def routes(self) -> list[Route]:
        glances = [self._with_start(route) for route in self._from_start() if not self._is_a_view_of_the_start(route)]
        chosen = self._chosen(glances) if self.everything else self._longest_of_its_kind(glances)
        routes = [
            self._follow(route.group, route.kind, [_Level([self.start], route.group.key)], self.claimed, _STUDY)
            for route in chosen
        ]
        ends = [end for route in routes for end in route.ends() if end.kind == "list" and end.pages]
        for end in ends:
            self._study_further(end, self.sample.room // (len(ends) + 1))
        return routes

    def _study_further(self, route: Route, room: int) -> None:
        """Add pages to a route's end: first those whose records look unusual, as a product with no price does."""
        sample, group = self.sample, route.group
        listed = group_on(sample, sample.pages, group.key).entries if route.is_paged else group.entries
        seen = {_look(entry.record) for entry in listed if sample.page_at(entry.url)}
        unusual = {look: entry.url for entry in listed if (look := _look(entry.record)) not in seen}
        odd = sample.take(unusual.values(), min(_STUDY, room // 2), group.pages[0])
        count = min(_DETAIL_STUDY, len(route.pages) + room) - len(odd)
        route.pages = list(dict.fromkeys([*sample.take(group.urls, count, group.pages[0]), *odd]))

    def _longest_of_its_kind(self, routes: list[Route]) -> list[Route]:
        """Return the start page's own paged list, or a longer one of the same things. With none, return the best."""
        own = next((route for route in routes if route.is_paged and self._is_main(route.group)), None)
        if own is None or any(route.has_start and _is_alphabet(route.group) for route in routes):
            return self._chosen(routes)
        rivals = [route for route in routes if self.sample.are_alike(route.end_pages, own.end_pages)]
        return [max([own, *rivals], key=lambda route: route.only_list.reach if route.only_list else 0)]

    def _is_main(self, group: LinkGroup) -> bool:
        return not group.is_menu and group.share(self.sample, [self.start]) >= _MAIN_SHARE

    def _with_start(self, route: Route) -> Route:
        """Put the start page back in a list that it is a member of, so that its data is where its fellows' is."""
        if not self._has_start_as_a_member(route):
            return route
        entries = group_on(self.sample, [self.start], route.group.key).entries
        own = [entry for entry in entries if page_key(entry.url) in self.claimed]
        return replace(route, group=route.group.only([*own, *route.group.entries]), has_start=bool(own))

    def _from_start(self) -> Iterator[Route]:
        """Yield the routes that leave the start page, after a glance at the pages behind each."""
        sample, start = self.sample, self.start
        groups = [group for group in self._candidates([start], self.claimed) if not group.is_in(FOOTER)]
        ranked = by_prominence(sample, groups, [start])
        # Who starts from a list inside the site wants that list and its like, and not all that the menus offer.
        is_inside = page_key(start.url) != _folder(start.url) and not self.everything
        is_focused = is_inside and any(len(group.urls) >= 10 and share > _FOCUSED_SHARE for group, share in ranked)
        has_own_list = False
        for group in self._worth_following([group for group, _ in ranked]):
            levels = [_Level([start], group.key)]
            if is_inside and has_own_list and not _is_alphabet(group):
                continue
            if self._is_menu(group):
                yield from self._through_menu(group, levels, is_focused)
            elif (route := self._follow(group, _kind(group), levels, self.claimed, _GLANCE)).pages:
                has_own_list |= self._is_main(group) and (route.is_paged or (is_focused and route.is_direct))
                yield route

    def _through_menu(self, menu: LinkGroup, levels: list[_Level], is_focused: bool) -> Iterator[Route]:
        """Yield a route for each class of the menu's pages that holds data. With a focus, only the start page's."""
        for part in self._by_class(menu):
            route = self._follow(part, "menu", levels, self.claimed, _GLANCE)
            if is_focused and not self.sample.are_alike(route.pages, [self.start]):
                continue
            if route.onward or holds_records(route.pages):
                yield route

    def _worth_following(self, groups: Sequence[LinkGroup]) -> Iterator[LinkGroup]:
        """Yield the start page's main list, and those of its other links that stay in its folder."""
        lists: list[LinkGroup] = []
        for group in groups:
            if any(group.lies_in(other) or len(other.urls) >= _INDEX for other in lists):
                continue
            inside = group.only(entry for entry in group.entries if entry.url.startswith(_folder(self.start.url)))
            is_main = not lists and not group.is_menu and len(group.urls) > 1
            if not (inside.entries or is_main) or (len(group.urls) > 1 and group.is_prose):
                continue
            chosen = group if is_main or len(inside.entries) > len(group.entries) / 2 else inside
            yield chosen
            if len(chosen.urls) > 1 and any(map(self.sample.page_at, chosen.urls)):
                lists.append(chosen)

    def _is_a_view_of_the_start(self, route: Route) -> bool:
        """Tell whether the route only lists again what a paged start page lists, as its tags or archives do."""
        sample, start = self.sample, self.start
        if route.group.share(sample, [start]) >= _MAIN_SHARE or not paging_of(sample, [start], self.claimed):
            return False
        if not sample.are_alike(route.pages, [start]) or self._has_start_as_a_member(route):
            return False
        texts = {piece for piece in sample.index(start).piece_set if len(piece) > 25}
        shown = Counter(piece for page in route.pages for piece in texts & sample.index(page).piece_set)
        return not route.group.is_menu or any(times < len(route.pages) for times in shown.values())

    def _is_menu(self, group: LinkGroup) -> bool:
        """Tell whether the links are few and bare, so that they may lead to pages of different kinds."""
        if len(group.entries) == 1 or group.is_menu:
            return True
        if len(group.urls) > _SHORT_MENU or sum(len(r.text.strip()) for r in group.records) > 30 * len(group.records):
            return False
        pages = self.sample.take(group.urls, _GLANCE, self.start)
        return bool(pages) and all(group_on(self.sample, [page], group.key).entries for page in pages)

    def _by_class(self, menu: LinkGroup) -> list[LinkGroup]:
        """Split a menu by the class of page that each link leads to."""
        count = _SHORT_MENU if len(menu.urls) <= _SHORT_MENU else 4
        self.sample.take(menu.urls, max(min(count, self.sample.room // 3), 1), self.start)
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
        """Return the route through a group of links, from `count` pages. Those in `claimed` are reached otherwise."""
        sample = self.sample
        route = Route(group, sample.take(group.urls, count, group.pages[0]), kind)
        route.is_paged = kind == "list" and paging_of(sample, group.pages, claimed, group.key) is not None
        if not route.pages or len(levels) == _MAX_DEPTH or kind == "shared":
            return route
        further = claimed | group.page_keys | {page_key(page.url) for page in route.pages}
        lists = self._lists_on(route.pages, further)
        for each, prominence in lists:
            needed = _MAIN_SHARE / 2 if len(each.urls) > 8 * len(route.pages) else _MAIN_SHARE
            if prominence >= needed and not route.goes_on_through(each):
                self._go_on(route, each, [*levels, _Level(route.pages, each.key)], further, min(count, _STUDY))
        route.onward = self._chosen(route.onward)
        if route.onward and count >= _STUDY:
            wider = min(_WIDE_STUDY, len(group.urls), len(route.pages) + sample.room // 3)
            if count == _STUDY and wider > max(len(route.pages), _STUDY):
                return self._follow(group, kind, levels, claimed, wider)
            self._add_sublist(route, [each for each, _ in lists])
        return route

    def _lists_on(self, pages: Sequence[Page], claimed: frozenset[str]) -> list[tuple[LinkGroup, float]]:
        """Return the pages' own lists of links, each with its prominence, from the most prominent down."""
        lists = []
        remarks = find_remarks(self.sample, pages)
        if remarks and remarks.openings:
            return []  # A thread's links lead to the people in it.
        for group in self._candidates(pages, claimed):
            is_boilerplate = group.is_in(FOOTER) or _is_the_same_everywhere(group)
            if is_boilerplate or (remarks and remarks.holds(group.entries[0].anchor)):
                continue
            if len(group.entries) > len(group.pages) and not group.is_prose:
                lists.append(group)
        return by_prominence(self.sample, lists, pages)

    def _go_on(self, route: Route, group: LinkGroup, levels: list[_Level], claimed: frozenset[str], count: int) -> None:
        """Add the route through a group of links to those that go on, unless it leads back to an earlier level."""
        targets = self.sample.take(group.urls, _GLANCE, group.pages[0])
        keys = {
            each.key
            for each in link_groups(self.sample, targets)
            if all(each.share(self.sample, [page]) > _MAIN_SHARE / 2 for page in targets)
        }
        back = [level for level in levels if level.way_on in keys and self.sample.are_alike(targets, level.pages)]
        if back:
            if back[-1] is not levels[-1]:
                route.leads_back = True
        elif targets:
            onward = self._follow(group, _kind(group), levels, claimed, count)
            if onward.onward or not onward.leads_back:
                route.onward.append(onward)

    def _add_sublist(self, route: Route, groups: Sequence[LinkGroup]) -> None:
        """Add the links to more pages of the same kind that list other things: subcategories, but not filters."""
        main = route.onward[0].group
        others = [group for group in groups if not route.goes_on_through(group) and not _refines(group)]
        for group in others[:3]:
            pages = self.sample.take(group.urls, _GLANCE, group.pages[0])
            theirs = group_on(self.sample, pages, main.key).page_keys
            if theirs and len(theirs & main.page_keys) < 0.2 * len(theirs):
                route.onward.append(Route(group, pages, "sublist"))
                return

    def _chosen(self, routes: list[Route]) -> list[Route]:
        """Return the routes that no better route covers."""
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
        """Tell whether the route's list has the start page in it, as an index from A to Z has its A."""
        if len(route.group.urls) < 2 or route.group.pages != [self.start]:
            return False
        whole = group_on(self.sample, route.pages[:1], route.group.key)
        to_start = whole.only(entry for entry in whole.entries if page_key(entry.url) in self.claimed)
        return not all(map(_HOME.fullmatch, to_start.texts)) and self.sample.are_alike([self.start], route.pages)


def _kind(group: LinkGroup) -> RouteKind:
    return "shared" if len(group.urls) <= len(group.pages) < len(group.records) else "list"


def _look(record: Element) -> frozenset[Signature]:
    return frozenset(map(signature, record.select("*")))


def _is_alphabet(group: LinkGroup) -> bool:
    return len(group.urls) > 2 and all(re.fullmatch(r"\w(\W{1,3}\w)?|#", text) for text in group.texts)


def _folder(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0]


def _shape(url: str) -> tuple[str, tuple[str, ...]]:
    """Return the address's folder and the names of its parameters."""
    return _folder(page_key(url)), tuple(name for name, _ in parse_qsl(urlsplit(page_key(url)).query))


def _is_the_same_everywhere(group: LinkGroup) -> bool:
    return len(group.pages) > 1 and len(group.entries) >= 0.8 * len(group.pages) * len({e.url for e in group.entries})


def _refines(group: LinkGroup) -> bool:
    """Tell whether the links add a parameter to the page's own address, as sorting and filtering do."""
    own, other = urlsplit(group.entries[0].page.url), urlsplit(group.entries[0].url)
    return own.path == other.path and set(parse_qsl(own.query)) <= set(parse_qsl(other.query))
