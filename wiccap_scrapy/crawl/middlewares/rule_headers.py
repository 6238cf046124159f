"""Sends the Headers of <Wiccap> with every request to the rule's own hosts."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from wiccap_scrapy.crawl.middlewares.link_cookies import COOKIE
from wiccap_scrapy.crawl.spider import Component, job_of
from wiccap_scrapy.fetch.headers import RuleHeaders

_ADDED = "wdm_added_headers"


class AddRuleHeaders(Component):
    """A downloader middleware. It decides anew for each redirect and retry, and leaves a request's own headers be."""

    def __init__(self, crawler: Crawler) -> None:
        job = job_of(crawler)
        if not job.plan.headers:
            raise NotConfigured
        self.headers = RuleHeaders(job.plan, job.secrets)

    def process_request(self, request: Request) -> None:
        for name in request.meta.get(_ADDED, ()):
            request.headers.pop(name, None)
            if name == "cookie":
                request.meta.pop(COOKIE, None)
        first_url = request.meta.get("redirect_urls", [request.url])[0]
        added = request.meta[_ADDED] = []
        for name, value in self.headers.for_url(request.url, first_url).items():
            is_own = COOKIE in request.meta if name == "cookie" else name in request.headers
            if is_own:
                continue
            added.append(name)
            request.headers[name] = value.encode()
            if name == "cookie":
                request.meta[COOKIE] = (request.url, value.encode())
            if name in self.headers.confidential:
                request.meta["dont_cache"] = True
