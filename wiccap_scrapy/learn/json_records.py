"""Learns a list from a JSON response or a page's embedded state, and weighs it against the list that the page shows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.json_lists import JsonList, json_lists
from wiccap_scrapy.analysis.json_values import (
    ADDRESS,
    Sense,
    leaves_of,
    senses_of_text,
    senses_of_value,
)
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.learn.json_fields import NEARLY_ALL, JsonField
from wiccap_scrapy.learn.records import Example, LearnedList
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Data, Scope, WholePage

_IN_AN_ARRAY = 0.5  # The weight of a value in an entry's own array, which may be the list that is meant.
_RIVALS = 4
_SCATTERED = 1.5
_SHORT = 3  # A text of so few characters is in a heading by chance.


@dataclass(frozen=True)
class LearnedJsonList(LearnedList):
    listed: JsonList
    warnings: tuple[str, ...]


class _Fit(NamedTuple):
    listed: JsonList
    weight: float  # Of the values that were found, for each example.


def learn_json_list(
    page: Page, examples: Sequence[Example], multiple: frozenset[str] = frozenset(), fewest: int = 1
) -> LearnedJsonList | None:
    """Returns the list in the page's data that best fits the examples, with an Item for each field that it has."""
    fits = []
    for listed in (each for each in json_lists(page) if len(each.entries) >= fewest):
        matches = _matches([Data(page, entry) for entry in listed.entries], examples)
        if any(matches):
            fits.append(_Fit(listed, fmean(match[1] if match else 0 for match in matches)))
    fits.sort(key=lambda fit: (round(fit.weight, 2), len(fit.listed.entries), len(fit.listed.keys)), reverse=True)
    for _, equals in groupby(fits[:_RIVALS], lambda fit: round(fit.weight, 2)):
        # An entry and its `attributes` hold the same values, but only the entry has the id from which a link is built.
        if learned := [each for fit in equals if (each := _learned(fit, examples, multiple))]:
            return max((each for each in learned if each.good == learned[0].good), key=lambda each: len(each.items))
    return None


def is_entry_in_data(page: Page, example: Example) -> bool:
    """Tells whether the values are those of one entry of a list in the page's data, and not what the page is about."""
    headings = [compact(each.text) for each in page.root.select("h1, title")] if page.kind == "html" else []
    if any(len(text) > _SHORT and compact(text) in heading for (text, *_) in example.values() for heading in headings):
        return False
    found = learn_json_list(page, [example])
    fewest = 2 if page.kind == "json" else 3
    return found is not None and found.good >= fewest and 2 * len(found.items) > len(example)


def fuller_list(
    page: Page, shown: LearnedList | None, in_data: LearnedJsonList | None, examples: Sequence[Example]
) -> tuple[LearnedList | None, Sequence[str]]:
    """Returns the shown list, or the one in the page's data if that has more Records or fields, and any warnings."""
    if in_data is None:
        return shown, ()
    if shown is None or (shown.good < 2 <= in_data.good and len(in_data.items) >= len(shown.items)):
        return in_data, in_data.warnings
    rows = _rows(page, shown)
    if in_data.good <= len(rows) and in_data.items.keys() <= shown.items.keys():
        return shown, ()
    multiple = frozenset(name for name, item in (shown.items | in_data.items).items() if item.node.multiple)
    checked = learn_json_list(page, [*examples, *rows], multiple, fewest=len(rows))
    if checked is None or 2 * len(checked.examples) <= len(examples) + len(rows):
        return shown, ()  # It is another list, which only shares an example.
    if checked.good > len(rows):
        return _longer_list(shown, checked, checked.examples[len(examples) :], len(rows))
    has_all = shown.items.keys() <= checked.items.keys() and all(item.accuracy == 1 for item in checked.items.values())
    return (checked, checked.warnings) if has_all and checked.good == len(rows) else (shown, ())


