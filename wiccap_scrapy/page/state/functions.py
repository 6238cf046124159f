"""Reads the state of Nuxt 2 and of SvelteKit's pages: JavaScript, in which a function names shared values."""

import re
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from wiccap_scrapy.page.javascript import CallResult, Expression, Parser, literals_in
from wiccap_scrapy.page.state.graph import DAMAGE, MAX_VALUES, TOO_DEEP, State, documents_of, empty_map, fill_map

_START = re.compile(
    r"""__NUXT__\s*=\s*(?=\(\s*function\b)
    | __NUXT_JSONP__\(\s*"[^"]*",\s*(?=\(\s*function\b)
    | \A\s*(?=\(function\([\w$,]*\)\{(?:return\ ?\{|[\w$]+[.\[]))
    | \bconst\ data\ =\ (?=\[)
    | \.start\(\w+,\ ?\w+,\ ?(?=\{)""",
    re.VERBOSE,
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def script_state(text: str) -> State | None:
    """Returns the state in a script, or None if it does more than build values."""
    if not (start := _START.search(text)):
        return None
    try:
        value = _StateParser(text[start.end() :]).operand()
    except DAMAGE:
        return None
    except RecursionError:
        return State([TOO_DEEP])
    parts = value.get("data") if isinstance(value, dict) else value  # One for each layout, and one for the page.
    nodes = [part for part in parts if isinstance(part, dict)] if isinstance(parts, list) else []

    as_written = partial(literals_in, text)
    if isinstance(value, list):
        return State(documents_of([*nodes, value]), as_written, form="literal")
    return State(documents_of([value, *reversed(nodes)]), as_written, form="literal")


class _StateParser(Parser):
    """Reads literals, and also the few calls and statements with which devalue builds a value."""

    value_ends = (*Parser.value_ends, ")", ";")

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.variables: dict[str, Any] = {}
        self.room = MAX_VALUES  # For arrays that only state their length.

    def operand(self) -> Any:
        token = self.peek()
        if token in self.variables:
            return self.variables[self.take()]
        if token == "(":
            return self._function()
        if token in ("new", "Array", "BigInt", "Object"):
            return self._built()
        value = super().operand()
        if token == "{" and value.get("__proto__", True) is None:
            del value["__proto__"]
        return value

    def _function(self) -> Any:
        self._expect("(", "function", "(")
        names = []
        while not self.accept(")"):
            names.append(self.take())
            self.accept(",")
        self._expect("{")
        body, depth = self.position, 1
        while depth:
            depth += {"{": 1, "}": -1}.get(self.take(), 0)
        is_closed = self.accept(")")
        arguments = self._arguments()
        if not is_closed:
            self._expect(")")
        end, outer = self.position, self.variables
        self.position = body
        self.variables = outer | dict.fromkeys(names) | dict(zip(names, arguments, strict=False))
        try:
            while not self.accept("return"):
                self._statement()
            value = self.operand()
            self.accept(";")
            self._expect("}")
        finally:
            self.variables = outer
        self.position = end
        return value

    def _statement(self) -> None:
        if self.accept("let") or self.accept("var") or self.accept("const"):
            name = self.take()
            self._expect("=")
            self.variables[name] = self.value()
        else:
            target = self.variables.get(self.take())
            while self.peek() != ";":
                self._change(target)
        self._expect(";")

    def _change(self, target: Any) -> None:
        if self.accept("."):
            key = self.take()
        else:
            self._expect("[")
            key = self.value()
            self._expect("]")
        if self.accept("="):
            self._assign(target, key, self.value())
        elif key == "add" and isinstance(target, list):
            target += self._arguments()
        elif key == "set":
            name, value = self._arguments()
            if not isinstance(target, dict) or type(name) not in (str, int):
                raise ValueError("The key can't be an object's.")
            target[str(name)] = value
        else:
            raise ValueError("It is not a statement that builds a value.")

    def _assign(self, target: Any, key: Any, value: Any) -> None:
        if isinstance(target, dict) and type(key) in (str, int):
            target[str(key)] = value
        elif isinstance(target, list) and type(key) is int and key >= 0:
            target += self._holes(key + 1 - len(target))
            target[key] = value
        else:
            raise ValueError("It is not an object or an array.")

    def _built(self) -> Any:
        start = self.tokens[self.position].start()
        self.accept("new")
        name = self.take()
        if self.accept("."):
            name += f".{self.take()}"
        arguments = self._arguments() if self.peek() == "(" else []
        code = self.source[start : self.tokens[self.position - 1].end()]
        match name, arguments:
            case "Date", [int(milliseconds)] if abs(milliseconds) < 6e13:
                moment = _EPOCH + timedelta(milliseconds=milliseconds)
                return CallResult.of(moment.isoformat(timespec="milliseconds").replace("+00:00", "Z"), code)
            case "URL" | "URLSearchParams", [str(text)]:
                return CallResult.of(text, code)
            case "Array", [int(length)]:
                return self._holes(length)
            case "Set", [] | [list()]:
                return list(*arguments)
            case "Map", []:
                return {}
            case "Map", [list(pairs)] if all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
                return fill_map(empty_map(key for key, _ in pairs), pairs)
            case "Object.create", [None]:
                return {}
            case "Object.create", [None, dict(fields)] if all(isinstance(each, dict) for each in fields.values()):
                return {key: field.get("value") for key, field in fields.items()}
        return Expression(code)

    def _holes(self, count: int) -> list[Any]:
        if count > self.room:
            raise ValueError("The array is too long.")
        self.room -= max(count, 0)
        return [None] * count

    def _arguments(self) -> list[Any]:
        self._expect("(")
        arguments = []
        while not self.accept(")"):
            arguments.append(self.value())
            self.accept(",")
        return arguments

    def _expect(self, *tokens: str) -> None:
        if not all(map(self.accept, tokens)):
            raise ValueError("It is not a function that builds a value.")
