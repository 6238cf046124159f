"""Asks for a list's next page or, where there is none, checks that against the pager."""

import re
from abc import ABC, abstractmethod
from collections.abc import Container, Sequence
from urllib.parse import parse_qs, urlsplit

from turbohtml import Element

from wiccap_scrapy.engine.paging.marks import mark
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.work import PART_BYTES, Fetch, NoPage, PageBefore, Row, RowKind, Slot, below
from wiccap_scrapy.locators.by_json import documents_in
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.page_numbers import is_same_list, page_number_in
from wiccap_scrapy.page.pager import Offer, offers_in_html
from wiccap_scrapy.page.pager_json import offers_in_json
from wiccap_scrapy.page.scopes import Scope, SiblingRange, WholePage, Within
from wiccap_scrapy.problems import Code, Problem

MAX_PAGES = 25_000  # Of a list that has no MaxPages.

_DOES_NOTHING = re.compile(r"javascript:\s*(void\s*\(?0?\)?)?[\s;]*", re.IGNORECASE)
_NOTHING_KNOWN = PageBefore(0, is_short=False, place="", offer=0, had_pager=False)
MEND_NEXT = 'Correct Next. If that is not this list\'s next page, write <Next IgnorePager="True">.'


class Turn(ABC):
    """Judges one page of a list that has a Next. It adds what it finds to `rows`, and the next page to `wanted`."""

    def __init__(
        self,
        node: NodePlan,
        slot: Slot,
        fetch: Fetch,
        url: str,
        visited: Container[str],
        rows: list[Row],
        wanted: list[tuple[Fetch, Slot]],
    ) -> None:
        assert node.next_link and node.node.next
        self.node, self.link, self.paging = node, node.next_link, node.node.next
        self.slot, self.fetch, self.url, self.visited = slot, fetch, url, visited
        self.before = slot.before or _NOTHING_KNOWN
        self.rows, self.wanted = rows, wanted

    def after_records(self, page: Page, listed: Sequence[Scope]) -> None:
        """Asks for the next page or, if Next finds none, checks that the page offers none."""
        if self.before.blanks:
            self._report_gap(page)
        records = _elements(listed)
        if self.slot.page_number == self.node.node.max_pages:
            if self._may_have_next(page) or self._offers(page, records):
                self.rows.append(Row(self.slot.address, RowKind.CUT_SHORT, self.node.id, [self.url]))
            return
        following = self._next(page)
        if following is None or not self._is_new(following):
            self._end_without_next(page, self._offers(page, records), is_found=following is not None)
        elif self.slot.page_number >= MAX_PAGES and not self.node.node.max_pages:
            message = (
                f"The list still goes on after {MAX_PAGES:,} pages. If it is that long, give it a higher MaxPages."
            )
            self._error(Code.TOO_MANY_PAGES, message)
        else:
            offers = self._offers(page, records, self._next_element(page)) if records or page.kind == "json" else []
            self._check_next(page, following, offers)
            before = PageBefore(
                len(listed),
                is_short=len(listed) < self.before.records,
                place=place_of(records[0].parent) if records else "",
                offer=max((offer.firmness for offer in offers), default=0),
                had_pager=self.before.had_pager or bool(offers),
                passed_over=str(offers[0]) if _passes_over(following, offers) else "",
            )
            self._ask_for(following, before)

    @abstractmethod
    def after_no_records(self, page: Page, says_none: bool, is_repeat: bool) -> None:
        """Judges a page that adds nothing."""

    @abstractmethod
    def after_failure(self, failure: NoPage) -> None:
        """Judges a further page that did not come."""

    @property
    def _is_counted(self) -> bool:
        """Whether the rule numbers the pages, so that it always asks for one too many."""
        link = self.link.link
        inputs = link.form.inputs if link.form else ()
        return link.type == "Static" or any("{page}" in value for each in inputs for value in each.values)

    def _report_gap(self, page: Page) -> None:
        message = "This page has no Records of its own, though a later one has."
        if page.kind == "json" and not self._is_counted:
            self._note(
                RowKind.WARNING, Code.LIST_END_UNPROVEN, f"{message} Rows may be missing.", self._first_blank_url
            )
        else:
            self._note(RowKind.ERROR, Code.LIST_BROKEN_OFF, f"{message} Its rows are missing.", self._first_blank_url)

    @property
    def _first_blank_url(self) -> str:
        return self.fetch.referer if self.before.blanks and self.fetch.referer else self.url

    def _end_without_next(self, page: Page, offers: list[Offer], is_found: bool) -> None:
        node = self.node
        if offers:
            found = "leads to no new page" if is_found else "matched nothing"
            self._error(Code.NEXT_MISSES_PAGER, f"Next {found}, but the page offers {offers[0]}. {MEND_NEXT}")
        elif self.slot.page_number > 1:
            return
        elif is_found:
            message = (
                "The next link leads to no other page. If a script does the paging, use Render with LoadMore "
                "or, if it replaces the rows, with a <Click> in <Next>."
            )
            self._warn(Code.NEXT_LEADS_NOWHERE, message)
        elif node.parent and not any(above.repeats for above in node.ancestors()):
            self._warn(Code.NEXT_NOT_FOUND, "Next matched nothing, so the list has one page.")

    def _check_next(self, page: Page, following: Fetch, offers: list[Offer]) -> None:
        """Reports a next link that leaves the list, or skips some of its pages."""
        if following.body is None and (dropped := _dropped_parameters(page.url, following.url)):
            message = f"The next link drops the parameter {', '.join(dropped)}, so it may lead to another list"
            self._warn(Code.NEXT_DROPS_PARAMETER, f"{message}: {following.url}")
        if _passes_over(following, offers) and is_same_list(offers[0].url, following.url):
            offered, taken = page_number_in(offers[0].url), page_number_in(following.url)
            if offered is not None and taken is not None and taken > offered:
                message = f"Next skips {offers[0]} and leads to {following.url} . {MEND_NEXT}"
                if self._is_counted:
                    self._warn(Code.LIST_END_UNPROVEN, message)
                else:
                    self._error(Code.NEXT_MISSES_PAGER, message)

    def _next(self, page: Page) -> Fetch | None:
        counter = self.paging.start + (self.slot.page_number - 1) * self.paging.step
        found = self.link.fetches(WholePage(page), False, self._pass_on, page=str(counter))
        if found and isinstance(found[0], PageError):
            raise found[0]
        return next((each for each in found if isinstance(each, Fetch)), None)

    def _next_element(self, page: Page) -> Element | None:
        found = self.link.finder.find(WholePage(page), False) if self.link.finder and page.kind == "html" else []
        return next(iter(_elements(found)), None)

    def _may_have_next(self, page: Page) -> bool:
        """Whether Next finds a link. One that can't be read counts, and is no error."""
        try:
            return bool(self.link.fetches(WholePage(page), False, lambda _: None, page=str(self.slot.page_number + 1)))
        except PageError:
            return True

    def _is_new(self, fetch: Fetch) -> bool:
        if _DOES_NOTHING.fullmatch(fetch.url):
            return False
        if fetch.url in (self.fetch.url, self.url) and fetch.body == self.fetch.body:
            # Where the session keeps the position, the same request gives the next page.
            return self.fetch.session is not None and self.slot.page_number > 1
        return mark(self.slot, fetch.url, fetch.body) not in self.visited

    def _offers(self, page: Page, records: Sequence[Element], near: Element | None = None) -> list[Offer]:
        """What the page offers beyond itself. A list that is read backwards has been there already."""
        if self.paging.ignore_pager or page.kind == "xml":
            return []
        if page.kind == "json":
            return offers_in_json(next(documents_in(WholePage(page)), None))
        offers = offers_in_html(page, records, self.slot.page_number, near)
        return [] if offers and offers[0].url and not self._is_new(Fetch(offers[0].url)) else offers

    def _ask_for(self, fetch: Fetch, before: PageBefore) -> None:
        current = self.fetch
        if urlsplit(fetch.url).netloc == urlsplit(current.url).netloc:
            # The next page is asked for as this one was.
            own = {"content-type", *(name.lower() for name, _ in fetch.headers)}
            inherited = tuple(header for header in current.headers if header[0].lower() not in own)
            rendering = self.link.rendering or current.rendering
            fetch = fetch._replace(headers=fetch.headers + inherited, rendering=rendering)
        self._wait_for(fetch, before)

    def _wait_for(self, fetch: Fetch, before: PageBefore) -> None:
        slot = self.slot
        number = slot.page_number + 1
        address = below(slot.address[:-PART_BYTES], number)
        self.wanted.append((fetch, slot._replace(address=address, page_number=number, before=before)))

    def _pass_on(self, warning: Problem) -> None:
        self._warn(warning.code, warning.message)

    def _warn(self, code: Code, message: str) -> None:
        self._note(RowKind.WARNING, code, message, self.url)

    def _error(self, code: Code, message: str) -> None:
        self._note(RowKind.ERROR, code, message, self.url)

    def _note(self, kind: RowKind, code: Code, message: str, url: str) -> None:
        self.rows.append(Row(self.slot.address, kind, self.node.id, [url, message, code]))


def _elements(listed: Sequence[Scope]) -> list[Element]:
    """The elements of a page's Records. Those that patterns or JSON found have none."""
    nodes = [each.node for each in listed if isinstance(each, Within)]
    nodes += [node for each in listed if isinstance(each, SiblingRange) for node in each.nodes]
    return [node for node in nodes if isinstance(node, Element)]


def place_of(holder: object) -> str:
    """The tag and classes by which the element around a list's Records is known on another page."""
    if isinstance(holder, Element) and holder.tag == "tbody":
        holder = holder.parent
    if not isinstance(holder, Element) or holder.tag == "body":
        return ""
    return f"{holder.tag} {holder.attr('class') or ''}"[:200]


def _passes_over(following: Fetch, offers: list[Offer]) -> bool:
    return bool(offers and offers[0].url and offers[0].url != following.url)


def _dropped_parameters(current: str, following: str) -> list[str]:
    kept = parse_qs(urlsplit(following).query, keep_blank_values=True)
    return [name for name in parse_qs(urlsplit(current).query) if name not in kept]
