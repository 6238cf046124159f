"""The columns of the new pages that an old one might be, the likeliest first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from wiccap_scrapy.repair.evidence import Evidence
from wiccap_scrapy.repair.places import Label, Place, tags_of
from wiccap_scrapy.repair.reading import is_same_place
from wiccap_scrapy.repair.sheet import Column, Sides
from wiccap_scrapy.repair.weighing import is_comparable, weigh
from wiccap_scrapy.repair.words import key_of, label_likeness, tokens_of

_SHORTLIST = 60


@dataclass(frozen=True)
class Match:
    column: Column
    evidence: Evidence
    twins: Sequence["Match"] = ()  # Other places with the same values.


def ranked_matches(old: Column, sides: Sides) -> list[Match]:
    first = next(iter(old.values()))
    pool = [*sides.new.columns, *(sides.new.data_columns if first.json else ())]
    pool = [column for column in pool if is_comparable(first, next(iter(column.values())))]
    columns = [*shortlist(old, pool, sides.pairs), *_by_value(old, sides)]
    matches = [Match(column, weigh(old, column, sides)) for column in columns]
    return sorted(matches, key=lambda match: -match.evidence.score)


def shortlist(column: Column, pool: Sequence[Column], pairs: Mapping[int, int]) -> list[Column]:
    """A quick look, by several lights, so that only a few of a large page's columns are weighed."""
    if len(pool) <= 2 * _SHORTLIST:
        return list(pool)
    looks = []
    for other in pool:
        number = next((number for number in column if pairs.get(number) in other), None)
        ours = column[number] if number is not None else next(iter(column.values()))
        theirs = other[pairs[number]] if number is not None else next(iter(other.values()))
        words = tokens_of(ours.text)
        overlap = max(len(words & (own := tokens_of(t))) / (len(words | own) or 1) for t in theirs.extents.values())
        label = max(label_likeness(a, b) for a in _label_texts(ours.label) for b in _label_texts(theirs.label))
        setting = (ours.path[:1] == theirs.path[:1]) + len(ours.names & theirs.names) + (ours.after == theirs.after)
        setting += [step[:2] for step in ours.path[:1]] == [step[:2] for step in theirs.path[:1]]
        looks.append((overlap, label + overlap, setting + 3 * (1 - abs(ours.position - theirs.position))))
    chosen = {
        index
        for light in range(3)
        for index in sorted(range(len(pool)), key=lambda index: -looks[index][light])[: _SHORTLIST // 3]
    }
    return [pool[index] for index in sorted(chosen)]


def _label_texts(label: Label) -> tuple[str, ...]:
    return (label.text, label.heading) if label.is_first else (label.text,)


def _by_value(old: Column, sides: Sides) -> list[Column]:
    """Where the markup differs from page to page, only the values themselves line the places up."""
    found = {}
    for number, place in old.items():
        if (facing := sides.pairs.get(number)) is not None:
            value = key_of(place.text)
            found[facing] = [
                other
                for other in sides.new.places[facing]
                if is_comparable(place, other)
                and (value in key_of(other.text) or any(value == key_of(text) for text in other.extents.values()))
            ][:40]
    columns = []
    for seed in islice(next((places for places in found.values() if places), ()), 6):

        def kinship(place: Place, seed: Place = seed) -> tuple[bool, bool, float]:
            return place.path == seed.path, place.label.key == seed.label.key, -abs(place.position - seed.position)

        kin = {number: [place for place in places if _kind(place) == _kind(seed)] for number, places in found.items()}
        columns.append({number: max(places, key=kinship) for number, places in kin.items() if places})
    return list(columns)


def _kind(place: Place) -> tuple[object, ...]:
    return place.attribute, tags_of(place)[:1], place.is_after_colon


def overlaps(column: Column, old: Column) -> bool:
    shared = [(place, old[number]) for number, place in column.items() if number in old]
    return any(is_same_place(*pair) for pair in shared) or (
        bool(shared)
        and all(ours.chunk < 0 and not ours.json and key_of(ours.text) == key_of(p.text) for p, ours in shared)
    )


def disagree(first: Column, second: Column) -> bool:
    shared = [(place, second[number]) for number, place in first.items() if number in second]
    return 2 * sum(
        not (is_same_place(a, b) or key_of(a.text) in key_of(b.text) or key_of(b.text) in key_of(a.text))
        for a, b in shared
    ) > len(shared)
