"""Mends a repeating node: finds its list again, and pairs the new Records with the old."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import fmean

from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.resemblance import identity, nodes_of
from wiccap_scrapy.analysis.sampling import thinned
from wiccap_scrapy.analysis.segmentation import Segmentation
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.locators.combined import Siblings
from wiccap_scrapy.page.scopes import Data, Scope
from wiccap_scrapy.repair.cutting import (
    segmentations_around_survivors,
    segmentations_of_arrays,
    segmentations_of_repeats,
)
from wiccap_scrapy.repair.evidence import Evidence
from wiccap_scrapy.repair.findings import Result, Verdict
from wiccap_scrapy.repair.pairing import MAX_RECORDS, OldList
from wiccap_scrapy.repair.reading import column_of, reads_json, values_in
from wiccap_scrapy.repair.searching import ranked_matches
from wiccap_scrapy.repair.sheet import Sides
from wiccap_scrapy.rule.model import Locator, Node

Lists = list[Sequence[Scope]]  # The Records in each scope.

_KEPT = 300  # Records of all samples together, on which Items are sought and verified.
_FINALISTS = 40
_GOOD_FIT = 0.6
_COST = 0.006  # Of a locator, against its fit.


@dataclass(frozen=True)
class MendedList:
    result: Result
    records: Sides | None = None
    locators: tuple[Locator, ...] | None = None
    siblings: bool = False


def records_in(scopes: Sequence[Scope], locators: Sequence[Locator], siblings: bool, every: bool = True) -> Lists:
    if not locators:
        is_array = [isinstance(scope, Data) and isinstance(scope.value, list) for scope in scopes]
        return [
            [Data(s.page, e) for e in getattr(s, "value", ())] if many else [s]
            for s, many in zip(scopes, is_array, strict=True)
        ]
    finder = compile_locators(locators, wants_markup=True, is_scope=True)
    lists: Lists = []
    for scope in scopes:
        lists.append([])
        with suppress(ValueError):
            lists[-1] = (Siblings(finder) if siblings else finder).find(scope, every)
    return lists


def mend_list(node: Node, items: Sequence[Node], sides: Sides) -> MendedList:
    """`node` has only the locators that it runs on this page. `items` are read in each of its Records."""
    return _ListSearch(node, items, sides).mend()


class _ListSearch:
    def __init__(self, node: Node, items: Sequence[Node], sides: Sides) -> None:
        self.node, self.items, self.sides = node, items, sides
        self.before = records_in(sides.old.scopes, locators_of(node), node.siblings)
        self.now = records_in(sides.new.scopes, locators_of(node), node.siblings)
        news = sides.new.scopes
        self.olds = {
            number: self._old_list(self._with_values(records), news[sides.pairs.get(number, 0)])
            for number, records in enumerate(self.before)
            if records
        }
        # A few words come again by chance, even if every Record is new.
        self.facing = {
            sides.pairs[number]: old
            for number, old in self.olds.items()
            if number in sides.pairs and len(old.survivors) >= 0.25 * len(old.records)
        }

    def _old_list(self, records: Sequence[Scope], new_scope: Scope) -> OldList:
        columns = [values_in(item, records[:MAX_RECORDS]) for item in self.items]
        rows = [
            [value for column in columns for value in column[number]] for number in range(len(records[:MAX_RECORDS]))
        ]
        return OldList(records, rows, new_scope)

    def _with_values(self, records: Sequence[Scope]) -> Sequence[Scope]:
        """The others, such as a header row, never reached the output."""
        rows = zip(records, *(values_in(item, records) for item in self.items), strict=True)
        return [record for record, *values in rows if any(values)] or records

    def mend(self) -> MendedList:
        if not self.olds:
            if any(self.now) or self.node.optional:
                return self._outcome("unchanged", "The old pages have no Record to check it by.", self.now)
            return MendedList(
                Result("unsure", "It matches on neither the old pages nor the new. Give pages that have it.")
            )
        if not locators_of(self.node):
            return self._outcome("unchanged", "", self.now)
        return (self.facing and self._by_survivors()) or self._by_shape()

    def _fit(self, lists: Lists) -> float:
        weights = [len(old.survivors) for old in self.facing.values()]
        return fmean([old.fit(lists[number]) for number, old in self.facing.items()], weights)

    def _by_survivors(self) -> MendedList | None:
        # A mended Item might fill a Record that is empty now.
        standing = self._fit(list(map(self._with_values, self.now)) if self._is_read_as_before() else self.now)
        if standing >= 0.97:
            return self._outcome("unchanged", "", self.now)
        number, old = max(self.facing.items(), key=lambda pair: min(len(pair[1].survivors), 12))
        scope, sheet = self.sides.new.scopes[number], self.sides.new
        cuts = segmentations_of_arrays(sheet) if reads_json(self.node) else []
        cuts += [] if sheet.is_data else dict.fromkeys(segmentations_around_survivors(old, sheet.surfaces[number]))
        fits: dict[object, float] = {}
        scored = []
        for cut in sorted(cuts, key=lambda cut: cut.cost):
            records = _apply(cut, [scope])[0]
            if len(old.survivors) / 2 <= len(records) <= 20 * len(old.records) + 50:
                if (key := tuple(map(identity, records))) not in fits:
                    fits[key] = old.fit(records)
                scored.append((fits[key] - _COST * cut.cost, cut))
        finalists = [cut for _, cut in sorted(scored, key=lambda pair: -pair[0])[:_FINALISTS]]
        tried = [(self._fit(lists := _apply(cut, sheet.scopes)) - _COST * cut.cost, cut, lists) for cut in finalists]
        if not tried:
            return None
        fit, cut, lists = max(tried, key=lambda each: each[0])
        if standing >= max(fit - 0.02, _GOOD_FIT):
            return self._outcome("unchanged", "", self.now)
        if fit < _GOOD_FIT:
            return None
        again = sum(len(old.pairs(lists[number])) for number, old in self.facing.items())
        return self._outcome(
            "mended", f"Found {sum(map(len, lists))} Records, {again} of them by their old values.", lists, cut
        )

    def _by_shape(self) -> MendedList:
        sheet, olds = self.sides.new, list(self.olds.values())
        models = [record for old in olds for record in thinned(old.records, 3)][:8]
        standing = self._likeness(self.now, models)
        if standing >= 0.5 and self._is_read_as_before():
            return self._outcome("unchanged", "", self.now)
        cuts = (
            segmentations_of_arrays(sheet)
            if reads_json(self.node)
            else list(segmentations_of_repeats(models, olds, sheet))
        )
        tried = [
            (self._likeness(lists := _apply(cut, sheet.scopes), models) - _COST * cut.cost, cut, lists) for cut in cuts
        ]
        tried.sort(key=lambda each: -each[0])
        if standing >= max(0.4, tried[0][0] - 0.05 if tried else 0):
            return self._outcome("unchanged", "", self.now)
        if not tried or tried[0][0] < 0.4:
            if self.facing:
                return MendedList(Result("unsure", "Its values are on the new pages, but not as a list of Records."))
            return MendedList(Result("gone", "The new pages have none of its Records, and no list like it."))
        score, cut, lists = tried[0]
        for other_score, _, other_lists in tried[1:]:
            if other_score > score - 0.06 and _are_apart(lists, other_lists):
                first, second = (next(r for rs in each for r in rs).text()[:40] for each in (lists, other_lists))
                return MendedList(Result("unsure", f"It may be the list with {first!r}, or that with {second!r}."))
        evidence = f"Found {sum(map(len, lists))} Records whose fields have the shapes of the old."
        return self._outcome("mended", evidence, lists, cut)

    def _is_read_as_before(self) -> bool:
        olds, news = ([record for records in lists for record in records[:20]] for lists in (self.before, self.now))
        return all(any(values_in(item, news)) for item in self.items if any(values_in(item, olds)))

    def _likeness(self, lists: Lists, models: Sequence[Scope]) -> float:
        """From 0 to 1, by how well each field of the old Records is matched by a column of these."""
        records = [record for each in lists for record in each]
        some = thinned(records, 12)
        if not some or 2 * sum(any(old.is_foreign(record) for old in self.olds.values()) for record in some) > len(
            some
        ):
            return 0
        sides = Sides.of(models, some, {})
        whole = fmean(max(likeness(record.text(), model.text()) for model in models) for record in some)
        fields, taken = [], set()
        for item in self.items:
            if column := column_of(item, sides.old, values_in(item, models)):
                free = (m for m in ranked_matches(column, sides) if id(m.column) not in taken)
                match = next((m for m in free if m.evidence.grounds or m.evidence.shape >= 0.75), None)
                taken.add(id(match and match.column))
                fields.append(_worth(match.evidence) if match else 0)
        counts = sorted((len(records) / len(lists), fmean(len(old.records) for old in self.olds.values())))
        return (0.7 * fmean(fields or [whole]) + 0.3 * whole) * math.pow(counts[0] / counts[1], 0.1)

    def _outcome(self, verdict: Verdict, evidence: str, lists: Lists, cut: Segmentation | None = None) -> MendedList:
        olds: list[Scope] = []
        news: list[Scope] = []
        pairs = {}
        each = max(_KEPT // len(lists), 3)
        paired_with = {new: self.olds[number] for number, new in self.sides.pairs.items() if number in self.olds}
        for number, records in enumerate(lists):
            old = paired_with.get(number)
            found = old.pairs(records) if old and number in self.facing else {}
            for ours, theirs in thinned(list(found.items()), each):
                assert old
                pairs[len(olds)] = len(news)
                olds.append(old.records[ours])
                news.append(records[theirs])
            fresh = [record for place, record in enumerate(records) if place not in found.values() and record.text()]
            news += thinned(fresh, each) or ([] if found else records[:each])
            left = [record for place, record in enumerate(old.records) if place not in found] if old else []
            olds += thinned(left, each)
        olds += [r for number, old in self.olds.items() if number not in self.sides.pairs for r in old.records[:each]]
        unpaired = set(range(len(news))) - set(pairs.values())
        foreign = {number for number in unpaired if any(old.is_foreign(news[number]) for old in self.olds.values())}
        shown = list(self.sides.pairs.items())[:5]
        before, after = (
            [f"{len(rows[pair[side]])} Records" for pair in shown] for side, rows in enumerate((self.before, lists))
        )
        result = Result(verdict, evidence, before, after)
        return MendedList(
            result,
            replace(Sides.of(olds, news, pairs), foreign=foreign),
            _locators(cut) if cut else None,
            bool(cut and cut.siblings),
        )


def _worth(evidence: Evidence) -> float:
    return (
        evidence.presence * min(0.35 + 0.2 * bool(evidence.grounds) + evidence.score / 8, 1) * (not evidence.is_frozen)
    )


def _locators(cut: Segmentation) -> tuple[Locator, ...]:
    return (cut.region, cut.record) if cut.region else (cut.record,)


def _apply(cut: Segmentation, scopes: Sequence[Scope]) -> Lists:
    return records_in(scopes, _locators(cut), cut.siblings)


def _are_apart(first: Lists, second: Lists) -> bool:
    ours, theirs = (
        {n for records in lists for record in records for n in nodes_of(record)} for lists in (first, second)
    )
    return all(b.isdisjoint((node, *node.ancestors)) for a, b in ((ours, theirs), (theirs, ours)) for node in a)
