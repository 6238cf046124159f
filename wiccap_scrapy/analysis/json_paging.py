"""Finds how a list in JSON goes on, and the count that the JSON gives for it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from w3lib.url import add_or_replace_parameter

from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.json_lists import JsonList, json_lists
from wiccap_scrapy.analysis.segmentation import Segmentation
from wiccap_scrapy.engine.links import LinkPlan
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.locators.json_entries import JsonEntry, json_entries
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.page_numbers import page_number_in
from wiccap_scrapy.page.pager_json import offers_in_json
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByJson, Link, Next, Node
from wiccap_scrapy.rule.tree import free_name

_ONWARD = re.compile(r"next|end_?cursor|^cursor$|^after$", re.IGNORECASE)
_MORE = re.compile(r"has_?(more|next)\w*", re.IGNORECASE)
_OFFSET = re.compile(r"offset|start|skip", re.IGNORECASE)
_TOTAL = re.compile(r"total(_?(count|items|results|elements|records|hits|entries))?|nb_?hits|num_?found|count", re.I)


class Paged(NamedTuple):
    nodes: list[Node]  # The Region, and the Item for its Total if it has one.
    warnings: list[str]


def with_json_paging(region: Node, page: Page, source: PageSource | None, taken: set[str]) -> Paged:
    """Returns a JSON response's Region with its Next and Total. `taken` has the names of the nodes beside it."""
    locator = region.children[0].steps[0]
    assert isinstance(locator, ByJson)
    listed = _Listed(page, Segmentation(locator, 0))
    paging = next(listed.stated(), None)
    if paging is None and source and page.url.startswith("http"):
        paging = next((guess for guess in listed.guesses() if listed.goes_on_by(guess, source)), None)
    region, total = replace(region, next=paging), listed.total()
    warnings = []
    if paging is None and (listed.offers_more or (total and total.value > len(listed.records))):
        warnings.append(f"{page.url} says that its list goes on, but no way to the next page was found. Add a Next.")
    if total is None:
        return Paged([region], warnings)
    name = free_name("total", {*taken, region.name})
    return Paged([replace(region, total=name), Node("Item", name, (ByJson(total.path),))], warnings)


def warnings_of_more(region: Node, page: Page) -> list[str]:
    """Returns a warning if a Region has no Next, though the page's state says that its list goes on."""
    record = region.children[0]
    if region.next or page.kind != "html" or not any(_goes_on(each) for each in json_lists(page)):
        return []
    count = len(compile_locators([*locators_of(region), *locators_of(record)]).find(WholePage(page), True))
    if not any(len(each.entries) == count and _goes_on(each) for each in json_lists(page)):
        return []
    return [f"The data of {page.url} says that its list goes on, but the page has no next link. Try --render."]


def _goes_on(listed: JsonList) -> bool:
    holder = listed.batches[0].holder
    counts = (value for key, value in holder.items() if _TOTAL.fullmatch(key) and type(value) is int)
    return bool(offers_in_json(holder)) or any(count > len(listed.entries) for count in counts)


class _Listed:
    def __init__(self, page: Page, segmentation: Segmentation) -> None:
        self.page = page
        self.segmentation = segmentation
        self.records = self._records_of(page)
        top, *self.fields = json_entries(WholePage(page), subscripts=())
        self.offers_more = bool(offers_in_json(top.value))
        self.onward = [each for each in self.fields if _is_place(each) and any(map(_ONWARD.search, each.keys[-2:]))]

    def stated(self) -> Iterator[Next]:
        """Yields the paging that the response or its address spells out."""
        for field in self.onward:
            if re.match(r"https?://|[/?]", str(field.value)) and "next" in field.path.lower():
                yield Next(Link(locators=(ByJson(field.path),)))
        for name, value in parse_qsl(urlsplit(self.page.url).query):
            if page_number_in(f"?{name}={value}") is not None:
                step = len(self.records) if _OFFSET.search(name) else 1
                yield self._counting(name, int(value) + step, step)

    def guesses(self) -> Iterator[Next]:
        """Yields the paging by each usual parameter."""
        flags = [field.path for field in self.fields if field.value is True and _MORE.fullmatch(field.keys[-1])]
        for field in self.onward[:2]:
            own = re.sub(r"^next_?(.)", lambda match: match[1].lower(), field.keys[-1])
            locator = ByJson(" && ".join([*flags[:1], field.path]))
            for name in dict.fromkeys([own, "cursor", "after"]):
                yield Next(Link(self._address(name, "{value}"), (locator,)))
        # Pages may count from 0, and then page 2 would pass one over.
        yield from (self._counting("page", start, 1) for start in (1, 2))
        if self.offers_more or self.total():
            yield from (self._counting(name, len(self.records), len(self.records)) for name in ("offset", "skip"))

    def goes_on_by(self, paging: Next, source: PageSource) -> bool:
        """Tells whether the paging leads to a page of other Records."""
        plan = LinkPlan(paging.link, {"page": str(paging.start)})
        fetches = plan.fetches(WholePage(self.page), False, lambda _warning: None)
        pages = source.fetch([each for each in fetches if isinstance(each, Fetch)])
        found = [record for page in pages if isinstance(page, Page) for record in self._records_of(page)]
        return bool(found) and set(found).isdisjoint(self.records)

    def total(self) -> JsonEntry | None:
        """Returns the one field that counts the whole list, if the response is the start of that list."""
        fewest = len(self.records) + 1 if self.offers_more else len(self.records)
        counts = [each for each in self.fields if _TOTAL.fullmatch(each.keys[-1]) and type(each.value) is int]
        # A bare count that is this page's may be meant for this page alone.
        counts = [each for each in counts if each.value >= fewest and (each.keys[-1], each.value) != ("count", fewest)]
        is_start = (page_number_in(self.page.url) or 0) <= 1
        return counts[0] if is_start and len({each.value for each in counts}) == 1 else None

    def _records_of(self, page: Page) -> list[str]:
        return [each.source() for each in self.segmentation.apply(WholePage(page))] if page.kind == "json" else []

    def _counting(self, name: str, start: int, step: int) -> Next:
        return Next(Link(self._address(name, "{page}")), start, step)

    def _address(self, name: str, placeholder: str) -> str:
        return add_or_replace_parameter(self.page.url, name, "PLACEHOLDER").replace("PLACEHOLDER", placeholder)


def _is_place(field: JsonEntry) -> bool:
    return type(field.value) in (str, int) and bool(field.value)
