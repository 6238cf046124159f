"""Pages on demand, for tools that decide what to fetch as they go. Scrapy fetches them, as it would in a run."""

import asyncio
import os
import signal
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count, islice
from threading import Thread
from typing import Any, Self, TypeVar
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings, Settings
from scrapy.utils.reactor import is_reactor_installed
from twisted.python.failure import Failure

from wiccap_scrapy.crawl._compat import call_parse, wake
from wiccap_scrapy.crawl.browser.notes import WATCH, WATCH_CLICK, WATCH_SCROLL, Notes
from wiccap_scrapy.crawl.config import Config, check_scrapy_settings
from wiccap_scrapy.crawl.defaults import LOG_LEVEL
from wiccap_scrapy.crawl.dispatcher import Dispatcher, Sink
from wiccap_scrapy.crawl.job import Job, browser_for
from wiccap_scrapy.crawl.run import logger
from wiccap_scrapy.crawl.spider import DispatchingSpider, WdmSpider, dispatcher_of
from wiccap_scrapy.engine.boundary import Boundary
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import Fetch, NoPage, Outcome, Rendering, Slot, Task, below
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.secrets import Secrets
from wiccap_scrapy.fetch.source import Snapshot
from wiccap_scrapy.journal.protocol import Turns
from wiccap_scrapy.output.summary import printable
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import Code, Problem
from wiccap_scrapy.rule.model import Action

T = TypeVar("T")
_Answer = Future[Page | NoPage]

_NO_BROWSER = NoPage('The page is to be rendered, but no link of the rule has Render="True", so there is no browser.')


@dataclass(frozen=True)
class MovingBoundary(Boundary):
    """Its hosts change with no restart, which would lose the site's cookies."""

    current: set[str] = field(default_factory=set)

    def refusal(self, url: str, referer: str | None = None) -> str | None:
        return Boundary(frozenset(self.hosts | self.current), advice=self.advice).refusal(url, referer)


