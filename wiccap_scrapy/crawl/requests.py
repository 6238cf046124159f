"""From the engine's fetches to Scrapy's requests, and from its responses and failures to pages."""

import re
from collections.abc import Callable
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from scrapy import Request
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.extensions.httpcache import rfc1123_to_epoch
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.spidermiddlewares.referer import RefererMiddleware
from twisted.python.failure import Failure

from wiccap_scrapy.crawl.addresses import addressed
from wiccap_scrapy.crawl.job import NO_SAVED_SITE, Job
from wiccap_scrapy.crawl.middlewares.link_cookies import COOKIE
from wiccap_scrapy.crawl.tls import certificate_advice
from wiccap_scrapy.engine.expecting import expected_of
from wiccap_scrapy.engine.work import Fetch, NoPage, Task
from wiccap_scrapy.fetch.saved_site import NO_SUCH_FILE
from wiccap_scrapy.page.page import Page, PageError, too_large
from wiccap_scrapy.page.verdict import Expected, judge
from wiccap_scrapy.problems import Code

TASK = "wdm_task"
SECRETS = "wdm_secrets"
RENDERING = "wdm_rendering"
ANSWER = "wdm_answer"  # A body that has been judged, and its page or failure.
_EXPECTED = "wdm_expected"
_NO_CONTENT = (204, 205)
# The headers with which firewalls mark their own answers.
_CHALLENGE_HEADERS = (b"Cf-Mitigated", b"X-Amzn-Waf-Action", b"X-Vercel-Mitigated")
# Scrapy has no exception type for these.
_TOO_LARGE = re.compile(r"larger than download max size|exceeded DOWNLOAD_MAXSIZE")


class WrongPage(IgnoreRequest):
    """Ends a request whose answer is not the page."""

    def __init__(self, page: NoPage) -> None:
        super().__init__(page.reason)
        self.page = page


class RobotsTxtUnreachable(IgnoreRequest):
    """A request was not sent, as the fetch of its site's robots.txt had ended in `cause`."""

    def __init__(self, cause: Exception) -> None:
        super().__init__(
            "That was the answer for robots.txt, without which no page is fetched. "
            "If the site is up and only that file fails, set WDM_ROBOTSTXT_REQUIRED=False."
        )
        self.cause = cause


