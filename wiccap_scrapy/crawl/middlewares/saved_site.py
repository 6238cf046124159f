"""Serves a saved site from its folder, and nothing from outside it."""

import mimetypes
from os.path import isfile
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response
from w3lib.url import file_uri_to_path

from wiccap_scrapy.crawl.spider import run_of
from wiccap_scrapy.fetch.saved_files import saved_file
from wiccap_scrapy.page.page import too_large


class SavedSite:
    """A downloader middleware, so that files wait for no download delay."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.folder = folder
        self.max_bytes = max_bytes

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        site_root = run_of(crawler).job.plan.boundary.site_root
        if site_root is None:
            raise NotConfigured
        return cls(Path(file_uri_to_path(site_root)).resolve(), crawler.settings.getint("DOWNLOAD_MAXSIZE"))

    def process_request(self, request: Request) -> Response | None:
        url = urlsplit(request.url)
        if url.scheme != "file":
            return None
        if request.method != "GET":
            raise IgnoreRequest("A saved site can't answer a POST. Crawl the live site with start_url.")
        if "\0" in file_uri_to_path(request.url):
            return Response(request.url, status=404)
        path, url = saved_file(request.url)
        if url.netloc or not path.is_relative_to(self.folder):
            raise IgnoreRequest(f"The link leads out of the saved site's folder, {self.folder}.")
        if not isfile(path):  # noqa: PTH113
            return Response(url.geturl(), status=404)
        if 0 < self.max_bytes < path.stat().st_size:
            raise IgnoreRequest(too_large(self.max_bytes))
        headers = {"Content-Type": mimetypes.guess_type(path)[0] or "text/html"}
        return Response(url.geturl(), headers=headers, body=path.read_bytes())
