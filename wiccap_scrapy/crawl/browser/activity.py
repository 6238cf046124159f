"""Watches a page, to tell when it has come to rest and what went wrong on the way."""

import asyncio
import re
from time import monotonic

from playwright.async_api import Error, Page, Request, Response

from wiccap_scrapy.crawl.browser.in_page import call
from wiccap_scrapy.crawl.tls import certificate_advice
from wiccap_scrapy.engine.boundary import Boundary

_POLL_SECONDS = 0.05
_BRINGS_CONTENT = frozenset({"document", "script", "xhr", "fetch"})
_PAST_THE_END = (404, 410)
_MAY_PASS = re.compile(r"HTTP (5|408|429)|ERR_(CONNECTION|EMPTY_RESPONSE|TIMED_OUT|NETWORK)")


class RenderFailed(Exception):
    def __init__(self, reason: str, is_lasting: bool = False) -> None:
        super().__init__(reason)
        self.is_lasting = is_lasting  # Another try would end in the same way.


class Activity:
    def __init__(self, page: Page, boundary: Boundary) -> None:
        self.page = page
        self.boundary = boundary
        self.document: Response | None = None  # The answer that the window now shows.
        self.failures: dict[str, str] = {}  # By URL, for the site's own requests.
        self.data_requests: list[Request] = []  # Those that scripts made, once they have ended.
        self._pending: dict[Request, float] = {}
        self._last_event = monotonic()
        self._lost: str | None = None
        self._has_strayed = False
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfinished", self._on_end)
        page.on("requestfailed", self._on_failure)

    def check(self) -> None:
        if self._lost:
            raise RenderFailed(self._lost, is_lasting=self._has_strayed)

    @property
    def has_passing_failure(self) -> bool:
        """Whether a request of the page failed in a way that another try may cure."""
        return any(_MAY_PASS.search(why) for why in self.failures.values())

    def waiting_for(self, since: float = 0) -> list[str]:
        return [request.url for request, start in self._pending.items() if start >= since and self._is_own(request)]

    async def size(self) -> tuple[int, int]:
        while True:
            self.check()
            try:
                elements, characters = await call(self.page, "size")
            except Error as error:
                if "navigat" not in error.message:
                    raise
                await asyncio.sleep(_POLL_SECONDS)
            else:
                return elements, characters

    async def settle(self, quiet: float, limit: float, since: float = 0) -> None:
        """Waits for `quiet` seconds with no change to the page, and no open request that began after `since`."""
        start = changed = monotonic()
        size = await self.size()
        while (now := monotonic()) - start < limit:
            is_loading = any(began >= since for began in self._pending.values())
            if not is_loading and now - max(changed, self._last_event) >= quiet:
                return
            await asyncio.sleep(_POLL_SECONDS)
            if size != (size := await self.size()):
                changed = monotonic()

    async def await_answers(self, limit: float, since: float) -> None:
        """Waits for the site's own requests that are open now. Later ones may be a poll that never ends."""
        start = monotonic()
        awaited = [request for request, began in self._pending.items() if began >= since and self._is_own(request)]
        while unanswered := [request.url for request in awaited if request in self._pending]:
            if monotonic() - start > limit:
                raise RenderFailed(f"{unanswered[0]} did not answer in {limit} s. Raise WDM_BROWSER_TIMEOUT.")
            await asyncio.sleep(_POLL_SECONDS)

    def _is_own(self, request: Request) -> bool:
        return not self.boundary.refusal(request.url)

    def _is_main(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame == self.page.main_frame

    def _on_request(self, request: Request) -> None:
        if request.resource_type in _BRINGS_CONTENT:
            self._pending[request] = self._last_event = monotonic()

    def _on_response(self, response: Response) -> None:
        request = response.request
        if self._is_main(request):
            if response.status != 204 and not 300 <= response.status < 400:
                # The requests of the page before end with no event.
                self.document, self._pending = response, {request: self._pending.get(request, 0)}
        elif response.status < 400 or response.status in _PAST_THE_END:
            self.failures.pop(request.url, None)
        elif request in self._pending and self._is_own(request):
            self.failures[request.url] = f"HTTP {response.status}"

    def _on_end(self, request: Request) -> None:
        if request.resource_type in ("xhr", "fetch"):
            self.data_requests.append(request)
        if self._pending.pop(request, None) is not None:
            self._last_event = monotonic()

    def _on_failure(self, request: Request) -> None:
        if request.failure != "net::ERR_ABORTED":  # That is the page's own change of mind.
            failure = request.failure or ""
            if self._is_main(request):
                refusal = self.boundary.refusal(request.url, "http:")
                self._has_strayed = bool(refusal)
                reason = refusal or f"That failed: {failure}"
                self._lost = f"The page sent the browser to {request.url} . {reason}{certificate_advice(failure)}"
            elif request in self._pending and self._is_own(request):
                self.failures[request.url] = failure
        self._on_end(request)
