"""JMESPath, on a JSON response or on the JSON and JavaScript literals in a scope."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from turbohtml import Element

from wiccap_scrapy.page.javascript import CutOffError, Expression, Literal, MalformedLiteral, literals_in
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import Data, Scope, SiblingRange, WholePage, Within


class Json:
    def __init__(self, expression: str, shows_calls: bool = False) -> None:
        """With `shows_calls`, a call such as new Date("2026-02-03") gives its code, for a pattern to search."""
        import jmespath

        self.shows_calls = shows_calls
        try:
            self.compiled = jmespath.compile(expression)
            _check_references(self.compiled.parsed)
        except (ValueError, RecursionError) as error:
            cause = str(error).splitlines()[0].rstrip(":")
            fix = 'Quote names that hold "@" or "-", as in "@type".'
            raise ValueError(f"{expression!r} is not valid JMESPath ({cause}). {fix}") from None

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        found: list[Scope] = []
        in_doubt: list[Scope] = []
        for literal in _literals_of(scope):
            value = self._search(literal)
            if value is None or value == []:
                continue
            if literal.holds_expressions:
                scope.page.has_expressions = True
            values = value if isinstance(value, list) else [value]
            if literal.holds_expressions and all(isinstance(each, Expression) and each.is_doubtful for each in values):
                in_doubt.append(Data(scope.page, values[0]))  # It is an error only if no other literal has a result.
            elif not every:
                return [self._match(scope, value)]
            else:
                found += [self._match(scope, entry) for entry in values if entry is not None]
        return found or in_doubt[:1]

    def _match(self, scope: Scope, value: Any) -> Data:
        is_shown = self.shows_calls and isinstance(value, Expression) and value.is_plain_call
        return Data(scope.page, value.code if is_shown else value)

    def _search(self, literal: Literal) -> Any:
        from jmespath.exceptions import JMESPathTypeError

        try:
            if literal.holds_expressions:
                from wiccap_scrapy.locators.partial_search import search_known

                return search_known(self.compiled.parsed, literal.value)
            return self.compiled.search(literal.value)
        except (JMESPathTypeError, TypeError):
            return None  # A function met a missing value: this is not the literal that the rule means.
        except (ValueError, OverflowError, RecursionError) as error:
            raise PageError(f"The JMESPath {self.compiled.expression!r} failed: {error}") from None


def _check_references(part: Any, may_refer: bool = False) -> None:
    """Refuses &name outside the functions that take it, where jmespath would give an object that is not data."""
    if not isinstance(part, dict):
        return
    if part["type"] == "expref" and not may_refer:
        raise ValueError("& belongs only in map, sort_by, min_by and max_by")
    calls = part["type"] == "function_expression" and part["value"] in ("map", "sort_by", "min_by", "max_by")
    for child in part["children"]:
        _check_references(child, calls)


def documents_in(scope: Scope) -> Iterator[Any]:
    """Yields the data that Json searches in a scope, with None for each value that a script computes."""
    for value, holds_expressions in _literals_of(scope):
        yield json.loads(json.dumps(value, default=lambda _: None)) if holds_expressions else value


def _literals_of(scope: Scope) -> Iterator[Literal]:
    """Yields the documents of a scope. An encoding that spans a page's scripts is to be decoded here."""
    if isinstance(scope, Data) and not isinstance(scope.value, str):
        yield Literal(scope.value, scope.page.has_expressions)
    elif isinstance(scope, Within | SiblingRange) and scope.page.kind == "html":
        nodes = scope.nodes if isinstance(scope, SiblingRange) else [scope.node]
        own = [node for node in nodes if isinstance(node, Element) and node.tag == "script"]
        scripts = own + [script for node in nodes for script in node.select("script")]
        scripts.sort(key=lambda script: "json" not in (script.attr("type") or ""))
        for script in scripts:
            yield from _literals(script.text)
        if not scripts:
            yield from _literals(scope.source() if isinstance(scope, WholePage) else scope.text())
    elif isinstance(scope, WholePage):
        literals = _literals(scope.source())
        if all(isinstance(each, MalformedLiteral) for each in literals) and scope.source().lstrip().startswith("{"):
            raise PageError("The page is not valid JSON.")
        yield from literals
    else:
        yield from _literals(scope.markup())


@lru_cache(maxsize=16)
def _literals(text: str) -> list[Literal]:
    """Returns the literals in a text. It is cached, as each Item of a Record asks again, so nothing may edit them."""
    try:
        return literals_in(text)
    except CutOffError:
        raise PageError("The JSON is cut off.") from None
