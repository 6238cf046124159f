"""From one or two example Records to all of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from statistics import fmean

from turbohtml import Element, Node, Text

from wiccap_scrapy.induction.cuts import Cut, cuts_around
from wiccap_scrapy.induction.items import Ranked, Sample, best_item, read_values
from wiccap_scrapy.induction.names import is_generated, is_state
from wiccap_scrapy.induction.shapes import likeness
from wiccap_scrapy.induction.spots import Spot, find_spots
from wiccap_scrapy.induction.surface import Surface, compact
from wiccap_scrapy.page.scopes import Run, Scope, Within
from wiccap_scrapy.page.text import BLOCKS

Example = Mapping[str, tuple[str, ...]]

_FINALISTS = 5
_OTHER_RECORDS = 24
_MAX_JUDGED = 300
_GOOD_ENOUGH = 0.55  # A Record whose likeness to the examples is below this counts against its cut.


@dataclass(frozen=True)
class LearnedList:
    cut: Cut
    items: dict[str, Ranked]
    score: float
    good: int  # Records on the examples' page that look like the examples.


def learn_list(
    surface: Surface,
    examples: Sequence[Example],
    others: Sequence[Surface] = (),
    multiple: frozenset[str] = frozenset(),
) -> LearnedList | None:
    return _Search(surface, examples, others, multiple).best()


@dataclass
class _Try:
    cut: Cut
    records: list[Scope]  # Of all pages.
    on_first_page: int
    examples: list[Scope]
    likeness: list[float]

    def total(self, qualities: Sequence[float]) -> float:
        gain = sum(min(quality, 0.8) - _GOOD_ENOUGH for quality in qualities)
        return gain - 0.012 * self.cut.cost * max(abs(gain), 1)


class _Search:
    def __init__(
        self, surface: Surface, examples: Sequence[Example], others: Sequence[Surface], multiple: frozenset[str]
    ) -> None:
        self.surface = surface
        self.examples = examples
        self.others = others
        self.multiple = multiple
        self.spots = [
            {name: find_spots(surface, values[0]) for name, values in example.items()} for example in examples
        ]
        self._surfaces: dict[object, Surface] = {}
        self._features: dict[object, tuple[frozenset[object], frozenset[object] | None]] = {}

    def best(self) -> LearnedList | None:
        rarest = min(
            self.spots[0].values(), key=lambda spots: (len(spots) or 10**6, -len(spots[0].value) if spots else 0)
        )
        cuts = {
            (cut.record, cut.siblings, cut.region): cut
            for spot in rarest[:3]
            for cut in cuts_around(self.surface, spot)
        }
        tries: dict[object, _Try] = {}
        for cut in sorted(cuts.values(), key=lambda cut: cut.cost):
            records = cut.apply(self.surface.scope)
            if len(records) >= len(self.examples) and (examples := self._examples_among(records)):
                everywhere = [
                    *records[:_MAX_JUDGED],
                    *(r for other in self.others for r in cut.apply(other.scope)[:_MAX_JUDGED]),
                ]
                key = tuple(map(_identity, everywhere))
                if key not in tries:
                    alike = [self._likeness(record, examples) for record in everywhere]
                    tries[key] = _Try(cut, everywhere, min(len(records), _MAX_JUDGED), examples, alike)
        families: dict[object, list[_Try]] = {}
        for each in sorted(tries.values(), key=lambda each: -each.total(each.likeness)):
            families.setdefault(tuple(map(_identity, each.examples)), []).append(each)
        learned = (self._learn(family) for family in islice(families.values(), _FINALISTS))
        return max(filter(None, learned), key=lambda found: found.score, default=None)

    def _examples_among(self, records: Sequence[Scope]) -> list[Scope] | None:
        """A Record of its own for each example, which has all of its values."""
        if len(records) > 20_000:
            return None
        owners = {node: record for record in records for node in _nodes(record)}
        if (
            any(isinstance(r, Within) and not owners.keys().isdisjoint(r.node.ancestors) for r in records[:50])
            and len(records) > 1
        ):
            return None
        chosen: list[Scope] = []
        for example, spots in zip(self.examples, self.spots, strict=True):
            if owners:
                holding = [
                    {id(r): r for spot in each for r in _owners(spot, owners)} for each in spots.values() if each
                ]
                fitting = [record for key, record in holding[0].items() if all(key in other for other in holding)]
            else:
                longest = max(
                    (word for values in example.values() for word in re.findall(r"[A-Za-z0-9]+", values[0])),
                    key=len,
                    default="",
                )
                likely = [record for record in records if longest in record.source() and len(record.source()) < 30_000][
                    :12
                ]
                fitting = [
                    r for r in likely if all(find_spots(self._surface(r), values[0]) for values in example.values())
                ]
            free = [record for record in fitting if not any(record is taken for taken in chosen)]
            if not free:
                return None
            chosen.append(free[0])
        return chosen

    def _surface(self, record: Scope) -> Surface:
        key = _identity(record)
        if key not in self._surfaces:
            self._surfaces[key] = Surface(record)
        return self._surfaces[key]

    def _likeness(self, record: Scope, examples: list[Scope]) -> float:
        """By the tags in it and the elements round it."""
        inside, around = self._describe(record)
        scores = []
        for wanted_inside, wanted_around in map(self._describe, examples):
            shared = len(inside & wanted_inside)
            content = 0.8 * shared / len(wanted_inside) + 0.2 * shared / len(inside)
            place = (
                0.92
                if around is None or wanted_around is None
                else (len(around & wanted_around) / len(around | wanted_around)) ** 0.7
            )
            floor = 0.7 if _has_same_class(record, examples[0]) else 0.15
            scores.append((floor + (1 - floor) * content) * place)
        return max(scores)

    def _describe(self, record: Scope) -> tuple[frozenset[object], frozenset[object] | None]:
        key = _identity(record)
        if key not in self._features:
            nodes = _nodes(record)
            self._features[key] = (_inside(nodes or _nodes(record.tree())), _around(nodes[0]) if nodes else None)
        return self._features[key]

    def _learn(self, family: list[_Try]) -> LearnedList | None:
        """The cuts of a family agree on the examples, so one set of Items serves them all."""
        first = family[0]
        ordinary = [
            r
            for r, alike in zip(first.records, first.likeness, strict=True)
            if alike > 0.6 and not any(r is e for e in first.examples)
        ]
        spread = ordinary[:: max(len(ordinary) // _OTHER_RECORDS, 1)][:_OTHER_RECORDS] + ordinary[-1:]
        others = list(map(self._surface, spread))
        items = {}
        for name in dict.fromkeys(name for example in self.examples for name in example):
            samples = [
                Sample(self._surface(r), example[name])
                for r, example in zip(first.examples, self.examples, strict=True)
                if name in example
            ]
            if not (item := best_item(name, samples, others, name in self.multiple)):
                return None
            items[name] = item
        accuracy = fmean(item.accuracy for item in items.values())
        simplicity = 1 - 0.02 * fmean(item.cost for item in items.values())
        qualities: dict[object, float] = {}
        results = []
        for each in family[:12]:
            new = [record for record in each.records if _identity(record) not in qualities]
            qualities |= zip(map(_identity, new), self._filled(new, items), strict=True)
            # A Record with no value at all is left out of the output, so it does little harm.
            judged = [
                alike * (0.35 + 0.65 * filled) if (filled := qualities[_identity(record)]) else _GOOD_ENOUGH - 0.03
                for record, alike in zip(each.records, each.likeness, strict=True)
            ]
            total = each.total(judged)
            good = sum(quality > 0.6 for quality in judged[: each.on_first_page])
            results.append(LearnedList(each.cut, items, total * simplicity * accuracy**3 if total > 0 else total, good))
        return max(results, key=lambda found: found.score)

    def _filled(self, records: list[Scope], items: dict[str, Ranked]) -> list[float]:
        surfaces = [_Unread(record) for record in records]
        columns = []
        for name, item in items.items():
            known = [value for example in self.examples for value in example.get(name, ())]
            if item.node.type:
                known = [self.surface.scope.page.absolute(value) for value in known]
            found = read_values(item.node, surfaces)
            columns.append([max(likeness(values[0], each) for each in known) if values else 0 for values in found])
        return [fmean(row) for row in zip(*columns, strict=True)]


class _Unread(Surface):
    """A scope that is only to be searched, and so needs no laying out."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope


