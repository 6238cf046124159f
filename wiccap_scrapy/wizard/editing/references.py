"""Keeps each Like and Key on the node that it named before an edit. A node is known by its line."""

from collections.abc import Iterator
from dataclasses import replace

from wiccap_scrapy.engine.expansion import Expansion
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.rule.errors import RuleError, RuleProblems
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.tree import Place, node_at, places_in, with_node


def with_references_kept(before: Rule, after: Rule) -> Rule:
    places = {node.layout.line: place for place, node in places_in(after.root)}
    after = _with_likes(before, after, places)
    if not any(node.key for node in before.root.walk()):
        return after
    try:
        old, new = _key_paths(before), _key_paths(after)
    except RuleError:  # Too large to expand, which the compiler reports.
        return after
    for line in old.keys() & new.keys():
        node = node_at(after, places[line])
        renamed = {path: new[line].get(item, path) for item, path in old[line].items()}
        after = with_node(after, places[line], replace(node, key=tuple(renamed.get(key, key) for key in node.key)))
    return after


def _with_likes(before: Rule, after: Rule, places: dict[int, Place]) -> Rule:
    old, new = _Names(before), _Names(after)
    for old_place, node in places_in(before.root):
        if not node.like or (named := old.target(node.like, old_place)) is None:
            continue
        place, target = places[node.layout.line], places[node_at(before, named).layout.line]
        names = (node.like, *new.names[target])
        like = next((name for name in names if new.target(name, place) == target), node.like)
        after = with_node(after, place, replace(node_at(after, place), like=like))
    return after


class _Names:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.names: dict[Place, list[str]] = {}  # Shortest first.
        self.places: dict[str, list[Place]] = {}
        for place, node in places_in(rule.root):
            if node.kind != "Item":
                above = self.names[place[:-1]] if place else []
                self.names[place] = [node.name, *(f"{path}/{node.name}" for path in above)]
                for name in self.names[place]:
                    self.places.setdefault(name, []).append(place)

    def target(self, like: str, source: Place) -> Place | None:
        named = [place for place in self.places.get(like, []) if place != source]
        ancestors = [place for place in named if source[: len(place)] == place]
        found = ancestors[-1:] or [place for place in named if not node_at(self.rule, place).like] or named
        return found[0] if len(found) == 1 else None


def _key_paths(rule: Rule) -> dict[int, dict[int, str]]:
    """For each Record with a Key, the path to each of its Items, also those that it has from a Like."""
    plans = Expansion(rule, RuleProblems()).nodes
    return {plan.node.layout.line: dict(_items(plan)) for plan in plans if plan.node.key}


def _items(plan: NodePlan, prefix: str = "") -> Iterator[tuple[int, str]]:
    for child in plan.children:
        if child.is_item:
            yield child.node.layout.line, prefix + child.name
        elif not child.is_recursive:
            yield from _items(child, f"{prefix}{child.name}.")
