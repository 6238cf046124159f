"""Tells a moved field from a neighbour: a column is not taken if another old one explains it better."""

from collections.abc import Sequence
from itertools import islice

from wiccap_scrapy.repair.places import Place
from wiccap_scrapy.repair.searching import Match, disagree, overlaps, ranked_matches, shortlist
from wiccap_scrapy.repair.sheet import Column, Sides
from wiccap_scrapy.repair.weighing import is_comparable, weigh
from wiccap_scrapy.repair.words import key_of

CLEAR_LEAD = 0.3  # In Evidence.score.


def owner_of(old: Column, match: Match, sides: Sides, lead: float) -> Column | None:
    """Another old column that this one is more like. Taking it would give a neighbour's values."""
    first = next(iter(match.column.values()))
    pool = sides.old.data_columns if first.json and not sides.old.is_data else sides.old.columns
    others = [
        column for column in pool if is_comparable(next(iter(column.values())), first) and not overlaps(column, old)
    ]
    others += [part for part in sides.parts if any(n in old and old[n].text != p.text for n, p in part.items())]
    backwards = {new: number for number, new in sides.pairs.items()}
    weighed = [(weigh(other, match.column, sides), other) for other in shortlist(match.column, others, backwards)]
    evidence, best = max(weighed, key=lambda pair: pair[0].score, default=(None, None))
    if evidence is None or best is None or evidence.score <= match.evidence.score + lead:
        return None
    if evidence.same < 0.9 and (min(match.evidence.same, evidence.same) >= 0.5 or match.evidence.same >= 0.9):
        return None  # One text now holds both, or our values stand under a label that was the other's.
    if evidence.same < 0.5 and evidence.label < 0.85 and not lead:
        # With new values, one column can look like several old ones. It isn't that of one which has a better.
        elsewhere = (other for other in ranked_matches(best, sides) if disagree(other.column, match.column))
        if any(other.evidence.score > evidence.score for other in islice(elsewhere, 1)):
            return None
    if match.evidence.same >= 0.8 and match.evidence.same >= evidence.same - 0.1:
        # The site showed these values twice. If it still does, none was removed.
        is_labelled = evidence.label >= 0.85 > match.evidence.label
        if not is_labelled and (evidence.score < match.evidence.score + CLEAR_LEAD or not _has_fewer(old, sides)):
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
