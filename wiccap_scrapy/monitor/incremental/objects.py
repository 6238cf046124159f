"""One page's rows and links, nested as the objects that they belong to."""

from bisect import bisect_right
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import Fetch, Outcome, Row, RowKind, Slot, Task


class FoundLink(NamedTuple):
    fetch: Fetch
    slot: Slot

    @property
    def address(self) -> bytes:
        return self.slot.address


@dataclass
class PageObject:
    """A Section, Region or Record. The outermost stands for a slot that the page was fetched for."""

    address: bytes
    node: NodePlan
    values: dict[str, Any] = field(default_factory=dict)
    inner: list["PageObject"] = field(default_factory=list)
    links: list[FoundLink] = field(default_factory=list)

    def parts(self, apart: Container[int]) -> Iterator["PageObject"]:
        """Yields it and the objects in it, but for those of the nodes that are `apart`."""
        yield self
        for each in self.inner:
            if each.node.id not in apart:
                yield from each.parts(apart)

    def value(self, item: NodePlan) -> Any:
        holder = next((each for each in self.parts(()) if item in each.node.children), None)
        return holder.values.get(item.name, item.default) if holder else None

    @property
    def is_empty(self) -> bool:
        return not any(each.links or each.values.keys() - each.node.incidental for each in self.parts(()))


def objects_of(plan: Plan, task: Task, outcome: Outcome) -> list[PageObject]:
    """Returns an object for each of the task's slots."""
    tops = [PageObject(slot.address, plan.nodes[slot.node]) for slot in task.slots]
    starts = [top.address for top in tops]
    entries: list[Row | FoundLink] = [row for row in outcome.rows if row.kind == RowKind.OPEN]
    entries += [FoundLink(child.fetch, slot) for child in outcome.tasks for slot in child.slots]
    opened: list[PageObject] = []
    for entry in sorted(entries, key=lambda entry: entry.address):
        while opened and not entry.address.startswith(opened[-1].address):
            opened.pop()
        parent = opened[-1] if opened else tops[bisect_right(starts, entry.address) - 1]
        if isinstance(entry, FoundLink):
            parent.links.append(entry)
        else:
            opened.append(PageObject(entry.address, plan.nodes[entry.node], entry.data[1]))
            parent.inner.append(opened[-1])
    return tops
