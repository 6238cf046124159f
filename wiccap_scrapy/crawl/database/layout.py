"""Which tables a rule has, and how an object of the tree divides into one row and the rows inside it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.monitor.changes.coverage import own_errors
from wiccap_scrapy.monitor.changes.identity import is_keyed
from wiccap_scrapy.output.spool import is_record_list


@dataclass
class Parts:
    """One object of the tree, divided."""

    fields: dict[str, Any] = field(default_factory=dict)  # By their dotted names.
    extra: dict[str, Any] = field(default_factory=dict)  # Those whose name another field has.
    errors: list[dict[str, Any]] = field(default_factory=list)
    lists: list[tuple[NodePlan, Any]] = field(default_factory=list)


class TableLayout:
    """The nodes whose objects are rows. Nodes of one name share a table."""

    def __init__(self, root: NodePlan) -> None:
        self.root = root
        inner = [node for node in root.walk() if node is not root and _is_row(node)]
        self.fields: dict[NodePlan, dict[str, NodePlan]] = {node: {} for node in (root, *inner)}
        for node, fields in self.fields.items():
            for name, item in _fields(node, ""):
                fields.setdefault(name, item)
        self.names = {node: node.name for node in inner}
        if self.fields[root] or not inner:
            is_taken = root.name in self.names.values()
            self.names = {root: f"{root.name}_root" if is_taken else root.name, **self.names}
        self._rows = frozenset(inner)
        self._children = {node: {child.name: child for child in node.children} for node in root.walk()}
        self.below = {node: [each for each in _inside(node) if each in self._rows] for node in self.fields}

    def tables(self) -> dict[str, list[NodePlan]]:
        """Returns each table's name with its nodes, parents first."""
        tables: dict[str, list[NodePlan]] = {}
        for node, name in self.names.items():
            tables.setdefault(name, []).append(node)
        return tables

    def parents(self) -> Iterator[tuple[str, str]]:
        """Yields each table's name with that of a table whose rows hold its own."""
        for node, name in self.names.items():
            yield from ((self.names[inner], name) for inner in _rows_directly_in(node))

    def divide(self, node: NodePlan, value: Any) -> Parts:
        parts = Parts()
        self._divide(node, value, "", parts)
        return parts

    def _divide(self, node: NodePlan, value: Any, prefix: str, parts: Parts) -> None:
        content = {node.children[0].name: value} if node.is_list else value
        for name, inner in content.items():
            child = self._children[node].get(name)
            if name == "_errors":
                parts.errors += own_errors(content)
            elif child and not child.is_item and inner is None:
                continue
            elif child in self._rows and is_record_list(members := inner if child.repeats else [inner]):
                parts.lists.append((child, members))
            elif child and not (child.is_item or child in self._rows) and (child.is_list or isinstance(inner, dict)):
                self._divide(child, inner, f"{prefix}{name}.", parts)
            else:  # An Item, or what a pipeline added or reshaped.
                (parts.extra if prefix + name in parts.fields else parts.fields)[prefix + name] = inner


def identity_of(node: NodePlan) -> list[list[str]]:
    """Returns the Keys that identify a node's rows: its own, and those of the Records around it."""
    keyed = [each for each in (node, *node.ancestors()) if is_keyed(each)] if is_keyed(node) else []
    return [[each.path, *sorted(set(each.node.key))] for each in keyed]


def _is_row(node: NodePlan) -> bool:
    """A Section that holds itself has rows too, as it can't be a fixed set of columns."""
    if node.is_item or node.is_list:
        return False
    has_key = is_keyed(node) and not any(above.repeats for above in node.ancestors())
    return node.repeats or node.is_recursive or has_key


def _fields(node: NodePlan, prefix: str) -> Iterator[tuple[str, NodePlan]]:
    for child in node.children:
        if child.is_item:
            if child.name not in node.unselected:
                yield prefix + child.name, child
        elif not _is_row(child):
            yield from _fields(child, f"{prefix}{child.name}.")


def _rows_directly_in(node: NodePlan) -> Iterator[NodePlan]:
    for child in node.children:
        yield from (child,) if _is_row(child) else _rows_directly_in(child)


def _inside(node: NodePlan) -> set[NodePlan]:
    return {each for child in node.children for each in child.reachable()}
