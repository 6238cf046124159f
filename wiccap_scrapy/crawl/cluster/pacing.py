"""Makes a host's delay and its Retry-After hold for all workers together."""

import math
import time
from typing import Self
from weakref import WeakValueDictionary

from scrapy import Request
from scrapy.core.downloader import Downloader, Slot
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.asyncio import sleep
from scrapy.utils.defer import maybe_deferred_to_future
from scrapy.utils.httpobj import urlparse_cached
from twisted.internet.defer import DeferredLock

from wiccap_scrapy.crawl.cluster.queue import shared_run_of
from wiccap_scrapy.crawl.middlewares.retry_after import RetryAfter
from wiccap_scrapy.engine.work import digest

# A host is closed for as long as its key lives. Both scripts return the milliseconds that it had left.
_TAKE_TURN = """
local left = redis.call('PTTL', KEYS[1])
if left <= 0 and ARGV[1] ~= '0' then redis.call('SET', KEYS[1], 1, 'PX', ARGV[1]) end
return left
"""
_PAUSE = """
local left = redis.call('PTTL', KEYS[1])
if left < tonumber(ARGV[1]) then redis.call('SET', KEYS[1], 1, 'PX', ARGV[1]) end
return left
"""


def _close_host(crawler: Crawler, script: str, request: Request, seconds: float) -> float:
    run = shared_run_of(crawler)
    slot = crawler.engine.downloader.get_slot_key(request)  # Some name it after a proxy, with its password.
    key = f"{run.journal.prefix}host:{digest(str(slot))}"
    with run.watching_redis():
        return float(run.journal.link.run(script, [key], [math.ceil(seconds * 1000)]) / 1000)
    return 0


class PacedDownloader(Downloader):
    """A middleware comes too early: requests that it spaced out could bunch up again in the slot's queue."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._lines: WeakValueDictionary[str, DeferredLock] = WeakValueDictionary()

    async def _download(self, slot: Slot, request: Request) -> Response:
        slot.transferring.add(request)  # It keeps its place among the slot's concurrent requests.
        line = self._lines.setdefault(self.get_slot_key(request), DeferredLock())
        await maybe_deferred_to_future(line.acquire())
        try:
            while (wait := _close_host(self.crawler, _TAKE_TURN, request, slot.download_delay())) > 0:
                await sleep(wait)
        finally:
            line.release()
        if shared_run_of(self.crawler).left_because:
            slot.transferring.remove(request)
            self._process_queue(slot)
            raise IgnoreRequest("This worker has left the run.")
        return await super()._download(slot, request)


class SharedRetryAfter(RetryAfter):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__()
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Response:
        response = super().process_response(request, response)
        if (wait := self._until.get(urlparse_cached(request).netloc, 0) - time.time()) > 0:
            _close_host(self.crawler, _PAUSE, request, wait)
        return response
