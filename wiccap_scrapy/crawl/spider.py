"""The `wdm` spider."""

from collections.abc import AsyncIterator, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DontCloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from wiccap_scrapy.crawl._compat import call_parse, cookie_jars, discard_wake_call, is_closing, is_inspected, is_shell
from wiccap_scrapy.crawl.browser.notes import NOTES
from wiccap_scrapy.crawl.config import ClusterConfig
from wiccap_scrapy.crawl.defaults import apply_defaults, disable_sharing, enable_rendering, place_cache
from wiccap_scrapy.crawl.dispatcher import Dispatcher
from wiccap_scrapy.crawl.job import Job, as_inspection, disable_outputs, read_job, rule_of
from wiccap_scrapy.crawl.monitors.changes import ChangeFeed
from wiccap_scrapy.crawl.monitors.drift import Baseline, DriftCheck
from wiccap_scrapy.crawl.monitors.incremental import Incremental, open_store
from wiccap_scrapy.crawl.requests import TASK
from wiccap_scrapy.crawl.resume import open_journal
from wiccap_scrapy.crawl.run import Run
from wiccap_scrapy.fetch.credentials import credentials_in, proxy_variables
from wiccap_scrapy.fetch.masking import mask_logs
from wiccap_scrapy.rule.model import Rule

_READ_BY_SCRAPY = frozenset(
    {"allowed_domains", "closed", "handle_httpstatus_list", "max_concurrent_requests", "state", "user_agent"}
    | {f"download_{name}" for name in ("delay", "maxsize", "timeout", "warnsize")}
    | {f"http_{name}" for name in ("auth_domain", "pass", "user")}
)
_PACKED = "_wdm_arguments"
_SCRAPY_PARAMETERS = ("self", "cls", "crawler", "crawler_or_spidercls")


