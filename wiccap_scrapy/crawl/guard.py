"""Keeps every request, and every redirect, inside what the rule allows."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.requests import SECRETS, TASK
from wiccap_scrapy.crawl.spider import run_of


class Guard:
    """A downloader middleware. Unlike Scrapy's offsite filter, it always lets the errback know."""

    def __init__(self, job: Job) -> None:
        self.boundary = job.plan.boundary
        self.secrets = job.secrets

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(run_of(crawler).job)

    def process_request(self, request: Request) -> None:
        is_task = TASK in request.meta
        if not is_task and request.meta.get("allow_offsite") and request.url.startswith(("http:", "https:")):
            return
        is_redirected = "redirect_urls" in request.meta
        refusal = self.boundary.refusal(request.url, None if is_task and not is_redirected else "http:")
        if not refusal and is_redirected and self.secrets.refusal(request.meta.get(SECRETS, ()), request.url):
            refusal = self._withhold_secrets(request)
        if refusal:
            raise IgnoreRequest(f"Redirected to {request.url} . {refusal}" if is_redirected else refusal)

    def _withhold_secrets(self, request: Request) -> str | None:
        for name, values in list(request.headers.items()):
            if self.secrets.found_in(b" ".join(values).decode("utf-8", "replace")):
                del request.headers[name]
        in_body = request.meta[SECRETS] if request.body else ()
        return self.secrets.refusal([*in_body, *self.secrets.found_in(request.url)], request.url)
