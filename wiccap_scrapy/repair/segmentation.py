"""Proposes segmentations of the new pages into the Records of a list."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from statistics import fmean
from typing import NamedTuple

from turbohtml import Element

from wiccap_scrapy.analysis.fitting import fit_selector
from wiccap_scrapy.analysis.occurrences import find_occurrences
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.segmentation import Segmentation, segmentations_around
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.locators.combined import Siblings
from wiccap_scrapy.locators.json_entries import json_entries
from wiccap_scrapy.page.scopes import Scope, Within
from wiccap_scrapy.repair.columns import AlignedScopes
from wiccap_scrapy.repair.locations import MAX_JSON_ENTRIES
from wiccap_scrapy.repair.pairing import OldList, texts_in, weight
from wiccap_scrapy.repair.words import all_tokens, mostly
from wiccap_scrapy.rule.model import ByJson, ByPath

_GROUPS = 8


def segmentations_of_arrays(new: AlignedScopes) -> list[Segmentation]:
    entries = (entry for scope in new.scopes[:3] for entry in islice(json_entries(scope), MAX_JSON_ENTRIES))
    arrays = dict.fromkeys(entry.path for entry in entries if isinstance(entry.value, list))
    return [Segmentation(ByJson(path), path.count(".")) for path in arrays if "[" not in path]


def segmentations_around_survivors(old: OldList, text_index: TextIndex) -> Iterator[Segmentation]:
    for number in dict.fromkeys(old.survivors[location] for location in (0, len(old.survivors) // 2)):
        texts = [chunk.data for chunk in TextIndex(old.records[number]).chunks]
        texts.sort(key=lambda text: (-weight(all_tokens(text) & old.marks[number]), -len(text)))
        occurrences = next(filter(None, (find_occurrences(text_index, text) for text in texts[:4])), [])
        for occurrence in occurrences[:2]:
            yield from segmentations_around(text_index, occurrence)


def segmentations_of_repeats(
    models: Sequence[Scope], olds: Sequence[OldList], new: AlignedScopes
) -> Iterator[Segmentation]:
    """Yields segmentations for the groups of similar elements whose content looks most like the old Records'."""
    texts, sizes = [record.text() for record in models], list(map(_size, models))
    count = fmean(len(old.records) for old in olds)
    looks: dict[object, tuple[float, list[list[Element]], bool]] = {}
    for members, siblings in product(_similar_elements(new), (False, True)):
        longest = max(members, key=len)
        if len(longest) < min(2, count):
            continue
        finder = _These(longest)
        records = (Siblings(finder) if siblings else finder).find(new.scopes[members.index(longest)], True)
        some = spread(records, 5)
        if not mostly(not each.text() or any(old.is_foreign(each) for old in olds[:2]) for each in some):
            look = (
                fmean(_look(record, texts, sizes) for record in some) * _ratio(fmean(map(len, members)), count) ** 0.3
            )
            key = (tuple(map(len, members)), *((longest[0], _size(record), record.text()) for record in some))
            looks.setdefault(key, (look, members, siblings))
    for _, members, siblings in sorted(looks.values(), key=lambda each: -each[0])[:_GROUPS]:
        fit = fit_selector(dict(zip(new.indexes, members, strict=True)), cost_weight=0.01)
        if fit and fit.accuracy >= 0.7:
            yield Segmentation(ByPath(css=fit.css), fit.cost + 1 if siblings else fit.cost, siblings)


def _similar_elements(new: AlignedScopes) -> Iterable[list[list[Element]]]:
    """Returns groups of elements under like ancestors, each as its members in every scope."""
    groups: dict[object, list[list[Element]]] = defaultdict(lambda: [[] for _ in new.scopes])
    for number, text_index in enumerate(new.indexes):
        paths: dict[object, tuple[object, ...]] = {}
        for element in text_index.elements:
            above = paths.get(element.parent, ())
            paths[element] = (*above, signature(element))
            children = len(element.select(":scope > *"))
            for key in (paths[element], (*above, element.tag), (*above, element.tag, children)):
                groups[key][number].append(element)
    return groups.values()


def _look(record: Scope, texts: Sequence[str], sizes: Sequence[int]) -> float:
    return max(likeness(record.text(), text) for text in texts) * max(_ratio(_size(record), size) for size in sizes)


class _These(NamedTuple):
    """A finder that gives just these elements."""

    members: list[Element]

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        return [Within(scope.tree().page, member) for member in self.members]


def _size(record: Scope) -> int:
    return sum(bool(text.strip()) for text in texts_in(record.tree()))


def _ratio(first: float, second: float) -> float:
    return (min(first, second) + 1) / (max(first, second) + 1)
