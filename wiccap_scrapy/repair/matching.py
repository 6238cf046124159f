"""Chooses the column of the new pages that an old column has become, or says why none is chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, isclose

from wiccap_scrapy.analysis.text_index import letters_of
from wiccap_scrapy.repair.columns import Column, first_of
from wiccap_scrapy.repair.features import Sought, is_comparable
from wiccap_scrapy.repair.findings import Example, Result
from wiccap_scrapy.repair.searching import ColumnMatch, candidates, disagree, overlaps, shortlist
from wiccap_scrapy.repair.words import key_of, mostly

SURE = 0.6  # A wrong value is worse than none, so it takes more than an even chance to mend.
_STILL_RIGHT = 0.3  # Less will do to leave a locator alone, if what it finds is the likeliest answer.
_WORTH_NAMING = 0.15  # Below this, the field was not found.
_RIVAL = 0.05
_CONTENDERS = 3
_TELLING = ("same_values", "holds_values", "label", "declared_opening", "name_declared", "name_in_label", "topic")
_NEGLIGIBLE = 10  # Log odds below the best.


@dataclass(frozen=True)
class Answer:
    """The places that give the same values, the best first, and the probability that those are the right ones."""

    matches: Sequence[ColumnMatch]
    confidence: float

    @property
    def column(self) -> Column:
        return self.matches[0].column


def find_match(sought: Sought, current: Column) -> Answer | Result:
    """Returns what an old column has become, or why that is not known. `current` is what its locator gives now."""
    leading = [each for each in answers(sought, current)[:_CONTENDERS] if each.confidence >= _RIVAL]
    ranked = sorted((_less_claims(sought, each) for each in leading), key=lambda each: -each.confidence)
    if not ranked or ranked[0].confidence < _WORTH_NAMING:
        is_labelled = any(location.label.is_marked for location in sought.column.values())
        if not (sought.paired.shows_the_same or (is_labelled and sought.paired.has_no_new_place)):
            return Result.of("unsure", "not_recognised")
        return Result.of("gone", "no_like_label" if is_labelled else "no_like_values")
    best, rivals = ranked[0], [each for each in ranked[1:] if each.confidence >= _RIVAL]
    if best.column is current and _has_slid_in(best):
        return Result.of("unsure", "slid_in", column=example_of(best.column))
    if best.confidence >= (_STILL_RIGHT if best.column is current else SURE) and not _is_a_guess(best, rivals):
        return best
    first, confidence = example_of(best.column), percent(best.confidence)
    if rivals:
        return Result.of("unsure", "two_columns", first=first, second=example_of(rivals[0].column), percent=confidence)
    return Result.of("unsure", "weak_match", column=first, percent=confidence)


def answers(sought: Sought, current: Column | None = None) -> list[Answer]:
    """Returns what an old column may have become, the likeliest first. What their confidences leave is "gone"."""
    matches = sorted(filter(_is_possible, candidates(sought, current)), key=lambda match: -match.log_odds)
    total = 1 + sum(exp(match.log_odds) for match in matches)
    was_cut = mostly(key_of(location.holder) != key_of(location.text) for location in sought.column.values())
    groups: list[list[ColumnMatch]] = []
    for match in matches:
        if match.log_odds > matches[0].log_odds - _NEGLIGIBLE:
            group = next((each for each in groups if _is_one_answer(each[0], match, was_cut)), None)
            if group:
                group.append(match)
            else:
                groups.append([match])
    found = [
        Answer(_by_preference(group, sought, current), sum(exp(match.log_odds) for match in group) / total)
        for group in groups
    ]
    return sorted(found, key=lambda answer: -answer.confidence)


def example_of(column: Column) -> Example:
    first = first_of(column)
    label = first.label.text if first.label.is_marked else ""
    return Example(first.text, label, first.element.tag if first.element else "")


def percent(confidence: float) -> int:
    return min(int(100 * confidence), 99)


def _is_possible(match: ColumnMatch) -> bool:
    """Rules out what says one thing in every scope, as a "Buy" link does, where the old values varied."""
    return not (match.features["frozen"] and len(match.column) > 2 and not match.features["same_label"])


def _has_slid_in(answer: Answer) -> bool:
    """Whether most of its values were another field's, as when the line above them has been removed."""
    features = answer.matches[0].features
    return 2 * features.get("was_elsewhere", 0) > 1 and not features.get("holds_values")


