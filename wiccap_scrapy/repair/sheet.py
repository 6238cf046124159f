"""Scopes of one kind, side by side: their places line up in columns."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from turbohtml import Element

from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.page.scopes import Data, Scope
from wiccap_scrapy.page.tables import Grid
from wiccap_scrapy.repair.data_places import data_places
from wiccap_scrapy.repair.places import Place, tags_of
from wiccap_scrapy.repair.text_places import PlaceFinder
from wiccap_scrapy.repair.words import Words, all_tokens, tokens_of

Column: TypeAlias = Mapping[int, Place]  # By the number of the scope.


_PLACES_OF_A_RECORD = 30


class Sheet:
    def __init__(self, scopes: Sequence[Scope], known_labels: Iterable[str] = ()) -> None:
        self.scopes = scopes
        self.known_labels = known_labels

    @cached_property
    def surfaces(self) -> list[TextIndex]:
        return [TextIndex(scope) for scope in self.scopes]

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

    @cached_property
    def vocabularies(self) -> list[frozenset[str]]:
        return [all_tokens(" ".join(place.text for place in places if not place.attribute)) for places in self.places]

    @cached_property
    def template_words(self) -> frozenset[str]:
        return frozenset.intersection(*self.vocabularies) if len(self.scopes) > 2 else frozenset()

    @cached_property
    def texts(self) -> list[frozenset[str]]:
        return [frozenset(compact(place.text) for place in places) for places in self.places]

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
            kinds = [kind]
            if is_labelled and place.label.is_repeated:  # What passes for its heading may differ from page to page.
                kinds.append(((place.label.key[1], ""), *kind[1:]))
            if not is_labelled and not place.json and len(places) < _PLACES_OF_A_RECORD:
                kinds.append((("", *tags_of(place)), *kind[1:]))  # A lead story may have a class of its own.
            for each in kinds:
                seen[each] += 1
                columns[each, seen[each]][number] = place
    return list({tuple(column.values()): column for column in columns.values()}.values())


@dataclass(frozen=True)
class Sides:
    """What one node searched before the redesign, and what it searches now."""

    old: Sheet
    new: Sheet
    pairs: Mapping[int, int]  # From an old scope to the new one that stands for the same thing.
    foreign: Container[int] = ()  # New Records that are none, such as a header row, and must give no value.
    # The old values of Items that are cut out of a text, and so are no column of the sheet.
    parts: Sequence[Column] = ()

    @classmethod
    def of(cls, olds: Sequence[Scope], news: Sequence[Scope], pairs: Mapping[int, int]) -> "Sides":
        old = Sheet(olds)
        return cls(old, Sheet(news, old.labels()), pairs)

    @cached_property
    def has_same_content(self) -> bool:
        """Most of what tells one old scope from another is still there, so a value that is not has been removed."""
        counts = Counter(text for places in self.old.places for text in {place.text for place in places})
        kept = [
            len(words := tokens_of(place.text)) < 1.5 * len(words & self.new.vocabularies[new])
            for old, new in list(self.pairs.items())[:20]
            for place in self.old.places[old][:1500]
            if 2 * counts[place.text] <= len(self.old.scopes) and not place.attribute and len(place.text) > 3
        ]
        return len(self.pairs) > 1 and len(kept) > len(self.pairs) and sum(kept) > 0.6 * len(kept)

    @cached_property
    def words(self) -> Words:
        rows = [*self.old.places, *self.new.places]
        return Words((place.text for places in rows for place in places if not place.attribute), len(rows))
