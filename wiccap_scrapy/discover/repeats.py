"""Gives each value once, where a list's Record and the page behind it both show it."""

import re
from collections.abc import Sequence
from itertools import takewhile

from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.discover.columns import values_of
from wiccap_scrapy.discover.links import LinkList
from wiccap_scrapy.discover.sample import SiteSample
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.rule.model import Node

_ENOUGH_PAGES = 3
_ELLIPSIS = re.compile(r"\[?(…|\.\.\.)")
_Column = list[str]  # An Item's values for each sampled Record, as one text.


def without_repeats(
    sample: SiteSample, links: LinkList, listed: Sequence[Node], behind: Sequence[Node]
) -> tuple[list[Node], list[Node]]:
    """Return the Record's Items and its page's nodes. The Record keeps a value, unless its page has more of it."""
    pages = [sample.page_at(urls[0]) if urls else None for urls in values_of(links.url, links.records)]
    records = [record for record, page in zip(links.records, pages, strict=True) if page]
    if len(records) < _ENOUGH_PAGES:
        return list(listed), list(behind)
    in_list = _columns(listed, records)
    on_pages = _columns(behind, [WholePage(page) for page in pages if page])
    repeated = {node for node, column in on_pages.items() if any(_is_in(column, each) for each in in_list.values())}
    fuller = [column for node, column in on_pages.items() if node not in repeated]
    names = {links.url, *takewhile(lambda node: node != links.url, listed)}
    cut_short = {node for node, column in in_list.items() if any(_is_start_of(column, each) for each in fuller)}
    needless = cut_short - names if links.is_all_followed else set()
    return [node for node in listed if node not in needless], [node for node in behind if node not in repeated]


def _columns(nodes: Sequence[Node], scopes: Sequence[Scope]) -> dict[Node, _Column]:
    items = (node for node in nodes if node.kind == "Item")
    return {item: [compact(" ".join(values)) for values in values_of(item, scopes)] for item in items}


def _is_in(column: _Column, other: _Column) -> bool:
    """Tell whether the other column has all these values. Columns that hardly vary may agree by chance."""
    return len(set(column)) > 2 and all(own in ("", theirs) for own, theirs in zip(column, other, strict=True))


def _is_start_of(column: _Column, other: _Column) -> bool:
    starts = [_ELLIPSIS.split(text)[0] for text in column]
    return len(set(starts)) > 1 and all(map(str.startswith, other, starts)) and not "".join(starts).isdecimal()
