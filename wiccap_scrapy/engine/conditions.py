"""The language of `where`: its syntax, and what each comparison means."""

import json
import operator
import re
import unicodedata
from collections.abc import Callable
from datetime import date, datetime
from typing import Any, NamedTuple

from wiccap_scrapy.rule.model import TYPED

Test = Callable[[Any], bool]

MAX_QUERY_LENGTH = 4000

_COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_QUOTED = r""""(?:[^"]|"")*+"|'(?:[^']|'')*+'|“[^”]*+”|‘[^’]*+’"""
_NAME = re.compile(rf"\s*+({_QUOTED}|[^=!<>~]++)\s*+(!=|<=|>=|[=<>~])\s*+")
_AND = re.compile(r"\s+and(?:\s+|\Z)|\s*\Z", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_QUOTES = "\"'“‘"
_FORM = (
    """Write it as in: genre=Crime and price<10 and title~"war and peace". The operators are =, !=, <, <=, >, >=, ~."""
)


class Condition(NamedTuple):
    name: str
    operator: str
    value: str


def parse_query(text: str) -> tuple[Condition, ...]:
    if len(text) > MAX_QUERY_LENGTH:
        raise ValueError(f"The query is longer than the limit of {MAX_QUERY_LENGTH:,} characters. Shorten it.")
    conditions = []
    rest = " ".join(text.split())
    while True:
        if not (head := _NAME.match(rest)):
            raise ValueError(f"{f'{rest!r} is not a condition' if rest else 'A condition is missing'}. {_FORM}")
        name, rest = _unquoted(head[1].strip()), rest[head.end() :]
        quoted = re.match(_QUOTED, rest)
        end = _AND.match(rest, quoted.end()) if quoted else _AND.search(rest)
        if end is None or (rest.startswith(tuple(_QUOTES)) and not quoted):
            raise ValueError(f"The value of {name} must end at its closing quote. {_FORM}")
        value = rest[: end.start()]
        if not quoted and re.search(r"\sor\s", value, re.IGNORECASE):
            raise ValueError(f'There is no "or": run one query for each case. If {value!r} is one value, quote it.')
        if not quoted and re.search("[=<>~]", value):
            raise ValueError(f"The value {value!r} holds an operator. If that is meant, quote it. {_FORM}")
        if not _unquoted(value).strip():
            raise ValueError(f"{name}{head[2]} has no value. {_FORM}")
        conditions.append(Condition(name, head[2], _unquoted(value)))
        if not end[0]:
            return tuple(conditions)
        rest = rest[end.end() :]


def compile_test(condition: Condition, kind: str | None) -> Test:
    """Returns the test for an Item whose As is `kind`. A list passes if one value does, and None never does."""
    passes = _typed_test(condition, kind) if kind in TYPED else _text_test(condition)

    def test(value: Any) -> bool:
        return any(map(test, value)) if isinstance(value, list) else value is not None and passes(value)

    return test


def _text_test(condition: Condition) -> Test:
    name, sign, written = condition
    wanted = _folded(written)
    if sign == "~":
        return lambda value: wanted in _folded(value)
    if sign not in ("=", "!="):
        raise ValueError(
            f'{name} is text, and {sign} compares numbers and dates. Give the Item As="Decimal" or "Date".'
        )
    number, squeezed = _number(written), wanted.replace(" ", "")

    def equals(value: Any) -> bool:
        is_number = type(value) in (int, float)  # JSON has numbers of its own.
        return bool(value == number if is_number else _folded(value).replace(" ", "") == squeezed)

    return lambda value: equals(value) == (sign == "=")


def _typed_test(condition: Condition, kind: str) -> Test:
    name, sign, written = condition
    signs = ("=", "!=") if kind == "Boolean" else tuple(_COMPARISONS)
    if sign not in signs:
        raise ValueError(f'{name} has As="{kind}", which {sign} does not apply to. Use one of: {", ".join(signs)}.')
    compare = _COMPARISONS[sign]
    wanted: Any
    if kind == "Boolean":
        wanted, example = {"true": True, "false": False}.get(written.casefold()), "true or false"
    elif kind in ("Date", "DateTime"):
        wanted, example = _moment(written, kind == "DateTime"), "a date such as 2026-03-04"
    else:
        wanted, example = _number(written), "a number such as 1234.5"
    if wanted is None:
        raise ValueError(f'{name} has As="{kind}", so it can\'t be compared with {written!r}. Give {example}.')
    if isinstance(wanted, date):
        return lambda value: compare(*_comparable(datetime.fromisoformat(value), wanted))
    return lambda value: compare(value, wanted)


def _comparable(moment: datetime, wanted: date) -> tuple[date, date]:
    """Returns both in one form. Unless both have a time zone, they are compared as the clock shows them."""
    if not isinstance(wanted, datetime):
        return moment.date(), wanted
    if moment.tzinfo and wanted.tzinfo:
        return moment, wanted
    return moment.replace(tzinfo=None), wanted.replace(tzinfo=None)


def _moment(text: str, may_have_time: bool) -> date | None:
    try:
        if _DAY.fullmatch(text):
            return date.fromisoformat(text)
        return datetime.fromisoformat(text) if may_have_time and _DAY.match(text) else None
    except ValueError:
        return None


def _number(text: str) -> float | None:
    if not _NUMBER.fullmatch(text):
        return None
    return float(text) if "." in text else int(text)


def _folded(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return " ".join(unicodedata.normalize("NFC", text.casefold()).split())


def _unquoted(text: str) -> str:
    return text[1:-1].replace(text[0] * 2, text[0]) if re.fullmatch(_QUOTED, text) else text
