"""Reads the literals in a script without running it. What only running it could tell is marked, never guessed."""

import json
import math
import re
from bisect import bisect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from wiccap_scrapy.patterns import lazy_pattern

OTHER_KEYS = "..."  # In an object, the key of the spread or computed entries, which could have any name.
_UNNAMED = "(...)"  # The same in an outermost object, where no search asks for it.

# A string or comment that is never closed takes the rest, or each later quote would be tried in turn.
_STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?"""
_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_REGEX = r"(?:(?<=[(,=:\[!&|?])|(?<=return))\s*+/(?![/*])(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,500}+/"
_BRACKET = lazy_pattern(rf"{_STRING}|{_COMMENT}|{_REGEX}|[\[\]{{}}]", re.DOTALL)
_TOKEN = lazy_pattern(
    rf"{_STRING}|(?P<comment>{_COMMENT})|{_REGEX}|\.\.\.|\.?\d(?:[eE][+-]\d|[\w.])*+|[\w$]++|\S", re.DOTALL
)
_LITERAL_START = lazy_pattern(
    r"""(?:(?:\A|[=(,:>]|\breturn)\s*+|\n[^\S\n]*+)(?=\{\s*["'\w$]+[^{}();]{0,80}:|\[\s*["'{\[\d-])"""
)
_COMMENTED_OUT = lazy_pattern(r"^[ \t]*+(?://[^\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL | re.MULTILINE)
_BARE_KEY = lazy_pattern(r"([\w@#$][\w@#$. -]{0,80}?)\s*:")  # Wider than JavaScript's, as settings in attributes are.
_ANY_KEY = lazy_pattern(r"""[{,]\s*+["']?([\w@$-]++)["']?\s*+:""")
_PARSE_CALL = lazy_pattern(rf"JSON\.parse\(\s*({_STRING})\s*\)", re.DOTALL)
_PLAIN_CALL = lazy_pattern(rf"(?:new )?[\w$.]+\((?:{_STRING}|[\d\s,.-])*+\)")
_ESCAPE = lazy_pattern(
    r"\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|u\{([\da-fA-F]+)\}|([0-3][0-7]{0,2}|[4-7][0-7]?)|(.))", re.DOTALL
)
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\n": "", "\u2028": "", "\u2029": ""}
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None, "NaN": None}
_DEPTH_CHANGES = {"[": 1, "{": 1, "(": 1, "]": -1, "}": -1, ")": -1}
_MAX_BROKEN_LITERALS = 50


@dataclass(frozen=True)
class Expression:
    """Stands in for a value that a script computes, such as a variable or a call."""

    code: str
    is_doubtful: bool = False  # It may not even be what was sought, as when a search went on into a variable.
    reason: str = ""  # Why it is unknown, if it is a part of embedded state and has no code.

    @property
    def is_plain_call(self) -> bool:
        """Whether all of its data is in its text, as in new Date("2026-02-03")."""
        return not self.is_doubtful and bool(_PLAIN_CALL.fullmatch(self.code))


class CallResult(str):
    """The text that a call in embedded state stands for, such as the date of new Date(0)."""

    code: str

    @classmethod
    def of(cls, text: str, code: str) -> "CallResult":
        result = cls(text)
        result.code = code
        return result


class Literal(NamedTuple):
    value: Any
    holds_expressions: bool = False


class MalformedLiteral(Literal):
    """Has the keys of an object that can't be read, so that a search for one of them is an error and not a miss."""


class CutOffError(ValueError):
    """The text is one literal, and it never ends."""


def literals_in(text: str) -> list[Literal]:
    """Returns the literals in a text: those given to JSON.parse, the others in order, and last any in comments."""
    with suppress(ValueError, RecursionError):
        return [Literal(load_json(text))]
    literals = []
    for call in _PARSE_CALL.finditer(text):
        with suppress(ValueError, RecursionError):
            literals.append(Literal(load_json(_string(call[1]))))
    spans = list(_literal_spans(text, may_be_cut=not literals))
    if len(spans) > 1:
        edges = [edge for comment in _COMMENTED_OUT.finditer(text) for edge in comment.span()]
        spans.sort(key=lambda span: bisect(edges, span[0]) % 2)
    for start, end in spans:
        try:
            literals.append(read_literal(text[start:end]))
        except (ValueError, RecursionError):
            literals += _unreadable(text[start:end])
    return literals


def _unreadable(source: str) -> list[Literal]:
    if not source.startswith("{"):
        return []
    unknown = Expression(source[:300], is_doubtful=True)
    return [MalformedLiteral(dict.fromkeys(_ANY_KEY.findall(source), unknown), holds_expressions=True)]


def read_literal(source: str) -> Literal:
    """Reads one object or array. Raises ValueError if it is neither JSON nor JavaScript."""
    with suppress(ValueError):
        return Literal(load_json(source))
    parser = Parser(source)
    value = parser.operand()
    # Scripts are full of outermost literals with a spread, and a key that none of them names is simply absent.
    if isinstance(value, Expression):
        raise ValueError("The positions of its entries are not known.")
    if isinstance(value, dict) and isinstance(value.get(OTHER_KEYS), Expression):
        value[_UNNAMED] = value.pop(OTHER_KEYS)
    return Literal(value, parser.met_expression)


def expression_in(value: Any) -> Expression | None:
    """Returns an Expression that the value is or holds."""
    pending = [value]
    while pending:
        inner = pending.pop()
        if isinstance(inner, Expression):
            return inner
        if isinstance(inner, dict | list):
            pending.extend(inner.values() if isinstance(inner, dict) else inner)
    return None


def _literal_spans(text: str, may_be_cut: bool) -> Iterator[tuple[int, int]]:
    position, broken = 0, 0
    while (start := _LITERAL_START.search(text, position)) and broken < _MAX_BROKEN_LITERALS:
        if end := _end_of_literal(text, start.end()):
            position = end
            yield start.end(), end
        elif may_be_cut and not text[: start.end()].strip():
            raise CutOffError  # Reading on would give a part of the document as if it were the whole.
        else:
            if not broken:
                yield start.end(), len(text)
            position, broken = start.end() + 1, broken + 1


def _end_of_literal(text: str, start: int) -> int | None:
    depth = 0
    for token in _BRACKET.finditer(text, start):
        depth += _DEPTH_CHANGES.get(token[0], 0)
        if depth == 0:
            return token.end()
    return None


class Parser:
    """Reads values by recursive descent. A method raises ValueError where the source is not what it reads."""

    value_ends: tuple[str, ...] = (",", "]", "}")

    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = [token for token in _TOKEN.finditer(source) if not token["comment"]]
        self.position = 0
        self.met_expression = False

    def operand(self) -> Any:
        token = self.take()
        if token == "{":
            return self._object()
        if token == "[":
            return self._array()
        if token in _CONSTANTS:
            return _CONSTANTS[token]
        if token in ("!", "-", "+", "void"):
            return _apply(token, self.operand())
        if token == "JSON" and (call := _PARSE_CALL.match(self.source, self.tokens[self.position - 1].start())):
            self.position += 5  # The rest of the call.
            return load_json(_string(call[1]))
        return _string(token) if token[0] in "\"'`" else _number(token)

    def value(self) -> Any:
        start = self.position
        with suppress(ValueError, OverflowError):
            value = self.operand()
            while isinstance(value, str) and self.accept("+"):
                value += _string(self.take())
            if self.peek() in self.value_ends:
                return value
        return self._expression(start)

    def _expression(self, start: int, is_doubtful: bool = False) -> Expression:
        """Passes over all from the token at `start` to the end of its entry."""
        self.position, depth = start, 0
        while depth or self.peek() not in self.value_ends:
            depth += _DEPTH_CHANGES.get(self.take(), 0)
        if self.position == start:
            raise ValueError("A value is missing.")
        self.met_expression = True
        code = self.source[self.tokens[start].start() : self.tokens[self.position - 1].end()]
        return Expression(code.strip(), is_doubtful)

    def _array(self) -> list[Any] | Expression:
        entries, spread = [], None
        while not self.accept("]"):
            if self.peek() == "...":
                spread = self._expression(self.position)
            else:
                entries.append(None if self.peek() == "," else self.value())
            self.accept(",")
        return spread or entries

    def _object(self) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        while not self.accept("}"):
            start, key = self.position, self.take()
            if key in ("...", "["):  # It may replace any entry before it.
                entries = dict.fromkeys([*entries, OTHER_KEYS], self._expression(start, is_doubtful=True))
            elif self.accept(":"):
                entries[_key(key)] = self.value()
            elif bare := _BARE_KEY.match(self.source, self.tokens[start].start()):
                while not self.accept(":"):
                    self.take()
                entries[bare[1]] = self.value()
            else:  # A method, a getter, or a variable that gives the entry its name.
                name = self.peek() if key in ("get", "set", "async") and self.peek().isidentifier() else key
                entries[_key(name)] = self._expression(start, is_doubtful=True)
            self.accept(",")
        return entries

    def peek(self) -> str:
        if self.position >= len(self.tokens):
            raise ValueError("The literal never ends.")
        return self.tokens[self.position][0]

    def take(self) -> str:
        token = self.peek()
        self.position += 1
        return token

    def accept(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())


def _apply(operator: str, operand: Any) -> Any:
    if operator == "void":
        return None
    if operator == "!" and isinstance(operand, int | float | list | dict | None):
        return operand in (0, None)
    if operator in "+-" and type(operand) in (int, float):
        return -operand if operator == "-" else operand
    raise ValueError("It takes JavaScript's conversions.")


def _key(token: str) -> str:
    if token[0] in "\"'":
        return _string(token)
    with suppress(ValueError):
        return str(_number(token)).removesuffix(".0")
    return token


def _string(token: str) -> str:
    if token[0] not in "\"'`" or (token[0] == "`" and "${" in _ESCAPE.sub(" ", token)):
        raise ValueError("It is not a plain string.")
    if "\\" not in token:
        return token[1:-1]
    halves = _ESCAPE.sub(_unescape, token[1:-1])  # An emoji is written as two escapes.
    return halves.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def _unescape(escape: re.Match[str]) -> str:
    byte, unit, point, octal, character = escape.groups()
    if character in ("x", "u") or len(point or "") > 6:
        raise ValueError("The escape is not valid.")
    if character:
        return _ESCAPED.get(character, character)
    return chr(int(octal, 8) if octal else int(byte or unit or point, 16))


def _number(token: str) -> int | float:
    if token[0] not in ".0123456789":
        raise ValueError("It is not a number.")
    if re.fullmatch(r"0\d+", token):
        return int(token, 10 if "8" in token or "9" in token else 8)
    with suppress(ValueError):
        return int(token.removesuffix("n"), 0)
    if not math.isfinite(number := float(token)):
        raise ValueError("Infinity is not JSON.")
    return number


def load_json(text: str) -> Any:
    return json.loads(text, strict=False, parse_constant=_not_a_number, parse_float=_finite)


def _not_a_number(constant: str) -> None:
    if constant != "NaN":
        raise ValueError("Infinity is not JSON.")


def _finite(text: str) -> float | str:
    """Reads a float. One that is too large stays text, as infinity is not JSON."""
    return number if math.isfinite(number := float(text)) else text
