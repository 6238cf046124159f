"""Scopes of one kind, side by side: their places line up in columns."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from turbohtml import Element

from wiccap_scrapy.induction.surface import Surface, compact
from wiccap_scrapy.page.scopes import Data, Scope
from wiccap_scrapy.page.tables import Grid
from wiccap_scrapy.repair.data_places import data_places
from wiccap_scrapy.repair.places import Place, PlaceFinder
from wiccap_scrapy.repair.words import Words

Column: TypeAlias = Mapping[int, Place]  # By the number of the scope.


class Sheet:
    def __init__(self, scopes: Sequence[Scope], known_labels: Iterable[str] = ()) -> None:
        self.scopes = scopes
        self.known_labels = known_labels

    @cached_property
    def surfaces(self) -> list[Surface]:
        return [Surface(scope) for scope in self.scopes]

    @cached_property
    def places(self) -> list[list[Place]]:
        if self.is_data:
            return self.data_places
        counts = Counter(piece for surface in self.surfaces for piece in surface.piece_set)
        fixed = {piece for piece, count in counts.items() if count > 1 and 2 * count >= len(self.scopes)}
        fixed.update(compact(label) + colon for label in self.known_labels for colon in ("", ":"))
        grids: dict[Element, Grid] = {}
        return [PlaceFinder(surface, fixed, grids).places() for surface in self.surfaces]

    @property
    def is_data(self) -> bool:
        return any(
            not isinstance(scope.value, str) if isinstance(scope, Data) else scope.page.kind == "json"
            for scope in self.scopes[:1]
        )

    @cached_property
    def data_places(self) -> list[list[Place]]:
        return [data_places(scope) for scope in self.scopes]

    @cached_property
    def columns(self) -> list[Column]:
        return _line_up(self.places)

    @cached_property
    def data_columns(self) -> list[Column]:
        return [] if self.is_data else _line_up(self.data_places)

    def labels(self) -> Iterable[str]:
        yield from (place.label.text for places in self.places for place in places if place.label.is_marked)


def _line_up(rows: Sequence[Sequence[Place]]) -> list[Column]:
    """By label where there is one, and else by the way down to the place."""
    columns: dict[object, dict[int, Place]] = defaultdict(dict)
    for number, places in enumerate(rows):
        seen = Counter[object]()
        for place in places:
            is_labelled = place.label.is_marked and place.json is None
            kind = (place.label.key if is_labelled else place.json or place.path, place.attribute, place.is_after_colon)
            seen[kind] += 1
            columns[kind, seen[kind]][number] = place
    return list(columns.values())


@dataclass(frozen=True)
class Sides:
    """What one node searched before the redesign, and what it searches now."""

    old: Sheet
    new: Sheet
    pairs: Mapping[int, int]  # From an old scope to the new one that stands for the same thing.

    @classmethod
    def of(cls, olds: Sequence[Scope], news: Sequence[Scope], pairs: Mapping[int, int]) -> "Sides":
        old = Sheet(olds)
        return cls(old, Sheet(news, old.labels()), pairs)

    @cached_property
    def words(self) -> Words:
        rows = [*self.old.places, *self.new.places]
        return Words((place.text for places in rows for place in places if not place.attribute), len(rows))
