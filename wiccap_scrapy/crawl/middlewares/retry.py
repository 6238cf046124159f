"""What Scrapy's retries leave out: waiting as the site asks, and pages that broke off."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.utils.asyncio import sleep
from scrapy.utils.httpobj import urlparse_cached

from wiccap_scrapy.crawl.spider import Component

_LONGEST_WAIT = 600
_CUT_OFF = "The page broke off before </html>. If the site never sends that, set DOWNLOAD_FAIL_ON_DATALOSS=False."
_END = re.compile(rb"</(html|body)", re.IGNORECASE)


class RetryAfter(Component):
    """Leaves a host alone for as long as its Retry-After header asks."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._until: dict[str, float] = {}

    async def process_request(self, request: Request) -> None:
        while self._until and (wait := self._until.get(urlparse_cached(request).netloc, 0) - time.time()) > 0:
            await sleep(wait)

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status in (429, 503) and (header := response.headers.get("Retry-After")):
            text, now, host = header.decode("latin-1").strip(), time.time(), urlparse_cached(request).netloc
            with suppress(ValueError, OverflowError):
                until = now + int(text) if text.isdecimal() else parsedate_to_datetime(text).timestamp()
                self._until[host] = max(self._until.get(host, 0), min(until, now + _LONGEST_WAIT))
        return response


class CutOff(Component):
    """Fetches a page again if it broke off. With no length given, a lost connection looks like the page's end."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS"):
            raise NotConfigured

    def process_response(self, request: Request, response: Response) -> Request | Response:
        is_in_doubt = "partial" in response.flags and 200 <= response.status < 300
        if not is_in_doubt or b"<html" not in response.body[:2000].lower() or _END.search(response.body):
            return response
        spider = self.crawler.spider
        may_retry = self.crawler.settings.getbool("RETRY_ENABLED") and not request.meta.get("dont_retry")
        if spider and may_retry and (again := get_retry_request(request, spider=spider, reason="cut off")):
            return again
        raise IgnoreRequest(_CUT_OFF)
