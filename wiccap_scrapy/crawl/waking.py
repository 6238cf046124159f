"""Gets Scrapy's engine going when there is work that no response has brought."""

from scrapy import Request, Spider
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

_WAKE = "wdm_wake"


def carry_on(spider: Spider) -> None:
    """Only a callback's output passes through the spider middlewares, so one is called with no page."""
    request = Request("data:,", callback=spider.parse, meta={"depth": 0})
    scraping = spider.crawler.engine.scraper.enqueue_scrape(Response(request.url, request=request), request)
    scraping.addBoth(lambda _: wake(spider))


def wake(spider: Spider) -> None:
    """Offered a request, the engine looks for work at once, and not at its next heartbeat in 5 s."""
    if spider.crawler.engine.spider:
        spider.crawler.engine.crawl(Request("data:,", meta={_WAKE: True}, dont_filter=True))


def discard_wake_call(request: Request) -> None:
    """For the signal `request_scheduled`."""
    if _WAKE in request.meta:
        raise IgnoreRequest
