"""A page's main content, in the page's own markup.

trafilatura says which words are the main content. Its own markup has no classes, and loses parts of code, tables and
images, so the page's tree is pruned to those words.
"""

import logging
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import turbohtml
from turbohtml import Element, Node, Text

from wiccap_scrapy.page.text import BLOCKS, UNSEEN, text_of

_SHINGLE = 16  # So many letters in a row seldom stand in two passages by chance.
_CUT_SHORT = 1.5  # Where one block has so much more prose than trafilatura gives, it has stopped early.
_BOXES = BLOCKS - {"br"}
_HOLDS_BOX = ",".join(sorted(_BOXES))
_WHOLE = frozenset({"pre", "table", "ul", "ol", "dl", "blockquote"})  # A part of one of these would mislead.
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})


@dataclass(eq=False)
class _Passage:
    """The inline nodes between two block boundaries."""

    box: Element
    nodes: list[Node]
    letters: str
    is_main: bool = False


def main_markup(html: str) -> str | None:
    """Returns the markup of the main content, or None if the page has no text that reads as such."""
    text = _extractor()(html)
    body = turbohtml.parse(html).select_one("body")
    if not text or body is None:
        return None
    if len(_letters(densest := body.main_text())) > _CUT_SHORT * len(_letters(text)):
        text = densest
    passages = list(_passages(body))
    _mark_long(passages, _letters(text))
    _mark_short(passages, {_letters(part) for part in re.split(r"[\n|]", text)})
    if 2 * sum(len(each.letters) for each in passages if each.is_main) < len(_letters(text)):
        return _extractor()(html, output_format="html")  # It came from the JSON-LD.
    _complete(passages)
    return _pruned(passages).html


@cache
def _extractor() -> Callable[..., str | None]:
    with warnings.catch_warnings(action="ignore"):  # Its downloader, which we never use, asks for a SOCKS library.
        import trafilatura  # Slow to import.

    logging.getLogger("trafilatura").propagate = False  # A page with no main content is a miss, not a logged error.
    return partial(trafilatura.extract, include_comments=False)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _passages(body: Element) -> Iterator[_Passage]:
    pending: list[Element | _Passage] = [body]
    while pending:
        if isinstance(entry := pending.pop(), _Passage):
            yield entry
        else:
            pending += reversed(list(_parts(entry)))


def _parts(box: Element) -> Iterator[Element | _Passage]:
    """Yields the blocks in an element, and the passages between them."""
    inline: list[Node] = []
    for child in (*box.children, None):
        if isinstance(child, Element) and child.tag in UNSEEN:
            child.extract()
        elif child is None or (isinstance(child, Element) and (child.tag in _BOXES or child.select_one(_HOLDS_BOX))):
            if any(isinstance(node, Element) or (isinstance(node, Text) and node.data.strip()) for node in inline):
                yield _Passage(box, inline, _letters(text_of(inline)))
            inline = []
            if child is not None:
                yield child
        else:
            inline.append(child)


def _shingles(letters: str) -> list[str]:
    return [letters[start : start + _SHINGLE] for start in range(len(letters) - _SHINGLE + 1)]


def _mark_long(passages: Sequence[_Passage], main_letters: str) -> None:
    """Marks the passages that are mostly in the main text. Where the page repeats one, the longest run has it."""
    known = Counter(_shingles(main_letters))
    for passage in passages:
        shingles = _shingles(passage.letters)
        passage.is_main = 2 * sum(1 for shingle in shingles if shingle in known) > len(shingles)
    weights: Counter[Node | None] = Counter()
    for passage in passages:
        if passage.is_main:
            weights[passage.box.parent] += len(passage.letters)
    for passage in sorted((each for each in passages if each.is_main), key=lambda each: -weights[each.box.parent]):
        shingles = _shingles(passage.letters)
        passage.is_main = 2 * sum(1 for shingle in shingles if known[shingle] > 0) > len(shingles)
        if passage.is_main:
            known.subtract(shingles)


def _mark_short(passages: Sequence[_Passage], lines: set[str]) -> None:
    """Marks the short passages that are lines of the main text, and that adjoin it."""
    for ordered in (passages, passages[::-1]):
        follows_main = False
        for passage in ordered:
            if passage.letters:
                if follows_main and len(passage.letters) < _SHINGLE and passage.letters in lines:
                    passage.is_main = True
                follows_main = passage.is_main


def _fill_lists_and_tables(passages: Sequence[_Passage]) -> None:
    """Marks the rest of each list or table that is mostly marked."""
    units: dict[Element, list[_Passage]] = {}
    for passage in passages:
        around = (each for each in (passage.box, *passage.box.ancestors) if isinstance(each, Element))
        if unit := next((each for each in around if each.tag in _WHOLE), None):
            units.setdefault(unit, []).append(passage)
    for members in units.values():
        if 2 * sum(len(each.letters) for each in members if each.is_main) > sum(len(each.letters) for each in members):
            for member in members:
                member.is_main = True


def _complete(passages: Sequence[_Passage]) -> None:
    """Adds what belongs with the marked passages: the rest of their lists and tables, and the headings and images."""
    _fill_lists_and_tables(passages)
    marked = [position for position, passage in enumerate(passages) if passage.is_main]
    following = None
    for passage in reversed(passages[marked[0] : marked[-1] + 1]):
        if passage.box.tag == "pre" or (passage.box.tag in _HEADINGS and following and following.is_main):
            passage.is_main = True
        if passage.letters:
            following = passage
    _add_images(passages, marked[0], marked[-1])


def _add_images(passages: Sequence[_Passage], first: int, last: int) -> None:
    """Marks the passages with no words, unless they lie in a block that has only other text, such as an advert."""
    with_text = {each for passage in passages if passage.letters for each in (passage.box, *passage.box.ancestors)}
    with_main = {each for passage in passages if passage.is_main for each in (passage.box, *passage.box.ancestors)}
    for passage in passages[first:last]:
        if not passage.letters:
            holder = next(each for each in (passage.box, *passage.box.ancestors) if each in with_text)
            passage.is_main = holder in with_main or (isinstance(holder, Element) and holder.tag == "figure")


def _pruned(passages: Sequence[_Passage]) -> Element:
    """Takes all else out of the tree, and returns the smallest element that holds the main passages."""
    main = [passage for passage in passages if passage.is_main]
    holders = Counter(each for passage in main for each in (passage.box, *passage.box.ancestors))
    around = (each for each in (main[0].box, *main[0].box.ancestors) if isinstance(each, Element))
    root = next(each for each in around if holders[each] == len(main) and each.tag not in ("td", "tr", "tbody", "li"))
    for passage in passages:
        if not passage.is_main:
            for node in passage.nodes:
                node.extract()
    for holder in list(holders):
        for child in holder.children:
            is_block = isinstance(child, Element) and child.tag in _BOXES - {"td", "th", "hr"}
            if is_block and child not in holders:
                child.extract()
    return root
