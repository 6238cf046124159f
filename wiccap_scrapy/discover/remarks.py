"""Comments, reviews and answers: the list that readers add to a page, known by its names or by its build."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in, written_part
from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.analysis.signatures import Signature, signature
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.discover.remark_parts import (
    DAY,
    SENTENCE,
    author_in,
    date_in,
    own_text,
    rating_in,
    remark_items,
    text_in,
)
from wiccap_scrapy.discover.sample import SiteSample
from wiccap_scrapy.discover.selecting import closest_selector
from wiccap_scrapy.infer.words import plural
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage, Within
from wiccap_scrapy.rule.model import ByPath, Node

_KINDS = ("comment", "review", "answer", "reply")
_MARKED = ", ".join(f"[{name}*={kind} i]" for kind in _KINDS for name in ("class", "id", "itemprop", "data-testid"))
_BOXES = frozenset({"item", "card", "entry", "row", "single"})
_FEWEST_WORDS = 3
_DEPTH = 4  # Levels from a date up to its remark.


@dataclass(frozen=True)
class Remarks:
    kind: str
    elements: dict[Page, list[Element]]
    openings: dict[Page, Element]  # The first of each page, where that is the page's subject, as in a thread.

    def holds(self, element: Element) -> bool:
        line = {element, *element.ancestors}
        return any(not line.isdisjoint(each) for each in self.elements.values())


def find_remarks(sample: SiteSample, pages: Sequence[Page]) -> Remarks | None:
    """Return the pages' remarks: the elements that are named as one, and have a text with an author or a date."""
    alike: dict[tuple[str, str], dict[Page, list[Element]]] = defaultdict(lambda: {page: [] for page in pages})
    for page in pages:
        for element in page.root.select(_MARKED):
            if (kind := _kind_of(element)) and (remark := _remark_at(element)):
                alike[kind, remark.tag][page].append(remark)
    if not alike:
        return _unnamed(sample, pages)
    (kind, _), elements = max(alike.items(), key=lambda entry: sum(map(len, entry[1].values())))
    elements = {page: [each for each in own if not _wraps_one(each, own)] for page, own in elements.items()}
    every = Remarks(kind, elements, {})
    if kind == "review" or not all(elements.values()) or _have_prose(sample, every):
        return every
    later = {page: own[1:] for page, own in elements.items()}
    return Remarks(kind, later, {page: own[0] for page, own in elements.items()})


def _unnamed(sample: SiteSample, pages: Sequence[Page]) -> Remarks | None:
    """Return the runs of like elements, of varying length, that each hold just a name, a date and a text."""
    alike: dict[Signature, dict[Page, list[Element]]] = defaultdict(lambda: {page: [] for page in pages})
    for page in pages:
        index = sample.index(page)
        dated = (chunk.parent for chunk in index.chunks if re.search(DAY, chunk.data))
        for date in dict.fromkeys([*page.root.select("[datetime]"), *dated]):
            around = index.ancestors(date)[:_DEPTH] if isinstance(date, Element) else []
            if remark := next((each for each in around if _is_built_as_remark(sample, each)), None):
                alike[signature(remark)][page].append(remark)
    for elements in alike.values():
        counts = set(map(len, elements.values()))
        if len(counts) > 1 and max(counts) > 1:
            return Remarks("comment", elements, {})
    return None


def _is_built_as_remark(sample: SiteSample, element: Element) -> bool:
    """Tell whether it has the three parts and no other data. A teaser's first words, by contrast, link to its page."""
    if element.matches("tr, :has(h1, :is(h2, h3, h4) a)") or element.closest("form, aside, nav, a"):
        return False
    author, date, text = author_in(element), date_in(element), text_in(element)
    if not (author and date and text) or len(text.text.split()) < _FEWEST_WORDS:
        return False
    if (link := author.closest("a")) and link.attr("rel") is None and len(author.text.split()) >= _FEWEST_WORDS:
        return False
    others = (each for each in element.select("*") if {author, date, text}.isdisjoint([each, *each.ancestors]))
    return all(not own_text(each) or each.closest("a, button") or _is_wording(sample, each) for each in others)


def _is_wording(sample: SiteSample, element: Element) -> bool:
    piece = compact(own_text(element))
    return sum(piece in sample.index(page).piece_set for page in sample.pages) > 1 and not re.search(r"\d", piece)


