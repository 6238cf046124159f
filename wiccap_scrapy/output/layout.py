"""Which Records are a run's items, and which fields those have. `-a rows=` chooses them."""

from collections.abc import Iterable, Iterator

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.errors import BadUsage

_MAX_CHOICES = 40


class ItemLayout:
    """With no `rows`, the items are the outermost Records, whole, and the Items of the Sections around them."""

    def __init__(self, plan: Plan, rows: Iterable[NodePlan] = ()) -> None:
        self.root = plan.root
        self.rows = frozenset(rows)
        nodes = list(plan.root.walk()) if self.rows else []
        # The nodes with rows inside them.
        self.holders = frozenset(node for node in nodes if any(each.reachable() & self.rows for each in node.children))
        # Those that a row around them leaves out, as their rows are items of their own.
        self.apart = self.rows | {node for node in self.holders if node.is_record or node.is_list or node.is_recursive}
        # The rows that are final when the first row inside them is, and so can keep the site's order.
        self.leading = frozenset(row for row in self.rows & self.holders if self._ends_with_rows(row))

    def columns(self) -> dict[str, NodePlan]:
        """Returns the dotted names of the items' fields, each with its node. A list is one field."""
        return {name: nodes[0] for name, nodes in self.column_nodes().items()}

    def column_nodes(self) -> dict[str, list[NodePlan]]:
        """Returns all the nodes that fill each of the `columns`."""
        columns: dict[str, list[NodePlan]] = {}
        for name, node in self._row_columns() if self.rows else self._outermost_columns(self.root):
            columns.setdefault(name, []).append(node)
        return columns

    def nested_records(self) -> list[NodePlan]:
        """Returns the repeating Records that lie in lists inside the items."""
        inside = {each for node in self.columns().values() for each in node.reachable()}
        return sorted((node for node in inside if node.node.repetitive), key=lambda node: node.id)

    def _outermost_columns(self, section: NodePlan) -> Iterator[tuple[str, NodePlan]]:
        for child in _selected_children(section):
            if child.is_item:
                yield child.name, child
            elif child.is_record:
                yield from self._own_columns(child, "")
            elif child.parent is section:
                yield from self._outermost_columns(child)

    def _row_columns(self) -> Iterator[tuple[str, NodePlan]]:
        for record in self.root.walk():
            if record.is_record and record in self.holders:
                yield from self._enclosing_columns(record, f"{record.name}.", (record,))
        for record in self.root.walk():
            if record in self.rows:
                yield from self._own_columns(record, "")

    def _enclosing_columns(
        self, node: NodePlan, prefix: str, way: tuple[NodePlan, ...]
    ) -> Iterator[tuple[str, NodePlan]]:
        for child in _selected_children(node):
            if child.is_item:
                yield prefix + child.name, child
            elif child in self.holders and not child.is_record and child not in way:
                yield from self._enclosing_columns(child, f"{prefix}{child.name}.", (*way, child))

    def _own_columns(self, node: NodePlan, prefix: str) -> Iterator[tuple[str, NodePlan]]:
        for child in _selected_children(node):
            if child in self.apart:
                continue
            if child.is_item or child.repeats or child.is_list or child.is_recursive:
                yield prefix + child.name, child
            else:
                yield from self._own_columns(child, f"{prefix}{child.name}.")

    def _ends_with_rows(self, node: NodePlan) -> bool:
        containers = [child for child in node.children if not child.is_item]  # Items are always read first.
        first, *later = containers[[child in self.holders or child in self.rows for child in containers].index(True) :]
        return self.apart.issuperset(later) and (first in self.apart or self._ends_with_rows(first))


def choose_rows(plan: Plan, name: str) -> ItemLayout:
    """Returns the layout for `rows=name`: the Records whose path ends so, and those Like them. Raises BadUsage."""
    records = [node for node in plan.root.walk() if node.is_record]
    wanted = "/" + name.strip().strip("/")
    named = [node for node in records if f"/{node.path}" == wanted]
    named = named or [node for node in records if f"/{node.path}".endswith(wanted)]
    named = named or [node for node in records if f"/{node.path}".casefold().endswith(wanted.casefold())]
    if not named:
        is_left_out = any(node.is_record and f"/{node.path}".endswith(wanted) for node in plan.nodes)
        cause = "is left out by select or where" if is_left_out else "is not a Record of the rule"
        choices = ", ".join(names_for_rows(plan, records))
        fix = f"Use one of: {choices}." if choices else "There is none to choose, so leave it out."
        raise BadUsage(f"rows={name} {cause}. {fix}")
    if not _are_alike(named):
        paths = ", ".join(node.path for node in named[:_MAX_CHOICES])
        raise BadUsage(f"rows={name} could be any of several Records. Use one of: {paths}.")
    return ItemLayout(plan, _with_likes(named, records))


def names_for_rows(plan: Plan, records: Iterable[NodePlan]) -> list[str]:
    """Returns what to write after `rows=` for each Record: its name or, if another has that too, its path."""
    everything = [node for node in plan.root.walk() if node.is_record]
    namesakes = {node: [other for other in everything if other.name == node.name] for node in records}
    names = dict.fromkeys(node.name if _are_alike(others) else node.path for node, others in namesakes.items())
    return list(names)[:_MAX_CHOICES]


def _are_alike(records: list[NodePlan]) -> bool:
    """Whether the Records come from one declaration in the rule."""
    origins = [{id(each) for each in (record.node, *record.likes)} for record in records]
    return bool(set.intersection(*origins))


def _with_likes(named: list[NodePlan], records: list[NodePlan]) -> Iterator[NodePlan]:
    declared = {id(record.node) for record in named}
    for record in records:
        if record in named or any(id(like) in declared for like in record.likes):
            yield record


def _selected_children(node: NodePlan) -> Iterator[NodePlan]:
    return (child for child in node.children if child.name not in node.unselected)
