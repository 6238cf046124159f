"""What an Item gives in each scope of a sheet, and where that stands."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from turbohtml import Node as TreeNode

from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.occurrences import Occurrence, find_occurrences
from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.engine.items import ItemProcessor
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.page.scopes import Data, Scope
from wiccap_scrapy.repair.places import IMAGE, LINK, Place, site_address
from wiccap_scrapy.repair.sheet import Column, Sheet
from wiccap_scrapy.repair.words import key_of
from wiccap_scrapy.rule.model import ByJson, ByLabel, ByPath, ByPattern, ByRegex, FirstOf, Locator, Node

Values = tuple[str, ...]


def address_kind(node: Node) -> str | None:
    return {"link": LINK, "image": IMAGE}.get((node.type or "").lower())


def values_in(node: Node, scopes: Sequence[Scope]) -> list[Values]:
    """As text, and unconverted. An address is given from the site's root."""
    locators = locators_of(node)
    processor = ItemProcessor(replace(node, tag_filter=True), compile_locators(locators) if locators else None, None)
    rows = []
    for scope in scopes:
        values = []
        with suppress(ValueError):
            values = [
                value for value in processor.values_in(scope) if isinstance(value, str | int | float | list | dict)
            ]
        texts = (value if isinstance(value, str) else Data(scope.page, value).source() for value in values)
        rows.append(tuple(site_address(scope.page, text) if address_kind(node) else text for text in texts))
    return rows


def column_of(node: Node, sheet: Sheet, rows: Sequence[Values]) -> Column:
    """The place of the first value in each scope. Its extents are that value, and the text that holds it."""
    column = {}
    for number, values in enumerate(rows):
        if values:
            place = _place_of(node, sheet, number, values[0]) or Place({"": values[0]}, attribute=address_kind(node))
            holder = next((text for text in place.extents.values() if key_of(values[0]) in key_of(text)), values[0])
            caption = {kind: text for kind, text in place.extents.items() if kind == "caption"}
            extents = {"value": values[0], "holder": holder, **caption}
            column[number] = replace(place, extents=extents, spans_texts=len(values[0]) > len(place.text))
    return column


def cut_columns(items: Sequence[Node], sheet: Sheet) -> list[Column]:
    """Those of the Items whose values are parts of a text."""
    cutting = [item for item in items if any(isinstance(step, ByRegex | ByPattern) for step in item.steps)]
    columns = (column_of(item, sheet, values_in(item, sheet.scopes)) for item in cutting)
    return [{n: replace(p, extents={"value": p.text}) for n, p in column.items()} for column in columns if column]


def is_same_place(first: Place, second: Place) -> bool:
    if first.json or second.json:
        return first.json == second.json
    is_text = first.attribute is None and first.chunk >= 0
    return first.attribute == second.attribute and (
        first.chunk == second.chunk if is_text else first.element == second.element
    )


def labels_named_by(node: Node) -> Iterator[str]:
    """The texts that its locators look for."""
    for locator in _flat(locators_of(node)):
        if isinstance(locator, ByLabel):
            yield locator.label
        elif isinstance(locator, ByPath):
            yield from (found[2] for found in re.finditer(r"""(?:\)|\.)\s*[=,]\s*(['"])(.+?)\1""", locator.xpath or ""))


def reads_json(node: Node) -> bool:
    return any(isinstance(locator, ByJson) for locator in _flat(locators_of(node)))


def _flat(locators: Sequence[Locator]) -> Iterator[Locator]:
    for locator in locators:
        if isinstance(locator, FirstOf):
            yield from _flat([inner for choice in locator.choices for inner in choice])
        else:
            yield locator


def _place_of(node: Node, sheet: Sheet, number: int, value: str) -> Place | None:
    if reads_json(node) or sheet.is_data:
        paths = {locator.json for locator in locators_of(node) if isinstance(locator, ByJson)}
        leaves = [place for place in sheet.data_places[number] if key_of(value) in key_of(place.text)]
        return min(leaves, key=lambda place: (place.json not in paths, len(place.text)), default=None)
    surface, places = sheet.surfaces[number], sheet.places[number]
    anchors = _anchors(node, surface.scope)

    def is_anchored(inner: TreeNode | None) -> bool:
        return inner is not None and (inner in anchors or not anchors.isdisjoint(inner.ancestors))

    attribute = address_kind(node) or next(
        (s.attr for s in locators_of(node) if isinstance(s, ByPath) and s.attr), None
    )
    if attribute:
        held = [p for p in places if p.attribute == attribute and key_of(value) in key_of(p.text)]
        return min(held, key=lambda place: (not is_anchored(place.element), len(place.text)), default=None)
    spots = sorted(find_occurrences(surface, value), key=lambda spot: not is_anchored(_start_of(spot, surface)))
    return place_at(spots[0], places) if spots else None


def place_at(spot: Occurrence, places: Sequence[Place]) -> Place | None:
    if spot.attribute:
        return next((p for p in places if p.attribute == spot.attribute and p.text == spot.text), None)
    # A value that begins with a sign of its own, such as a currency's, has its place at its first word.
    here = [place for place in places if place.attribute is None and 0 <= place.chunk - spot.first_chunk < 3]
    here = [place for place in here if place.chunk == here[0].chunk]
    is_labelled = (
        p for p in here if p.is_after_colon and any(key_of(spot.value) in key_of(t) for t in p.extents.values())
    )
    return next(is_labelled, next(iter(here), None))


def _start_of(spot: Occurrence, surface: TextIndex) -> TreeNode | None:
    return spot.holder if spot.attribute else surface.chunks[spot.first_chunk]


def _anchors(node: Node, scope: Scope) -> set[TreeNode]:
    """The last nodes of the page's tree that the locators pass through."""
    locators = locators_of(node)
    while locators:
        last = locators[-1]
        tries = [locators]
        if isinstance(last, ByPath) and (last.css or last.xpath):
            ends = [replace(last, attr=None), *([ByPath(xpath=f"({last.xpath})/..")] if last.xpath else [])]
            tries = [[*locators[:-1], end] for end in ends]
        for chain in tries:
            with suppress(ValueError):
                found = {each for match in compile_locators(chain).find(scope, False) for each in nodes_of(match)}
                if attached := {each for each in found if each.parent is not None}:
                    return attached
        locators = locators[:-1]
    return set()
