"""Where a paged list goes next, and whether there is evidence that it has ended."""

import re
from collections.abc import Container, Sequence
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from turbohtml import Element

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.work import PART_BYTES, Fetch, NoPage, PageBefore, Row, RowKind, Slot, below, digest
from wiccap_scrapy.locators.by_json import documents_in
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.page_numbers import is_same_list, page_number_in
from wiccap_scrapy.page.pager import Firmness, Offer, offers_in_html
from wiccap_scrapy.page.pager_json import offers_in_json
from wiccap_scrapy.page.scopes import Scope, SiblingRange, WholePage, Within
from wiccap_scrapy.page.verdict.error_pages import says_list_has_ended
from wiccap_scrapy.problems import Code, Problem

MAX_PAGES = 25_000  # Of a list that has no MaxPages.
_MAX_BLANKS_OF_A_CURSOR = 5

_DOES_NOTHING = re.compile(r"javascript:\s*(void\s*\(?0?\)?)?[\s;]*", re.IGNORECASE)
_HOLDS_NOTHING = re.compile(r"\[\s*\]|:\s*null")
_NOTHING_KNOWN = PageBefore(0, is_short=False, place="", offer=0, had_pager=False)
_SAY_HOW_IT_ENDS = "If the list does end here, add Total or NoResults."
_MEND_NEXT = 'Correct Next. If that is not this list\'s next page, write <Next IgnorePager="True">.'


class Blank(Enum):
    """What came in place of a page of new Records."""

    NO_RESULTS = auto()
    EMPTY_LIST = auto()  # The list's place is there, with nothing in it, or a notice says that there is no more.
    REPEAT = auto()
    NOT_FOUND = auto()
    OTHER_PAGE = auto()
    NO_ANSWER = auto()  # An empty body, or an API's error.


_BLANK_OF_CODE = {Code.SOFT_404: Blank.OTHER_PAGE, Code.EMPTY_PAGE: Blank.NO_ANSWER, Code.API_ERROR: Blank.NO_ANSWER}
_WORDING = {Blank.REPEAT: "repeats an earlier page", Blank.NOT_FOUND: "was not found"}


class Marks(NamedTuple):
    """The digests by which a list knows a page again, whether it is asked for twice or served twice."""

    request: str
    final_url: str
    content: str


def marks(slot: Slot, fetch: Fetch, url: str, rows: list[Row], wanted: list[tuple[Fetch, Slot]]) -> Marks:
    values = [row.data[1] for row in rows if row.kind == RowKind.OPEN and row.node != slot.node]
    links = [(link.url, link.body) for link, waiting in wanted if waiting.address >= below(slot.address, 1)]
    return Marks(_mark(slot, fetch.url, fetch.body), _mark(slot, url, fetch.body), _mark(slot, values, links))


