"""WaitFor, Click, LoadMore and Scroll."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from time import monotonic

from playwright.async_api import ElementHandle, Error, Locator
from playwright.async_api import TimeoutError as BrowserTimeout

from wiccap_scrapy.crawl.browser.activity import Activity, RenderFailed
from wiccap_scrapy.crawl.browser.in_page import call
from wiccap_scrapy.crawl.browser.login_form import submit_login
from wiccap_scrapy.crawl.browser.notes import WATCH, WATCH_CLICK, WATCH_SCROLL, Notes
from wiccap_scrapy.crawl.browser.rows import Rows, are_replaced, rows_on
from wiccap_scrapy.crawl.browser.virtual_lists import gather_rows
from wiccap_scrapy.crawl.browser.watching import take_snapshot
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.login import SUBMIT_LOGIN
from wiccap_scrapy.crawl.tls import certificate_advice
from wiccap_scrapy.engine.work import Rendering, Task
from wiccap_scrapy.page.looks import browser_note
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import Code, Problem

# Seconds. A page is at rest after a short quiet, and a list has ended only after a long one.
_SHORT_QUIET, _LOAD_QUIET, _LONG_QUIET, _MAX_SETTLING = 0.2, 0.5, 1.5, 5
_COVER_PATIENCE = 3  # Seconds for a spinner to leave the button that it lies over.
_MANY_LINES = 5  # More than a button and a counter account for.

# Going back first lets an observer of the list's end fire again.
_SCROLL = """async element => {
    const scrolls = box => box.scrollHeight > box.clientHeight && /auto|scroll/.test(getComputedStyle(box).overflowY);
    let box = element;
    while (box && !scrolls(box)) box = box.parentElement;
    if (!box || (box === document.body && !box.scrollTop && document.scrollingElement.scrollHeight > innerHeight))
        box = document.scrollingElement;
    box.scrollTo({top: 0, behavior: "instant"});
    await new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    if (element.contains(box)) box.scrollTo({top: box.scrollHeight, behavior: "instant"});
    else element.scrollIntoView({block: "end", behavior: "instant"}), box.scrollBy({top: 50, behavior: "instant"});
}"""


class Actor:
    def __init__(self, activity: Activity, job: Job, task: Task | None) -> None:
        assert job.browser
        self.activity = activity
        self.page = activity.page
        self.job = job
        self.options = job.browser
        self.task = task
        self.notes = Notes()
        self._is_covered = False

    async def perform(self, rendering: Rendering) -> None:
        self.page.set_default_timeout(self.options.timeout * 1000)
        await self._load(rendering.wait_for)
        for kind, css, max_times in rendering.actions:
            name = _name(kind, css)
            if kind == "Click":
                async with self.step(name, "found nothing that could be clicked"):
                    await self._act(partial(self._click, css or ""))
                self.check_requests(name)
            elif kind in (WATCH, WATCH_CLICK, WATCH_SCROLL):
                async with self.step(name):
                    self.notes.snapshots.append(await take_snapshot(self.activity, kind, css))
            elif kind == SUBMIT_LOGIN:
                async with self.step(name, "found no form that could be filled in"):
                    await self._act(partial(submit_login, self.page, self.job, max_times or 0))
                    await self._rest(_LONG_QUIET, monotonic())  # A script may pause before it moves on.
                self.check_requests(name)
            else:
                await self._load_rows(kind, css, max_times, rendering)

    async def load_rows_again(self, rendering: Rendering) -> None:
        """Repeats each LoadMore and Scroll, on a page that a button has turned to."""
        for kind, css, max_times in rendering.actions:
            if kind in ("LoadMore", "Scroll"):
                await self._load_rows(kind, css, max_times, rendering)

    async def rows(self, emptied: int | None = None) -> Rows:
        """Returns what the rule would read now, or would if a virtual list were empty."""
        source = await call(self.page, "content", emptied)
        return rows_on(self.job.plan, self.task, Page(self.page.url, source + browser_note({}), "html"))

    async def press(self, button: Locator) -> None:
        """Clicks a button, and waits for the requests that this starts."""
        start, self.activity.failures = monotonic(), {}
        await self._click_through(button)
        await self.rest_briefly(start)

    async def _click_through(self, button: Locator) -> None:
        """Clicks a list's button, even if a consent dialog or a bar stays in front of it."""
        try:
            await button.click(trial=True, timeout=1000 * (_SHORT_QUIET if self._is_covered else _COVER_PATIENCE))
        except BrowserTimeout:
            self._is_covered = await _is_ready(button)
        else:
            self._is_covered = False
        await (button.dispatch_event("click") if self._is_covered else button.click())

    async def rest_briefly(self, since: float) -> None:
        await self._rest(_SHORT_QUIET, since)

    async def rest_long(self) -> None:
        await self._rest(_LONG_QUIET, monotonic())

    async def _load_rows(self, kind: str, css: str | None, max_times: int | None, rendering: Rendering) -> None:
        name = _name(kind, css)
        async with self.step(name):
            await call(self.page, "findSweeps")
            lines = await self._lines()
        if kind == "Scroll":
            if await self._scroll_through(name, css, max_times):
                return
            fix = "Page through its JSON."
        else:
            has_replaced = await self._load_more(name, css or "", max_times)
            if any(action[0] == "Scroll" for action in rendering.actions) and await call(self.page, "progress"):
                return  # The list is virtual, and Scroll will gather its rows.
            fix = f'If the button turns the page, write <Next><Click Css="{css}"/></Next> on the Region in its place.'
            if has_replaced:
                self.notes.errors.append(f"{name} removed text from the page, so rows are missing. {fix}")
                return
        async with self.step(name):
            if len(lines - await self._lines()) >= _MANY_LINES:
                self.notes.errors.append(f"{name} removed text from the page, so rows are missing. {fix}")

    async def _load_more(self, name: str, css: str, max_times: int | None) -> bool:
        """Presses the button until the list ends. Returns whether other rows have taken the place of the first."""
        async with self.step(name):
            before = await self.rows()
        await self._repeat(name, partial(self._press, css), max_times)
        async with self.step(name):
            return are_replaced(before, await self.rows())

    async def _scroll_through(self, name: str, css: str | None, max_times: int | None) -> bool:
        """Scrolls until the list ends. Returns whether it dropped rows, which have then been kept."""
        async with self.step(name, "found nothing to act on"):
            target = await self.matches(css or ":root").last.element_handle()
        await self._repeat(name, partial(self._scroll, css), max_times, target)
        return await gather_rows(self, name, target, max_times)

    @asynccontextmanager
    async def step(self, name: str, on_timeout: str = "did not finish") -> AsyncIterator[None]:
        seconds = self.options.timeout
        try:
            # Playwright's own timeouts don't cover a script that never yields.
            async with asyncio.timeout(2 * (seconds + _MAX_SETTLING)):
                yield
        except TimeoutError:
            raise RenderFailed(f"{name}: the page stopped responding.") from None
        except Error as error:
            self.activity.check()
            if isinstance(error, BrowserTimeout):
                fix = "Check the rule against the page, or raise WDM_BROWSER_TIMEOUT."
                raise RenderFailed(f"{name} {on_timeout} in {seconds} s. {self._failed_request()}{fix}") from None
            raise RenderFailed(f"{name} failed: {error.message.splitlines()[0]}") from None

    async def _load(self, wait_for: str | None) -> None:
        if wait_for:
            async with self.step(f"WaitFor {wait_for!r}", "matched nothing"):
                await self.matches(wait_for).first.wait_for(state="attached")
        async with self.step("Loading the page"):
            await self.page.wait_for_load_state("domcontentloaded")
            await self.activity.settle(_SHORT_QUIET if wait_for else _LOAD_QUIET, _MAX_SETTLING)
        fix = "Name what it needs with WaitFor."
        if not wait_for and self.activity.waiting_for():
            message = f"The page was read while it was still loading data. {fix}"
            self.notes.warnings.append(Problem(Code.STILL_LOADING, message))
        elif not wait_for and self.activity.failures:
            fix = certificate_advice(" ".join(self.activity.failures.values())).strip() or fix
            message = f"A request of the page failed, so content may be missing. {fix}"
            self.notes.warnings.append(Problem(Code.PAGE_REQUEST_FAILED, message))

    async def _repeat(
        self, name: str, act: Callable[[], Awaitable[bool]], max_times: int | None, target: ElementHandle | None = None
    ) -> None:
        # Under the default bound, one more try tells whether anything is left.
        for _ in range(max_times or self.options.max_times + 1):
            async with self.step(name, "found nothing to act on"):
                if not await self._grows(act, target):
                    self.check_requests(name)
                    return
        self.check_requests(name)
        if not max_times:
            raise RenderFailed(
                f"{name} still loaded more after {self.options.max_times} times. Give it a MaxTimes, "
                "higher to get it all or lower to keep the start.",
                is_lasting=True,
            )

    async def _lines(self) -> set[str]:
        return set((await self.matches(":root").inner_text()).splitlines())

    async def _grows(self, act: Callable[[], Awaitable[bool]], target: ElementHandle | None) -> bool:
        before = await self._extent(target)
        if not await self._act(act):
            return False
        if await self._extent(target) <= before:
            await self.rest_long()
        return await self._extent(target) > before

    async def _extent(self, target: ElementHandle | None) -> tuple[int, ...]:
        """Returns how much has been loaded: first by the lists that drop rows, then by the page's size."""
        size = await self.activity.size()
        return await call(self.page, "progress", target), *size

    async def _act(self, act: Callable[[], Awaitable[bool]]) -> bool:
        start, earlier_failures = monotonic(), self.activity.failures
        self.activity.failures = {}
        if not await act():
            self.activity.failures |= earlier_failures  # They may be why the button has gone.
            return False
        await self._rest(_SHORT_QUIET, start)
        return True

    async def _rest(self, quiet: float, since: float) -> None:
        await self.activity.settle(quiet, _MAX_SETTLING, since)
        if self.activity.waiting_for(since):
            await self.activity.await_answers(self.options.timeout, since)
            await self.activity.settle(quiet, _LONG_QUIET, since)

    async def _click(self, css: str) -> bool:
        await self.matches(css).filter(visible=True).first.click()
        return True

    async def _press(self, css: str) -> bool:
        button = self.matches(css).filter(visible=True).first
        self.notes.buttons.setdefault(css, False)
        if not await _is_ready(button):
            await self.rest_long()  # A button is often away while its rows load.
            if not await _is_ready(button):
                return False
        await self._click_through(button)
        self.notes.buttons[css] = True
        return True

    async def _scroll(self, css: str | None) -> bool:
        await self.matches(css or ":root").last.evaluate(_SCROLL)
        return True

    def matches(self, css: str) -> Locator:
        return self.page.locator(f"css={css}")

    def _failed_request(self) -> str:
        return next((f"Its request for {url} failed: {why}. " for url, why in self.activity.failures.items()), "")

    def check_requests(self, name: str) -> None:
        if failed := self._failed_request():
            raise RenderFailed(f"{name} left the page incomplete. {failed}".strip())


def _name(kind: str, css: str | None) -> str:
    return f"{kind} {css!r}" if css else kind


async def _is_ready(button: Locator) -> bool:
    return bool(await button.count()) and await button.is_enabled()
