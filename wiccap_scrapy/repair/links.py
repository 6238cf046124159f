"""Mends a Link, or the way to a list's next page."""

import re
from contextlib import suppress
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.paging import find_next, path_to_next
from wiccap_scrapy.engine.templates import names_in
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import WholePage, Within
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.repair.findings import Result
from wiccap_scrapy.repair.forms import mend_form
from wiccap_scrapy.repair.items import mend_item
from wiccap_scrapy.repair.places import site_address
from wiccap_scrapy.repair.reading import values_in
from wiccap_scrapy.repair.sheet import Sheet, Sides
from wiccap_scrapy.repair.words import label_likeness
from wiccap_scrapy.rule.model import ByPath, Link, Locator, Node

Mending = tuple[Result, Link | None]


def as_item(link: Link, name: str, every: bool) -> Node:
    """With a template, what a link locates is text and not an address."""
    return Node("Item", name, link.locators, type=None if link.url is not None else "Link", multiple=every)


def mend_link(link: Link, node: Node, every: bool, sides: Sides) -> Mending:
    if link.form:
        result, form = mend_form(link.form, sides)
        return result, replace(link, form=form) if form else None
    if not link.locators:
        return Result("unchanged"), None
    result, locators = mend_item(replace(as_item(link, node.name, every), optional=node.optional), sides)
    return result, None if locators is None else replace(link, locators=locators or (ByPath(css=":scope"),))


def moved_address(link: Link, sides: Sides) -> Link | None:
    """For a Static link that leads nowhere now: where the link with the same words leads."""
    if not link.url or list(names_in(link.url)):
        return None
    for old, new in sides.pairs.items():
        old_page, new_page = sides.old.scopes[old].page, sides.new.scopes[new].page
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


def mend_next(link: Link, sides: Sides) -> Mending:
    if link.type == "Static":
        return Result("unchanged", "Its pages are counted, not linked."), None
    olds, news = ([WholePage(scope.page) for scope in sheet.scopes] for sheet in (sides.old, sides.new))
    pages = Sides.of(olds, news, sides.pairs)
    if link.form or link.url is not None or pages.new.is_data:
        return mend_link(link, Node("Item", "next", optional=True), False, pages)
    before, now = (_addresses(link.locators, sheet) for sheet in (pages.old, pages.new))
    facing = {new: before[old] for old, new in pages.pairs.items() if before[old]}
    if not any(before) or (facing and all(now[number] == address for number, address in facing.items())):
        return Result("unchanged"), None
    proposals: list[tuple[Locator, ...]] = []
    for number, surface in enumerate(pages.new.surfaces):
        proposals += [found.link.locators for found in [find_next(surface)] if found]
        same = [each for _, address, each in _links(surface.scope.page) if address == facing.get(number)]
        proposals += [(path,) for each in reversed(same) if (path := path_to_next(surface, each))]
    if not proposals:
        is_same_link = any(now) and _captions(link, pages.new) <= _captions(link, pages.old)
        return (
            Result("unchanged")
            if is_same_link
            else Result("gone", "The new pages have no link to a next page.", before[:5])
        ), None
    tried = {locators: _addresses(locators, pages.new) for locators in proposals}
    best = max(
        tried,
        key=lambda each: (sum(tried[each][n] == address for n, address in facing.items()), sum(map(bool, tried[each]))),
    )
    is_same = any(tried[best][number] == address for number, address in facing.items())
    if tried[best] == now:
        is_sound = is_same or _captions(link, pages.new) <= _captions(link, pages.old) or _stays_in_list(now, pages.new)
        return Result("unchanged") if is_sound else Result(
            "unsure", "Its link now has other words, and leads elsewhere.", before[:5], now[:5]
        ), None
    evidence = "It leads to the same address." if is_same else "It is marked as the link to the next page."
    return Result("mended", evidence, before[:5], tried[best][:5]), replace(link, locators=best)


def _addresses(locators: tuple[Locator, ...], sheet: Sheet) -> list[str | None]:
    return [next(iter(values), None) for values in values_in(Node("Item", "next", locators, type="Link"), sheet.scopes)]


def _stays_in_list(addresses: list[str | None], sheet: Sheet) -> bool:
    """The address of a next page has its number, or begins as that of the page before."""
    own = (site_address(scope.page, scope.page.url).partition("?")[0] for scope in sheet.scopes)
    return all(not to or to.startswith(here) or re.search(r"\d", to) for to, here in zip(addresses, own, strict=True))


def _captions(link: Link, sheet: Sheet) -> set[tuple[str, ...]]:
    return set(filter(None, values_in(Node("Item", "next", link.locators), sheet.scopes)))


def _links(page: Page) -> list[tuple[str, str, Element]]:
    """Each with its text and its address."""
    found = []
    for element in page.root.select("a[href]"):
        with suppress(PageError):
            if address := Within(page, element).address(image=False):
                found.append((text_of(element.children), site_address(page, page.absolute(address)), element))
    return found
