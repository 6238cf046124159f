"""XPaths that reach a value from the label before it."""

import re
from collections.abc import Iterator, Sequence

from turbohtml import Element, Node

from wiccap_scrapy.analysis.labels import labels_before
from wiccap_scrapy.analysis.occurrences import Occurrence
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.writer import NOT_IN_XML

# On the scale of `Selector.cost`: the XPath itself, each text between label and value, and each step along the axis.
_COST, _CHUNK_COST, _POSITION_COST = 1.9, 0.15, 0.45
_SIMPLE_NAME = re.compile(r"[a-z][a-z0-9]*")


def xpath_string(text: str) -> str | None:
    """Return a text as an XPath literal, if a rule can hold one."""
    if NOT_IN_XML.search(text):
        return None
    return f"'{text}'" if "'" not in text else f'"{text}"' if '"' not in text else None


def xpaths_from_text(
    index: TextIndex, occurrence: Occurrence, target: Node, others: Sequence[TextIndex]
) -> Iterator[tuple[str, float, str]]:
    """Yield each XPath to `target` with its cost and its label.

    `following::` would run on into the next Record, so it is used only on a whole page.
    """
    axis = "following" if isinstance(index.scope, WholePage) else "following-sibling"
    test = target.tag if isinstance(target, Element) else "text()[normalize-space()]"
    if isinstance(target, Element) and not _SIMPLE_NAME.fullmatch(test):
        return
    for text, distance, cost in list(labels_before(index, occurrence.first_chunk, others, 8))[:3]:
        chunk = index.chunks[occurrence.first_chunk - distance]
        quoted = xpath_string(re.sub(r"[ \t\n]+", " ", chunk.data).strip(" "))
        parent = chunk.parent
        if quoted is None or not isinstance(parent, Element):
            continue
        is_alone = compact(parent.text) == compact(text) and _SIMPLE_NAME.fullmatch(parent.tag)
        start = f".//{parent.tag if is_alone else 'text()'}[normalize-space()={quoted}]"
        for position in range(1, 6):
            total = _COST + cost + _CHUNK_COST * distance + _POSITION_COST * position
            yield f"{start}/{axis}::{test}[{position}]", total, text
