"""Chooses the column of the new pages that an old column has become, or says why none is chosen."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.repair.findings import Result
from wiccap_scrapy.repair.ownership import CLEAR_LEAD, owner_of
from wiccap_scrapy.repair.reading import is_same_place
from wiccap_scrapy.repair.searching import Match, disagree, overlaps, ranked_matches
from wiccap_scrapy.repair.sheet import Column, Sides
from wiccap_scrapy.repair.weighing import weigh
from wiccap_scrapy.repair.words import key_of

_CONTENDERS = 8
_BENEFIT_OF_THE_DOUBT = 0.8  # For the place that the locator still finds.


def find_match(old: Column, current: Column, sides: Sides) -> Match | Result:
    """`current` is what the old locator gives on the new pages."""
    ranked = ranked_matches(old, sides)
    standing = Match(current, weigh(old, current, sides)) if current else None
    if standing and not _still_fits(old, standing, sides):
        standing = None
    doubts, sound, owned = [], list[Match](), list[Column]()
    for match in islice((m for m in ranked if m.evidence.grounds or m.evidence.is_suggestive), _CONTENDERS):
        if sound and match.evidence.score < sound[0].evidence.score - CLEAR_LEAD:
            break
        if any(overlaps(match.column, other) for other in owned):
            continue
        if owner := owner_of(old, match, sides, 0):
            owned += [match.column] * (match.evidence.presence > 0.5)
            if match.evidence.same >= 0.8 and weigh(owner, match.column, sides).label < 0.85:
                doubts.append(f"Its own place is gone. The same values stand in another, {describe(match.column)}.")
        elif match.evidence.grounds:
            sound.append(match)
        else:
            doubts.append(f"It may be {describe(match.column)}, but too little agrees.")
    if sound and sound[0].evidence.same >= 0.8:
        sound.sort(key=lambda match: -_kept_values(old, match.column, sides))
    if standing and not (sound and _is_better(sound[0], standing, old, sides)):
        return standing
    if rival := next((other for other in sound[1:] if disagree(sound[0].column, other.column)), None):
        return Result("unsure", f"It may be {describe(sound[0].column)}, or {describe(rival.column)}.")
    if sound and (rival := _close_runner_up(old, sound[0], ranked, sides)):
        return Result("unsure", f"It may be {describe(sound[0].column)}, or {describe(rival.column)}.")
    if sound:
        return replace(sound[0], twins=sound[1:4])
    if doubts:
        return Result("unsure", doubts[0])
    is_labelled = any(place.label.is_marked for place in old.values())
    return Result("gone", f"Nothing on the new pages has its {'label, its ' * is_labelled}values or their like.")


def describe(column: Column) -> str:
    place = next(iter(column.values()))
    value = repr(clipped(place.text, 50))
    if place.label.is_marked:
        return f"{value} under the label {place.label.text!r}"
    return f"{value} in <{place.element.tag}>" if place.element else value


def _close_runner_up(old: Column, best: Match, ranked: Sequence[Match], sides: Sides) -> Match | None:
    """Shape and surroundings alone must set a column well apart from all others."""
    if not best.evidence.is_circumstantial:
        return None
    close = (other for other in ranked if other.evidence.score > best.evidence.score - _BENEFIT_OF_THE_DOUBT)
    rivals = (other for other in close if other.evidence.shape >= 0.75 and disagree(best.column, other.column))
    return next((other for other in islice(rivals, _CONTENDERS) if not owner_of(old, other, sides, 0)), None)


def _still_fits(old: Column, standing: Match, sides: Sides) -> bool:
    evidence = standing.evidence
    is_plausible = evidence.shape >= 0.5 and evidence.may_be_new and not (evidence.is_relabelled or evidence.is_stale)
    if evidence.is_frozen or not (evidence.grounds or is_plausible):
        return False
    return evidence.is_topic or owner_of(old, standing, sides, _BENEFIT_OF_THE_DOUBT) is None


def _kept_values(old: Column, new: Column, sides: Sides) -> int:
    facing = ((place, new.get(sides.pairs.get(number, -1))) for number, place in old.items())
    return sum(
        theirs is not None and key_of(ours.text) in map(key_of, theirs.extents.values()) for ours, theirs in facing
    )


def _is_better(match: Match, standing: Match, old: Column, sides: Sides) -> bool:
    # Evidence is weighed on some of the pairs, and a locator may stray in only a few Records.
    if match.evidence.same >= 0.8 and _kept_values(old, match.column, sides) > _kept_values(
        old, standing.column, sides
    ):
        return True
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
