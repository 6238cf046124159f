"""Learns a rule from example values."""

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
from wiccap_scrapy.page.scopes import Scope, SiblingRange, WholePage, Within
from wiccap_scrapy.rule.model import ByLabel, ByPath, Node, Rule

Values = Mapping[str, str | Sequence[str]]
_NO_TEXT = "The page has no text; scripts may produce it."


class LearnError(ValueError):
    """No rule gives the examples. The message says which, and what is on the page instead."""


@dataclass(frozen=True)
class PageExample:
    """A page with values that the rule must give on it. With none, it is one more page of the same kind."""

    page: Page
    values: Values = field(default_factory=dict)
    records: Sequence[Values] = ()


@dataclass(frozen=True)
class Learned:
    rule: Rule  # Its root has no link yet.
    reasons: Mapping[str, str]  # For each Item's name.
    warnings: tuple[str, ...]


def learn(examples: Sequence[PageExample], name: str = "Site") -> Learned:
    """Return a rule that gives the examples' values and records. Raise LearnError if there is none."""
    indexes = [TextIndex(WholePage(example.page)) for example in examples]
    pages = list(zip(examples, indexes, strict=True))
    _check_present(pages)
    ranked: list[Ranked] = []
    children = []
    for item_name in dict.fromkeys(key for example in examples for key in example.values):
        ranked.append(_page_item(item_name, pages))
        children.append(_finished(ranked[-1], [e.values.get(item_name, ()) for e in examples], indexes[0], 1))
    if listed := next((pair for pair in pages if pair[0].records), None):
        node, items = _page_list(*listed, indexes)
        children.append(node)
        ranked += items
    warnings = [
        f"{item.node.name} does not give exactly the examples. Check it in the preview."
        for item in ranked
        if item.accuracy < 1
    ]
    reasons = {item.node.name: item.reason for item in ranked}
    return Learned(Rule(Node("Wiccap", name, children=tuple(children))), reasons, tuple(warnings))


def is_one_of_a_list(page: Page, values: Values) -> bool:
    """Tell whether these values are one Record among several, rather than facts about the page."""
    index = TextIndex(WholePage(page))
    if not all(find_occurrences(index, value) for given in values.values() for value in _as_tuple(given)):
        return False
    alone = (best_item(name, [Sample(index, _as_tuple(given))]) for name, given in values.items())
    steps = [step for item in alone if item and not _leans_on(item, values) for step in item.node.steps]
    labels = [step.label for step in steps if isinstance(step, ByLabel)]
    if any(index.text.count(compact(label)) == 1 for label in labels) and not page.root.select_one("th + th"):
        return False
    found = _list([values], index, [])
    return found is not None and found.good >= (2 if len(values) > 1 else 3)


def _page_list(example: PageExample, index: TextIndex, indexes: Sequence[TextIndex]) -> tuple[Node, list[Ranked]]:
    """Return the Region for an example's records, and the Items in it."""
    others = [other for other in indexes if other is not index]
    found = _list(example.records, index, others)
    if found is None:
        raise LearnError(
            f"The example records are on {example.page.url}, but no repeating part of it holds one each. "
            "Check that each record's values belong together."
        )
    items = tuple(
        _finished(item, [record.get(key, ()) for record in example.records], index, 0.5)
        for key, item in found.items.items()
    )
    segmentation = _with_region(found.segmentation, [each.scope for each in indexes])
    record = Node("Record", "record", (segmentation.record,), items, repetitive=True, siblings=segmentation.siblings)
    paging = next(filter(None, map(find_next, [index, *others])), None)
    steps = (segmentation.region,) if segmentation.region else ()
    return Node("Region", "records", steps, (record,), next=paging), list(found.items.values())


def _with_region(segmentation: Segmentation, pages: Sequence[Scope]) -> Segmentation:
    """Move the front of a Record's selector up to the Region, where that changes nothing."""

    def starts(candidate: Segmentation) -> list[object]:
        records = [record for page in pages for record in candidate.apply(page)]
        return [
            record.nodes[0] if isinstance(record, SiblingRange) else getattr(record, "node", None) for record in records
        ]

    if segmentation.region or not isinstance(segmentation.record, ByPath) or not segmentation.record.css:
        return segmentation
    front, _, rest = segmentation.record.css.partition(" ")
    if not rest or rest[0] == "+" or not set(front) & set("#.") or set(front) & set("(["):
        return segmentation
    split = replace(
        segmentation, region=ByPath(css=front), record=ByPath(css=f":scope {rest}" if rest[0] == ">" else rest)
    )
    return split if starts(split) == starts(segmentation) else segmentation


