"""Tells which node of a rule each node of its changed version once was."""

from collections import Counter
from collections.abc import Callable

from wiccap_scrapy.rule.model import Node, Rule
from wiccap_scrapy.rule.tree import Place, places_in

_Nodes = dict[Place, Node]
_MARKS: tuple[Callable[[Node], object], ...] = (lambda node: id(node.layout), lambda node: node.name)


def former_places(rule: Rule, changed: Rule) -> dict[Place, Place]:
    """Returns the old place of each node that is not new, by its place now. A copy counts as new.

    A node that `replace` has changed still has the very Layout that was read. Others go by their parent and name.
    """
    free, nodes = dict(places_in(rule.root)), dict(places_in(changed.root))
    del free[()]
    formers: dict[Place, Place] = {(): ()}
    by_layout = {(id(node.layout), node.kind): place for place, node in free.items()}
    uses = Counter(id(node.layout) for node in nodes.values())
    for place, node in nodes.items():
        if uses[id(node.layout)] == 1 and (former := by_layout.get((id(node.layout), node.kind))):
            formers[place] = former
            del free[former]
    for place, node in nodes.items():
        for mark in _MARKS if place in formers else ():
            for at, child in enumerate(node.children):
                if (*place, at) not in formers and (former := _child_like(child, mark, formers[place], free)):
                    formers[(*place, at)] = former
                    del free[former]
    return formers


def _child_like(node: Node, mark: Callable[[Node], object], parent: Place, free: _Nodes) -> Place | None:
    children = (place for place in free if place[:-1] == parent and free[place].kind == node.kind)
    return next((place for place in children if mark(free[place]) == mark(node)), None)