def with_remarks(sample: SiteSample, others: Sequence[Node], remarks: Remarks) -> list[Node]:
    """Return the nodes with the opening text and the list of remarks, in place of those that read parts of them."""
    nodes = [node for node in others if not _reads_remarks(node, remarks)]
    texts = {sample.index(page): [text] for page, first in remarks.openings.items() if (text := text_in(first))}
    if texts:
        css = closest_selector(texts, first_only=True).css
        nodes.append(Node("Item", "body", (ByPath(css=css),), description="The text that opens the thread"))
    records = [TextIndex(Within(page, each)) for page, own in remarks.elements.items() for each in own]
    if records:
        css = _record_css(sample, remarks)
        record = Node("Record", remarks.kind, (ByPath(css=css),), tuple(remark_items(records)), repetitive=True)
        nodes.append(Node("Region", plural(remarks.kind), (), (replace(record, optional=True),)))
    return nodes


def _reads_remarks(node: Node, remarks: Remarks) -> bool:
    """Tell whether most of what the node finds is in a remark or the opening text, or holds one."""
    steps = locators_of(node) + (locators_of(node.children[0]) if node.kind == "Region" else [])
    if not steps:
        return False
    finder = compile_locators([replace(steps[0], attr=None)] if isinstance(steps[0], ByPath) else steps[:1])
    verdicts = []
    for page, own in remarks.elements.items():
        opening = remarks.openings.get(page)
        parts = {*own, *filter(None, [opening if node.kind == "Region" else opening and text_in(opening)])}
        around = parts.union(*(part.ancestors for part in parts))
        for match in finder.find(WholePage(page), node.multiple or node.kind == "Region") if parts else ():
            verdicts += [each in around or not parts.isdisjoint(each.ancestors) for each in nodes_of(match)[:1]]
    return 2 * sum(verdicts) > len(verdicts)


def _record_css(sample: SiteSample, remarks: Remarks) -> str:
    wanted = {sample.index(page): own for page, own in remarks.elements.items()}
    if remarks.openings:
        thread = {sample.index(page): [first, *remarks.elements[page]] for page, first in remarks.openings.items()}
        css = closest_selector(thread).css
        later = f":is({css}) ~ :is({css})" if " " in css else f"{css} ~ {css}"
        if all(page.root.select(later) == own for page, own in remarks.elements.items()):
            return later
    return closest_selector(wanted).css


def _kind_of(element: Element) -> str | None:
    names = (name for key in ("class", "itemprop", "data-testid") for name in (element.attr(key) or "").split())
    numbered = re.fullmatch(r"(\D+)\d+", element.attr("id") or "")
    for name in (*map(written_part, names), *(numbered.groups() if numbered else ())):
        words = [word for word in words_in(name) if word not in _BOXES]
        if words and words[-1] in _KINDS:
            return words[-1]
    return None


def _remark_at(named: Element) -> Element | None:
    """Return the named element or, where the name is only on the text, the box that also says who wrote it."""
    if _is_remark(named):
        return named
    box = named.parent
    is_own_box = isinstance(box, Element) and text_in(box) == named and not _kind_of(box)
    return box if isinstance(box, Element) and is_own_box and author_in(box) and _is_remark(box) else None


def _is_remark(element: Element) -> bool:
    if element.select_one("h1") or element.closest("form, aside, nav") or not text_in(element):
        return False
    return bool(author_in(element) or date_in(element) or rating_in(element))


def _wraps_one(element: Element, remarks: Sequence[Element]) -> bool:
    """Tell whether the element has the same text as a remark inside it, rather than replies to its own."""
    return any(element in other.ancestors and text_in(other) == text_in(element) for other in remarks)


def _have_prose(sample: SiteSample, remarks: Remarks) -> bool:
    """Tell whether most of the pages have a sentence of their own, outside their remarks."""
    indexes = list(map(sample.index, remarks.elements))
    times = Counter(piece for index in indexes for piece in index.piece_set)

    def has_prose(index: TextIndex) -> bool:
        return any(
            len(piece) > SENTENCE and times[piece] == 1 and holder.closest("p") and not remarks.holds(holder)
            for chunk, piece in zip(index.chunks, index.pieces, strict=True)
            if isinstance(holder := chunk.parent, Element)
        )

    return 2 * sum(map(has_prose, indexes)) > len(indexes)