class DispatchingSpider(Spider):
    """Joins a dispatcher to Scrapy's callbacks. It has no name, so Scrapy does not list it."""

    _dispatcher: Dispatcher

    def prepare_request(self, request: Request) -> Request:
        """Override this to add headers or meta to each of the rule's requests."""
        return request

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        if is_shell(settings):  # It builds the components before the spider, and fetches as for any other.
            disable_outputs(settings)
        else:
            apply_defaults(settings)

    def _attach(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        attributes = {name: getattr(self, name, None) for name in ("http_pass", "start_urls")}
        dispatcher.job.secrets.mask_logs(_credentials(self.settings, dispatcher.job.arguments, attributes))
        dispatcher.sessions.find_jars = cache(partial(cookie_jars, self.crawler))
        if dispatcher.job.browser:
            enable_rendering(self.settings)
        self.crawler.signals.connect(discard_wake_call, signals.request_scheduled)

    async def start(self) -> AsyncIterator[Any]:
        for request in self._requests():
            yield request

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        dispatcher = self._dispatcher
        if (key := response.meta.get(TASK)) is not None:
            assert response.request
            dispatcher.receive(key, dispatcher.translator.page(response.request, response), response.meta.get(NOTES))
        for request in self._requests():
            # DepthMiddleware counts from the response at hand, which need not be this request's parent.
            response.meta["depth"] = request.meta["depth"] - 1
            yield request
        for item in dispatcher.sink.finished_items():
            yield item

    def _on_failure(self, failure: Failure) -> None:
        if is_closing(self.crawler):
            return  # The stop may have caused it, and a resumed run will ask again.
        request: Request = failure.request  # type: ignore[attr-defined]
        self._dispatcher.receive(request.meta.get(TASK), self._dispatcher.translator.failure(failure))
        call_parse(self)

    def _requests(self) -> Iterator[Request]:
        for request in self._dispatcher.requests():
            request.callback, request.errback = self.parse, self._on_failure
            yield self.prepare_request(request)


class WdmSpider(DispatchingSpider):
    """Crawls the site that a rule describes. A subclass may set its arguments as attributes."""

    name = "wdm"
    rule: str | Path | Rule | None = None
    out: str | Path | None = None
    start_url: str | None = None
    select: str | None = None
    where: str | None = None
    changes: str | Path | None = None
    run: str | None = None

    _run: Run
    _drift: DriftCheck | None
    _change_feed: ChangeFeed | None
    _incremental: Incremental | None
    _idle_since: tuple[int, ...] = ()

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        if is_shell(crawler.settings):
            return super().from_crawler(crawler, *args, **kwargs)
        packed = kwargs.pop(_PACKED, {})
        mask_logs(_credentials(crawler.settings, kwargs, packed))
        rule = rule_of(cls, kwargs | packed, crawler.settings)
        # A Param may be called "name" or "user_agent", and must not change how the spider runs.
        params = (param.name for param in rule.params)
        shadowing = {name for name in params if hasattr(WdmSpider, name) or name in _READ_BY_SCRAPY}
        own = {name: value for name, value in kwargs.items() if name not in shadowing}
        spider = super().from_crawler(crawler, *args, **own)
        job = read_job(cls, kwargs | packed | {"rule": rule}, crawler.settings, spider.start_urls)
        if is_inspected(cls):
            job = as_inspection(job, crawler.settings)
        place_cache(crawler.settings)
        if job.database:
            from wiccap_scrapy.crawl.database.load import check_database  # It needs the database extra.

            check_database(job)
        # The journal is opened last, so that a run whose state is refused leaves none.
        spider._change_feed = ChangeFeed.open(job.changes, job.state_folder, job.plan) if job.changes else None
        baseline = Baseline.read(job.state_folder) if job.drift else None
        store = open_store(job)
        spider._run = _open_run(job, crawler.settings)
        spider._drift = DriftCheck(spider._run, baseline) if baseline else None
        spider._incremental = Incremental(spider._run, store) if store else None
        spider._attach(spider._run.dispatcher)
        crawler.signals.connect(spider._on_idle, signals.spider_idle)
        return spider

    def _on_idle(self) -> None:
        run = self._run
        run.dispatcher.give_up_outstanding()
        if run.dispatcher.stopped_because:
            raise CloseSpider(run.dispatcher.stopped_because)
        # Without this, a middleware that swallows all output would keep the run going round for ever.
        progress = (run.journal.pending, run.dispatcher.pages, run.errors, run.items)
        is_stuck, self._idle_since = progress == self._idle_since, progress
        if (run.journal.pending or run.has_items_waiting()) and not is_stuck:
            call_parse(self)
            raise DontCloseSpider


class Component:
    """A middleware, pipeline or extension that Scrapy builds from its crawler."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


def _credentials(settings: BaseSettings, *arguments: Mapping[str, Any]) -> Iterator[str]:
    """Yields the passwords and tokens in the user's settings, the spider's arguments and the proxy variables."""
    given = {name: value for name, value in settings.items() if settings.getpriority(name)}
    return credentials_in([given, arguments, proxy_variables()])


def _open_run(job: Job, settings: BaseSettings) -> Run:
    if "run" in job.arguments:
        config = ClusterConfig.from_settings(settings)
        from wiccap_scrapy.crawl.cluster.worker import Worker  # It needs the cluster extra.

        return Worker(job, config, settings).run
    disable_sharing(settings)
    journal, job = open_journal(job, settings)
    return Run(job, settings, journal)


def as_keywords(arguments: dict[str, Any]) -> dict[str, Any]:
    """Packs the arguments that would collide in Scrapy's own signatures, such as a Param called "crawler"."""
    packed = {name: value for name, value in arguments.items() if name in _SCRAPY_PARAMETERS}
    plain = {name: value for name, value in arguments.items() if name not in packed}
    return {**plain, _PACKED: packed} if packed else plain


def dispatcher_of(crawler: Crawler) -> Dispatcher:
    assert isinstance(crawler.spider, DispatchingSpider)
    return crawler.spider._dispatcher


def job_of(crawler: Crawler) -> Job:
    return dispatcher_of(crawler).job


def run_of(crawler: Crawler) -> Run:
    assert isinstance(crawler.spider, WdmSpider)
    return crawler.spider._run


def incremental_of(crawler: Crawler) -> Incremental | None:
    assert isinstance(crawler.spider, WdmSpider)
    return crawler.spider._incremental


def monitors_of(crawler: Crawler) -> tuple[DriftCheck | None, ChangeFeed | None]:
    assert isinstance(crawler.spider, WdmSpider)
    return crawler.spider._drift, crawler.spider._change_feed
