"""A locator that gives the wanted values on the new pages, and no stray ones."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.class_names import is_generated
from wiccap_scrapy.analysis.item_ranking import Sample, best_item, rank_item
from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.label_xpaths import xpath_string
from wiccap_scrapy.analysis.occurrences import Occurrence, element_occurrence, find_occurrences
from wiccap_scrapy.analysis.sampling import thinned
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.repair.places import IMAGE, LINK, Place
from wiccap_scrapy.repair.reading import (
    Values,
    address_kind,
    column_of,
    is_same_place,
    labels_named_by,
    place_at,
    values_in,
)
from wiccap_scrapy.repair.searching import Match
from wiccap_scrapy.repair.sheet import Sides
from wiccap_scrapy.repair.words import key_of
from wiccap_scrapy.rule.model import ByJson, ByLabel, ByPath, Locator, Node

_EXAMPLES = 8
_OTHERS = 24  # For ranking. Each candidate is then verified on all.
_TRIED = 100
_MISSES_A_SAMPLE = 0.1  # In a long list, a few Records may be too irregular for any locator.


def induce(node: Node, match: Match, wanted: Mapping[int, Values], sides: Sides) -> tuple[Locator, ...] | None:
    if not wanted:
        return None
    best, fewest = None, int(len(wanted) * _MISSES_A_SAMPLE) + 1
    for locators in _candidates(node, match, wanted, sides):
        trial = replace(node, steps=locators)
        rows = values_in(trial, sides.new.scopes)
        wrong = [number for number, values in wanted.items() if _keys(rows[number]) != _keys(values)]
        faults = len(wrong) + 4 * sum(bool(rows[number]) for number in wrong)  # A wrong value is worse than none.
        if faults < fewest and (faults := faults + 5 * _strays(trial, rows, match, wanted, sides)) < fewest:
            best, fewest = locators, faults
        if not fewest:
            break
    return best


def _keys(values: Values) -> list[str]:
    return sorted(map(key_of, values))


def _strays(trial: Node, rows: list[Values], match: Match, wanted: Mapping[int, Values], sides: Sides) -> int:
    """Values from scopes where none was expected, unless they have the label and the looks of the others."""
    unexpected = [() if number in wanted else values for number, values in enumerate(rows)]
    labels = {place.label.key[1] for place in match.column.values()}
    needs_label = len(labels) == 1 and all(place.label.is_marked for place in match.column.values())
    examples = [values[0] for values in islice(wanted.values(), _EXAMPLES)]
    paths = {place.path[:1] for place in match.column.values()}
    strays = 0
    for number, place in column_of(trial, sides.new, unexpected).items():
        if number in sides.foreign:
            strays += 1
            continue
        if number in match.column and is_same_place(place, match.column[number]):
            continue
        if needs_label:
            strays += place.label.key[1] not in labels
        else:
            strays += max(likeness(place.text, each) for each in examples) < (0.4 if place.path[:1] in paths else 0.7)
    return strays


def _candidates(node: Node, match: Match, wanted: Mapping[int, Values], sides: Sides) -> Iterator[tuple[Locator, ...]]:
    first = match.column[next(iter(wanted))]
    if first.json:
        yield (ByJson(first.json.removesuffix("[0]") if node.multiple else first.json),)
        yield (ByJson(first.json.replace("[0]", "[*]")),)
        return
    yield tuple(locators_of(node))
    has_label = first.label.is_marked and len({place.label.key[1] for place in match.column.values()}) == 1
    labelled = list(_by_label(first)) if has_label else []
    is_trusted = first.label.is_certain or match.evidence.label >= 0.7
    yield from labelled if is_trusted else ()
    surfaces = sides.new.surfaces
    chosen = thinned(list(wanted), _EXAMPLES)
    chosen.sort(key=lambda number: -len(wanted[number]))
    samples = [_sample(match.column[number], wanted[number], number, sides) for number in chosen]
    others = thinned([surface for number, surface in enumerate(surfaces) if number not in chosen], _OTHERS)
    ranked = rank_item(node.name, samples, others, node.multiple)
    if node.multiple:
        ranked[:0] = filter(None, [best_item(node.name, samples, others, True)])
    values = " ".join(key_of(value) for sample in samples for value in sample.values)
    # A word of the values, such as their brand, is no anchor, though all samples have it.
    for each in sorted(
        ranked[:_TRIED], key=lambda each: any(key_of(text) in values for text in labels_named_by(each.node))
    ):
        locators = tuple(locators_of(each.node))
        if each.node.type and not address_kind(node):
            path = locators[0] if locators and isinstance(locators[0], ByPath) else ByPath()
            locators = (replace(path, attr=first.attribute),)
        yield locators
    yield from () if is_trusted else labelled
    yield from _joined(node, wanted, sides)


def _joined(node: Node, wanted: Mapping[int, Values], sides: Sides) -> Iterator[tuple[Locator, ...]]:
    """A few values in unrelated places, as many in each scope: one selector for each."""
    counts = {len(values) for values in wanted.values()}
    if len(counts) > 1 or len(wanted) < 2 or not 1 < max(counts) <= _EXAMPLES or address_kind(node):
        return
    number, first = next(iter(wanted.items()))
    surface, scopes = sides.new.surfaces[number], [sides.new.scopes[each] for each in wanted]
    parts = []
    for position, value in enumerate(first):
        holders = [spot.holder for spot in find_occurrences(surface, value) if spot.is_whole and not spot.attribute][:6]
        selectors = [css for holder in holders if holder for css in _selectors(surface, holder, value)]
        expected = [_keys(values[position : position + 1]) for values in wanted.values()]
        for css in selectors:
            if list(map(_keys, values_in(replace(node, steps=(ByPath(css=css),)), scopes))) == expected:
                parts.append(css)
                break
    if len(parts) == len(first):
        yield (ByPath(css=", ".join(parts)),)


def _selectors(surface: TextIndex, element: Element, value: str) -> list[str]:
    """Class names that look generated come last: they work today, and may not after the next release."""
    lasting = [each.css for each in Selectors(surface, value=value).for_element(element)[:60]]
    names = (name for each in (element, *surface.ancestors(element)[:1]) for name in (each.attr("class") or "").split())
    return lasting + [f".{escape_identifier(name)}" for name in names]


def _by_label(place: Place) -> Iterator[tuple[Locator, ...]]:
    """These give nothing when the field is absent, where a position would give its neighbour."""
    label = place.label
    alone: tuple[Locator, ...] = (ByLabel(label.text),)
    headed = [(ByLabel(label.heading), *alone)] * bool(label.heading and (label.is_repeated or label.is_first))
    if place.attribute:
        attribute = () if place.attribute in (LINK, IMAGE) else (ByPath(attr=place.attribute),)
        yield from ((*way, *attribute) for way in (*headed, alone))
        return
    kinds = [*dict.fromkeys(kind for step in place.path[:3] for kind in _tests_for(step)), "text()"]
    names = [_named(text, tag) for text, tag in zip((label.heading, label.text), label.tags, strict=True)]
    for ways, anchors in [(headed, names), ([alone], names[1:])][:: 1 if label.is_repeated else -1]:
        yield from ways
        yield from ((*way, ByPath(xpath=f".//{kind}[normalize-space()]")) for way in ways for kind in kinds)
        if ways and all(anchors):
            start = ".//" + "[1]/following::".join(anchors)
            yield from ((ByPath(xpath=f"{start}[1]/following::{kind}[normalize-space()][1]"),) for kind in kinds)


def _tests_for(step: str) -> Iterator[str]:
    """XPath node tests for a step of a Place's path."""
    tag, _, name = step.partition(".")
    if tag.isalnum():
        yield from [f"{tag}[contains(@class, '{name}')]"] * (bool(name) and not is_generated(name))
        yield tag


def _named(label: str, tag: str) -> str:
    """An XPath step to a label, or nothing if it can't be quoted."""
    quoted = label and xpath_string(label.replace(":", ""))
    return f"{tag if tag.isalnum() else 'text()'}[normalize-space(translate(., ':', ''))={quoted}]" if quoted else ""


def _sample(place: Place, values: Values, number: int, sides: Sides) -> Sample:
    surface = sides.new.surfaces[number]
    spots: list[Occurrence] = []
    if place.attribute in (LINK, IMAGE) and place.element:
        spot = element_occurrence(surface, place.element, "href" if place.attribute == LINK else "src")
        return Sample(surface, (spot.value,) if len(values) == 1 else values, (spot,))
    for spot in find_occurrences(surface, values[0]):
        if spot.attribute:
            spots += [spot] * (spot.attribute == place.attribute and spot.holder in (place.element, None))
        elif (found := place_at(spot, sides.new.places[number])) and is_same_place(found, place):
            spots.append(spot)
    return Sample(surface, values, tuple(spots[:1]))