def _as_tuple(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _leans_on(item: Ranked, values: Values) -> bool:
    """Tell whether an Item takes an example for its label, such as a title above a price. Other pages won't have it."""
    anchors = [step.label for step in item.node.steps if isinstance(step, ByLabel)]
    xpaths = (step.xpath for step in item.node.steps if isinstance(step, ByPath) and step.xpath)
    anchors += [quoted[2] for xpath in xpaths for quoted in re.finditer(r"""(['"])(.*?)\1""", xpath)]
    data = {compact(value) for given in values.values() for value in _as_tuple(given)}
    return not data.isdisjoint(map(compact, anchors))


def _check_present(pages: list[tuple[PageExample, TextIndex]]) -> None:
    messages = []
    for example, index in pages:
        for values in (example.values, *example.records):
            for name, value in ((name, value) for name, given in values.items() for value in _as_tuple(given)):
                if not find_occurrences(index, value) and not best_item(name, [Sample(index, (value,))]):
                    nearest = ", ".join(repr(text[:100]) for text in index.nearest_texts(value))
                    hint = f"The nearest text is: {nearest}." if nearest else _NO_TEXT
                    messages.append(f"{name}: {value!r} is not on {example.page.url} . {hint}")
    if messages:
        raise LearnError("\n".join(messages))


def _page_item(name: str, pages: list[tuple[PageExample, TextIndex]]) -> Ranked:
    samples = [Sample(index, _as_tuple(example.values[name])) for example, index in pages if name in example.values]
    others = [index for example, index in pages if name not in example.values]
    multiple = any(not isinstance(example.values.get(name, ""), str) for example, _ in pages)
    if multiple:
        ranked = list(filter(None, [best_item(name, samples, others, multiple=True)]))
    else:
        ranked = rank_item(name, samples, others)
    if not ranked:
        raise LearnError(f"{name}: no locator gives just this value. Give the whole text of its element.")
    ranked = [item for item in ranked if not any(_leans_on(item, example.values) for example, _ in pages)] or ranked
    close = [] if multiple else [item for item in ranked[:12] if item.score > ranked[0].score - 1.5]
    return next(filter(None, (_widened(item, ranked[0], samples, others) for item in close)), ranked[0])


def _widened(item: Ranked, best: Ranked, samples: list[Sample], others: list[TextIndex]) -> Ranked | None:
    """Return the Item as a list, if another page has several values side by side where the example has one."""
    node = replace(item.node, multiple=True)
    if any(len(values) != 1 for values in read_values(node, [sample.index.scope for sample in samples])):
        return None
    finder = finder_of(node)
    has_several = False
    scopes = [other.scope for other in others]
    for scope, values, single in zip(scopes, read_values(node, scopes), best.found, strict=True):
        if single and not (values and single[0].startswith(values[0])):
            return None
        if len(values) > 1:
            if not _are_siblings(finder.find(scope, True)) or len(set(values)) < len(values):
                return None
            has_several = True
    if not has_several:
        return None
    return replace(item, node=node, reason=f"{item.reason}; a list, as another page has several")


def _are_siblings(matches: Sequence[Scope]) -> bool:
    """Tell whether there is only one match, or all are elements with the same parent and tag."""
    elements = [each.node for each in matches if isinstance(each, Within) and isinstance(each.node, Element)]
    return len(matches) < 2 or (len(elements) == len(matches) and len({(e.parent, e.tag) for e in elements}) == 1)


def _list(records: Sequence[Values], index: TextIndex, others: Sequence[TextIndex]) -> LearnedList | None:
    examples = [{name: _as_tuple(given) for name, given in record.items() if given} for record in records]
    multiple = frozenset(name for record in records for name, given in record.items() if not isinstance(given, str))
    return learn_list(index, examples, others, multiple)


def _finished(item: Ranked, given: list[str | Sequence[str]], index: TextIndex, usual_fill: float) -> Node:
    node = replace(item.node, optional=sum(map(bool, item.found)) < usual_fill * len(item.found))
    is_relative = not any("://" in value for values in given for value in _as_tuple(values))
    if node.type == "Link" and is_relative and not index.scope.page.url.startswith("http"):
        # A saved page has no address to resolve the link against, so it is given as the example was.
        path = node.steps[0] if node.steps else ByPath()
        assert isinstance(path, ByPath)
        return replace(node, type=None, steps=(replace(path, attr="href"),))
    return node
