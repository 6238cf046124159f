"""One page in the browser: it is given the document that Scrapy fetched, and gives back the DOM."""

from contextlib import suppress

from playwright.async_api import Error, Page, Route
from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from wiccap_scrapy.crawl.browser.actions import Actor
from wiccap_scrapy.crawl.browser.activity import Activity, RenderFailed
from wiccap_scrapy.crawl.browser.cookies import CookieLoan
from wiccap_scrapy.crawl.browser.looks import content_with_looks
from wiccap_scrapy.crawl.browser.notes import Notes
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.sessions import Storage
from wiccap_scrapy.engine.work import Rendering

# Scrapy has acted on these already.
_SPENT_HEADERS = frozenset(
    {"set-cookie", "content-encoding", "content-length", "content-disposition", "transfer-encoding"}
)
_STORAGE = "[origin, Object.entries(localStorage).map(([name, value]) => ({name, value}))]"


class Visit:
    def __init__(self, job: Job, source: Response, encoding: str, jar: CookieJar, storage: Storage) -> None:
        self.job = job
        self.source = source
        self.encoding = encoding
        self.cookies = CookieLoan(jar)
        self.storage = storage
        self.notes = Notes()
        self.actor: Actor | None = None

    async def prepare(self, page: Page, _request: Request) -> None:
        await page.route("**", _keep_method)
        await page.route("**", self._serve, times=1)
        await self.cookies.lend(page.context)
        self.actor = Actor(Activity(page, self.job.plan.boundary), self.job, self.notes)

    async def read(self, page: Page, rendering: Rendering) -> Response:
        if not self.actor:
            raise RenderFailed("The browser could not be prepared for the page. The log says why.")
        activity = self.actor.activity
        try:
            await self.actor.perform(rendering)
        except RenderFailed:
            # Where the page led to an HTTP error, that is the cause, and a 401 must reach the login.
            if not activity.document or activity.document.ok:
                raise
        async with self.actor.step("Reading the page"):
            response = await self._response(page, activity)
            activity.check()
            await self.cookies.take_back(page.context)
            with suppress(Error):  # A sandboxed document has no storage.
                origin, entries = await page.evaluate(_STORAGE)
                self.storage[origin] = entries
            # scrapy-playwright goes on to wait for the load event, which one slow image would hold up.
            await page.goto("about:blank")
        return response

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
