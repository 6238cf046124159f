"""A scope as prose: text with its paragraphs, or Markdown."""

from collections.abc import Callable
from html import escape
from urllib.parse import urlsplit

from turbohtml import Element, Markdown, Node, PlainText

from wiccap_scrapy.page.markup import is_html
from wiccap_scrapy.page.page import Fragment, Page, PageError
from wiccap_scrapy.page.scopes import Data, Plain, Scope, Within
from wiccap_scrapy.page.text import UNSEEN
from wiccap_scrapy.page.urls import image_of

_NOT_PROSE = ",".join(sorted(UNSEEN | {"svg"}))
_SAFE_SCHEMES = ("http", "https", "ftp", "file", "mailto", "tel", "")
_TEXT = PlainText(bullet="- ")
_MARKDOWN = Markdown(tables=Markdown.Tables(cell_blocks="text"))  # The default would pass the site's HTML on.


def as_text(scope: Scope) -> str:
    """Returns the text of a scope with its paragraphs and line breaks."""
    return _own_tree(scope).to_text(_TEXT).strip()


def as_markdown(scope: Scope) -> str:
    """Returns a scope as Markdown, with absolute addresses."""
    root = _own_tree(scope)
    for link in root.select("a[href]"):
        if address := _absolute(scope.page, link.attr("href")):
            link.attrs["href"] = address
        else:
            link.unwrap()
    for image in root.select("img"):
        if address := _absolute(scope.page, image_of(image)):
            image.attrs["src"] = address
        else:
            image.extract()
    return root.to_markdown(_MARKDOWN).strip()


PROSE_READERS: dict[str, Callable[[Scope], str]] = {"Text": as_text, "Markdown": as_markdown}


def _own_tree(scope: Scope) -> Node:
    """Returns a tree of what a reader sees, which the caller may change."""
    root = Fragment(scope.page, _markup(scope)).root
    for element in root.select(_NOT_PROSE):
        element.extract()
    return root


def _markup(scope: Scope) -> str:
    if isinstance(scope, Within) and scope.page.kind == "html":
        return scope.node.inner_html if _is_part(scope.node) else scope.node.html
    source = scope.markup()
    is_decoded = isinstance(scope, Plain | Data | Within)
    return escape(source).replace("\n", "<br>") if is_decoded and not is_html(source) else source


def _is_part(node: Node) -> bool:
    """Tells whether an element's own tag would give a bullet or a table of one cell."""
    return isinstance(node, Element) and node.tag in ("li", "dd", "td", "th")


def _absolute(page: Page, reference: str | None) -> str | None:
    """Returns the address, unless it is malformed or would run a script."""
    try:
        address = page.absolute(reference) if reference else None
        return address if address and urlsplit(address).scheme in _SAFE_SCHEMES else None
    except (PageError, ValueError):
        return None
