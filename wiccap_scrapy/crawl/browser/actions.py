"""WaitFor, Click, LoadMore and Scroll."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from time import monotonic

from playwright.async_api import Error, Locator
from playwright.async_api import TimeoutError as BrowserTimeout

from wiccap_scrapy.crawl.browser.activity import Activity, RenderFailed
from wiccap_scrapy.crawl.browser.login_form import submit_login
from wiccap_scrapy.crawl.browser.notes import WATCH, WATCH_CLICK, WATCH_SCROLL, Notes
from wiccap_scrapy.crawl.browser.watching import take_snapshot
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.login import SUBMIT_LOGIN
from wiccap_scrapy.crawl.tls import certificate_advice
from wiccap_scrapy.engine.work import Rendering
from wiccap_scrapy.problems import Code, Problem

# Seconds. A page is at rest after a short quiet, and a list has ended only after a long one.
_SHORT_QUIET, _LOAD_QUIET, _LONG_QUIET, _MAX_SETTLING = 0.2, 0.5, 1.5, 5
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
    def __init__(self, activity: Activity, job: Job, notes: Notes) -> None:
        assert job.browser
        self.activity = activity
        self.page = activity.page
        self.job = job
        self.options = job.browser
        self.notes = notes

    async def perform(self, rendering: Rendering) -> None:
        self.page.set_default_timeout(self.options.timeout * 1000)
        await self._load(rendering.wait_for)
        for kind, css, max_times in rendering.actions:
            name = f"{kind} {css!r}" if css else kind
            if kind == "Click":
                async with self.step(name, "found nothing that could be clicked"):
                    await self._act(partial(self._click, css or ""))
                self._check_requests(name)
            elif kind in (WATCH, WATCH_CLICK, WATCH_SCROLL):
                async with self.step(name):
                    self.notes.snapshots.append(await take_snapshot(self.activity, kind, css))
            elif kind == SUBMIT_LOGIN:
                async with self.step(name, "found no form that could be filled in"):
                    await self._act(partial(submit_login, self.page, self.job, max_times or 0))
                    await self._rest(_LONG_QUIET, monotonic())  # A script may pause before it moves on.
                self._check_requests(name)
            else:
                act = partial(self._press, css or "") if kind == "LoadMore" else partial(self._scroll, css)
                before = await self._lines(name)
                await self._repeat(name, act, max_times)
                if len(before - await self._lines(name)) >= _MANY_LINES:
                    self.notes.errors.append(
                        f"{name} removed text from the page, so rows are missing. Page through its JSON."
                    )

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
                await self._matches(wait_for).first.wait_for(state="attached")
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

    async def _repeat(self, name: str, act: Callable[[], Awaitable[bool]], max_times: int | None) -> None:
        # Under the default bound, one more try tells whether anything is left.
        for _ in range(max_times or self.options.max_times + 1):
            async with self.step(name, "found nothing to act on"):
                if not await self._grows(act):
                    self._check_requests(name)
                    return
        self._check_requests(name)
        if not max_times:
            raise RenderFailed(
                f"{name} still loaded more after {self.options.max_times} times. Give it a MaxTimes, "
                "higher to get it all or lower to keep the start."
            )

    async def _lines(self, name: str) -> set[str]:
        async with self.step(name):
            return set((await self.page.locator(":root").inner_text()).splitlines())

    async def _grows(self, act: Callable[[], Awaitable[bool]]) -> bool:
        before = await self.activity.size()
        if not await self._act(act):
            return False
        if await self.activity.size() <= before:
            await self._rest(_LONG_QUIET, monotonic())
        return await self.activity.size() > before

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
        await self._matches(css).filter(visible=True).first.click()
        return True

    async def _press(self, css: str) -> bool:
        button = self._matches(css).filter(visible=True).first
        self.notes.buttons.setdefault(css, False)
        if not await _is_ready(button):
            await self._rest(_LONG_QUIET, monotonic())  # A button is often away while its rows load.
            if not await _is_ready(button):
                return False
        await button.click()
        self.notes.buttons[css] = True
        return True

    async def _scroll(self, css: str | None) -> bool:
        await self._matches(css or ":root").last.evaluate(_SCROLL)
        return True

    def _matches(self, css: str) -> Locator:
        return self.page.locator(f"css={css}")

    def _failed_request(self) -> str:
        return next((f"Its request for {url} failed: {why}. " for url, why in self.activity.failures.items()), "")

    def _check_requests(self, name: str) -> None:
        if failed := self._failed_request():
            raise RenderFailed(f"{name} left the page incomplete. {failed}".strip())


async def _is_ready(button: Locator) -> bool:
    return bool(await button.count()) and await button.is_enabled()
