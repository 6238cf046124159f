"""The nodes for the pages at the end of a route: their fields, their heading and their running text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median

from turbohtml import Element, Text
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.discover.columns import values_of
from wiccap_scrapy.discover.content import LONG_DOCUMENT, aligned, is_page_title, is_paragraph, records_of, texts_of
from wiccap_scrapy.discover.groups import FOOTER, MENU
from wiccap_scrapy.discover.remarks import find_remarks, with_remarks
from wiccap_scrapy.discover.sample import SiteSample
from wiccap_scrapy.discover.selecting import closest_selector
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.rule.model import ByPath, Node

_BOILERPLATE = f"head, {MENU}, {FOOTER}"
_PROSE = "p, pre, dd, blockquote"


def details(sample: SiteSample, pages: Sequence[Page]) -> list[Node]:
    """Return the nodes for pages at the end of a route. Running text that the Aligner misses becomes one Item."""
    scopes = [WholePage(page) for page in pages]
    own = _own_text(sample, pages)
    lengths = sum(own.values(), Counter[Element]())
    total = max(lengths.total(), 1)
    is_prose = sum(length for holder, length in lengths.items() if holder.closest(_PROSE)) > total / 2
    is_long = median(len(sample.index(page).elements) for page in pages) > LONG_DOCUMENT
    found = () if is_prose and is_long and total > 4000 * len(pages) else aligned(pages)[0]
    nodes = [node for node in found if not _is_a_needless_list(sample, node, pages, is_prose)]
    if heading := _heading(sample, pages):
        nodes = [node for node in nodes if not is_page_title(node)]
        if not texts_of([heading], scopes) <= texts_of(nodes, scopes):
            nodes.insert(0, heading)
    if _missed(lengths, nodes, scopes) > (0.3 if is_prose else 0.6) * total and (body := _body(sample, own)):
        nodes = _with_body(nodes, body, scopes)
    if remarks := find_remarks(sample, pages):
        nodes = with_remarks(sample, nodes, remarks)
    return nodes


def _with_body(nodes: Sequence[Node], body: Node, scopes: Sequence[Scope]) -> list[Node]:
    """Return the nodes with the running text in place of its scraps."""
    kept = [node for node in nodes if node.kind != "Item" or not _is_in_the_text(node, body, scopes)]
    return [*kept, replace(body, name="body") if any(node.name == "text" for node in kept) else body]


def _missed(lengths: Counter[Element], nodes: Sequence[Node], scopes: Sequence[Scope]) -> int:
    """Return how much of the pages' own text the nodes leave out."""
    given = "\n".join(texts_of(nodes, scopes))
    missed = 0
    for holder, length in lengths.items():
        longest = max((compact(node.data) for node in holder.children if isinstance(node, Text)), key=len)
        if longest[-30:] not in given:
            missed += length
    return missed


def _is_a_needless_list(sample: SiteSample, node: Node, pages: Sequence[Page], is_prose: bool) -> bool:
    """Tell whether the node is a list of paragraphs, of related pages, or one that a single page happens to have."""
    if node.kind != "Region":
        return False
    is_nested = sum(each.kind == "Region" for each in node.walk()) > 1
    if is_prose and (is_nested or is_paragraph(node.children[0])):
        return True
    is_rare = len(pages) > 3 and sum(bool(records_of(node, [WholePage(page)])) for page in pages) < 2
    return is_rare or _is_more_links(sample, node, pages)


def _is_in_the_text(item: Node, body: Node, scopes: Sequence[Scope]) -> bool:
    """Tell whether the Item is a scrap of the running text, rather than a field that most pages have."""
    found = [values for values in values_of(item, scopes) if values]
    paths = [step for step in item.steps if isinstance(step, ByPath)]
    is_scrap = 2 * len(found) <= len(scopes) or any(
        path.xpath or re.search(r":nth|(^|\s)[pa]$", path.css or "") for path in paths
    )
    whole = "".join(texts_of([body], scopes))
    return is_scrap and (
        bool(item.type) or len(found) < 2 or all(compact(value) in whole for values in found for value in values)
    )


