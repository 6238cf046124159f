"""Finds a field's value where some pages show it in other markup, as a shop shows "Unavailable" with no price."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.label_xpaths import xpath_string
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.discover.content import values_of
from wiccap_scrapy.discover.selecting import closest_selector
from wiccap_scrapy.rule.model import ByPath, FirstOf, Node

_SHORTEST = 6  # Characters. "No" or "None" may answer any question.


def with_fallback(item: Node, indexes: Sequence[TextIndex]) -> Node:
    """Return the Item, with a second locator if all the pages that lack it show one of its values, and no others do."""
    steps = tuple(locators_of(item))
    if item.kind != "Item" or item.type or item.multiple or not steps or isinstance(steps[0], FirstOf):
        return item
    second = _second_way(item, indexes)
    return replace(item, steps=(FirstOf((steps, second)),)) if second else item


def _second_way(item: Node, indexes: Sequence[TextIndex]) -> tuple[ByPath, ...]:
    scopes = [index.scope for index in indexes]
    values = values_of(item, scopes)
    lacking = [index for index, own in zip(indexes, values, strict=True) if not own]
    for value, _ in Counter(own[0] for own in values if own).most_common():
        holders = {index: _holders(index, value)[:1] for index in lacking}
        quoted = xpath_string(value)
        if len(value) < _SHORTEST or not (quoted and holders and all(holders.values())):
            continue
        css = closest_selector(holders, first_only=True).css
        second = (ByPath(css=css), ByPath(xpath=f"text()[normalize-space()={quoted}]"))
        pairs = zip(values_of(replace(item, steps=second), scopes), values, strict=True)
        if all(found in ([], own) if own else found for found, own in pairs):
            return second
    return ()


def _holders(index: TextIndex, value: str) -> list[Element]:
    wanted = compact(value)
    parents = (chunk.parent for chunk, piece in zip(index.chunks, index.pieces, strict=True) if piece == wanted)
    return [each for each in parents if isinstance(each, Element) and not each.closest("a, button, select")]
