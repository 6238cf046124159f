"""A whole run of a rule, in memory, over answers that the caller supplies."""

from collections.abc import Callable
from typing import Any

from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.engine.work import PART_BYTES, Fetch, NoPage, Row, Task
from wiccap_scrapy.monitor.recording.model import Source
from wiccap_scrapy.output.assembler import Assembler
from wiccap_scrapy.output.tally import Tally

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
        assembler = Assembler(self.plan, annotate=self._places)
        tree = assembler.build(self._rows)
        for node in self._left_out:
            assembler.tally.skip(self.plan.nodes[node])  # It may match on the pages that we don't have.
        return tree, assembler.tally

    def _places(self, address: bytes, url: str) -> dict[int, Any]:
        return {PAGE_URL: url, ITEM_URLS: self._item_urls.get(address, {})}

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
