"""Starts Chromium, with a gate on all that it sends."""

import asyncio
import base64
import json
import logging
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.async_api import Browser, CDPSession, Error
from scrapy.crawler import Crawler
from scrapy_playwright.handler import Config, ScrapyPlaywrightDownloadHandler  # type: ignore[import-untyped]
from scrapy_playwright.provider import PlaywrightBrowserProvider  # type: ignore[import-untyped]
from twisted.internet.error import DNSLookupError

from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.middlewares.guard import PrivateGuard
from wiccap_scrapy.fetch.headers import RuleHeaders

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
    handler.browser_provider_cls = partial(_GatedChromium, crawler, job, asyncio.get_event_loop())
    return handler


def trust(handler: ScrapyPlaywrightDownloadHandler, authorities: list[bytes]) -> None:
    """Makes the browser trust these authorities besides its own. Call it before the first page."""
    handler.browser_provider.authorities = authorities


async def close_context(handler: ScrapyPlaywrightDownloadHandler, name: str) -> None:
    """Closes a context in the browser's event loop, which on Windows is not Scrapy's."""
    if wrapper := handler.context_wrappers.get(name):
        with suppress(Error):
            await handler._maybe_future_from_coro(wrapper.context.close())


def allow_intranet(handler: ScrapyPlaywrightDownloadHandler) -> None:
    """Lets pages reach private addresses. Chromium takes a document that it didn't fetch for a public one."""
    handler.config.launch_options["args"].append("--ip-address-space-overrides=0.0.0.0/0=public,[::]/0=public")


class _GatedChromium(PlaywrightBrowserProvider):  # type: ignore[misc]
    """Checks each request of the browser, in any window. Playwright's routes would not see redirects."""

    def __init__(self, crawler: Crawler, job: Job, scrapy_loop: asyncio.AbstractEventLoop, config: Config) -> None:
        super().__init__(config)
        self.scrapy_loop = scrapy_loop
        self.authorities: list[bytes] = []
        self.profiles = ExitStack()
        self.private = crawler.get_downloader_middleware(PrivateGuard)  # Only in the wizard.
        self.boundary = job.plan.boundary
        self.secrets = job.secrets
        self.start_url = job.plan.start.url
        self.headers = RuleHeaders(job.plan, job.secrets) if job.plan.headers else None
        self.reported: set[str] = set()

    async def launch_browser(self) -> Browser:
        browser: Browser = await (self._launch_trusting() if self.authorities else super().launch_browser())
        session = await browser.new_browser_cdp_session()
        session.on("Fetch.requestPaused", partial(self._decide, session))
        pattern = {} if self.secrets or self.private or self.headers else {"resourceType": "Document"}
        await session.send("Fetch.enable", {"patterns": [pattern]})
        return browser

    async def _launch_trusting(self) -> Any:
        """Starts Chromium with a new profile, as only that can name authorities without a change to the system."""
        profile = Path(self.profiles.enter_context(TemporaryDirectory(prefix="wiccap-", ignore_cleanup_errors=True)))
        encoded = [base64.b64encode(authority).decode() for authority in self.authorities]
        (profile / "Default").mkdir()
        (profile / "Default/Preferences").write_text(json.dumps({"certificates": {"ca_certificates": encoded}}))
        context = await self.launch_persistent_context({**self.config.launch_options, "user_data_dir": profile})
        return context.browser

    async def close(self) -> None:
        with self.profiles:
            await super().close()

    async def _decide(self, session: CDPSession, paused: dict[str, Any]) -> None:
        which = {"requestId": paused["requestId"]}
        with suppress(Error):  # Its page may have closed.
            request = paused["request"]
            is_navigation = paused["resourceType"] == "Document"
            if self._is_refused(request, is_navigation) or await self._is_private(request["url"]):
                await session.send("Fetch.failRequest", which | {"errorReason": "BlockedByClient"})
            else:
                await session.send("Fetch.continueRequest", which | self._with_rule_headers(request))

    def _with_rule_headers(self, request: dict[str, Any]) -> dict[str, Any]:
        """Returns the change that adds the rule's Headers. It holds for this request alone, not for its redirects."""
        if not (self.headers and (added := self.headers.for_url(request["url"], self.start_url))):
            return {}
        added.pop("content-type", None)  # The page knows what it sends.
        headers = {name.lower(): value for name, value in request["headers"].items()} | added
        return {"headers": [{"name": name, "value": value} for name, value in headers.items()]}

    async def _is_private(self, url: str) -> bool:
        if not self.private:
            return False
        try:
            asking = asyncio.run_coroutine_threadsafe(self.private.refusal(url), self.scrapy_loop)
            return bool(await asyncio.wrap_future(asking))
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
