"""Every use of Scrapy's private or undocumented API. tests/crawl/test_compat.py holds each to its contract."""

from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, MutableMapping
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any, Protocol
from weakref import WeakKeyDictionary

from pydispatch.dispatcher import getAllReceivers, liveReceivers  # type: ignore[import-untyped]
from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader, Slot
from scrapy.core.downloader.handlers._base_streaming import BaseStreamingDownloadHandler
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.extensions.corestats import CoreStats
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.statscollectors import MemoryStatsCollector
from scrapy.utils import _compression
from scrapy.utils.asyncio import is_asyncio_available
from scrapy.utils.defer import aiter_errback
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import load_object
from scrapy.utils.reactor import is_reactor_installed
from scrapy.utils.response import _metaref_cache

if TYPE_CHECKING:
    from scrapy.extensions.feedexport import FeedExporter, FeedSlot

_WAKE = "wdm_wake"
_SECONDS_OF_A_TURN = 0.2  # In a much shorter one, pages would arrive faster than their items leave.
_turn_ends: WeakKeyDictionary[Crawler, float] = WeakKeyDictionary()
ITEM_COUNT = "item_scraped_count"
# Scrapy chooses these libraries by the version and the implementation of Python.
brotli, zstd = vars(_compression)["brotli"], vars(_compression)["zstd"]


def call_parse(spider: Spider) -> None:
    """Calls `parse` with an empty response, as only a callback's output passes through the spider middlewares."""
    request = Request("data:,", callback=spider.parse, meta={"depth": 0})
    scraping = spider.crawler.engine.scraper.enqueue_scrape(Response(request.url, request=request), request)
    scraping.addBoth(lambda _: wake(spider))


def wake(spider: Spider) -> None:
    """Makes the engine look for work now, and not at its next heartbeat in 5 s, by offering it a request."""
    if spider.crawler.engine.spider:
        spider.crawler.engine.crawl(Request("data:,", meta={_WAKE: True}, dont_filter=True))


def discard_wake_call(request: Request) -> None:
    """Drops the request that `wake` offered. Connect it to the signal `request_scheduled`."""
    if _WAKE in request.meta:
        raise IgnoreRequest


def send_to_pipelines(crawler: Crawler, item: Any, response: Response) -> Awaitable[None]:
    """Takes one item through the item pipelines and the item signals."""
    return crawler.engine.scraper.start_itemproc_async(item, response=response)


def take_output_in_place(crawler: Crawler) -> None:
    """With CONCURRENT_ITEMS at 1, spares each response the queue and the two tasks that take its callback's output."""
    scraper = crawler.engine.scraper
    in_parallel = scraper.handle_spider_output_async

    async def in_place(result: Any, request: Request, response: Any) -> None:
        if not isinstance(result, AsyncIterator):
            await in_parallel(result, request, response)
            return
        async for output in aiter_errback(result, scraper.handle_spider_error, request, response):
            await scraper._process_spidermw_output_async(output, response)

    if scraper.concurrent_items == 1 and is_asyncio_available():
        scraper.handle_spider_output_async = in_place  # type: ignore[method-assign]


def clear_cancelled_timers(crawler: Crawler) -> None:
    """Wakes the reactor each second of a crawl. It keeps the timeout of each finished download until a timer is due."""
    if crawler.crawling and is_reactor_installed():
        from twisted.internet import reactor

        reactor.callLater(1, clear_cancelled_timers, crawler)  # type: ignore[arg-type]


def intercept_signal(
    crawler: Crawler, signal: object, instead: Callable[..., Awaitable[None]]
) -> Callable[..., Awaitable[Any]]:
    """Awaits `instead` where Scrapy would send an asynchronous signal. Returns the function that really sends it.

    A receiver could not do this, as all the receivers of a signal run side by side.
    """
    intercepted, send = signal, crawler.signals.send_catch_log_async

    def route(signal: object, **arguments: Any) -> Awaitable[Any]:
        return instead(**arguments) if signal is intercepted else send(signal, **arguments)

    crawler.signals.send_catch_log_async = route  # type: ignore[assignment, method-assign]
    return partial(send, signal)


def count_items_directly(crawler: Crawler) -> None:
    """Spares most items the task and the loop's turns of the signal `item_scraped`, if only the stats listen."""

    async def instead(item: Any, spider: Spider, **arguments: Any) -> None:
        receivers = _item_receivers(crawler)
        if len(receivers) == 1 and _counts_items(receivers[0]) and not is_turn_over(crawler):
            receivers[0](item, spider)
        else:
            await send(item=item, spider=spider, **arguments)
            _turn_ends[crawler] = monotonic() + _SECONDS_OF_A_TURN

    send = intercept_signal(crawler, signals.item_scraped, instead)


def is_turn_over(crawler: Crawler) -> bool:
    """Whether the next item should send the signal `item_scraped`, so that downloads and timers get their turn."""
    return monotonic() > _turn_ends.get(crawler, 0)


def are_items_only_counted(crawler: Crawler) -> bool:
    """Whether nothing but the stats listens to the signal `item_scraped`."""
    return all(map(_counts_items, _item_receivers(crawler)))


def _item_receivers(crawler: Crawler) -> list[Callable[..., Any]]:
    return list(liveReceivers(getAllReceivers(crawler.signals.sender, signals.item_scraped)))


