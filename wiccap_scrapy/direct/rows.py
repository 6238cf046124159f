"""The values that a browser showed, and whether those of a replay are the same."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.json_values import is_shown_as
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.direct.trial import read_on
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.model import Link, Node

Row: TypeAlias = dict[str, tuple[Any, ...]]  # The values of each field that has any.


def first_link(node: Node) -> Link | None:
    return next((step for step in node.steps if isinstance(step, Link)), None)


def as_shown(node: Node) -> Node:
    """Returns a node that gives the text on its own page, with the address of a link in place of what lies behind."""
    link = first_link(node)
    if link is None:
        children = (as_shown(child) for child in node.children if (own := first_link(child)) is None or own.locators)
        bare = replace(node, children=tuple(children), next=None, total=None, key=())
        return replace(bare, convert_to=None, locale=None, format=None)
    way = (*node.steps[: node.steps.index(link)], *link.locators)
    return Node("Item", node.name, way, type="Link", multiple=node.repetitive)


def row_of(values: dict[str, Any]) -> Row:
    return {name: leaves for name, value in values.items() if name[0] != "_" and (leaves := tuple(_leaves(value)))}


def texts_of(row: Row) -> dict[str, tuple[str, ...]]:
    return {name: tuple(map(str, values)) for name, values in row.items()}


def rows_of(records: Any) -> list[Row]:
    return [row for record in records or () if isinstance(record, dict) and (row := row_of(record))]


def rows_on(page: Page, region: Node) -> list[Row]:
    return rows_of(read_on(page, as_shown(region)))


def shown_rows(page: Page, region: Node) -> list[Row]:
    """Returns a rendered page's rows, without the last ones if they only stand in for rows that are loading."""
    rows = rows_on(page, region)
    fullest = max(map(len, rows), default=0)
    while rows and 2 * len(rows[-1]) <= fullest:
        rows.pop()
    return rows


def only(names: Sequence[str], rows: Sequence[Row]) -> list[Row]:
    kept = ({name: row[name] for name in names if name in row} for row in rows)
    return [row for row in kept if row]


def gives(replayed: Row, shown: Row) -> bool:
    """Tells whether a row has all the values of one that was shown, perhaps in another notation."""
    for name, texts in shown.items():
        values = replayed.get(name, ())
        if len(values) < len(texts) or not all(map(_is_same, values, texts)):
            return False
    return True


def begins_with(replayed: Sequence[Row], shown: Sequence[Row]) -> bool:
    """Tells whether the shown rows are the first of the replayed ones, in any order."""
    left = list(replayed[: len(shown)])
    for row in shown:
        match = next((each for each in left if gives(each, row)), None)
        if match is None:
            return False
        left.remove(match)
    return True


def holds(replayed: Sequence[Row], shown: Sequence[Row]) -> bool:
    """Tells whether the shown rows stand together among the replayed ones, so that the page left none out."""
    starts = (start for start, row in enumerate(replayed) if any(gives(row, each) for each in shown))
    return not shown or any(begins_with(replayed[start:], shown) for start in starts)


def relocated(node: Node, item: Node) -> Node:
    """Returns a node of the rendered rule as `item` locates it. If the node has a link, the Item gives its address."""
    link = first_link(node)
    if link is None:
        return replace(item, name=node.name, optional=node.optional or item.optional)
    rest = node.steps[node.steps.index(link) + 1 :]
    return replace(node, steps=(replace(link, locators=tuple(locators_of(item))), *rest))


def _is_same(value: Any, shown: Any) -> bool:
    return value == shown or compact(value) == compact(shown) or is_shown_as(value, str(shown))


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        value = [inner for name, inner in value.items() if name[0] != "_"]
    if isinstance(value, list):
        for inner in value:
            yield from _leaves(inner)
    elif value is not None:
        yield value
