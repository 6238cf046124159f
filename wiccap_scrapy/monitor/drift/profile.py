"""What a run found, in a size that does not grow with the site."""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import starmap
from typing import Any, NamedTuple, Self

from wiccap_scrapy.analysis.shapes import broad_kind, rough_shape
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.work import digest
from wiccap_scrapy.rule.model import ByRegex, Link

# One Item's values are asked again and again, by each check and against two earlier runs.
_kind_of, _shape_of = lru_cache(maxsize=1024)(broad_kind), lru_cache(maxsize=1024)(rough_shape)


class Value(NamedTuple):
    """A sampled value. Its shape is worked out when runs are compared, so a release can refine shapes freely."""

    text: str  # Its beginning. Of a Multiple Item, one value.
    length: int
    url: str
    twins: list[str]  # The Items beside it that had the same value.
    parts: int = 1  # How many values a Multiple Item had.

    @property
    def kind(self) -> str:
        return _kind_of(self.text)

    @property
    def shape(self) -> str:
        """The value's rough shape. One that is too long to be stored whole counts as prose."""
        return _shape_of(self.text if self.length <= len(self.text) else "prose")


@dataclass(frozen=True)
class PackedValues(Sequence[Value]):
    """A stored sample. It is unpacked only while it is compared, since a rule may have thousands of them."""

    text: str

    @classmethod
    def of(cls, values: Sequence[Value]) -> "PackedValues":
        if isinstance(values, PackedValues):
            return values
        return cls(b64encode(zlib.compress(json.dumps(values).encode(), 1)).decode() if values else "")

    def __len__(self) -> int:
        return len(_unpacked(self.text))

    def __getitem__(self, index: Any) -> Any:
        return _unpacked(self.text)[index]

    def __iter__(self) -> Iterator[Value]:
        return iter(_unpacked(self.text))


@lru_cache(maxsize=64)
def _unpacked(text: str) -> list[Value]:
    return list(starmap(Value, json.loads(zlib.decompress(b64decode(text))))) if text else []


@dataclass
class NodeProfile:
    """One node in one run."""

    date: str
    meaning: str
    reach: str
    is_optional: bool
    tried: int = 0
    filled: int = 0
    count: int = 0  # Of objects, or of values.
    pages: int = 0
    pages_with_misses: int = 0
    squares: int = 0  # The sum of each page's count, squared.
    url: str = ""
    missed_on: str = ""
    values: Sequence[Value] = ()

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"values": PackedValues.of(self.values).text}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        values = saved["values"]  # Version 1 of the format has them as a list.
        sample = PackedValues(values) if isinstance(values, str) else list(starmap(Value, values))
        return replace(cls(**saved), values=sample)


@dataclass
class OddPages:
    count: int = 0
    among: int = 0
    node: str = ""
    url: str = ""


@dataclass
class Profile:
    nodes: dict[str, NodeProfile] = field(default_factory=dict)
    refused: OddPages = field(default_factory=OddPages)
    blank: OddPages = field(default_factory=OddPages)
    earliest: dict[str, NodeProfile] = field(default_factory=dict)  # Against which slow erosion shows.

    def to_json(self) -> dict[str, Any]:
        nodes, earliest = (
            {path: node.to_json() for path, node in each.items()} for each in (self.nodes, self.earliest)
        )
        return {"nodes": nodes, "refused": vars(self.refused), "blank": vars(self.blank), "earliest": earliest}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        nodes, earliest = (
            {path: NodeProfile.from_json(node) for path, node in saved[name].items()} for name in ("nodes", "earliest")
        )
        return cls(nodes, OddPages(**saved["refused"]), OddPages(**saved["blank"]), earliest)

    def after(self, last: "Profile") -> "Profile":
        """This good run as the normal one. A node's earliest run stays until it is edited, or far outgrown."""
        earliest = {}
        for path, now in self.nodes.items():
            then = last.earliest.get(path) or last.nodes.get(path)
            if then and _terms(then) == _terms(now) and now.count < 2 * then.count:
                earliest[path] = then
        return replace(self, earliest=earliest)

    def over(self, last: "Profile", paths: set[str]) -> "Profile":
        """What accepting this run gives, if it saw only these nodes in full."""
        nodes, earliest = (
            {path: node for path, node in each.items() if path not in paths} for each in (last.nodes, last.earliest)
        )
        return replace(self, nodes=nodes | {path: self.nodes[path] for path in sorted(paths)}, earliest=earliest)


def _terms(node: NodeProfile) -> tuple[str, str, bool]:
    return node.meaning, node.reach, node.is_optional


def meaning_of(plan: NodePlan) -> str:
    """A digest that changes with an edit that asks for other values, but not with one that looks elsewhere for them."""
    node = plan.node
    regexes = [step.regex for step in node.steps if isinstance(step, ByRegex)]
    conversion = [node.type, node.tag_filter, node.convert_to, node.locale, node.format]
    if node.replace or node.join is not None:  # Only then, so that the digests in stored profiles still hold.
        conversion += [node.replace, node.replace_with, node.join]
    return digest([node.kind, plan.repeats, regexes, conversion])


def reach_of(plan: NodePlan) -> str:
    """A digest that changes with an edit, here or above, that asks for more or less of the site."""
    limits: list[object] = []
    for node in (each.node for each in (plan, *plan.ancestors())):
        links = [step for step in node.steps if isinstance(step, Link)]
        urls = [link.url for link in links if link.type == "Static"]
        inputs = [(each.values, each.each) for link in links if link.form for each in link.form.inputs]
        actions = [action.max_times for link in links for action in link.actions]
        limits.append([node.repetitive, bool(node.next), node.max_pages, node.max_depth, urls, inputs, actions])
    depths = [each.node.max_depth for top in (plan, *plan.ancestors()) if top.in_cycle for each in top.walk()]
    return digest([limits, [depth for depth in depths if depth]])