class Turn:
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
            self._end_without_next(self._offers(page, records), is_found=following is not None)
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
                place=_place_of(records[0].parent) if records else "",
                offer=max((offer.firmness for offer in offers), default=0),
                had_pager=self.before.had_pager or bool(offers),
                passed_over=str(offers[0]) if _passes_over(following, offers) else "",
            )
            self._ask_for(following, before)

    def after_no_records(self, page: Page, says_none: bool, is_repeat: bool) -> None:
        """Ends the list at a page that adds nothing, or looks one page further."""
        if self.slot.page_number == 1:
            if not (says_none or self._is_counted) and self._may_have_next(page):
                self._warn(Code.LIST_END_UNPROVEN, "The list's first page has a next link, but no Records.")
        elif is_repeat or says_none:
            self._end(Blank.REPEAT if is_repeat else Blank.NO_RESULTS, page)
        else:
            self._end(Blank.EMPTY_LIST if self._shows_empty_list(page) else Blank.OTHER_PAGE, page)

    def after_failure(self, failure: NoPage) -> None:
        """Takes a failed fetch as an error, unless it is how a site answers past the end."""
        blank = Blank.NOT_FOUND if failure.status in (404, 410) else _BLANK_OF_CODE.get(failure.code)
        stand_in = Page(self.url, "")
        stand_in.inputs = {name: list(values) for name, values in self.fetch.inputs}
        if not failure.reason:
            self.rows.append(Row(self.slot.address, RowKind.CUT_SHORT, self.node.id, [self.url]))
        elif self.before.blanks:
            self._end_after_probe(is_doubted=self.before.is_doubted or blank is None)
        elif blank and self._is_counted and self.node.node.total and self.before.offer < Firmness.COUNTED:
            self._warn(Code.LIST_END_UNPROVEN, failure.reason)  # The count will tell whether this was the end.
        elif blank is None or self._is_broken_off(blank) or not (self._is_counted or self._may_overshoot(blank)):
            self._error(failure.code, failure.reason)
        else:
            self._end(blank, stand_in)

    @property
    def _is_counted(self) -> bool:
        """Whether the rule numbers the pages, so that it always asks for one too many."""
        link = self.link.link
        inputs = link.form.inputs if link.form else ()
        return link.type == "Static" or any("{page}" in value for each in inputs for value in each.values)

    def _may_overshoot(self, blank: Blank) -> bool:
        """Whether the site's own next link may have led past the end."""
        return self.before.is_short and blank is not Blank.NOT_FOUND

    def _end(self, blank: Blank, page: Page) -> None:
        before = self.before
        if page.kind == "json" and blank is Blank.EMPTY_LIST and not self._is_counted:
            self._follow_cursor(page)
        elif before.blanks:
            self._end_after_probe(before.is_doubted)
        elif blank is Blank.REPEAT and self.fetch.session and self.fetch.referer in (self.fetch.url, self.url):
            return  # The session's position has stopped moving.
        elif blank is Blank.REPEAT and before.passed_over:
            message = f"Next led back to a page already read, though the page before offers {before.passed_over}."
            self._error(Code.NEXT_MISSES_PAGER, f"{message} {_MEND_NEXT}")
        elif self._is_broken_off(blank):
            found = _WORDING.get(blank, "has no Records")
            self._error(Code.LIST_BROKEN_OFF, f"The list should go on, but this page {found}. {_SAY_HOW_IT_ENDS}")
        elif blank is Blank.NO_RESULTS:
            if before.offer == Firmness.COUNTED:
                self._warn(Code.LIST_END_UNPROVEN, "This page says that it has no results, though the pager names it.")
        elif self._is_counted:
            self._end_counted(blank, page)
        elif blank is Blank.REPEAT:
            code = Code.LIST_ENDED_EARLY if before.is_short else Code.LIST_END_UNPROVEN
            self._warn(code, "The list ends here: the next link led to a page that repeats an earlier page.")
        else:
            self._probe(page, is_doubted=True)

    def _is_broken_off(self, blank: Blank) -> bool:
        """Whether the page before gave good reason to expect more."""
        before = self.before
        if blank is Blank.NO_RESULTS:
            return False
        if before.offer == Firmness.COUNTED:
            return True
        if before.is_short or blank in (Blank.EMPTY_LIST, Blank.REPEAT):
            return False
        if before.offer or not self._is_counted:
            return bool(before.place) or blank is not Blank.OTHER_PAGE
        return blank is Blank.NO_ANSWER and self.node.no_results is not None and not before.had_pager

    def _end_counted(self, blank: Blank, page: Page) -> None:
        before = self.before
        if before.had_pager and not before.offer:
            return  # The pager said that the page before was the last.
        if blank is Blank.REPEAT and self.slot.page_number == 2:
            message = "The second page repeats the first. If the list is longer, the site ignores this page number."
            self._warn(Code.PAGE_NUMBER_IGNORED, message)
            return
        lacks_notice = self.node.no_results is not None and blank in (Blank.EMPTY_LIST, Blank.OTHER_PAGE)
        is_doubted = not before.is_short and bool(before.offer or lacks_notice or blank is Blank.NO_ANSWER)
        if is_doubted or blank in (Blank.OTHER_PAGE, Blank.NO_ANSWER):
            self._probe(page, is_doubted)

    def _probe(self, page: Page, is_doubted: bool) -> None:
        """Asks for one more page. Records there show that this one was a fault, and not the end."""
        try:
            following = self._next(page)
        except PageError:
            following = None
        if following and self._is_new(following) and self.slot.page_number != self.node.node.max_pages:
            self._ask_for(following, self.before._replace(blanks=self.before.blanks + 1, is_doubted=is_doubted))
        else:
            self._end_after_probe(is_doubted)

    def _end_after_probe(self, is_doubted: bool) -> None:
        if is_doubted:
            message = f"The list ends at a page that has no Records of its own, but may go on. {_SAY_HOW_IT_ENDS}"
            self._note(RowKind.WARNING, Code.LIST_END_UNPROVEN, message, self._first_blank_url)

    def _follow_cursor(self, page: Page) -> None:
        """An API may give an empty page on the way, and often gives one last."""
        following = self._next(page)
        if following and self._is_new(following) and self.before.blanks < _MAX_BLANKS_OF_A_CURSOR:
            self._probe(page, is_doubted=bool(self._offers(page, [])))
        elif following is None or self._is_new(following):
            self._end_after_probe(is_doubted=bool(self._offers(page, [])))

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

    def _end_without_next(self, offers: list[Offer], is_found: bool) -> None:
        node = self.node
        if offers:
            found = "leads to no new page" if is_found else "matched nothing"
            self._error(Code.NEXT_MISSES_PAGER, f"Next {found}, but the page offers {offers[0]}. {_MEND_NEXT}")
        elif self.slot.page_number > 1:
            return
        elif is_found:
            message = "The next link leads to no other page. If a script does the paging, use Render with LoadMore."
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
                message = f"Next skips {offers[0]} and leads to {following.url} . {_MEND_NEXT}"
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
        return _mark(self.slot, fetch.url, fetch.body) not in self.visited

    def _offers(self, page: Page, records: Sequence[Element], near: Element | None = None) -> list[Offer]:
        """What the page offers beyond itself. A list that is read backwards has been there already."""
        if self.paging.ignore_pager or page.kind == "xml":
            return []
        if page.kind == "json":
            return offers_in_json(next(documents_in(WholePage(page)), None))
        offers = offers_in_html(page, records, self.slot.page_number, near)
        return [] if offers and offers[0].url and not self._is_new(Fetch(offers[0].url)) else offers

    def _shows_empty_list(self, page: Page) -> bool:
        if page.kind == "json":
            return bool(_HOLDS_NOTHING.search(page.source))
        if (self.before.offer or not self._is_counted) and says_list_has_ended(page):
            return True
        tag = self.before.place.partition(" ")[0]
        holders = (each for each in page.root.iter_elements() if each.tag == tag) if tag else ()
        return any(_place_of(each) == self.before.place and len(each.select(":scope > *")) < 3 for each in holders)

    def _ask_for(self, fetch: Fetch, before: PageBefore) -> None:
        current, slot = self.fetch, self.slot
        if urlsplit(fetch.url).netloc == urlsplit(current.url).netloc:
            # The next page is asked for as this one was.
            own = {"content-type", *(name.lower() for name, _ in fetch.headers)}
            inherited = tuple(header for header in current.headers if header[0].lower() not in own)
            fetch = fetch._replace(headers=fetch.headers + inherited, rendering=fetch.rendering or current.rendering)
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


def _mark(slot: Slot, *what: object) -> str:
    return digest([slot.address[:-PART_BYTES].hex(), *what])


def _elements(listed: Sequence[Scope]) -> list[Element]:
    """The elements of a page's Records. Those that patterns or JSON found have none."""
    nodes = [each.node for each in listed if isinstance(each, Within)]
    nodes += [node for each in listed if isinstance(each, SiblingRange) for node in each.nodes]
    return [node for node in nodes if isinstance(node, Element)]


def _place_of(holder: object) -> str:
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
