"""Lists that keep only the rows in sight: Scroll gathers all their rows, and without it they are an error."""

from time import monotonic
from typing import TYPE_CHECKING

from playwright.async_api import ElementHandle

from wiccap_scrapy.crawl.browser.activity import RenderFailed
from wiccap_scrapy.crawl.browser.in_page import call

if TYPE_CHECKING:
    from wiccap_scrapy.crawl.browser.actions import Actor

_UNSCROLLED = "The list is virtual: the page holds only the rows in sight. Add <Scroll/> to its Link."
_READ_JSON = "Page through its JSON."


async def gather_rows(actor: "Actor", name: str, target: ElementHandle, max_times: int | None) -> bool:
    """Scrolls through each virtual list in the target. Returns whether any list has dropped rows on the way."""
    page, has_dropped = actor.page, False
    async with actor.step(name):
        numbers = [number for number in await call(page, "findSweeps") if await call(page, "isSweptBy", number, target)]
    for number in numbers:
        ending = await _sweep(actor, name, number, 1 if max_times else actor.options.max_times)
        drops_rows, count = await call(page, "outcomeOfSweep", number)
        has_dropped |= drops_rows
        actor.check_requests(name)
        if ending == "limit" and not max_times:
            raise RenderFailed(f"{name} found no end to the list. Give it a MaxTimes.", is_lasting=True)
        if ending == "hole" and drops_rows:
            actor.notes.errors.append(f"{name} got {count:,} rows, and the next ones stayed blank. {_READ_JSON}")
    dropped, has_gap = await call(page, "outcomeOfFeed")
    if has_gap:
        actor.notes.errors.append(f"{name} replaced all the rows at once, so some may be missing. {_READ_JSON}")
    return has_dropped or dropped > 0


async def _sweep(actor: "Actor", name: str, number: int, growth: int) -> str:
    activity, start = actor.activity, monotonic()
    async with actor.step(name):
        await call(actor.page, "startSweep", number, growth)
    ending = None
    while not ending:
        async with actor.step(name):
            # A slow answer gives the list more time, but a quick one may be a poll that never ends.
            was_loading = bool(activity.waiting_for(start)) and await _is_slow_to_answer(actor, start)
            ending = await call(actor.page, "stepSweep", number, was_loading)
    return str(ending)


async def _is_slow_to_answer(actor: "Actor", since: float) -> bool:
    """Waits for the site's open requests, and returns whether that took over a second."""
    start = monotonic()
    await actor.activity.await_answers(actor.options.timeout, since)
    return monotonic() - start > 1


async def report_unscrolled(actor: "Actor") -> None:
    """Notes an error if the rule reads from a virtual list that no Scroll went through."""
    for number in await call(actor.page, "findSweeps"):
        is_read = await actor.rows() != await actor.rows(emptied=number)
        if is_read and _UNSCROLLED not in actor.notes.errors and await call(actor.page, "probe", number):
            actor.notes.errors.append(_UNSCROLLED)