def _nodes(record: Scope) -> Sequence[Node]:
    return record.nodes if isinstance(record, Run) else [record.node] if isinstance(record, Within) else ()


def _identity(record: Scope) -> object:
    nodes = _nodes(record)
    return (nodes[0], len(nodes), type(record)) if nodes else record.source()


def _owners(spot: Spot, owners: dict[Node, Scope]) -> list[Scope]:
    node = spot.chunk or spot.holder
    return [owners[above] for above in ([node, *node.ancestors] if node else ()) if above in owners]


def _name(element: Element) -> tuple[str, ...]:
    classes = (name for name in (element.attr("class") or "").split() if not is_state(name) and not is_generated(name))
    return (element.tag, *islice(classes, 1))


def _has_same_class(record: Scope, example: Scope) -> bool:
    """The site itself says that these are of a kind, however many fields one lacks."""
    names = [_name(node) for scope in (record, example) for node in _nodes(scope)[:1] if isinstance(node, Element)]
    return len(names) == 2 and names[0] == names[1] and len(names[0]) > 1


def _inside(nodes: Sequence[Node]) -> frozenset[object]:
    tokens: list[object] = ["start"]
    for node in islice((each for top in nodes for each in (top, *islice(top.descendants, 120))), 120):
        if isinstance(node, Element):
            tokens.append(
                (_name(node), tuple(name for name in node.attrs if name in ("href", "target", "size", "colspan")))
            )
        elif isinstance(node, Text) and compact(node.data):
            tokens.append("text")
    return frozenset([*tokens, *pairwise(tokens)])


def _around(node: Node) -> frozenset[object]:
    """Inline tags and paragraphs are passed over, as old pages leave them open."""
    boxes = [above for above in node.ancestors if isinstance(above, Element) and above.tag in BLOCKS - {"p", "center"}]
    features: set[object] = {("tables", sum(box.tag == "table" for box in boxes))}
    for level, box in enumerate(boxes[:7]):
        identifier = box.attr("id") or ""
        features |= {
            (level, box.tag),
            (_name(box), "" if re.search(r"\d", identifier) else identifier, box.attr("width")),
        }
    return frozenset(features)
