"""The Expander: wraps the pages that are there for their links, and nests what lies behind them into one rule.

The examples for a list come from the pages that it leads to: which of its links reach pages of one class, and which
of its texts those pages repeat as their own name.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.discover.content import aligned, has_link, is_page_title, records_of, texts_of, values_of
from wiccap_scrapy.discover.details import details
from wiccap_scrapy.discover.groups import group_on
from wiccap_scrapy.discover.links import link_list, with_lead
from wiccap_scrapy.discover.naming import list_names
from wiccap_scrapy.discover.paging import paging_of
from wiccap_scrapy.discover.records import key_of, record_items
from wiccap_scrapy.discover.repeats import without_repeats
from wiccap_scrapy.discover.routes import Route
from wiccap_scrapy.discover.sample import SiteSample, page_key
from wiccap_scrapy.discover.teasers import outside_teasers
from wiccap_scrapy.learn.tools.section_extraction import extract_sections
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByPath, Link, Node
from wiccap_scrapy.rule.tree import free_name

_SHORTEST_LIST = 3


class Expander:
    def __init__(self, sample: SiteSample, everything: bool) -> None:
        self.everything = everything
        self.sample = sample
        self.warnings: list[str] = []
        self._names: set[str] = set()  # Like goes by name, so those of Sections and lists are unique in the rule.

    def content(
        self, pages: Sequence[Page], routes: Sequence[Route], claimed: Collection[str], owner: str = ""
    ) -> tuple[Node, ...]:
        """Return the children of `owner`, the node whose scope is each of these pages. The root has no name here."""
        found, main_name = aligned(pages, self.everything, is_list=True)
        regions = [node for node in found if node.kind == "Region"]
        lists = [node for route in routes for node in self._route(route, pages, claimed, owner)]
        lists += self._own_list([node for node in regions if node.name == main_name], pages, routes, claimed)
        if not lists:
            main = [node for node in regions if node.name == main_name and self._is_data(node, pages)]
            return _unique(node for node in found if node.kind != "Region" or node in main)
        self._warn_if_rare(pages, routes, owner)
        facts = [node for node in found if owner and _is_a_fact(node, routes, pages)]
        return _unique([*facts, *lists])

    def _is_data(self, region: Node, pages: Sequence[Page]) -> bool:
        """Tell whether the list has a few Records, and is more than links of which all that were tried have failed."""
        records = records_of(region, [WholePage(page) for page in pages])
        items = [child for child in region.children[0].children if child.kind == "Item"]
        urls = [url for item in items if item.type == "Link" for each in values_of(item, records) for url in each]
        tried = [url for url in urls if page_key(url) in self.sample.answers]
        is_dead = len(items) <= 2 and bool(tried) and not any(map(self.sample.page_at, tried))
        return len(records) >= _SHORTEST_LIST and not is_dead

    def _behind(self, route: Route, claimed: Collection[str], owner: str) -> tuple[Node, ...]:
        """Return the nodes for the pages that a route's links lead to."""
        if not (pages := route.pages):
            return ()
        self.sample.say(f"Wrapping {pages[0].url}" + (f" and {len(pages) - 1} more like it" if pages[1:] else ""))
        if route.onward:
            return self.content(pages, route.onward, claimed, owner)
        # A menu's entry is only followed for the list behind it.
        if route.kind == "menu":
            return self._end_of_route(pages, claimed, is_list=True)
        return tuple(outside_teasers(self._end_of_route(pages, claimed, is_list=None), route))

    def _end_of_route(self, pages: Sequence[Page], claimed: Collection[str], is_list: bool | None) -> tuple[Node, ...]:
        """Return the nodes for pages that lead no further. Only their longest list may go on over more pages."""
        nodes, scopes = details(self.sample, pages, self.everything, is_list), [WholePage(page) for page in pages]
        regions = [node for node in nodes if node.kind == "Region"]
        main = max(regions, key=lambda region: len(records_of(region, scopes)), default=None)
        paging = paging_of(self.sample, pages, claimed) if main else None
        return _unique(replace(node, next=paging) if node is main else node for node in nodes)

    def _own_list(
        self, main: Sequence[Node], pages: Sequence[Page], routes: Sequence[Route], claimed: Collection[str]
    ) -> list[Node]:
        """Return the pages' main list if it is paged, and their links are only menus that lead to no other list."""
        if any(route.kind != "menu" or route.onward for route in routes):
            return []
        paging = paging_of(self.sample, pages, claimed)
        return [replace(node, next=paging) for node in main if paging]

    def _warn_if_rare(self, pages: Sequence[Page], routes: Sequence[Route], owner: str) -> None:
        listing = {page for route in routes for page in route.group.pages}
        if 2 * len(listing) < len(pages):
            other = next(page for page in pages if page not in listing)
            self.warnings.append(f"Most pages of {owner} lack its list and give little data, such as {other.url} .")

    def _route(self, route: Route, pages: Sequence[Page], claimed: Collection[str], owner: str) -> list[Node]:
        """Return the nodes that go through a route's links: a list with what lies behind it, or a menu's Sections."""
        group = route.group
        links = with_lead(self.sample, route, link_list(self.sample, group, pages, route.kind))
        further = {*claimed, *group.page_keys}
        if route.kind == "menu" and (len(group.urls) == 1 or links.accuracy < (1 if len(group.urls) < 20 else 0.8)):
            return self._sections(route, further)
        if links.accuracy < 0.97:
            self.warnings.append(f"{links.css} is only roughly the list on {group.pages[0].url} . Check its Records.")
        region_name, record_name = list_names(route, is_top=not owner)
        region_name, behind = self._name(region_name), self._name(f"{record_name}_page" if route.onward else "details")
        follow = (Link(locators=(ByPath(css=links.follow),)),)
        # A list that leads to lists picks by a value. Its Item is named for `where`, as in category=Tea.
        picks = route.kind in ("menu", "sublist") or bool(route.onward)
        items = record_items(self.sample, route, links, record_name if picks else "title", self.everything)
        after: list[Node] = []
        if route.kind == "sublist":
            # If the pages of a sublist show that sublist again, as a menu does, one level of it is all.
            nests = group_on(self.sample, route.pages, group.key).page_keys.isdisjoint(further)
            inside = [Node("Section", "page", follow, like=owner, max_depth=None if nests else 1)]
        elif not (children := self._behind(route, further, behind)):
            inside = []
        elif route.kind == "shared":
            css = links.css if links.follow == ":scope" else f"{links.css} {links.follow.removeprefix(':scope ')}"
            inside, after = [], [Node("Section", behind, (Link(locators=(ByPath(css=css),)),), children)]
        else:
            if not (picks or self.everything):
                items, kept = without_repeats(self.sample, links, items, children)
                children = tuple(kept)
            inside = [Node("Section", behind, follow, children)] if children else []
        record = Node(
            "Record",
            record_name,
            (ByPath(css=links.css),),
            _unique([*items, *inside]),
            repetitive=True,
            siblings=group.has_siblings,
            key=key_of([links.url, *_unique(items)], links.records),
        )
        paging = None if route.kind in ("menu", "sublist") else paging_of(self.sample, group.pages, further, group.key)
        return [Node("Region", region_name, (), (record,), next=paging), *after]

    def _sections(self, route: Route, claimed: Collection[str]) -> list[Node]:
        sections: list[Node] = []
        for entry in {page_key(entry.url): entry for entry in route.group.entries}.values():
            with suppress(ValueError):
                section = extract_sections(entry.page, [entry.anchor], lasting=True)[0]
                sections.append(replace(section, name=self._name(section.name)))
        children = self._behind(route, claimed, sections[0].name) if sections else ()
        if not children:
            return []
        return [replace(sections[0], children=children), *(replace(s, like=sections[0].name) for s in sections[1:])]

    def _name(self, base: str) -> str:
        name = free_name(base, self._names)
        self._names.add(name)
        return name


def _is_a_fact(node: Node, routes: Sequence[Route], pages: Sequence[Page]) -> bool:
    """Tell whether the node is a value of a list's page that is no part of the list."""
    if node.kind == "Region" or node.optional or node.multiple or node.type == "Link" or is_page_title(node):
        return False
    listed = "\n".join(compact(record.text) for route in routes for record in route.group.records)
    listed += "\n".join(compact(link.text) for page in pages for link in page.root.select("p > a"))
    texts = texts_of([node], [WholePage(page) for page in pages])
    return len(texts) > 1 and 2 * sum(text in listed for text in texts) <= len(texts)


def _unique(nodes: Iterable[Node]) -> tuple[Node, ...]:
    """Return the nodes with unique names. Sections choose first, as a Like may refer to them, and Items last."""
    listed = list(nodes)
    names: dict[int, str] = {}
    for position, node in sorted(enumerate(listed), key=lambda pair: (not has_link(pair[1]), pair[1].kind == "Item")):
        names[position] = free_name(node.name, set(names.values()))
    return tuple(replace(node, name=names[position]) for position, node in enumerate(listed))
