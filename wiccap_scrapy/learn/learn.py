"""A rule from example values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from turbohtml import Element

from wiccap_scrapy.analysis.item_ranking import Ranked, Sample, best_item, rank_item
from wiccap_scrapy.analysis.item_values import finder_of, read_values
from wiccap_scrapy.analysis.occurrences import find_occurrences
from wiccap_scrapy.analysis.paging import find_next
from wiccap_scrapy.analysis.segmentation import Segmentation
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.learn.records import LearnedList, learn_list
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Run, Scope, WholePage, Within
from wiccap_scrapy.rule.model import ByLabel, ByPath, Node, Rule

Values = Mapping[str, str | Sequence[str]]


class LearnError(ValueError):
    """No rule gives the examples. The message says which, and what is on the page instead."""


@dataclass(frozen=True)
class PageExample:
    """With neither values nor records, it is one more page of the same kind."""

    page: Page
    values: Values = field(default_factory=dict)
    records: Sequence[Values] = ()


@dataclass(frozen=True)
class Learned:
    rule: Rule  # Its root has no link yet.
    reasons: Mapping[str, str]  # For each Item's name.
    warnings: tuple[str, ...]


def learn(examples: Sequence[PageExample], name: str = "Site") -> Learned:
    surfaces = [TextIndex(WholePage(example.page)) for example in examples]
    pages = list(zip(examples, surfaces, strict=True))
    _check_present(pages)
    ranked: list[Ranked] = []
    children = []
    for item_name in dict.fromkeys(key for example in examples for key in example.values):
        ranked.append(_page_item(item_name, pages))
        children.append(_finished(ranked[-1], [e.values.get(item_name, ()) for e in examples], surfaces[0], 1))
    if listed := next(((example, surface) for example, surface in pages if example.records), None):
        example, surface = listed
        found = _list(example.records, surface, [other for other in surfaces if other is not surface])
        if found is None:
            raise LearnError(
                f"The example records are on {example.page.url}, but no repeating part of it holds one each. "
                "Check that each record's values belong together."
            )
        ranked += found.items.values()
        items = tuple(
            _finished(item, [r.get(key, ()) for r in example.records], surface, 0.5)
            for key, item in found.items.items()
        )
        children.append(_list_node(found.cut, items, [surface, *(other for other in surfaces if other is not surface)]))
    warnings = [
        f"{item.node.name} does not give exactly the examples. Check it in the preview."
        for item in ranked
        if item.accuracy < 1
    ]
    return Learned(
        Rule(Node("Wiccap", name, children=tuple(children))),
        {item.node.name: item.reason for item in ranked},
        tuple(warnings),
    )


def is_one_of_a_list(page: Page, values: Values) -> bool:
    """Whether these values are one Record among several, rather than facts about the page."""
    surface = TextIndex(WholePage(page))
    if not all(find_occurrences(surface, value) for given in values.values() for value in _as_tuple(given)):
        return False
    alone = (best_item(name, [Sample(surface, _as_tuple(given))]) for name, given in values.items())
    steps = [step for item in alone if item and not _leans_on(item, values) for step in item.node.steps]
    labels = [step.label for step in steps if isinstance(step, ByLabel)]
    if any(
        surface.text.count(compact(label)) == 1 and not surface.tree.page.root.select_one("th + th") for label in labels
    ):
        return False
    found = _list([values], surface, [])
    return found is not None and found.good >= (2 if len(values) > 1 else 3)


def _list_node(cut: Segmentation, items: tuple[Node, ...], surfaces: Sequence[TextIndex]) -> Node:
    cut = _with_region(cut, [surface.scope for surface in surfaces])
    record = Node("Record", "record", (cut.record,), items, repetitive=True, siblings=cut.siblings)
    paging = next(filter(None, map(find_next, surfaces)), None)
    return Node("Region", "records", (cut.region,) if cut.region else (), (record,), next=paging)


def _with_region(cut: Segmentation, pages: Sequence[Scope]) -> Segmentation:
    """Moves the front of a Record's selector up to the Region, where that changes nothing."""

    def starts(candidate: Segmentation) -> list[object]:
        records = [record for page in pages for record in candidate.apply(page)]
        return [record.nodes[0] if isinstance(record, Run) else getattr(record, "node", None) for record in records]

    if cut.region or not isinstance(cut.record, ByPath) or not cut.record.css:
        return cut
    front, _, rest = cut.record.css.partition(" ")
    if not rest or rest[0] == "+" or not set(front) & set("#.") or set(front) & set("(["):
        return cut
    split = replace(cut, region=ByPath(css=front), record=ByPath(css=f":scope {rest}" if rest[0] == ">" else rest))
    return split if starts(split) == starts(cut) else cut


