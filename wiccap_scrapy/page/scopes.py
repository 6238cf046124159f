"""The parts of a page that a locator can search, and can give as its result."""

import json
from collections.abc import Sequence
from typing import Any, NoReturn

from turbohtml import Element, Node

from wiccap_scrapy.page.javascript import Expression
from wiccap_scrapy.page.markup import is_html
from wiccap_scrapy.page.page import Fragment, Page, PageError
from wiccap_scrapy.page.text import collapse, text_of, text_of_markup
from wiccap_scrapy.page.urls import image_of, link_of, unescape_url
from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.problems import Code

_FEED_MARKUP = frozenset({"description", "content:encoded"})


class Scope:
    __slots__ = ("_tree", "page")
    page: Page
    _tree: "Within"

    def source(self) -> str:
        """Returns the text that patterns search."""
        raise NotImplementedError

    def text(self) -> str:
        return text_of_markup(self.source())

    def markup(self) -> str:
        return self.source()

    def tree(self) -> "Within | SiblingRange":
        """Returns the nodes that selectors search."""
        if not hasattr(self, "_tree"):
            fragment = Fragment(self.page, self.source())
            self._tree = Within(fragment, fragment.root)
        return self._tree

    def address(self, image: bool) -> str | None:
        source = self.source()
        return self.tree().address(image) if "<" in source else source.strip() or None


class Within(Scope):
    """An element, or a whole document."""

    __slots__ = ("node",)

    def __init__(self, page: Page, node: Node) -> None:
        self.page = page
        self.node = node

    def source(self) -> str:
        if not isinstance(self.node, Element):
            return self.page.source
        if self.page.kind == "xml":
            return self.node.html
        start, end = self.page.spans.outer(self.node)
        return self.page.source[start:end]

    def markup(self) -> str:
        if not isinstance(self.node, Element):
            return self.page.source
        if self.page.kind == "xml":
            return self.node.inner_html if self.node.select_one("*") else self.node.text
        start, end = self.page.spans.inner(self.node)
        return self.page.source[start:end] if start < end else self.source()

    def text(self) -> str:
        node = self.node
        if self.page.kind != "xml":
            if node.select_one("*") is None and isinstance(node, Element) and node.tag != "template":
                return collapse(node.text)  # Most values have no element inside, and need no walk.
            return text_of(node.children)
        if isinstance(node, Element) and (node.tag in _FEED_MARKUP or "html" in (node.attr("type") or "")):
            return text_of_markup(self.markup())
        return collapse(" ".join(node.strings))

    def tree(self) -> "Within":
        return self

    def address(self, image: bool) -> str | None:
        element = self.node if isinstance(self.node, Element) else self.node.select_one("*")
        if element is None:
            return None
        if self.page.kind == "xml":
            return element.attr("href") or element.attr("url") or element.text.strip() or None
        return image_of(element) if image else link_of(element)


class WholePage(Within):
    """A whole document. It is parsed only on demand, so that rules of patterns or JSON never pay for a tree."""

    __slots__ = ()

    def __init__(self, page: Page) -> None:
        self.page = page

    @property
    def node(self) -> Node:  # type: ignore[override]
        return self.page.root

    def source(self) -> str:
        return self.page.source


class SiblingRange(Scope):
    """Neighbouring nodes with no element of their own around them."""

    __slots__ = ("nodes",)

    def __init__(self, page: Page, nodes: Sequence[Node]) -> None:
        self.page = page
        self.nodes = nodes

    def elements(self) -> list[Element]:
        return [node for node in self.nodes if isinstance(node, Element)]

    def elements_with_descendants(self) -> list[Element]:
        return [found for element in self.elements() for found in (element, *element.select("*"))]

    def source(self) -> str:
        return "".join(
            Within(self.page, node).source() if isinstance(node, Element) else node.html for node in self.nodes
        )

    def text(self) -> str:
        return text_of(self.nodes)

    def tree(self) -> "SiblingRange":
        return self

    def address(self, image: bool) -> str | None:
        return next(filter(None, (Within(self.page, node).address(image) for node in self.elements())), None)


class _String(Scope):
    __slots__ = ("content",)

    def __init__(self, page: Page, content: str) -> None:
        self.page = page
        self.content = content

    def source(self) -> str:
        return self.content


class Markup(_String):
    """A stretch of source, such as what lies between two patterns."""

    __slots__ = ()

    def address(self, image: bool) -> str | None:
        if "<" in self.content:
            return super().address(image)
        return unescape_url(self.content).strip() or None


class Plain(_String):
    """Text that is already decoded, such as an attribute's value."""

    __slots__ = ()

    def text(self) -> str:
        return collapse(self.content)


class Data(Scope):
    """A JSON value."""

    __slots__ = ("value",)

    def __init__(self, page: Page, value: Any) -> None:
        self.page = page
        self.value = value

    def source(self) -> str:
        if isinstance(self.value, str):
            return self.value
        return json.dumps(self.value, ensure_ascii=False, default=_refuse)

    def text(self) -> str:
        source = self.source()
        return text_of_markup(source) if is_html(source) else collapse(source)

    def copy(self) -> Any:
        """Returns a fresh copy of the value. Raises ComputedValueError if a script computes any of it."""
        if isinstance(self.value, dict | list | Expression):
            return json.loads(json.dumps(self.value, default=_refuse))
        return self.value

    def address(self, image: bool) -> str | None:
        value = self.value[0] if isinstance(self.value, list) and self.value else self.value
        if isinstance(value, Expression):
            _refuse(value)
        return value.strip() or None if isinstance(value, str) else None


class ComputedValueError(PageError):
    """The value is the result of a script, and the page has only its code."""

    code = Code.UNREADABLE_VALUE


def _refuse(expression: Expression) -> NoReturn:
    if expression.reason:
        raise ComputedValueError(f"This value {expression.reason}.")
    raise ComputedValueError(
        f"The script computes this value, or is malformed, at {collapse(clipped(expression.code, 200))!r}. "
        'Read it from where it is written out, or from the page as Render="True" shows it.'
    )
