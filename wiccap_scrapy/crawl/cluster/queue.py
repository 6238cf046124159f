"""The queue of scrapy-redis's scheduler. Its own queues forget a request once it is popped, and pickle it."""

import heapq
import warnings
from itertools import count
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.dupefilters import RFPDupeFilter
from scrapy.exceptions import DontCloseSpider, ScrapyDeprecationWarning
from scrapy.utils.asyncio import create_looping_call
from scrapy_redis.queue import Base

from wiccap_scrapy.crawl._compat import call_parse, cookie_jars, wake
from wiccap_scrapy.crawl.cluster.worker import Worker
from wiccap_scrapy.crawl.spider import WdmSpider, run_of

_POLL_SECONDS = 0.2


class LeasingQueue(Base):  # type: ignore[misc]
    """In Redis the queue holds tasks, which are leased when the engine wants a request.

    The spider makes each into a request, so that its middlewares apply, and that is pushed here. Requests, retries
    and redirects stay with this worker, as they hold its secrets and its session.
    """

    spider: WdmSpider

    def __init__(self, server: Any, spider: WdmSpider, key: str, serializer: Any = None) -> None:
        super().__init__(server, spider, key, serializer)
        # Its scheduler counts requests in a deprecated way, which users can do nothing about.
        warnings.filterwarnings("ignore", category=ScrapyDeprecationWarning, module=r"scrapy_redis\.")
        self._worker = worker_of(spider.crawler)
        jars = cookie_jars(spider.crawler)
        self._worker.has_cookies = lambda: any(jars.values())
        self._requests: list[tuple[int, int, Request]] = []
        self._order = count()
        self._ticker = create_looping_call(self._tick)
        spider.crawler.signals.connect(self._start, signals.spider_opened)
        spider.crawler.signals.connect(self._wait_for_others, signals.spider_idle)
        spider.crawler.signals.connect(self._stop, signals.spider_closed)

    def __len__(self) -> int:
        return len(self._requests)

    def push(self, request: Request) -> None:
        heapq.heappush(self._requests, (-request.priority, next(self._order), request))

    def pop(self, timeout: float = 0) -> Request | None:
        if self._requests:
            return heapq.heappop(self._requests)[-1]
        if self._worker.lease():
            call_parse(self.spider)
        return None

    def clear(self) -> None:
        self._requests.clear()

    def _start(self) -> None:
        self._ticker.start(_POLL_SECONDS, now=False)

    def _stop(self) -> None:
        if self._ticker.running:
            self._ticker.stop()

    def _wait_for_others(self) -> None:
        if self._worker.waits_for_others:
            raise DontCloseSpider

    def _tick(self) -> None:
        self._worker.tick()
        wake(self.spider)


class OwnDupeFilter(RFPDupeFilter):
    """Scrapy's, as scrapy-redis builds it. Only requests that a middleware adds are filtered."""

    @classmethod
    def from_spider(cls, spider: Spider) -> Self:
        return cls.from_crawler(spider.crawler)


def worker_of(crawler: Crawler) -> Worker:
    worker = run_of(crawler).dispatcher.sink
    assert isinstance(worker, Worker)
    return worker
