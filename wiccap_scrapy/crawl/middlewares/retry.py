"""What Scrapy's retries leave out: waiting as the site asks."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.asyncio import sleep
from scrapy.utils.httpobj import urlparse_cached

from wiccap_scrapy.crawl.spider import Component

_LONGEST_WAIT = 600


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
