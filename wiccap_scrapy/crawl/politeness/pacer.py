"""Decides when a request may go, by the user's delays, the site's Crawl-delay and its Retry-After."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import urlsplit

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.asyncio import sleep
from twisted.internet.defer import DeferredLock

from wiccap_scrapy.crawl._compat import WaitingDownloader, call_parse, is_closing, slot_key
from wiccap_scrapy.crawl.politeness.hosts import holding, origin_of, server_of
from wiccap_scrapy.crawl.run import logger
from wiccap_scrapy.crawl.spider import Component, dispatcher_of

_MAX_SET_ASIDE = 256  # How far the crawl looks past a paused host's requests for those of other hosts.
_NAP_SECONDS = 0.5  # How soon a waiting request notices that the crawl is stopping.
_NOTICEABLE_SECONDS = 5  # From here on, a wait is explained in the log.
_SECONDS = re.compile(r"[0-9]+(\.[0-9]+)?")


class Stopping(IgnoreRequest):
    """The crawl stopped while the request waited. Its task stays pending."""


class Pacer(Component):
    """A downloader middleware, which the downloader also asks just before it sends each request.

    A request passes up to three barriers: its download slot's, its host's Crawl-delay, and its host's pause. Passing a
    barrier closes it for that barrier's delay. A cluster overrides only where the barriers are kept.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._dispatcher = dispatcher_of(crawler)
        self._config = self._dispatcher.job.config.politeness
        self._usual_floor = crawler.settings.getfloat("DOWNLOAD_DELAY")
        slots = crawler.settings.getdict("DOWNLOAD_SLOTS")
        self._floors = {name: float(slot["delay"]) for name, slot in slots.items() if "delay" in slot}
        self._crawl_delays: dict[str | None, float] = {}
        self._opens_at: dict[str, float] = {}
        self._paused_until: dict[str, float] = {}
        self._lines: defaultdict[str, DeferredLock] = defaultdict(DeferredLock)
        self._waiting_out_pauses = 0
        crawler.signals.connect(self._join_downloader, signals.spider_opened)
        # The signal comes before the slot lets its next request go, and `process_response` only after that.
        crawler.signals.connect(self._note_retry_after, signals.response_downloaded)

    @property
    def set_aside(self) -> int:
        """The requests that wait for a paused host, and so leave their places to others."""
        return min(self._waiting_out_pauses, _MAX_SET_ASIDE)

    async def process_request(self, request: Request) -> Request | None:
        if "redirect_urls" in request.meta:
            _leave_former_slot(request)
        if not self._pause_left(request):
            return None
        self._count_waiting(+1)
        try:
            if not is_closing(self.crawler):
                call_parse(self.crawler.spider)  # type: ignore[arg-type]
            while left := self._pause_left(request):
                await self._nap(left)
        finally:
            self._count_waiting(-1)
        return _rescheduled(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if "cached" not in response.flags and not self._pause_left(request):
            self._note_retry_after(response, request)  # Another middleware may have fetched it.
        return response

    async def wait_for_turn(self, request: Request, slot_delay: Callable[[], float]) -> Request | None:
        """Returns when the request may be sent. If its host is paused, it returns a request to schedule instead."""
        slot = slot_key(self.crawler, request)
        floor = self._floors.get(slot, self._usual_floor)
        if not self._has_barriers(floor):
            return None
        server = server_of(request)
        pause = f"pause {server}"
        delays = {f"slot {slot}": self._slot_spacing(floor, slot_delay), pause: 0.0}
        if not request.meta.get("dont_obey_robotstxt") and (delay := self._crawl_delays.get(origin_of(request))):
            delays[f"host {server}"] = delay
        async with holding(self._lines[slot]):
            while closed := self._pass(delays):
                if pause in closed:
                    self._paused_until[server] = time.monotonic() + closed[pause]  # Another worker may have been told.
                    return _rescheduled(request)
                await self._nap(max(closed.values()))
        return None

    def keep_crawl_delay(self, request: Request, asked: float) -> None:
        """Spaces out the requests to this one's origin, whose robots.txt has just been read."""
        server, limit = server_of(request), self._config.max_crawl_delay
        delay = self._crawl_delays[origin_of(request)] = min(asked, limit)
        if asked > limit:
            message = "%s asks for a Crawl-delay of %g s, but gets %g s. To keep all of it, raise WDM_MAX_CRAWL_DELAY."
            logger.warning(message, server, asked, limit)
        elif delay >= _NOTICEABLE_SECONDS:
            logger.warning("%s gets one request every %g s, as the Crawl-delay in its robots.txt asks.", server, delay)
        if delay:
            self._close(f"host {server}", delay)

    def _has_barriers(self, floor: float) -> bool:
        return bool(floor or self._opens_at)

    def _slot_spacing(self, floor: float, slot_delay: Callable[[], float]) -> float:
        """Returns the least time between a slot's requests. Scrapy itself keeps AutoThrottle's delay."""
        return floor

    def _pass(self, delays: Mapping[str, float]) -> dict[str, float]:
        """Passes all the barriers or none. Returns the closed ones, each with the seconds until it opens."""
        now = time.monotonic()
        closed = {name: left for name in delays if (left := self._opens_at.get(name, now) - now) > 0}
        if not closed:
            self._opens_at |= {name: now + delay for name, delay in delays.items() if delay}
        return closed

    def _close(self, barrier: str, seconds: float) -> None:
        """Keeps a barrier closed for at least this long."""
        self._opens_at[barrier] = max(self._opens_at.get(barrier, 0), time.monotonic() + seconds)

    def _note_retry_after(self, response: Response, request: Request) -> None:
        if response.status not in (429, 503) or not (asked := retry_after(response)):
            return
        server, limit, left = server_of(request), self._config.max_retry_after, self._pause_left(request)
        seconds = min(asked, limit)
        if asked > limit and not left:
            message = "%s asks for a pause of %g s, but gets %g s. To keep all of it, raise WDM_MAX_RETRY_AFTER."
            logger.warning(message, server, asked, limit)
        elif seconds >= _NOTICEABLE_SECONDS and not left:
            logger.warning("%s is left alone for %.0f s, as its Retry-After asks.", server, seconds)
        if seconds > left:
            self._paused_until[server] = time.monotonic() + seconds
            self._close(f"pause {server}", seconds)

    def _pause_left(self, request: Request) -> float:
        if not self._paused_until:
            return 0
        return max(self._paused_until.get(server_of(request), 0) - time.monotonic(), 0)

    def _count_waiting(self, change: int) -> None:
        self._waiting_out_pauses += change
        self._dispatcher.set_aside = self.set_aside

    async def _nap(self, seconds: float) -> None:
        if is_closing(self.crawler) or self._dispatcher.stopped_because:
            raise Stopping("The crawl is stopping.")
        await sleep(min(seconds, _NAP_SECONDS))

    def _join_downloader(self) -> None:
        downloader = self.crawler.engine.downloader
        if isinstance(downloader, WaitingDownloader):
            downloader.gate = self
        else:
            logger.warning("With this DOWNLOADER, delays are not kept as floors. Name it in the project's settings.")


def retry_after(response: Response) -> float:
    """Returns the seconds that a Retry-After header asks for, or 0. A date is read by the site's own clock."""
    asked, sent = ((response.headers.get(name) or b"").decode("latin-1").strip() for name in ("Retry-After", "Date"))
    if _SECONDS.fullmatch(asked):
        return float(asked)
    until = _timestamp(asked)
    return max(until - (_timestamp(sent) or time.time()), 0) if until else 0


def _timestamp(date: str) -> float | None:
    try:
        parts = parsedate_tz(date)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None


def _rescheduled(request: Request) -> Request:
    """Returns the request for the scheduler, so that it keeps to CONCURRENT_REQUESTS and gets the latest cookies."""
    return request.replace(dont_filter=True)


def _leave_former_slot(request: Request) -> None:
    """Scrapy keeps a redirected request in the slot of the host that it came from, and so under that host's delay."""
    if request.meta.get("download_slot") == urlsplit(request.meta["redirect_urls"][-1]).hostname:
        request.meta.pop("download_slot", None)
