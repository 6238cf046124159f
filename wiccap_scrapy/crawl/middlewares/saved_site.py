"""Answers a crawl's file: requests from the saved site."""

from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from wiccap_scrapy.crawl.spider import Component, job_of
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.fetch import saved_site


class SavedSite(Component):
    """A downloader middleware, so that files wait for no download delay."""

    def __init__(self, crawler: Crawler) -> None:
        site_root = job_of(crawler).plan.boundary.site_root
        if site_root is None:
            raise NotConfigured
        self.site = saved_site.SavedSite(site_root, crawler.settings.getint("DOWNLOAD_MAXSIZE"))

    def process_request(self, request: Request) -> Response | None:
        if urlsplit(request.url).scheme != "file":
            return None
        if request.method != "GET":
            raise IgnoreRequest(saved_site.NO_POST.reason)
        file = self.site.read(request.url)
        if file == saved_site.NO_SUCH_FILE:
            return Response(request.url, status=404)
        if isinstance(file, NoPage):
            raise IgnoreRequest(file.reason)
        return Response(file.url, headers={"Content-Type": file.content_type or "text/html"}, body=file.body)
