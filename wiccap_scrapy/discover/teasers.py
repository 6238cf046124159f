"""Keeps a detail page's Items out of its boxes of related or recently viewed things, which have like markup."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.class_names import is_layout
from wiccap_scrapy.analysis.signatures import full_signature
from wiccap_scrapy.discover.routes import Route
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByPath, Node


def outside_teasers(nodes: Sequence[Node], route: Route) -> list[Node]:
    """Return the nodes, narrowed where they would take another thing's value when the page lacks its own."""
    teaser = next((css for css in _record_selectors(route.group.entries[0].record) if _teases(css, route.pages)), None)
    return [_narrowed(node, teaser, route.pages) if teaser else node for node in nodes]


def _record_selectors(record: Element) -> Iterator[str]:
    for element in (*record.select(":scope > :only-child"), record):
        tag, *names = full_signature(element)
        yield from (f"{escape_identifier(tag)}.{escape_identifier(name)}" for name in names if not is_layout(name))


def _teases(css: str, pages: Sequence[Page]) -> bool:
    """Tell whether the pages have such elements, and only as links to other things, not as their own subject."""
    found = [element for page in pages for element in page.root.select(css)]
    is_in_row = any(len(page.root.select(css)) > 1 for page in pages)
    return is_in_row and all(each.matches("a, :has(a[href]):not(:has(h1))") for each in found)


def _narrowed(node: Node, teaser: str, pages: Sequence[Page]) -> Node:
    first = node.steps[0] if node.kind == "Item" and node.steps else None
    if not (isinstance(first, ByPath) and first.css):
        return node
    selector = Css(first.css)
    if not any(each.closest(teaser) for page in pages for each in selector.select(WholePage(page).tree(), every=True)):
        return node
    css = f":is({first.css})" if "," in first.css else first.css
    return replace(node, steps=(replace(first, css=f"{css}:not({teaser} *)"), *node.steps[1:]))
