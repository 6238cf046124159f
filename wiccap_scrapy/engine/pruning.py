"""Withdraws the links of the Records that one page shows can't satisfy the query."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import Row, RowKind, Slot


def conditions_met(node: NodePlan, content: Mapping[str, Any]) -> set[int]:
    """Returns the conditions that an object meets by its own Items, or by the Defaults of those that it lacks."""
    met: set[int] = set()
    for child in node.children:
        if child.tests:
            value = content.get(child.name, child.default)
            met.update(number for number, test in child.tests.items() if test(value))
        elif child.holds and not (child.repeats or child.is_recursive or child.name in content):
            met |= conditions_met(child, {})
    return met


@dataclass
class _Object:
    address: bytes
    node: NodePlan
    content: dict[str, Any]
    possible: set[int] = field(default_factory=set)
    slots: list[Slot] = field(default_factory=list)


def needless_slots(plan: Plan, rows: list[Row], slots: list[Slot]) -> set[Slot]:
    """Returns the links of the Records that can't satisfy the query.

    A condition stays possible while a link may still decide it, or if an error hides its value.
    """
    needless: set[Slot] = set()
    stack = [_Object(b"", plan.root, {})]  # Stands for all that was opened on earlier pages.

    def close() -> None:
        done = stack.pop()
        done.possible |= conditions_met(done.node, done.content)
        if done.node.needs <= done.possible:
            stack[-1].possible |= done.possible
            stack[-1].slots += done.slots
        else:
            needless.update(done.slots)

    entries: list[Row | Slot] = [*rows, *slots]
    for entry in sorted(entries, key=lambda entry: entry.address):
        while not entry.address.startswith(stack[-1].address):
            close()
        node = plan.nodes[entry.node]
        if isinstance(entry, Slot):
            stack[-1].slots.append(entry)
            stack[-1].possible |= node.holds
        elif entry.kind == RowKind.OPEN:
            if not node.is_record:  # An empty Record is dropped later, and then its Defaults count.
                stack[-1].content[node.name] = None
            stack.append(_Object(entry.address, node, dict(entry.data[1])))
        elif entry.kind in (RowKind.ERROR, RowKind.UNKNOWN):
            stack[-1].possible |= node.holds
    while len(stack) > 1:
        close()
    return needless
