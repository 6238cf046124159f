"""One page in the browser: it is given the document that Scrapy fetched, and gives back the DOM."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from playwright.async_api import Error, Page, Route
from scrapy import Request
from scrapy.http import Response

from wiccap_scrapy.crawl.browser.actions import Actor
from wiccap_scrapy.crawl.browser.activity import Activity, RenderFailed
from wiccap_scrapy.crawl.browser.buttons import Pager, paged_list
from wiccap_scrapy.crawl.browser.cookies import CookieLoan
from wiccap_scrapy.crawl.browser.held_pages import HeldPages, Rendered
from wiccap_scrapy.crawl.browser.looks import content_with_looks
from wiccap_scrapy.crawl.browser.virtual_lists import report_unscrolled
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.sessions import Storage
from wiccap_scrapy.engine.paging.by_button import split_turn
from wiccap_scrapy.engine.paging.turn import MAX_PAGES
from wiccap_scrapy.engine.work import Rendering, Task
from wiccap_scrapy.problems import Code

# Scrapy has acted on these already.
_SPENT_HEADERS = frozenset(
    {"set-cookie", "content-encoding", "content-length", "content-disposition", "transfer-encoding"}
)
_STORAGE = "[origin, Object.entries(localStorage).map(([name, value]) => ({name, value}))]"


@dataclass
class Visit:
    job: Job
    task: Task | None
    source: Response
    encoding: str
    cookies: CookieLoan
    storage: Storage
    request_key: str
    held: HeldPages
    is_crawling: Callable[[], bool]
    actor: Actor | None = None
    lacks_content: bool = False  # A request of the page failed as it loaded, and may not next time.

    async def prepare(self, page: Page, _request: Request) -> None:
        await page.route("**", _keep_method)
        await page.route("**", self._serve, times=1)
        await self.cookies.lend(page.context)
        self.actor = Actor(Activity(page, self.job.plan.boundary), self.job, self.task)

    async def read(self, page: Page, rendering: Rendering) -> Rendered:
        if not (actor := self.actor):
            raise RenderFailed("The browser could not be prepared for the page. The log says why.")
        activity = actor.activity
        first, button, number = split_turn(rendering)
        try:
            await actor.perform(first)
        except RenderFailed:
            # Where the page led to an HTTP error, that is the cause, and a 401 must reach the login.
            if not activity.document or activity.document.ok:
                raise
        is_warned = any(warning.code is Code.PAGE_REQUEST_FAILED for warning in actor.notes.warnings)
        self.lacks_content = is_warned and activity.has_passing_failure
        rendered = await self._rendered(actor)
        async with actor.step("Reading the page"):
            with suppress(Error):  # A sandboxed document has no storage.
                origin, entries = await page.evaluate(_STORAGE)
                self.storage[origin] = entries
            button, last = await paged_list(actor, button)
        if button and "rendered" in rendered.response.flags:
            rendered = await self._turn_pages(Pager(actor, button, first), rendered, number, last)
        async with actor.step("Reading the page"):
            await self.cookies.take_back(page.context)
            # scrapy-playwright goes on to wait for the load event, which one slow image would hold up.
            await page.goto("about:blank")
        return rendered

    async def _turn_pages(self, pager: Pager, first: Rendered, wanted: int, last: int | None) -> Rendered:
        """Returns the wanted page of a list, and holds those after it, so that the list is read in one window."""
        goes_on = await pager.look()
        self._check_opening(pager, wanted)
        rendered = first
        for number in range(2, wanted + 1):
            if not goes_on:
                raise RenderFailed(f"The list was loaded again, and now ends at page {number - 1}.")
            goes_on = await pager.turn()
        if wanted > 1 or pager.has_waited:
            rendered = await self._rendered(pager.actor)
        with suppress(RenderFailed):  # The task of that page will try again, and report it.
            for number in range(wanted + 1, (last or MAX_PAGES) + 1):
                if not goes_on or self.held.is_full or not self.is_crawling():
                    break
                goes_on = await pager.turn()
                self.held.hold(self.request_key, pager.css, number, await self._rendered(pager.actor))
        return rendered

    def _check_opening(self, pager: Pager, wanted: int) -> None:
        """Fails if the list is loaded again and begins otherwise, as its pages then can't be counted."""
        key = (self.request_key, pager.css)
        if wanted > 1 and self.held.openings.get(key, pager.mark) != pager.mark:
            raise RenderFailed("The list was loaded again, and began with other rows.", is_lasting=True)
        self.held.openings[key] = pager.mark

    async def _rendered(self, actor: Actor) -> Rendered:
        async with actor.step("Reading the page"):
            response = await self._response(actor.page, actor.activity)
            actor.activity.check()
            if "rendered" in response.flags:
                await report_unscrolled(actor)
        return Rendered(response, actor.notes)

    async def _serve(self, route: Route) -> None:
        headers = {
            name.decode("latin-1").lower(): b", ".join(values).decode("latin-1")
            for name, values in self.source.headers.items()
        }
        content_type = headers.get("content-type") or "text/html"
        if "charset" not in content_type.lower() and self.encoding == "utf-8":
            content_type += "; charset=utf-8"  # Chromium would guess otherwise than a plain link does.
        kept = {name: value for name, value in headers.items() if name not in _SPENT_HEADERS}
        await route.fulfill(headers=kept | {"content-type": content_type}, body=self.source.body)

    async def _response(self, page: Page, activity: Activity) -> Response:
        shown = activity.document
        if shown and not shown.ok:
            return Response(shown.url, status=shown.status)
        if shown and "html" not in (content_type := shown.headers.get("content-type", "text/html")).lower():
            return Response(shown.url, headers={"Content-Type": content_type}, body=await shown.body())
        text, encoding = await content_with_looks(page), self.encoding
        try:
            body = text.encode(encoding)  # The page's forms are sent in its encoding.
        except UnicodeEncodeError:
            body, encoding = text.encode("utf-8", "replace"), "utf-8"
        headers = {"Content-Type": f"text/html; charset={encoding}"}
        return Response(page.url, headers=headers, body=body, flags=["rendered"])


async def _keep_method(route: Route) -> None:
    """Sends a form's POST as it is. scrapy-playwright would turn one to the page's own URL into a GET."""
    await (route.fallback() if route.request.method == "GET" else route.continue_())
