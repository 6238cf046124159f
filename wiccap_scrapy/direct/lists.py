"""Finds the cheapest way to all the rows of a list: the plain page, the API behind it, or the browser."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from wiccap_scrapy.analysis.growth import are_added
from wiccap_scrapy.analysis.json_paging import warnings_of_more, with_json_paging
from wiccap_scrapy.direct.access import Access, Key, lasting_keys, least_access, passing_names
from wiccap_scrapy.direct.arrangement import AnsweredList
from wiccap_scrapy.direct.paging import (
    counts_in,
    first_requests,
    guessed_pagings,
    offers_more,
    seen_pagings,
    total_path,
)
from wiccap_scrapy.direct.requests import endpoint, spelled
from wiccap_scrapy.direct.rows import (
    Row,
    as_shown,
    begins_with,
    first_link,
    holds,
    only,
    relocated,
    rows_of,
    rows_on,
    texts_of,
)
from wiccap_scrapy.direct.shown_list import ShownList
from wiccap_scrapy.direct.trial import NeedsBrowser, Trial, Visit, replay
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.templates import literal
from wiccap_scrapy.fetch.source import Exchange
from wiccap_scrapy.learn.json_records import learn_json_list
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.rule.model import Link, Next, Node, Rule

_FEWEST_PAGES, _MOST_PAGES = 3, 8  # Of a replay.
_MOST_PROPOSALS = 6
_MOST_EXAMPLES = 30
_GOES_ON = "The data says that its list goes on, but no way to the next page was found. Add a Next."


class ApiList(NamedTuple):
    """A list that an API gives."""

    link: Link
    needs_page: bool
    region: Node
    total: str | None  # The path to the API's count.
    keys: Sequence[Key]


@dataclass
class ListFinder:
    shown: ShownList
    may_drop: bool  # A few of the fields may be lost, as nobody asked for them by name.
    lacking: str = ""  # Fields that kept an answer with the right rows from being used.
    warnings: list[str] = field(default_factory=list)  # On the source that was found.
    _doubts: dict[Node, Sequence[str]] = field(default_factory=dict)  # The warnings for each Record that was learned.

    def on_plain_page(self, page: Page) -> Node | None:
        """Returns a Region that gives all the rows from the page's own HTML or embedded state, if one does."""
        for region in self._readings(page, self.shown.first, self.shown.region):
            region = replace(region, next=self.shown.region.next)
            if self._starts_right(rows_on(page, region), region):
                trial = self._replay((self._page_link,), region, _FEWEST_PAGES)
                if not trial.errors and self._is_right(trial, region):
                    self._note_surplus(trial, region)
                    if warnings_of_more(region, page):
                        self.warnings.append(_GOES_ON)
                    self.warnings += self._doubts.get(region.children[0], ())
                    return region
        return None

    def from_api(self) -> ApiList:
        """Returns the list as the API behind the page gives it. Raises NeedsBrowser if none does."""
        refusals = []
        for series, region in self._sources():
            try:
                return self._ask_arranged(series, region)
            except NeedsBrowser as error:
                refusals.append(f"The rows come from {endpoint(series[0].request)} , but {error}")
        if self.lacking:
            refusals.append(f"The data behind the page has the rows, but not {self.lacking} as the page shows it.")
        raise NeedsBrowser(next(iter(refusals), "No answer to the page's own requests holds the rows that it shows."))

    @cached_property
    def _page_link(self) -> Link:
        return Link(url=literal(self.shown.fetch.url))

    def _readings(self, page: Page, rows: Sequence[Row], by_markup: Node) -> Iterator[Node]:
        """Yields Regions that may give these rows on a page: by the markup that the browser had, and by JSON."""
        if page.kind == "html":
            yield by_markup
        with suppress(PageError):
            if region := self._json_region(page, rows):
                yield region

    def _json_region(self, page: Page, rows: Sequence[Row]) -> Node | None:
        region, record = self.shown.region, self.shown.region.children[0]
        multiple = frozenset(name for row in rows for name, values in row.items() if len(values) > 1)
        found = learn_json_list(page, [texts_of(row) for row in rows[:_MOST_EXAMPLES]], multiple) if rows else None
        if found is None:
            return None
        lost = [child for child in record.children if child.name not in found.items]
        if lost and not self._may_lose(lost, record):
            if 2 * len(lost) <= len(record.children):
                self.lacking = ", ".join(child.name for child in lost)
            return None
        kept = tuple(relocated(each, found.items[each.name].node) for each in record.children if each not in lost)
        if self.may_drop:
            kept = _without_repeats(kept, record.key)
        steps = (found.segmentation.record,)
        record = replace(record, steps=steps, children=kept, siblings=False, key=() if lost else record.key)
        self._doubts[record] = found.warnings
        if lost:
            names = ", ".join(child.name for child in lost)
            self._doubts[record] = (*found.warnings, f"The data behind the page lacks {names}, so that is left out.")
        return replace(region, steps=(), children=(record,), next=None, no_results=None)

    def _may_lose(self, lost: Sequence[Node], record: Node) -> bool:
        return self.may_drop and 2 * len(lost) < len(record.children) and not any(map(first_link, lost))

    def _sources(self) -> Iterator[tuple[list[Exchange], Node]]:
        """Yields each exchange whose answer has shown rows, with those for further pages, and a Region for them."""
        in_fragment = replace(self.shown.region, steps=(), next=None)
        taken: list[Exchange] = []
        for exchange, rows in self.shown.exchanges_with_rows():
            for region in self._readings(exchange.answer, rows, in_fragment) if exchange not in taken else ():
                given, wanted = rows_on(exchange.answer, region), only(_names(region), rows)
                if given and (holds(given, wanted[:1]) or holds(given, wanted[-1:])):
                    series = self.shown.series_from(exchange, region)
                    taken += series
                    yield series, region

    def _ask_arranged(self, series: list[Exchange], region: Node) -> ApiList:
        """Allows for a page that gets its whole list in one answer, and sorts or filters it by itself."""
        if len(series) > 1 or offers_more(series[0].answer):
            return self._ask_directly(series, region)
        shown = only(_names(region), [row for rows in self.shown.all_rows for row in rows])
        answered = AnsweredList(region, series[0].answer, shown)
        kept, ordered = answered.arrangement() or (region, region)
        self._doubts[ordered.children[0]] = self._doubts.get(region.children[0], ())
        found = self._ask_directly(series, ordered)
        if kept != region and found.region.next:  # A page with no row left would be taken for the end.
            raise NeedsBrowser("the page leaves rows out.")
        if kept == region and (tests := answered.state_tests()):
            self.warnings.append(
                f"All the rows that were shown pass [?{next(iter(tests))}], and some further ones in the data don't. "
                "If the page leaves those out, add that filter to the Record's Json."
            )
        return found._replace(region=replace(kept, next=found.region.next))

    def _ask_directly(self, series: list[Exchange], region: Node) -> ApiList:
        seed = series[0]
        self.shown.site.source.allow(host_of(seed.request.url) or "")
        received = [rows_on(each.answer, region) for each in series]

        @cache
        def replayed(access: Access) -> Trial:
            return self._replay(self._way(access, spelled(seed.request)), region, 1)

        def counts(access: Access) -> bool:
            answers = (visit.page for visits in replayed(access).visits.values() for visit in visits)
            return all(counts_in(answer) == counts_in(seed.answer) for answer in answers)

        def failure(access: Access) -> str | None:
            trial = replayed(access)
            if trial.errors:
                return trial.errors[0]
            return None if begins_with(rows_of(trial.tree.get(region.name)), received[0]) else "It gives other rows."

        passing = passing_names(seed.request, self.shown.visit_again())
        access = least_access(seed.request, passing, failure, counts)
        first = spelled(seed.request)
        if not self._starts_right(received[0], region):
            first, visit = self._first_page(seed, region, access)
            series = [Exchange(*visit), *series]
        way = self._way(access, first)
        paging, trial = self._paging(way, series, region, access, received)
        answers = [visit.page for visits in trial.visits.values() for visit in visits]
        total = total_path(answers, len(trial.tree[region.name]), is_whole=trial.is_whole and paging is not None)
        keys = lasting_keys([way[-1], paging.link] if paging else way[-1:], passing)
        self._note_surplus(trial, region)
        if paging is None and offers_more(seed.answer):
            self.warnings.append(_GOES_ON)
        self.warnings += self._doubts.get(region.children[0], ())
        return ApiList(way[-1], access.needs_page, replace(region, next=paging), total, keys)

    def _first_page(self, later: Exchange, region: Node, access: Access) -> tuple[str, Visit]:
        """Returns the request for the rows that came with the page itself, and its answer."""
        for text in islice(first_requests(later), _MOST_PROPOSALS):
            trial = self._replay(self._way(access, text), region, 1)
            if not trial.errors and self._starts_right(rows_of(trial.tree.get(region.name)), region):
                return text, next(iter(trial.visits.values()))[0]
        raise NeedsBrowser("no request gives the first rows as the page shows them. It may leave rows out.")

    def _paging(
        self, way: Sequence[Link], series: Sequence[Exchange], region: Node, access: Access, received: list[list[Row]]
    ) -> tuple[Next | None, Trial]:
        """Returns the paging with which a replay gives all that the browser had, and that replay."""
        size = len(rows_on(series[0].answer, region))
        is_seen = len(series) > 1
        proposals = seen_pagings(series, size, access) if is_seen else self._guesses(series[0], size, region, access)
        pages = min(max(len(series) + 1, _FEWEST_PAGES), _MOST_PAGES)
        for paging in (*islice(proposals, _MOST_PROPOSALS), None):
            trial = self._replay(way, replace(region, next=paging), pages)
            rows = rows_of(trial.tree.get(region.name))
            # A list of one page today may grow, but it shows nothing of an offset's step.
            is_idle = paging is not None and len(rows) <= size and (paging.step > 1 or trial.has_warnings)
            has_all = all(holds(rows, each) for each in received[: pages - 1]) and self._is_right(trial, region)
            if has_all and not is_idle and not trial.errors and not _repeats_rows(trial, region):
                return paging, trial
        if is_seen:
            raise NeedsBrowser(
                "no page number, offset, cursor or next URL gives the further rows that the page shows. "
                "The requests may be signed or ask for a range of rows, or the page may leave rows out."
            )
        raise NeedsBrowser("the page does not show them as they come. It may leave rows out, or add others.")

    def _guesses(self, seed: Exchange, size: int, region: Node, access: Access) -> Iterator[Next]:
        yield from guessed_pagings(seed, size, access)
        if seed.request.body is None and seed.answer.kind == "json":
            paged, _ = with_json_paging(region, seed.answer, self.shown.site.source, set())
            if (usual := paged[0].next) and usual.link.url:
                yield replace(usual, link=replace(usual.link, url=access.link(usual.link.url).url))

    def _note_surplus(self, trial: Trial, region: Node) -> None:
        shown = len(self.shown.first)
        if not (self.shown.moves or self.shown.region.next) and len(trial.tree[region.name]) > shown:
            self.warnings.append(
                f"The page shows only {shown} rows, and the data behind it has more. Check that all of them are wanted."
            )

    def _way(self, access: Access, text: str) -> tuple[Link, ...]:
        return (self._page_link, access.link(text)) if access.needs_page else (access.link(text),)

    def _replay(self, way: Sequence[Link], region: Node, pages: int) -> Trial:
        listing = replace(as_shown(region), next=region.next)
        return replay(Rule(Node("Wiccap", "Replay", tuple(way), (listing,))), self.shown.site, pages)

    def _starts_right(self, rows: Sequence[Row], region: Node) -> bool:
        """Tells whether one page's rows begin as the list did. The browser may have shown more than one page."""
        shown = only(_names(region), self.shown.first)
        return bool(rows and shown) and (begins_with(rows, shown) or begins_with(rows, shown[: len(rows)]))

    def _is_right(self, trial: Trial, region: Node) -> bool:
        rows = rows_of(trial.tree.get(region.name))
        first, *later = (only(_names(region), each) for each in self.shown.all_rows)
        return begins_with(rows, first) and all(holds(rows, each) for each in later)


def _names(region: Node) -> list[str]:
    return [child.name for child in region.children[0].children]


def _repeats_rows(trial: Trial, region: Node) -> bool:
    """Tells whether a page gives the rows of the one before again, as when the number that grows is a limit."""
    pages = [rows_on(visit.page, region) for visits in trial.visits.values() for visit in visits]
    return any(before and are_added(before, after) for before, after in pairwise(pages))


def _without_repeats(items: Sequence[Node], key: Sequence[str]) -> tuple[Node, ...]:
    """Keeps the first of the Items that read the same value, as a price and its text are one value in the data."""
    firsts = {each.steps: each for each in reversed(items)}
    return tuple(each for each in items if each is firsts[each.steps] or each.name in key)
