"""Fetches a page again if it broke off."""

import re

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from wiccap_scrapy.crawl.spider import Component

_CUT_OFF = "The page broke off before </html>. If the site never sends that, set DOWNLOAD_FAIL_ON_DATALOSS=False."
_END = re.compile(rb"</(html|body)", re.IGNORECASE)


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
