"""Watches a list in the browser while it is made to bring more rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from wiccap_scrapy.analysis.growth import are_added
from wiccap_scrapy.direct.controls import paging_controls
from wiccap_scrapy.direct.rendered import RenderedSite
from wiccap_scrapy.direct.requests import endpoint, spelled
from wiccap_scrapy.direct.rows import Row, rows_on, shown_rows
from wiccap_scrapy.direct.side_rows import without_side_rows
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.fetch.source import Exchange, Snapshot
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.model import Action, ByPath, Link, Next, Node

_MOVES = 2  # A second page shows what changes from request to request, and a third shows by how much.
_LONG = 10  # Rows.


def row_css_of(region: Node) -> str | None:
    """Returns a selector for a list's rows that a browser can run, if they have one."""
    steps = [*region.steps, *(step for record in region.children[:1] for step in record.steps)]
    parts = [step.css for step in steps if isinstance(step, ByPath) and step.css]
    if len(parts) < len(steps) or re.search(r":contains|!=", "".join(parts)):
        return None
    return " ".join(part.removeprefix(":scope ") for part in parts) or None


class ShownList:
    """What the browser showed of a list, and what it asked for meanwhile."""

    def __init__(
        self, region: Node, fetch: Fetch, site: RenderedSite, next_pages: Sequence[Page], buttons: Sequence[str] = ()
    ) -> None:
        """`next_pages` are the rendered pages to which the Region's own Next leads. `buttons` may bring more rows."""
        self.region = region
        self.fetch = fetch
        self.site = site
        self.moves: dict[Action, list[Snapshot]] = {}  # The actions that brought other rows.
        self._snapshots = [site.snapshots[fetch.url]]
        page = self._snapshots[0].page
        for css in [css for css in buttons if page.root.select_one(css)] or paging_controls(page):
            # A list may have both: "more" shows the rest of a page, and "next" turns it.
            if not (self.moves and next_pages):
                self._try(Action("Click", css, _MOVES))
        if not self.moves:
            self._try(self._scrolling(_MOVES))
        views = [*(snapshot.page for snapshot in self._snapshots), *next_pages[:1]]
        self.side_rows = 0  # How many like rows stand beside the list.
        if narrow := without_side_rows(region, views):
            self.side_rows = len(rows_on(views[0], region)) - len(rows_on(views[0], narrow))
            self.region = region = narrow
        self._rows = [shown_rows(snapshot.page, region) for snapshot in self._snapshots]
        self.first = self._rows[0]
        self.all_rows = [*self._rows, *(shown_rows(page, region) for page in next_pages[:1])]

    @property
    def row_css(self) -> str | None:
        return row_css_of(self.region)

    @property
    def is_main(self) -> bool:
        """Tells whether the list is paged, or long enough to be what its page is for."""
        return bool(self.moves or self.region.next) or len(self.first) >= _LONG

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
        return self.site.visit_afresh(self.fetch, next(reversed(self.moves), None))

    def in_browser(self) -> tuple[Node, tuple[Action, ...]]:
        """Returns the Region for a rendered link, and the actions that the link needs."""
        region, actions = self.region, []
        for action, (_, moved, *_) in self.moves.items():
            if action.kind == "Scroll":
                actions.append(self._scrolling(None))
            elif are_added(self.first, shown_rows(moved.page, self.region)):
                actions.append(Action("LoadMore", action.css))
                if not moved.page.root.select_one(action.css or ""):  # Some lists go on by scrolling after one press.
                    actions.append(self._scrolling(None))
            elif not region.next:
                region = replace(region, next=Next(Link(render=True, actions=(Action("Click", action.css),))))
        return region, tuple(actions)

    def _scrolling(self, times: int | None) -> Action:
        return Action("Scroll", self.row_css or "body > *", times)

    def _try(self, action: Action) -> None:
        """Keeps the snapshots of a visit with this action, if it brings other rows."""
        snapshots = self.site.visit_afresh(self.fetch, action)
        rows = [shown_rows(snapshot.page, self.region) for snapshot in snapshots]
        if any(row not in rows[0] for later in rows[1:] for row in later) and rows[0]:
            self._snapshots = self._snapshots + snapshots[1:] if self.moves else snapshots
            self.moves[action] = snapshots
