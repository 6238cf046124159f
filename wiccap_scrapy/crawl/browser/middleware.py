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
from wiccap_scrapy.crawl.browser.cookies import CookieLoan
from wiccap_scrapy.crawl.browser.held_pages import HeldPages, Rendered
from wiccap_scrapy.crawl.browser.launch import allow_intranet, close_context, new_handler, trust
from wiccap_scrapy.crawl.browser.notes import NOTES
from wiccap_scrapy.crawl.browser.visit import Visit
from wiccap_scrapy.crawl.login import SUBMIT_LOGIN
from wiccap_scrapy.crawl.middlewares.verdict import retry_request
from wiccap_scrapy.crawl.requests import RENDERING, TASK, content_type_of
from wiccap_scrapy.crawl.sessions import Storage
from wiccap_scrapy.crawl.spider import Component, dispatcher_of, job_of
from wiccap_scrapy.crawl.tls import browser_authorities
from wiccap_scrapy.engine.paging.by_button import split_turn
from wiccap_scrapy.engine.work import Rendering, Task, digest
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.problems import Code

_REQUEST_KEY = "wdm_request_key"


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
        self.dispatcher = dispatcher_of(crawler)
        self.storages = self.dispatcher.sessions.storages
        self.held = HeldPages()
        crawler.signals.connect(self._close, signals.engine_stopped)

    def process_request(self, request: Request) -> Response | None:
        """Answers for a page that a button has already turned to."""
        if RENDERING not in request.meta:
            return None
        first, button, number = split_turn(Rendering(*request.meta[RENDERING]))
        task = self._task_of(request)
        asked = [
            request.url,
            request.body.hex(),
            task and task.fetch.headers,
            str(request.meta.get("cookiejar")),
            first,
        ]
        key = request.meta.setdefault(_REQUEST_KEY, digest(asked))  # It stays the same after a redirect.
        if not button or not (page := self.held.take(key, button, number)):
            return None
        request.meta.update({NOTES: page.notes, "dont_cache": True})
        return page.response

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if (
            RENDERING not in request.meta
            or "rendered" in response.flags
            or not (encoding := self._html_encoding(response))
        ):
            return response
        if self.is_first_page:  # It starts the browser.
            self.is_first_page = False
            if response.ip_address and not response.ip_address.is_global and not request.meta.get("proxy"):
                allow_intranet(self.handler)
            if response.url.startswith("https:") or self.crawler.settings.get("WDM_CA_FILE"):
                trust(self.handler, browser_authorities(self.crawler.settings))
        visit = Visit(
            self.job,
            self._task_of(request),
            response,
            encoding,
            CookieLoan(self._jar(request)),
            self.storages[request.meta.get("cookiejar")],
            request.meta.get(_REQUEST_KEY, ""),
            self.held,
            lambda: self.crawler.crawling,
        )
        try:
            async with self.open_pages:
                page = await self._render(request, visit, Rendering(*request.meta[RENDERING]))
        except RenderFailed as error:
            if not error.is_lasting and (again := self._retry(request)):
                return again
            raise IgnoreRequest(str(error)) from None
        if visit.lacks_content and (again := self._retry(request)):
            return again
        request.meta[NOTES] = page.notes
        return page.response

    def _task_of(self, request: Request) -> Task | None:
        return self.dispatcher.outstanding.get(request.meta.get(TASK, ""))

    def _retry(self, request: Request) -> Request | None:
        _, actions = request.meta[RENDERING]
        if any(kind == SUBMIT_LOGIN for kind, _, _ in actions):  # A site may lock an account after a few tries.
            return None
        request.meta.pop(NOTES, None)
        return retry_request(self.crawler, request, Code.BROWSER_ACTION_FAILED)

    async def _render(self, request: Request, visit: Visit, rendering: Rendering) -> Rendered:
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
        except Error as error:
            raise RenderFailed(f"The browser failed: {error.message.splitlines()[0]}") from None
        finally:
            await close_context(self.handler, name)
        assert isinstance(reading.result, Rendered)
        return reading.result

    def _html_encoding(self, response: Response) -> str | None:
        """None for errors, JSON, feeds and files, which are read as they came."""
        content_type = content_type_of(response) or "text/html"
        if not 200 <= response.status < 300 or "html" not in content_type.lower():
            return None
        try:
            page = Page.from_bytes(response.url, response.body, content_type, max_bytes=self.max_bytes, max_elements=0)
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
