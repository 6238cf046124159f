"""Learns a list from one or two example Records: how to divide the page, and where each Item is."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import inf, prod
from statistics import fmean
from typing import NamedTuple

from turbohtml import Node

from wiccap_scrapy.analysis.item_ranking import Ranked, Sample, best_item
from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.locator_features import place_features
from wiccap_scrapy.analysis.occurrences import Occurrence, find_occurrences
from wiccap_scrapy.analysis.resemblance import Resemblance, identity, nodes_of
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.segmentation import Segmentation, segmentations_around, segmentations_by_source
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.learn.items import either
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope

Example = Mapping[str, tuple[str, ...]]

_FINALISTS = 5
_OTHER_RECORDS = 25
_MAX_JUDGED = 300
_NEAR = 20  # Texts.
_TELLING_LENGTH = 12  # Records with fewer characters may be equal by chance.

# A Record's quality runs from 0 to 1, by how it is built and placed and by how its values look.
_GOOD_ENOUGH = 0.55  # Below this, a Record counts against its segmentation.
_EMPTY = 0.52  # A Record with no value at all is left out of the output, so it does little harm.
_COPY = 0.45  # It has the values of another elsewhere on its page, as in a second layout for phones.
_ORDINARY = 0.6
_FLAWLESS = 0.85  # Above this, Records differ only as data does.
_TWIN = 0.97
_STRUCTURE_SHARE = 0.35  # The part of its quality that a Record has whatever its values.
# What a segmentation's gain is multiplied by, for each of these faults.
_TWIN_BETWEEN = 0.85
_STRANGER_BETWEEN = 0.55
_LEAST_FACTOR = 0.1
_BY_PATTERN = 0.6
# The share of the gain that one unit of a locator's cost takes.
_RECORD_COST_SHARE = 0.012
_ITEM_COST_SHARE = 0.02


@dataclass(frozen=True)
class LearnedList:
    segmentation: Segmentation
    items: dict[str, Ranked]
    score: float
    good: int  # Records on the examples' page that look like the examples.
    examples: Sequence[Scope]  # The Record of each example.


def learn_list(
    index: TextIndex, examples: Sequence[Example], others: Sequence[TextIndex], multiple: frozenset[str]
) -> LearnedList | None:
    """Return the list that best fits the examples. `multiple` names the Items that have several values."""
    return _Search(index, examples, others, multiple).best()


def learn_fullest_list(
    index: TextIndex, examples: Sequence[Example], others: Sequence[TextIndex], multiple: frozenset[str]
) -> LearnedList | None:
    """Return the list of all the fields or, if they make none together, of as many as do."""
    whole = learn_list(index, examples, others, multiple)
    names = list(dict.fromkeys(name for example in examples for name in example))
    if whole and whole.good >= max(len(examples), 2):
        return _finer(whole, index, examples, others, multiple) or whole
    if len(names) < 2:
        return whole
    best = None
    kept: list[str] = []
    for name in sorted(names, key=lambda name: _is_marginal(index, examples, name)):
        chosen = [{key: example[key] for key in example if key in (*kept, name)} for example in examples]
        found = learn_list(index, list(filter(None, chosen)), others, multiple)
        if found and found.good >= 2:
            best = found
            kept.append(name)
    return best or whole


def _finer(
    found: LearnedList,
    index: TextIndex,
    examples: Sequence[Example],
    others: Sequence[TextIndex],
    multiple: frozenset[str],
) -> LearnedList | None:
    """Return the list inside the Records, if those are only runs of entries and the examples are neighbours in it."""
    inner = {name for name, item in found.items.items() if any(map(item.features.get, ("ambiguous", "by_position")))}
    if len(examples) < 2 or not 1 < len(inner) < len(found.items) or not all(inner <= set(each) for each in examples):
        return None
    finer = learn_list(
        index, [{name: each[name] for name in each if name in inner} for each in examples], others, multiple
    )
    if finer is None or finer.good < 2 * found.good:
        return None
    order = list(map(identity, finer.segmentation.apply(index.scope)))
    first, second = (order.index(identity(record)) for record in finer.examples[:2])
    return finer if second == first + 1 else None


def _is_marginal(index: TextIndex, examples: Sequence[Example], name: str) -> bool:
    value = next(example[name][0] for example in examples if name in example)
    return all(place_features(index, each).get("in_margin") for each in find_occurrences(index, value))


def _places_meant(index: TextIndex, value: str) -> list[Occurrence]:
    """Return a value's occurrences, without the unshown copies of one that is shown just before or after them."""
    found = find_occurrences(index, value)
    shown = [each.first_chunk for each in found if each.stands_alone and not (each.attribute or each.is_unshown)]
    return [each for each in found if not (each.is_unshown and any(abs(each.first_chunk - at) < _NEAR for at in shown))]


class _Row(NamedTuple):
    values: tuple[tuple[str, ...], ...]
    filled: float  # How much they look like the examples.


