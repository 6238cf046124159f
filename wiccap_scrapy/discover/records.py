"""The Items of a list's Record: the name that its link gives it, its address, and the fields that inference finds."""

from collections.abc import Sequence
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.labels import column_header
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.discover.content import values_of
from wiccap_scrapy.discover.links import LinkList
from wiccap_scrapy.discover.routes import Route
from wiccap_scrapy.discover.sample import SiteSample
from wiccap_scrapy.infer.lists.given import fields_of
from wiccap_scrapy.infer.words import slug
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.rule.model import ByPath, Node

_STUDIED_RECORDS = 60
_ENOUGH_RECORDS = 5


def record_items(sample: SiteSample, route: Route, links: LinkList, title: str, everything: bool) -> list[Node]:
    """Return a Record's Items. That of the link's text is named `title`, unless another table column is."""
    records = spread(links.records, _STUDIED_RECORDS)
    name = _name_item(sample, route, links, records, title)
    known = [values_of(item, records) for item in (*name, links.url)]
    fields = fields_of(links.records, everything)
    rest = [item for item in fields if item.kind != "Item" or not _adds_nothing(values_of(item, records), known)]
    rest = [item for item in rest if not _is_wording(item, records)]
    if route.kind == "menu":
        rest = [item for item in rest if item.kind == "Item" and not item.multiple]
    header = slug(column_header(route.group.entries[0].anchor) or "")
    if header[:1].isalpha() and any(item.name == title for item in rest):
        name = [replace(item, name=header) for item in name]
    return [*name, links.url, *rest]


def _name_item(sample: SiteSample, route: Route, links: LinkList, records: Sequence[Scope], title: str) -> list[Node]:
    """Return an Item for the link's text, if that says which page it is. `where` can then skip the others."""
    item = Node("Item", title, links.url.steps)
    texts = [values[0] for values in values_of(item, records) if values]
    anchor = route.group.entries[0].anchor
    is_card = anchor.select_one("p, div, * + *") is not None and len(anchor.select("*")) > 2
    if is_card and (heading := anchor.select_one("h1, h2, h3, h4, h5")):
        return [replace(item, steps=(ByPath(css=heading.tag),), description="The heading in the link")]
    if is_card or not texts or len(set(texts)) == 1 < len(texts):
        return []
    fuller = replace(item, steps=(ByPath(css=links.follow, attr="title"),))
    if any(text.endswith(("...", "…")) for text in texts) and all(values_of(fuller, records)):
        item = fuller
    item = _widened(item, anchor, links.records)
    repeated = [
        compact(text) in sample.index(page).text
        for entry, text in zip(route.group.entries, route.group.texts, strict=True)
        if (page := sample.page_at(entry.url))
    ]
    evidence = ", which the page behind it repeats" if repeated and all(repeated) else ""
    return [replace(item, description=f"The text of the link{evidence}")]


def _widened(item: Node, anchor: Element, records: Sequence[Scope]) -> Node:
    """Return an Item for the link's text that also names the Records with no link, if their markup allows it."""
    inner = anchor.select_one("*")
    for steps in [(ByPath(css=inner.tag),), ()] if inner and inner.tag.isalnum() else [()]:
        wider = replace(item, steps=steps)
        pairs = list(zip(values_of(item, records), values_of(wider, records), strict=True))
        if any(new and not old for old, new in pairs) and all(old == new for old, new in pairs if old):
            item = wider
    return item


def _is_wording(item: Node, records: Sequence[Scope]) -> bool:
    """Tell whether the Item is the template's words between a Record's fields, such as "by"."""
    if item.steps[-1:] != (ByPath(xpath="text()"),) or len(records) < _ENOUGH_RECORDS:
        return False
    words = {value for values in values_of(item, records) for value in values}
    return len(words) == 1 or (len(words) == 2 and all(word.islower() for word in words))


def _adds_nothing(column: list[list[str]], known: Sequence[list[list[str]]]) -> bool:
    return any(all(map(_is_same_value, column, other)) for other in known)


def _is_same_value(values: list[str], others: list[str]) -> bool:
    return values in ([], others) or bool(
        others and others[0].startswith(values[0].rstrip("…. ")) and values[0].endswith(("…", "..."))
    )


def key_of(items: Sequence[Node], records: Sequence[Scope]) -> tuple[str, ...]:
    """Return the name of the first Item that every Record has, and that no two on a page share."""
    for item in items:
        if item.kind == "Item" and not (item.multiple or item.convert_to or item.type == "Image"):
            pairs = zip(records, values_of(item, records), strict=True)
            if len({(record.page, values[0]) for record, values in pairs if values}) == len(records):
                return (item.name,)
    return ()
