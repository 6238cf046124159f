"""Begin and end patterns made of the tags round a value, for text that has no element of its own."""

import re
from collections.abc import Iterator

from turbohtml import unescape

from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.locators.by_pattern import escape_pattern

_PIECE = re.compile(r"<!--.*?-->|</?[a-zA-Z](?:=\s*\"[^\"]*\"|[^>])*>|[^<]+|<", re.DOTALL)
# On the scale of `Selector.cost`.
_TEXT_COST, _TAG_COST, _ATTRIBUTES_COST, _OPEN_END_COST = 0.5, 0.1, 0.4, 0.3
_TAG = re.compile(r"<(/?[a-zA-Z][\w:-]*)")


def is_tag(piece: str) -> bool:
    return bool(_TAG.match(piece))


def pieces_of(source: str) -> list[str]:
    return _PIECE.findall(source)


def tag_pattern(tag: str) -> str:
    """Return a pattern that matches a tag whatever its attributes."""
    name = _TAG.match(tag)
    return tag.lower() if not name or name.end() == len(tag) - 1 else f"<{name[1].lower()} ***"


def delimiters_for(source: str, value: str) -> Iterator[tuple[str, str, float]]:
    """Yield a begin pattern, an end pattern and their cost, for a value that runs from one tag to another."""
    pieces = pieces_of(source)
    texts = ["" if is_tag(piece) or piece.startswith("<!--") else compact(unescape(piece)) for piece in pieces]
    key = compact(value)
    for first, text in enumerate(texts):
        if not text or not key.startswith(text):
            continue
        last, joined = first, text
        while len(joined) < len(key) and last + 1 < len(texts):
            last += 1
            joined += texts[last]
        if joined == key:
            for begin, begin_cost in _edges(pieces[:first][::-1], texts[:first][::-1], is_begin=True):
                for end, end_cost in _edges(pieces[last + 1 :], texts[last + 1 :], is_begin=False):
                    yield begin, end, begin_cost + end_cost
            return


def _edges(pieces: list[str], texts: list[str], is_begin: bool) -> Iterator[tuple[str, float]]:
    """Yield the patterns for one side of a value, with their costs. `pieces` lead away from the value."""
    tags = 0
    for index, (piece, text) in enumerate(zip(pieces, texts, strict=True)):
        if text or tags == 4:
            if text and len(text) < 20 and index < 3:
                run = [escape_pattern(piece.strip()), *map(tag_pattern, reversed(pieces[:index]))]
                yield "".join(run if is_begin else reversed(run)), _TEXT_COST
            return
        if is_tag(piece):
            tags += 1
            yield tag_pattern(piece), _TAG_COST * tags
            if len(piece) < 50 and tag_pattern(piece) != piece.lower():
                yield escape_pattern(piece), _ATTRIBUTES_COST + _TAG_COST * tags
    yield "", _OPEN_END_COST
