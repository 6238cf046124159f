"""Comments, reviews and answers: the list that readers add to a page, known by the markup that software gives it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from turbohtml import Element, Text

from wiccap_scrapy.analysis.class_names import words_in, written_part
from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.discover.sample import SiteSample
from wiccap_scrapy.discover.selecting import closest_selector
from wiccap_scrapy.infer.words import plural
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.page.looks import UNSHOWN, own_look
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage, Within
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import ByPath, ByRegex, Node

_KINDS = ("comment", "review", "answer", "reply")
_MARKED = ", ".join(f"[{name}*={kind} i]" for kind in _KINDS for name in ("class", "id", "itemprop", "data-testid"))
_BOXES = frozenset({"item", "card", "entry", "row", "single"})
_AUTHOR = (
    "[rel~=author], [itemprop=author], .fn, cite, [class*=author i], [class*=username i], [class*=reviewer i], .user"
)
_DATE = "time, [datetime], [itemprop^=date], [class*=date i]"
_TEXT = "[itemprop=reviewBody], [itemprop=text]"
_RATING = "[itemprop=ratingValue], [class*=rating i], [class*=stars i]"
_SCORE = r"(?i)\b(one|two|three|four|five|\d(?:\.\d)?)\b"
_DAY = r"\d{4}-\d\d-\d\d|\d\d? [^\W\d]{3,}\.? \d{4}|[^\W\d]{3,}\.? \d\d?, \d{4}"
_BY = re.compile(r"\b(by|von|par|por)\s*$", re.IGNORECASE)
_SENTENCE = 60  # Characters.
_LONGEST_NAME = 60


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
            if (kind := _kind_of(element)) and _is_remark(element):
                alike[kind, element.tag][page].append(element)
    if not alike:
        return None
    (kind, _), elements = max(alike.items(), key=lambda entry: sum(map(len, entry[1].values())))
    elements = {page: [each for each in own if not _wraps_one(each, own)] for page, own in elements.items()}
    every = Remarks(kind, elements, {})
    if kind == "review" or not all(elements.values()) or _have_prose(sample, every):
        return every
    later = {page: own[1:] for page, own in elements.items()}
    return Remarks(kind, later, {page: own[0] for page, own in elements.items()})


def with_remarks(sample: SiteSample, others: Sequence[Node], remarks: Remarks) -> list[Node]:
    """Return the nodes with the opening text and the list of remarks, in place of those that read parts of them."""
    nodes = [node for node in others if not _reads_remarks(node, remarks)]
    texts = {sample.index(page): [text] for page, first in remarks.openings.items() if (text := _text(first))}
    if texts:
        css = closest_selector(texts, first_only=True).css
        nodes.append(Node("Item", "body", (ByPath(css=css),), description="The text that opens the thread"))
    records = [TextIndex(Within(page, each)) for page, own in remarks.elements.items() for each in own]
    if records:
        css = _record_css(sample, remarks)
        record = Node("Record", remarks.kind, (ByPath(css=css),), tuple(_items(records)), repetitive=True)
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
        parts = {*own, *filter(None, [opening if node.kind == "Region" else opening and _text(opening)])}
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


def _is_remark(element: Element) -> bool:
    if element.select_one("h1") or element.closest("form, aside, nav") or not _text(element):
        return False
    return bool(_author(element) or _date(element) or _rating(element))


def _wraps_one(element: Element, remarks: Sequence[Element]) -> bool:
    """Tell whether the element has the same text as a remark inside it, rather than replies to its own."""
    return any(element in other.ancestors and _text(other) == _text(element) for other in remarks)


def _have_prose(sample: SiteSample, remarks: Remarks) -> bool:
    """Tell whether most of the pages have a sentence of their own, outside their remarks."""
    indexes = list(map(sample.index, remarks.elements))
    times = Counter(piece for index in indexes for piece in index.piece_set)

    def has_prose(index: TextIndex) -> bool:
        return any(
            len(piece) > _SENTENCE and times[piece] == 1 and holder.closest("p") and not remarks.holds(holder)
            for chunk, piece in zip(index.chunks, index.pieces, strict=True)
            if isinstance(holder := chunk.parent, Element)
        )

    return 2 * sum(map(has_prose, indexes)) > len(indexes)


def _items(records: Sequence[TextIndex]) -> Iterator[Node]:
    finders: dict[str, Callable[[Element], Element | None]] = {
        "title": _title,
        "author": _author,
        "date": _date,
        "rating": _rating,
        "text": _text,
    }
    for name, finder in finders.items():
        found = {index: [each] for index in records if isinstance(index.root, Element) and (each := finder(index.root))}
        if 2 * len(found) > len(records):
            path = ByPath(css=closest_selector(found, first_only=True).css)
            yield Node("Item", name, _steps(name, path, next(iter(found.values()))[0]))


def _steps(name: str, path: ByPath, example: Element) -> tuple[ByPath | ByRegex, ...]:
    if name == "rating":
        return replace(path, attr=_score_attribute(example)), ByRegex(_SCORE)
    if name != "date":
        return (path,)
    if example.attr("datetime"):
        return (replace(path, attr="datetime"),)
    return (path,) if example.matches(_DATE) else (path, ByRegex(_DAY))


def _title(remark: Element) -> Element | None:
    heading, author = remark.select_one("h2, h3, h4, h5"), _author(remark)
    return None if heading is None or (author and heading in (author, *author.ancestors)) else heading


def _author(remark: Element) -> Element | None:
    named = [each for each in remark.select(_AUTHOR) if 0 < len(text_of(each.children)) < _LONGEST_NAME]
    if named:
        return [each for each in named if named[0] in (each, *each.ancestors)][-1]
    after_by = (each for each in remark.select("a, b, strong, span") if isinstance(each.previous_sibling, Text))
    return next((each for each in after_by if each.previous_sibling and _BY.search(each.previous_sibling.text)), None)


def _date(remark: Element) -> Element | None:
    if marked := remark.select_one("[datetime]") or remark.select_one(_DATE):
        return marked
    lines = (each for each in remark.select("*") if len(text_of(each.children)) < 2 * _SENTENCE)
    return next((each for each in lines if re.search(_DAY, _own_text(each))), None)


def _rating(remark: Element) -> Element | None:
    scored = (each for each in remark.select(_RATING) if _score_attribute(each) or not each.select_one("*"))
    return next((each for each in scored if _score_attribute(each) or re.search(_SCORE, each.text)), None)


def _score_attribute(rating: Element) -> str | None:
    names = ("content", "data-rating", "aria-label", "title", "class")
    shown = {name: re.sub(r"(?<!star)(?<!stars)(?<!rating)-\d", "", rating.attr(name) or "") for name in names}
    return next((name for name in names if re.search(_SCORE, shown[name])), None)


def _text(remark: Element) -> Element | None:
    """Return the block with the remark's own words: its paragraphs' wrapper, a lone paragraph, or the longest text."""
    if declared := remark.select_one(_TEXT):
        return declared
    meta = {each for each in (_author(remark), _date(remark)) if each}
    beside = meta.union(*(each.ancestors for each in meta))
    blocks = [each for each in remark.select("p, div, span, blockquote") if each not in beside and _is_written(each)]
    paragraph = next((each for each in blocks if each.tag == "p"), None)
    if paragraph is None:
        return max(blocks, key=lambda each: len(_own_text(each)), default=None)
    holder = paragraph.parent
    return holder if isinstance(holder, Element) and holder not in beside and holder != remark else paragraph


def _is_written(element: Element) -> bool:
    is_shown = not own_look(element) & UNSHOWN and not element.closest("form, header, footer, button, a")
    return is_shown and bool(element.text.strip() if element.tag == "p" else _own_text(element))


def _own_text(element: Element) -> str:
    return " ".join(node.data.strip() for node in element.children if isinstance(node, Text)).strip()
