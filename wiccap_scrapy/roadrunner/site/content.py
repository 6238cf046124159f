"""What the pages of one route hold apart from their links: the Aligner's result, without what a reader would delete."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median

from turbohtml import Element, Text
from turbohtml.query import escape_identifier

from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.induction.cuts import Cut
from wiccap_scrapy.induction.surface import compact
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.roadrunner.infer import infer
from wiccap_scrapy.roadrunner.site.columns import values_of
from wiccap_scrapy.roadrunner.site.groups import FOOTER, MENU
from wiccap_scrapy.roadrunner.site.picking import pick
from wiccap_scrapy.roadrunner.site.sample import Sample, is_page, spread
from wiccap_scrapy.rule.model import ByLabel, ByPath, ByRegex, Link, Node

_ALIGNED_PAGES = 6
_LONG_DOCUMENT = 800  # Elements. The structure of a manual's chapter is its author's, not a template's.
_FURNITURE = f"head, {MENU}, {FOOTER}"
_PROSE = "p, pre, dd, blockquote"


def aligned(pages: Sequence[Page]) -> tuple[tuple[Node, ...], str | None]:
    """The nodes, and the name of the main list among them."""
    inferred = infer(spread(pages, _ALIGNED_PAGES))
    nodes = [node for node in _tidy(inferred.rule.root.children) if not _is_furniture(node, pages)]
    return tuple(nodes), inferred.main_list


def _is_furniture(node: Node, pages: Sequence[Page]) -> bool:
    """A constant, or a link that finds the way round the site, without a label to make it data."""
    if node.kind != "Item" or any(isinstance(step, ByLabel) for step in node.steps):
        return False
    found = [tuple(values) for values in values_of(node, [WholePage(page) for page in pages]) if values]
    is_constant = len(found) == len(pages) > 2 and len(set(found)) == 1
    is_bare_link = any(isinstance(step, ByPath) and step.css in ("a", "p a", "p > a") for step in node.steps)
    if is_constant or node.type != "Link":
        return is_constant or (is_bare_link and not node.type)
    return all(host_of(url) == host_of(pages[0].url) and is_page(url) for urls in found for url in urls)


def holds_records(pages: Sequence[Page]) -> bool:
    """Whether these are pages of data, unlike "About us", even though they link to nothing more."""
    if not pages or median(len(page.root.select("*")) for page in pages) > 10 * _LONG_DOCUMENT:
        return False
    nodes, main = aligned(pages)
    for region in (node for node in nodes if node.name == main):
        record, scopes = region.children[0], records_of(region, [WholePage(page) for page in pages])
        fields = [child for child in record.children if child.type != "Link" and not child.optional]
        return len(fields) > 1 and len(scopes) >= 3 * len(pages) and not _is_paragraph(record)
    return False


def records_of(region: Node, scopes: Sequence[Scope]) -> list[Scope]:
    record = region.children[0]
    steps = [step for step in (*region.steps, *record.steps) if not isinstance(step, Link)]
    cut = Cut(steps[-1], 0, record.siblings, steps[0] if len(steps) > 1 else None)
    return [match for scope in scopes for match in cut.apply(scope)]


def texts_of(nodes: Sequence[Node], scopes: Sequence[Scope]) -> set[str]:
    """All the text values that the nodes give, in compact form."""
    texts: set[str] = set()
    for node in nodes:
        if node.kind == "Region":
            texts |= texts_of(node.children[0].children, records_of(node, scopes))
        elif node.kind == "Section":
            texts |= texts_of([replace(child, steps=node.steps + child.steps) for child in node.children], scopes)
        elif not node.type:
            texts.update(compact(value) for values in values_of(node, scopes) for value in values)
    return texts


def details(sample: Sample, pages: Sequence[Page]) -> list[Node]:
    """For pages at the end of a route. Running text that the Aligner's fields miss becomes one Item."""
    scopes = [WholePage(page) for page in pages]
    labels = frozenset.intersection(*(sample.surface(page).piece_set for page in pages)) if pages[1:] else frozenset()
    own = {page: _own_text(sample, page, labels) for page in pages}
    total = max(sum(length for holders in own.values() for length in holders.values()), 1)
    is_prose = sum(n for holders in own.values() for each, n in holders.items() if each.closest(_PROSE)) > total / 2
    is_long = median(len(sample.surface(page).elements) for page in pages) > _LONG_DOCUMENT
    nodes = [] if is_prose and is_long and total > 4000 * len(pages) else list(aligned(pages)[0])
    nodes = [node for node in nodes if not _is_more_links(sample, node, pages)]
    regions = (node for node in nodes if node.kind == "Region")
    loose = [node for node in regions if (is_prose and not _is_regular(node)) or _is_a_fluke(node, scopes)]
    nodes = [node for node in nodes if node not in loose]
    if heading := _heading(sample, pages):
        nodes = [node for node in nodes if node.steps[:1] != (ByPath(css="title"),)]
        if not texts_of([heading], scopes) <= texts_of(nodes, scopes):
            nodes.insert(0, heading)
    given = "\n".join(texts_of(nodes, scopes))
    missed = sum(n for holders in own.values() for e, n in holders.items() if _some_words(e) not in given)
    if missed > (0.3 if is_prose else 0.6) * total and (body := _body(sample, own)):
        nodes = [node for node in nodes if node.kind != "Item" or not _is_in_the_text(node, body, scopes)]
        nodes.append(replace(body, name="body" if any(node.name == "text" for node in nodes) else "text"))
    return nodes


