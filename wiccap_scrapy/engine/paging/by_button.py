"""Paging by a button that replaces the rows. A further page is the first one's request, with its number."""

from turbohtml import Element

from wiccap_scrapy.engine.paging.turn import Turn
from wiccap_scrapy.engine.work import Fetch, NoPage, PageBefore, Rendering, Row, RowKind
from wiccap_scrapy.page.looks import Look
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.pager import DISABLED, Offer
from wiccap_scrapy.problems import Code

_TURN_TO = "Next"  # The browser's last action for such a page, with the button's selector and the page's number.


def split_turn(rendering: Rendering) -> tuple[Rendering, str | None, int]:
    """Returns how a list's first page is rendered, and the button and the number of the page that is asked for."""
    if not rendering.actions or rendering.actions[-1][0] != _TURN_TO:
        return rendering, None, 1
    _, button, number = rendering.actions[-1]
    return rendering._replace(actions=rendering.actions[:-1]), button, number or 1


def with_turn(first: Rendering, button: str | None, number: int) -> Rendering:
    """Returns how to render the page of this number, by pressing the button on the list's first."""
    return first._replace(actions=(*first.actions, (_TURN_TO, button, number)))


def offers_button(page: Page, css: str) -> bool:
    """Whether the page shows this button, and it can be pressed."""
    return any(_is_usable(page, button) for button in page.root.select(css))


def _is_usable(page: Page, button: Element) -> bool:
    around = [each for each in (button, *button.ancestors) if isinstance(each, Element)]
    if any(each.matches(DISABLED) for each in around[:2]):
        return False
    return not any(Look.HIDDEN in page.looks.of(each) for each in around)


class ButtonTurn(Turn):
    def after_no_records(self, page: Page, says_none: bool, is_repeat: bool) -> None:
        if says_none:
            return
        if is_repeat:
            code = Code.LIST_ENDED_EARLY if self.before.is_short else Code.LIST_END_UNPROVEN
            self._warn(code, f"Next's button brought no new rows after page {self.slot.page_number - 1}. Add Total.")
        elif self._may_have_next(page) or (self.slot.page_number > 1 and not self.before.is_short):
            message = f"Page {self.slot.page_number} has no Records. If the list ends there, add Total or NoResults."
            self._error(Code.LIST_BROKEN_OFF, message)

    def after_failure(self, failure: NoPage) -> None:
        if failure.reason:
            self._error(failure.code, f"Page {self.slot.page_number} of the list is missing. {failure.reason}")
        else:
            self.rows.append(Row(self.slot.address, RowKind.CUT_SHORT, self.node.id, [self.url]))

    def _next(self, page: Page) -> Fetch | None:
        if not self._may_have_next(page):
            return None
        first, _, _ = split_turn(self.fetch.rendering or Rendering())
        return self.fetch._replace(rendering=with_turn(first, self.paging.button, self.slot.page_number + 1))

    def _may_have_next(self, page: Page) -> bool:
        return page.kind == "html" and offers_button(page, self.paging.button or "")

    def _is_new(self, fetch: Fetch) -> bool:
        return True  # Only its rows can tell.

    def _check_next(self, page: Page, following: Fetch, offers: list[Offer]) -> None:
        """A button has no address to check."""

    def _ask_for(self, fetch: Fetch, before: PageBefore) -> None:
        self._wait_for(fetch, before)

    def _end_without_next(self, page: Page, offers: list[Offer], is_found: bool) -> None:
        if offers or not page.root.select_one(self.paging.button or ""):  # A disabled button is a clean end.
            super()._end_without_next(page, offers, is_found)
