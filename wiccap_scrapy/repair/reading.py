"""Reads what an Item gives in each scope, and finds the locations of those values."""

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
from wiccap_scrapy.engine.values import view_for
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.page.scopes import Data, Scope
from wiccap_scrapy.repair.columns import AlignedScopes, Column
from wiccap_scrapy.repair.locations import IMAGE, LINK, Location, site_address
from wiccap_scrapy.repair.words import key_of
from wiccap_scrapy.rule.model import ByJson, ByLabel, ByPath, ByPattern, ByRegex, FirstOf, Locator, Node

Values = tuple[str, ...]


def address_kind(node: Node) -> str | None:
    return {"link": LINK, "image": IMAGE}.get((node.type or "").lower())


def values_in(node: Node, scopes: Sequence[Scope]) -> list[Values]:
    """Returns an Item's values in each scope, as unconverted text. An address is given from the site's root."""
    locators = locators_of(node)
    view = view_for(node.convert_to, node.locale) if node.convert_to else None
    finder = compile_locators(locators, view=view) if locators else None
    processor = ItemProcessor(replace(node, tag_filter=True, convert_to=None, join=None), finder, None, view)
    rows = []
    for scope in scopes:
        values = []
        with suppress(ValueError):
            values = [each for each in processor.values_in(scope) if isinstance(each, str | int | float | list | dict)]
        texts = (value if isinstance(value, str) else Data(scope.page, value).source() for value in values)
        rows.append(tuple(site_address(scope.page, text) if address_kind(node) else text for text in texts))
    return rows


def column_of(node: Node, aligned: AlignedScopes, rows: Sequence[Values]) -> Column:
    """Returns the location of each scope's first value. Its extents are that value and the text that holds it."""
    column = {}
    for number, values in enumerate(rows):
        if values:
            location = _location_of(node, aligned, number, values[0]) or Location(
                {"": values[0]}, attribute=address_kind(node)
            )
            kind = next((kind for kind, text in location.extents.items() if key_of(values[0]) in key_of(text)), "")
            holder = location.extents.get(kind, values[0])
            caption = {kind: text for kind, text in location.extents.items() if kind == "caption"}
            extents = {"value": values[0], "holder": holder, **caption}
            depths = {"value": location.depths.get(kind, 0)}
            after = location.beyond.get(kind, location.after)
            column[number] = replace(location, extents=extents, depths=depths, after=after, followers=values[1:])
    return column


def cut_columns(items: Sequence[Node], aligned: AlignedScopes) -> list[Column]:
    """Returns the columns of those Items whose values are cut out of a longer text."""
    cutting = [item for item in items if any(isinstance(step, ByRegex | ByPattern) for step in item.steps)]
    columns = (column_of(item, aligned, values_in(item, aligned.scopes)) for item in cutting)
    return [{n: replace(p, extents={"value": p.text}) for n, p in column.items()} for column in columns if column]


def is_same_location(first: Location, second: Location) -> bool:
    if first.json or second.json:
        return first.json == second.json
    is_text = first.attribute is None and first.chunk >= 0
    return first.attribute == second.attribute and (
        first.chunk == second.chunk if is_text else first.element == second.element
    )


def labels_named_by(node: Node) -> Iterator[str]:
    """Yields the texts that a node's locators look for."""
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


def _json_location(node: Node, locations: Sequence[Location], value: str) -> Location | None:
    paths = {locator.json for locator in locators_of(node) if isinstance(locator, ByJson)}
    leaves = [location for location in locations if key_of(value) in key_of(location.text)]
    return min(leaves, key=lambda location: (location.json not in paths, len(location.text)), default=None)


def _location_of(node: Node, aligned: AlignedScopes, number: int, value: str) -> Location | None:
    if reads_json(node) or aligned.is_json:
        return _json_location(node, aligned.json_locations[number], value)
    text_index, locations = aligned.indexes[number], aligned.locations[number]
    anchors = _anchors(node, text_index.scope)

    def is_anchored(inner: TreeNode | None) -> bool:
        return inner is not None and (inner in anchors or not anchors.isdisjoint(inner.ancestors))

    attribute = address_kind(node) or next(
        (s.attr for s in locators_of(node) if isinstance(s, ByPath) and s.attr), None
    )
    if attribute:
        held = [p for p in locations if p.attribute == attribute and key_of(value) in key_of(p.text)]
        return min(held, key=lambda location: (not is_anchored(location.element), len(location.text)), default=None)
    occurrences = sorted(
        find_occurrences(text_index, value), key=lambda occurrence: not is_anchored(_start_of(occurrence, text_index))
    )
    if occurrences:
        return location_at(occurrences[0], locations)
    # A typed value is written out, as 19.99 for raised cents, so it may not stand in the text.
    shown = (each for each in locations if not (each.attribute or each.is_struck) and is_anchored(each.element))
    return next(shown, None) if node.convert_to else None


def location_at(occurrence: Occurrence, locations: Sequence[Location]) -> Location | None:
    if occurrence.attribute:
        return next((p for p in locations if p.attribute == occurrence.attribute and p.text == occurrence.text), None)
    # A value that begins with a sign of its own, such as a currency's, has its place at its first word.
    here = [
        location
        for location in locations
        if location.attribute is None and 0 <= location.chunk - occurrence.first_chunk < 3
    ]
    here = [location for location in here if location.chunk == here[0].chunk]
    is_labelled = (
        p for p in here if p.is_after_colon and any(key_of(occurrence.value) in key_of(t) for t in p.extents.values())
    )
    return next(is_labelled, next(iter(here), None))


def _start_of(occurrence: Occurrence, text_index: TextIndex) -> TreeNode | None:
    return occurrence.holder if occurrence.attribute else text_index.chunks[occurrence.first_chunk]


def _anchors(node: Node, scope: Scope) -> set[TreeNode]:
    """Returns the last nodes of the page's tree that the locators pass through."""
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
