"""Which parts of a rule a tree can speak for. Where it can't, absence means nothing."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.output.spool import SpooledList
from wiccap_scrapy.output.tally import Tally


@dataclass(frozen=True)
class Coverage:
    """What a tree is complete for, by node id. Ids are the same in a whole plan and in a selection from it."""

    selected: frozenset[int]
    short: frozenset[int] = frozenset()  # Lists that may have more members.
    failed: frozenset[int] = frozenset()  # Nodes with errors that the tree doesn't show.
    is_saved: bool = False  # The tree may be from another version of the rule, so an absent name was not read.


def of_run(plan: Plan, tally: Tally, tree: Any) -> Coverage:
    """The coverage of a run's tree. A pipeline may have dropped errors from it, but the tally has them all."""
    shown = Counter(error.get("node") for error in errors_in(tree)) if tally.error_count else Counter()
    failed = [
        plan.nodes[node] for node, count in tally.errors_by_node().items() if shown[plan.nodes[node].path] < count
    ]
    around = {above.id for node in failed for above in node.ancestors() if above.is_record}
    short = _short_lists(plan, (plan.nodes[node] for node in tally.cut_short)) | around
    return Coverage(_selected(plan), short, frozenset(node.id for node in failed))


def of_saved(plan: Plan, with_limits: bool, doubted: Container[str] = ()) -> Coverage:
    """The coverage of a saved tree. A list with MaxPages may be short, and so may those with a `doubted` path."""
    limited = (node for node in plan.nodes if node.node.max_pages or node.path in doubted)
    short = _short_lists(plan, limited) if with_limits else frozenset()
    return Coverage(_selected(plan), short, is_saved=True)


def errors_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield from own_errors(value)
    if isinstance(value, dict | list | SpooledList):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from errors_in(entry)


def own_errors(content: dict[str, Any]) -> list[dict[str, Any]]:
    errors = content.get("_errors") or []
    return [error if isinstance(error, dict) else {} for error in (errors if isinstance(errors, list) else [errors])]


def _selected(plan: Plan) -> frozenset[int]:
    return frozenset(node.id for node in plan.root.walk() if not (node.parent and node.name in node.parent.unselected))


def _short_lists(plan: Plan, cut: Iterable[NodePlan]) -> frozenset[int]:
    limited = [*cut, *(node for node in plan.nodes if len(node.stages) > 1 and node.loads_only_some)]
    queried = {node.id for node in plan.nodes if node.repeats and node.needs}
    return frozenset(queried.union(*map(_lists_on_page, limited)))


def _lists_on_page(node: NodePlan) -> set[int]:
    found = {node.id} if node.repeats else set()
    for child in node.children:
        if child.repeats:
            found.add(child.id)
        elif child.parent is node:
            found |= _lists_on_page(child)
    return found
