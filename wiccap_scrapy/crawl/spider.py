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

from wiccap_scrapy.crawl.browser.notes import NOTES
from wiccap_scrapy.crawl.cluster.choice import new_run
from wiccap_scrapy.crawl.defaults import apply_defaults, enable_rendering
from wiccap_scrapy.crawl.job import read_job
from wiccap_scrapy.crawl.run import Run, key_of
from wiccap_scrapy.crawl.waking import carry_on, discard_wake_call
from wiccap_scrapy.rule.model import Rule

_READ_BY_SCRAPY = frozenset(
    {"allowed_domains", "closed", "handle_httpstatus_list", "max_concurrent_requests", "state", "user_agent"}
    | {f"download_{name}" for name in ("delay", "maxsize", "timeout", "warnsize")}
    | {f"http_{name}" for name in ("auth_domain", "pass", "user")}
)
_PACKED = "_wdm_arguments"
_SCRAPY_PARAMETERS = ("self", "cls", "crawler", "crawler_or_spidercls")


class WdmSpider(Spider):
    """Crawls the site that a rule describes. A subclass may set these arguments as attributes."""

    name = "wdm"
    rule: str | Path | Rule | None = None
    out: str | Path | None = None
    start_url: str | None = None
    select: str | None = None
    where: str | None = None
    changes: str | Path | None = None
    run: str | None = None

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
        packed = kwargs.pop(_PACKED, {})
        job = read_job(cls, kwargs | packed, crawler.settings)
        if job.browser:
            enable_rendering(crawler.settings)
        # A Param may be called "name" or "user_agent", and must not change how the spider runs.
        params = (param.name for param in job.plan.rule.params)
        shadowing = {name for name in params if hasattr(WdmSpider, name) or name in _READ_BY_SCRAPY}
        own = {name: value for name, value in kwargs.items() if name not in shadowing}
        spider = super().from_crawler(crawler, *args, **own)
        spider._run = new_run(job, crawler.settings)
        crawler.signals.connect(spider._on_idle, signals.spider_idle)
        crawler.signals.connect(discard_wake_call, signals.request_scheduled)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        for request in self._requests():
            yield request

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        if (key := key_of(response.request)) is not None:
            self._run.receive(key, self._run.translator.page(response), response.meta.get(NOTES))
        for request in self._requests():
            # DepthMiddleware counts from the response at hand, which need not be this request's parent.
            response.meta["depth"] = request.meta["depth"] - 1
            yield request
        for item in self._run.finished_items():
            yield item

    def _on_failure(self, failure: Failure) -> None:
        if not self.crawler.crawling:
            return  # The stop may have caused it, and a resumed run will ask again.
        request: Request = failure.request  # type: ignore[attr-defined]
        self._run.receive(key_of(request), self._run.translator.failure(failure))
        carry_on(self)

    def _on_idle(self) -> None:
        run = self._run
        run.give_up_outstanding()
        # Without this, a middleware that swallows all output would keep the run going round for ever.
        progress = (run.journal.pending, run.pages, run.errors, run.items)
        is_stuck, self._idle_since = progress == self._idle_since, progress
        if (run.journal.pending or run.has_items_waiting()) and not is_stuck:
            carry_on(self)
            raise DontCloseSpider
        if run.waits_for_others:
            raise DontCloseSpider

    def _requests(self) -> Iterator[Request]:
        for request in self._run.requests():
            request.callback, request.errback = self.parse, self._on_failure
            yield self.prepare_request(request)


def as_keywords(arguments: dict[str, Any]) -> dict[str, Any]:
    """Scrapy passes arguments through its own signatures, where a Param called "crawler" would collide."""
    packed = {name: value for name, value in arguments.items() if name in _SCRAPY_PARAMETERS}
    plain = {name: value for name, value in arguments.items() if name not in packed}
    return {**plain, _PACKED: packed} if packed else plain


def run_of(crawler: Crawler) -> Run:
    assert isinstance(crawler.spider, WdmSpider)
    return crawler.spider._run
