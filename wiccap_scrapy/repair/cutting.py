"""Ways to cut the new pages into the Records of a list."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import fmean

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import is_state
from wiccap_scrapy.analysis.occurrences import find_occurrences
from wiccap_scrapy.analysis.sampling import thinned
from wiccap_scrapy.analysis.segmentation import Segmentation, segmentations_around
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.locators.combined import Siblings
from wiccap_scrapy.page.scopes import Scope, Within
from wiccap_scrapy.repair.data_places import entries_in
from wiccap_scrapy.repair.pairing import OldList, texts_in, weight
from wiccap_scrapy.repair.sheet import Sheet
from wiccap_scrapy.repair.words import all_tokens
from wiccap_scrapy.rule.model import ByJson, ByPath

_GROUPS = 8


def segmentations_of_arrays(sheet: Sheet) -> list[Segmentation]:
    arrays = (path for scope in sheet.scopes[:3] for _, path, value in entries_in(scope) if isinstance(value, list))
    return [Segmentation(ByJson(path), path.count(".")) for path in dict.fromkeys(arrays) if "[" not in path]


def segmentations_around_survivors(old: OldList, surface: TextIndex) -> Iterator[Segmentation]:
    for number in dict.fromkeys(old.survivors[place] for place in (0, len(old.survivors) // 2)):
        texts = [chunk.data for chunk in TextIndex(old.records[number]).chunks]
        texts.sort(key=lambda text: (-weight(all_tokens(text) & old.marks[number]), -len(text)))
        spots = next(filter(None, (find_occurrences(surface, text) for text in texts[:4])), [])
        for spot in spots[:2]:
            yield from segmentations_around(surface, spot)


def segmentations_of_repeats(models: Sequence[Scope], olds: Sequence[OldList], sheet: Sheet) -> Iterator[Segmentation]:
    """With no value to go by: the groups of like elements whose content looks most like the old Records'."""
    groups: dict[object, list[list[Element]]] = defaultdict(lambda: [[] for _ in sheet.scopes])
    for number, surface in enumerate(sheet.surfaces):
        paths: dict[object, tuple[object, ...]] = {}
        for element in surface.elements:
            above = paths.get(element.parent, ())
            paths[element] = (*above, _kind(element))
            for key in {
                paths[element],
                (*above, element.tag),
                (*above, element.tag, len(element.select(":scope > *"))),
            }:
                groups[key][number].append(element)
    texts = [record.text() for record in models]
    sizes = [_size(record) for record in models]
    count = fmean(len(old.records) for old in olds)
    looks: dict[object, tuple[float, list[list[Element]], bool]] = {}
    for members in groups.values():
        longest = max(members, key=len)
        if len(longest) < min(2, count):
            continue
        surface = sheet.surfaces[members.index(longest)]
        for siblings in (False, True):
            records = _records(longest, surface.scope, siblings)
            some = thinned(records, 5)
            if 2 * sum(not r.text() or any(old.is_foreign(r) for old in olds[:2]) for r in some) > len(some):
                continue
            look = fmean(
                max(likeness(record.text(), text) for text in texts)
                * max(_ratio(_size(record), size) for size in sizes)
                for record in some
            )
            key = (tuple(map(len, members)), *((longest[0], _size(record), record.text()) for record in some))
            looks.setdefault(key, (look * _ratio(fmean(map(len, members)), count) ** 0.3, members, siblings))
    for _, members, siblings in islice(sorted(looks.values(), key=lambda each: -each[0]), _GROUPS):
        yield from _cut_for(members, siblings, sheet)


def _records(members: list[Element], scope: Scope, siblings: bool) -> Sequence[Scope]:
    found = _These(members, scope)
    return (Siblings(found) if siblings else found).find(scope, True)


class _These:
    def __init__(self, members: list[Element], scope: Scope) -> None:
        self.matches = [Within(scope.tree().page, member) for member in members]

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        return self.matches


def _cut_for(members: list[list[Element]], siblings: bool, sheet: Sheet) -> Iterator[Segmentation]:
    longest = max(members, key=len)
    wanted = {element for elements in members for element in elements}

    def closeness(css: str) -> float:
        found = {element for surface in sheet.surfaces for element in Css(css).select(surface.tree)}
        return len(found & wanted) / len(found | wanted)

    selectors = Selectors(sheet.surfaces[members.index(longest)]).for_element(longest[len(longest) // 2])[:80]
    best = max(selectors, key=lambda each: closeness(each.css) - 0.01 * (each.cost + 1.5 * each.css.isalnum()))
    if closeness(best.css) >= 0.7:
        yield Segmentation(ByPath(css=best.css), best.cost + siblings, siblings)


def _kind(element: Element) -> tuple[str, str]:
    return element.tag, next((name for name in (element.attr("class") or "").split() if not is_state(name)), "")


def _size(record: Scope) -> int:
    return sum(bool(text.strip()) for text in texts_in(record.tree()))


def _ratio(first: float, second: float) -> float:
    return (min(first, second) + 1) / (max(first, second) + 1)
