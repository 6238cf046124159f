"""Finds a locator that gives the wanted values on the new pages, and no stray ones."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.class_names import is_generated
from wiccap_scrapy.analysis.fitting import fit_selector
from wiccap_scrapy.analysis.item_ranking import Sample, best_item, rank_item
from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.label_xpaths import xpath_string
from wiccap_scrapy.analysis.occurrences import Occurrence, element_occurrence, find_occurrences
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.repair.columns import Column, PairedScopes
from wiccap_scrapy.repair.locations import IMAGE, LINK, Location
from wiccap_scrapy.repair.reading import (
    Values,
    address_kind,
    column_of,
    is_same_location,
    labels_named_by,
    location_at,
    values_in,
)
from wiccap_scrapy.repair.searching import ColumnMatch
from wiccap_scrapy.repair.words import MORE_WORDS, key_of
from wiccap_scrapy.rule.model import ByJson, ByLabel, ByPath, Locator, Node

_EXAMPLES = 8
_OTHERS = 24  # For ranking. Each candidate is then verified on all.
_TRIED = 100
# How like the others an unexpected value must be, in their markup and elsewhere.
_ALIKE_IN_PLACE, _ALIKE_ELSEWHERE = 0.4, 0.7
_MISSES_A_SAMPLE = 0.1  # In a long list, a few Records may be too irregular for any locator.


def induce(
    node: Node, match: ColumnMatch, wanted: Mapping[int, Values], paired: PairedScopes
) -> tuple[Locator, ...] | None:
    """Returns the locators with the fewest faults on the new scopes, or None if all have too many."""
    if not wanted:
        return None
    best, fewest = None, int(len(wanted) * _MISSES_A_SAMPLE) + 1
    for locators in _candidates(node, match, wanted, paired):
        trial = replace(node, steps=locators)
        rows = values_in(trial, paired.new.scopes)
        wrong = [number for number, values in wanted.items() if _keys(rows[number]) != _keys(values)]
        faults = len(wrong) + 4 * sum(bool(rows[number]) for number in wrong)  # A wrong value is worse than none.
        if faults < fewest and (faults := faults + 5 * _strays(trial, rows, match, wanted, paired)) < fewest:
            best, fewest = locators, faults
        if not fewest:
            break
    return best


def _keys(values: Values) -> list[str]:
    return sorted(map(key_of, values))


def _strays(
    trial: Node, rows: list[Values], match: ColumnMatch, wanted: Mapping[int, Values], paired: PairedScopes
) -> int:
    """Counts the values from scopes where none was expected that lack the label or the looks of the others."""
    unexpected = [() if number in wanted else values for number, values in enumerate(rows)]
    label = _common_label(match.column) if all(each.label.is_marked for each in match.column.values()) else None
    examples = [values[0] for values in islice(wanted.values(), _EXAMPLES)]
    paths = {location.path[:1] for location in match.column.values()}

    def is_stray(number: int, location: Location) -> bool:
        if number in paired.foreign:
            return True
        if number in match.column and is_same_location(location, match.column[number]):
            return False
        if label is not None:
            return location.label.key[1] != label
        least = _ALIKE_IN_PLACE if location.path[:1] in paths else _ALIKE_ELSEWHERE
        return max(likeness(location.text, each) for each in examples) < least

    return sum(is_stray(*each) for each in column_of(trial, paired.new, unexpected).items())


def _common_label(column: Column) -> str | None:
    labels = {location.label.key[1] for location in column.values()}
    return labels.pop() if len(labels) == 1 else None


def _candidates(
    node: Node, match: ColumnMatch, wanted: Mapping[int, Values], paired: PairedScopes
) -> Iterator[tuple[Locator, ...]]:
    """Yields locators to try, those most likely to last first."""
    first = match.column[next(iter(wanted))]
    if first.json:
        yield (ByJson(first.json.removesuffix("[0]") if node.multiple else first.json),)
        yield (ByJson(first.json.replace("[0]", "[*]")),)
        return
    yield tuple(locators_of(node))
    labelled = _by_label(first) if first.label.is_marked and _common_label(match.column) is not None else ()
    learned = _learned(node, match.column, wanted, paired)
    is_trusted = first.label.is_certain or match.features["label"] >= MORE_WORDS
    if node.multiple:
        learned = chain(_fitted(match.column, paired), learned)
    yield from chain(labelled, learned) if is_trusted else chain(learned, labelled)
    yield from _joined(node, wanted, paired)


def _fitted(column: Column, paired: PairedScopes) -> Iterator[tuple[Locator, ...]]:
    """Yields a selector for a run of values that are elements."""
    members = {paired.new.indexes[number]: column[number].members for number in spread(list(column), _EXAMPLES)}
    if all(members.values()) and (fit := fit_selector(members, exact=True)):
        yield (ByPath(css=fit.css),)


def _learned(
    node: Node, column: Column, wanted: Mapping[int, Values], paired: PairedScopes
) -> Iterator[tuple[Locator, ...]]:
    """Yields the locators that `learn` would propose, with some of the wanted values as its examples."""
    chosen = sorted(spread(list(wanted), _EXAMPLES), key=lambda number: -len(wanted[number]))
    samples = [_sample(column[number], wanted[number], number, paired) for number in chosen]
    others = spread([each for number, each in enumerate(paired.new.indexes) if number not in chosen], _OTHERS)
    ranked = rank_item(node.name, samples, others, node.multiple)
    if node.multiple:
        ranked[:0] = filter(None, [best_item(node.name, samples, others, True)])
    values = " ".join(key_of(value) for sample in samples for value in sample.values)
    items = [each.node for each in ranked[:_TRIED]]
    # One page can't show which of its texts belong to the template.
    has_no_label = len(paired.new.scopes) == 1 and not column[chosen[0]].label.is_certain

    def is_badly_anchored(item: Node) -> bool:
        # A word of the values, such as their brand, is no anchor, though all samples have it.
        return any(has_no_label or key_of(text) in values for text in labels_named_by(item))

    for item in sorted(items, key=is_badly_anchored):
        locators = tuple(locators_of(item))
        if item.type and not address_kind(node):
            path = locators[0] if locators and isinstance(locators[0], ByPath) else ByPath()
            locators = (replace(path, attr=column[next(iter(wanted))].attribute),)
        yield locators


def _joined(node: Node, wanted: Mapping[int, Values], paired: PairedScopes) -> Iterator[tuple[Locator, ...]]:
    """Yields a list of selectors, one for each value, where every scope has as many values in unrelated places."""
    counts = {len(values) for values in wanted.values()}
    if len(counts) > 1 or len(wanted) < 2 or not 1 < max(counts) <= _EXAMPLES or address_kind(node):
        return
    number, first = next(iter(wanted.items()))
    text_index, scopes = paired.new.indexes[number], [paired.new.scopes[each] for each in wanted]
    parts = []
    for position, value in enumerate(first):
        holders = [
            occurrence.holder
            for occurrence in find_occurrences(text_index, value)
            if occurrence.is_whole and not occurrence.attribute
        ][:6]
        selectors = [css for holder in holders if holder for css in _selectors(text_index, holder, value)]
        expected = [_keys(values[position : position + 1]) for values in wanted.values()]
        for css in selectors:
            if list(map(_keys, values_in(replace(node, steps=(ByPath(css=css),)), scopes))) == expected:
                parts.append(css)
                break
    if len(parts) == len(first):
        yield (ByPath(css=", ".join(parts)),)


def _selectors(text_index: TextIndex, element: Element, value: str) -> list[str]:
    """Returns selectors for the element. Class names that look generated come last, as they may not last."""
    lasting = [each.css for each in Selectors(text_index, value=value).for_element(element)[:60]]
    names = (
        name for each in (element, *text_index.ancestors(element)[:1]) for name in (each.attr("class") or "").split()
    )
    return lasting + [f".{escape_identifier(name)}" for name in names]


def _by_label(location: Location) -> Iterator[tuple[Locator, ...]]:
    """Yields locators that go by the label. They give nothing for an absent field, where a position gives another."""
    label = location.label
    ways: list[tuple[ByLabel, ...]] = [(ByLabel(label.text),)]
    if label.heading and (label.is_repeated or label.is_first):
        ways.insert(0, (ByLabel(label.heading), ByLabel(label.text)))
    if location.attribute:
        for way in ways:
            yield way if location.attribute in (LINK, IMAGE) else (*way, ByPath(attr=location.attribute))
        return
    kinds = [*dict.fromkeys(kind for step in location.path[:3] for kind in _tests_for(step)), "text()"]
    for way in ways if label.is_repeated else reversed(ways):
        yield way
        for kind in kinds:
            yield (*way, ByPath(xpath=f".//{kind}[normalize-space()]"))
        anchors = [_named(step.label, tag) for step, tag in zip(way, label.tags[-len(way) :], strict=True)]
        if all(anchors):
            start = ".//" + "[1]/following::".join(anchors)
            yield from ((ByPath(xpath=f"{start}[1]/following::{kind}[normalize-space()][1]"),) for kind in kinds)


def _tests_for(step: str) -> Iterator[str]:
    """Yields the XPath node tests for a step of a location's path."""
    tag, _, name = step.partition(".")
    if tag.isalnum():
        if name and not is_generated(name):
            yield f"{tag}[contains(@class, '{name}')]"
        yield tag


def _named(label: str, tag: str) -> str:
    """Returns an XPath step to a label, or nothing if the label can't be quoted."""
    quoted = label and xpath_string(label.replace(":", ""))
    return f"{tag if tag.isalnum() else 'text()'}[normalize-space(translate(., ':', ''))={quoted}]" if quoted else ""


def _sample(location: Location, values: Values, number: int, paired: PairedScopes) -> Sample:
    text_index = paired.new.indexes[number]
    if location.attribute in (LINK, IMAGE) and location.element:
        occurrence = element_occurrence(text_index, location.element, "href" if location.attribute == LINK else "src")
        return Sample(text_index, (occurrence.value,) if len(values) == 1 else values, (occurrence,))

    def is_there(occurrence: Occurrence) -> bool:
        if occurrence.attribute:
            return occurrence.attribute == location.attribute and occurrence.holder in (location.element, None)
        found = location_at(occurrence, paired.new.locations[number])
        return found is not None and is_same_location(found, location)

    return Sample(text_index, values, tuple(islice(filter(is_there, find_occurrences(text_index, values[0])), 1)))
