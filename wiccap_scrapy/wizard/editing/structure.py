"""Adds, renames, moves and removes logical elements."""

from dataclasses import replace

from wiccap_scrapy.rule.model import Kind, Layout, Node, Rule
from wiccap_scrapy.rule.tree import EditError, Place, node_at, with_child, with_node
from wiccap_scrapy.wizard.editing.references import copy_of, identity, places_by_identity, with_references_kept


def add(rule: Rule, parent: Place, kind: Kind, name: str) -> tuple[Rule, Place]:
    repeats = kind == "Record" and node_at(rule, parent).kind == "Region"
    changed, place = with_child(rule, parent, Node(kind, name.strip() or kind, repetitive=repeats))
    return with_references_kept(rule, changed), place


def rename(rule: Rule, place: Place, name: str) -> Rule:
    node, name = node_at(rule, place), name.strip()
    if not name:
        raise EditError("A node needs a name. Type one.")
    if place and any(other is not node and other.name == name for other in node_at(rule, place[:-1]).children):
        raise EditError(f"A node beside this one is already called {name}. Choose another name.")
    return with_references_kept(rule, with_node(rule, place, replace(node, name=name)))


def delete(rule: Rule, place: Place) -> tuple[Rule, Place]:
    """Removes a node. Returns the rule, and the place of the nearest node that is left."""
    changed, nearest = _without(rule, place)
    changed = with_references_kept(rule, changed)
    return changed, places_by_identity(changed)[identity(nearest)]


def _without(rule: Rule, place: Place) -> tuple[Rule, Node]:
    if not place:
        raise EditError("The root can't be removed. Start a new rule instead.")
    node_at(rule, place)
    parent = node_at(rule, place[:-1])
    children = parent.children[: place[-1]] + parent.children[place[-1] + 1 :]
    nearest = children[min(place[-1], len(children) - 1)] if children else parent
    return with_node(rule, place[:-1], replace(parent, children=children)), nearest


def move(rule: Rule, place: Place, parent: Place, position: int | None) -> tuple[Rule, Place]:
    """Moves a node into `parent`, where it will have `position`."""
    node, depth = node_at(rule, place), len(place) - 1
    node_at(rule, parent)
    if parent[: len(place)] == place:
        raise EditError(f"{node.name} can't go inside itself. Choose another parent.")
    if len(parent) > depth and parent[:depth] == place[:-1] and parent[depth] > place[-1]:
        parent = (*parent[:depth], parent[depth] - 1, *parent[depth + 1 :])
    changed, place = with_child(_without(rule, place)[0], parent, node, position)
    return with_references_kept(rule, changed), place


def paste(rule: Rule, parent: Place, node: Node) -> tuple[Rule, Place]:
    """Adds a copy of a node to `parent` or, if that is an Item, after it."""
    position = None
    if node_at(rule, parent).kind == "Item":
        parent, position = parent[:-1], parent[-1] + 1
    copy = copy_of(replace(node, kind="Section") if node.kind == "Wiccap" else node)
    changed, place = with_child(rule, parent, copy, position)
    return with_references_kept(rule, changed), place


def skeleton(node: Node) -> Node:
    """The shape of the output, with nothing that belongs to one site."""
    return replace(
        node,
        steps=(),
        children=tuple(skeleton(child) for child in node.children),
        next=None,
        max_pages=None,
        no_results=None,
        total=None,
        order=None,
        siblings=False,
        tag_filter=node.tag_filter or node.type in ("Link", "Image"),
        locale=None,
        format=None,
        layout=Layout(),
    )
