"""CSS selectors and XPath, on the tree that a browser builds."""

import copy
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import turbohtml
from turbohtml import Document, Element, Node

from wiccap_scrapy.locators.parsel_xpath import FUNCTIONS, as_text, calls_and_predicates, with_own_functions
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import Plain, Scope, SiblingRange, WholePage, Within

_PROBE = turbohtml.parse("<p>").select("p")[0]
_CSS_FIXES = {
    "::attr": 'Leave out ::attr(): a link finds its own address, and an Item takes Attr="NAME".',
    "::text": "Leave out ::text: an Item gives its element's text.",
    ":contains": 'Give :contains() one text, as in a:contains("Next").',
    "//": "This looks like XPath: put it in an XPath attribute.",
}
_FLATTENING = re.compile(r"\s*(?:string|normalize-space)\((.*)\)\s*")
_PREFIXED_NAME = re.compile(r"(?<![\w:-])(?!re:)([A-Za-z_][\w.-]*):[A-Za-z_*]")
_NAME = re.compile(r""""[^"]*"|'[^']*'|(?<![\w.#=-])[^\W\d][\w-]*+(?!\(|::)""")


class Css:
    """A CSS selector. One that only Scrapy's selectors know, such as :contains(), runs as their XPath for it."""

    def __init__(self, selector: str, for_browser: bool = False) -> None:
        self.selector = selector
        self.sees_own_element = ":scope" in selector
        self.as_xpath: dict[str, XPath] = {}  # By the kind of page.
        try:
            _PROBE.select_one(selector)
        except ValueError as error:
            self.as_xpath = _translations(selector)
            fix = next((fix for sign, fix in _CSS_FIXES.items() if sign in selector), "Correct it.")
            if not self.as_xpath:
                raise ValueError(f"{selector!r} is not a valid CSS selector ({error}). {fix}") from None
            if for_browser:
                raise ValueError(f"A browser runs {selector!r}, and knows only standard CSS. Rewrite it.") from None
        self.is_plain = not (self.sees_own_element or self.as_xpath)

    def select(self, tree: Within | SiblingRange, every: bool = True) -> list[Element]:
        if self.as_xpath:
            return self._select_by_xpath(tree)[: None if every else 1]
        selector = _respelled(self.selector, tree.page)
        if isinstance(tree, Within):
            return _under(tree.node, selector, self.sees_own_element, every)
        found: list[Element] = []
        for element in tree.elements()[: 1 if self.sees_own_element else None]:
            found += _under(element, selector, True, every)
            if found and not every:
                break
        return found

    def _select_by_xpath(self, tree: Within | SiblingRange) -> list[Element]:
        xpath = self.as_xpath["xml" if tree.page.kind == "xml" else "html"]
        if isinstance(tree, SiblingRange):
            tops = tree.elements()[: 1 if self.sees_own_element else None]
            found = {element for top in tops for element in xpath.evaluate(tree.page, top)}
            return [element for element in tree.elements_with_descendants() if element in found]
        top = tree.node
        matches = xpath.evaluate(tree.page, top)
        return [each for each in matches if top in each.ancestors or (self.sees_own_element and each == top)]

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        if not every and self.is_plain and isinstance(scope, Within) and scope.page.kind != "xml":
            first = scope.node.select_one(self.selector)  # Nearly every Item's search.
            return () if first is None else (Within(scope.page, first),)
        tree = scope.tree()
        return [Within(tree.page, element) for element in self.select(tree, every)]


def _under(node: Node, selector: str, with_itself: bool, every: bool) -> list[Element]:
    if with_itself and isinstance(node, Element) and node.matches(selector):
        return [node, *node.select(selector)] if every else [node]
    if every:
        return node.select(selector)
    first = node.select_one(selector)
    return [] if first is None else [first]


def _translations(selector: str) -> "dict[str, XPath]":
    """Returns the XPaths that Scrapy's selectors make of a CSS selector, or none if they refuse it too."""
    from cssselect import GenericTranslator, HTMLTranslator, SelectorError

    try:
        translators = {"html": HTMLTranslator(), "xml": GenericTranslator()}
        return {kind: XPath(translator.css_to_xpath(selector)) for kind, translator in translators.items()}
    except (SelectorError, ValueError, RecursionError):
        return {}


def _respelled(selector: str, page: Page) -> str:
    """Returns a CSS selector or an XPath with its names in the page's letter case, where that does not count."""
    if page.kind != "xml" or not page.spellings:
        return selector
    return _NAME.sub(lambda name: page.spellings.get(name[0].lower(), name[0]), selector)


class XPath:
    def __init__(self, expression: str) -> None:
        self.expression = expression
        self.runnable = with_own_functions(expression)
        namespaces = dict.fromkeys(_PREFIXED_NAME.findall(expression), "any")
        try:
            self.compiled = turbohtml.XPath(self.runnable, extensions=FUNCTIONS)
            # A predicate is evaluated only where its step matches, so each is tried on its own.
            for part in (self.runnable, *calls_and_predicates(self.runnable)):
                _PROBE.xpath(part, namespaces=namespaces, extensions=FUNCTIONS)
        except (ValueError, TypeError) as error:
            raise ValueError(f"{expression!r} is not valid XPath ({error}). Correct it.") from None

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        tree = scope.tree()
        page = tree.page
        if isinstance(tree, Within):
            results, originals = self.evaluate(page, tree.node), {}
        else:
            # XPath needs one context node, so the run is copied under a stand-in parent.
            parent = Element("div")
            parent.extend(copy.deepcopy(node) for node in tree.nodes)
            results = self.evaluate(page, parent)
            originals = dict(zip(parent.select("*"), tree.elements_with_descendants(), strict=True))
        found: list[Scope] = []
        for result in results if isinstance(results, list) else [as_text(results)]:
            if isinstance(result, Element):
                found.append(Within(page, originals[result]) if result in originals else Within(page, result))
            elif isinstance(result, Document):
                found.append(WholePage(page))
            elif (text := result if isinstance(result, str) else getattr(result, "data", "")).strip():
                found.append(Plain(page, text))
            if found and not every:
                break
        return found

    def evaluate(self, page: Page, node: Node) -> Any:
        try:
            if page.kind == "xml":
                return node.xpath(_respelled(self.runnable, page), namespaces=page.namespaces, extensions=FUNCTIONS)
            return self.compiled(node)
        except PageError:
            raise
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
        name = _respelled(self.name, tree.page) if tree.page.kind == "xml" else self.name.lower()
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
