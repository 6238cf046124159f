"""Finds the main prose of detail pages as one field, without the forms, share bars and teasers among it."""

from collections import Counter
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.infer.details.features import is_aside
from wiccap_scrapy.infer.details.pages import DetailPage, DetailPages
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.page.looks import UNSHOWN
from wiccap_scrapy.rule.model import ByPath, FirstOf

_SENTENCE = 36  # Characters, without spaces.
_LONG_TEXT = 1000  # Characters. A shorter text describes the page's subject, and a longer one is that subject.
_NEAR = 20  # Own texts after the heading.
_PROSE = "p, h2, h3, h4, ul, ol, dl, pre, blockquote, table"
_INLINE = "a, b, i, u, em, strong, span, font, code, br, sup, sub"


def body_field(pages: DetailPages) -> FoundItem | None:
    """Returns the block with the most own sentences or, if it holds other things too, its paragraphs."""
    prose = {page: _prose_by_block(page) for page in pages.each}

    def has_prose(page: DetailPage, element: Element) -> bool:
        return any(prose[page][each] for each in (element, *element.select("*")))

    for page in sorted(pages.each, key=lambda page: -max(prose[page].values(), default=0))[:2]:
        for block, length in prose[page].most_common(2):
            role = "body" if length > _LONG_TEXT or block.closest("[class*=entry], [class*=post]") else "description"
            if (
                block.select_one("h1")
                and len(block.select(":scope > p")) == len(block.select(":scope > p[class]")) == 1
            ):
                return None  # The template has a place for this one paragraph, so it is an ordinary field.
            if found := pages.locate(page, block, has_prose, role, exactly=True):
                return _cleaned(pages, found)
    return None


def _prose_by_block(page: DetailPage) -> Counter[Element]:
    """Returns the length of the sentences in each block. Paragraphs with a wrapper each count for what holds those."""
    sentences = [each for each, length in page.direct.items() if length >= _SENTENCE]
    sentences = [each for each in sentences if not each.closest("a, li, h1, h2, h3, label, button, figure")]
    sentences = [each for each in sentences if not _is_hidden_copy(page, each)]
    # The opening post of a thread is built like the comments on it.
    opening = [each for each in sentences if 0 < page.distance(each) < _NEAR and each.tag != "span"][:1]
    lengths = Counter[Element]()
    for element in [each for each in sentences if not is_aside(page, each)] or opening:
        paragraph = element.closest("p, pre, blockquote")
        block = paragraph.parent if paragraph else element
        if isinstance(block, Element):
            lengths[block] += page.direct[element]
            outer = page.with_wrappers(block)[-1]
            if isinstance(outer.parent, Element) and _has_twin(outer):
                lengths[outer.parent] += page.direct[element] - 1  # With only one wrapper, that one wins.
    return lengths


def _is_hidden_copy(page: DetailPage, element: Element) -> bool:
    """Tells whether a text is the hidden source of what stands before it. A hidden tab, by contrast, is content."""
    is_hidden = page.page.looks.of(element) & UNSHOWN or "hidden" in words_in(element.attr("class") or "")
    return bool(is_hidden) and element.tag != "p" and not element.select_one("*")


def _has_twin(element: Element) -> bool:
    others = (*element.previous_siblings, *element.next_siblings)
    return any(isinstance(other, Element) and signature(other) == signature(element) for other in others)


def _is_clean(page: DetailPage, block: Element) -> bool:
    """Tells whether all the text in a block is prose."""
    if block.select_one("h1, form, nav, aside, button, :scope > footer") or page.heading in block.select("h2, h3"):
        return False
    children = [child for child in block.children if isinstance(child, Element) and page.length[child]]
    return all(_is_prose(page, child) for child in children)


def _is_prose(page: DetailPage, child: Element) -> bool:
    if is_aside(page, child) and not (isinstance(child.parent, Element) and is_aside(page, child.parent)):
        return False
    is_own_text = 2 * page.own[child] > page.length[child] > 2 * page.linked[child]
    return is_own_text or child.matches(f"{_PROSE}, {_INLINE}")


def _cleaned(pages: DetailPages, found: FoundItem) -> FoundItem:
    """Returns a block's Item as it is or, if the block holds more than prose, an Item for its paragraphs."""
    step = found.node.steps[0]
    assert isinstance(step, ByPath) and step.css
    blocks = [(page, block) for page in pages.each if (block := page.page.root.select_one(step.css))]
    page, block = max(blocks, key=lambda pair: pair[0].own[pair[1]])
    is_bare = 2 * page.direct[block] > page.own[block]  # Such text has no paragraphs to pick.
    if is_bare or all(_is_clean(*pair) for pair in blocks):
        return found
    inner = ByPath(css=f"{step.css} p:not(form *, aside *, figure *)")
    outer = ByPath(css=f"{step.css} > {_prose_children(block, found.role)}")
    is_wrapped = any(_has_wrapped_paragraphs(*pair) for pair in blocks)
    ways = [inner] if is_wrapped else [outer]
    if found.role == "body":  # Its authors build it differently on each page.
        ways = list(dict.fromkeys([*ways, inner, step]))
    way = FirstOf(tuple((each,) for each in ways)) if len(ways) > 1 else ways[0]
    cleaned = pages.read(
        replace(found.node, steps=(way,), multiple=True), block.select_one(":scope > p") or block, found.role
    )
    return cleaned if cleaned.values else found


def _prose_children(block: Element, role: str | None) -> str:
    """Returns a selector for the block's prose. Beside a heading, lists and tables may be fields of their own."""
    if role == "body" and block.matches("article:has(> h1)"):
        return f"h1 ~ :is({_PROSE})"
    return "p" if block.select_one("h1") or role == "description" else f":is({_PROSE})"


def _has_wrapped_paragraphs(page: DetailPage, block: Element) -> bool:
    direct = sum(page.own[each] for each in block.select(":scope > p"))
    wrappers = [each for each in block.select(":scope > :has(p)") if _has_twin(each) and not is_aside(page, each)]
    return sum(page.own[each] for each in wrappers) > direct and not block.select_one("h1 ~ p, :has(h1) ~ p")