def _is_a_guess(best: Answer, rivals: Sequence[Answer]) -> bool:
    """Whether only its looks speak for an answer, though it has another label, or a rival in the same markup."""
    features = max(best.matches, key=lambda match: match.log_odds).features
    if any(features.get(name) for name in _TELLING):
        return False
    if features["relabelled"] == 1 and not (features["same_signs"] or features["wording"]):
        return True
    alike = (each.column for each in rivals if first_of(each.column).path == first_of(best.column).path)
    return not (features.get("still_found") or first_of(best.column).followers) and any(
        disagree(best.column, column) for column in alike
    )


def _keeps_values(match: ColumnMatch) -> bool:
    """Whether it has every old value, whole or as a part that can be cut out."""
    return isclose(match.features["same_values"] + match.features.get("holds_values", 0), 1)


def _is_one_answer(first: ColumnMatch, second: ColumnMatch, was_cut: bool) -> bool:
    are_lists = first_of(first.column).followers or first_of(second.column).followers
    if len(first.column) > 1 and _keeps_values(first) and _keeps_values(second) and not are_lists:
        return True
    return _agree(first.column, second.column, was_cut)


def _agree(first: Column, second: Column, was_cut: bool) -> bool:
    if was_cut:
        return not (first.keys().isdisjoint(second) or disagree(first, second))
    return mostly(_key(first, number) == _key(second, number) for number in first.keys() & second.keys())


def _key(column: Column, number: int) -> str:
    return letters_of("".join(column[number].values))


def _by_preference(group: Sequence[ColumnMatch], sought: Sought, current: Column | None) -> list[ColumnMatch]:
    """Puts first the places that keep most old values. Then comes the old locator's, and then what a reader sees."""

    def merit(match: ColumnMatch) -> tuple[int, int, bool, bool]:
        # Features are measured on some of the pairs, and a locator may stray in only a few Records.
        facing = sought.paired.facing(sought.column, match.column)
        kept = sum(theirs.has_extent(ours.text) for _, ours, theirs in facing)
        labelled = len(match.column) if match.features["same_label"] else 0
        is_unseen = match.features["moved_to_head"] or match.features["other_attribute"]
        return kept, labelled, match.column is current, not is_unseen

    return sorted(group, key=merit, reverse=True)


def _less_claims(sought: Sought, answer: Answer) -> Answer:
    """Lowers the confidence if another old column explains the answer better, as one that slid into its place does."""
    paired, ours = sought.paired, max(answer.matches, key=lambda match: match.log_odds)
    if _keeps_values(ours) and not ours.features["label_of_another"]:
        return answer
    backwards = {new: old for old, new in paired.pairs.items()}
    others = [Sought(column, paired) for column in shortlist(ours.column, _neighbours(sought, ours.column), backwards)]
    claims = [(ColumnMatch(ours.column, other.features(ours.column)).log_odds, other) for other in others]
    log_odds, other = max(claims, key=lambda claim: claim[0], default=(ours.log_odds, sought))
    if log_odds <= ours.log_odds:
        return answer
    theirs = sum(each.confidence for each in answers(other) if _agree(each.column, ours.column, was_cut=False))
    return Answer(answer.matches, answer.confidence / (1 + theirs * (exp(log_odds - ours.log_odds) - 1)))


def _neighbours(sought: Sought, new: Column) -> list[Column]:
    """Returns the old columns with other values that might have become the new one."""
    old, side, first = sought.column, sought.paired.old, first_of(new)
    pool = side.json_columns if first.json and not side.is_json else side.columns
    values = key_of("".join(value for location in old.values() for value in location.values))
    others = [
        column
        for column in pool
        if is_comparable(first_of(column), first)
        and not overlaps(column, old)
        and not mostly(key_of(location.text) in values for location in column.values())
        and key_of(first_of(old).text) not in key_of(first_of(column).text)
    ]
    parts = sought.paired.parts
    return others + [part for part in parts if any(n in old and old[n].text != part[n].text for n in part)]
