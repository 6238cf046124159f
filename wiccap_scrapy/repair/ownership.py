"""Tells a moved field from a neighbour: a column is not taken if another old one explains it better."""

from collections.abc import Sequence

from wiccap_scrapy.repair.columns import Column, PairedScopes, first_of
from wiccap_scrapy.repair.evidence import Evidence
from wiccap_scrapy.repair.features import is_comparable, measure
from wiccap_scrapy.repair.locations import Location
from wiccap_scrapy.repair.searching import ColumnMatch, disagree, overlaps, ranked_matches, shortlist
from wiccap_scrapy.repair.words import mostly

CLEAR_LEAD = 0.3  # In Evidence.score.


def owner_of(old: Column, match: ColumnMatch, paired: PairedScopes, lead: float) -> Column | None:
    """Returns another old column that explains the match better by more than `lead`, if there is one."""
    backwards = {new: number for number, new in paired.pairs.items()}
    others = shortlist(match.column, _neighbours(old, first_of(match.column), paired), backwards)
    claims = (ColumnMatch(other, measure(other, match.column, paired)) for other in others)
    claim = max(claims, key=lambda each: each.evidence.score, default=None)
    if claim is None or claim.evidence.score <= match.evidence.score + lead:
        return None
    ours, theirs = match.evidence, claim.evidence
    if theirs.same < 0.9 and (min(ours.same, theirs.same) >= 0.5 or ours.same >= 0.9):
        return None  # One text now holds both, or our values stand under a label that was the other's.
    if not lead and _has_better_match(claim, match.column, paired):
        return None
    return None if _is_still_shown_twice(old, ours, theirs, paired) else claim.column


def _neighbours(old: Column, new: Location, paired: PairedScopes) -> list[Column]:
    """Returns the other old columns that might have become the new location."""
    pool = paired.old.json_columns if new.json and not paired.old.is_json else paired.old.columns
    others = [column for column in pool if is_comparable(first_of(column), new) and not overlaps(column, old)]
    return others + [part for part in paired.parts if any(n in old and old[n].text != part[n].text for n in part)]


def _has_better_match(claim: ColumnMatch, new: Column, paired: PairedScopes) -> bool:
    """Whether a claim that rests on looks alone fits another new column better."""
    if claim.evidence.same >= 0.5 or claim.evidence.label >= 0.85:
        return False
    other = next((other for other in ranked_matches(claim.column, paired) if disagree(other.column, new)), None)
    return other is not None and other.evidence.score > claim.evidence.score


def _is_still_shown_twice(old: Column, ours: Evidence, theirs: Evidence, paired: PairedScopes) -> bool:
    """Whether both old columns had these values, and nothing shows that ours was the one removed."""
    if ours.same < 0.8 or ours.same < theirs.same - 0.1 or theirs.label >= 0.85 > ours.label:
        return False
    if theirs.score < ours.score + CLEAR_LEAD:
        return True
    values = [(number, location.text) for number, location in old.items() if number in paired.pairs][:5]
    return not mostly(
        _times_shown(value, paired.new.locations[paired.pairs[n]]) < _times_shown(value, paired.old.locations[n])
        for n, value in values
    )


def _times_shown(value: str, locations: Sequence[Location]) -> int:
    return len({(each.chunk, each.element, each.attribute) for each in locations if each.holds(value)})
