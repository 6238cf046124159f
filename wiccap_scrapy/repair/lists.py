"""Mends a repeating node: finds its list again, and pairs the new Records with the old."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.resemblance import identity, nodes_of
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.segmentation import Segmentation
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.locators.combined import Siblings
from wiccap_scrapy.page.scopes import Data, Scope
from wiccap_scrapy.repair.columns import Column, PairedScopes
from wiccap_scrapy.repair.features import Sought
from wiccap_scrapy.repair.findings import UNCHANGED, Example, Result
from wiccap_scrapy.repair.matching import answers
from wiccap_scrapy.repair.pairing import OldList
from wiccap_scrapy.repair.reading import column_of, reads_json, values_in
from wiccap_scrapy.repair.searching import overlaps
from wiccap_scrapy.repair.segmentation import (
    segmentations_around_survivors,
    segmentations_of_arrays,
    segmentations_of_repeats,
)
from wiccap_scrapy.repair.words import mostly
from wiccap_scrapy.rule.model import Locator, Node

Lists = list[Sequence[Scope]]  # The Records in each scope.

_KEPT = 300  # Records of all samples together, on which Items are sought and verified.
_FINALISTS = 40
_SURVIVING = 0.25  # The share of Records that must come again for a list to be known by them.
# Fits, of the surviving Records: one that leaves nothing to seek, one that will do, and a gain worth a new locator.
_WHOLE_FIT, _GOOD_FIT, _BETTER_FIT = 0.97, 0.6, 0.02
# Likenesses, where none survive: one that keeps the old locator, the least for any list, and a lead that decides.
_ALIKE, _LEAST_ALIKE, _CLEAR_LEAD = 0.5, 0.4, 0.05
_COUNT_POWER = 0.1  # The length of a list changes by itself, so it counts for little.
_COST = 0.006  # Of a locator, against its fit.


@dataclass(frozen=True)
class MendedList:
    result: Result
    records: PairedScopes | None = None
    locators: tuple[Locator, ...] | None = None
    siblings: bool = False


class _Trial(NamedTuple):
    score: float
    locators: tuple[Locator, ...]
    siblings: bool
    lists: Lists


def records_in(scopes: Sequence[Scope], locators: Sequence[Locator], siblings: bool, every: bool = True) -> Lists:
    """Returns the Records in each scope. With no locators, those are the entries of a JSON array, or the scope."""
    lists: Lists = [[] for _ in scopes]
    finder = compile_locators(locators, wants_markup=True, is_scope=True) if locators else None
    for number, scope in enumerate(scopes):
        if finder:
            with suppress(ValueError):
                lists[number] = (Siblings(finder) if siblings else finder).find(scope, every)
        elif isinstance(scope, Data) and isinstance(scope.value, list):
            lists[number] = [Data(scope.page, entry) for entry in scope.value]
        else:
            lists[number] = [scope]
    return lists


def mend_list(node: Node, items: Sequence[Node], paired: PairedScopes) -> MendedList:
    """Finds a list again. `node` has only its locators for this page, and `items` are read in each Record."""
    return _ListSearch(node, items, paired).mend()


class _ListSearch:
    def __init__(self, node: Node, items: Sequence[Node], paired: PairedScopes) -> None:
        self.node, self.items, self.paired = node, items, paired
        self.before = records_in(paired.old.scopes, locators_of(node), node.siblings)
        self.now = records_in(paired.new.scopes, locators_of(node), node.siblings)
        news = paired.new.scopes
        self.olds = {
            number: OldList(self._with_values(records), items, news[paired.pairs.get(number, 0)])
            for number, records in enumerate(self.before)
            if records
        }
        # A few words come again by chance, even if every Record is new.
        self.facing = {
            paired.pairs[number]: old
            for number, old in self.olds.items()
            if number in paired.pairs and len(old.survivors) >= _SURVIVING * len(old.records)
        }

    def _with_values(self, records: Sequence[Scope]) -> Sequence[Scope]:
        """Returns the Records that give a value. The others, such as a header row, never reached the output."""
        rows = zip(records, *(values_in(item, records) for item in self.items), strict=True)
        return [record for record, *values in rows if any(values)] or records

    def mend(self) -> MendedList:
        if not self.olds and (any(self.now) or self.node.optional):
            return self._outcome(Result.of("unchanged", "no_old_record"))
        if not self.olds:
            return MendedList(Result.of("unsure", "never_matches"))
        if not locators_of(self.node):
            return self._outcome(UNCHANGED)
        return (self.facing and self._by_survivors()) or self._by_shape()

    def _fit(self, lists: Lists) -> float:
        weights = [len(old.survivors) for old in self.facing.values()]
        return fmean([old.fit(lists[number]) for number, old in self.facing.items()], weights)

    def _by_survivors(self) -> MendedList | None:
        """Finds the list by the old Records that are still on the pages."""
        # A mended Item might fill a Record that is empty now.
        standing = self._fit(list(map(self._with_values, self.now)) if self._is_read_as_before() else self.now)
        if standing >= _WHOLE_FIT:
            return self._outcome(UNCHANGED)
        trials = _ranked(self._finalists(), self.paired.new.scopes, self._fit)
        if trials and standing >= max(trials[0].score - _BETTER_FIT, _GOOD_FIT):
            return self._outcome(UNCHANGED)
        if not trials or trials[0].score < _GOOD_FIT:
            return None
        best = trials[0]
        again = sum(len(old.pairs(best.lists[number])) for number, old in self.facing.items())
        return self._outcome(Result.of("mended", "same_records", found=sum(map(len, best.lists)), again=again), best)

    def _finalists(self) -> list[Segmentation]:
        """Returns the segmentations that fit best in one scope which has many survivors."""
        number, old = max(self.facing.items(), key=lambda pair: min(len(pair[1].survivors), 12))
        new = self.paired.new
        candidates = segmentations_of_arrays(new) if reads_json(self.node) else []
        if not new.is_json:
            candidates += dict.fromkeys(segmentations_around_survivors(old, new.indexes[number]))
        fits: dict[object, float] = {}
        scored = []
        for each in sorted(candidates, key=lambda each: each.cost):
            (records,) = records_in([new.scopes[number]], _locators(each), each.siblings)
            if len(old.survivors) / 2 <= len(records) <= 20 * len(old.records) + 50:
                if (key := tuple(map(identity, records))) not in fits:
                    fits[key] = old.fit(records)
                scored.append((fits[key] - _COST * each.cost, each))
        return [each for _, each in sorted(scored, key=lambda pair: -pair[0])[:_FINALISTS]]

    def _by_shape(self) -> MendedList:
        """Finds the list by how its Records look, where their values are no guide."""
        new, olds = self.paired.new, list(self.olds.values())
        models = [record for old in olds for record in spread(old.records, 3)][:8]
        standing = self._likeness(self.now, models)
        if standing >= _ALIKE and self._is_read_as_before():
            return self._outcome(UNCHANGED)
        found = segmentations_of_arrays(new) if reads_json(self.node) else segmentations_of_repeats(models, olds, new)
        trials = _ranked(found, new.scopes, lambda lists: self._likeness(lists, models))
        best_score = trials[0].score if trials else 0
        if standing >= max(_LEAST_ALIKE, best_score - _CLEAR_LEAD):
            return self._outcome(UNCHANGED)
        if best_score < _LEAST_ALIKE:
            return MendedList(self._not_found(has_other_list=best_score > 0))
        best = trials[0]
        for rival in trials[1:]:
            if rival.score > best.score - _CLEAR_LEAD and _are_apart(best.lists, rival.lists):
                first, second = (Example(next(chain(*each.lists)).text()) for each in (best, rival))
                return MendedList(Result.of("unsure", "two_lists", first=first, second=second))
        return self._outcome(Result.of("mended", "like_records", found=sum(map(len, best.lists))), best)

    def _not_found(self, has_other_list: bool) -> Result:
        if self.facing:
            return Result.of("unsure", "not_a_list")
        return Result.of("unsure", "not_recognised") if has_other_list else Result.of("gone", "no_like_list")

    def _is_read_as_before(self) -> bool:
        olds, news = ([record for records in lists for record in records[:20]] for lists in (self.before, self.now))
        return all(any(values_in(item, news)) for item in self.items if any(values_in(item, olds)))

    def _is_foreign(self, record: Scope) -> bool:
        return any(old.is_foreign(record) for old in self.olds.values())

    def _likeness(self, lists: Lists, models: Sequence[Scope]) -> float:
        """Returns how much the Records look like the old ones, from 0 to 1: in their fields, text and number."""
        records = list(chain(*lists))
        some = spread(records, 12)
        if not some or mostly(map(self._is_foreign, some)):
            return 0
        text = fmean(max(likeness(record.text(), model.text()) for model in models) for record in some)
        fields = fmean(list(_field_scores(self.items, PairedScopes.of(models, some, {}))) or [text])
        fewer, more = sorted((len(records) / len(lists), fmean(len(old.records) for old in self.olds.values())))
        return (2 * fields + text) / 3 * math.pow(fewer / more, _COUNT_POWER)

    def _outcome(self, result: Result, chosen: _Trial | None = None) -> MendedList:
        lists = chosen.lists if chosen else self.now
        shown = list(self.paired.pairs.items())[:5]
        result = result.showing([len(self.before[old]) for old, _ in shown], [len(lists[new]) for _, new in shown])
        records = self._paired_records(lists)
        return MendedList(result, records, chosen.locators, chosen.siblings) if chosen else MendedList(result, records)

    def _paired_records(self, lists: Lists) -> PairedScopes:
        """Returns a sample of the old and new Records, paired where they are the same."""
        olds, news, pairs = list[Scope](), list[Scope](), dict[int, int]()
        limit = max(_KEPT // len(lists), 3)
        before = {new: self.olds[old].records for old, new in self.paired.pairs.items() if old in self.olds}
        for number, records in enumerate(lists):
            found = self.facing[number].pairs(records) if number in self.facing else {}
            for ours, theirs in spread(list(found.items()), limit):
                pairs[len(olds)] = len(news)
                olds.append(before[number][ours])
                news.append(records[theirs])
            fresh = [record for place, record in enumerate(records) if place not in found.values() and record.text()]
            news += spread(fresh, limit) if fresh or found else records[:limit]
            olds += spread([each for place, each in enumerate(before.get(number, ())) if place not in found], limit)
        for number in sorted(self.olds.keys() - self.paired.pairs.keys()):
            olds += self.olds[number].records[:limit]
        foreign = {number for number in set(range(len(news))) - set(pairs.values()) if self._is_foreign(news[number])}
        return replace(PairedScopes.of(olds, news, pairs), foreign=foreign)


def _field_scores(items: Sequence[Node], paired: PairedScopes) -> Iterator[float]:
    """Yields the probability that each Item's old column is one of the new that no surer Item has taken."""
    columns = ((column_of(item, paired.old, values_in(item, paired.old.scopes)), item.name) for item in items)
    claims = [answers(Sought(column, paired, name)) for column, name in columns if column]
    # A removed field has a best answer too, however poor, and must not take it from the field that it belongs to.
    claims.sort(key=lambda found: -found[0].confidence if found else 0)
    taken: list[Column] = []
    for found in claims:
        free = [each for each in found if not any(overlaps(each.column, other) for other in taken)]
        taken += [each.column for each in free[:1]]
        yield sum(each.confidence * (1 - each.matches[0].features["absence"]) for each in free)


def _locators(segmentation: Segmentation) -> tuple[Locator, ...]:
    return (segmentation.region, segmentation.record) if segmentation.region else (segmentation.record,)


def _ranked(candidates: Iterable[Segmentation], scopes: Sequence[Scope], fit: Callable[[Lists], float]) -> list[_Trial]:
    trials = []
    for each in candidates:
        lists = records_in(scopes, _locators(each), each.siblings)
        trials.append(_Trial(fit(lists) - _COST * each.cost, _locators(each), each.siblings, lists))
    return sorted(trials, key=lambda trial: -trial.score)


def _are_apart(first: Lists, second: Lists) -> bool:
    ours, theirs = ({node for record in chain(*lists) for node in nodes_of(record)} for lists in (first, second))
    return all(b.isdisjoint((node, *node.ancestors)) for a, b in ((ours, theirs), (theirs, ours)) for node in a)