def _as_tuple(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _leans_on(item: Ranked, values: Values) -> bool:
    """A title above a price looks like its label, but an example is data, and other pages won't have it."""
    anchors = [step.label for step in item.node.steps if isinstance(step, ByLabel)]
    xpaths = (step.xpath for step in item.node.steps if isinstance(step, ByPath) and step.xpath)
    anchors += [quoted[2] for xpath in xpaths for quoted in re.finditer(r"""(['"])(.*?)\1""", xpath)]
    data = {compact(value) for given in values.values() for value in _as_tuple(given)}
    return not data.isdisjoint(map(compact, anchors))


def _check_present(pages: list[tuple[PageExample, TextIndex]]) -> None:
    messages = []
    for example, surface in pages:
        for values in (example.values, *example.records):
            for name, value in ((name, value) for name, given in values.items() for value in _as_tuple(given)):
                if not find_occurrences(surface, value) and not best_item(name, [Sample(surface, (value,))]):
                    nearest = ", ".join(repr(text[:100]) for text in surface.nearest_texts(value))
                    hint = (
                        f"The nearest text is: {nearest}."
                        if nearest
                        else "The page has no text; scripts may produce it."
                    )
                    messages.append(f"{name}: {value!r} is not on {example.page.url} . {hint}")
    if messages:
        raise LearnError("\n".join(messages))


def _page_item(name: str, pages: list[tuple[PageExample, TextIndex]]) -> Ranked:
    samples = [Sample(surface, _as_tuple(example.values[name])) for example, surface in pages if name in example.values]
    others = [surface for example, surface in pages if name not in example.values]
    multiple = any(not isinstance(example.values.get(name, ""), str) for example, _ in pages)
    ranked = (
        list(filter(None, [best_item(name, samples, others, True)])) if multiple else rank_item(name, samples, others)
    )
    if not ranked:
        raise LearnError(f"{name}: no locator gives just this value. Give the whole text of its element.")
    ranked = [item for item in ranked if not any(_leans_on(item, example.values) for example, _ in pages)] or ranked
    close = [] if multiple else [item for item in ranked[:12] if item.score > ranked[0].score - 1.5]
    return next(filter(None, (_widened(item, ranked[0], samples, others) for item in close)), ranked[0])


def _widened(item: Ranked, best: Ranked, samples: list[Sample], others: list[TextIndex]) -> Ranked | None:
    """One author in the example, and two side by side on another page, make a list."""
    node = replace(item.node, multiple=True)
    if any(len(values) != 1 for values in read_values(node, [sample.surface for sample in samples])):
        return None
    finder = finder_of(node)
    has_several = False
    for other, values, single in zip(others, read_values(node, others), best.found, strict=True):
        if single and not (values and single[0].startswith(values[0])):
            return None
        if len(values) > 1:
            matches = finder.find(other.scope, True)
            places = {
                (match.node.parent, match.node.tag)
                if isinstance(match, Within) and isinstance(match.node, Element)
                else id(match)
                for match in matches
            }
            if len(places) > 1 or len(set(values)) < len(values):
                return None
            has_several = True
    return (
        replace(item, node=node, reason=f"{item.reason}; a list, as another page has several") if has_several else None
    )


def _list(records: Sequence[Values], surface: TextIndex, others: Sequence[TextIndex]) -> LearnedList | None:
    examples = [{name: _as_tuple(given) for name, given in record.items() if given} for record in records]
    multiple = frozenset(name for record in records for name, given in record.items() if not isinstance(given, str))
    return learn_list(surface, examples, others, multiple)


def _finished(item: Ranked, given: list[str | Sequence[str]], surface: TextIndex, usual_fill: float) -> Node:
    node = replace(item.node, optional=sum(map(bool, item.found)) < usual_fill * len(item.found))
    is_relative = not any("://" in value for values in given for value in _as_tuple(values))
    if node.type == "Link" and is_relative and not surface.scope.page.url.startswith("http"):
        # A saved page has no address to resolve the link against, so it is given as the example was.
        path = node.steps[0] if node.steps else ByPath()
        assert isinstance(path, ByPath)
        return replace(node, type=None, steps=(replace(path, attr="href"),))
    return node
