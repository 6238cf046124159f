"""What the pages of one route hold apart from their links: the Aligner's result, without what a reader would delete."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.safe_links import is_page
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.segmentation import Segmentation
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.infer.infer import infer
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.rule.model import ByLabel, ByPath, ByRegex, Link, Node

_ALIGNED_PAGES = 14
_CONTROL = re.compile(r"(p (> )?)?a|(.* )?button\S*")
LONG_DOCUMENT = 800  # Elements. The structure of a manual's chapter is its author's, not a template's.


def aligned(
    pages: Sequence[Page], everything: bool = False, is_list: bool | None = None
) -> tuple[tuple[Node, ...], str | None]:
    """Return the nodes that inference finds on the pages, and the name of the main list among them."""
    inferred = infer(spread(pages, _ALIGNED_PAGES), everything=everything, is_list=is_list)
    nodes = [node for node in _tidy(inferred.rule.root.children) if not _is_boilerplate(node, pages)]
    return tuple(nodes), inferred.main_list


def _is_boilerplate(node: Node, pages: Sequence[Page]) -> bool:
    """Tell whether an Item is a constant with no label, an avatar, a button, or a link for getting around the site."""
    if node.kind != "Item":
        return False
    found = [tuple(values) for values in values_of(node, [WholePage(page) for page in pages]) if values]
    if node.type != "Link" and any(isinstance(step, ByLabel) for step in node.steps):
        # One of several links under a heading, as "Next" is, has no label of its own.
        is_one_link = not node.multiple and (getattr(node.steps[-1], "css", None) or "").startswith("a.")
        return is_one_link and len(found) > 2 and len(set(found)) == 1
    is_constant = len(found) == len(pages) > 2 and len(set(found)) == 1
    return is_constant or _is_furniture(node, [value for values in found for value in values], pages[0])


def _is_furniture(item: Node, values: Sequence[str], page: Page) -> bool:
    if item.type == "Image":
        return all("avatar" in url for url in values) or _is_a_beacon(item, page)
    if item.type == "Link":
        return all(host_of(url) == host_of(page.url) and is_page(url) for url in values)
    return any(isinstance(step, ByPath) and _CONTROL.fullmatch(step.css or "") for step in item.steps)


def _is_a_beacon(image: Node, page: Page) -> bool:
    """Tell whether the image is too small to be seen, as those that count visits are."""
    shown = (page.root.select_one(step.css) for step in image.steps if isinstance(step, ByPath) and step.css)
    return any(each and each.attr("height") in ("0", "1") for each in shown)


def holds_records(pages: Sequence[Page]) -> bool:
    """Tell whether these are pages of data, unlike "About us", even though they link to nothing more."""
    if not pages or median(len(page.root.select("*")) for page in pages) > 10 * LONG_DOCUMENT:
        return False
    nodes, main = aligned(pages, is_list=True)
    for region in (node for node in nodes if node.name == main):
        record, scopes = region.children[0], records_of(region, [WholePage(page) for page in pages])
        fields = [child for child in record.children if child.type != "Link" and not child.optional]
        return len(fields) > 1 and len(scopes) >= 3 * len(pages) and not is_paragraph(record)
    return False


def values_of(item: Node, scopes: Sequence[Scope]) -> list[list[str]]:
    """Return the Item's values in each scope as text, whatever its As."""
    return list(Scopes(dict(enumerate(scopes))).read(replace(item, convert_to=None), range(len(scopes))))


def records_of(region: Node, scopes: Sequence[Scope]) -> list[Scope]:
    record = region.children[0]
    steps = [*locators_of(region), *locators_of(record)]
    segmentation = Segmentation(steps[-1], 0, record.siblings, steps[0] if len(steps) > 1 else None)
    return [match for scope in scopes for match in segmentation.apply(scope)]


def texts_of(nodes: Sequence[Node], scopes: Sequence[Scope]) -> set[str]:
    """Return all the text values that the nodes give, in compact form."""
    texts: set[str] = set()
    for node in nodes:
        if node.kind == "Region":
            texts |= texts_of(node.children[0].children, records_of(node, scopes))
        elif node.kind == "Section":
            texts |= texts_of([replace(child, steps=node.steps + child.steps) for child in node.children], scopes)
        elif not node.type:
            texts.update(compact(value) for values in values_of(node, scopes) for value in values)
    return texts


def has_link(node: Node) -> bool:
    return any(isinstance(step, Link) for step in node.steps)


def is_page_title(node: Node) -> bool:
    return node.steps[:1] == (ByPath(css="title"),)


def is_paragraph(record: Node) -> bool:
    last = getattr(record.steps[-1], "css", None) or ""
    return re.search(r"(^|\s)(p|pre|blockquote|section|d[ltd]|[uo]l|h\d)(:.*)?$", last) is not None


def _tidy(nodes: Sequence[Node]) -> tuple[Node, ...]:
    """Return the nodes without their paging, the regexes that cut their values, and the wording of exact times.

    A cut that fits a few pages may miss on the rest, and paging is decided from the next page.
    """
    kept: dict[object, Node] = {}
    timed = [node.steps[0] for node in nodes if node.steps and getattr(node.steps[0], "attr", None) == "datetime"]
    shown_times = [(ByPath(css=step.css),) for step in timed if isinstance(step, ByPath)]
    for node in (node for node in nodes if node.steps not in shown_times):
        cut = node.steps[-1] if node.kind == "Item" and node.steps else None
        if isinstance(cut, ByRegex) and cut.regex.startswith("^") and ":" not in cut.regex.partition("(")[0]:
            whole = replace(node, steps=node.steps[:-1])
            if node.convert_to != "Price":
                whole = replace(whole, convert_to=None, locale=None, format=None)
            if not any(other.steps == whole.steps for other in (*nodes, *kept.values())):
                kept[whole.steps, whole.convert_to] = whole
        else:
            children = _tidy(node.children)
            key = node.key if {child.name for child in children}.issuperset(node.key) else ()
            kept[node.name] = replace(node, children=children, key=key, next=None)
    return tuple(kept.values())