def _some_words(element: Element) -> str:
    texts = [compact(node.data) for node in element.children if isinstance(node, Text)]
    return max(texts, key=len)[-30:]


def _is_a_fluke(region: Node, scopes: Sequence[Scope]) -> bool:
    """A list that one page happens to have."""
    return len(scopes) > 3 and sum(bool(records_of(region, [scope])) for scope in scopes) < 2


def _is_in_the_text(item: Node, body: Node, scopes: Sequence[Scope]) -> bool:
    """A scrap of the running text, as against a field that most pages have."""
    found = [values for values in values_of(item, scopes) if values]
    paths = [step for step in item.steps if isinstance(step, ByPath)]
    is_scrap = 2 * len(found) <= len(scopes) or any(
        path.xpath or re.search(r":nth|(^|\s)[pa]$", path.css or "") for path in paths
    )
    whole = "".join(texts_of([body], scopes))
    return is_scrap and (
        bool(item.type) or len(found) < 2 or all(compact(value) in whole for values in found for value in values)
    )


def _own_text(sample: Sample, page: Page, labels: frozenset[str]) -> Counter[Element]:
    surface, lengths = sample.surface(page), Counter[Element]()
    for chunk, piece in zip(surface.chunks, surface.pieces, strict=True):
        holder = chunk.parent
        if isinstance(holder, Element) and not (
            piece in labels or sample.is_template(piece) or holder.closest(_FURNITURE)
        ):
            lengths[holder] += len(piece)
    return lengths


def _heading(sample: Sample, pages: Sequence[Page]) -> Node | None:
    """The first that is not the same on all pages, as the site's name is."""
    headings = {page: [each for each in page.root.select("h1, h2") if not each.closest(_FURNITURE)] for page in pages}
    times = Counter(text for each in headings.values() for text in {compact(heading.text) for heading in each})
    wanted = {}
    for page, each in headings.items():
        if own := [heading for heading in each if times[compact(heading.text)] < max(len(pages), 2)]:
            wanted[sample.surface(page)] = own[:1]
    if 2 * len(wanted) <= len(pages):
        return None
    css, fit = pick(wanted, first_only=True)
    return Node("Item", "title", (ByPath(css=css),), description="The page's heading") if fit > 0.7 else None


def _body(sample: Sample, own: dict[Page, Counter[Element]]) -> Node | None:
    """The innermost element with nearly all of the page's own text or, if it has the menus too, its blocks of text."""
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
    css, _ = pick({sample.surface(page): [line[depth]] for page, line in lines}, first_only=True)
    item = Node("Item", "text", (ByPath(css=css),), description="The running text of the page")
    if lines[0][1][depth].tag != "body":
        return item
    tags = sorted((blocks | {"p", "pre", "blockquote", "dl", "ul", "ol"}) - {"div", "a", "header", "nav", *banners})
    return replace(item, steps=(ByPath(css=f"body > :is({', '.join(tags)})"),), multiple=True)


def _block(element: Element) -> str:
    names = (element.attr("class") or "").split() if element.tag == "div" else []
    return ".".join(map(escape_identifier, [element.tag, *names[:1]]))


def _is_paragraph(record: Node) -> bool:
    last = getattr(record.steps[-1], "css", None) or ""
    return re.search(r"(^|\s)(p|pre|blockquote|section|d[ltd]|[uo]l|h\d)(:.*)?$", last) is not None


def _is_regular(region: Node) -> bool:
    return not _is_paragraph(region.children[0]) and sum(node.kind == "Region" for node in region.walk()) == 1


def _is_more_links(sample: Sample, node: Node, pages: Sequence[Page]) -> bool:
    """A box of related pages, whose data the rule gets from those pages themselves."""
    scopes: Sequence[Scope] = [WholePage(page) for page in pages]
    if node.kind != "Region":
        return False
    records = records_of(node, scopes)
    folders = {page.url.rstrip("/").rpartition("/")[0] for page in pages}
    for link in (child for child in node.children[0].children if child.type == "Link"):
        urls = [url for values in values_of(link, records) for url in values[:1]]
        seen = list(filter(None, map(sample.page_at, urls)))
        beside = bool(urls) and fmean(url.rstrip("/").rpartition("/")[0] in folders for url in urls) > 0.8
        if len(urls) > 0.8 * len(records) and (sample.are_alike(seen, pages) if seen else beside):
            return len({c.steps for c in node.children[0].children if not c.type}) < 5 and (beside or len(seen) > 1)
    return False


def _tidy(nodes: Sequence[Node]) -> tuple[Node, ...]:
    """Takes values whole: a cut that fits a few pages may miss on the rest. Paging is decided from the next page."""
    kept: dict[object, Node] = {}
    for node in nodes:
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
