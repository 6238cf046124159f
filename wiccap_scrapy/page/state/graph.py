"""Makes decoded values, which may be shared or hold themselves, into documents of a bounded size."""

import typing
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from wiccap_scrapy.page.javascript import Expression, Literal

MAX_VALUES = 2_000_000  # With each shared value counted wherever it is used.
MAX_LEVELS = 200
_CHARACTERS_IN_A_VALUE = 32
_ROOM_FOR_LOOPS = 50_000  # In values. Loops are followed less far if they would take more.
_LEVELS_ROUND_A_LOOP = (6, 3, 1)
# What a reader meets in an encoding that is not as its framework writes it.
DAMAGE = (ValueError, TypeError, LookupError, OverflowError)


@dataclass
class State:
    """What one script or response encodes."""

    documents: list[Literal]
    as_written: Callable[[], list[Literal]] = list  # For a path that goes by the encoding's own layout.
    # A "literal" ranks with the page's other literals. State in "strings" leaves its script's own literals true.
    form: typing.Literal["encoded", "literal", "strings"] = "encoded"

    @cached_property
    def written(self) -> list[Literal]:
        try:
            return self.as_written()
        except (*DAMAGE, RecursionError):
            return []

    @cached_property
    def holders(self) -> dict[str, list[Literal]]:
        """The objects at any depth, by each of their keys. Entries of arrays are left out, as each is one of many."""
        holders = defaultdict(list)
        seen = set()
        pending = [(value, holds_expressions, False) for value, holds_expressions in self.documents]
        for value, holds_expressions, is_entry in pending:
            if not isinstance(value, dict | list) or (id(value), is_entry) in seen:
                continue
            seen.add((id(value), is_entry))
            pending += ((inner, holds_expressions, isinstance(value, list)) for inner in _entries(value))
            if isinstance(value, dict) and not is_entry:
                for key in value:
                    holders[key].append(Literal(value, holds_expressions))
        return dict(holders)


def unresolved(reason: str) -> Expression:
    """Returns a stand-in that is an error for whatever depends on it. `reason` goes on from "This value"."""
    return Expression("", reason=reason)


def refusal(reason: str) -> Literal:
    """Returns a document that makes an error of each search that nothing else answers."""
    return Literal(
        Expression("", is_doubtful=True, reason=f"may be in the page's embedded state, which {reason}"), True
    )


INFINITY = unresolved("is infinite, which JSON can't hold")
TOO_DEEP = refusal(f"nests past the limit of {MAX_LEVELS} levels")
_TOO_LARGE = refusal(f"passes the limit of {MAX_VALUES:,} values once its references are followed")
_LOOP = unresolved("holds itself. Name the parts of it that you need")


def empty_map(keys: Iterable[Any]) -> dict[str, Any] | list[Any]:
    """Returns what stands for a Map: an object if its keys can be an object's, or else a list of pairs."""
    keys = list(keys)
    are_names = all(type(key) in (str, int) for key in keys) and len(set(map(str, keys))) == len(keys)
    return {} if are_names else []


def fill_map(empty: dict[str, Any] | list[Any], pairs: Iterable[Any]) -> Any:
    if isinstance(empty, dict):
        empty.update((str(key), value) for key, value in pairs)
    else:
        empty.extend([key, value] for key, value in pairs)
    return empty


def documents_of(values: list[Any]) -> list[Literal]:
    """Returns a document for each value, with its loops cut. Past a limit, each is a refusal."""
    try:
        loops = _Loops(values)
        for levels in _LEVELS_ROUND_A_LOOP:
            cut = loops.cut(values, levels)
            measures: dict[int, _Measure] = {}
            whole = _measure(cut, measures)
            if cut is values or whole.size <= _ROOM_FOR_LOOPS:
                break
    except RecursionError:
        return [TOO_DEEP] * len(values)
    if whole.levels > MAX_LEVELS or whole.size > MAX_VALUES:
        return [TOO_DEEP if whole.levels > MAX_LEVELS else _TOO_LARGE] * len(values)
    return [Literal(value, _measure(value, measures).holds_expressions) for value in cut]


def _entries(value: dict[str, Any] | list[Any]) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value


class _Loops:
    """Finds the references that lead back to a value that holds them."""

    def __init__(self, top: list[Any]) -> None:
        self.ways_back: set[tuple[int, int]] = set()
        self.has_loop: dict[int, bool | None] = {}  # None while the search is inside that value.
        self.copies: dict[tuple[int, int, int | None], Any] = {}
        self._search(top)

    def _search(self, value: Any) -> None:
        self.has_loop[id(value)] = None
        has_loop = False
        for inner in _entries(value):
            if isinstance(inner, dict | list):
                if id(inner) not in self.has_loop:
                    self._search(inner)
                if self.has_loop[id(inner)] is None:
                    self.ways_back.add((id(value), id(inner)))
                has_loop = has_loop or self.has_loop[id(inner)] is not False
        self.has_loop[id(value)] = has_loop

    def cut(self, value: Any, levels: int, left: int | None = None) -> Any:
        """Returns the value with each loop followed for `levels` more. `left` counts them down, once in a loop."""
        if not self.has_loop.get(id(value)):
            return value
        if left == 0:
            return _LOOP
        key = id(value), levels, left
        if key not in self.copies:
            entries = []
            for inner in _entries(value):
                if left is not None:
                    entries.append(self.cut(inner, levels, left - 1))
                else:
                    entries.append(
                        self.cut(inner, levels, levels if (id(value), id(inner)) in self.ways_back else None)
                    )
            self.copies[key] = dict(zip(value, entries, strict=True)) if isinstance(value, dict) else entries
        return self.copies[key]


class _Measure(NamedTuple):
    size: int
    levels: int
    holds_expressions: bool


def _measure(value: Any, known: dict[int, _Measure]) -> _Measure:
    """Measures a value as if it were written out, in time that goes by its size as it is shared."""
    if not isinstance(value, dict | list):
        characters = value.bit_length() // 3 if isinstance(value, int) else len(value) if isinstance(value, str) else 0
        return _Measure(1 + characters // _CHARACTERS_IN_A_VALUE, 0, isinstance(value, Expression))
    if id(value) not in known:
        size, levels, holds_expressions = 1, 0, False
        if isinstance(value, dict):
            size += sum(map(len, value)) // _CHARACTERS_IN_A_VALUE
        for entry in _entries(value):
            inner = _measure(entry, known)
            size, levels = min(size + inner.size, MAX_VALUES + 1), max(levels, inner.levels)
            holds_expressions = holds_expressions or inner.holds_expressions
        known[id(value)] = _Measure(size, levels + 1, holds_expressions)
    return known[id(value)]
