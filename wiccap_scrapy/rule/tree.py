"""Finds and replaces the nodes of a frozen rule."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count
from typing import TypeAlias

from wiccap_scrapy.rule.model import Node, Rule

Place: TypeAlias = tuple[int, ...]  # The child positions on the way down from the root.

CONTROL_CHARACTER = "The text has a control character, which a rule can't hold. Remove it."


class EditError(ValueError):
    """Its message tells the user the cause and the fix."""


def node_at(rule: Rule, place: Place) -> Node:
    node = rule.root
    for position in place:
        if not 0 <= position < len(node.children):
            raise EditError("That node is no longer in the rule. Select another.")
        node = node.children[position]
    return node


def with_node(rule: Rule, place: Place, node: Node) -> Rule:
    if not place:
        return replace(rule, root=node)
    parent = node_at(rule, place[:-1])
    children = (*parent.children[: place[-1]], node, *parent.children[place[-1] + 1 :])
    return with_node(rule, place[:-1], replace(parent, children=children))


def with_child(rule: Rule, place: Place, child: Node, position: int | None = None) -> tuple[Rule, Place]:
    """By default it comes last. It gets a number if a sibling has its name."""
    parent = node_at(rule, place)
    if parent.kind == "Item":
        raise EditError(f"{parent.name} is an Item, which holds no nodes. Select a Section, Region or Record.")
    at = len(parent.children) if position is None else max(0, min(position, len(parent.children)))
    name = free_name(child.name, {other.name for other in parent.children})
    children = (*parent.children[:at], replace(child, name=name), *parent.children[at:])
    return with_node(rule, place, replace(parent, children=children)), (*place, at)


def places_in(node: Node, place: Place = ()) -> Iterator[tuple[Place, Node]]:
    yield place, node
    for position, child in enumerate(node.children):
        yield from places_in(child, (*place, position))


def id_of(place: Place) -> str:
    return ".".join(map(str, place))


def place_of(node_id: str) -> Place:
    try:
        return tuple(map(int, node_id.split("."))) if node_id else ()
    except ValueError:
        raise EditError(f"{node_id!r} is not a node's id. Give its positions, as in 0.2.") from None


def free_name(base: str, taken: Collection[str]) -> str:
    """`base`, or else the first of base_2, base_3... that is not taken."""
    return next(name for number in count(1) if (name := base if number == 1 else f"{base}_{number}") not in taken)