class Fetcher:
    """A page source for any thread but Scrapy's. A page comes as the site sent it, with no secret masked."""

    crawler: Crawler
    _loop: asyncio.AbstractEventLoop

    def __init__(self, job: Job) -> None:
        self.job = job
        self.failures: list[Problem] = []
        self.ending = NoPage()  # The answer once it is closed. With no reason, the user stopped it.
        self._closed: Future[Any] = Future()
        self._orders = _Orders(job, self.failures)

    def fetch(self, fetches: Sequence[Fetch]) -> list[Page | NoPage]:
        """Fetches them side by side, and blocks until it has an answer for each, in their order."""
        return self.answer([Task(fetch, (Slot(b"", 0, 0),)) for fetch in fetches])

    def answer(self, tasks: Sequence[Task]) -> list[Page | NoPage]:
        """Fetches the pages of the plan's own tasks, and holds each to what the rule expects of it."""
        answers: list[_Answer] = [Future() for _ in tasks]
        self._soon(self._accept, tasks, answers)
        return [self._wait_for(answer) for answer in answers]

    def watch(self, fetches: Sequence[Fetch], action: Action | None = None) -> list[list[Snapshot] | NoPage]:
        """Renders the pages. Each gives a snapshot once it has loaded, and one each time that the action is done."""
        steps: list[tuple[str, str | None, None]] = [(WATCH, None, None)]
        if action:
            kind = WATCH_SCROLL if action.kind == "Scroll" else WATCH_CLICK
            steps += [(kind, action.css, None)] * (action.max_times or 1)
        pages = self.fetch([fetch._replace(rendering=Rendering(None, tuple(steps))) for fetch in fetches])
        taken = self._orders.snapshots
        return [page if isinstance(page, NoPage) else taken.get(page) or [Snapshot(page)] for page in pages]

    def log_in(self) -> Page | NoPage:
        """Makes the first login, with no page to fetch after it. Returns the site's last answer, or why it failed."""
        gate, ended = dispatcher_of(self.crawler).gate, _Answer()
        assert gate

        def note_step() -> None:
            if gate.failure:
                ended.set_result(NoPage(self.job.secrets.mask(gate.failure), code=Code.LOGIN_FAILED))
            elif not gate.is_closed:
                ended.set_result(gate.answer)
            self._orders.on_login_step = None if ended.done() else note_step

        self._soon(note_step)
        self._soon(self._accept, [], [])
        return self._wait_for(ended)

    def forget(self) -> None:
        """Drops all cookies and storage, before any later fetch is sent."""
        sessions = dispatcher_of(self.crawler).sessions
        self._soon(sessions.find_jars().clear)
        self._soon(sessions.storages.clear)

    def allow(self, host: str) -> None:
        """Lets pages be fetched from this host too. The plan must have a MovingBoundary."""
        assert isinstance(self.job.plan.boundary, MovingBoundary)
        self.job.plan.boundary.current.add(host)

    def download(self, request: Request) -> Response:
        """Downloads what is not a page. It passes the downloader middlewares, and raises what they raise."""
        return asyncio.run_coroutine_threadsafe(self.crawler.engine.download_async(request), self._loop).result()

    def _soon(self, action: Callable[..., None], *arguments: object) -> None:
        """Calls it in Scrapy's thread."""
        with suppress(RuntimeError):  # The loop is closed.
            self._loop.call_soon_threadsafe(action, *arguments)

    def _accept(self, tasks: Sequence[Task], answers: list[_Answer]) -> None:
        if self.crawler.spider and not self._closed.done():
            self._orders.accept(tasks, answers)
            call_parse(self.crawler.spider)

    def _wait_for(self, answer: _Answer) -> Page | NoPage:
        wait([answer, self._closed], return_when=FIRST_COMPLETED)
        if answer.done():
            return answer.result()
        if not self.ending.reason:
            raise KeyboardInterrupt
        return self.ending

    def _close(self, reason: str | None) -> None:
        self.ending = NoPage(reason and self.job.secrets.mask(reason))
        if not self._closed.done():
            self._closed.set_result(None)


def with_fetcher(plan: Plan, work: Callable[[Fetcher], T], settings: Mapping[str, Any] | None = None) -> T:
    """Runs Scrapy in this thread, the main one, and `work` in another. Gives what `work` returns or raises.

    `plan` gives the allowed hosts, the Login, the secrets and the browser. Ctrl-C raises KeyboardInterrupt, here and
    in `fetch`. Twisted can't be restarted, so a process calls this once and makes all its rounds inside `work`.
    """
    if is_reactor_installed():
        raise RuntimeError("Scrapy has already run in this process. Do all the fetching inside one with_fetcher.")
    chosen = Settings()
    chosen.set("LOG_LEVEL", LOG_LEVEL, "addon")  # Scrapy logs its banner before it asks the spider for settings.
    chosen.setdict(dict(settings or {}), "cmdline")
    check_scrapy_settings(chosen)
    config = Config.from_settings(chosen)
    fetcher = Fetcher(Job(plan, config, Secrets(plan, os.environ, config.secret_hosts), browser_for(plan, chosen)))
    result: Future[T] = Future()

    def run_work() -> None:
        try:
            result.set_result(work(fetcher))
        except BaseException as error:
            result.set_exception(error)

    worker = Thread(target=run_work, name="wiccap-work", daemon=True)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    process = AsyncCrawlerProcess(chosen)
    crawler = process.create_crawler(_FetchSpider)
    crawling = process.crawl(crawler, fetcher=fetcher, worker=worker, result=result)
    try:
        process.start()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if is_stopped := getattr(crawler.spider, "is_stopped", True):
            fetcher._close(None)
    if crawling.done() and not crawling.cancelled() and (error := crawling.exception()):
        raise BadUsage(f"Scrapy could not start: {type(error).__name__}: {error}. Check the settings.") from error
    if is_stopped or worker.ident is None:
        raise KeyboardInterrupt
    return result.result()


