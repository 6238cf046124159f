"""CSS selectors and XPath, on the tree that a browser builds."""

import copy
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import turbohtml
from turbohtml import Element, Node

from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import Plain, Scope, SiblingRange, Within

_PROBE = turbohtml.parse("<p>")
_CSS_FIXES = {
    "::attr": 'Leave out ::attr(): a link finds its own address, and an Item takes Attr="NAME".',
    "::text": "Leave out ::text: an Item gives its element's text.",
    ":contains": 'Use Label, or XPath=".//a[contains(., ...)]".',
    "//": "This looks like XPath: put it in an XPath attribute.",
}
_FLATTENING = re.compile(r"\s*(?:string|normalize-space)\((.*)\)\s*")
_PREFIXED_NAME = re.compile(r"(?<![\w:-])(?!re:)([A-Za-z_][\w.-]*):[A-Za-z_*]")


class Css:
    def __init__(self, selector: str) -> None:
        try:
            _PROBE.select_one(selector)
        except ValueError as error:
            fix = next((fix for sign, fix in _CSS_FIXES.items() if sign in selector), "Correct it.")
            raise ValueError(f"{selector!r} is not a valid CSS selector ({error}). {fix}") from None
        self.selector = selector
        self.sees_own_element = ":scope" in selector

    def select(self, tree: Within | SiblingRange, every: bool = True) -> list[Element]:
        if isinstance(tree, Within):
            return self._under(tree.node, self.sees_own_element, every)
        found: list[Element] = []
        for element in tree.elements()[: 1 if self.sees_own_element else None]:
            found += self._under(element, True, every)
            if found and not every:
                break
        return found

    def _under(self, node: Node, with_itself: bool, every: bool) -> list[Element]:
        if with_itself and isinstance(node, Element) and node.matches(self.selector):
            return [node, *node.select(self.selector)] if every else [node]
        if every:
            return node.select(self.selector)
        first = node.select_one(self.selector)
        return [] if first is None else [first]

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        if not (every or self.sees_own_element) and isinstance(scope, Within):  # Nearly every Item's search.
            first = scope.node.select_one(self.selector)
            return () if first is None else (Within(scope.page, first),)
        tree = scope.tree()
        return [Within(tree.page, element) for element in self.select(tree, every)]


class XPath:
    def __init__(self, expression: str) -> None:
        self.expression = expression
        try:
            self.compiled = turbohtml.XPath(expression)
            _PROBE.xpath(expression, namespaces=dict.fromkeys(_PREFIXED_NAME.findall(expression), "any"))
        except (ValueError, TypeError) as error:
            raise ValueError(f"{expression!r} is not valid XPath ({error}). Correct it.") from None

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        tree = scope.tree()
        page = tree.page
        if isinstance(tree, Within):
            results, originals = self._evaluate(tree, tree.node), {}
        else:
            # XPath needs one context node, so the run is copied under a stand-in parent.
            parent = Element("div")
            parent.extend(copy.deepcopy(node) for node in tree.nodes)
            results = self._evaluate(tree, parent)
            originals = dict(zip(parent.select("*"), tree.elements_with_descendants(), strict=True))
        found: list[Scope] = []
        for result in results if isinstance(results, list) else [_as_text(results)]:
            if isinstance(result, Element):
                found.append(Within(page, originals[result]) if result in originals else Within(page, result))
            elif (text := result if isinstance(result, str) else getattr(result, "data", "")).strip():
                found.append(Plain(page, text))
            if found and not every:
                break
        return found

    def _evaluate(self, tree: Scope, node: Node) -> Any:
        try:
            if tree.page.namespaces:
                return node.xpath(self.expression, namespaces=tree.page.namespaces)
            return self.compiled(node)
        except (ValueError, TypeError) as error:
            raise PageError(f"The XPath {self.expression!r} failed: {error}.") from None


class Attribute:
    def __init__(self, name: str) -> None:
        self.name = name.strip()

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        tree = scope.tree()
        if isinstance(tree, SiblingRange):
            elements = tree.elements_with_descendants()
        else:
            elements = [tree.node] if tree is scope and isinstance(tree.node, Element) else tree.node.select("*")
        name = self.name if tree.page.kind == "xml" else self.name.lower()
        found = [Plain(tree.page, value) for element in elements if (value := element.attr(name)) is not None]
        return found if every else found[:1]


def unflattened(xpath: str) -> str:
    """Returns an XPath for the node whose text `string(...)` or `normalize-space(...)` would flatten."""
    if call := _FLATTENING.fullmatch(xpath):
        with suppress(ValueError, TypeError):
            _PROBE.xpath(call[1] or ".")  # In "string(a) = string(b)", the brackets are not a pair.
            if isinstance(_PROBE.xpath(first := f"({call[1] or '.'})[1]"), list):
                return first
    return xpath


def _as_text(result: str | float | bool) -> str:
    if isinstance(result, bool):
        return str(result).lower()
    if isinstance(result, float):
        return "" if result != result else str(result).removesuffix(".0")
    return result
