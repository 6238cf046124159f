"""Mends a Link, or the way to a list's next page."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.paging import find_next, path_to_next
from wiccap_scrapy.engine.templates import names_in
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import WholePage, Within
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.repair.columns import AlignedScopes, PairedScopes
from wiccap_scrapy.repair.findings import UNCHANGED, Result
from wiccap_scrapy.repair.forms import mend_form
from wiccap_scrapy.repair.items import mend_item
from wiccap_scrapy.repair.locations import site_address
from wiccap_scrapy.repair.reading import values_in
from wiccap_scrapy.repair.words import label_likeness
from wiccap_scrapy.rule.model import ByPath, Link, Locator, Node

Mending = tuple[Result, Link | None]


def mend_link(link: Link, node: Node, every: bool, paired: PairedScopes) -> Mending:
    if link.form:
        result, form = mend_form(link.form, paired)
        return result, replace(link, form=form) if form else None
    if not link.locators:
        return UNCHANGED, None
    kind = "Link" if link.url is None else None  # With a template, what a link locates is text and not an address.
    item = Node("Item", node.name, link.locators, type=kind, multiple=every, optional=node.optional)
    result, locators = mend_item(item, paired)
    return result, None if locators is None else replace(link, locators=locators or (ByPath(css=":scope"),))


def moved_address(link: Link, paired: PairedScopes) -> Link | None:
    """Returns a Static link that leads nowhere now, with the address of the new link that has the same words."""
    if not link.url or list(names_in(link.url)):
        return None
    for old, new in paired.pairs.items():
        old_page, new_page = paired.old.scopes[old].page, paired.new.scopes[new].page
        before = {address: text for text, address, _ in reversed(_links(old_page))}
        with suppress(PageError):
            caption = before.get(site_address(old_page, old_page.absolute(link.url)), "")
            scored = [
                (label_likeness(caption, text), each)
                for text, address, each in _links(new_page)
                if address not in before
            ]
            best = max((score for score, _ in scored), default=0)
            addresses = {each.attr("href") or "" for score, each in scored if score == best}
            if best >= 0.75 and len(addresses) == 1 and not list(names_in(address := addresses.pop())):
                return replace(link, url=address)
    return None


def mend_next(link: Link, paired: PairedScopes) -> Mending:
    """Returns the verdict on the way to a list's next page, and the new link if it is mended."""
    if link.type == "Static":
        return Result.of("unchanged", "pages_counted"), None
    olds, news = ([WholePage(scope.page) for scope in side.scopes] for side in (paired.old, paired.new))
    pages = PairedScopes.of(olds, news, paired.pairs)
    if link.form or link.url is not None or pages.new.is_json:
        return mend_link(link, Node("Item", "next", optional=True), False, pages)
    return _mend_next_anchor(link, pages)


def _mend_next_anchor(link: Link, pages: PairedScopes) -> Mending:
    before, now = _addresses(link.locators, pages.old), _addresses(link.locators, pages.new)
    expected = {new: before[old] for old, new in pages.pairs.items() if before[old]}

    def agreeing(addresses: list[str | None]) -> int:
        return sum(addresses[number] == address for number, address in expected.items())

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
        for _, address, element in reversed(_links(text_index.scope.page)):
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


def _links(page: Page) -> list[tuple[str, str, Element]]:
    """Returns the text, the address and the element of each link on a page."""
    found = []
    for element in page.root.select("a[href]"):
        with suppress(PageError):
            if address := Within(page, element).address(image=False):
                found.append((text_of(element.children), site_address(page, page.absolute(address)), element))
    return found
