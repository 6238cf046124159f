"""A page as the set of its DOM paths, with the text that each path leads to."""

from typing import NamedTuple

from wiccap_scrapy.analysis.signatures import Signature
from wiccap_scrapy.infer.boxes import INLINE, TEXT, Box, box_tree
from wiccap_scrapy.page.page import Page

_INLINE = INLINE | {"img"}
_WRITTEN = (INLINE - {"a"}) | {"p", "br", "div", "center", "blockquote", "pre", "h2", "h3", "h4", "h5", "h6"}
_LANDMARKS = frozenset({"main", "aside", "nav", "header", "footer", "article"})
_FRAME = frozenset({"html", "body"})  # Their classes often name the one page.
_MAX_TAGS = 24


class Outline(NamedTuple):
    paths: frozenset[int]
    texts: tuple[tuple[int, str], ...]  # Each once, with its path.
    links: frozenset[int]  # The paths that end in a link outside a sentence.
    tags: list[str]  # In the page's order.


class _Path(NamedTuple):
    names: tuple[Signature, ...]  # The two nearest classes or landmarks.
    tags: tuple[str, ...]  # Below those.

    def to(self, box: Box) -> "_Path":
        if (box.has_class and box.tag not in _FRAME) or box.tag in _LANDMARKS:
            return _Path(self.names if box.signature in self.names[-1:] else (*self.names[-1:], box.signature), ())
        if box.tag in self.tags[-1:] or _is_written(box):
            return self
        return _Path(self.names, (*self.tags[-_MAX_TAGS:], box.tag))


def outline_of(page: Page, numbers: dict[object, int]) -> Outline:
    """A page's paths and texts. `numbers` grows to give each path the same number on every page."""
    paths: set[int] = set()
    links: set[int] = set()
    texts: dict[tuple[int, str], None] = {}
    tags: list[str] = []
    pending = [(box_tree(page), _Path((), ()))]
    while pending:
        box, above = pending.pop()
        path = above.to(box)
        number = numbers.setdefault(path, len(numbers))
        paths.add(number)
        tags.append(box.tag)
        if box.tag == "a":
            links.add(number)
        in_sentence = _is_sentence(box)
        for child in reversed(box.children):
            if child.tag == TEXT or (in_sentence and child.tag in _INLINE and child.size <= 2):
                texts.update(((number, chunk.text), None) for chunk in child.texts)
            else:
                pending.append((child, path))
    return Outline(frozenset(paths), tuple(texts), frozenset(links), tags)


def _is_written(box: Box) -> bool:
    """Whether it is markup that an author adds to a text, so that it comes and goes within one template."""
    if box.tag in ("ul", "ol"):
        return all(_is_written(child) for child in box.children if child.tag == "li")
    if box.tag == "li":
        return not box.has_class and (
            _is_sentence(box) or all(not child.has_class and child.tag != "a" for child in box.children)
        )
    return box.tag in _WRITTEN


def _is_sentence(box: Box) -> bool:
    """Whether a box is running text. A link with words after it is a record, but one among words is part of them."""
    starts_with_link = bool(box.children) and box.children[0].tag == "a"
    return not starts_with_link and any(child.tag == TEXT and " " in child.text for child in box.children)
