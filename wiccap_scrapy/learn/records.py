"""From one or two example Records to all of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from math import prod
from statistics import fmean

from turbohtml import Node

from wiccap_scrapy.analysis.item_ranking import Ranked, Sample, best_item
from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.occurrences import Occurrence, find_occurrences
from wiccap_scrapy.analysis.resemblance import Resemblance, identity, nodes_of
from wiccap_scrapy.analysis.segmentation import Segmentation, segmentations_around
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.page.scopes import Scope

Example = Mapping[str, tuple[str, ...]]

_FINALISTS = 5
_OTHER_RECORDS = 24
_MAX_JUDGED = 300
_GOOD_ENOUGH = 0.55  # A Record whose likeness to the examples is below this counts against its cut.


@dataclass(frozen=True)
class LearnedList:
    cut: Segmentation
    items: dict[str, Ranked]
    score: float
    good: int  # Records on the examples' page that look like the examples.


def learn_list(
    surface: TextIndex,
    examples: Sequence[Example],
    others: Sequence[TextIndex] = (),
    multiple: frozenset[str] = frozenset(),
) -> LearnedList | None:
    return _Search(surface, examples, others, multiple).best()


@dataclass
class _Try:
    cut: Segmentation
    records: list[Scope]  # Of all pages.
    on_first_page: int
    examples: list[Scope]
    likeness: list[float]

    def total(self, qualities: Sequence[float]) -> float:
        gain = sum(min(quality, 0.85) - _GOOD_ENOUGH for quality in qualities)
        if gain > 0:
            # People give neighbouring Records, so what lies between two examples may well be no Record.
            places = [index for index, record in enumerate(self.records) if any(record is e for e in self.examples)]
            between = [
                quality
                for index, quality in enumerate(self.likeness[: places[-1]])
                if index > places[0] and index not in places
            ]
            gain *= max(prod(0.85 if quality > 0.97 else 0.55 for quality in between), 0.1)
            gain *= 1 if nodes_of(self.records[0]) else 0.6  # Patterns can't be judged by their place.
        return gain - 0.012 * self.cut.cost * max(abs(gain), 1)


class _Search:
    def __init__(
        self, surface: TextIndex, examples: Sequence[Example], others: Sequence[TextIndex], multiple: frozenset[str]
    ) -> None:
        self.surface = surface
        self.examples = examples
        self.others = others
        self.multiple = multiple
        self.spots = [
            {name: find_occurrences(surface, values[0]) for name, values in example.items()} for example in examples
        ]
        self._surfaces: dict[object, TextIndex] = {}
        self.resemblance = Resemblance()

    def best(self) -> LearnedList | None:
        rarest = min(
            self.spots[0].values(), key=lambda spots: (len(spots) or 10**6, -len(spots[0].value) if spots else 0)
        )
        cuts = {
            (cut.record, cut.siblings, cut.region): cut
            for spot in rarest[:3]
            for cut in segmentations_around(self.surface, spot)
        }
        tries: dict[object, _Try] = {}
        for cut in sorted(cuts.values(), key=lambda cut: cut.cost):
            records = cut.apply(self.surface.scope)
            if len(records) >= len(self.examples) and (examples := self._examples_among(records)):
                everywhere = [
                    *records[:_MAX_JUDGED],
                    *(r for other in self.others for r in cut.apply(other.scope)[:_MAX_JUDGED]),
                ]
                key = tuple(map(identity, everywhere))
                if key not in tries:
                    alike = [self.resemblance.of(record, examples) for record in everywhere]
                    tries[key] = _Try(cut, everywhere, min(len(records), _MAX_JUDGED), examples, alike)
        families: dict[object, list[_Try]] = {}
        for each in sorted(tries.values(), key=lambda each: -each.total(each.likeness)):
            families.setdefault(tuple(map(identity, each.examples)), []).append(each)
        learned = (self._learn(family) for family in islice(families.values(), _FINALISTS))
        return max(filter(None, learned), key=lambda found: found.score, default=None)

    def _examples_among(self, records: Sequence[Scope]) -> list[Scope] | None:
        """A Record of its own for each example, which has all of its values."""
        if len(records) > 20_000:
            return None
        owners = {node: record for record in records for node in nodes_of(record)}
        if any(
            not owners.keys().isdisjoint(node.ancestors) for record in records[:50] for node in nodes_of(record)[:1]
        ):
            return None  # One would take the values of those inside it.
        chosen: list[Scope] = []
        for example, spots in zip(self.examples, self.spots, strict=True):
            if owners:
                holding = [
                    {id(r): r for spot in each for r in _owners(spot, owners)} for each in spots.values() if each
                ]
                fitting = [record for key, record in holding[0].items() if all(key in other for other in holding)]
            else:
                longest = max(
                    (word for values in example.values() for word in re.findall(r"[A-Za-z0-9]+", values[0])),
                    key=len,
                    default="",
                )
                likely = [record for record in records if longest in record.source() and len(record.source()) < 30_000][
                    :12
                ]
                fitting = [
                    r
                    for r in likely
                    if all(find_occurrences(self._surface(r), values[0]) for values in example.values())
                ]
            free = [record for record in fitting if not any(record is taken for taken in chosen)]
            if not free:
                return None
            chosen.append(free[0])
        return chosen

    def _surface(self, record: Scope) -> TextIndex:
        key = identity(record)
        if key not in self._surfaces:
            self._surfaces[key] = TextIndex(record)
        return self._surfaces[key]

    def _learn(self, family: list[_Try]) -> LearnedList | None:
        """The cuts of a family agree on the examples, so one set of Items serves them all."""
        first = family[0]
        ordinary = [
            r
            for r, alike in zip(first.records, first.likeness, strict=True)
            if alike > 0.6 and not any(r is e for e in first.examples)
        ]
        spread = ordinary[:: max(len(ordinary) // _OTHER_RECORDS, 1)][:_OTHER_RECORDS] + ordinary[-1:]
        others = list(map(self._surface, spread))
        items = {}
        for name in dict.fromkeys(name for example in self.examples for name in example):
            samples = [
                Sample(self._surface(r), example[name])
                for r, example in zip(first.examples, self.examples, strict=True)
                if name in example
            ]
            if not (item := best_item(name, samples, others, name in self.multiple)):
                return None
            items[name] = item
        accuracy = fmean(item.accuracy for item in items.values())
        simplicity = 1 - 0.02 * fmean(item.cost for item in items.values())
        qualities: dict[object, float] = {}
        results = []
        for each in family[:12]:
            new = [record for record in each.records if identity(record) not in qualities]
            qualities |= zip(map(identity, new), self._filled(new, items), strict=True)
            # A Record with no value at all is left out of the output, so it does little harm.
            judged = [
                alike * (0.35 + 0.65 * filled) if (filled := qualities[identity(record)]) else _GOOD_ENOUGH - 0.03
                for record, alike in zip(each.records, each.likeness, strict=True)
            ]
            total = each.total(judged)
            good = sum(quality > 0.6 for quality in judged[: each.on_first_page])
            results.append(LearnedList(each.cut, items, total * simplicity * accuracy**3 if total > 0 else total, good))
        return max(results, key=lambda found: found.score)

    def _filled(self, records: list[Scope], items: dict[str, Ranked]) -> list[float]:
        surfaces = [_Unread(record) for record in records]
        columns = []
        for name, item in items.items():
            known = [value for example in self.examples for value in example.get(name, ())]
            if item.node.type:
                known = [self.surface.scope.page.absolute(value) for value in known]
            found = read_values(item.node, surfaces)
            columns.append([max(likeness(values[0], each) for each in known) if values else 0 for values in found])
        return [fmean(row) for row in zip(*columns, strict=True)]


class _Unread(TextIndex):
    """A scope that is only to be searched, and so needs no laying out."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope


def _owners(spot: Occurrence, owners: dict[Node, Scope]) -> list[Scope]:
    node = spot.chunk or spot.holder
    return [owners[above] for above in ([node, *node.ancestors] if node else ()) if above in owners]
