"""Makes a host's delay and its Retry-After hold for all workers together."""

import math
import time
from collections.abc import Callable
from weakref import WeakValueDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.asyncio import sleep
from scrapy.utils.defer import maybe_deferred_to_future
from scrapy.utils.httpobj import urlparse_cached
from twisted.internet.defer import DeferredLock

from wiccap_scrapy.crawl._compat import WaitingDownloader, slot_key
from wiccap_scrapy.crawl.cluster.queue import worker_of
from wiccap_scrapy.crawl.middlewares.retry import RetryAfter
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
    worker = worker_of(crawler)
    slot = digest(str(slot_key(crawler, request)))  # Some name it after a proxy, with its password.
    key = f"{worker.journal.prefix}host:{slot}"
    with worker.watching_redis():
        return float(worker.journal.link.run(script, [key], [math.ceil(seconds * 1000)]) / 1000)
    return 0


class PacedDownloader(WaitingDownloader):
    """Spaces a host's requests out across workers. After a middleware, they could bunch up in the slot's queue."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._lines: WeakValueDictionary[str, DeferredLock] = WeakValueDictionary()

    async def wait_for_turn(self, request: Request, delay: Callable[[], float]) -> None:
        line = self._lines.setdefault(slot_key(self.crawler, request), DeferredLock())
        await maybe_deferred_to_future(line.acquire())
        try:
            while (wait := _close_host(self.crawler, _TAKE_TURN, request, delay())) > 0:
                await sleep(wait)
        finally:
            line.release()
        if worker_of(self.crawler).dispatcher.stopped_because:
            raise IgnoreRequest("This worker has left the run.")


class SharedRetryAfter(RetryAfter):
    def process_response(self, request: Request, response: Response) -> Response:
        response = super().process_response(request, response)
        if (wait := self._until.get(urlparse_cached(request).netloc, 0) - time.time()) > 0:
            _close_host(self.crawler, _PAUSE, request, wait)
        return response
