"""Finds the main prose of detail pages as one field, without the forms, share bars and teasers among it."""

from collections import Counter
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.infer.details.features import is_aside
from wiccap_scrapy.infer.details.pages import DetailPage, DetailPages
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.rule.model import ByPath

_SENTENCE = 60  # Characters.
_LONG_TEXT = 1200  # Characters. A shorter text describes the page's subject, and a longer one is that subject.
_CLEAN = 0.95  # The share of a block that must be prose for the block to be taken whole.
_PROSE_TAGS = ("p", "h2", "h3", "h4", "ul", "ol", "dl", "pre", "blockquote", "table")
_INLINE_PROSE = frozenset({"a", "b", "i", "em", "strong", "span", "font", "code", "br"})


def body_field(pages: DetailPages) -> FoundItem | None:
    """Returns the block with the most own sentences or, if it holds other things too, its paragraphs."""
    prose = {page: _prose_by_block(page) for page in pages.each}

    def has_prose(page: DetailPage, element: Element) -> bool:
        return prose[page][element] > 0 or any(prose[page][inner] for inner in element.select("*"))

    for page in sorted(pages.each, key=lambda page: -max(prose[page].values(), default=0))[:2]:
        for block, length in prose[page].most_common(2):
            role = "body" if length > _LONG_TEXT or block.closest("article:has(time)") else "description"
            if found := pages.locate(page, _narrowed(page, block), has_prose, role):
                return _cleaned(pages, found)
    return None


def _prose_by_block(page: DetailPage) -> Counter[Element]:
    """Returns the length of the sentences in each block. Paragraphs with a wrapper each count for what holds those."""
    lengths = Counter[Element]()
    for element, direct in page.direct.items():
        if direct < _SENTENCE or element.closest("a, li, h1, form form, label, button") or is_aside(page, element):
            continue
        block = element.closest("p, pre, blockquote")
        if block is None:
            lengths[element] += direct
            continue
        holder = page.with_wrappers(block)[-1].parent
        if isinstance(holder, Element):
            lengths[holder] += direct
            twins = [each for each in (holder.parent.children if holder.parent else ()) if isinstance(each, Element)]
            if isinstance(holder.parent, Element) and sum(signature(each) == signature(holder) for each in twins) > 1:
                lengths[holder.parent] += direct
    return lengths


def _narrowed(page: DetailPage, block: Element) -> Element:
    """Returns the block or, if it is a layout with one paragraph among other parts, that paragraph."""
    children = [child for child in block.children if isinstance(child, Element)]
    longest = max(children, key=page.own.__getitem__, default=block)
    paragraphs = [each for each in block.select("p") if page.own[each] >= _SENTENCE]
    is_lone = len(paragraphs) == 1 and longest in page.with_wrappers(paragraphs[0]) and not _is_clean(page, block)
    return longest if is_lone else block


def _is_clean(page: DetailPage, block: Element) -> bool:
    if block.select_one("h1, form, nav, aside"):
        return False
    others = (child for child in block.children if isinstance(child, Element) and not _is_prose(page, child))
    return sum(page.length[child] for child in others) <= (1 - _CLEAN) * page.length[block] and not any(
        page.length[child] and is_aside(page, child) for child in block.children if isinstance(child, Element)
    )


def _is_prose(page: DetailPage, child: Element) -> bool:
    if child.tag in _PROSE_TAGS or child.tag in _INLINE_PROSE:
        return True
    return 2 * page.own[child] > page.length[child] > 2 * page.linked[child] and not is_aside(page, child)


def _cleaned(pages: DetailPages, found: FoundItem) -> FoundItem:
    step = found.node.steps[0]
    assert isinstance(step, ByPath) and step.css
    blocks = [(page, block) for page in pages.each if (block := page.page.root.select_one(step.css))]
    if all(_is_clean(page, block) for page, block in blocks):
        return found
    page, block = max(blocks, key=lambda pair: pair[0].own[pair[1]])
    if 2 * page.direct[block] > page.own[block]:
        return found  # Bare text has no paragraphs to pick.
    direct = sum(page.own[child] for child in block.children if isinstance(child, Element) and child.tag in _PROSE_TAGS)
    inner = f":scope > :is({', '.join(_PROSE_TAGS)})" if 2 * direct > page.own[block] else "p"
    node = replace(
        found.node,
        steps=(ByPath(css=inner.replace(":scope", step.css) if ">" in inner else f"{step.css} p"),),
        multiple=True,
    )
    return pages.read(node, found.element, found.role)
