"""Learns a rule from example values."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from wiccap_scrapy.analysis.item_ranking import Ranked, Sample, best_item
from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.json_paging import warnings_of_more, with_json_paging
from wiccap_scrapy.analysis.occurrences import find_occurrences
from wiccap_scrapy.analysis.paging import find_next
from wiccap_scrapy.analysis.payloads import through_payload, with_payload
from wiccap_scrapy.analysis.segmentation import Segmentation
from wiccap_scrapy.analysis.structured_candidates import is_in_data
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.learn.follow import DetailPage, Follower, shows
from wiccap_scrapy.learn.headings import heading_item
from wiccap_scrapy.learn.items import absence, is_on_page, leans_on, page_item
from wiccap_scrapy.learn.json_fields import learn_unshown_fact
from wiccap_scrapy.learn.json_records import (
    LearnedJsonList,
    fuller_list,
    is_entry_in_data,
    learn_json_list,
    with_json_links,
)
from wiccap_scrapy.learn.records import Example, LearnedList, learn_fullest_list, learn_list
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope, SiblingRange, WholePage
from wiccap_scrapy.rule.model import ByLabel, ByPath, Link, Node, Rule

Values = Mapping[str, str | Sequence[str]]
_LINK = "_link"  # No field's name starts with _.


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
    confidences: Mapping[str, float] = field(default_factory=dict)  # That each Item is right on an unseen page.
    left_out: tuple[str, ...] = ()  # The fields that got no Item. The warnings say why.
    followed: Mapping[str, Sequence[Page]] = field(default_factory=dict)  # The pages seen, by their Section's name.


def learn(
    examples: Sequence[PageExample],
    name: str = "Site",
    source: PageSource | None = None,
    follow: bool = False,
    on_progress: Callable[[str], None] = lambda _: None,
) -> Learned:
    """Return a rule that gives as many of the examples' fields as can be found. Raise LearnError if none can.

    With a `source`, the paging is checked on the next pages. `follow` needs one: it seeks the values that a Record
    lacks behind that Record's links.
    """
    whole = [replace(example, page=with_payload(example.page, source)) for example in examples]
    learned = _Learner(whole, source, on_progress).learn(name, follow)
    if whole[0].page is examples[0].page:
        return learned
    return replace(learned, rule=Rule(through_payload(learned.rule.root, examples[0].page)))


def is_one_of_a_list(page: Page, values: Values) -> bool:
    """Tell whether these values are one Record among several, rather than facts about the page."""
    return (page.kind != "json" and _is_shown_in_list(page, values)) or is_entry_in_data(page, _texts(values))


def _is_shown_in_list(page: Page, values: Values) -> bool:
    index = TextIndex(WholePage(page))
    shown = {name: given for name, given in _texts(values).items() if all(find_occurrences(index, v) for v in given)}
    if not shown or any(is_in_data(index, given[0]) for name, given in _texts(values).items() if name not in shown):
        return False
    if _has_own_label(index, shown, values) and not page.root.select_one("th + th"):
        return False
    found = learn_list(index, [shown], [], _multiple([values]))
    return found is not None and found.good >= (2 if len(shown) > 1 else 3)


def _has_own_label(index: TextIndex, shown: Mapping[str, tuple[str, ...]], values: Values) -> bool:
    """Tell whether a value stands by a label that the page has only once."""
    alone = (best_item(name, [Sample(index, given)]) for name, given in shown.items())
    # A label in the margin, such as "Recent posts", stands over a copy of the list and makes no fact of its entry.
    own = (item for item in alone if item and not item.features.get("in_margin"))
    steps = [step for item in own if not leans_on(item, _all_texts([values])) for step in item.node.steps]
    labels = [step.label for step in steps if isinstance(step, ByLabel)]
    return any(index.text.count(compact(label)) == 1 for label in labels)


class _Learner:
    def __init__(self, examples: Sequence[PageExample], source: PageSource | None, say: Callable[[str], None]) -> None:
        self.pages = [(example, TextIndex(WholePage(example.page))) for example in examples]
        self.source = source
        self.say = say
        self.items: list[Ranked] = []
        self.warnings: list[str] = []
        self.followed: dict[str, list[Page]] = {}
        self.given = [values for example in examples for values in (example.values, *example.records)]
        self.multiple = _multiple(self.given)

    def learn(self, name: str, follow: bool) -> Learned:
        children = self._facts([(index, _texts(example.values)) for example, index in self.pages])
        if listed := next((pair for pair in self.pages if pair[0].records), None):
            children += self._region(list(map(_texts, listed[0].records)), listed[1], follow)
        if not self.items:
            raise LearnError("\n".join(self.warnings))
        by_name = {item.node.name: item for item in self.items}
        inexact = [key for key, item in by_name.items() if item.accuracy < 1]
        self.warnings += [f"{key} does not give exactly the examples. Check it in the preview." for key in inexact]
        return Learned(
            Rule(Node("Wiccap", name, children=tuple(children))),
            {key: item.reason for key, item in by_name.items()},
            tuple(dict.fromkeys(self.warnings)),
            {key: item.confidence for key, item in by_name.items()},
            tuple(key for key in _names(self.given) if key not in by_name),
            self.followed,
        )

    def _facts(self, pages: Sequence[tuple[TextIndex, Example]]) -> list[Node]:
        """Return an Item for each field of the pages' values. A page with no values is one more to try them on."""
        nodes = []
        names = _names([values for _, values in pages])
        in_data = {
            name: fact for name in names if name not in self.multiple and (fact := learn_unshown_fact(name, pages))
        }
        rest = [(index, {name: values[name] for name in values if name not in in_data}) for index, values in pages]
        found = [(index, self._present(index, values)) for index, values in rest]
        for name in _names([values for _, values in found]):
            samples = [Sample(index, values[name]) for index, values in found if name in values]
            if not any(sample.values for sample in samples):
                continue
            others = [index for index, values in found if name not in values]
            if item := page_item(name, samples, others, name in self.multiple, _all_texts(self.given)):
                nodes.append(self._keep(item, samples[0].index, is_optional=not all(item.found)))
            else:
                self.warnings.append(f"{name}: no locator gives just this value. Give the whole text of its element.")
        for item, warnings in in_data.values():
            nodes.append(self._keep(item, pages[0][0], is_optional=False))
            self.warnings += warnings
        return sorted(nodes, key=lambda node: names.index(node.name))

    def _present(self, index: TextIndex, values: Example) -> Example:
        """Return the values that are on the page, and warn of each that is not."""
        present = {}
        for name, given in values.items():
            there = [value for value in given if is_on_page(index, value)]
            self.warnings += [absence(index, name, value) for value in given if value not in there]
            if there or not given:
                present[name] = tuple(there)
        return present

    def _region(self, records: list[Example], index: TextIndex, follow: bool) -> list[Node]:
        """Return the Region for the example Records, if they make a list."""
        page = index.scope.page
        others = [other for _, other in self.pages if other is not index]
        records = [{name: given for name, given in record.items() if given} for record in records]
        shown, found = self._list(records, index, others, follow)
        if found is None:
            self.warnings += _why_no_list(index, records, any(shown), follow)
            return []
        sections: list[Node] = []
        if follow:
            found, sections = self._follow([each for each in zip(records, shown, strict=True) if each[1]], index, found)
        else:
            found = self._with_headings(list(filter(None, shown)), index, found)
        region = self._list_node(found, sections, [index, *others])
        if page.kind != "json":
            self.warnings += warnings_of_more(region, page)
            return [region]
        nodes, warnings = with_json_paging(region, page, self.source, set(_names(self.given)))
        self.warnings += warnings
        return nodes

    def _list(
        self, records: list[Example], index: TextIndex, others: list[TextIndex], follow: bool
    ) -> tuple[list[Example], LearnedList | None]:
        """Return what the page has of each Record, and the shown list or a fuller one in the page's data."""
        page = index.scope.page
        in_data = learn_json_list(page, records, self.multiple)
        placed = in_data.items.keys() if in_data else set()
        present: list[Example] = []
        visible = []
        for record in records:
            rest: Example = {name: given for name, given in record.items() if name not in placed}
            rest = _shown(index, rest) if follow else self._present(index, rest)
            present.append({name: rest.get(name, given) for name, given in record.items() if name in {*placed, *rest}})
            visible.append({name: each for name, each in present[-1].items() if name in rest or shows(index, each[0])})
        visible = list(filter(None, visible)) if page.kind != "json" else []
        shown = learn_fullest_list(index, visible, others, self.multiple) if visible else None
        found, warnings = fuller_list(page, shown, in_data, records)
        self.warnings += warnings
        return present, found

    def _list_node(self, found: LearnedList, sections: list[Node], pages: list[TextIndex]) -> Node:
        own = [item for name, item in found.items.items() if not name.startswith(_LINK)]
        items = [self._keep(item, pages[0], 2 * sum(map(bool, item.found)) < len(item.found)) for item in own]
        parts = _with_region(found.segmentation, [each.scope for each in pages])
        children = (*items, *sections)
        record = Node("Record", "record", (parts.record,), children, repetitive=True, siblings=parts.siblings)
        paging = next(
            filter(None, (find_next(each, self.source) for each in pages if each.scope.page.kind != "json")), None
        )
        return Node("Region", "records", (parts.region,) if parts.region else (), (record,), next=paging)

    def _with_headings(self, records: list[Example], index: TextIndex, found: LearnedList) -> LearnedList:
        """Return the list with an Item for each field that stands above its Record, and warn of the others."""
        items = dict(found.items)
        for name in (name for name in _names(records) if name not in found.items):
            given = [
                (scope, each[name][0]) for each, scope in zip(records, found.examples, strict=False) if name in each
            ]
            is_single = given and name not in self.multiple and not isinstance(found, LearnedJsonList)
            if is_single and (item := heading_item(name, index, given)):
                items[name] = item
            else:
                self.warnings.append(f"{name} is on the page, but not in the same Record as the others.")
        return replace(found, items={name: items[name] for name in _names(records) if name in items})

    def _follow(
        self, records: list[tuple[Example, Example]], index: TextIndex, found: LearnedList
    ) -> tuple[LearnedList, list[Node]]:
        """Return the list with its links, and a Section for each. A Record comes with what the list shows of it."""
        assert self.source is not None
        follower = Follower(index.scope.page, self.source, self.say)
        linked = []
        behind: dict[str, list[DetailPage]] = {}
        for (record, shown), scope in zip(records, found.examples, strict=False):
            rest = {name: given for name, given in record.items() if name not in found.items}
            pages = follower.pages_with(rest, scope, found) if rest else []
            self.warnings += follower.absences(rest, pages)
            links = {f"{_LINK}{number}": page for number, page in enumerate(pages)}
            for key, page in links.items():
                behind.setdefault(key, []).append(page)
            own = {name: given for name, given in shown.items() if name in found.items}
            linked.append(own | {key: (page.url,) for key, page in links.items()})
        if len(found.items) == len(_names([record for record, _ in records])):
            self.warnings.append("All the values are on the list page, so no link is followed.")
        if not behind:
            with_links: LearnedList | None = found
        elif isinstance(found, LearnedJsonList):
            with_links = with_json_links(found, linked)
        else:
            with_links = learn_list(index, linked, [], self.multiple)
        if with_links is None:
            self.warnings.append("The link to the other values can't be located in each Record.")
            return found, []
        scopes = with_links.segmentation.apply(index.scope)
        sections = [self._section(with_links.items[key], pages, follower, scopes) for key, pages in behind.items()]
        self.warnings += [f"Can't fetch {url} : {reason}" for url, reason in follower.failures.items()]
        return with_links, [section for section in sections if section.children]

    def _section(self, link: Ranked, pages: list[DetailPage], follower: Follower, records: Sequence[Scope]) -> Node:
        others = follower.others(link, records, pages)
        items = self._facts([*((page.index, page.values) for page in pages), *((other, {}) for other in others)])
        taken = {*self.followed, *_names(self.given)}
        name = next(each for each in ("details", *(f"details_{n + 2}" for n in range(len(taken)))) if each not in taken)
        self.followed[name] = [each.scope.page for each in (*(page.index for page in pages), *others)]
        way = Link(locators=tuple(locators_of(link.node)) or (ByPath(css=":scope"),))
        return Node("Section", name, (way,), tuple(items), optional=not all(link.found))

    def _keep(self, item: Ranked, index: TextIndex, is_optional: bool) -> Node:
        """Note an Item for the report, and return its finished node."""
        self.items.append(item)
        node = replace(item.node, optional=is_optional)
        given = (value for values in self.given for value in _texts(values).get(node.name, ()))
        is_relative = not any("://" in value for value in given)
        path = node.steps[0] if node.steps else ByPath()
        if node.type == "Link" and is_relative and isinstance(path, ByPath) and index.scope.page.url[:4] != "http":
            # A saved page has no address to resolve the link against, so it is given as the example was.
            return replace(node, type=None, steps=(replace(path, attr="href"),))
        return node


def _shown(index: TextIndex, record: Example) -> Example:
    return {name: given for name, given in record.items() if shows(index, given[0])}


def _why_no_list(index: TextIndex, records: Sequence[Example], any_shown: bool, follow: bool) -> Iterator[str]:
    url = index.scope.page.url
    if any_shown:
        yield (
            f"The example records are on {url}, but no repeating part of it holds one each. "
            "Check that each record's values belong together."
        )
    elif follow:
        yield f"None of the values is on {url} . Give at least one that the list shows, such as a title."
        yield from (absence(index, name, given[0]) for name, given in list(records[0].items())[:1])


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


def _texts(values: Values) -> Example:
    return {name: (given,) if isinstance(given, str) else tuple(given) for name, given in values.items()}


def _all_texts(examples: Sequence[Values]) -> list[str]:
    return [text for values in examples for given in _texts(values).values() for text in given]


def _names(examples: Sequence[Values]) -> list[str]:
    return list(dict.fromkeys(name for values in examples for name in values))


def _multiple(examples: Sequence[Values]) -> frozenset[str]:
    """Return the names of the fields that were given as lists."""
    return frozenset(name for values in examples for name, given in values.items() if not isinstance(given, str))
