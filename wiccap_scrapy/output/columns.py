"""The type of an Item's values, and how a value goes into a column of that type. All typed outputs share this."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import StrEnum, auto
from typing import Any, NamedTuple

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.output.spool import encode_json
from wiccap_scrapy.phrases import clipped, counted
from wiccap_scrapy.problems import Code, Problem

EXTRA = "_extra"  # The column for the values that no other column can hold.
MAX_ADDED_COLUMNS = 1000  # For the fields that pipelines add. Further ones go to EXTRA.
SURROGATES = re.compile("[\ud800-\udfff]")  # Halves of pairs, which a site's JSON can hold and UTF-8 can't.

_INT64 = range(-(2**63), 2**63)
_EXACT_IN_FLOAT = range(-(2**53), 2**53 + 1)
_SPELLED_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")  # As the tree has a pipeline's Decimal.


class Kind(StrEnum):
    """What a column holds. Databases store the values, so a released one is never renamed."""

    TEXT = auto()
    INTEGER = auto()
    DECIMAL = auto()
    NUMBER = auto()  # Either of the two.
    BOOLEAN = auto()
    DATE = auto()
    LOCAL_TIME = auto()
    ZONED_TIME = auto()
    TIME = auto()  # Either of the two.
    JSON = auto()


_DECLARED: dict[str | None, Kind] = {
    "Integer": Kind.INTEGER,
    "Decimal": Kind.DECIMAL,
    "Price": Kind.DECIMAL,
    "Boolean": Kind.BOOLEAN,
    "Date": Kind.DATE,
    "DateTime": Kind.TIME,
}


class ColumnType(NamedTuple):
    kind: Kind | None = None  # None if the rule doesn't say, so that the values decide.
    is_list: bool = False


def column_type(nodes: Iterable[NodePlan]) -> ColumnType:
    """Returns the type that the rule gives a column, which these nodes fill. If they disagree, it gives none."""
    types = {
        ColumnType(_DECLARED.get(node.node.convert_to), node.repeats) if node.is_item else ColumnType(Kind.JSON)
        for node in nodes
    }
    return types.pop() if len(types) == 1 else ColumnType()


class Survey:
    """Sees all values of a column, and settles what its type leaves open."""

    def __init__(self, declared: ColumnType) -> None:
        self.declared = declared
        self._seen: set[Kind] = set()
        self._has_long_integer = self._has_list = self._has_single = False

    def see(self, value: Any) -> None:
        if isinstance(value, list):
            self._has_list = True
        elif value is not None:
            self._has_single = True
        if self.declared.kind not in (None, Kind.TIME):
            return
        for each in value if self.declared.is_list and isinstance(value, list) else (value,):
            if each is None:
                continue
            if self.declared.kind is None:
                self._seen.add(_kind_of(each))
                self._has_long_integer |= isinstance(each, int) and each not in _EXACT_IN_FLOAT
            else:
                with suppress(ValueError):
                    self._seen.add(Kind.ZONED_TIME if fitted(Kind.TIME, each).tzinfo else Kind.LOCAL_TIME)

    @property
    def is_settled(self) -> bool:
        """Whether the kind rests on the rule or on a value, and is no mere default."""
        return bool(self._seen) or self.declared.kind not in (None, Kind.TIME)

    @property
    def is_list(self) -> bool:
        """Whether the rule gives lists, unless a loader or a pipeline has made one value of each."""
        return self.declared.is_list and (self._has_list or not self._has_single)

    @property
    def has_only_numbers(self) -> bool:
        return bool(self._seen) and self._seen <= {Kind.INTEGER, Kind.DECIMAL}

    @property
    def mixes_zones(self) -> bool:
        return self._seen == {Kind.LOCAL_TIME, Kind.ZONED_TIME}

    @property
    def kind(self) -> Kind:
        declared, seen = self.declared.kind, self._seen
        if len(seen) == 1:
            return next(iter(seen))
        if not seen:
            return Kind.LOCAL_TIME if declared is Kind.TIME else declared or Kind.TEXT
        if self.has_only_numbers and not self._has_long_integer:
            return Kind.DECIMAL
        return Kind.JSON if Kind.JSON in seen else Kind.TEXT


def _kind_of(value: Any) -> Kind:
    if isinstance(value, bool):
        return Kind.BOOLEAN
    if isinstance(value, int):
        return Kind.INTEGER if value in _INT64 else Kind.TEXT
    if isinstance(value, float):
        return Kind.DECIMAL
    return Kind.TEXT if isinstance(value, str) else Kind.JSON


def as_json_text(value: Any) -> str:
    return encode_json(json.dumps(value, ensure_ascii=False)).decode()


def fitted(kind: Kind, value: Any) -> Any:
    """Returns a value of the tree as a column of this kind holds it. Raises ValueError if that would change it."""
    if value is None:
        return None
    if kind is Kind.TEXT and isinstance(value, str):
        return value
    if kind in (Kind.TEXT, Kind.JSON):
        return as_json_text(value)
    if kind is Kind.BOOLEAN:
        if not isinstance(value, bool):
            raise ValueError(value)
        return value
    try:
        return _number(kind, value) if kind in (Kind.INTEGER, Kind.DECIMAL, Kind.NUMBER) else _time(kind, value)
    except (TypeError, ArithmeticError):
        raise ValueError(value) from None


def _number(kind: Kind, value: Any) -> int | float:
    if isinstance(value, float) and kind is not Kind.INTEGER:
        return value
    if type(value) not in (int, float) and not _SPELLED_NUMBER.fullmatch(value):
        raise ValueError(value)
    exact = Decimal(str(value))
    if kind is not Kind.DECIMAL and exact == int(exact) and int(exact) in _INT64:
        return int(exact)
    if kind is Kind.INTEGER or Decimal(repr(float(exact))) != exact:
        raise ValueError(value)
    return float(exact)


def _time(kind: Kind, value: Any) -> date:
    if kind is Kind.DATE:
        return date.fromisoformat(value)
    moment = datetime.fromisoformat(value)
    if kind is Kind.TIME:
        return moment
    if bool(moment.tzinfo) != (kind is Kind.ZONED_TIME):
        raise ValueError(value)
    return moment.astimezone(UTC) if moment.tzinfo else moment


class Fitter:
    """Fits values to their columns. One that would be changed goes to its row's `_extra`, and is warned of."""

    def __init__(self, forbidden: re.Pattern[str] = SURROGATES) -> None:
        self._forbidden = forbidden
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def cell(self, name: str, type_: ColumnType, value: Any, extra: dict[str, Any]) -> Any:
        """Returns what the column gets. If that is not exactly the value, the value is added to `extra`."""
        kind = type_.kind or Kind.TEXT
        if value is None:
            return None
        cell, is_exact = None, False
        with suppress(ValueError):
            if kind is Kind.JSON and not type_.is_list:
                cleaned = self._cleaned(value)
                cell, is_exact = fitted(kind, cleaned), cleaned == value
            elif isinstance(value, list) or not type_.is_list:
                exact = [fitted(kind, each) for each in value] if type_.is_list else fitted(kind, value)
                cell = self._cleaned(exact)
                is_exact = cell is exact or cell == exact
        if not is_exact:
            extra[name] = value
            self._counts[name] += 1
            self._examples.setdefault(name, clipped(as_json_text(value), 60))
        return cell

    def warnings(self, output: str) -> list[Problem]:
        return [
            Problem(
                Code.VALUE_SET_ASIDE,
                f"In {output}, the column {name} can't hold {counted(count, 'value')} exactly, such as "
                f"{self._examples[name]}. Each is in its row's {EXTRA}.",
            )
            for name, count in self._counts.items()
        ]

    def _cleaned(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._forbidden.sub("\ufffd", value)
        if isinstance(value, list):
            return list(map(self._cleaned, value))
        if isinstance(value, dict):
            return {self._cleaned(name): self._cleaned(entry) for name, entry in value.items()}
        return value
