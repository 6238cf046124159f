"""Learns a list from a JSON response or a page's embedded state, and weighs it against the list that the page shows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from statistics import fmean
from typing import NamedTuple
from urllib.parse import unquote

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.item_ranking import Ranked
from wiccap_scrapy.analysis.item_values import locators_of, read_values
from wiccap_scrapy.analysis.json_lists import JsonList, json_lists
from wiccap_scrapy.analysis.json_paths import lasting_path
from wiccap_scrapy.analysis.json_values import (
    ADDRESS,
    Sense,
    address_item,
    is_shown_as,
    item_for,
    leaves_of,
    senses_of_text,
    senses_of_value,
)
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.learn.records import Example, LearnedList
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Data, Scope, WholePage
from wiccap_scrapy.rule.model import ByJson, FirstOf, Node

NEARLY_ALL = 0.8
_IN_AN_ARRAY = 0.5  # The weight of a value in an entry's own array, which may be the list that is meant.
_PROPOSING = 6  # So many examples propose paths, and all of them judge.
_RIVALS = 4
_SHORT = 3  # A text of so few characters is in a heading by chance.
_SURE, _UNSURE = 0.95, 0.4


@dataclass(frozen=True)
class LearnedJsonList(LearnedList):
    listed: JsonList
    warnings: tuple[str, ...]


class _Fit(NamedTuple):
    listed: JsonList
    weight: float  # Of the values that were found, for each example.


def learn_json_list(
    page: Page, examples: Sequence[Example], multiple: frozenset[str] = frozenset()
) -> LearnedJsonList | None:
    """Returns the list in the page's data that best fits the examples, with an Item for each field that it has."""
    fits = []
    for listed in json_lists(page):
        matches = _matches([Data(page, entry) for entry in listed.entries], examples)
        if any(matches):
            fits.append(_Fit(listed, fmean(match[1] if match else 0 for match in matches)))
    fits.sort(key=lambda fit: (round(fit.weight, 2), len(fit.listed.entries), len(fit.listed.keys)), reverse=True)
    return next(filter(None, (_learned(fit, examples, multiple) for fit in fits[:_RIVALS])), None)


def learn_json_fact(name: str, examples: Sequence[tuple[Page, str]]) -> tuple[Ranked, list[str]] | None:
    """Returns the Item for a value that the page's data has in another form, such as a price in cents, and warnings."""
    field = _Field(name, [(WholePage(page), (text,)) for page, text in examples], multiple=False)
    ranked = field.ranked()
    return field.chosen(ranked, [scope for scope, _ in field.samples], 0) if ranked else None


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
    if shown is None or (shown.good < 2 and len(in_data.items) >= len(shown.items)):
        return in_data, in_data.warnings
    rows = _rows(page, shown)
    if in_data.good <= len(rows) and in_data.items.keys() <= shown.items.keys():
        return shown, ()
    multiple = frozenset(name for name, item in (shown.items | in_data.items).items() if item.node.multiple)
    checked = learn_json_list(page, [*examples, *rows], multiple)
    if checked is None or 2 * len(checked.examples) <= len(examples) + len(rows):
        return shown, ()  # It is another list, which only shares an example.
    lacking = [name for name in shown.items if name not in checked.items]
    if checked.good > len(rows) and lacking:
        counts = f"The page shows {len(rows)} Records. Its embedded data has {checked.good}"
        return shown, [f"{counts}, but not their {', '.join(lacking)}. Leave that out to get them all."]
    has_all = not lacking and all(item.accuracy == 1 for item in checked.items.values())
    if checked.good > len(rows) or (has_all and checked.good == len(rows)):
        return checked, checked.warnings
    return shown, ()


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
    items, warnings = {}, []
    for name in dict.fromkeys(name for example in examples for name in example):
        field = _Field(name, [(record, each[name]) for record, each in pairs if each.get(name)], name in multiple)
        if ranked := field.ranked():
            missing = sum(name in example for example in examples) - len(field.samples)
            items[name], doubt = field.chosen(ranked, records, missing)
            warnings += doubt
    if fit.listed.is_joined:
        warnings.append("The Records come from several lists in the page's data. Check that all of them are wanted.")
    chosen = [record for record, _ in pairs]
    found = LearnedJsonList(
        fit.listed.segmentation, items, fit.weight, len(records), chosen, fit.listed, tuple(warnings)
    )
    return found if items else None