class Translator:
    """Makes requests of tasks. `page` is the one place that decides whether a response is a page."""

    def __init__(self, job: Job, settings: BaseSettings, is_logged_out: Callable[[Page], bool] | None = None) -> None:
        self.plan = job.plan
        self.detects = job.config.detects_error_pages
        self.is_logged_out = is_logged_out
        self.boundary = job.plan.boundary
        self.secrets = job.secrets
        self.has_login = job.plan.login is not None
        self.settings = settings
        self.max_bytes = settings.getint("DOWNLOAD_MAXSIZE")
        self.max_elements = job.config.max_elements
        has_own_referer = any(name.lower() == "referer" for name, _ in job.plan.headers)
        names_referers = settings.getbool("REFERER_ENABLED") and not has_own_referer
        self.referrers = RefererMiddleware(settings).default_policy() if names_referers else None

    def request(self, task: Task, key: str, priority: int) -> Request | NoPage:
        fetch = task.fetch
        carried = self.secrets.carried_by(fetch)
        if refusal := self.boundary.refusal(fetch.url, fetch.referer) or self.secrets.refusal(carried, fetch.url):
            return NoPage(refusal, code=Code.REQUEST_REFUSED)
        if fetch.rendering and fetch.url.startswith("file:"):
            return NoPage(NO_SAVED_SITE, code=Code.REQUEST_REFUSED)
        meta = self._meta(task, key)
        headers = {}
        if referer := self._referer(fetch):
            headers["Referer"] = referer
        else:
            # A request is yielded while any page is being handled, not only the one that links to it.
            meta["referrer_policy"] = "no-referrer"
        if carried or fetch.headers:
            fetch = self.secrets.reveal(fetch)
        if carried:
            meta[SECRETS] = carried
        if cookie := "; ".join(value for name, value in fetch.headers if name.lower() == "cookie"):
            meta[COOKIE] = (fetch.url, cookie.encode())
        if carried or cookie or self.has_login:
            meta["dont_cache"] = True  # The cache can't tell whose page it holds.
        try:
            url, sending = addressed(fetch.url, fetch.encoding)
            return Request(
                url,
                method="GET" if fetch.body is None else "POST",
                body=(fetch.body or "").encode("latin-1"),
                headers={name: value.encode() for name, value in (headers | dict(fetch.headers)).items()},
                encoding=fetch.encoding,
                meta=meta | sending,
                priority=priority,
                dont_filter=True,  # A page that two parents link to belongs under both.
            )
        except ValueError as error:
            return NoPage(f"The link is not a valid URL: {error}", code=Code.INVALID_LINK)

    def _meta(self, task: Task, key: str) -> dict[str, Any]:
        meta: dict[str, Any] = {TASK: key, "depth": task.depth}
        if task.slots or task.fetch.session:  # A step of the login has neither, and the login judges its own pages.
            meta[_EXPECTED] = expected_of(self.plan, task)
        if task.fetch.rendering:
            meta[RENDERING] = tuple(task.fetch.rendering)
        return meta

    def _referer(self, fetch: Fetch) -> str | None:
        if not self.referrers or not fetch.referer or (self.secrets and self.secrets.holds_stand_in(fetch.referer)):
            return None
        return self.referrers.referrer(fetch.referer, fetch.url)

    def page(self, request: Request, response: Response) -> Page | NoPage:
        """Returns the page that the request asked for, or why the response is not that page."""
        body, answer = request.meta.pop(ANSWER, (None, None))
        if not 200 <= response.status < 300:
            return _bad_status(response)
        page: Page | NoPage = answer if body is response.body else self._judged(request.meta.get(_EXPECTED), response)
        return page

    def _judged(self, expected: Expected | None, response: Response) -> Page | NoPage:
        content_type, limits = content_type_of(response), (self.max_bytes, self.max_elements)
        try:
            page = Page.from_bytes(response.url, response.body, content_type, self.boundary.site_root, *limits)
        except PageError as error:
            return NoPage(str(error), code=error.code)
        if "cached" in response.flags:  # Its "2 hours ago" was written then. A 304 renews the date.
            page.fetched = rfc1123_to_epoch(response.headers.get("Date")) or page.fetched
        if expected is None:
            return page
        verdict = judge(page, expected, self.detects and response.status not in _NO_CONTENT, _challenge(response))
        if verdict is None or (self.is_logged_out and self.is_logged_out(page)):  # A new login may cure that.
            return page
        return NoPage(verdict.reason, code=verdict.code)

    def failure(self, failure: Failure) -> NoPage:
        error = failure.value
        if isinstance(error, WrongPage):
            return error.page
        if isinstance(error, RobotsTxtUnreachable):  # A site that is down is reported as down.
            page = self.failure(Failure(error.cause))  # type: ignore[no-untyped-call]
            return replace(page, reason=f"{str(page.reason).rstrip('.')}. {error}")
        if isinstance(error, HttpError):
            return _bad_status(error.response)
        if isinstance(error, DownloadCancelledError | IgnoreRequest) and _TOO_LARGE.search(str(error)):
            return NoPage(too_large(self.max_bytes), code=Code.PAGE_TOO_LARGE)
        if isinstance(error, IgnoreRequest):
            return NoPage(str(error) or "A downloader middleware ignored the request.", code=Code.REQUEST_REFUSED)
        fix = certificate_advice(str(error))
        return NoPage(f"{type(error).__name__}: {error}{fix}")

    def dropped(self, task: Task) -> NoPage:
        if 0 < self.settings.getint("DEPTH_LIMIT") < task.depth:
            reason = "The link is deeper than DEPTH_LIMIT. Raise that setting."
        elif 0 < self.settings.getint("URLLENGTH_LIMIT") < len(addressed(task.fetch.url, task.fetch.encoding)[0]):
            reason = "The URL is longer than URLLENGTH_LIMIT. Raise that setting."
        else:
            reason = "A middleware or the scheduler dropped the request. Run with -L DEBUG to see which."
        return NoPage(reason, code=Code.REQUEST_DROPPED)


def content_type_of(response: Response) -> str:
    return (response.headers.get("Content-Type") or b"").decode("latin-1")


def _challenge(response: Response) -> str | None:
    """Returns the header that marks the response as a firewall's, if there is one."""
    for name in response.headers.keys() & _CHALLENGE_HEADERS:
        return b": ".join([name, *response.headers.getlist(name)]).decode("latin-1")
    return None


def _bad_status(response: Response) -> NoPage:
    if response.url.startswith("file:"):
        return NO_SUCH_FILE
    phrase = next((status.phrase for status in HTTPStatus if status == response.status), "")
    if challenge := _challenge(response):
        phrase += f", a firewall's challenge ({challenge}). Crawl more slowly, or ask the site's owner for access."
    return NoPage(f"HTTP {response.status} {phrase}".strip(), response.status, Code.HTTP_STATUS)
