"""Watches a list in the browser while it is made to bring more rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from wiccap_scrapy.direct.controls import paging_controls
from wiccap_scrapy.direct.rendered import RenderedSite
from wiccap_scrapy.direct.requests import endpoint, spelled
from wiccap_scrapy.direct.rows import Row, rows_on, shown_rows
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.fetch.source import Exchange, Snapshot
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.model import Action, ByPath, Link, Next, Node

_MOVES = 2  # A second page shows what changes from request to request, and a third shows by how much.


class ShownList:
    """What the browser showed of a list, and what it asked for meanwhile."""

    def __init__(self, region: Node, fetch: Fetch, site: RenderedSite, next_pages: Sequence[Page]) -> None:
        """`next_pages` are the rendered pages to which the Region's own Next leads."""
        self.region = region
        self.fetch = fetch
        self.site = site
        self.action: Action | None = None  # The one that brought other rows.
        self._snapshots = [site.snapshots[fetch.url]]
        for action in self._actions():
            snapshots = site.visit_afresh(fetch, action)
            if self._has_moved(snapshots):
                self.action, self._snapshots = action, snapshots
                break
        self._rows = [shown_rows(snapshot.page, region) for snapshot in self._snapshots]
        self.first = self._rows[0]
        self.all_rows = [*self._rows, *(shown_rows(page, region) for page in next_pages[:1])]

    @property
    def row_css(self) -> str | None:
        """A selector for the rows that a browser can run, if they have one."""
        steps = [*self.region.steps, *self.region.children[0].steps]
        parts = [step.css for step in steps if isinstance(step, ByPath) and step.css]
        if len(parts) < len(steps) or re.search(r":contains|!=", "".join(parts)):
            return None
        return " ".join(part.removeprefix(":scope ") for part in parts)

    def exchanges_with_rows(self) -> Iterator[tuple[Exchange, list[Row]]]:
        """Yields each exchange, with the rows that appeared after it."""
        for number, snapshot in enumerate(self._snapshots):
            before = self._rows[number - 1] if number else []
            # A virtual list may show a page's rows only after the next move.
            new = ([row for row in rows if row not in before] for rows in self._rows[number:])
            rows = next(filter(None, new), [])
            yield from ((exchange, rows) for exchange in snapshot.exchanges)

    def series_from(self, seed: Exchange, region: Node) -> list[Exchange]:
        """Returns an exchange, and the later ones that brought further rows of its list."""
        numbered = [(number, each) for number, snapshot in enumerate(self._snapshots) for each in snapshot.exchanges]
        series, given = [seed], [rows_on(seed.answer, region)]
        for number, exchange in numbered[[each for _, each in numbered].index(seed) + 1 :]:
            # While the page loads, it may ask the same endpoint for its recommendations.
            outline = endpoint if number else spelled
            if re.sub(r"\d+", "", outline(exchange.request)) == re.sub(r"\d+", "", outline(seed.request)):
                rows = rows_on(exchange.answer, region)
                if rows and rows not in given:
                    series.append(exchange)
                    given.append(rows)
        return series

    def visit_again(self) -> list[Snapshot]:
        return self.site.visit_afresh(self.fetch, self.action)

    def in_browser(self) -> tuple[Node, tuple[Action, ...]]:
        """Returns the Region for a rendered link, and the actions that the link needs."""
        if self.action is None:
            return self.region, ()
        if self.action.kind == "Scroll":
            return self.region, (Action("Scroll", self.action.css),)
        if self._rows[1][: len(self.first)] == self.first:
            return self.region, (Action("LoadMore", self.action.css),)
        by_click = Next(Link(render=True, actions=(Action("Click", self.action.css),)))
        return replace(self.region, next=self.region.next or by_click), ()

    def _actions(self) -> Iterator[Action]:
        yield from (Action("Click", css, _MOVES) for css in paging_controls(self._snapshots[0].page))
        yield Action("Scroll", self.row_css or "body > *", _MOVES)

    def _has_moved(self, snapshots: Sequence[Snapshot]) -> bool:
        rows = [shown_rows(snapshot.page, self.region) for snapshot in snapshots]
        return any(row not in rows[0] for later in rows[1:] for row in later) and bool(rows[0])
