"""Lets the authoring tools see the state of a prerendered Nuxt page, which lies in a file of its own."""

from dataclasses import replace

from wiccap_scrapy.analysis.item_values import finder_of
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByJson, ByPath, Link, Node

_SCRIPT = "script#__NUXT_DATA__"
_TO_PAYLOAD = Link(locators=(ByPath(css=_SCRIPT, attr="data-src"),))


def with_payload(page: Page, source: PageSource | None) -> Page:
    """Returns the page with its payload embedded, if it names one that can be had."""
    script = page.root.select_one(f"{_SCRIPT}[data-src^='/']") if page.kind == "html" else None
    address = script.attr("data-src") if script else None
    if source is None or not address or address.startswith(("//", "/\\")):
        return page
    (payload,) = source.fetch([Fetch(page.absolute(address), referer=page.url)])
    if not isinstance(payload, Page) or payload.kind != "json":
        return page
    state = payload.source.replace("<", r"\u003C")
    whole = f'{page.source}<script type="application/json" data-nuxt-data>{state}</script>'
    return Page(page.url, whole, page.kind, page.encoding, page.site_root)


def through_payload(node: Node, page: Page) -> Node:
    """Returns a node with a link to the payload for each part of it that reads what the bare page lacks."""
    if not node.steps:
        return replace(node, children=tuple(through_payload(child, page) for child in node.children))
    if isinstance(node.steps[0], ByJson) and not finder_of(node).find(WholePage(page), False):
        return replace(node, steps=(_TO_PAYLOAD, *node.steps))
    return node
