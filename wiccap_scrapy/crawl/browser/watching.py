"""Takes snapshots of a page and of its own requests, for the tools that write rules."""

import re
from collections.abc import Iterable
from contextlib import suppress
from time import monotonic

from playwright.async_api import Error, Locator, Request

from wiccap_scrapy.crawl.browser.activity import Activity
from wiccap_scrapy.crawl.browser.looks import content_with_looks
from wiccap_scrapy.crawl.browser.notes import WATCH_CLICK, WATCH_SCROLL
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.fetch.source import Exchange, Snapshot
from wiccap_scrapy.page.page import Page, PageError

_QUIET, _STEP_QUIET, _MAX_SETTLING, _CLICK_TIMEOUT = 0.8, 0.15, 8, 5  # Seconds.
_MAX_SCROLL_STEPS = 25
_SHORTEST_LIST = 100  # Characters. A shorter answer is more likely that of a tracker.
_SCRIPT = re.compile(r"<script\b([^>]*)>(.*?)</script>", re.DOTALL)

# A virtual list is moved on by a window at a time, since a jump to its end would skip pages.
_SCROLL_ON = """row => {
    const before = row.getBoundingClientRect().top;
    row.scrollIntoView({block: "start", behavior: "instant"});
    let box = row.parentElement;
    while (box && !(box.scrollTop && box.scrollHeight > box.clientHeight)) box = box.parentElement;
    box?.scrollBy({top: row.offsetHeight, behavior: "instant"});
    return Math.abs(row.getBoundingClientRect().top - before) > 1;
}"""


async def take_snapshot(activity: Activity, kind: str, css: str | None) -> Snapshot:
    """Presses a button or scrolls past the rows, as the kind of action says, and returns what the page then shows."""
    exchanges = await _new_exchanges(activity)
    start = monotonic()
    with suppress(Error):  # The snapshot shows that nothing came of it.
        if kind == WATCH_CLICK and await _press(activity.page.locator(f"css={css}").filter(visible=True).first):
            await activity.settle(_QUIET, _MAX_SETTLING, start)
        elif kind == WATCH_SCROLL:
            exchanges += await _scroll(activity, activity.page.locator(f"css={css}").last)
    if activity.waiting_for():
        await activity.settle(_QUIET, _MAX_SETTLING)
    page = Page(activity.page.url, _SCRIPT.sub(_emptied, await content_with_looks(activity.page)), "html")
    return Snapshot(page, (*exchanges, *await _new_exchanges(activity)))


def _emptied(script: re.Match[str]) -> str:
    """Embedded rows stay as they are when the page brings more, so a tool must not take them for what is shown."""
    declares_facts = "ld+json" in script[1] and '"ItemList"' not in script[2]
    return script[0] if declares_facts else "<script></script>"


async def _press(button: Locator) -> bool:
    if not await button.count() or not await button.is_enabled():
        return False
    try:
        await button.click(timeout=_CLICK_TIMEOUT * 1000)
    except Error:
        await button.dispatch_event("click", timeout=_CLICK_TIMEOUT * 1000)  # A banner lies over it.
    return True


async def _scroll(activity: Activity, last_row: Locator) -> list[Exchange]:
    """Scrolls until the page loads something, or goes no further."""
    exchanges: list[Exchange] = []
    start = monotonic()
    for _ in range(_MAX_SCROLL_STEPS):
        has_moved = await last_row.evaluate(_SCROLL_ON, timeout=_CLICK_TIMEOUT * 1000)
        await activity.settle(_STEP_QUIET, _MAX_SETTLING, start)
        exchanges += await _new_exchanges(activity)
        if not has_moved or any(len(each.answer.source) >= _SHORTEST_LIST for each in exchanges):
            break
    await activity.settle(_QUIET, _MAX_SETTLING, start)
    return exchanges


async def _new_exchanges(activity: Activity) -> list[Exchange]:
    requests, activity.data_requests = activity.data_requests, []
    return [exchange for request in _in_order(requests) if (exchange := await _exchange(request))]


def _in_order(requests: Iterable[Request]) -> list[Request]:
    return sorted(requests, key=lambda request: request.timing["startTime"])


async def _exchange(request: Request) -> Exchange | None:
    try:
        response = await request.response()
        if not response or not response.ok or request.method not in ("GET", "POST"):
            return None
        answer = Page.from_bytes(response.url, await response.body(), response.headers.get("content-type", ""))
        headers = await request.all_headers()
    except (Error, PageError):  # The page has moved on, or the answer is no text.
        return None
    body = (request.post_data_buffer or b"").decode("latin-1") if request.method == "POST" else None
    return Exchange(Fetch(request.url, body, tuple(headers.items())), answer)
