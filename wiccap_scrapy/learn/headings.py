"""Learns an Item whose value stands above a run of Records, such as the day over that day's events."""

from collections.abc import Iterator, Sequence

from turbohtml import Element

from wiccap_scrapy.analysis.item_ranking import Ranked
from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.label_xpaths import xpath_string
from wiccap_scrapy.analysis.model import Model
from wiccap_scrapy.analysis.occurrences import find_occurrences
from wiccap_scrapy.analysis.signatures import full_signature
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.rule.model import ByPath, Node

_COST = 3
_HOLDERS = 6


def heading_item(name: str, index: TextIndex, given: Sequence[tuple[Scope, str]]) -> Ranked | None:
    """Return an Item that gives each Record its value from the nearest element of one kind before it."""
    holders = (each.holder for each in find_occurrences(index, given[0][1]) if each.is_whole and not each.attribute)
    for holder in [holder for holder in holders if holder and not holder.closest("nav, aside, head, select")][
        :_HOLDERS
    ]:
        for test in _node_tests(holder):
            node = Node("Item", name, (ByPath(xpath=f"preceding::{test}[1]"),))
            found = read_values(node, [record for record, _ in given])
            if [list(map(compact, values)) for values in found] == [[compact(value)] for _, value in given]:
                confidence = Model.load("locator").probability({"cost": _COST / 5, "in_record": 1, "by_position": 1})
                return Ranked(node, 0, "Anchored on the heading above the Record", _COST, 1, (), confidence)
    return None


def _node_tests(element: Element) -> Iterator[str]:
    tag, *classes = full_signature(element)
    if tag.isalnum():
        yield from (f"{tag}[contains(@class, {quoted})]" for name in classes if (quoted := xpath_string(name)))
        yield tag
