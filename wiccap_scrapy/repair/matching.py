"""Chooses the column of the new pages that an old column has become, or says why none is chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from wiccap_scrapy.repair.evidence import Evidence, is_comparable, key_of, weigh
from wiccap_scrapy.repair.findings import Result
from wiccap_scrapy.repair.places import Label, Place
from wiccap_scrapy.repair.reading import is_same_place
from wiccap_scrapy.repair.sheet import Column, Sides
from wiccap_scrapy.repair.words import label_likeness, tokens_of

_SHORTLIST = 60
_CONTENDERS = 8
_CLEAR_LEAD = 0.3  # In Evidence.score.
_BENEFIT_OF_THE_DOUBT = 0.8  # For the place that the locator still finds.


@dataclass(frozen=True)
class Match:
    column: Column
    evidence: Evidence
    twins: Sequence["Match"] = ()  # Other places with the same values.


def find_match(old: Column, current: Column, sides: Sides) -> Match | Result:
    """`current` is what the old locator gives on the new pages."""
    ranked = ranked_matches(old, sides)
    standing = Match(current, weigh(old, current, sides)) if current else None
    if standing and not _still_fits(old, standing, sides):
        standing = None
    doubts, sound, owned = [], list[Match](), list[Column]()
    for match in islice((m for m in ranked if m.evidence.grounds or m.evidence.is_suggestive), _CONTENDERS):
        if sound and match.evidence.score < sound[0].evidence.score - _CLEAR_LEAD:
            break
        if any(_overlaps(match.column, other) for other in owned):
            continue
        if owner := _owner(old, match, sides, 0):
            owned += [match.column] * (match.evidence.presence > 0.5)
            if match.evidence.same >= 0.8 and weigh(owner, match.column, sides).label < 0.85:
                doubts.append(f"Its own place is gone. The same values stand in another, {describe(match.column)}.")
        elif match.evidence.grounds:
            sound.append(match)
        else:
            doubts.append(f"It may be {describe(match.column)}, but too little agrees.")
    if standing and not (sound and _is_better(sound[0], standing)):
        return standing
    if rival := next((other for other in sound[1:] if _disagree(sound[0].column, other.column)), None):
        return Result("unsure", f"It may be {describe(sound[0].column)}, or {describe(rival.column)}.")
    if sound and (rival := _close_runner_up(old, sound[0], ranked, sides)):
        return Result("unsure", f"It may be {describe(sound[0].column)}, or {describe(rival.column)}.")
    if sound:
        return replace(sound[0], twins=sound[1:4])
    if doubts:
        return Result("unsure", doubts[0])
    is_labelled = any(place.label.is_marked for place in old.values())
    return Result("gone", f"Nothing on the new pages has its {'label, its ' * is_labelled}values or their like.")


def ranked_matches(old: Column, sides: Sides) -> list[Match]:
    first = next(iter(old.values()))
    pool = [*sides.new.columns, *(sides.new.data_columns if first.json else ())]
    pool = [column for column in pool if is_comparable(first, next(iter(column.values())))]
    columns = [*_shortlist(old, pool, sides.pairs), *_by_value(old, sides)]
    matches = [Match(column, weigh(old, column, sides)) for column in columns]
    return sorted(matches, key=lambda match: -match.evidence.score)


def describe(column: Column) -> str:
    place = next(iter(column.values()))
    value = repr(place.text if len(place.text) < 50 else f"{place.text[:47]}...")
    if place.label.is_marked:
        return f"{value} under the label {place.label.text!r}"
    return f"{value} in <{place.element.tag}>" if place.element else value


def _shortlist(column: Column, pool: Sequence[Column], pairs: Mapping[int, int]) -> list[Column]:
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
        setting += (ours.path[:1] and theirs.path[:1] and ours.path[0][:2] == theirs.path[0][:2]) is True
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

        kin = {
            number: [
                p
                for p in places
                if (p.attribute, p.path[:1], p.is_after_colon) == (seed.attribute, seed.path[:1], seed.is_after_colon)
            ]
            for number, places in found.items()
        }
        columns.append({number: max(places, key=kinship) for number, places in kin.items() if places})
    return list(columns)


def _close_runner_up(old: Column, best: Match, ranked: Sequence[Match], sides: Sides) -> Match | None:
    """Shape and surroundings alone must set a column well apart from all others."""
    if not best.evidence.is_circumstantial:
        return None
    close = (other for other in ranked if other.evidence.score > best.evidence.score - _BENEFIT_OF_THE_DOUBT)
    rivals = (other for other in close if other.evidence.shape >= 0.75 and _disagree(best.column, other.column))
    return next((other for other in islice(rivals, _CONTENDERS) if not _owner(old, other, sides, 0)), None)


def _still_fits(old: Column, standing: Match, sides: Sides) -> bool:
    evidence = standing.evidence
    is_plausible = evidence.shape >= 0.5 and evidence.may_be_new and not (evidence.is_relabelled or evidence.is_stale)
    if evidence.is_frozen or not (evidence.grounds or is_plausible):
        return False
    return evidence.is_topic or _owner(old, standing, sides, _BENEFIT_OF_THE_DOUBT) is None


def _is_better(match: Match, standing: Match) -> bool:
    ours, theirs = match.evidence, standing.evidence
    if all(
        number not in standing.column or is_same_place(p, standing.column[number]) for number, p in match.column.items()
    ):
        is_fuller = bool(match.column.keys() - standing.column.keys()) and (
            ours.label >= 0.85 or ours.same > theirs.same
        )
        if is_fuller or ours.same > theirs.same + 0.1:
            return True
    return ours.score > theirs.score + _BENEFIT_OF_THE_DOUBT or ours.same > theirs.same + 0.3


def _owner(old: Column, match: Match, sides: Sides, lead: float) -> Column | None:
    """Another old column that this one is more like. Taking it would give a neighbour's values."""
    first = next(iter(match.column.values()))
    pool = sides.old.data_columns if first.json and not sides.old.is_data else sides.old.columns
    others = [
        column for column in pool if is_comparable(next(iter(column.values())), first) and not _overlaps(column, old)
    ]
    backwards = {new: number for number, new in sides.pairs.items()}
    weighed = [(weigh(other, match.column, sides), other) for other in _shortlist(match.column, others, backwards)]
    evidence, best = max(weighed, key=lambda pair: pair[0].score, default=(None, None))
    if evidence is None or best is None or evidence.score <= match.evidence.score + lead:
        return None
    if evidence.same < 0.9 and (min(match.evidence.same, evidence.same) >= 0.5 or match.evidence.same >= 0.9):
        return None  # One text now holds both, or our values stand under a label that was the other's.
    if evidence.same < 0.5 and evidence.label < 0.85 and not lead:
        # With new values, one column can look like several old ones. It isn't that of one which has a better.
        elsewhere = (other for other in ranked_matches(best, sides) if _disagree(other.column, match.column))
        if any(other.evidence.score > evidence.score for other in islice(elsewhere, 1)):
            return None
    if match.evidence.same >= 0.8 and match.evidence.same >= evidence.same - 0.1:
        # The site showed these values twice. If it still does, none was removed.
        is_labelled = evidence.label >= 0.85 > match.evidence.label
        if not is_labelled and (evidence.score < match.evidence.score + _CLEAR_LEAD or not _has_fewer(old, sides)):
            return None
    return best


def _has_fewer(old: Column, sides: Sides) -> bool:
    def count(places: Sequence[Place], value: str) -> int:
        return len(
            {
                (p.chunk, p.element, p.attribute)
                for p in places
                if value in key_of(p.text) or value in map(key_of, p.extents.values())
            }
        )

    paired = [(number, key_of(place.text)) for number, place in old.items() if number in sides.pairs][:5]
    fewer = [count(sides.new.places[sides.pairs[n]], value) < count(sides.old.places[n], value) for n, value in paired]
    return 2 * sum(fewer) > len(fewer)


def _overlaps(column: Column, old: Column) -> bool:
    shared = [(place, old[number]) for number, place in column.items() if number in old]
    return any(is_same_place(*pair) for pair in shared) or (
        bool(shared)
        and all(ours.chunk < 0 and not ours.json and key_of(ours.text) == key_of(p.text) for p, ours in shared)
    )


def _disagree(first: Column, second: Column) -> bool:
    shared = [(place, second[number]) for number, place in first.items() if number in second]
    return 2 * sum(
        not (is_same_place(a, b) or key_of(a.text) in key_of(b.text) or key_of(b.text) in key_of(a.text))
        for a, b in shared
    ) > len(shared)
