"""Finds the routes that leave the start page, and keeps those that lead to the site's data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from wiccap_scrapy.discover.content import holds_records
from wiccap_scrapy.discover.exploring import GLANCE, STUDY, Level, follow, new_groups, study_further
from wiccap_scrapy.discover.groups import FOOTER, LinkGroup, by_prominence, group_on
from wiccap_scrapy.discover.menus import by_class, is_mixed
from wiccap_scrapy.discover.paging import paging_of
from wiccap_scrapy.discover.routes import MAIN_SHARE, Route, has_start_as_a_member, kind_of, uncovered
from wiccap_scrapy.discover.sample import SiteSample, folder_of, page_key

_INDEX = 100  # A start page that lists this many pages is what the user came for.
_FOCUSED_SHARE = 0.4


class Survey:
    def __init__(self, sample: SiteSample, everything: bool) -> None:
        self.everything = everything
        self.sample = sample
        self.start = sample.start
        self.claimed = frozenset({page_key(self.start.url)})

    def routes(self) -> list[Route]:
        glances = [self._with_start(route) for route in self._from_start() if not self._is_a_view_of_the_start(route)]
        chosen = uncovered(self.sample, glances) if self.everything else self._longest_of_its_kind(glances)
        routes = [
            follow(self.sample, route.group, route.kind, [Level([self.start], route.group.key)], self.claimed, STUDY)
            for route in chosen
        ]
        ends = [end for route in routes for end in route.ends() if end.kind == "list" and end.pages]
        for end in ends:
            study_further(self.sample, end, self.sample.room // (len(ends) + 1))
        return routes

    def _longest_of_its_kind(self, routes: list[Route]) -> list[Route]:
        """Return the start page's own paged list, or a longer one of the same things. With none, return the best."""
        own = next((route for route in routes if route.is_paged and self._is_main(route.group)), None)
        if own is None or any(route.has_start and _is_alphabet(route.group) for route in routes):
            return uncovered(self.sample, routes)
        # A list of years or of categories is no longer list of the things, however many pages it leads to.
        lists = [route for route in routes if route.only_list and route.only_list.is_direct == own.is_direct]
        rivals = [route for route in lists if self.sample.are_alike(route.end_pages, own.end_pages)]
        return [max([own, *rivals], key=lambda route: route.only_list.reach if route.only_list else 0)]

    def _is_main(self, group: LinkGroup) -> bool:
        return not group.is_menu and group.share(self.sample, [self.start]) >= MAIN_SHARE

    def _with_start(self, route: Route) -> Route:
        """Put the start page back in a list that it is a member of, so that its data is where its fellows' is."""
        if not has_start_as_a_member(self.sample, route):
            return route
        entries = group_on(self.sample, [self.start], route.group.key).entries
        own = [entry for entry in entries if page_key(entry.url) in self.claimed]
        return replace(route, group=route.group.only([*own, *route.group.entries]), has_start=bool(own))

    def _from_start(self) -> Iterator[Route]:
        """Yield the routes that leave the start page, after a glance at the pages behind each."""
        sample, start = self.sample, self.start
        groups = [group for group in new_groups(self.sample, [start], self.claimed) if not group.is_in(FOOTER)]
        ranked = by_prominence(sample, groups, [start])
        # Who starts from a list inside the site wants that list and its like, and not all that the menus offer.
        is_inside = page_key(start.url) != folder_of(start.url) and not self.everything
        is_focused = is_inside and any(len(group.urls) >= 10 and share > _FOCUSED_SHARE for group, share in ranked)
        has_own_list = False
        for group in self._worth_following([group for group, _ in ranked]):
            levels = [Level([start], group.key)]
            if is_inside and has_own_list and not _is_alphabet(group):
                continue
            if is_mixed(self.sample, group):
                yield from self._through_menu(group, levels, is_focused)
            elif (route := follow(self.sample, group, kind_of(group), levels, self.claimed, GLANCE)).pages:
                has_own_list |= self._is_main(group) and (route.is_paged or (is_focused and route.is_direct))
                yield route

    def _through_menu(self, menu: LinkGroup, levels: list[Level], is_focused: bool) -> Iterator[Route]:
        """Yield a route for each class of the menu's pages that holds data. With a focus, only the start page's."""
        for part in by_class(self.sample, menu):
            route = follow(self.sample, part, "menu", levels, self.claimed, GLANCE)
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
            inside = group.only(entry for entry in group.entries if entry.url.startswith(folder_of(self.start.url)))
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
        if route.group.share(sample, [start]) >= MAIN_SHARE or not paging_of(sample, [start], self.claimed):
            return False
        if not sample.are_alike(route.pages, [start]) or has_start_as_a_member(self.sample, route):
            return False
        texts = {piece for piece in sample.index(start).piece_set if len(piece) > 25}
        shown = Counter(piece for page in route.pages for piece in texts & sample.index(page).piece_set)
        return not route.group.is_menu or any(times < len(route.pages) for times in shown.values())


def _is_alphabet(group: LinkGroup) -> bool:
    return len(group.urls) > 2 and all(re.fullmatch(r"\w(\W{1,3}\w)?|#", text) for text in group.texts)