@dataclass
class _Trial:
    segmentation: Segmentation
    records: list[Scope]  # Of all pages.
    on_first_page: int
    examples: list[Scope]
    likeness: list[float]

    def is_example(self, record: Scope) -> bool:
        return any(record is example for example in self.examples)

    def total(self, qualities: Sequence[float]) -> float:
        gain = sum(min(quality, _FLAWLESS) - _GOOD_ENOUGH for quality in qualities)
        if gain > 0:
            # People give neighbouring Records, so what lies between two examples may well be no Record.
            places = [number for number, record in enumerate(self.records) if self.is_example(record)]
            between = [self.likeness[number] for number in range(places[0], places[-1]) if number not in places]
            factors = (_TWIN_BETWEEN if quality > _TWIN else _STRANGER_BETWEEN for quality in between)
            gain *= max(prod(factors), _LEAST_FACTOR)
            gain *= 1 if nodes_of(self.records[0]) else _BY_PATTERN  # Patterns can't be judged by their place.
        return gain - _RECORD_COST_SHARE * self.segmentation.cost * max(abs(gain), 1)


class _Search:
    def __init__(
        self, index: TextIndex, examples: Sequence[Example], others: Sequence[TextIndex], multiple: frozenset[str]
    ) -> None:
        self.index = index
        self.examples = examples
        self.others = others
        self.multiple = multiple
        self.occurrences = [
            {name: _places_meant(index, values[0]) for name, values in example.items()} for example in examples
        ]
        self.holders = [[_holders(found) for found in each.values() if found] for each in self.occurrences]
        self._indexes: dict[object, TextIndex] = {}
        self.resemblance = Resemblance()

    def best(self) -> LearnedList | None:
        rarest = min(self.occurrences[0].values(), key=_commonness)[:3]
        found = self._best_of(each for at in rarest for each in segmentations_around(self.index, at))
        # Patterns are for pages whose tree hides the list. Elsewhere they win by taking in every link.
        if found and found.good > 1 and _is_html5(self.index.tree.page):
            return found
        by_source = self._best_of(each for at in rarest for each in segmentations_by_source(self.index, at))
        return max(filter(None, (found, by_source)), key=lambda each: each.score, default=None)

    def _best_of(self, candidates: Iterable[Segmentation]) -> LearnedList | None:
        segmentations = {(each.record, each.siblings, each.region): each for each in candidates}
        trials: dict[object, _Trial] = {}
        for segmentation in sorted(segmentations.values(), key=lambda segmentation: segmentation.cost):
            records = segmentation.apply(self.index.scope)
            if len(records) >= len(self.examples) and (examples := self._examples_among(records)):
                everywhere = list(records[:_MAX_JUDGED])
                for other in self.others:
                    everywhere += segmentation.apply(other.scope)[:_MAX_JUDGED]
                key = tuple(map(identity, everywhere))
                if key not in trials:
                    alike = [self.resemblance.of(record, examples) for record in everywhere]
                    trials[key] = _Trial(segmentation, everywhere, min(len(records), _MAX_JUDGED), examples, alike)
        families: dict[object, list[_Trial]] = {}
        for each in sorted(trials.values(), key=lambda each: -each.total(each.likeness)):
            families.setdefault(tuple(map(identity, each.examples)), []).append(each)
        best = None
        for family in islice(families.values(), _FINALISTS):
            if best and best.score >= max(family[0].total(family[0].likeness), 0):
                break  # Values can only lower what the structure promises.
            best = max(filter(None, (best, self._learn(family))), key=lambda found: found.score, default=None)
        return best

    def _examples_among(self, records: Sequence[Scope]) -> list[Scope] | None:
        """Return a different Record for each example, which has all of its values, or None if one has none."""
        if len(records) > 20_000:
            return None
        owners = {node: record for record in records for node in nodes_of(record)}
        starts = (node for record in records[:50] for node in nodes_of(record)[:1])
        if any(not owners.keys().isdisjoint(start.ancestors) for start in starts):
            return None  # One would take the values of those inside it.
        chosen: list[Scope] = []
        for example, holders in zip(self.examples, self.holders, strict=True):
            fitting = _holding_all(holders, owners) if owners else self._holding_in_source(example, records)
            free = [record for record in fitting if not any(record is taken for taken in chosen)]
            if not free:
                return None
            chosen.append(free[0])
        return chosen

    def _holding_in_source(self, example: Example, records: Sequence[Scope]) -> list[Scope]:
        """Return the Records that have an example's values, where Records are stretches of source and not nodes."""
        firsts = [values[0] for values in example.values()]
        longest = max(re.findall(r"[A-Za-z0-9]+", " ".join(firsts)), key=len, default="")
        likely = [record for record in records if longest in record.source() and len(record.source()) < 30_000]
        return [each for each in likely[:12] if all(find_occurrences(self._index_of(each), value) for value in firsts)]

    def _index_of(self, record: Scope) -> TextIndex:
        key = identity(record)
        if key not in self._indexes:
            self._indexes[key] = TextIndex(record)
        return self._indexes[key]

    def _learn(self, family: list[_Trial]) -> LearnedList | None:
        """Return the best of some segmentations that agree on the examples, and so can share their Items."""
        items = self._learn_items(family[0])
        if items is None:
            return None
        accuracy = fmean(item.accuracy for item in items.values())
        simplicity = 1 - _ITEM_COST_SHARE * fmean(item.cost for item in items.values())
        rows: dict[object, _Row] = {}
        results = []
        for each in family[:12]:
            new = [record for record in each.records if identity(record) not in rows]
            rows |= zip(map(identity, new), self._rows(new, items), strict=True)
            judged = _qualities(each, [rows[identity(record)] for record in each.records])
            total = each.total(judged)
            good = sum(quality > _ORDINARY for quality in judged[: each.on_first_page])
            score = total * simplicity * accuracy**3 if total > 0 else total
            results.append(LearnedList(each.segmentation, items, score, good, each.examples))
        return max(results, key=lambda found: found.score)

    def _learn_items(self, trial: _Trial) -> dict[str, Ranked] | None:
        scored = zip(trial.records, trial.likeness, strict=True)
        ordinary = [record for record, alike in scored if alike > _ORDINARY and not trial.is_example(record)]
        others = [self._index_of(record) for record in spread(ordinary, _OTHER_RECORDS)]
        given = list(zip(map(self._index_of, trial.examples), self.examples, strict=True))
        items = {}
        for name in dict.fromkeys(name for example in self.examples for name in example):
            samples = [Sample(index, example[name]) for index, example in given if name in example]
            if not (item := best_item(name, samples, others, name in self.multiple, as_shown=True)):
                return None
            items[name] = item if item.accuracy == 1 else _for_each_layout(item, samples, others)
        return items

    def _rows(self, records: list[Scope], items: dict[str, Ranked]) -> list[_Row]:
        columns, likenesses = [], []
        for name, item in items.items():
            known = [value for example in self.examples for value in example.get(name, ())]
            if item.node.type:
                known = [self.index.scope.page.absolute(value) for value in known]
            columns.append(found := list(read_values(item.node, records)))
            likenesses.append([max(likeness(values[0], each) for each in known) if values else 0 for values in found])
        return list(map(_Row, zip(*columns, strict=True), map(fmean, zip(*likenesses, strict=True))))


