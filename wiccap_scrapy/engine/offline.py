"""Runs a plan in memory, with no crawl, over pages that the caller supplies."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count

from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.step import Observer, step
from wiccap_scrapy.engine.work import NoPage, Outcome, Row, Task
from wiccap_scrapy.page.page import Page


class OfflineRun:
    """The caller loops over `tasks()` and settles each with its page. A task that it skips leads no further."""

    def __init__(
        self, plan: Plan, start_url: str | None = None, observer: Observer | None = None, breadth_first: bool = False
    ) -> None:
        self.plan = plan
        self.rows: list[Row] = []
        self._observer = observer
        self._breadth_first = breadth_first
        self._visited: set[str] = set()
        self._waiting: list[tuple[bytes, int, Task]] = []
        self._arrivals = count()
        self.add(plan.first_task()._replace(fetch=plan.start._replace(url=start_url or plan.start.url)))

    def add(self, task: Task) -> None:
        heappush(self._waiting, (b"" if self._breadth_first else task.address, next(self._arrivals), task))

    def tasks(self) -> Iterator[Task]:
        """Yields the waiting tasks, those added meanwhile too, in the site's order or breadth first."""
        while self._waiting:
            yield heappop(self._waiting)[-1]

    def settle(self, task: Task, page: Page | NoPage) -> Outcome:
        """Takes one step, keeps its rows, and adds the tasks that it found."""
        outcome = step(self.plan, task, page, self._visited, self._observer)
        self.rows += outcome.rows
        self._visited.update(outcome.visits)
        for child in outcome.tasks:
            self.add(child)
        return outcome
