"""Pages that are documents, such as a manual's chapters: their structure is their author's, so they are read whole."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from turbohtml import Element, Text
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.discover.content import LONG_DOCUMENT, is_page_title, texts_of
from wiccap_scrapy.discover.groups import FOOTER, MENU
from wiccap_scrapy.discover.sample import SiteSample
from wiccap_scrapy.discover.selecting import closest_selector
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.rule.model import ByPath, Node

_BOILERPLATE = f"head, {MENU}, {FOOTER}"
_PROSE = "p, pre, dd, blockquote"
_PARAGRAPH = 100  # Characters.
_LONG_TEXT = 4000  # Characters on a page.
_TOO_MUCH_MISSED = 0.3  # Of the pages' own text.
_NEARLY_ALL = 0.85
_USABLE_FIT = 0.7


class Documents:
    def __init__(self, sample: SiteSample, pages: Sequence[Page]) -> None:
        self.sample = sample
        self.pages = pages
        self._own = _own_text(sample, pages)
        self._lengths = sum(self._own.values(), Counter[Element]())
        prose = sum(length for holder, length in self._lengths.items() if holder.closest(_PROSE))
        self._are_prose = 2 * prose > self._lengths.total() and prose > _PARAGRAPH * len(pages)

    @property
    def are_long(self) -> bool:
        """Whether they are too long to be worth aligning."""
        is_large = median(len(self.sample.index(page).elements) for page in self.pages) > LONG_DOCUMENT
        return self._are_prose and is_large and self._lengths.total() > _LONG_TEXT * len(self.pages)

    def completed(self, nodes: Sequence[Node]) -> list[Node]:
        """Return the nodes or, if they miss much of the pages' prose, the heading and the whole text in their place."""
        scopes = [WholePage(page) for page in self.pages]
        if not self._are_prose or _missed(self._lengths, nodes, scopes) <= _TOO_MUCH_MISSED * self._lengths.total():
            return list(nodes)
        if (body := _body(self.sample, self._own)) is None:
            return list(nodes)
        whole = "".join(texts_of([body], scopes))
        kept = [node for node in nodes if not (is_page_title(node) or _is_scrap(node, whole, scopes))]
        heading = None if any(node.name == "title" for node in kept) else _heading(self.sample, self.pages)
        return [*filter(None, [heading]), *kept, body]


def _is_scrap(node: Node, whole: str, scopes: Sequence[Scope]) -> bool:
    """Tell whether the node gives a part of the whole text, and is not a short field that most pages have."""
    if not all(text in whole for text in texts_of([node], scopes)):
        return False
    return node.kind != "Item" or node.optional or node.multiple or node.name in ("body", "description", "text")


def _missed(lengths: Counter[Element], nodes: Sequence[Node], scopes: Sequence[Scope]) -> int:
    """Return how much of the pages' own text the nodes leave out."""
    given = "\n".join(texts_of(nodes, scopes))
    missed = 0
    for holder, length in lengths.items():
        longest = max((compact(node.data) for node in holder.children if isinstance(node, Text)), key=len)
        if longest[-30:] not in given:
            missed += length
    return missed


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
        Node("Item", "title", (ByPath(css=fit.css),), description="The page's heading")
        if fit.accuracy > _USABLE_FIT
        else None
    )


def _body(sample: SiteSample, own: dict[Page, Counter[Element]]) -> Node | None:
    """Return an Item for the innermost element with nearly all the own text or, if that is the body, its blocks."""
    lines, blocks, banners = [], set[str](), set[str]()
    for page, holders in own.items():
        held = Counter[Element]()
        for holder, length in holders.items():
            held.update({each: length for each in (holder, *holder.ancestors) if isinstance(each, Element)})
        line = [
            each
            for each, length in held.items()
            if length >= _NEARLY_ALL * holders.total() and not each.closest(_PROSE)
        ]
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
