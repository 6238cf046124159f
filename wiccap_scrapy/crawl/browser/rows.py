"""Tells what a task's rule would read from a page, so that the browser can see whether its rows have changed."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.engine.work import Fetch, Task
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope

Rows = dict[NodePlan, list[tuple[str, ...]]]


def rows_on(plan: Plan, task: Task | None, page: Page) -> Rows:
    """Returns the rows of each repeating node that is tried on the page, each as its values and links."""
    columns: dict[NodePlan, dict[NodePlan, list[str]]] = defaultdict(lambda: defaultdict(list))

    def observe(node: NodePlan, _scope: Scope, found: Sequence[Any]) -> None:
        owner = next((each for each in (node, *node.ancestors()) if each.repeats), None)
        if owner is None or node.params is not None:  # A Value may hold the page's address, or the time.
            return
        values = [each.url if isinstance(each, Fetch) else str(each) for each in found if _is_value(each)]
        columns[owner][node] += values if node is owner else [" ".join(values)]

    if task:
        step(plan, task, page, observer=observe)
    return {owner: list(zip_longest(*each.values(), fillvalue="")) for owner, each in columns.items()}


def are_replaced(before: Rows, after: Rows) -> bool:
    """Whether a list has lost all its rows, and has no more than it had."""
    lists = ((rows, after.get(node, [])) for node, rows in before.items() if any(map(any, rows)))
    return any(len(new) <= len(old) and set(old).isdisjoint(new) for old, new in lists)


def _is_value(found: object) -> bool:
    return found is not None and not isinstance(found, Scope)
