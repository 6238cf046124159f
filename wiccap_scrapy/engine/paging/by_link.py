"""Paging by a link: whether a page that adds nothing is the end of the list, or a fault."""

import re
from enum import Enum, auto

from wiccap_scrapy.engine.paging.turn import MEND_NEXT, Turn, place_of
from wiccap_scrapy.engine.work import NoPage, Row, RowKind
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.pager import Firmness
from wiccap_scrapy.page.verdict.error_pages import says_list_has_ended
from wiccap_scrapy.problems import Code

_MAX_BLANKS_OF_A_CURSOR = 5
_HOLDS_NOTHING = re.compile(r"\[\s*\]|:\s*null")
_SAY_HOW_IT_ENDS = "If the list does end here, add Total or NoResults."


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


class LinkTurn(Turn):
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
            self._error(Code.NEXT_MISSES_PAGER, f"{message} {MEND_NEXT}")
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

    def _shows_empty_list(self, page: Page) -> bool:
        if page.kind == "json":
            return bool(_HOLDS_NOTHING.search(page.source))
        if (self.before.offer or not self._is_counted) and says_list_has_ended(page):
            return True
        tag = self.before.place.partition(" ")[0]
        holders = (each for each in page.root.iter_elements() if each.tag == tag) if tag else ()
        return any(place_of(each) == self.before.place and len(each.select(":scope > *")) < 3 for each in holders)
