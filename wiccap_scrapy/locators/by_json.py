"""JMESPath, on a JSON response or on the JSON and JavaScript literals in a scope."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from turbohtml import Element

from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import Data, Scope, SiblingRange, WholePage, Within

_LITERAL_START = re.compile(
    r"""(?:(?:\A|[=(,:>]|\breturn)\s*+|\n[^\S\n]*+)(?=\{\s*["'\w$]+[^{}();]{0,80}:|\[\s*["'{\[\d-])"""
)
# A string or comment that is never closed takes the rest, or each later quote would be tried in turn.
_TOKEN = re.compile(
    r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|`[^`]*+`?|//[^\n]*|/\*.*?(?:\*/|\Z)|[\[\]{}]""", re.DOTALL
)
_PARSE_CALL = re.compile(r"""JSON\.parse\(\s*("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')\s*\)""")
_MAX_BROKEN_LITERALS = 50


class Json:
    def __init__(self, expression: str) -> None:
        import jmespath

        try:
            self.compiled = jmespath.compile(expression)
            _check_references(self.compiled.parsed)
        except (ValueError, RecursionError) as error:
            cause = str(error).splitlines()[0].rstrip(":")
            fix = 'Quote names that hold "@" or "-", as in "@type".'
            raise ValueError(f"{expression!r} is not valid JMESPath ({cause}). {fix}") from None

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        from jmespath.exceptions import JMESPathTypeError

        found: list[Scope] = []
        for document in documents_in(scope):
            try:
                value = self.compiled.search(document)
            except (JMESPathTypeError, TypeError):
                continue  # A function met a missing value: this is not the literal that the rule means.
            except (ValueError, OverflowError, RecursionError) as error:
                raise PageError(f"The JMESPath {self.compiled.expression!r} failed: {error}") from None
            if value is None or value == []:
                continue
            if not every:
                return [Data(scope.page, value)]
            values = value if isinstance(value, list) else [value]
            found += [Data(scope.page, entry) for entry in values if entry is not None]
        return found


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
    if isinstance(scope, Data) and not isinstance(scope.value, str):
        yield scope.value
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
        yield from _literals(scope.source())
    else:
        yield from _literals(scope.markup())


@lru_cache(maxsize=16)
def _literals(text: str) -> list[Any]:
    """Returns the JSON and JavaScript literals in a text. It is cached, as each Item of a Record asks again."""
    import chompjs

    with suppress(ValueError, RecursionError):
        return [_loads(text)]
    literals: list[Any] = []
    for call in _PARSE_CALL.finditer(text):
        with suppress(ValueError, RecursionError):
            literals.append(_loads(chompjs.parse_js_object(f"[{call[1]}]")[0]))
    position, broken = 0, 0
    while (start := _LITERAL_START.search(text, position)) and broken < _MAX_BROKEN_LITERALS:
        end = _end_of_literal(text, start.end())
        if end is None:
            # Reading on would give a part of a cut-off document as if it were the whole.
            if not literals and not text[: start.end()].strip():
                raise PageError("The JSON is cut off.")
            position, broken = start.end() + 1, broken + 1
            continue
        position, literal = end, text[start.end() : end]
        for parse in (_loads, lambda source: chompjs.parse_js_object(source, loader=_loads)):
            with suppress(ValueError, RecursionError):
                literals.append(parse(literal))
                break
    return literals


def _loads(text: str, **_options: Any) -> Any:
    return json.loads(text, strict=False, parse_constant=lambda _: None, parse_float=_finite)


def _finite(text: str) -> float | str:
    """Reads a float. One that is too large stays text, as infinity is not JSON."""
    return number if math.isfinite(number := float(text)) else text


def _end_of_literal(text: str, start: int) -> int | None:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += {"[": 1, "{": 1, "]": -1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    return None
