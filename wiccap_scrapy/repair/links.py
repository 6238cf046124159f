"""Mends a Link."""

from contextlib import suppress
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.engine.templates import names_in
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import Within
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.repair.columns import PairedScopes
from wiccap_scrapy.repair.findings import UNCHANGED, Result
from wiccap_scrapy.repair.forms import mend_form
from wiccap_scrapy.repair.items import mend_item
from wiccap_scrapy.repair.locations import site_address
from wiccap_scrapy.repair.words import MORE_WORDS, label_likeness
from wiccap_scrapy.rule.model import ByPath, Link, Node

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
        before = {address: text for text, address, _ in reversed(links_on(old_page))}
        with suppress(PageError):
            caption = before.get(site_address(old_page, old_page.absolute(link.url)), "")
            scored = [
                (label_likeness(caption, text), each)
                for text, address, each in links_on(new_page)
                if address not in before
            ]
            best = max((score for score, _ in scored), default=0)
            addresses = {each.attr("href") or "" for score, each in scored if score == best}
            if best >= MORE_WORDS and len(addresses) == 1 and not list(names_in(address := addresses.pop())):
                return replace(link, url=address)
    return None


def links_on(page: Page) -> list[tuple[str, str, Element]]:
    """Returns the text, the address and the element of each link on a page."""
    found = []
    for element in page.root.select("a[href]"):
        with suppress(PageError):
            if address := Within(page, element).address(image=False):
                found.append((text_of(element.children), site_address(page, page.absolute(address)), element))
    return found
