"""Lines up the locations of several scopes in columns, and pairs the old scopes with the new."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.page.labels import fold_label
from wiccap_scrapy.page.scopes import Data, Scope
from wiccap_scrapy.repair.locations import Location, json_locations, tags_of
from wiccap_scrapy.repair.roles import Roles
from wiccap_scrapy.repair.text_locations import LocationFinder
from wiccap_scrapy.repair.words import Words, all_tokens, mostly, tokens_of

Column: TypeAlias = Mapping[int, Location]  # By the number of the scope.


_LOCATIONS_OF_A_RECORD = 30


def first_of(column: Column) -> Location:
    return next(iter(column.values()))


class AlignedScopes:
    """Scopes of one kind, such as pages or Records, with their locations lined up in columns."""

    def __init__(self, scopes: Sequence[Scope], known_labels: Iterable[str] = ()) -> None:
        self.scopes = scopes
        self.known_labels = known_labels

    @cached_property
    def indexes(self) -> list[TextIndex]:
        return [TextIndex(scope) for scope in self.scopes]

    @cached_property
    def locations(self) -> list[list[Location]]:
        if self.is_json:
            return self.json_locations
        counts = Counter(piece for text_index in self.indexes for piece in text_index.piece_set)
        fixed = {piece for piece, count in counts.items() if count > 1 and 2 * count >= len(self.scopes)}
        fixed.update(compact(label) + colon for label in self.known_labels for colon in ("", ":"))
        return [LocationFinder(text_index, fixed).locations() for text_index in self.indexes]

    @property
    def is_json(self) -> bool:
        return any(
            not isinstance(scope.value, str) if isinstance(scope, Data) else scope.page.kind == "json"
            for scope in self.scopes[:1]
        )

    @cached_property
    def json_locations(self) -> list[list[Location]]:
        return [json_locations(scope) for scope in self.scopes]

    @cached_property
    def columns(self) -> list[Column]:
        return _line_up(self.locations)

    @cached_property
    def json_columns(self) -> list[Column]:
        return [] if self.is_json else _line_up(self.json_locations)

    @cached_property
    def vocabularies(self) -> list[frozenset[str]]:
        return [
            all_tokens(" ".join(location.text for location in locations if not location.attribute))
            for locations in self.locations
        ]

    @cached_property
    def roles(self) -> list[Roles]:
        return list(map(Roles, self.indexes, self.locations))

    @cached_property
    def label_keys(self) -> frozenset[str]:
        return frozenset(map(fold_label, set(self.labels())))

    @cached_property
    def texts(self) -> list[frozenset[str]]:
        return [
            frozenset(compact(each.text) for each in locations if not each.is_struck) for locations in self.locations
        ]

    def unlabelled_paths(self) -> set[object]:
        return {each.path for locations in self.locations for each in locations if not each.label.is_marked}

    def labels(self) -> Iterable[str]:
        yield from (
            location.label.text for locations in self.locations for location in locations if location.label.is_marked
        )


def _line_up(rows: Sequence[Sequence[Location]]) -> list[Column]:
    """Returns the columns: locations are aligned by their label if they have one, and else by their path."""
    columns: dict[object, dict[int, Location]] = defaultdict(dict)
    unevenly_repeated = _unevenly_repeated(rows)
    for number, locations in enumerate(rows):
        seen = Counter[object]()
        for location in locations:
            is_labelled = location.label.is_marked and location.json is None
            kind = (
                location.label.key if is_labelled else location.json or location.path,
                location.attribute,
                location.is_after_colon,
            )
            kinds: list[object] = [kind]
            if is_labelled and location.label.is_repeated:  # What passes for its heading may differ from page to page.
                kinds.append(((location.label.key[1], ""), *kind[1:]))
            if is_labelled and location.label.key[1] in unevenly_repeated:
                kinds.append(((location.label.key[1], location.path), *kind[1:]))
            if not is_labelled and not location.json and len(locations) < _LOCATIONS_OF_A_RECORD:
                kinds.append((("", *tags_of(location)), *kind[1:]))  # A lead story may have a class of its own.
            for each in kinds:
                seen[each] += 1
                columns[each, seen[each]][number] = location
    return list({tuple(column.values()): column for column in columns.values()}.values())


def _unevenly_repeated(rows: Sequence[Sequence[Location]]) -> set[str]:
    """Returns the labels that stand once in some scopes and more often in others, so that their keys differ."""
    labels = [location.label for locations in rows for location in locations if location.label.is_marked]
    repeated = {label.key[1] for label in labels if label.is_repeated}
    return repeated & {label.key[1] for label in labels if not label.is_repeated}


@dataclass(frozen=True)
class PairedScopes:
    """The scopes that one node searched before the redesign, and those that it searches now."""

    old: AlignedScopes
    new: AlignedScopes
    pairs: Mapping[int, int]  # From an old scope to the new one that stands for the same thing.
    foreign: Container[int] = ()  # New Records that are none, such as a header row, and must give no value.
    # The old values of Items that are cut out of a text, and so are in no column of `old`.
    parts: Sequence[Column] = ()

    @classmethod
    def of(cls, olds: Sequence[Scope], news: Sequence[Scope], pairs: Mapping[int, int]) -> "PairedScopes":
        old = AlignedScopes(olds)
        return cls(old, AlignedScopes(news, old.labels()), pairs)

    def facing(self, old: Column, new: Column) -> Iterator[tuple[int, Location, Location]]:
        """Yields each old scope's number with its location and the new one, where both columns have one."""
        for number, location in old.items():
            if self.pairs.get(number) in new:
                yield number, location, new[self.pairs[number]]

    @cached_property
    def has_same_content(self) -> bool:
        """Whether several pairs show the same things."""
        return len(self.pairs) > 1 and self.shows_the_same

    @cached_property
    def has_no_new_place(self) -> bool:
        """Whether each new text has an old label or stands where one without did. If so, a missing row was removed."""
        keeps_labels = bool(self.new.label_keys) and self.new.label_keys <= self.old.label_keys
        return keeps_labels and self.new.unlabelled_paths() <= self.old.unlabelled_paths()

    @cached_property
    def shows_the_same(self) -> bool:
        """Whether most of what told the old scopes apart is still there. If so, a missing value was removed."""
        counts = Counter(text for locations in self.old.locations for text in {location.text for location in locations})
        kept = [
            2 * len(words := tokens_of(location.text)) < 3 * len(words & self.new.vocabularies[new])
            for old, new in list(self.pairs.items())[:20]
            for location in self.old.locations[old][:1500]
            if 2 * counts[location.text] <= len(self.old.scopes) and not location.attribute and len(location.text) > 3
        ]
        return len(kept) > len(self.pairs) and mostly(kept)

    @cached_property
    def words(self) -> Words:
        rows = [*self.old.locations, *self.new.locations]
        return Words(
            (location.text for locations in rows for location in locations if not location.attribute), len(rows)
        )
