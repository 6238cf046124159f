"""Chooses the column of the new pages that an old column has become, or says why none is chosen."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from wiccap_scrapy.repair.columns import Column, PairedScopes, first_of
from wiccap_scrapy.repair.features import measure
from wiccap_scrapy.repair.findings import Example, Result
from wiccap_scrapy.repair.ownership import CLEAR_LEAD, owner_of
from wiccap_scrapy.repair.reading import is_same_location
from wiccap_scrapy.repair.searching import ColumnMatch, disagree, overlaps, ranked_matches

_CONTENDERS = 8
_BENEFIT_OF_THE_DOUBT = 0.8  # For the place that the locator still finds.


def find_match(old: Column, current: Column, paired: PairedScopes) -> ColumnMatch | Result:
    """Returns the column that `old` has become, or why there is none. `current` is what its locator gives now."""
    ranked = ranked_matches(old, paired)
    sound, doubts = _sift(old, ranked, paired)
    standing = _standing_match(old, current, paired)
    if standing and not (sound and _is_better(sound[0], standing, old, paired)):
        return standing
    if sound:
        best, *others = sound
        rival = next((other for other in others if disagree(best.column, other.column)), None)
        if rival := rival or _close_runner_up(old, best, ranked, paired):
            return Result.of("unsure", "two_columns", first=example_of(best.column), second=example_of(rival.column))
        return replace(best, twins=others[:3])
    if doubts:
        return doubts[0]
    is_labelled = any(location.label.is_marked for location in old.values())
    return Result.of("gone", "no_like_label" if is_labelled else "no_like_values")


def _sift(old: Column, ranked: Sequence[ColumnMatch], paired: PairedScopes) -> tuple[list[ColumnMatch], list[Result]]:
    """Returns the leading matches that may be taken, the best first, and the doubts that the others raise."""
    sound, doubts, owned = list[ColumnMatch](), list[Result](), list[Column]()
    for match in islice((m for m in ranked if m.evidence.grounds or m.evidence.is_suggestive), _CONTENDERS):
        if sound and match.evidence.score < sound[0].evidence.score - CLEAR_LEAD:
            break
        if any(overlaps(match.column, other) for other in owned):
            continue
        if owner := owner_of(old, match, paired, 0):
            if match.evidence.presence > 0.5:
                owned.append(match.column)
            if match.evidence.same >= 0.8 and measure(owner, match.column, paired).label < 0.85:
                doubts.append(Result.of("unsure", "values_elsewhere", column=example_of(match.column)))
        elif match.evidence.grounds:
            sound.append(match)
        else:
            doubts.append(Result.of("unsure", "weak_match", column=example_of(match.column)))
    if sound and sound[0].evidence.same >= 0.8:
        sound.sort(key=lambda match: -_kept_values(old, match.column, paired))
    return sound, doubts


def example_of(column: Column) -> Example:
    first = first_of(column)
    label = first.label.text if first.label.is_marked else ""
    return Example(first.text, label, first.element.tag if first.element else "")


def _close_runner_up(
    old: Column, best: ColumnMatch, ranked: Sequence[ColumnMatch], paired: PairedScopes
) -> ColumnMatch | None:
    """Returns a rival that is nearly as good, where only shape and surroundings speak for the best match."""
    if not best.evidence.is_circumstantial:
        return None
    close = (other for other in ranked if other.evidence.score > best.evidence.score - _BENEFIT_OF_THE_DOUBT)
    rivals = (other for other in close if other.evidence.shape >= 0.75 and disagree(best.column, other.column))
    return next((other for other in islice(rivals, _CONTENDERS) if not owner_of(old, other, paired, 0)), None)


def _standing_match(old: Column, current: Column, paired: PairedScopes) -> ColumnMatch | None:
    """Returns the match with what the old locator still finds, if that may be right."""
    if not current:
        return None
    evidence = measure(old, current, paired)
    is_plausible = evidence.shape >= 0.5 and evidence.may_be_new and not evidence.is_relabelled
    if evidence.is_ruled_out or not (evidence.grounds or is_plausible):
        return None
    standing = ColumnMatch(current, evidence)
    return standing if evidence.is_topic or not owner_of(old, standing, paired, _BENEFIT_OF_THE_DOUBT) else None


def _kept_values(old: Column, new: Column, paired: PairedScopes) -> int:
    return sum(theirs.has_extent(ours.text) for _, ours, theirs in paired.facing(old, new))


def _is_better(match: ColumnMatch, standing: ColumnMatch, old: Column, paired: PairedScopes) -> bool:
    found, current = match.column, standing.column
    ours, theirs = match.evidence, standing.evidence
    # Features are measured on some of the pairs, and a locator may stray in only a few Records.
    if ours.same >= 0.8 and _kept_values(old, found, paired) > _kept_values(old, current, paired):
        return True
    if all(is_same_location(found[number], current[number]) for number in found.keys() & current.keys()):
        is_fuller = found.keys() - current.keys() and (ours.label >= 0.85 or ours.same > theirs.same)
        if is_fuller or ours.same > theirs.same + 0.1:
            return True
    return ours.score > theirs.score + _BENEFIT_OF_THE_DOUBT or ours.same > theirs.same + 0.3
