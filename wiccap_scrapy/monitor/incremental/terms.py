"""What a rule allows an incremental run to keep, and digests that change when an edit touches it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import dropwhile
from typing import Any, NamedTuple

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import Lineage, digest
from wiccap_scrapy.rule.meaning import meaning
from wiccap_scrapy.rule.model import Link, Node


class NodeTerms(NamedTuple):
    whole: str  # Of the node and all below it.
    behind_link: str  # The same, but for how the node finds its first link.
    quoted: frozenset[str]  # The {item:NAME} that they use. Those that differ in every run are left out.
    has_keys: bool


class Terms:
    def __init__(self, plan: Plan, params: Mapping[str, str]) -> None:
        self._plan, self._params = plan, params
        nodes = list(plan.root.walk())
        self._quotable = {f"item:{node.name}" for node in nodes if node.is_quoted and not node.is_timestamp}
        # For each Record whose Key is on its own page, the Items of the Key.
        self.keys = {node.id: items for node in nodes if node.node.key and (items := _key_items(node))}
        self.of = cache(self._terms_of)
        self.own_items = cache(self._own_items)
        self.of_list = cache(self._terms_of_list)
        # For each Region whose paging may stop early, its Record.
        self.members = {node.id: _listed(node)[0] for node in nodes if _is_ordered(node) and not self._obstacle(node)}

    def context(self, node: NodePlan, lineage: Lineage) -> list[Any]:
        """Returns what the pages before give to a node's values."""
        used = self.of(node).quoted
        return [sorted(entry for entry in lineage.quoted if entry[0] in used), len(lineage.likes)]

    def obstacles(self) -> Iterator[tuple[NodePlan, str]]:
        """Yields each node that seems to allow a saving, with the reason why it does not."""
        for node in self._plan.root.walk():
            if node.node.key and node.id not in self.keys:
                yield node, "Its Key lies behind a link, so its links are followed. Take the Key from its own page."
            elif _is_ordered(node) and (reason := self._obstacle(node)):
                yield node, f"All its pages are read in spite of Order, as {reason}."

    def _own_items(self, node: NodePlan) -> list[NodePlan]:
        """Returns the Items on a Record's own page, but for timestamps and those of other Records with a Key."""
        items = []
        for child in node.children:
            if len(child.stages) > 1 or child.is_timestamp or child.id in self.keys:
                continue
            items += [child] if child.is_item else [] if child.is_recursive else self._own_items(child)
        return items

    def _obstacle(self, region: NodePlan) -> str | None:
        record, *others = _listed(region)
        if others:
            return "it has several repeating Records"
        if record.id not in self.keys or len(record.stages) > 1:
            return f"{record.name} has no Key on the list's own pages"
        if any((len(node.stages) > 1 or node.next_link) and self.of(node).has_keys for node in record.reachable()):
            return f"a link of {record.name} leads to further Records with a Key, and is always followed"
        return "MaxTimes cuts its pages short" if region.loads_only_some else None

    def _terms_of(self, node: NodePlan) -> NodeTerms:
        reached = node.reachable()
        below = [_reading(each, each.node) for each in sorted(reached - {node}, key=lambda each: each.path)]
        whole, behind_link = ([_reading(node, own), below] for own in (node.node, _from_first_link(node.node)))
        text = json.dumps(whole)
        quoted = frozenset(name for name in self._quotable if f"{{{name}}}" in text)
        return NodeTerms(self._digest(whole), self._digest(behind_link), quoted, any(each.node.key for each in reached))

    def _terms_of_list(self, region: NodePlan) -> str:
        way = [meaning(each.node.steps) for each in region.ancestors()]
        keys = sorted((each.path, each.node.key) for each in region.reachable())
        return self._digest([self.of(region).whole, way, keys])

    def _digest(self, parts: list[Any]) -> str:
        rule = self._plan.rule
        text = json.dumps([parts, rule.headers, meaning(rule.login)])
        return digest([text, sorted(entry for entry in self._params.items() if f"{{{entry[0]}}}" in text)])


def _reading(plan: NodePlan, node: Node) -> list[Any]:
    """Returns all that decides a node's rows."""
    bare = replace(node, children=(), like=None, key=(), optional=False, order=None, num_of_item=None)
    return [
        plan.path,
        meaning(bare),
        node.states_tag_filter,
        [(child.path, child.is_quoted) for child in plan.children],
    ]


def _from_first_link(node: Node) -> Node:
    steps = list(dropwhile(lambda step: not isinstance(step, Link), node.steps))
    if steps and isinstance(link := steps[0], Link):
        return replace(node, steps=(replace(link, locators=()), *steps[1:]))
    return node


def _key_items(record: NodePlan) -> list[NodePlan]:
    """Returns the Items of a Record's Key, or none if one of them lies behind a link."""
    on_page = dict(_items_on_page(record))
    return [on_page[name] for name in record.node.key] if on_page.keys() >= set(record.node.key) else []


def _items_on_page(node: NodePlan) -> Iterator[tuple[str, NodePlan]]:
    for child in node.children:
        if len(child.stages) > 1:
            continue
        if child.is_item:
            yield child.name, child
        elif not (child.repeats or child.is_recursive):
            yield from ((f"{child.name}.{name}", item) for name, item in _items_on_page(child))


def _is_ordered(node: NodePlan) -> bool:
    return bool(node.node.order and node.next_link and _listed(node))


def _listed(region: NodePlan) -> list[NodePlan]:
    return [child for child in region.children if child.node.repetitive]
