"""Turns a list's pages by the button of its Next."""

import asyncio
import re
from time import monotonic

from wiccap_scrapy.analysis.growth import are_added
from wiccap_scrapy.crawl.browser.actions import Actor
from wiccap_scrapy.crawl.browser.activity import RenderFailed
from wiccap_scrapy.crawl.browser.in_page import LOADING, call
from wiccap_scrapy.crawl.browser.looks import content_with_looks
from wiccap_scrapy.crawl.browser.notes import Notes
from wiccap_scrapy.engine.paging.by_button import offers_button
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.work import Rendering, digest
from wiccap_scrapy.page.page import Page

_PATIENCE = 10  # Seconds for rows to change, with no request open.
_POLL_SECONDS = 0.25


class Pager:
    """One list in one window."""

    def __init__(self, actor: Actor, css: str, rendering: Rendering) -> None:
        self.actor = actor
        self.rendering = rendering
        self.css = css
        self.name = f"Next's Click {css!r}"
        self.mark = ""  # A digest of the rows that are shown.
        self.has_waited = False  # The page may have changed since it was at rest.
        self._seen: set[str] = set()

    async def look(self) -> bool:
        """Notes the rows that are shown, and returns whether there are some, and the button leads on from them."""
        async with self.actor.step(self.name):
            rows = await self._rows()
            self.mark = digest(rows)
            if not rows or self.mark in self._seen:
                return False
            self._seen.add(self.mark)
            if await self._offers_button():
                return True
            self.has_waited = True
            await self.actor.rest_long()  # A button is often off while its rows load.
            return await self._offers_button()

    async def turn(self) -> bool:
        """Goes to the next page, and returns whether the button leads on from there."""
        self.actor.notes = Notes()
        await self._replace_rows()
        await self.actor.load_rows_again(self.rendering)
        return await self.look()

    async def _replace_rows(self) -> None:
        """Presses the button, and waits until other rows have come to rest."""
        actor, start = self.actor, monotonic()
        async with actor.step(self.name, "found nothing that could be clicked"):
            await call(actor.page, "forget")
            before = await self._rows()
            await actor.press(actor.matches(self.css).filter(visible=True).and_(actor.matches(":not(:disabled)")).first)
        deadline = monotonic() + min(_PATIENCE, actor.options.timeout)
        while True:
            async with actor.step(self.name):
                await actor.rest_briefly(start)
                rows = await self._rows()
            actor.check_requests(self.name)
            if (rows != before and _are_loaded(rows)) or monotonic() > deadline:
                break
            await asyncio.sleep(_POLL_SECONDS)
        if any(map(_is_loading, rows)):
            raise RenderFailed(f"{self.name} brought rows that never finished loading.")
        if len(set(before)) > 1 and are_added(before, rows):
            message = f"{self.name} adds rows to the list. In place of Next, put <LoadMore> in the page's Link."
            raise RenderFailed(message, is_lasting=True)

    async def _offers_button(self) -> bool:
        return offers_button(Page(self.actor.page.url, await content_with_looks(self.actor.page), "html"), self.css)

    async def _rows(self) -> list[tuple[str, ...]]:
        lists = [rows for node, rows in (await self.actor.rows()).items() if button_of(node.parent) == self.css]
        if not lists:  # The authoring tools fetch pages with no rule.
            return [(await self.actor.matches(":root").inner_text(),)]
        return [row for rows in lists for row in rows if any(row)]


async def paged_list(actor: Actor, css: str | None) -> tuple[str | None, int | None]:
    """Returns the button to turn this page's list by, and its last page. With no rule at hand, that is page 1."""
    if any(map(button_of, actor.job.plan.nodes)):
        for node in await actor.rows():
            if node.parent and (button := button_of(node.parent)) and css in (None, button):
                return button, node.parent.node.max_pages
    return css, 1


def button_of(region: NodePlan | None) -> str | None:
    return region.node.next.button if region and region.node.next else None


def _is_loading(row: tuple[str, ...]) -> bool:
    return any(re.search("[a-z]", value, re.I) and re.search(LOADING, value, re.I) for value in row)


def _are_loaded(rows: list[tuple[str, ...]]) -> bool:
    """Whether the rows look real. Placeholders say that they are loading, or have no words, or are all alike."""
    if any(map(_is_loading, rows)) or all(re.search(LOADING, "".join(row), re.I) for row in rows):
        return False
    return len(rows) == 1 or len(set(rows)) > 1
