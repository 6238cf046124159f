"""The `wdm` spider."""

from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from wiccap_scrapy.crawl.defaults import apply_defaults
from wiccap_scrapy.crawl.job import read_job
from wiccap_scrapy.crawl.run import Run, key_of
from wiccap_scrapy.rule.model import Rule


class WdmSpider(Spider):
    """Crawls the site that a rule describes. A subclass may set these arguments as attributes."""

    name = "wdm"
    rule: str | Path | Rule | None = None
    out: str | Path | None = None
    start_url: str | None = None
    select: str | None = None

    _run: Run
    _idle_since: tuple[int, ...] = ()

    def prepare_request(self, request: Request) -> Request:
        """Override this to add headers or meta to each of the rule's requests."""
        return request

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        apply_defaults(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        job = read_job(cls, kwargs, crawler.settings)
        # A Param may be called "name" or "start", which must not replace the spider's own.
        own = {name: value for name, value in kwargs.items() if name != "name" and not hasattr(Spider, name)}
        spider = super().from_crawler(crawler, *args, **own)
        spider._run = Run(job, crawler.settings)
        crawler.signals.connect(spider._on_idle, signals.spider_idle)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        for request in self._requests():
            yield request

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        if (key := key_of(response.request)) is not None:
            self._run.receive(key, self._run.translator.page(response))
        for request in self._requests():
            # DepthMiddleware counts from the response at hand, which need not be this request's parent.
            response.meta["depth"] = request.meta["depth"] - 1
            yield request
        for item in self._run.finished_items():
            yield item

    def _on_failure(self, failure: Failure) -> None:
        request: Request = failure.request  # type: ignore[attr-defined]
        self._run.receive(key_of(request), self._run.translator.failure(failure))
        self._carry_on()

    def _on_idle(self) -> None:
        run = self._run
        run.give_up_outstanding()
        # Without this, a middleware that swallows all output would keep the run going round for ever.
        progress = (run.journal.pending, run.pages, run.errors, run.items)
        is_stuck, self._idle_since = progress == self._idle_since, progress
        if (run.journal.pending or run.has_items_waiting()) and not is_stuck:
            self._carry_on()
            raise DontCloseSpider

    def _carry_on(self) -> None:
        """Only a callback's output passes through the spider middlewares, so one is called with no page."""
        request = Request("data:,", callback=self.parse, meta={"depth": 0})
        engine = self.crawler.engine
        engine.scraper.enqueue_scrape(Response(request.url, request=request), request).addBoth(self._wake)

    def _wake(self, _result: object) -> None:
        if slot := self.crawler.engine._slot:
            slot.nextcall.schedule()  # Or the engine would notice only at its next heartbeat, in 5 s.

    def _requests(self) -> Iterator[Request]:
        for request in self._run.requests():
            request.callback, request.errback = self.parse, self._on_failure
            yield self.prepare_request(request)


def run_of(crawler: Crawler) -> Run:
    assert isinstance(crawler.spider, WdmSpider)
    return crawler.spider._run