class _Orders(Sink):
    """Takes its tasks from the fetcher's callers, and gives them the pages unread."""

    def __init__(self, job: Job, failures: list[Problem]) -> None:
        self._job = job
        self._failures = failures
        self._unsent: deque[Task] = deque()
        self._answers: dict[bytes, _Answer] = {}
        self._numbers = count()
        self._turns = Turns()
        self.on_login_step: Callable[[], None] | None = None
        self.snapshots: WeakKeyDictionary[Page, list[Snapshot]] = WeakKeyDictionary()

    def accept(self, wanted: Sequence[Task], answers: list[_Answer]) -> None:
        tasks = []
        for task in wanted:
            address = below(b"", next(self._numbers))
            tasks.append(task._replace(slots=tuple(slot._replace(address=address) for slot in task.slots)))
        # A link that echoes a secret is held to that secret's hosts.
        for task, answer in zip(self._job.secrets.conceal(Outcome(tasks=tasks)).tasks, answers, strict=True):
            if task.fetch.rendering and not self._job.browser:
                answer.set_result(_NO_BROWSER)
            else:
                self._answers[task.address] = answer
                self._unsent.append(task)

    def take(self, count: int) -> list[Task]:
        return [self._unsent.popleft() for _ in self._turns.begin(list(islice(self._unsent, count)))]

    def settle(self, task: Task, page: Page | NoPage, notes: Notes | None = None) -> None:
        if notes and isinstance(page, Page):
            self.snapshots[page] = notes.snapshots
            for warning in notes.warnings:
                logger.warning("%s : %s", printable(page.url), printable(warning.message))
            page = NoPage(notes.errors[0], code=Code.BROWSER_ACTION_FAILED) if notes.errors else page
        if isinstance(page, Page):
            page.inputs = {name: list(values) for name, values in task.fetch.inputs}
        else:
            page = replace(page, reason=page.reason and self._job.secrets.mask(page.reason))
        self._turns.end()
        self._answers.pop(task.address).set_result(page)

    def note_login(self, url: str, warnings: list[Problem], failure: Problem | None) -> None:
        if failure:
            self._failures.append(failure)
        if self.on_login_step:
            self.on_login_step()

    def needs_login(self) -> bool:
        """Not before the first order, as that may be what allows the login's host."""
        return bool(self._answers or self.on_login_step)


class _FetchSpider(DispatchingSpider):
    """Starts the caller's work, and stays open until that has its result."""

    name = WdmSpider.name  # The HTTP cache is kept under it.
    fetcher: Fetcher
    worker: Thread
    result: Future[Any]
    is_stopped = True  # By the user, unless it closes for another reason.

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        settings.setdict({"ITEM_PIPELINES_BASE": {}, "ITEM_PIPELINES": {}, "FEEDS": {}, "JOBDIR": None}, "cmdline")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._attach(Dispatcher(spider.fetcher.job, crawler.settings, spider.fetcher._orders))
        spider._dispatcher.sessions.earlier = {}
        crawler.signals.connect(spider._on_idle, signals.spider_idle)
        crawler.signals.connect(spider._on_error, signals.spider_error)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        self.fetcher.crawler, self.fetcher._loop = self.crawler, asyncio.get_running_loop()
        self.result.add_done_callback(lambda _: self.fetcher._soon(wake, self))
        self.worker.start()
        async for request in super().start():
            yield request

    def closed(self, reason: str) -> None:
        self.is_stopped = reason == "shutdown"
        self.fetcher._close(None if self.is_stopped else f"Scrapy has stopped fetching: {reason}.")

    def _on_error(self, failure: Failure) -> None:
        """Closes the fetcher: the answer that was being handled is lost, and nobody must wait for it for ever."""
        self.fetcher._close(f"Fetching was given up after an error: {failure.value!r}")

    def _on_idle(self) -> None:
        if self.result.done():
            return
        if self._dispatcher.outstanding:
            self._dispatcher.give_up_outstanding()
            call_parse(self)
        raise DontCloseSpider
