"""robots.txt as RFC 9309 has it. Scrapy's middleware reads an error page as rules, and no answer as consent."""

import time
from collections import defaultdict
from dataclasses import dataclass, field

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.robotstxt import RobotParser
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.internet.defer import DeferredLock
from w3lib.encoding import read_bom

from wiccap_scrapy.crawl.defaults import PRODUCT_TOKEN, SCRAPY_ROBOTS
from wiccap_scrapy.crawl.politeness.hosts import holding, origin_of
from wiccap_scrapy.crawl.politeness.pacer import Pacer, Stopping
from wiccap_scrapy.crawl.requests import RobotsTxtUnreachable
from wiccap_scrapy.crawl.run import logger
from wiccap_scrapy.crawl.spider import job_of
from wiccap_scrapy.page.page import MAX_PAGE_BYTES

MAX_RULE_BYTES = 1024 * 1024
FRESH_SECONDS = 24 * 3600
_ASK_AGAIN_SECONDS = 600  # While the crawl goes on with an old copy, or with none.


@dataclass
class _Copy:
    """What is known of one origin's robots.txt. With no parser, everything is allowed."""

    parser: RobotParser | None = None
    expires: float = 0
    failure: Exception | None = None
    failed_at: float = 0
    lock: DeferredLock = field(default_factory=DeferredLock)


class RobotsTxt(RobotsTxtMiddleware):
    """Takes the place of Scrapy's middleware, and keeps its settings, meta key, stats and signal."""

    def __init__(self, crawler: Crawler) -> None:
        chosen = crawler.settings.getdict("DOWNLOADER_MIDDLEWARES")
        if any(chosen.get(name, 0) is None for name in (SCRAPY_ROBOTS, RobotsTxtMiddleware)):
            raise NotConfigured  # The user has switched Scrapy's off, perhaps for one of their own.
        super().__init__(crawler)
        self._is_required = job_of(crawler).config.politeness.is_robots_txt_required
        self._own_agent = crawler.settings["ROBOTSTXT_USER_AGENT"]
        self._usual_agent = crawler.settings["USER_AGENT"] or ""
        self._copies: defaultdict[str, _Copy] = defaultdict(_Copy)

    async def process_request(self, request: Request) -> None:  # type: ignore[override]
        if request.meta.get("dont_obey_robotstxt") or not (origin := origin_of(request)):
            return
        copy, asked_at = self._copies[origin], time.monotonic()
        if asked_at >= copy.expires:
            async with holding(copy.lock):
                # A failure answers the requests that waited for it. A later one asks again, as the site may be back.
                if asked_at >= copy.expires and asked_at > copy.failed_at:
                    await self._renew(copy, request)
            if copy.failure and not copy.expires:
                raise RobotsTxtUnreachable(copy.failure)
        if copy.parser and not copy.parser.allowed(request.url, self._agent(request)):
            logger.debug("Forbidden by robots.txt: %s", request)
            self.crawler.stats.inc_value("robotstxt/forbidden")
            raise IgnoreRequest("Forbidden by robots.txt")

    async def _renew(self, copy: _Copy, request: Request) -> None:
        try:
            response = await self._download(request)
        except Stopping:
            raise
        except Exception as error:
            self._note_failure(copy, request, error)
            return
        rules = rules_in(response.body) if response and 200 <= response.status < 300 else b""
        parser = build_from_crawler(load_object(self.crawler.settings["ROBOTSTXT_PARSER"]), self.crawler, rules)
        if pacer := self.crawler.get_downloader_middleware(Pacer):
            pacer.keep_crawl_delay(request, parser.crawl_delay(self._agent(request)) or 0)
        await self.crawler.signals.send_catch_log_async(signals.robots_parsed, robotparser=parser, request=request)
        copy.parser, copy.failure, copy.expires = parser, None, time.monotonic() + FRESH_SECONDS

    async def _download(self, request: Request) -> Response | None:
        """Returns None if redirects lead nowhere that we go. Raises if the site fails, after Scrapy's retries."""
        stats = self.crawler.stats
        stats.inc_value("robotstxt/request_count")
        try:
            response = await self.crawler.engine.download_async(self._request_before(request))
            if response.status >= 500 and "cached" in response.flags:  # The HTTP cache would repeat it for ever.
                response = await self.crawler.engine.download_async(self._request_before(request, dont_cache=True))
        except Stopping:
            raise
        except IgnoreRequest:
            return None
        except Exception as error:
            stats.inc_value(f"robotstxt/exception_count/{type(error)}")
            raise
        stats.inc_value("robotstxt/response_count")
        stats.inc_value(f"robotstxt/response_status_count/{response.status}")
        if response.status >= 500:
            raise HttpError(response, f"HTTP {response.status}")
        return response

    def _request_before(self, request: Request, dont_cache: bool = False) -> Request:
        """Returns the request for the robots.txt that governs this one. It goes through the same proxy."""
        parts = urlparse_cached(request)
        meta = {"dont_obey_robotstxt": True, "download_maxsize": MAX_PAGE_BYTES, "dont_cache": dont_cache}
        url = f"{parts.scheme}://{parts.netloc}/robots.txt"
        before = Request(url, NO_CALLBACK, meta=meta, priority=self.DOWNLOAD_PRIORITY)
        if "proxy" in request.meta:
            before.meta["proxy"] = request.meta["proxy"]
        if login := request.headers.get("Proxy-Authorization"):
            before.headers["Proxy-Authorization"] = login
        return before

    def _note_failure(self, copy: _Copy, request: Request, error: Exception) -> None:
        now = time.monotonic()
        if copy.parser or not self._is_required:
            copy.expires = now + _ASK_AGAIN_SECONDS
        if not copy.failure:
            going_on = "The last copy still holds." if copy.parser else "The crawl goes on without it."
            outcome = going_on if copy.expires else "Nothing is fetched from there until it can."
            logger.warning("%s/robots.txt can't be fetched (%s). %s", origin_of(request), _told(error), outcome)
        copy.failure, copy.failed_at = error, now

    def _agent(self, request: Request) -> str:
        """Returns the names to look for. The longest that has a group wins, so ours comes before Scrapy."""
        if self._own_agent:
            return str(self._own_agent)
        header = request.headers.get("User-Agent")
        agent = header.decode("latin-1") if header else self._usual_agent
        return f"{agent.partition(' ')[0]} Scrapy" if agent.startswith(f"{PRODUCT_TOKEN}/") else agent


def rules_in(body: bytes) -> bytes:
    """Returns the whole lines within the size limit, as UTF-8 with no byte-order mark."""
    encoding, mark = read_bom(body)
    if encoding and mark:
        body = body[len(mark) :].decode(encoding, "replace").encode()
    if len(body) > MAX_RULE_BYTES:  # Half of a rule would cover more than the site meant.
        return b"\n".join(body[: MAX_RULE_BYTES + 1].replace(b"\r", b"\n").split(b"\n")[:-1])
    return body


def _told(error: Exception) -> str:
    return str(error) if isinstance(error, HttpError) else type(error).__name__
