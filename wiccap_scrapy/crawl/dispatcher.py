"""Sends a sink's tasks as requests, behind the login, and gives each task exactly one answer."""

import sys
from collections.abc import Iterable, Iterator
from typing import Protocol

from scrapy import Request
from scrapy.settings import BaseSettings

from wiccap_scrapy.crawl.browser.notes import Notes
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.login import LoginFlow, LoginGate
from wiccap_scrapy.crawl.requests import Translator
from wiccap_scrapy.engine.work import NoPage, Task
from wiccap_scrapy.output.assembler import Item
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import Code, Problem

_LOGIN = "login"  # The key of a step of the login. Any other task's key is its address.


class Sink(Protocol):
    """Where tasks come from and their pages go: a run, a cluster's worker, or a fetcher's callers."""

    def take(self, count: int) -> list[Task]:
        """Hands out up to `count` tasks."""

    def settle(self, task: Task, page: Page | NoPage, notes: Notes | None = None) -> None:
        """Ends a task with its answer, and with what the browser noticed."""

    def note_login(self, url: str, warnings: list[Problem], failure: Problem | None) -> None:
        """Hears how a step of the login went."""

    def abandon(self, tasks: list[Task], reason: str) -> None:
        """Fails these tasks and all that wait, after the login has failed."""
        while tasks := tasks or self.take(1):
            self.settle(tasks.pop(), NoPage(reason, code=Code.LOGIN_FAILED))

    def finished_items(self) -> Iterable[Item]:
        """Yields the items that no unsettled task can change."""
        return ()

    def needs_login(self) -> bool:
        return True


class Dispatcher:
    def __init__(self, job: Job, settings: BaseSettings, sink: Sink) -> None:
        self.job = job
        self.sink = sink
        self.translator = Translator(job, settings)
        self.gate = LoginGate(LoginFlow(job)) if job.plan.login else None
        self.outstanding: dict[str, Task] = {}
        # Enough to keep the downloader busy. More would only widen the frontier.
        self.max_outstanding = 2 * settings.getint("CONCURRENT_REQUESTS") or 256
        self.tasks_left = sys.maxsize  # The wizard's test crawl has a limit.
        self.stopped_because: str | None = None  # Once it is set, nothing is sent or settled.
        self._sent = self.pages = 0

    def requests(self) -> Iterator[Request]:
        """Yields a request for each task that there is room for."""
        while not self.stopped_because and (tasks := self._next_tasks()):
            keyed = {task.address.hex() if task.slots else _LOGIN: task for task in tasks}
            self.outstanding |= keyed
            for key, task in keyed.items():
                self._sent += 1
                request = self.translator.request(task, key, priority=-(self._sent // self.max_outstanding))
                if isinstance(request, NoPage):
                    self.receive(key, request)
                else:
                    yield request

    def receive(self, key: str | None, page: Page | NoPage, notes: Notes | None = None) -> None:
        """Gives an outstanding task its answer. Every page and every failed fetch comes through here."""
        task = None if key is None else self.outstanding.pop(key, None)
        if task is None or self.stopped_because:
            return
        if isinstance(page, Page):
            self.pages += 1
        if self.gate is None:
            self.sink.settle(task, page, notes)
        elif key == _LOGIN:
            self._advance_login(self.gate, task, page, notes)
        elif admitted := self.gate.admit(task, page):
            self.sink.settle(task, admitted, notes)

    def give_up_outstanding(self) -> None:
        """Fails the tasks that have had no callback. Call it when Scrapy is idle, as then none will come."""
        for key, task in list(self.outstanding.items()):
            self.receive(key, self.translator.dropped(task))

    def _next_tasks(self) -> list[Task]:
        gate = self.gate
        if gate is None:
            return self._take(len(self.outstanding))
        if not self.sink.needs_login():
            return []
        if gate.is_closed:
            # A late answer to an old request could undo a new login's cookie, so those are waited for.
            return [] if self.outstanding else [gate.next_task()]
        held = gate.release()
        if gate.failure:
            self.sink.abandon(held, gate.failure)
            return []
        return held + self._take(len(self.outstanding) + len(held))

    def _take(self, busy: int) -> list[Task]:
        room = self.max_outstanding - busy
        # Several at a time cost less than one for each response, and the downloader still has a queue.
        if 4 * room < self.max_outstanding:
            return []
        taken = self.sink.take(min(room, self.tasks_left))
        self.tasks_left -= len(taken)
        return taken

    def _advance_login(self, gate: LoginGate, task: Task, page: Page | NoPage, notes: Notes | None) -> None:
        warnings = list(notes.warnings) if notes else []
        gate.advance(page, warnings.append)
        rule, failure = self.job.plan.rule, None
        if gate.failure and rule.login:
            failure = Problem(Code.LOGIN_FAILED, f"{rule.origin}, line {rule.login.layout.line}: {gate.failure}")
        self.sink.note_login(task.fetch.url, warnings, failure)
