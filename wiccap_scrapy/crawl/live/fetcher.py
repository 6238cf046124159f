"""Pages on demand, for tools that decide what to fetch as they go. Scrapy fetches them, as it would in a run."""

import asyncio
import logging
import os
import signal
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import Future
from threading import Lock, Thread
from typing import Any, Self, TypeVar

from scrapy import Request, signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings, Settings
from scrapy.utils.reactor import is_reactor_installed
from twisted.python.failure import Failure

from wiccap_scrapy.crawl.browser.options import browser_options
from wiccap_scrapy.crawl.defaults import LOG_LEVEL, enable_rendering
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.live.fetch_run import FetchRun, Order
from wiccap_scrapy.crawl.settings_check import setting_mistakes
from wiccap_scrapy.crawl.spider import WdmSpider
from wiccap_scrapy.crawl.waking import carry_on, discard_wake_call, wake
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.secrets import Secrets
from wiccap_scrapy.page.page import Page

T = TypeVar("T")


class Fetcher:
    """May be used from any thread but Scrapy's. A page comes as the site sent it, with no secret masked."""

    crawler: Crawler
    _loop: asyncio.AbstractEventLoop

    def __init__(self) -> None:
        self._lock = Lock()
        self._send: Callable[[list[Order]], object] | None = None
        self._waiting: set[Future[Page | NoPage]] = set()
        self.ending = NoPage()

    def fetch(self, fetches: Sequence[Fetch]) -> list[Page | NoPage]:
        """Fetches them side by side, and blocks until it has an answer for each, in their order."""
        orders = [Order(fetch, Future()) for fetch in fetches]
        answers = [order.answer for order in orders]
        with self._lock:
            if self._send:
                self._waiting.update(answers)
                self._send(orders)
            else:
                self._turn_down(answers)
        pages = [answer.result() for answer in answers]
        with self._lock:
            self._waiting.difference_update(answers)
        return pages

    def download(self, request: Request) -> Response:
        """For what is not a page. It passes the downloader middlewares, and raises what they raise."""
        return asyncio.run_coroutine_threadsafe(self.crawler.engine.download_async(request), self._loop).result()

    def _close(self, ending: NoPage) -> None:
        with self._lock:
            self._send, self.ending = None, ending
            self._turn_down([answer for answer in self._waiting if not answer.done()])

    def _turn_down(self, answers: list[Future[Page | NoPage]]) -> None:
        for answer in answers:
            if self.ending.reason:
                answer.set_result(self.ending)
            else:
                answer.set_exception(KeyboardInterrupt())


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
    job, fetcher = _job(plan, chosen), Fetcher()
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
    crawling = process.crawl(crawler, job=job, fetcher=fetcher, worker=worker, result=result)
    try:
        process.start()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        reason = getattr(crawler.spider, "close_reason", None)
        is_stopped = reason in (None, "shutdown")
        fetcher._close(NoPage(None if is_stopped else f"Scrapy has stopped fetching: {reason}."))
    if crawling.done() and not crawling.cancelled() and (error := crawling.exception()):
        raise BadUsage(f"Scrapy could not start: {type(error).__name__}: {error}. Check the settings.") from error
    if is_stopped or worker.ident is None:
        raise KeyboardInterrupt
    return result.result()


def _job(plan: Plan, settings: BaseSettings) -> Job:
    if mistakes := "\n".join(setting_mistakes(settings)):
        raise BadUsage(mistakes)
    try:
        secrets = Secrets(plan, os.environ, settings.getlist("WDM_SECRET_HOSTS"))
        return Job(plan, (), {}, secrets, 0, browser_options(plan, settings))
    except ValueError as error:
        raise BadUsage(str(error)) from None


class _FetchSpider(WdmSpider):
    """Stays open until the worker has its result."""

    _run: FetchRun
    job: Job
    fetcher: Fetcher
    worker: Thread
    result: Future[Any]
    close_reason: str | None = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        for name in ("ITEM_PIPELINES_BASE", "ITEM_PIPELINES", "FEEDS"):
            settings.set(name, {}, "cmdline")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        # WdmSpider would compile the rule anew, and the caller's fetches carry this plan's stand-ins for secrets.
        spider = super(WdmSpider, cls).from_crawler(crawler, *args, **kwargs)
        if spider.job.browser:
            enable_rendering(crawler.settings)
        spider._run = FetchRun(spider.job, crawler.settings)
        crawler.signals.connect(spider._on_idle, signals.spider_idle)
        crawler.signals.connect(discard_wake_call, signals.request_scheduled)
        crawler.signals.connect(spider._on_error, signals.spider_error)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        for handler in logging.root.handlers if self.job.secrets else ():
            handler.addFilter(self.job.secrets)
        loop = asyncio.get_running_loop()

        def soon(action: Callable[[Any], None], argument: object) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(action, argument)

        self.fetcher.crawler, self.fetcher._loop = self.crawler, loop
        self.fetcher._send = lambda orders: soon(self._accept, orders)
        self.result.add_done_callback(lambda _: soon(wake, self))
        self.worker.start()
        async for request in super().start():
            yield request

    def closed(self, reason: str) -> None:
        self.close_reason = reason

    def _accept(self, orders: list[Order]) -> None:
        if self.close_reason is None:
            self._run.accept(orders)
            carry_on(self)

    def _on_error(self, failure: Failure) -> None:
        """The answer that was being handled is lost, and the worker must not wait for it for ever."""
        self.fetcher._close(NoPage(self.job.secrets.mask(f"Fetching was given up after an error: {failure.value!r}")))

    def _on_idle(self) -> None:
        if not self.result.done():
            super()._on_idle()
            raise DontCloseSpider
