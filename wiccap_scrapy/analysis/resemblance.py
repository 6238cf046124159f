"""How much a part of a page is built, and placed, like the example Records."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from turbohtml import Element, Node, Text

from wiccap_scrapy.analysis.signatures import Signature, overlap, signature
from wiccap_scrapy.page.scopes import Scope, SiblingRange, Within
from wiccap_scrapy.page.text import BLOCKS

_BOXES = BLOCKS - {"p", "center"}  # Old pages leave these two open, as they do inline tags.
_LACKING_SHARE = 0.8  # Lacking a part of the example counts for more than having a further one.
_SAME_CLASS_FLOOR, _FLOOR = 0.7, 0.15
_PLACE_WEIGHT = 0.7
# What the score is multiplied by for each neighbour that differs. One that several examples share says more.
_UNLIKE_SEVERAL, _UNLIKE_ONE = 0.86, 0.92
_STYLE = ("size", "color", "width", "align", "valign", "colspan")


class _Features(NamedTuple):
    inside: frozenset[object]
    near: frozenset[object]
    around: frozenset[object]
    signature: Signature


def nodes_of(record: Scope) -> Sequence[Node]:
    """Return the nodes that a scope covers, or none if it is not part of a tree."""
    if isinstance(record, SiblingRange):
        return record.nodes
    return [record.node] if isinstance(record, Within) else ()


def identity(record: Scope) -> object:
    """Return a key that is equal for two scopes that cover the same part of a page."""
    nodes = nodes_of(record)
    return (nodes[0], len(nodes), type(record)) if nodes else record.source()


class Resemblance:
    def __init__(self) -> None:
        self._features: dict[object, _Features] = {}

    def of(self, record: Scope, examples: Sequence[Scope]) -> float:
        """Return how much the record resembles the examples, from 0 to 1."""
        own, models = self._describe(record), [self._describe(example) for example in examples]
        content = max(
            len(own.inside & model.inside)
            * (_LACKING_SHARE / len(model.inside) + (1 - _LACKING_SHARE) / len(own.inside))
            for model in models
        )
        # With the same class, the site itself says that they are of a kind, however many fields one lacks.
        floor = _SAME_CLASS_FLOOR if len(own.signature) > 1 and own.signature == models[0].signature else _FLOOR
        score: float = floor + (1 - floor) * content
        if own.around:
            shared = frozenset.intersection(*(model.near for model in models))
            score *= max(overlap(own.around, model.around) for model in models) ** _PLACE_WEIGHT
            score *= (_UNLIKE_SEVERAL if len(models) > 1 else _UNLIKE_ONE) ** len(shared - own.near)
        return score

    def _describe(self, record: Scope) -> _Features:
        key = identity(record)
        if key not in self._features:
            nodes = nodes_of(record)
            first = nodes[0] if nodes else None
            if isinstance(first, Element):
                self._features[key] = _Features(_inside(nodes), _near(first), _around(first), signature(first))
            else:
                self._features[key] = _Features(_inside(nodes_of(record.tree())), frozenset(), frozenset(), ())
        return self._features[key]


def _inside(nodes: Sequence[Node]) -> frozenset[object]:
    tokens: list[object] = ["start"]
    for node in islice((each for top in nodes for each in (top, *islice(top.descendants, 120))), 120):
        if isinstance(node, Element):
            tokens.append(
                (signature(node), *(name for name in node.attrs if name in ("href", "target", "size", "colspan")))
            )
        elif isinstance(node, Text) and node.data.strip():
            tokens.append("text")
    return frozenset([*tokens, *pairwise(tokens)])


def _near(element: Element) -> frozenset[object]:
    """Describe the element's place among its closest relations, which tells a Record's first link from its others."""
    features: set[object] = set()
    for level, node in enumerate([element, *islice(element.ancestors, 2)]):
        if isinstance(node, Element):
            features.add((level, signature(node), *map(node.attr, _STYLE)))
            if node.tag not in BLOCKS or node.tag == "td":
                before = next((each for each in node.previous_siblings if isinstance(each, Element)), None)
                features.add((level, "after", before and before.tag))
    link = element if element.tag == "a" else element.select_one("a[href]")
    if link:
        features.add(re.sub(r"(?<=//).*|(?<=.)[/?].*|^[^/?]*$", "", link.attr("href") or ""))
    return frozenset(features)


def _around(element: Element) -> frozenset[object]:
    boxes = [above for above in element.ancestors if isinstance(above, Element) and above.tag in _BOXES]
    features: set[object] = {("tables", sum(box.tag == "table" for box in boxes))}
    for level, box in enumerate(boxes[:7]):
        name = box.attr("id") or ""
        features |= {(level, box.tag), (signature(box), "" if re.search(r"\d", name) else name, box.attr("width"))}
    return frozenset(features)
