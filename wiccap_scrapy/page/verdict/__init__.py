"""Is this the page that was asked for? Whatever reads a page asks `judge`."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.page.verdict.api_errors import api_error
from wiccap_scrapy.page.verdict.endings import is_cut_off
from wiccap_scrapy.page.verdict.error_pages import error_page, is_blank
from wiccap_scrapy.page.verdict.landings import wrong_landing
from wiccap_scrapy.page.verdict.wording import Sign
from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.problems import Code

# The verdicts that asking again can change.
RETRIED = frozenset(
    {Code.BLOCK_PAGE, Code.ERROR_PAGE, Code.EMPTY_PAGE, Code.CUT_OFF, Code.API_ERROR, Code.UNEXPECTED_PAGE}
)
VERDICTS = RETRIED | {Code.SOFT_404, Code.LOGIN_PAGE}

_ANY_PAGE = "*"
_OVERRULE = "If it is the right page, give its link an Expect that matches it."
_REASONS = {
    Code.BLOCK_PAGE: "The site sent a block page or a challenge: {!r}. Crawl more slowly, or ask its owner for access.",
    Code.ERROR_PAGE: "The site sent an error page or an outage notice: {!r}. Try again later.",
    Code.SOFT_404: "The site answered as if the page were not found: {!r}. Check the link.",
    Code.LOGIN_PAGE: "The site asked for a login: {!r}. Add a <Login>, or check its LoggedOut.",
    Code.API_ERROR: "The API answered with an error: {!r}. Check the request, or try again later.",
    Code.EMPTY_PAGE: "The site sent an empty page. Try again later.",
    Code.CUT_OFF: "The page broke off: its {} is cut off, and so not well-formed. Try again later.",
}


class Selector(Protocol):
    selector: str

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]: ...


class Expected(NamedTuple):
    """What a rule says of the right page, and how the page was asked for."""

    required: tuple[Selector, ...] = ()  # The right page matches all of these.
    sufficient: tuple[Selector, ...] = ()  # A page that matches one of these is right.
    url: str | None = None  # The address of a GET, before any redirect.
    is_start: bool = False
    is_read: bool = True  # A page may be fetched only for its cookies, or as the base of fixed links.


class Verdict(NamedTuple):
    """Why an answer is not the page."""

    code: Code
    cause: str
    advice: str = ""  # For the author of the rule.

    @property
    def reason(self) -> str:
        return f"{self.cause} {self.advice}".rstrip()


def judge(
    page: Page, expected: Expected | None = None, detect: bool = True, challenge: str | None = None
) -> Verdict | None:
    """Returns why this is not the page that was asked for, or None if it is.

    Without `detect`, only `expected` counts. `challenge` is a response header by which a firewall marked the answer.
    """
    expected = expected or Expected()
    if detect and is_cut_off(page):  # What a rule expects is often in the part that came.
        return Verdict(Code.CUT_OFF, _REASONS[Code.CUT_OFF].format(page.kind.upper()))
    missing = next((css.selector for css in expected.required if not _matches(page, css)), None)
    if expected.required and not missing:
        return None
    sign = _sign_of_wrong_page(page, expected, challenge) if detect else None
    if not (sign or missing) or any(_matches(page, css) for css in expected.sufficient):
        return None
    mismatch = f'The page does not match Expect="{missing}".'
    if sign:
        cause = _REASONS[sign.code].format(clipped(sign.text, 160))
        return Verdict(sign.code, cause, mismatch if missing else _OVERRULE)
    fix = "If the site has changed, correct that. If this is how a list ends, name its notice with NoResults."
    return Verdict(Code.UNEXPECTED_PAGE, mismatch, fix)


def _sign_of_wrong_page(page: Page, expected: Expected, challenge: str | None) -> Sign | None:
    if challenge:
        return Sign(Code.BLOCK_PAGE, challenge)
    if is_blank(page):
        return Sign(Code.EMPTY_PAGE, "") if expected.is_read else None
    if sign := error_page(page) if page.kind == "html" else api_error(page):
        return sign
    return wrong_landing(expected.url, page.url, expected.is_start) if expected.url and expected.is_read else None


def _matches(page: Page, css: Selector) -> bool:
    try:
        return css.selector == _ANY_PAGE or bool(css.find(WholePage(page), False))
    except PageError:
        return False
