"""A page as the set of its DOM paths, with the text that each path leads to."""

from typing import NamedTuple

from wiccap_scrapy.page.page import Page
from wiccap_scrapy.roadrunner.boxes import EMPHASIS, TEXT, Box, Samples

_WRITTEN = EMPHASIS | {"p", "br", "blockquote", "pre", "h2", "h3", "h4", "h5", "h6", "tt", "small", "cite", "q"}
_INLINE = EMPHASIS | {"a", "span", "font", "abbr", "img"}
_FRAME = frozenset({"html", "body"})  # Their classes often name the one page.


class Outline(NamedTuple):
    paths: frozenset[int]
    texts: tuple[tuple[int, str], ...]  # Each once, with its path.
    tags: list[str]  # In the page's order.


class PathTable:
    """Numbers paths. A path is an element's chain of tags, with the nearest class on it."""

    def __init__(self) -> None:
        self._numbers: dict[object, int] = {}

    def outline(self, page: Page) -> Outline:
        paths: set[int] = set()
        texts: dict[tuple[int, str], None] = {}
        tags: list[str] = []
        pending: list[tuple[Box, int, str, tuple[str, ...]]] = [(Samples([page]).roots[0], -1, "", ())]
        while pending:
            box, chain, last, named = pending.pop()
            tags.append(box.tag)
            if len(box.kind) > 1 and box.tag not in _FRAME:
                named = box.kind
            if box.tag != last and not _is_written(box):
                chain, last = self._number((chain, box.tag)), box.tag
            path = self._number((chain, named))
            paths.add(path)
            in_sentence = any(kid.tag == TEXT and " " in kid.text for kid in box.kids)
            for kid in reversed(box.kids):
                if kid.tag == TEXT or (in_sentence and _is_phrase(kid)):
                    texts.update(((path, chunk.text), None) for chunk in kid.texts)
                else:
                    pending.append((kid, chain, last, named))
        return Outline(frozenset(paths), tuple(texts), tags)

    def _number(self, key: object) -> int:
        return self._numbers.setdefault(key, len(self._numbers))


def _is_written(box: Box) -> bool:
    """Markup that an author adds to a text, so that it comes and goes within one template."""
    if len(box.kind) > 1:
        return False
    if box.tag in ("ul", "ol"):
        return all(_is_written(kid) for kid in box.kids if kid.tag == "li")
    if box.tag == "li":
        return all(kid.tag in (TEXT, "p") or kid.tag in EMPHASIS for kid in box.kids)
    return box.tag in _WRITTEN


def _is_phrase(box: Box) -> bool:
    return box.tag in _INLINE and box.size <= 2
