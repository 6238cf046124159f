"""Finds a list in a page's JSON-LD, for pages that show it only in part, or only by script."""

import re
from collections.abc import Iterator, Sequence

from wiccap_scrapy.analysis.segmentation import Segmentation
from wiccap_scrapy.analysis.structured_data import NamedValue, usual_name
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.rule.model import ByJson, Node

FEWEST_RECORDS = 3
MOST_FIELDS = 10
TITLES = ("name", "title", "headline")
TELLING = re.compile("price|date|published")  # Menus and filters have names and links too, but none of these.
USUAL = re.compile(f"title|url|image|description|sku|brand|author|rating|currency|{TELLING.pattern}")


def embedded_list(named: Sequence[NamedValue], pages: Scopes) -> FoundList | None:
    """Returns the longest list of titled things among the first page's named values."""
    titles = [each for each in named if each.path[-1] in TITLES and len(set(each.values)) >= FEWEST_RECORDS]
    for title in sorted(titles, key=lambda each: (-len(set(each.values)), len(each.path))):
        way = _way(title).removesuffix(f".{title.path[-1]}[]")
        inside = [each for each in named if way and _way(each).startswith(f"{way}.")]
        is_declared = title.path[0] == "ItemList" or title.path[:2] == ("CollectionPage", "mainEntity")
        has_own_facts = any(TELLING.search(each.name) for each in inside if len(each.path) <= len(title.path) + 2)
        if not inside or not (is_declared or has_own_facts) or {"review", "reviews"} & set(title.path):
            continue
        segmentation = Segmentation(ByJson(way), 0)
        found = [segmentation.apply(scope) for scope in pages.scopes.values()]
        records = Scopes(dict(enumerate(record for each in found for record in each)))
        content = list(_fields(inside, title, way, records))[:MOST_FIELDS]
        if len(found[0]) >= FEWEST_RECORDS and len(content) > 1:
            return FoundList(segmentation, [*content], None, (), sum(map(len, title.values)), all(found))
    return None


def _way(named: NamedValue) -> str:
    last = named.every[-1]
    return last.json if isinstance(last, ByJson) else ""


def _fields(inside: Sequence[NamedValue], title: NamedValue, way: str, records: Scopes) -> Iterator[FoundItem]:
    """Yields the fields that most records have and that vary, those with usual names first."""
    owners, depth = list(records.scopes), len(title.path) - 1
    seen: list[object] = []
    for each in sorted(inside, key=lambda each: (each != title, not USUAL.search(each.name), len(each.path))):
        path = _way(each).removeprefix(f"{way}.")
        if len(set(each.values)) < 2 or "|" in path:
            continue
        node = Node("Item", "", (ByJson(f"[@][].{path} | [0]" if len(each.path) > depth + 1 else path[:-2]),))
        values = {owner: tuple(read) for owner, read in zip(owners, records.read(node, owners), strict=True) if read}
        if 2 * len(values) >= len(owners) and values not in seen:
            seen.append(values)
            yield FoundItem(node, values, None, (), role=usual_name(each.path[depth:]))
