"""From one element to the others of its list."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise, takewhile
from math import sqrt

from turbohtml import Element, Node, Text

from wiccap_scrapy.analysis.class_names import is_generated, is_state
from wiccap_scrapy.infer.boxes import overlap
from wiccap_scrapy.page.text import BLOCKS

_LEVELS = 12
_JUDGED = 120


@dataclass(frozen=True)
class Kin:
    members: list[Element]  # A sample, in a long list.
    siblings: bool
    score: float


def list_round(element: Element, inside: Sequence[Element]) -> Kin | None:
    """`inside` holds the element and those of its ancestors that may be a Record."""
    levels = filter(None, (_level(start, start == element) for start in inside[:_LEVELS]))
    return max(levels, key=lambda kin: kin.score, default=None)


def kind_of(element: Element) -> tuple[str, ...]:
    return _kind(element.tag, element.attr("class") or "")


@lru_cache(maxsize=4096)
def _kind(tag: str, classes: str) -> tuple[str, ...]:
    return tag, *(name for name in classes.split() if not is_state(name) and not is_generated(name))


def are_alike(first: Element, second: Element) -> bool:
    if first.tag != second.tag:
        return False
    kinds = kind_of(first)[:2], kind_of(second)[:2]
    needed = 0.7 if kinds[0] != kinds[1] else 0.2 if len(kinds[0]) > 1 else 0.45
    return overlap(_shape(first), _shape(second)) >= needed


@lru_cache(maxsize=2048)
def _shape(element: Element) -> frozenset[object]:
    """Its tags, whatever their classes."""
    shape: set[object] = set()
    for node in islice(element.descendants, 60):
        if isinstance(node.parent, Element) and (isinstance(node, Element) or node.text.strip()):
            shape.add((node.parent.tag, node.tag if isinstance(node, Element) else "#text"))
    return frozenset(shape or [element.tag])


def _level(start: Element, was_clicked: bool) -> Kin | None:
    if start.tag in ("html", "body", "head", "tbody", "thead"):
        return None
    members = _alike_siblings(start)
    cousins = _cousins(start) if len(members) < 6 else []
    if len(members) + len(cousins) < 2:
        return None
    gaps = [_after(member, following) for member, following in pairwise(members[:20])]
    siblings = bool(gaps) and sum(map(_has_words, gaps)) > 0.7 * len(gaps)
    if siblings:
        members = _alike_siblings(_first_of_record(members, gaps[0]))
    texts = _texts([start, *(gaps[0] if siblings else ())])
    if not texts and not start.select_one("img") and start.tag != "img":
        return None
    score = min(len(members) + len(cousins), 40) * sqrt(min(texts or 1, 6))
    if _are_fields(members) or (texts < 2 and start.tag not in ("li", "tr", "article")):
        score *= 0.15  # More likely the parts of one Record.
    elif start.tag in ("td", "th", "dd") and not siblings:
        score *= 0.4
    elif was_clicked and start.tag in BLOCKS:
        score *= 3
    return Kin([*members, *cousins], siblings, score * (0.3 if cousins and len(members) < 2 else 1))


def _are_fields(members: Sequence[Element]) -> bool:
    """Each begins with a label of its own."""
    leads = [re.match(r"\s*([^\W\d][\w ]{0,30}):", member.text) for member in members[:8]]
    return len({lead[1] for lead in leads if lead}) > max(1, 0.7 * len(leads))


def _alike_siblings(start: Element) -> list[Element]:
    before, after = (
        [node for node in islice(_elements(nodes), _JUDGED) if are_alike(start, node)]
        for nodes in (start.previous_siblings, start.next_siblings)
    )
    return [*reversed(before), start, *after]


def _cousins(start: Element) -> list[Element]:
    """In a grid, the others stand in the neighbouring rows."""
    row = start.parent
    if not isinstance(row, Element) or _texts([start]) < 2:
        return []
    if any(_has_words([node]) and not _is_like(node, start) for node in row.children):
        return []
    rows = (other for other in _alike_siblings(row) if other != row)
    return [cell for other in islice(rows, 20) for cell in _elements(other.children) if are_alike(start, cell)]


def _is_like(node: Node, start: Element) -> bool:
    return isinstance(node, Element) and are_alike(start, node)


def _first_of_record(members: list[Element], gap: list[Node]) -> Element:
    """What was clicked may be the second row of its Record."""
    first = members[0]
    for expected in reversed([node for node in gap if isinstance(node, Element)]):
        before = next(_elements(first.previous_siblings), None)
        if before is None or not before.text.strip() or not are_alike(expected, before):
            break
        first = before
    return first


def _elements(nodes: Iterable[Node]) -> Iterator[Element]:
    return (node for node in nodes if isinstance(node, Element))


def _after(member: Element, following: Element) -> list[Node]:
    return list(takewhile(lambda node: node != following, member.next_siblings))


def _has_words(nodes: Sequence[Node]) -> bool:
    return any(isinstance(node, Element | Text) and re.search(r"\w{4}|\d", node.text) for node in nodes)


def _texts(nodes: Sequence[Node]) -> int:
    below = (each for node in nodes for each in (node, *islice(node.descendants, 60)))
    return sum(isinstance(node, Text) and bool(re.search(r"\w", node.data)) for node in below)
