"""A whole run of a rule, in memory, over answers that the caller supplies."""

from collections.abc import Callable
from typing import Any

from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.engine.work import PART_BYTES, Fetch, NoPage, Row, Task
from wiccap_scrapy.output.assembler import Assembler
from wiccap_scrapy.output.tally import Tally
from wiccap_scrapy.recording.model import Source

# Two keys that each object of a located tree has beside its data. No name in a rule can be a number.
PAGE_URL, ITEM_URLS = 0, 1


class Walk:
    def __init__(self, plan: Plan, start: Fetch) -> None:
        self.plan = plan
        self._first = plan.first_task()._replace(fetch=start)
        self._rows: list[Row] = []
        self._visits: set[str] = set()
        self._left_out: set[int] = set()
        self._item_urls: dict[bytes, dict[str, str]] = {}

    def run(self, answer: Callable[[list[Task]], list[Source | NoPage | None]]) -> tuple[Any, Tally]:
        """Gives the located tree. `answer` sees all waiting tasks in the site's order, and puts one off with None."""
        waiting = [self._first]
        while waiting:
            tasks, waiting = sorted(waiting, key=lambda task: task.address), []
            for task, given in zip(tasks, answer(tasks), strict=True):
                waiting += [task] if given is None else self._settle(task, given)
        assembler = _LocatingAssembler(self.plan, self._item_urls)
        for item in assembler.feed(sorted(self._rows, key=lambda row: row.address)):
            assembler.place(item["_path"], item)
        for item in assembler.close_before(None):
            assembler.place(item["_path"], item)
        for node in self._left_out:
            assembler.tally.skip(self.plan.nodes[node])  # It may match on the pages that we don't have.
        return assembler.tree(), assembler.tally

    def _settle(self, task: Task, given: Source | NoPage) -> list[Task]:
        outcome = step(self.plan, task, given.page() if isinstance(given, Source) else given, self._visits)
        self._rows += outcome.rows
        self._visits.update(outcome.visits)
        for slot in task.slots:
            if given == NoPage():
                self._left_out.add(slot.node)
            if (node := self.plan.nodes[slot.node]).is_item:
                # Below its object, an Item's address has a 0, its position, and one part for each link.
                owner = slot.address[: -(2 + slot.stage) * PART_BYTES]
                self._item_urls.setdefault(owner, {})[node.name] = getattr(given, "url", task.fetch.url)
        return outcome.tasks


def plain(located: Any) -> Any:
    if isinstance(located, dict):
        return {name: plain(value) for name, value in located.items() if isinstance(name, str)}
    return list(map(plain, located)) if isinstance(located, list) else located


class _LocatingAssembler(Assembler):
    def __init__(self, plan: Plan, item_urls: dict[bytes, dict[str, str]]) -> None:
        super().__init__(plan)
        self._item_urls = item_urls
        self._addresses: dict[Any, bytes] = {}

    def _begin(self, parent: Any, node: Any, row: Row) -> None:
        super()._begin(parent, node, row)
        self._addresses.setdefault(self._open[-1][1], row.address)

    def _render(self, branch: Any) -> Any:
        rendered = super()._render(branch)
        if branch.node.is_list or branch not in self._addresses:
            return rendered
        return rendered | {PAGE_URL: branch.url, ITEM_URLS: self._item_urls.get(self._addresses[branch], {})}
