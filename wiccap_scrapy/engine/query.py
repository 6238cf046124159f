"""Binds a query to the nodes of a plan, and cuts off the branches that can't satisfy it."""

from collections.abc import Iterable

from wiccap_scrapy.engine.conditions import Condition, compile_test, parse_query
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.problems import Code
from wiccap_scrapy.rule.errors import RuleProblems, suggest


def bind_query(root: NodePlan, where: str, problems: RuleProblems) -> tuple[Condition, ...]:
    try:
        conditions = parse_query(where)
        _Binder(root).bind(conditions)
    except ValueError as error:
        problems.error(0, f"where: {error}", Code.INVALID_ARGUMENT)
        return ()
    return conditions


class _Binder:
    def __init__(self, root: NodePlan) -> None:
        self.nodes = list(root.walk())
        self.parents: dict[NodePlan, list[NodePlan]] = {node: [] for node in self.nodes}  # Several, with recursion.
        for node in self.nodes:
            for child in node.children:
                self.parents.setdefault(child, []).append(node)

    def bind(self, conditions: tuple[Condition, ...]) -> None:
        for number, condition in enumerate(conditions):
            self._attach(number, condition)
        everything = frozenset(range(len(conditions)))
        outermost = [node for node in self.nodes if node.node.repetitive and not _records_around(node)]
        answers = [record for record in outermost if record.holds == everything]
        if not answers:
            names = " and ".join(dict.fromkeys(condition.name for condition in conditions))
            raise ValueError(f"No Record has {names} together. Run one query for each list.")
        self._check_recursion()
        for node in self.nodes:
            if node in outermost:
                node.needs = everything
            elif _decides(node):
                node.needs = node.holds
        self._keep_branches(self._with_holders(answers))

    def _attach(self, number: int, condition: Condition) -> None:
        """Puts a condition's test on its Items, and notes it on each node above them."""
        items = self._items_named(condition)
        for item in items:
            item.tests[number] = compile_test(condition, item.node.convert_to)
        for node in self._with_holders(items):
            node.holds |= {number}

    def _keep_branches(self, kept: set[NodePlan]) -> None:
        for node in self.nodes:
            if not node.node.repetitive and not _records_around(node):
                # The other Records of a paged list are still read, as they tell a page from an empty one.
                node.children = [
                    child
                    for child in node.children
                    if child in kept or child.is_item or (node.next_link and child.repeats)
                ]

    def _with_holders(self, nodes: Iterable[NodePlan]) -> set[NodePlan]:
        waiting = list(nodes)
        found = set(waiting)
        while waiting:
            new = set(self.parents[waiting.pop()]) - found
            found |= new
            waiting += new
        return found

    def _items_named(self, condition: Condition) -> list[NodePlan]:
        """Returns the Item that the condition names, or its copies if its Record stands in several Sections."""
        name = condition.name
        wanted = _dotted(f"/{name}")
        named = [node for node in self.nodes if _dotted(f"/{node.path}").casefold().endswith(wanted.casefold())]
        items = [node for node in named if self._is_item_of_a_record(node)]
        items = [item for item in items if _dotted(f"/{item.path}").endswith(wanted)] or items
        items = [item for item in items if _dotted(f"/{item.path}") == wanted] or items
        if not items:
            raise ValueError(self._why_not(condition, named))
        kinds = {_from_its_record(item): item for item in items}
        if len(kinds) > 1:
            names = (item.path if any(k.endswith(f".{kind}") for k in kinds) else kind for kind, item in kinds.items())
            raise ValueError(f"{name} could be any of several Items. Write one of: {', '.join(names)}.")
        return items

    def _is_item_of_a_record(self, node: NodePlan) -> bool:
        return node.is_item and any(holder.node.repetitive for holder in self._with_holders([node]))

    def _why_not(self, condition: Condition, named: list[NodePlan]) -> str:
        name, value = condition.name, condition.value.casefold()
        items = [node for node in self.nodes if self._is_item_of_a_record(node)]
        cause = f"{name} is not an Item of a repeating Record."
        for node in self.nodes[1:]:
            if node.node.kind == "Section" and node.name.casefold() == value:
                return f"{cause} {node.name} is a Section, so use -a 'select={node.path.partition('/')[2]}'."
        if named or not items:
            return f"{cause} A query filters Records by their Items. To choose Sections, use select."
        is_path = "." in _dotted(name)
        options = (_from_its_record(item) if is_path else item.name for item in items)
        return f"No Record has an Item {name}. {suggest(name, options)}"

    def _check_recursion(self) -> None:
        """Refuses conditions on two levels of a recursive Record, which would bring extra lists into the answer."""
        for item in (node for node in self.nodes if node.tests):
            for outer in _records_around(item)[1:]:
                own = [each for each in outer.walk() if each.tests and _records_around(each)[0] is outer]
                if outer.in_cycle and own:
                    raise ValueError(
                        f"{outer.name} is recursive, so a condition on its {own[0].name} can't be joined with one on "
                        f"the {item.name} of a Record inside it. Keep one of them."
                    )


def _decides(node: NodePlan) -> bool:
    """Whether a Record is lost if this one object of it fails a condition that it holds."""
    if node.node.repetitive:
        return True
    has_many_pages = node.node.kind == "Region" and (
        node.next_link or any(stage.link and stage.link.link.form for stage in node.stages)
    )
    if node.is_item or has_many_pages:
        return False
    for above in (node, *node.ancestors()):
        if above.in_cycle or above.node.repetitive:
            return not above.in_cycle
    return False


def _records_around(node: NodePlan) -> list[NodePlan]:
    return [above for above in node.ancestors() if above.node.repetitive]


def _from_its_record(item: NodePlan) -> str:
    top = (_records_around(item) or [item])[-1]
    return _dotted(item.path[len(top.path) - len(top.name) :])


def _dotted(path: str) -> str:
    return path.replace("/", ".")
