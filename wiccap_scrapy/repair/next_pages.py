"""Mends the way to a list's next page."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from wiccap_scrapy.analysis.paging import find_next, path_to_next
from wiccap_scrapy.engine.links import LinkPlan
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.pager import offers_in_html
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.repair.columns import AlignedScopes, PairedScopes
from wiccap_scrapy.repair.findings import UNCHANGED, Result
from wiccap_scrapy.repair.links import Mending, links_on, mend_link
from wiccap_scrapy.repair.locations import site_address
from wiccap_scrapy.repair.page_pairs import PagePairs
from wiccap_scrapy.repair.reading import values_in
from wiccap_scrapy.rule.model import Link, Locator, Next, Node

_COUNTED = 12  # Pages whose addresses are sought among the links.


def mend_template(paging: Next, values: Mapping[str, str], pages: PairedScopes, site: PagePairs) -> Mending:
    """Returns the verdict on numbered page addresses. If the site's pager has left them, it is followed instead."""
    page, link = pages.new.scopes[0].page, paging.link
    plan = LinkPlan(link, values)
    fetches: list[Fetch] = []
    with suppress(PageError):
        for number in range(paging.start, paging.start + _COUNTED * paging.step, paging.step or 1):
            found = plan.fetches(WholePage(page), False, lambda warning: None, page=str(number))
            fetches += [fetch for fetch in found if isinstance(fetch, Fetch)]
    ours = {site_address(page, fetch.url) for fetch in fetches}
    before, now = _offered(pages.old), _offered(pages.new)
    if link.body is None and not ours.isdisjoint(now):
        return Result.of("unchanged", "pager_agrees"), None
    has_left = now and now.isdisjoint(before) and not ours.isdisjoint(before)
    if not has_left and any(_is_further(answer, pages.new) for answer in site.fetch(fetches[:1])):
        return Result.of("unchanged", "further_page_differs"), None
    for text_index in pages.new.indexes if now and now.isdisjoint(before) else ():
        if onward := find_next(text_index):
            mended = replace(link, url=None, body=None, locators=onward.link.locators)
            after = _addresses(mended.locators, pages.new)
            return Result.of("mended", "marked_as_next").showing([link.url], after[:1]), mended
    return Result.of("unsure", "template_not_checked"), None


def _offered(pages: AlignedScopes) -> set[str]:
    """Returns the addresses to which the pages' own pagers lead."""
    html = (scope.page for scope in pages.scopes if scope.page.kind == "html")
    return {site_address(page, offer.url) for page in html for offer in offers_in_html(page, (), 1) if offer.url}


def _is_further(answer: object, pages: AlignedScopes) -> bool:
    """Whether an answer is a page, and not the first again, as from a site that ignores the number."""
    return isinstance(answer, Page) and WholePage(answer).text() not in ("", pages.scopes[0].text())


def mend_next(link: Link, pages: PairedScopes) -> Mending:
    """Returns the verdict on the link to a list's next page, and the new link if it is mended."""
    if link.form or link.url is not None or pages.new.is_json:
        return mend_link(link, Node("Item", "next", optional=True), False, pages)
    return _mend_next_anchor(link, pages)


def _mend_next_anchor(link: Link, pages: PairedScopes) -> Mending:
    before, now = _addresses(link.locators, pages.old), _addresses(link.locators, pages.new)
    expected = {new: before[old] for old, new in pages.pairs.items() if before[old]}

    def agreeing(addresses: list[str | None]) -> int:
        return sum(addresses[number] == address for number, address in expected.items())

    if not any(before) and not any(now):
        has_pager = not _offered(pages.old) and _offered(pages.new)
        return Result.of("unsure" if has_pager else "unchanged", "no_old_next_link"), None
    if not any(before) or agreeing(now) == len(expected) > 0:
        return UNCHANGED, None
    has_same_words = _captions(link, pages.new) <= _captions(link, pages.old)
    tried = {locators: _addresses(locators, pages.new) for locators in _next_locators(pages.new, expected)}
    if not tried:
        return UNCHANGED if any(now) and has_same_words else Result.of("gone", "no_next_link").showing(before[:5]), None
    best, after = max(tried.items(), key=lambda each: (agreeing(each[1]), sum(map(bool, each[1]))))
    if after != now:
        result = Result.of("mended", "same_next_page" if agreeing(after) else "marked_as_next")
        return result.showing(before[:5], after[:5]), replace(link, locators=best)
    if agreeing(now) or has_same_words or _stays_in_list(now, pages.new):
        return UNCHANGED, None
    return Result.of("unsure", "next_leads_elsewhere").showing(before[:5], now[:5]), None


def _next_locators(pages: AlignedScopes, expected: dict[int, str | None]) -> Iterator[tuple[Locator, ...]]:
    """Yields locators for the links that are marked as the next, or that lead where the old ones did."""
    for number, text_index in enumerate(pages.indexes):
        if found := find_next(text_index):
            yield found.link.locators
        for _, address, element in reversed(links_on(text_index.scope.page)):
            if address == expected.get(number) and (path := path_to_next(text_index, element)):
                yield (path,)


def _addresses(locators: tuple[Locator, ...], aligned: AlignedScopes) -> list[str | None]:
    return [
        next(iter(values), None) for values in values_in(Node("Item", "next", locators, type="Link"), aligned.scopes)
    ]


def _stays_in_list(addresses: list[str | None], aligned: AlignedScopes) -> bool:
    """Whether each address has a number, or begins as that of its own page does."""
    own = (site_address(scope.page, scope.page.url).partition("?")[0] for scope in aligned.scopes)
    return all(not to or to.startswith(here) or re.search(r"\d", to) for to, here in zip(addresses, own, strict=True))


def _captions(link: Link, aligned: AlignedScopes) -> set[tuple[str, ...]]:
    return set(filter(None, values_in(Node("Item", "next", link.locators), aligned.scopes)))
