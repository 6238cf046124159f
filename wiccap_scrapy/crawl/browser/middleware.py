"""Renders the answers to rendered links."""

import asyncio
import base64
from contextlib import suppress
from itertools import count
from typing import Any
from urllib.request import getproxies

from playwright.async_api import Error
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy_playwright.page import PageMethod  # type: ignore[import-untyped]

from wiccap_scrapy.crawl._compat import cookie_jars
from wiccap_scrapy.crawl.browser.activity import RenderFailed
from wiccap_scrapy.crawl.browser.launch import allow_intranet, close_context, new_handler, trust
from wiccap_scrapy.crawl.browser.notes import NOTES
from wiccap_scrapy.crawl.browser.visit import Visit
from wiccap_scrapy.crawl.requests import RENDERING, content_type_of
from wiccap_scrapy.crawl.sessions import Storage
from wiccap_scrapy.crawl.spider import Component, dispatcher_of, job_of
from wiccap_scrapy.crawl.tls import browser_authorities
from wiccap_scrapy.engine.work import Rendering
from wiccap_scrapy.page.page import Page, PageError


class Renderer(Component):
    """A downloader middleware. Scrapy fetches the document, so its redirects, retries and guards all apply."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.job = job_of(crawler)
        assert self.job.browser
        self.handler = new_handler(crawler, self.job)
        self.open_pages = asyncio.Semaphore(self.job.browser.max_pages)
        self.max_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self.numbers = count()
        self.is_first_page = True
        self.storages = dispatcher_of(crawler).sessions.storages
        crawler.signals.connect(self._close, signals.engine_stopped)

    async def process_response(self, request: Request, response: Response) -> Response:
        if RENDERING not in request.meta or not (encoding := self._html_encoding(response)):
            return response
        if self.is_first_page:  # It starts the browser.
            self.is_first_page = False
            if response.ip_address and not response.ip_address.is_global and not request.meta.get("proxy"):
                allow_intranet(self.handler)
            if response.url.startswith("https:") or self.crawler.settings.get("WDM_CA_FILE"):
                trust(self.handler, browser_authorities(self.crawler.settings))
        storage = self.storages[request.meta.get("cookiejar")]
        visit = Visit(self.job, response, encoding, self._jar(request), storage)
        async with self.open_pages:
            try:
                return await self._render(request, visit, Rendering(*request.meta[RENDERING]))
            except RenderFailed as error:
                raise IgnoreRequest(str(error)) from None
            except Error as error:
                raise IgnoreRequest(f"The browser failed: {error.message.splitlines()[0]}") from None

    async def _render(self, request: Request, visit: Visit, rendering: Rendering) -> Response:
        # With a context to itself, a page takes its popups along when it closes.
        name = f"wdm-{next(self.numbers)}"
        reading = PageMethod(visit.read, rendering)
        meta = {
            "playwright": True,
            "verbatim_url": True,
            "playwright_include_page": True,
            "playwright_context": name,
            "playwright_context_kwargs": self._context_options(request, visit.storage),
            "playwright_page_init_callback": visit.prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [reading],
        }
        try:
            await self.handler.download_request(Request(request.url, meta=meta))
        finally:
            await close_context(self.handler, name)
        assert isinstance(reading.result, Response)
        request.meta[NOTES] = visit.notes
        return reading.result

    def _html_encoding(self, response: Response) -> str | None:
        """None for errors, JSON, feeds and files, which are read as they came."""
        content_type = content_type_of(response) or "text/html"
        if not 200 <= response.status < 300 or "html" not in content_type.lower():
            return None
        try:
            page = Page.from_bytes(response.url, response.body, content_type, max_bytes=self.max_bytes)
        except PageError:
            return None
        return page.encoding if page.kind == "html" else None

    def _jar(self, request: Request) -> CookieJar:
        if not request.meta.get("dont_merge_cookies"):
            with suppress(KeyError):  # Cookies are off.
                return cookie_jars(self.crawler)[request.meta.get("cookiejar")]
        return CookieJar()

    def _context_options(self, request: Request, storage: Storage) -> dict[str, Any]:
        options: dict[str, Any] = {
            "ignore_https_errors": not self.crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
            "service_workers": "block",
            "accept_downloads": False,
        }
        if agent := request.headers.get("User-Agent"):
            options["user_agent"] = agent.decode("latin-1")
        if origins := [{"origin": origin, "localStorage": entries} for origin, entries in storage.items() if entries]:
            options["storage_state"] = {"origins": origins}
        if proxy := request.meta.get("proxy"):
            options["proxy"] = {"server": proxy}
            if direct := getproxies().get("no"):
                options["proxy"]["bypass"] = direct
            if (credentials := request.headers.get("Proxy-Authorization") or b"").startswith(b"Basic "):
                user, _, password = base64.b64decode(credentials[6:]).decode("latin-1").partition(":")
                options["proxy"] |= {"username": user, "password": password}
        return options

    async def _close(self) -> None:
        await self.handler.close()
