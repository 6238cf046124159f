"""Keeps every request, and every redirect, inside what the rule allows."""

from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from wiccap_scrapy.crawl.requests import SECRETS, TASK
from wiccap_scrapy.crawl.run import logger
from wiccap_scrapy.crawl.spider import Component, job_of
from wiccap_scrapy.output.summary import printable


class Guard(Component):
    """Refuses what is out of bounds. Unlike Scrapy's offsite filter, it always lets the errback know."""

    def __init__(self, crawler: Crawler) -> None:
        job = job_of(crawler)
        self.boundary = job.plan.boundary
        self.secrets = job.secrets
        self._logged: set[str] = set()

    def process_request(self, request: Request) -> None:
        is_task = TASK in request.meta
        if not is_task and request.meta.get("allow_offsite") and request.url.startswith(("http:", "https:")):
            return
        is_redirected = "redirect_urls" in request.meta
        refusal = self.boundary.refusal(request.url, None if is_task and not is_redirected else "http:")
        if not refusal and is_redirected and self.secrets:
            refusal = self._withhold_secrets(request)
        if refusal and not is_task and refusal not in self._logged:
            # A media pipeline says nothing of an ignored request, and its file would be missing unnoticed.
            self._logged.add(refusal)
            logger.warning("%s was not downloaded. %s", printable(request.url), refusal)
        if refusal:
            raise IgnoreRequest(f"Redirected to {request.url} . {refusal}" if is_redirected else refusal)

    def _withhold_secrets(self, request: Request) -> str | None:
        """Drops the headers that a redirect's host may not have. Returns a refusal for a secret elsewhere."""
        carried = request.meta.get(SECRETS, ())
        for name, values in list(request.headers.items()):
            found = self.secrets.found_in(b" ".join(values).decode("utf-8", "replace"), carried)
            if self.secrets.refusal(found, request.url):
                del request.headers[name]
        target = urlsplit(request.url)._replace(scheme="", netloc="").geturl()
        in_body = carried if request.body else ()
        return self.secrets.refusal([*in_body, *self.secrets.found_in(target, ())], request.url)
