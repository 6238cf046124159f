"""Finds the main prose of detail pages as one field, without the forms, share bars and teasers among it."""

from collections import Counter
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.infer.details.features import is_aside
from wiccap_scrapy.infer.details.pages import DetailPage, DetailPages
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.rule.model import ByPath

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
            if found := pages.locate(page, block, has_prose, role, exactly=True):
                return _cleaned(pages, found)
    return None


def _prose_by_block(page: DetailPage) -> Counter[Element]:
    """Returns the length of the sentences in each block. Paragraphs with a wrapper each count for what holds those."""
    sentences = [each for each, length in page.direct.items() if length >= _SENTENCE]
    sentences = [each for each in sentences if not each.closest("a, li, h1, h2, h3, label, button, figure")]
    # The opening post of a thread is built like the comments on it.
    opening = [each for each in sentences if 0 < page.distance(each) < _NEAR][:1]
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


def _has_twin(element: Element) -> bool:
    others = (*element.previous_siblings, *element.next_siblings)
    return any(isinstance(other, Element) and signature(other) == signature(element) for other in others)


def _is_clean(page: DetailPage, block: Element) -> bool:
    """Tells whether all the text in a block is prose."""
    if block.select_one("h1, form, nav, aside, button") or page.heading in block.select("h2, h3"):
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
    paragraphs = block.select(":scope > p")
    if 2 * sum(page.own[each] for each in paragraphs) < sum(page.own[each] for each in block.select("p")) and (
        not paragraphs or _has_twin(max(block.select(":scope > *"), key=page.own.__getitem__))
    ):
        css = f"{step.css} p:not(form *, aside *, figure *)"
    elif block.select_one("h1") or found.role == "description":
        css = f"{step.css} > p"
    else:
        css = f"{step.css} > :is({_PROSE})"
    first = page.page.root.select_one(css)
    cleaned = pages.read(replace(found.node, steps=(ByPath(css=css),), multiple=True), first, found.role)
    return cleaned if cleaned.values else found
