"""Lines up sequences of siblings, by dynamic programming."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Element

from wiccap_scrapy.analysis.shapes import skeleton
from wiccap_scrapy.analysis.signatures import Signature, overlap
from wiccap_scrapy.infer.boxes import TEXT, Box, Shape
from wiccap_scrapy.infer.grammar import Instance

_MODELS = 3
_MIN_AFFINITY = 0.12
# The scores of the alignment, as in any edit distance.
_SAME_KEY = 2.0
_SAME_NAME = 1.0
_ANY_TEXT = 0.4
_SAME_FORM = 0.2
_SAME_TAG = 0.3
_SAME_CLASS = 0.3
_MISMATCH = -0.3  # Of ids or classes. It cancels what the tag gives.
_ONE_HAS_NO_CLASS = -0.1
_WORD = re.compile(r"\w")
_NUMBERED = re.compile(r"\d\d|\d$")


class OutOfBudget(Exception):
    pass


class _Symbol(NamedTuple):
    """All that alignment sees of a box. Sequences with the same symbols are aligned once."""

    signature: Signature
    key: object
    name: str
    features: Shape


@dataclass(eq=False)
class Column:
    models: list[_Symbol]
    members: list[tuple[int, Box]] = field(default_factory=list)  # With the number of their instance.


class SiblingAlignment:
    """Lines up instances in columns, until it has filled `budget` cells."""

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
            return _Symbol(box.signature, None, name, frozenset(skeleton(box.text)))
        name = (box.node.attr("id") or "") if isinstance(box.node, Element) else ""
        features = box.features(self.recurring) if box.key is None else frozenset()
        return _Symbol(box.signature, box.key, "" if _NUMBERED.search(name) else name, features)

    def _merge(self, columns: list[Column], symbols: tuple[_Symbol, ...]) -> tuple[list[Column], list[Column]]:
        """The columns with new ones for the symbols that match none, and the column of each symbol."""
        matched = self._match(columns, symbols)
        # A labelled block is the same one wherever it stands.
        taken = set(matched.values())
        by_key = {
            (c.models[0].signature, c.models[0].key): c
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
            elif (symbol.signature, symbol.key) in by_key:
                column = by_key.pop((symbol.signature, symbol.key))
            else:
                merged.append(column := Column([symbol]))
            placed.append(column)
        return merged + columns[copied:], placed

    def _match(self, columns: list[Column], symbols: tuple[_Symbol, ...]) -> dict[int, int]:
        """The number of the column of each symbol that has one, by the symbol's position."""
        same = 0
        while same < min(len(columns), len(symbols)) and symbols[same] == columns[same].models[0]:
            same += 1
        # An equal start is taken as matched only where that is certain, or saves much work.
        if len(symbols) <= 30 and not len(columns) == len(symbols) == same:
            same = 0
        cells = (len(symbols) - same) * (len(columns) - same)
        if cells > self.budget:
            raise OutOfBudget
        self.budget -= cells
        gains = [[_gain(symbol, column) for column in columns[same:]] for symbol in symbols[same:]]
        return {index: index for index in range(same)} | {same + row: same + at for row, at in _best_pairs(gains)}


def _best_pairs(gains: list[list[float]]) -> Iterator[tuple[int, int]]:
    """Yields the rows and columns, both in rising order, whose gains have the highest sum."""
    height, width = len(gains), len(gains[0]) if gains else 0
    best = [[0.0] * (width + 1) for _ in range(height + 1)]
    for row in reversed(range(height)):
        for at in reversed(range(width)):
            best[row][at] = max(best[row + 1][at], best[row][at + 1], best[row + 1][at + 1] + gains[row][at])
    row = at = 0
    while row < height and at < width:
        if gains[row][at] and best[row][at] <= best[row + 1][at + 1] + gains[row][at] + 1e-9:
            yield row, at
            row, at = row + 1, at + 1
        elif best[row][at] == best[row + 1][at]:
            row += 1
        else:
            at += 1


def _gain(symbol: _Symbol, column: Column) -> float:
    """What it is worth to put a symbol in a column, or 0 if it doesn't belong there."""
    if column.models[0].signature[0] != symbol.signature[0] or column.models[0].key != symbol.key:
        return 0
    gain = max(_affinity(symbol, model) for model in column.models)
    return gain if gain > _MIN_AFFINITY else 0


@lru_cache(maxsize=200_000)
def _affinity(first: _Symbol, second: _Symbol) -> float:
    """How strongly two symbols of one tag and one key belong together."""
    if first.key is not None:
        return _SAME_KEY
    similarity = overlap(first.features, second.features)
    if first.signature[0] == TEXT:
        return _SAME_NAME if first.name and first.name == second.name else _ANY_TEXT + _SAME_FORM * similarity
    if first.signature[0] in ("td", "th"):
        return 3 + similarity  # A row's cells keep their places, even the empty ones.
    by_shape = similarity * (1 + min(len(first.features), 40) / 20)
    by_id = by_class = 0.0
    if first.name and second.name:
        by_id = _SAME_NAME if first.name == second.name else _MISMATCH
    if len(first.signature) != len(second.signature):
        by_class = _ONE_HAS_NO_CLASS
    elif len(first.signature) > 1:
        by_class = _SAME_CLASS if first.signature == second.signature else _MISMATCH
    return _SAME_TAG + by_shape + by_id + by_class
