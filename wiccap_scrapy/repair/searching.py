"""Ranks the columns of the new pages that an old one might have become."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest

from wiccap_scrapy.analysis.signatures import overlap
from wiccap_scrapy.repair.columns import Column, PairedScopes, first_of
from wiccap_scrapy.repair.evidence import Evidence
from wiccap_scrapy.repair.features import is_comparable, measure
from wiccap_scrapy.repair.locations import Label, Location, tags_of
from wiccap_scrapy.repair.reading import is_same_location
from wiccap_scrapy.repair.words import key_of, label_likeness, mostly, tokens_of

_SHORTLIST = 60


@dataclass(frozen=True)
class ColumnMatch:
    column: Column
    evidence: Evidence
    twins: Sequence["ColumnMatch"] = ()  # Other places with the same values.


def ranked_matches(old: Column, paired: PairedScopes) -> list[ColumnMatch]:
    first = first_of(old)
    pool = [*paired.new.columns, *(paired.new.json_columns if first.json else ())]
    pool = [column for column in pool if is_comparable(first, first_of(column))]
    columns = [*shortlist(old, pool, paired.pairs), *_by_value(old, paired)]
    matches = [ColumnMatch(column, measure(old, column, paired)) for column in columns]
    return sorted(matches, key=lambda match: -match.evidence.score)


def shortlist(column: Column, pool: Sequence[Column], pairs: Mapping[int, int]) -> list[Column]:
    """Returns the columns that are best by any of three cheap scores, so that few of a large page's are measured."""
    if len(pool) <= 2 * _SHORTLIST:
        return list(pool)
    scores = []
    for other in pool:
        facing = ((location, other[pairs[n]]) for n, location in column.items() if pairs.get(n) in other)
        scores.append(_cheap_scores(*next(facing, (first_of(column), first_of(other)))))
    chosen: set[int] = set()
    for by_one in zip(*scores, strict=True):
        chosen.update(nlargest(_SHORTLIST // 3, range(len(pool)), key=by_one.__getitem__))
    return [pool[index] for index in sorted(chosen)]


def _cheap_scores(ours: Location, theirs: Location) -> tuple[float, float, float]:
    """Returns a score for the values, one for the labels and the values, and one for the setting."""
    values = max(overlap(tokens_of(ours.text), tokens_of(text)) for text in theirs.extents.values())
    label = max(label_likeness(a, b) for a in _label_texts(ours.label) for b in _label_texts(theirs.label))
    has_like_tag = [step[:2] for step in ours.path[:1]] == [step[:2] for step in theirs.path[:1]]
    agreements = [has_like_tag, ours.path[:1] == theirs.path[:1], ours.after == theirs.after].count(True)
    setting = agreements + len(ours.names & theirs.names) + 3 * (1 - abs(ours.position - theirs.position))
    return values, label + values, setting


def _label_texts(label: Label) -> tuple[str, ...]:
    return (label.text, label.heading) if label.is_first else (label.text,)


def _by_value(old: Column, paired: PairedScopes) -> Iterator[Column]:
    """Yields columns of the locations that hold the old values, for markup that differs from page to page."""
    found = {}
    for number, ours in old.items():
        if (facing := paired.pairs.get(number)) is not None:
            holders = (other for other in paired.new.locations[facing] if other.holds(ours.text))
            found[facing] = [other for other in holders if is_comparable(ours, other)][:40]
    for seed in next(filter(None, found.values()), [])[:6]:
        yield {number: like for number, locations in found.items() if (like := _most_like(seed, locations))}


def _most_like(seed: Location, locations: Sequence[Location]) -> Location | None:
    def similarity(other: Location) -> tuple[bool, bool, float]:
        return other.path == seed.path, other.label.key == seed.label.key, -abs(other.position - seed.position)

    return max((other for other in locations if _kind(other) == _kind(seed)), key=similarity, default=None)


def _kind(location: Location) -> tuple[object, ...]:
    return location.attribute, tags_of(location)[:1], location.is_after_colon


def overlaps(column: Column, old: Column) -> bool:
    """Whether two columns share a location, or have the same texts where the locations are unknown."""
    shared = [(location, old[number]) for number, location in column.items() if number in old]
    return any(is_same_location(*pair) for pair in shared) or (
        bool(shared)
        and all(ours.chunk < 0 and not ours.json and key_of(ours.text) == key_of(p.text) for p, ours in shared)
    )


def disagree(first: Column, second: Column) -> bool:
    """Whether two columns mostly have different locations, of which neither holds the other's text."""
    shared = [(location, second[number]) for number, location in first.items() if number in second]
    return mostly(
        not (is_same_location(a, b) or key_of(a.text) in key_of(b.text) or key_of(b.text) in key_of(a.text))
        for a, b in shared
    )
