"""Starts Chromium, with a gate on all that it sends."""

import logging
from contextlib import suppress
from functools import partial
from typing import Any

from playwright.async_api import Browser, CDPSession, Error
from scrapy.crawler import Crawler
from scrapy_playwright.handler import Config, ScrapyPlaywrightDownloadHandler  # type: ignore[import-untyped]
from scrapy_playwright.provider import PlaywrightBrowserProvider  # type: ignore[import-untyped]
from twisted.internet.error import DNSLookupError

from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.middlewares.guard import PrivateGuard

logger = logging.getLogger("wdm")

_ARGUMENTS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
)


def new_handler(crawler: Crawler, job: Job) -> ScrapyPlaywrightDownloadHandler:
    """Returns a handler of our own, so that the project's DOWNLOAD_HANDLERS stay as they are."""
    assert job.browser
    handler = ScrapyPlaywrightDownloadHandler(crawler)
    config, own = handler.config, handler.config.launch_options
    config.launch_options = {
        "handle_sigint": False,  # After Ctrl-C, Scrapy finishes the pages that are open.
        **own,
        "executable_path": job.browser.program,
        "args": [*_ARGUMENTS, *own.get("args", ())],
    }
    # The gate covers a whole browser, so that must be a Chromium that nobody else uses.
    config.browser_type_name, config.cdp_url, config.connect_url = "chromium", None, None
    config.startup_context_kwargs = {}
    config.navigation_timeout_ms = job.browser.timeout * 1000
    config.target_closed_max_retries = 0
    handler.process_request_headers = None
    handler.browser_provider_cls = partial(_GatedChromium, crawler, job)
    return handler


def allow_intranet(handler: ScrapyPlaywrightDownloadHandler) -> None:
    """Lets pages reach private addresses. Chromium takes a document that it didn't fetch for a public one."""
    handler.config.launch_options["args"].append("--ip-address-space-overrides=0.0.0.0/0=public,[::]/0=public")


class _GatedChromium(PlaywrightBrowserProvider):  # type: ignore[misc]
    """Checks each request of the browser, in any window. Playwright's routes would not see redirects."""

    def __init__(self, crawler: Crawler, job: Job, config: Config) -> None:
        super().__init__(config)
        self.private = crawler.get_downloader_middleware(PrivateGuard)  # Only in the wizard.
        self.boundary = job.plan.boundary
        self.secrets = job.secrets
        self.reported: set[str] = set()

    async def launch_browser(self) -> Browser:
        browser: Browser = await super().launch_browser()
        session = await browser.new_browser_cdp_session()
        session.on("Fetch.requestPaused", partial(self._decide, session))
        pattern = {} if self.secrets or self.private else {"resourceType": "Document"}
        await session.send("Fetch.enable", {"patterns": [pattern]})
        return browser

    async def _decide(self, session: CDPSession, paused: dict[str, Any]) -> None:
        which = {"requestId": paused["requestId"]}
        with suppress(Error):  # Its page may have closed.
            request = paused["request"]
            is_navigation = paused["resourceType"] == "Document"
            if self._is_refused(request, is_navigation) or await self._is_private(request["url"]):
                await session.send("Fetch.failRequest", which | {"errorReason": "BlockedByClient"})
            else:
                await session.send("Fetch.continueRequest", which)

    async def _is_private(self, url: str) -> bool:
        try:
            return bool(self.private and await self.private.refusal(url))
        except DNSLookupError:
            return True

    def _is_refused(self, request: dict[str, Any], is_navigation: bool) -> bool:
        url = request["url"]
        if is_navigation and self.boundary.refusal(url, "http:"):
            return True
        if not self.secrets:
            return False
        sent = " ".join([url, request.get("postData", ""), *request["headers"].values()])
        refusal = self.secrets.refusal(self.secrets.found_in(sent, ()), url)
        if refusal and refusal not in self.reported:
            self.reported.add(refusal)
            logger.warning("A request of the browser was blocked. %s", refusal)
        return bool(refusal)
