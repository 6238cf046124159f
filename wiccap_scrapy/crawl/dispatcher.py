"""Sends a sink's tasks as requests, behind the login, and gives each task exactly one answer."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from scrapy import Request
from scrapy.settings import BaseSettings

from wiccap_scrapy.crawl.browser.notes import Notes
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.login import LoginFlow, LoginGate
from wiccap_scrapy.crawl.requests import Translator
from wiccap_scrapy.crawl.sessions import Sessions
from wiccap_scrapy.engine.work import Fetch, NoPage, Task
from wiccap_scrapy.journal.protocol import AnyJournal
from wiccap_scrapy.output.branch import Item
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import Code, Problem

_LOGIN = "login"  # The key of a step of the login. Any other task's key is its address.
_NO_WAY = NoPage('The page lies behind a link with Session="Own", and can only be reached by following that link.')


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


@dataclass
class _Turn:
    """A task of an own session, which runs alone, with what is to be fetched again before it."""

    task: Task
    retries: int
    way: deque[Fetch] = field(default_factory=deque)
    is_on_the_way: bool = False
    needs_way_to_retry: bool = False


class Dispatcher:
    def __init__(self, job: Job, settings: BaseSettings, sink: Sink, journal: AnyJournal | None = None) -> None:
        self.job = job
        self.sink = sink
        self.sessions = Sessions()
        self.sessions.holds_token = lambda text: job.secrets.without_token(text) != text
        self._journal = journal if journal and journal.keeps_sessions else None
        self._turn: _Turn | None = None
        self._max_retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        self._retried_statuses = {None, *map(int, settings.getlist("RETRY_HTTP_CODES"))}
        login = LoginFlow(job) if job.plan.login else None
        self.gate = LoginGate(login) if login else None
        self.translator = Translator(job, settings, login.is_logged_out if login else None)
        self.outstanding: dict[str, Task] = {}
        # Enough to keep the downloader busy. More would only widen the frontier.
        self.max_outstanding = 2 * settings.getint("CONCURRENT_REQUESTS") or 256
        self.set_aside = 0  # Outstanding requests that wait for a paused host, and leave their room to others.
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
                request = self._request(task, key, priority=-(self._sent // self.max_outstanding))
                if isinstance(request, NoPage):
                    self.receive(key, request)
                else:
                    yield request

    def _request(self, task: Task, key: str, priority: int) -> Request | NoPage:
        if task.fetch.session:
            return self._request_in_session(task, key, priority)
        if key != _LOGIN:
            self.sessions.enter(task.fetch)
        return self.translator.request(task, key, priority)

    def _request_in_session(self, task: Task, key: str, priority: int) -> Request | NoPage:
        """Returns the task's request, or first those that bring the site back to where its link was found."""
        turn = self._turn = self._turn or _Turn(task, self._max_retries)
        if not turn.is_on_the_way:
            moves_on = self.sessions.moves_on(task)
            if moves_on and not self.pages:  # The process that had it before may have asked already.
                self.sessions.lose()
            if (way := self.sessions.way_back(task)) is None:
                return _NO_WAY
            turn.way, turn.needs_way_to_retry = deque(way), moves_on or bool(way)
        turn.is_on_the_way = bool(turn.way)
        fetch = turn.way.popleft() if turn.way else task.fetch
        jar = self.sessions.enter(fetch)
        slots = () if turn.is_on_the_way else task.slots  # Their Expect is not for the pages on the way.
        request = self.translator.request(task._replace(fetch=fetch, slots=slots), key, priority)
        if isinstance(request, Request):
            request.meta.update(cookiejar=jar, dont_cache=True, dont_retry=turn.needs_way_to_retry)
        return request

    def _answer_in_session(self, turn: _Turn, page: Page | NoPage) -> Page | NoPage | None:
        """Returns the task's answer, or None if its turn goes on."""
        is_logged_out = self.gate is not None and self.gate.is_logged_out(page)
        if isinstance(page, Page) and turn.is_on_the_way and not is_logged_out:
            return None
        if isinstance(page, NoPage) and turn.needs_way_to_retry and not is_logged_out:
            is_retried = page.status in self._retried_statuses and turn.retries > 0
            if is_retried or turn.is_on_the_way:
                self.sessions.lose()
            if is_retried:
                self._turn = _Turn(turn.task, turn.retries - 1)
                return None
            if turn.is_on_the_way:
                page = NoPage(f"The way to this page had to be fetched again, and failed: {page.reason}")
        self._turn = None
        return page

    def receive(self, key: str | None, page: Page | NoPage, notes: Notes | None = None) -> None:
        """Gives an outstanding task its answer. Every page and every failed fetch comes through here."""
        task = None if key is None else self.outstanding.pop(key, None)
        if task is None or self.stopped_because:
            return
        if isinstance(page, Page):
            self.pages += 1
        if self.gate and key == _LOGIN:
            self._advance_login(self.gate, task, page, notes)
            return
        answer = self._answer_in_session(self._turn, page) if self._turn else page
        if answer and self.gate:
            answer = self.gate.admit(task, answer)
        if answer:
            if self._journal:
                self._journal.store_sessions(self.sessions.changes())
            self.sink.settle(task, answer, notes)

    def give_up_outstanding(self) -> None:
        """Fails the tasks that have had no callback. Call it when Scrapy is idle, as then none will come."""
        for key, task in list(self.outstanding.items()):
            self.receive(key, self.translator.dropped(task))

    def _next_tasks(self) -> list[Task]:
        if self._turn:
            return [] if self.outstanding else [self._turn.task]
        gate = self.gate
        if self._journal and (news := self._journal.session_news):
            for key in self.sessions.adopt(news):
                del news[key]
            if gate:
                gate.expect_session()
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
        room = self.max_outstanding + self.set_aside - busy
        # Several at a time cost less than one for each response, and the downloader still has a queue.
        if 4 * room < self.max_outstanding:
            return []
        taken = self.sink.take(min(room, self.tasks_left))
        self.tasks_left -= len(taken)
        return taken

    def _advance_login(self, gate: LoginGate, task: Task, page: Page | NoPage, notes: Notes | None) -> None:
        warnings = list(notes.warnings) if notes else []
        gate.advance(page, warnings.append)
        self.sessions.lose()
        if gate.is_renewing and self._journal:
            self.sessions.keep_login_apart()
        rule, failure = self.job.plan.rule, None
        if gate.failure and rule.login:
            failure = Problem(Code.LOGIN_FAILED, f"{rule.origin}, line {rule.login.layout.line}: {gate.failure}")
        self.sink.note_login(task.fetch.url, warnings, failure)
