"""Makes a host's delays and its Retry-After hold for all workers together."""

import math
from collections.abc import Callable, Mapping

from scrapy import Request

from wiccap_scrapy.crawl.cluster.queue import worker_of
from wiccap_scrapy.crawl.politeness.pacer import Pacer, Stopping
from wiccap_scrapy.engine.work import digest

# A barrier is closed for as long as its key lives. Both scripts return the milliseconds that each had left.
_PASS = """
local left, is_open = {}, true
for index, key in ipairs(KEYS) do
  left[index] = redis.call('PTTL', key)
  is_open = is_open and left[index] <= 0
end
for index, key in ipairs(KEYS) do
  if is_open and ARGV[index] ~= '0' then redis.call('SET', key, 1, 'PX', ARGV[index]) end
end
return left
"""
_CLOSE = """
local left = redis.call('PTTL', KEYS[1])
if left < tonumber(ARGV[1]) then redis.call('SET', KEYS[1], 1, 'PX', ARGV[1]) end
return {left}
"""


class SharedPacer(Pacer):
    """Keeps the barriers in Redis."""

    async def wait_for_turn(self, request: Request, slot_delay: Callable[[], float]) -> Request | None:
        instead = await super().wait_for_turn(request, slot_delay)
        if self._dispatcher.stopped_because:
            raise Stopping("This worker has left the run.")
        return instead

    def _has_barriers(self, floor: float) -> bool:
        return True  # Another worker may have closed one.

    def _slot_spacing(self, floor: float, slot_delay: Callable[[], float]) -> float:
        return max(floor, slot_delay())

    def _pass(self, delays: Mapping[str, float]) -> dict[str, float]:
        return self._run(_PASS, delays)

    def _close(self, barrier: str, seconds: float) -> None:
        self._run(_CLOSE, {barrier: seconds})

    def _run(self, script: str, seconds: Mapping[str, float]) -> dict[str, float]:
        worker = worker_of(self.crawler)
        # Some name a slot after a proxy, with its password.
        keys = [f"{worker.journal.prefix}host:{digest(barrier)}" for barrier in seconds]
        with worker.watching_redis():
            lefts = worker.journal.link.run(script, keys, [math.ceil(each * 1000) for each in seconds.values()])
            return {barrier: left / 1000 for barrier, left in zip(seconds, lefts, strict=True) if left > 0}
        return {}