def _for_each_layout(item: Ranked, samples: Sequence[Sample], others: Sequence[TextIndex]) -> Ranked:
    """Return the Item with a second choice, if the examples are laid out differently, as a sale price often is."""
    given = read_values(item.node, [sample.index.scope for sample in samples])
    missed = [sample for sample, values in zip(samples, given, strict=True) if not values]
    second = best_item(item.node.name, missed, others, item.node.multiple, as_shown=True) if missed else None
    if second is None or second.accuracy < 1 or second.node.type != item.node.type:
        return item
    if not (item.node.steps and second.node.steps):
        return item
    return replace(either(item, second), accuracy=item.accuracy + len(missed) / len(samples))


def _qualities(trial: _Trial, rows: Sequence[_Row]) -> list[float]:
    """Return the quality of each of a trial's Records."""
    qualities = []
    places: dict[object, object] = {}
    for record, alike, row in zip(trial.records, trial.likeness, rows, strict=True):
        quality = alike * (_STRUCTURE_SHARE + (1 - _STRUCTURE_SHARE) * row.filled) if row.filled else _EMPTY
        place = [node.parent for node in nodes_of(record)[:1]]
        is_telling = sum(len(value) for values in row.values for value in values) >= _TELLING_LENGTH
        is_copy = is_telling and places.setdefault((id(record.page), row.values), place) != place
        qualities.append(min(quality, _COPY) if is_copy else quality)
    return qualities


def _is_html5(page: Page) -> bool:
    return "<!doctype html>" in page.source[:1000].lower() or bool(page.root.select_one("main, article, section, nav"))


def _commonness(occurrences: list[Occurrence]) -> tuple[float, int]:
    """Sort a value that occurs least often first, then a longer one, and one that doesn't occur last."""
    return (len(occurrences), -len(occurrences[0].value)) if occurrences else (inf, 0)


def _holders(found: Sequence[Occurrence]) -> list[Node]:
    """Return the nodes that hold any of a value's occurrences."""
    nodes = filter(None, (each.chunk or each.holder for each in found))
    return list(dict.fromkeys(above for node in nodes for above in (node, *node.ancestors)))


def _holding_all(holders: Sequence[list[Node]], owners: dict[Node, Scope]) -> list[Scope]:
    """Return the Records in which every value occurs. `owners` gives the Record of each top node."""
    holding = [{id(owners[node]): owners[node] for node in nodes if node in owners} for nodes in holders]
    return [record for key, record in holding[0].items() if all(key in other for other in holding)]
