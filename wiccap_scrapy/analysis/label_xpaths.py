"""Locators that find a value from the fixed text or the tags near it."""

import re
from collections.abc import Iterator, Sequence

from turbohtml import Element, Node, Text

from wiccap_scrapy.analysis.occurrences import Occurrence
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.page.text import collapse

_LABEL_TAGS = frozenset({"th", "dt", "label", "b", "strong", "h2", "h3", "h4", "h5", "h6", "caption", "legend"})
_SIMPLE_NAME = re.compile(r"[a-z][a-z0-9]*")


def xpath_string(text: str) -> str | None:
    return f"'{text}'" if "'" not in text else f'"{text}"' if '"' not in text else None


def fixed_texts_before(
    surface: TextIndex, index: int, others: Sequence[TextIndex], reach: int
) -> Iterator[tuple[int, str, float]]:
    """Short texts before a chunk that belong to the template, nearest first, with their distance and a cost."""
    for distance in range(1, min(reach, index) + 1):
        chunk, piece = surface.chunks[index - distance], surface.pieces[index - distance]
        text = collapse(chunk.data)
        if len(text) > 48 or not re.search(r"[^\W\d]", text) or re.search(r"\d\d", text):
            continue
        parent = chunk.parent
        is_marked = text.endswith(":") or (isinstance(parent, Element) and parent.tag in ("th", "dt", "label"))
        if others:
            is_fixed = 2 * sum(piece in other.piece_set for other in others) >= len(others)
        else:
            names = f"{parent.attr('class')}" if isinstance(parent, Element) else ""
            is_fixed = isinstance(parent, Element) and (
                parent.tag in _LABEL_TAGS or bool(re.search("label|key", names))
            )
            is_fixed = is_fixed or (isinstance(parent, Element) and parent.tag == "td" and distance == 1)
        if is_marked or is_fixed:
            yield distance, text, 0.1 * (distance - 1) + (0 if is_marked else _doubt(surface, chunk, text))


def _doubt(surface: TextIndex, chunk: Text, text: str) -> float:
    """Text that a few pages share may still be data, such as their common brand or town."""
    parents = [above.tag for above in surface.ancestors(chunk)[:3]]
    topic = {word.casefold() for heading in surface.headings for word in re.findall(r"\w{3,}", heading)}
    words = re.findall(r"\w+", text.casefold())
    is_plain = not _LABEL_TAGS.intersection(parents) and "td" not in parents
    return (
        0.2
        + 1.7 * is_plain
        + 1.5 * ("a" in parents)
        + 0.5 * (len(words) > 3)
        + 1.5 * any(word in topic or word.isdigit() for word in words)
    )


def column_headers(spot: Occurrence) -> list[str]:
    cell = spot.holder.closest("td, th") if spot.holder else None
    table = cell.closest("table") if cell else None
    headers = table.select(":scope > thead > tr > *, :scope > * > tr:first-child > *") if table else []
    return [text for header in headers[:30] if header != cell and 0 < len(text := collapse(header.text)) < 48]


def xpaths_from_text(
    surface: TextIndex, spot: Occurrence, target: Node, others: Sequence[TextIndex]
) -> Iterator[tuple[str, float, str]]:
    """`following::` would run on into the next Record, so it is used only on a whole page."""
    axis = "following" if isinstance(surface.scope, WholePage) else "following-sibling"
    test = target.tag if isinstance(target, Element) else "text()[normalize-space()]"
    if isinstance(target, Element) and not _SIMPLE_NAME.fullmatch(test):
        return
    for distance, text, cost in list(fixed_texts_before(surface, spot.first_chunk, others, 8))[:3]:
        chunk = surface.chunks[spot.first_chunk - distance]
        quoted = xpath_string(re.sub(r"[ \t\n]+", " ", chunk.data).strip(" "))
        parent = chunk.parent
        if quoted is None or not isinstance(parent, Element):
            continue
        is_alone = compact(parent.text) == compact(text) and _SIMPLE_NAME.fullmatch(parent.tag)
        start = f".//{parent.tag if is_alone else 'text()'}[normalize-space()={quoted}]"
        for position in range(1, 6):
            yield f"{start}/{axis}::{test}[{position}]", 1.9 + cost + 0.15 * distance + 0.45 * position, text
