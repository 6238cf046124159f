"""Judges a login by the pages that follow it, each seen logged out and logged in."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from wiccap_scrapy.engine.work import Fetch, NoPage, Rendering
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.assistants.forms import Filled
from wiccap_scrapy.wizard.editing.login_signs import first_sign, form_signs, link_signs, logout_signs, shows

_KEPT_OUT = (401, 403, 404)


class Refused(EditError):
    """The login's form came back."""


class Unproven(EditError):
    """No page shows whether the login worked."""


class Views(NamedTuple):
    """One page as a visitor gets it, and as it came after the login."""

    fetch: Fetch
    logged_out: Page | NoPage
    logged_in: Page | NoPage


class Verdict(NamedTuple):
    start: Views  # Where the rule is to start.
    logged_out: str
    evidence: Views | None  # The page that shows that the login worked.


def judge_login(
    steps: Sequence[Filled], answer: Page, start: Fetch, view: Callable[[Fetch], Views], is_trusted: bool
) -> Verdict:
    """`answer` is the site's to the last step. Raises Refused, or Unproven unless the user vouches for the login."""
    of_forms = [first_sign(form_signs(step), step.html.page, [answer]) for step in steps if step.inputs]
    if not any(of_forms[-1:]) and not any(logout_signs(answer)):
        raise Refused
    known, login_urls = list(filter(None, of_forms)), [step.html.page.url for step in steps]
    homes, seen = _pages_to_compare(answer, view(start), view, known, login_urls)
    signs = {views: _sign_on(views, known, login_urls, answer) for views in seen}
    evidence = next((views for views in seen if signs[views] or _lets_in(views, known)), None)
    home = evidence if evidence in homes else homes[0]
    assert home
    selectors = list(dict.fromkeys(filter(None, [*known, signs[home]])))
    if not selectors or _asks_again(home.logged_in, known):
        raise Refused
    if evidence is None and not is_trusted:
        raise Unproven
    return Verdict(home, ", ".join(selectors), evidence)


def _pages_to_compare(
    answer: Page, start: Views, view: Callable[[Fetch], Views], known: Sequence[str], login_urls: Sequence[str]
) -> tuple[list[Views], list[Views]]:
    """Returns the pages at which the rule may start, and all that may show the login."""
    landing = Fetch(answer.url, rendering=Rendering() if start.fetch.rendering or answer.is_rendered else None)
    if _is_only_for_login(start, known, login_urls):
        homes = [view(landing), view(landing._replace(url=urljoin(answer.url, "/")))]
        return homes, homes
    return [start], [start] if answer.url == start.fetch.url else [start, view(landing)]


def _is_only_for_login(start: Views, known: Sequence[str], login_urls: Sequence[str]) -> bool:
    """Whether the start page is the login page, and has nothing else to show to a user who is logged in."""
    path, page = urlsplit(start.fetch.url).path, start.logged_in
    if not any(urlsplit(url).path == path for url in login_urls):
        return False
    return isinstance(page, NoPage) or page.url != start.fetch.url or _asks_again(page, known)


def _asks_again(page: Page | NoPage, known: Sequence[str]) -> bool:
    return any(shows(page, sign) for sign in known) if isinstance(page, Page) else page.status == 401


def _lets_in(views: Views, known: Sequence[str]) -> bool:
    is_closed = isinstance(views.logged_out, NoPage) and views.logged_out.status in _KEPT_OUT
    return is_closed and isinstance(views.logged_in, Page) and not _asks_again(views.logged_in, known)


def _sign_on(views: Views, known: Sequence[str], login_urls: Sequence[str], answer: Page) -> str | None:
    _, logged_out, logged_in = views
    if isinstance(logged_out, NoPage) or isinstance(logged_in, NoPage):
        return None
    signs = chain(known, link_signs(logged_out, logged_in, login_urls), logout_signs(logged_in))
    return first_sign(signs, logged_out, [logged_in, answer])
