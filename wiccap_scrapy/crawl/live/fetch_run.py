"""A run whose tasks come from a caller, and whose pages go back to it unread."""

from collections import deque
from concurrent.futures import Future
from itertools import count
from typing import NamedTuple

from scrapy.settings import BaseSettings

from wiccap_scrapy.crawl.browser.notes import Notes
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.run import Run, logger
from wiccap_scrapy.engine.work import Fetch, NoPage, Outcome, Slot, Task, below
from wiccap_scrapy.output.summary import printable
from wiccap_scrapy.page.page import Page

_NO_BROWSER = NoPage('The page is to be rendered, but no link of the rule has Render="True", so there is no browser.')


class Order(NamedTuple):
    fetch: Fetch
    answer: Future[Page | NoPage]


class _Queue:
    """The part of a journal that hands out tasks."""

    def __init__(self) -> None:
        self.unsent: deque[Task] = deque()
        self.answers: dict[bytes, Future[Page | NoPage]] = {}

    @property
    def pending(self) -> int:
        return len(self.answers)

    def take(self, limit: int) -> list[Task]:
        return [self.unsent.popleft() for _ in range(min(limit, len(self.unsent)))]


class FetchRun(Run):
    def __init__(self, job: Job, settings: BaseSettings) -> None:
        settings.set("JOBDIR", None, settings.maxpriority())
        super().__init__(job, settings)
        self.close()  # Nothing is kept, so the journal and the spool are not needed.
        self._queue = _Queue()
        self.journal = self._queue  # type: ignore[assignment]
        self._numbers = count()

    def accept(self, orders: list[Order]) -> None:
        tasks = [Task(order.fetch, (Slot(below(b"", next(self._numbers)), 0, 0),)) for order in orders]
        # A link that echoes a secret is held to that secret's hosts.
        for task, order in zip(self.job.secrets.conceal(Outcome(tasks=tasks)).tasks, orders, strict=True):
            if task.fetch.rendering and not self.job.browser:
                order.answer.set_result(_NO_BROWSER)
            else:
                self._queue.answers[task.address] = order.answer
                self._queue.unsent.append(task)

    def has_items_waiting(self) -> bool:
        return False

    def _settle(self, task: Task, page: Page | NoPage, notes: Notes | None = None) -> None:
        if notes and isinstance(page, Page):
            for warning in notes.warnings:
                logger.warning("%s : %s", printable(page.url), printable(warning.message))
            page = NoPage(notes.errors[0]) if notes.errors else page
        if isinstance(page, Page):
            page.inputs = {name: list(values) for name, values in task.fetch.inputs}
        else:
            self.errors += 1
            page = NoPage(page.reason and self.job.secrets.mask(page.reason), page.status, page.code)
        if not (answer := self._queue.answers.pop(task.address)).done():
            answer.set_result(page)