class _Candidate(NamedTuple):
    accuracy: float
    is_named_alike: bool
    node: Node


class _Field:
    """One field's example values, each with its Record."""

    def __init__(self, name: str, samples: list[tuple[Scope, tuple[str, ...]]], multiple: bool) -> None:
        self.name = name
        self.samples = samples
        self.multiple = multiple

    def ranked(self) -> list[_Candidate]:
        """Returns the Items that give nearly all of the examples, the best first."""
        proposed = (self._proposals(record, given[0]) for record, given in spread(self.samples, _PROPOSING))
        ranked = self._judged(list(dict.fromkeys(node for nodes in proposed for node in nodes)))
        if ranked and ranked[0].accuracy < 1:
            # A page may show a sale price where there is one, and else the usual price.
            pairs = permutations([each.node for each in ranked[:_RIVALS]], 2)
            either = [replace(first, steps=(_first_of(first, second),)) for first, second in pairs]
            ranked = self._judged([each.node for each in ranked] + either)
        return [each for each in ranked if each.accuracy >= NEARLY_ALL]

    def chosen(self, ranked: list[_Candidate], records: Sequence[Scope], missing: int) -> tuple[Ranked, list[str]]:
        """Returns the best Item, with a warning if another fits as well and differs in other Records."""
        best = ranked[0]
        found = tuple(read_values(best.node, records))
        rivals = (each.node for each in ranked[1:] if each[:2] == best[:2])
        rival = next((node for node in rivals if _differ(found, tuple(read_values(node, records)))), None)
        warnings = []
        if rival:
            choices = f"{_path(best.node)} was taken, but {_path(rival)} fits too"
            warnings.append(f"{self.name}: {choices}. Give a Record in which they differ.")
        accuracy = best.accuracy * len(self.samples) / (len(self.samples) + missing)
        node, reason = replace(best.node, name=self.name), "A key in the page's data"
        return Ranked(node, 0, reason, 1, accuracy, found, _UNSURE if rival else _SURE), warnings

    def _proposals(self, record: Scope, text: str) -> Iterator[Node]:
        wanted, is_address = senses_of_text(text), ADDRESS.fullmatch(text)
        for leaf in leaves_of(record, every=self.multiple):
            kinds = [sense.kind for sense in senses_of_value(leaf.value) if sense in wanted]
            if kinds or (is_address and ADDRESS.fullmatch(str(leaf.value))):
                lasting = leaf if isinstance(record, Data) else leaf._replace(path=lasting_path(record, leaf))
                yield item_for(lasting, *kinds[:1], multiple=self.multiple)
        if is_address and not self.multiple and (built := address_item(record, text)):
            yield built

    def _judged(self, nodes: list[Node]) -> list[_Candidate]:
        own = set(words_in(self.name))
        judged = [_Candidate(self._accuracy(node), not own.isdisjoint(words_in(_path(node))), node) for node in nodes]
        return sorted((each for each in judged if each.accuracy), key=lambda each: each[:2], reverse=True)

    def _accuracy(self, node: Node) -> float:
        read = read_values(node, [record for record, _ in self.samples])
        return fmean(
            all(any(_gives(node, value, text, record.page) for value in values) for text in given)
            for (record, given), values in zip(self.samples, read, strict=True)
        )


def _gives(node: Node, value: str, text: str, page: Page) -> bool:
    if node.type:
        return unquote(value) == unquote(page.absolute(text))
    return any(sense in senses_of_text(text) for sense in senses_of_value(value) if sense.kind != "cents")


def _differ(first: Sequence[tuple[str, ...]], second: Sequence[tuple[str, ...]]) -> bool:
    """Tells whether two Items disagree in some Record, other than in how they spell a number."""
    for one, other in zip(first, second, strict=True):
        if one != other and not (one and other and is_shown_as(one[0], other[0])):
            return True
    return False


def _first_of(first: Node, second: Node) -> FirstOf:
    return FirstOf((tuple(locators_of(first)), tuple(locators_of(second))))


def _path(node: Node) -> str:
    step = node.steps[0]
    return step.json if isinstance(step, ByJson) else "a choice of keys"
