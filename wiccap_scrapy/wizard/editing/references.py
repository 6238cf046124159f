"""Keeps each Like, Key and Total on the node that it named before an edit, and valid if that node is gone."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from wiccap_scrapy.engine.expansion import Expansion
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.rule.errors import RuleError, RuleProblems
from wiccap_scrapy.rule.model import Node, Rule
from wiccap_scrapy.rule.tree import Place, node_at, places_in, with_node


def identity(node: Node) -> int:
    """Returns what tells a node that was read from all others, through any `replace`: the very Layout that it has."""
    return id(node.layout)


def places_by_identity(rule: Rule) -> dict[int, Place]:
    return {identity(node): place for place, node in places_in(rule.root)}


def copy_of(node: Node) -> Node:
    """Returns an equal node with an identity of its own."""
    return replace(node, children=tuple(map(copy_of, node.children)), layout=replace(node.layout))


def with_references_kept(before: Rule, after: Rule) -> Rule:
    after = _with_likes(before, after)
    if any(node.key or node.total for node in before.root.walk()):
        with suppress(RuleError):  # Too large to expand, which the compiler reports.
            return _with_item_names(before, after)
    return after


def dropped_references(before: Rule, after: Rule) -> Iterator[str]:
    """Yields a sentence for each reference that `with_references_kept` had to give up."""
    formers = {identity(node): node for node in before.root.walk()}
    for node in after.root.walk():
        old = formers.get(identity(node), node)
        if old.like and len(node.children) > len(old.children):
            yield f"{node.name} now holds the nodes that it took from {old.like}."
        if old.key and not node.key:
            yield f"{node.name} has no Key now. It was {', '.join(old.key)}."
        if old.total and not node.total:
            yield f"{node.name} has no Total now."


def _with_likes(before: Rule, after: Rule) -> Rule:
    old = _Names(before)
    likes = ((node, old.target(node.like, place)) for place, node in places_in(before.root) if node.like)
    targets = {identity(node): node_at(before, named) for node, named in likes if named is not None}
    for _ in old.names:  # Each round settles one node that is gone, even if Likes lead round in a circle.
        places = places_by_identity(after)
        gone = (target for user, target in targets.items() if user in places and identity(target) not in places)
        if (target := next(gone, None)) is None:
            break
        after = _handed_on(after, target, targets)
    new, places = _Names(after), places_by_identity(after)
    for user, target in targets.items():
        if user in places and (named := places.get(identity(target))) is not None:
            place, node = places[user], node_at(after, places[user])
            names = (node.like or "", *new.names[named])
            like = next((name for name in names if new.target(name, place) == named), node.like)
            after = with_node(after, place, replace(node, like=like))
    return after


def _handed_on(rule: Rule, gone: Node, targets: dict[int, Node]) -> Rule:
    """Gives the children of a node that is gone to those that were Like it, and brings `targets` up to date.

    One with no children of its own takes the node's part, and the others become Like it. Otherwise each gets a copy.
    """
    users = [node for node in rule.root.walk() if targets.get(identity(node)) is gone]
    heir = next((node for node in users if not node.children), None)
    further = targets.get(identity(gone))
    for user in [heir] if heir else users:
        places = places_by_identity(rule)
        place = places[identity(user)]
        lent = tuple(copy_of(child) if identity(child) in places else child for child in gone.children)
        rule = with_node(
            rule,
            place,
            replace(
                user,
                children=(*lent, *node_at(rule, place).children),
                like=gone.like,
                max_depth=user.max_depth if gone.like else None,
            ),
        )
        del targets[identity(user)]
        if further:
            targets[identity(user)] = further
    if heir:
        targets.update({user: heir for user, target in targets.items() if target is gone})
    return rule


def _with_item_names(before: Rule, after: Rule) -> Rule:
    """Follows the Items of each Key and Total. A Key goes whole with any Item, as the rest may not be unique."""
    old, new, places = _named_items(before), _named_items(after), places_by_identity(after)
    for user in old.keys() & new.keys():
        node = node_at(after, places[user])
        now = {path: new[user].get(item, path) for item, path in old[user].items()}
        lost = {path for path in now if now[path] not in new[user].values()}
        key = () if lost.intersection(node.key) else tuple(now.get(path, path) for path in node.key)
        total = None if not node.total or node.total in lost else now.get(node.total, node.total)
        after = with_node(after, places[user], replace(node, key=key, total=total))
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


def _named_items(rule: Rule) -> dict[int, dict[int, str]]:
    """For each node with a Key or a Total, the path to each Item that it may name, also those from a Like."""
    named = {}
    for plan in Expansion(rule, RuleProblems()).nodes:
        if plan.node.key or plan.node.total:
            named[identity(plan.node)] = dict(_items(plan.parent if plan.node.total and plan.parent else plan))
    return named


def _items(plan: NodePlan, prefix: str = "") -> Iterator[tuple[int, str]]:
    for child in plan.children:
        if child.is_item:
            yield identity(child.node), prefix + child.name
        elif not child.is_recursive:
            yield from _items(child, f"{prefix}{child.name}.")
