"""Lines up sequences of siblings, by dynamic programming."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Element

from wiccap_scrapy.analysis.shapes import skeleton
from wiccap_scrapy.infer.boxes import TEXT, Box, overlap
from wiccap_scrapy.infer.grammar import Instance

_MODELS = 3
_WORD = re.compile(r"\w")
_NUMBERED = re.compile(r"\d\d|\d$")


class OutOfBudget(Exception):
    pass


class _Symbol(NamedTuple):
    """All that alignment sees of a box. Sequences with the same symbols are aligned once."""

    kind: tuple[str, ...]
    key: object
    name: str
    features: frozenset[object]


@dataclass(eq=False)
class Column:
    models: list[_Symbol]
    members: list[tuple[int, Box]] = field(default_factory=list)  # With the number of their instance.


class Aligner:
    def __init__(self, recurring: frozenset[str], budget: int) -> None:
        self.recurring = recurring
        self.budget = budget

    def columns(self, instances: Sequence[Instance]) -> list[Column]:
        by_symbols: dict[tuple[_Symbol, ...], list[int]] = {}
        for number, (_, boxes) in enumerate(instances):
            by_symbols.setdefault(tuple(map(self._symbol, boxes)), []).append(number)
        columns: list[Column] = []
        # The fullest go first, so that the others find a place for each of their parts.
        for symbols, numbers in sorted(
            by_symbols.items(), key=lambda entry: (-len(entry[1]) * len(entry[0]) ** 2, entry[1])
        ):
            columns, placed = self._merge(columns, symbols)
            for position, column in enumerate(placed):
                column.members += ((number, instances[number].boxes[position]) for number in numbers)
        for column in columns:
            column.members.sort(key=lambda member: member[0])
        return columns

    def _symbol(self, box: Box) -> _Symbol:
        if box.tag == TEXT:
            name = box.text if box.text in self.recurring or not _WORD.search(box.text or "x") else ""
            return _Symbol(box.kind, None, name, frozenset(skeleton(box.text)))
        name = (box.node.attr("id") or "") if isinstance(box.node, Element) else ""
        return _Symbol(
            box.kind,
            box.key,
            "" if name and _NUMBERED.search(name) else name,
            frozenset() if box.key is not None else box.features(self.recurring),
        )

    def _merge(self, columns: list[Column], symbols: tuple[_Symbol, ...]) -> tuple[list[Column], list[Column]]:
        matched = self._match(columns, symbols)
        # A labelled block is the same one wherever it stands.
        taken = set(matched.values())
        by_key = {
            (c.models[0].kind, c.models[0].key): c
            for i, c in enumerate(columns)
            if i not in taken and c.models[0].key is not None
        }
        merged: list[Column] = []
        placed, copied = [], 0
        for position, symbol in enumerate(symbols):
            if position in matched:
                merged += columns[copied : matched[position] + 1]
                column, copied = merged[-1], matched[position] + 1
                if len(column.models) < _MODELS and symbol not in column.models:
                    column.models.append(symbol)
            elif (symbol.kind, symbol.key) in by_key:
                column = by_key.pop((symbol.kind, symbol.key))
            else:
                merged.append(column := Column([symbol]))
            placed.append(column)
        return merged + columns[copied:], placed

    def _match(self, columns: list[Column], symbols: tuple[_Symbol, ...]) -> dict[int, int]:
        """For each symbol that has one, its column."""
        same = 0
        while same < min(len(columns), len(symbols)) and symbols[same] == columns[same].models[0]:
            same += 1
        same = same if len(columns) == len(symbols) == same or len(symbols) > 30 else 0
        rest, others = symbols[same:], columns[same:]
        self.budget -= len(rest) * len(others)
        if self.budget < 0:
            self.budget += len(rest) * len(others)
            raise OutOfBudget
        best = [[0.0] * (len(others) + 1) for _ in range(len(rest) + 1)]
        for row in reversed(range(len(rest))):
            symbol, here, below = rest[row], best[row], best[row + 1]
            for at in reversed(range(len(others))):
                models = others[at].models
                is_possible = models[0].kind[0] == symbol.kind[0] and models[0].key == symbol.key
                gain = max(_affinity(symbol, model) for model in models) if is_possible else 0
                here[at] = max(below[at], here[at + 1], below[at + 1] + gain if gain > 0.12 else 0)
        matched = {index: index for index in range(same)}
        row = at = 0
        while row < len(rest) and at < len(others):
            models = others[at].models
            is_possible = models[0].kind[0] == rest[row].kind[0] and models[0].key == rest[row].key
            gain = max(_affinity(rest[row], model) for model in models) if is_possible else 0
            if gain > 0.12 and best[row][at] <= best[row + 1][at + 1] + gain + 1e-9:
                matched[same + row] = same + at
                row, at = row + 1, at + 1
            elif best[row][at] == best[row + 1][at]:
                row += 1
            else:
                at += 1
        return matched


@lru_cache(maxsize=200_000)
def _affinity(first: _Symbol, second: _Symbol) -> float:
    if first.key is not None:
        return 2.0
    alike = overlap(first.features, second.features)
    if first.kind[0] == TEXT:
        return 1.0 if first.name and first.name == second.name else 0.4 + 0.2 * alike
    if first.kind[0] in ("td", "th"):
        return 3 + alike  # A row's cells keep their places, even the empty ones.
    by_name = 0.0 if not (first.name and second.name) else 1.0 if first.name == second.name else -0.3
    by_class = (
        0.3 * (len(first.kind) > 1)
        if first.kind == second.kind
        else -0.3
        if len(first.kind) == len(second.kind)
        else -0.1
    )
    return 0.3 + alike * (1 + min(len(first.features), 40) / 20) + by_name + by_class