def _own_text(sample: SiteSample, pages: Sequence[Page]) -> dict[Page, Counter[Element]]:
    """Return for each page the length of the text that each element holds directly, apart from the template's."""
    indexes = {page: sample.index(page) for page in pages}
    labels = frozenset.intersection(*(index.piece_set for index in indexes.values())) if pages[1:] else frozenset()
    own = {page: Counter[Element]() for page in pages}
    for page, index in indexes.items():
        for chunk, piece in zip(index.chunks, index.pieces, strict=True):
            if piece in labels or sample.is_template(piece):
                continue
            if isinstance(chunk.parent, Element) and not chunk.parent.closest(_BOILERPLATE):
                own[page][chunk.parent] += len(piece)
    return own


def _heading(sample: SiteSample, pages: Sequence[Page]) -> Node | None:
    """Return an Item for the first heading that is not the same on all pages, as the site's name is."""
    headings = {page: [each for each in page.root.select("h1, h2") if not each.closest(_BOILERPLATE)] for page in pages}
    times = Counter(text for each in headings.values() for text in {compact(heading.text) for heading in each})
    wanted = {}
    for page, each in headings.items():
        if own := [heading for heading in each if times[compact(heading.text)] < max(len(pages), 2)]:
            wanted[sample.index(page)] = own[:1]
    if 2 * len(wanted) <= len(pages):
        return None
    fit = closest_selector(wanted, first_only=True)
    return (
        Node("Item", "title", (ByPath(css=fit.css),), description="The page's heading") if fit.accuracy > 0.7 else None
    )


def _body(sample: SiteSample, own: dict[Page, Counter[Element]]) -> Node | None:
    """Return an Item for the innermost element with nearly all the own text or, if that is the body, its blocks."""
    lines, blocks, banners = [], set[str](), set[str]()
    for page, holders in own.items():
        held = Counter[Element]()
        for holder, length in holders.items():
            held.update({each: length for each in (holder, *holder.ancestors) if isinstance(each, Element)})
        line = [each for each, length in held.items() if length >= 0.85 * holders.total() and not each.closest(_PROSE)]
        if line:
            lines.append((page, sorted(line, key=lambda each: len(list(each.ancestors)))))
            blocks |= {_block(each) for each in held if each.parent and each.parent == page.root.select_one("body")}
        banners |= {_block(each) for each in page.root.select("body > div") if each not in held and each.text.strip()}
    if not lines:
        return None
    depth = min(len(line) for _, line in lines) - 1
    while lines[0][1][depth].tag == "section":  # Another page may have two.
        depth -= 1
    css = closest_selector({sample.index(page): [line[depth]] for page, line in lines}, first_only=True).css
    item = Node("Item", "text", (ByPath(css=css),), description="The running text of the page")
    if lines[0][1][depth].tag != "body":
        return item
    tags = sorted((blocks | {"p", "pre", "blockquote", "dl", "ul", "ol"}) - {"div", "a", "header", "nav", *banners})
    return replace(item, steps=(ByPath(css=f"body > :is({', '.join(tags)})"),), multiple=True)


def _block(element: Element) -> str:
    names = (element.attr("class") or "").split() if element.tag == "div" else []
    return ".".join(map(escape_identifier, [element.tag, *names[:1]]))


def _is_more_links(sample: SiteSample, node: Node, pages: Sequence[Page]) -> bool:
    """Tell whether the list is a box of related pages, whose data the rule gets from those pages themselves."""
    records = records_of(node, [WholePage(page) for page in pages])
    folders = {page.url.rstrip("/").rpartition("/")[0] for page in pages}
    for link in (child for child in node.children[0].children if child.type == "Link"):
        urls = [url for values in values_of(link, records) for url in values[:1]]
        seen = list(filter(None, map(sample.page_at, urls)))
        beside = bool(urls) and fmean(url.rstrip("/").rpartition("/")[0] in folders for url in urls) > 0.8
        if len(urls) > 0.8 * len(records) and (sample.are_alike(seen, pages) if seen else beside):
            return len({c.steps for c in node.children[0].children if not c.type}) < 5 and (beside or len(seen) > 1)
    return False
