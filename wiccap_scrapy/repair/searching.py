"""Ranks the columns of the new pages that an old one might have become."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest

from wiccap_scrapy.analysis.model import Features, Model
from wiccap_scrapy.analysis.signatures import overlap
from wiccap_scrapy.repair.columns import AlignedScopes, Column, first_of
from wiccap_scrapy.repair.features import GROUNDS, Sought, is_comparable
from wiccap_scrapy.repair.locations import Label, Location, tags_of
from wiccap_scrapy.repair.reading import is_same_location
from wiccap_scrapy.repair.readings import readings_of, without_affixes
from wiccap_scrapy.repair.words import key_of, label_likeness, mostly, stems_of, tokens_of

MODEL = "repair"
_BEST_BY_EACH = 12


@dataclass(frozen=True)
class ColumnMatch:
    column: Column
    features: Features

    @cached_property
    def log_odds(self) -> float:
        """How much likelier it is that this is the old column than that the old column is gone."""
        return Model.load(MODEL).log_odds(self.features)

    @property
    def grounds(self) -> list[str]:
        """The kinds of evidence that speak most for it, as report.py words them."""
        weights = Model.load(MODEL).weights
        support = {
            ground: sum(weights.get(name, 0) * self.features.get(name, 0) for name in names)
            for ground, names in GROUNDS.items()
        }
        best, *others = sorted(support, key=lambda ground: -support[ground])
        return [best, *(ground for ground in others[:2] if support[ground] >= 1)]


def candidates(sought: Sought, current: Column | None = None) -> list[ColumnMatch]:
    """Returns the readings that are worth comparing. `current` is what the old locator gives now."""
    first, new = first_of(sought.column), sought.paired.new
    pool = [*new.columns, *(new.json_columns if first.json else ())]
    pool = [column for column in pool if is_comparable(first, first_of(column))]
    columns = [*shortlist(sought.column, pool, sought.paired.pairs), *_by_role(sought, pool), *_by_value(sought)]
    distinct = {tuple(column.values()): _without_struck(column, first) for column in columns if column}
    readings = [each for column in distinct.values() if column for each in readings_of(column, new, sought.multiple)]
    readings += filter(None, [without_affixes(each, new, sought.declared_names) for each in readings])
    matches = [ColumnMatch(each, sought.features(each)) for each in readings]
    if current and all(is_comparable(first, location) for location in current.values()):
        matches.append(ColumnMatch(current, {**sought.features(current), "still_found": 1}))
    return matches


def _without_struck(column: Column, old: Location) -> Column:
    return {number: location for number, location in column.items() if old.is_struck or not location.is_struck}


def shortlist(column: Column, pool: Sequence[Column], pairs: Mapping[int, int]) -> list[Column]:
    """Returns the columns that are best by any of a few cheap scores, so that few of a large page's are measured."""
    if len(pool) <= 4 * _BEST_BY_EACH:
        return list(pool)
    scores = []
    for other in pool:
        facing = ((location, other[pairs[n]]) for n, location in column.items() if pairs.get(n) in other)
        scores.append(_cheap_scores(*next(facing, (first_of(column), first_of(other)))))
    return _best_by_each(pool, scores)


def _best_by_each(pool: Sequence[Column], scores: Sequence[Sequence[float]]) -> list[Column]:
    chosen: set[int] = set()
    for by_one in zip(*scores, strict=True):
        chosen.update(filter(by_one.__getitem__, nlargest(_BEST_BY_EACH, range(len(pool)), key=by_one.__getitem__)))
    return [pool[index] for index in sorted(chosen)]


def _by_role(sought: Sought, pool: Sequence[Column]) -> list[Column]:
    """Returns the columns that are declared or named as the old one was, are as long, or as near to the headline."""
    old, new = first_of(sought.column), sought.paired.new
    if len(pool) <= 4 * _BEST_BY_EACH:
        return []
    pool = [column for column in pool if bool(first_of(column).attribute) == bool(old.attribute)]
    scores = [_role_scores(sought, column, new) for column in pool]
    return _best_by_each(pool, scores)


def _role_scores(sought: Sought, column: Column, new: AlignedScopes) -> tuple[float, ...]:
    old, (number, location) = first_of(sought.column), next(iter(column.items()))
    roles, texts = new.roles[number], set(location.extents.values())
    size = max(min(len(text), len(old.text)) / max(len(text), len(old.text), 1) for text in texts)
    is_declared = any(not sought.declared_names.isdisjoint(roles.witnesses.of_opening(text).names) for text in texts)
    is_named = not sought.words.isdisjoint(stems_of(" ".join([*location.names, location.label.text])))
    distance = abs(location.chunk - roles.headline - sought.roles[0].from_headline)
    run = roles.run_lengths.get(location, 0) if old.followers else 0
    return (
        size if is_declared else 0,
        size if is_named else 0,
        size / (distance + 20),
        min(run, 4 * len(old.values)) * size,
    )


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


def _by_value(sought: Sought) -> Iterator[Column]:
    """Yields columns of the locations that hold the old values, for markup that differs from page to page."""
    old, paired = sought.column, sought.paired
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