def _longer_list(
    shown: LearnedList, in_data: LearnedJsonList, common: Sequence[Scope], count: int
) -> tuple[LearnedList, Sequence[str]]:
    """Returns the data's list if it can stand for the `count` shown Records, of which it has those in `common`."""
    counts = f"The page shows {count} Records. Its embedded data has {in_data.good}"
    if lacking := [name for name in shown.items if name not in in_data.items]:
        return shown, [f"{counts}, but not their {', '.join(lacking)}. Leave that out to get them all."]
    if len(common) < NEARLY_ALL * count:
        return shown, [f"{counts}, but only {len(common)} of the shown ones, so it is not read."]
    warnings = list(in_data.warnings)
    if len(common) < count:
        warnings.append(f"{counts} and is read, but it lacks {count - len(common)} of the shown ones.")
    places = [place for place, record in enumerate(in_data.listed.records) if record in common]
    if places[-1] - places[0] >= _SCATTERED * len(places):
        warnings.append(f"{counts} and is read. It may be a wider list, as the shown ones are scattered in it.")
    return in_data, warnings


def with_json_links(found: LearnedJsonList, linked: Sequence[Example]) -> LearnedJsonList | None:
    """Returns the list with an Item for each field that the examples have gained, if it has them all."""
    multiple = frozenset(name for name, item in found.items.items() if item.node.multiple)
    again = _learned(_Fit(found.listed, found.score), linked, multiple)
    if again is None or any(name not in again.items for example in linked for name in example):
        return None
    return replace(again, items=again.items | found.items)


def _rows(page: Page, shown: LearnedList) -> list[Example]:
    records = shown.segmentation.apply(WholePage(page))
    columns = [read_values(item.node, records) for item in shown.items.values()]
    rows = (dict(zip(shown.items, row, strict=True)) for row in zip(*columns, strict=True))
    filled = ({name: values for name, values in row.items() if values} for row in rows)
    return list({tuple(row.items()): row for row in filled if row}.values())


def _matches(records: Sequence[Scope], examples: Sequence[Example]) -> list[tuple[Scope, float] | None]:
    """Returns for each example the Record that has most of its values, with their weight."""
    holders: dict[Sense, dict[int, float]] = {}
    for place, record in enumerate(records):
        for leaf in reversed(leaves_of(record)):
            for sense in senses_of_value(leaf.value):
                holders.setdefault(sense, {})[place] = _IN_AN_ARRAY if "[" in leaf.path else 1
    matches: list[tuple[Scope, float] | None] = []
    for example in examples:
        fields = {given[0]: _holders_of(given[0], holders, records[0].page) for given in example.values() if given}
        places = sorted({place for held in fields.values() for place in held})
        weights = {place: sum(held.get(place, 0) for held in fields.values()) for place in places}
        best = max(weights, key=weights.__getitem__, default=-1)
        found = [text for text, held in fields.items() if best in held]
        # Some number is in most lists by chance.
        is_telling = any(len(senses_of_text(text)) == 1 for text in found) or len(found) == len(fields) > 0
        matches.append((records[best], weights[best]) if is_telling else None)
    return matches


def _holders_of(text: str, holders: dict[Sense, dict[int, float]], page: Page) -> dict[int, float]:
    spellings = {text, re.sub(r"^\w+://[^/]*", "", text), page.absolute(text)} if ADDRESS.fullmatch(text) else {text}
    held = (holders.get(sense, {}) for spelling in spellings for sense in senses_of_text(spelling))
    return dict(sorted((pair for each in held for pair in each.items()), key=lambda pair: pair[1]))


def _learned(fit: _Fit, examples: Sequence[Example], multiple: frozenset[str]) -> LearnedJsonList | None:
    records = fit.listed.records
    matches = _matches(records, examples) if records else [None] * len(examples)
    pairs = [(match[0], example) for match, example in zip(matches, examples, strict=True) if match]
    items, warnings = {}, fit.listed.warnings()
    for name in dict.fromkeys(name for example in examples for name in example):
        field = JsonField(name, [(record, each[name]) for record, each in pairs if each.get(name)], name in multiple)
        if ranked := field.ranked():
            missing = sum(name in example for example in examples) - len(field.samples)
            items[name], doubt = field.chosen(ranked, records, missing)
            warnings += doubt
    chosen = [record for record, _ in pairs]
    found = LearnedJsonList(
        fit.listed.segmentation, items, fit.weight, len(records), chosen, fit.listed, tuple(warnings)
    )
    return found if items else None
