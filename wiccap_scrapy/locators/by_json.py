"""JMESPath, on a JSON response or on the JSON, JavaScript literals and embedded state in a scope."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from turbohtml import Element

from wiccap_scrapy.page.javascript import (
    CallResult,
    CutOffError,
    Expression,
    Literal,
    MalformedLiteral,
    expression_in,
    literals_in,
)
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import Data, Scope, SiblingRange, WholePage, Within
from wiccap_scrapy.page.state import state_in, states_of_scripts

if TYPE_CHECKING:
    from wiccap_scrapy.page.state.graph import State

_STARTS_WITH_CHILD = frozenset(
    {"subexpression", "index_expression", "projection", "value_projection", "filter_projection", "flatten", "pipe"}
    | {"function_expression", "or_expression"}
)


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
        states: list[State] = []
        found, in_doubt = self._find_in(_literals_of(scope, states), scope, every)
        if states and not found:
            return self._find_in_state(states, scope, every) or in_doubt
        return found or in_doubt

    def _find_in_state(self, states: "list[State]", scope: Scope, every: bool) -> list[Scope]:
        key = _first_key(self.compiled.parsed)
        found, in_doubt = self._find_in(_distinct(_decoded(states), key), scope, every)
        tops = (top for state in states for top, _ in state.documents)
        found = found or self._find_as_written(states, scope, every)
        # A key that is at the top with no value is not to be filled from a namesake further down.
        if key and not found and not any(isinstance(top, dict) and key in top for top in tops):
            found = self._find_deeper(key, states, scope, every)
        return found or in_doubt

    def _find_as_written(self, states: "list[State]", scope: Scope, every: bool) -> list[Scope]:
        literals = (literal for state in states for literal in state.written)
        known = (literal for literal in literals if not expression_in(self._search(literal)))
        return self._find_in(known, scope, every)[0]

    def _find_deeper(self, key: str, states: "list[State]", scope: Scope, every: bool) -> list[Scope]:
        """Searches from each object that has the key. They must agree, as nothing says which is meant."""
        holders = [holder for state in states for holder in state.holders.get(key, ())]
        results = [self._search(holder) for holder in holders]
        # Nuxt repeats each key of its data, with null, in a later object of errors.
        if any(result not in (results[0], None) for result in results):
            reason = f"is not clear: {len(holders):,} objects in the page's state have {key!r}. Add the keys before it"
            return [Data(scope.page, Expression("", reason=reason))]
        found, in_doubt = self._find_in(holders[:1], scope, every)
        return found or in_doubt

    def _find_in(self, literals: Iterable[Literal], scope: Scope, every: bool) -> tuple[list[Scope], list[Scope]]:
        """Returns the matches, and a match in doubt, which is an error only if nothing else has a result."""
        found: list[Scope] = []
        in_doubt: list[Scope] = []
        for literal in literals:
            value = self._search(literal)
            if value is None or value == []:
                continue
            if literal.holds_expressions:
                scope.page.has_expressions = True
            values = value if isinstance(value, list) else [value]
            if literal.holds_expressions and all(isinstance(each, Expression) and each.is_doubtful for each in values):
                in_doubt.append(Data(scope.page, values[0]))
            elif not every:
                return [self._match(scope, value)], []
            else:
                found += [self._match(scope, entry) for entry in values if entry is not None]
        return found, in_doubt[:1]

    def _match(self, scope: Scope, value: Any) -> Data:
        if isinstance(value, CallResult):
            return Data(scope.page, value.code if self.shows_calls else str(value))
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


def _first_key(part: Any) -> str | None:
    """Returns the key with which a parsed JMESPath starts, if it starts with one."""
    while part["type"] in _STARTS_WITH_CHILD and part["children"]:
        part = part["children"][0]
    return part["value"] if part["type"] == "field" else None


def _distinct(documents: list[Literal], key: str | None) -> Iterator[Literal]:
    """Leaves out each document that has the very object under the key that an earlier one has, as components share."""
    seen = set()
    for document in documents:
        held = document.value.get(key) if isinstance(document.value, dict) else None
        if not isinstance(held, dict | list) or id(held) not in seen:
            seen.add(id(held))
            yield document


def documents_in(scope: Scope) -> Iterator[Any]:
    """Yields the data that Json searches in a scope, with None for each value that is not known."""
    states: list[State] = []
    literals = list(_literals_of(scope, states))
    for value, holds_expressions in literals + _decoded(states):
        yield json.loads(json.dumps(value, default=lambda _: None)) if holds_expressions else value


def _literals_of(scope: Scope, states: "list[State]") -> Iterator[Literal]:
    """Yields the literals of a scope, and adds to `states` the embedded state that it passes."""
    if isinstance(scope, Data) and not isinstance(scope.value, str):
        yield Literal(scope.value, scope.page.has_expressions)
    elif isinstance(scope, Within | SiblingRange) and scope.page.kind == "html":
        nodes = scope.nodes if isinstance(scope, SiblingRange) else [scope.node]
        own = [node for node in nodes if isinstance(node, Element) and node.tag == "script"]
        scripts = own + [script for node in nodes for script in node.select("script")]
        scripts.sort(key=lambda script: "json" not in (script.attr("type") or ""))
        if scripts:
            encoded = states_of_scripts(scope.page)
            for script in scripts:
                yield from _read(script.text, encoded.get(script), states)
        else:
            text = scope.source() if isinstance(scope, WholePage) else scope.text()
            yield from _read(text, state_in(text), states)
    elif isinstance(scope, WholePage):
        text = scope.source()
        literals = _read(text, state_in(text, is_payload="_payload.json" in scope.page.url), states)
        if (
            not states
            and all(isinstance(each, MalformedLiteral) for each in literals)
            and text.lstrip().startswith("{")
        ):
            raise PageError("The page is not valid JSON.")
        yield from literals
    else:
        text = scope.markup()
        yield from _read(text, state_in(text), states)


def _read(text: str, state: "State | None", states: "list[State]") -> list[Literal]:
    if state is None:
        return _literals(text)
    states.append(state)
    if state.form == "strings":
        return _literals(text)
    return state.documents if state.form == "literal" else []


def _decoded(states: "list[State]") -> list[Literal]:
    return [document for state in states if state.form != "literal" for document in state.documents]


@lru_cache(maxsize=16)
def _literals(text: str) -> list[Literal]:
    """Returns the literals in a text. It is cached, as each Item of a Record asks again, so nothing may edit them."""
    try:
        return literals_in(text)
    except CutOffError:
        raise PageError("The JSON is cut off.") from None