def _counts_items(receiver: object) -> bool:
    return getattr(receiver, "__func__", None) is CoreStats.item_scraped


def note_no_refresh(response: Response) -> None:
    """Tells Scrapy that a response has no meta refresh, so that it need not decode and search it."""
    _metaref_cache[response] = (None, None)


class Stats(MemoryStatsCollector):
    """Scrapy's stats, without the hook that looks for a deprecated argument at every access to an attribute."""

    __getattribute__ = object.__getattribute__


def close_feed(exporter: "FeedExporter", slot: "FeedSlot") -> Awaitable[None]:
    """Ends one feed and stores it, as the exporter does with all of them when the spider closes."""
    return exporter._close_slot(slot, slot.spider)


def redirect_feed(exporter: "FeedExporter", slot: "FeedSlot", uri: str) -> None:
    """Has a feed that waits in a temporary file stored at another address."""
    slot.uri, slot.storage = uri, exporter._get_storage(uri, slot.feed_options)


def is_inspected(spider_class: type[Spider]) -> bool:
    """Tells whether `scrapy parse`, `fetch`, `view` or `check` has taken the spider over, by replacing its `start`."""
    return spider_class.start.__module__.startswith("scrapy.commands.")


def is_shell(settings: BaseSettings) -> bool:
    """Tells `scrapy shell` by the defaults that only that command sets."""
    names = ("DUPEFILTER_CLASS", "LOGSTATS_INTERVAL")
    return any(settings.getpriority(name) == SETTINGS_PRIORITIES["command"] for name in names)


def wrap_tls_policy(handler: Any, wrap: Callable[[Any], Any]) -> None:
    """Wraps the object that sets up an HTTP/1.1 handler's TLS connections. The setting for that is deprecated."""
    handler._contextFactory = wrap(handler._contextFactory)


def cookie_jars(crawler: Crawler) -> MutableMapping[Any, CookieJar]:
    """Returns the jars by their `cookiejar` meta key. With cookies on, a new key gives a new jar."""
    middleware = crawler.get_downloader_middleware(CookiesMiddleware)
    return middleware.jars if middleware else {}


def slot_key(crawler: Crawler, request: Request) -> str:
    """Returns the name of the request's download slot, which is usually its host."""
    return crawler.engine.downloader.get_slot_key(request)


def is_closing(crawler: Crawler) -> bool:
    """Whether the crawl has been told to stop, by a signal or by CloseSpider. Scrapy then waits for each request."""
    slot = crawler.engine._slot
    return not crawler.crawling or slot is None or slot.closing is not None


class Gate(Protocol):
    @property
    def set_aside(self) -> int:
        """The requests in the downloader that do not count towards CONCURRENT_REQUESTS."""

    async def wait_for_turn(self, request: Request, slot_delay: Callable[[], float]) -> Request | None:
        """Returns None when the request may be sent, or a request to schedule instead. It may raise IgnoreRequest."""


class WaitingDownloader(Downloader):
    """A downloader that can hold a request back after it has left its slot's queue, which no middleware can."""

    gate: Gate | None = None

    def needs_backout(self) -> bool:
        if self.gate and self.gate.set_aside:
            return 0 < self.total_concurrency <= len(self.active) - self.gate.set_aside
        return super().needs_backout()

    def _wait_for_download(self, slot: Slot, request: Request, queue_dfd: Any) -> Coroutine[Any, Any, None]:
        # Scrapy counts a request only once its task has begun, so a slot with no delay lets its whole queue go at once.
        slot.transferring.add(request)
        return super()._wait_for_download(slot, request, queue_dfd)

    async def _download(self, slot: Slot, request: Request) -> Any:
        try:
            instead = await self.gate.wait_for_turn(request, slot.download_delay) if self.gate else None
        except Exception:
            self._give_place_up(slot, request)
            raise
        if instead is None:
            return self._flagged(request, await super()._download(slot, request))
        self._give_place_up(slot, request)
        return instead

    def _flagged(self, request: Request, response: Response) -> Response:
        """Flags a body that only a closed connection ends. Twisted's handler does so, but not aiohttp's or httpx's."""
        handler = self.handlers._get_handler(urlparse_cached(request).scheme)
        if isinstance(handler, BaseStreamingDownloadHandler) and str(response.protocol).startswith("HTTP/1"):
            is_measured = b"Content-Length" in response.headers or b"Transfer-Encoding" in response.headers
            return response if is_measured else response.replace(flags=[*response.flags, "partial"])
        return response

    def _give_place_up(self, slot: Slot, request: Request) -> None:
        slot.transferring.remove(request)
        self._process_queue(slot)
        self.signals.send_catch_log(signals.request_left_downloader, request=request, spider=self.crawler.spider)


def waiting_downloader(chosen: Any) -> Any:
    """Returns the DOWNLOADER setting that adds the waiting to the chosen one, if that is a kind of Scrapy's."""
    base = load_object(chosen)
    if base is Downloader:
        return f"{__name__}.WaitingDownloader"
    if isinstance(base, type) and issubclass(base, Downloader) and not issubclass(base, WaitingDownloader):
        return type(base.__name__, (WaitingDownloader, base), {})
    return chosen
