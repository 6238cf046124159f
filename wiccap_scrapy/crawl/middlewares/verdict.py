"""Puts each response to the verdict, and asks again for a page that did not come."""

import re
from functools import cached_property
from urllib.parse import urldefrag

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy.utils.response import get_meta_refresh

from wiccap_scrapy.crawl._compat import note_no_refresh
from wiccap_scrapy.crawl.compression import is_stream_whole
from wiccap_scrapy.crawl.requests import ANSWER, RENDERING, TASK, WrongPage
from wiccap_scrapy.crawl.spider import Component, dispatcher_of
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import text_of_markup
from wiccap_scrapy.page.verdict import RETRIED, judge
from wiccap_scrapy.page.verdict.endings import may_be_cut_off
from wiccap_scrapy.problems import Code

_PROMPT_SECONDS = 5
_REFRESH_BYTES = 4 * 4096  # Scrapy looks at 4,096 characters.
_MOVED = re.compile(r"redirect|\bmoved\b|forward|click here|weiter(ge)?leit|umgezogen|redirig", re.IGNORECASE)
_WAITING = re.compile(
    r".{0,60}(please wait|one moment|just a moment|(loading|searching|processing) ?(\.\.|…))", re.IGNORECASE
)
_STUB_LENGTH = 400
_NO_END = NoPage(
    "The page broke off before </html>. If the site never sends that, set DOWNLOAD_FAIL_ON_DATALOSS=False.",
    code=Code.CUT_OFF,
)
_BROKEN_STREAM = NoPage(
    "The page broke off: its compressed data is cut off or damaged. Try again later, or set COMPRESSION_ENABLED=False.",
    code=Code.CUT_OFF,
)


class PageVerdict(Component):
    """Judges the answer that a task ends with, after redirects and rendering."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._translator = dispatcher_of(crawler).translator
        self._first_requests: dict[str, Request] = {}

    def process_request(self, request: Request) -> None:
        if TASK in request.meta and "redirect_urls" not in request.meta:
            self._first_requests[request.meta[TASK]] = request

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if TASK not in request.meta:
            return response
        # Asking again for the error page that a redirect led to would not help.
        first = self._first_requests.pop(request.meta[TASK], request)
        page = self._translator.page(request, response)
        if isinstance(page, NoPage) and page.code in RETRIED:
            first.meta["retry_times"] = request.meta.get("retry_times", 0)
            if again := retry_request(self.crawler, first, page.code):
                return again
        request.meta[ANSWER] = (response.body, page)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._first_requests.pop(request.meta.get(TASK, ""), None)


class WholeBody(Component):
    """Decompresses a body, and fetches it again if it broke off. Scrapy hands on whatever part it can read."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._needs_end = crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")

    def process_response(self, request: Request, response: Response) -> Request | Response:
        whole = self._whole(request, response) if _is_task_page(request, response) else response
        if isinstance(whole, Response):
            return whole
        if again := retry_request(self.crawler, request, whole.code):
            return again
        raise WrongPage(whole)

    @cached_property
    def _unpacker(self) -> HttpCompressionMiddleware | None:
        return self.crawler.get_downloader_middleware(HttpCompressionMiddleware)

    def _whole(self, request: Request, response: Response) -> Response | NoPage:
        encoding = response.headers.get(b"Content-Encoding")
        if encoding and response.body and (unpacker := self._unpacker):
            packed = response.body
            try:
                unpacked = unpacker.process_response(request, response)
            except IgnoreRequest:
                raise
            except Exception:  # Each codec has errors of its own.
                return _BROKEN_STREAM
            assert isinstance(unpacked, Response)
            if self._needs_end and not is_stream_whole(encoding, packed, unpacked.body):
                return _BROKEN_STREAM
            if encoding != b"identity":  # Its stream has shown the end.
                return unpacked
        is_in_doubt = self._needs_end and "partial" in response.flags
        return _NO_END if is_in_doubt and may_be_cut_off(response.body.decode("latin-1")) else response


class CacheGuard(WholeBody):
    """Keeps a wrong page out of the HTTP cache, which stores a response before the others see it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not crawler.settings.getbool("HTTPCACHE_ENABLED"):
            raise NotConfigured
        self._translator = dispatcher_of(crawler).translator

    def process_response(self, request: Request, response: Response) -> Response:
        is_stored = not request.meta.get("dont_cache") and "cached" not in response.flags
        if is_stored and _is_task_page(request, response) and self._is_wrong(request, response.copy()):
            request.meta["dont_cache"] = True
        return response

    def _is_wrong(self, request: Request, response: Response) -> bool:
        whole = self._whole(request, response)
        if isinstance(whole, NoPage):
            return True
        page = self._translator.page(request, whole)
        if not isinstance(page, NoPage):
            return False
        # What a rule expects may only come with the rendering, or with the page that this one leads to.
        is_early = RENDERING in request.meta or (isinstance(whole, HtmlResponse) and get_meta_refresh(whole)[1])
        return not (is_early and page.code is Code.UNEXPECTED_PAGE)


class PromptRefresh(Component):
    """Lets Scrapy follow a meta refresh only if it is a redirect, and not a page that reloads or moves on later."""

    def __init__(self, crawler: Crawler) -> None:
        self._ignored_tags = crawler.settings.getlist("METAREFRESH_IGNORE_TAGS")

    def process_response(self, request: Request, response: Response) -> Response:
        if TASK not in request.meta or not isinstance(response, HtmlResponse):
            return response
        opening = response.body[:_REFRESH_BYTES].lower()
        if b"http-equiv" not in opening and b"\0" not in opening:  # UTF-16 spells it with zeros.
            note_no_refresh(response)
            return response
        seconds, url = get_meta_refresh(response, self._ignored_tags)
        if seconds is None or url is None or _is_redirect(request, response, seconds, url):
            return response
        return response.replace(cls=TextResponse)  # Scrapy looks for a refresh only in an HtmlResponse.


def _is_redirect(request: Request, response: HtmlResponse, seconds: float, url: str) -> bool:
    is_same_page = urldefrag(url).url == urldefrag(response.url).url
    if seconds <= _PROMPT_SECONDS and not is_same_page:
        return True
    text = text_of_markup(response.text)
    if len(text) > _STUB_LENGTH:
        return False
    if not is_same_page:
        return not text or _MOVED.search(text) is not None
    # A stub may reload itself to wait for a result, or once to get its cookie back.
    if _WAITING.match(text) and not judge(Page(response.url, response.text)):
        return True
    is_first_visit = response.url not in request.meta.get("redirect_urls", ())
    return seconds <= _PROMPT_SECONDS and (not text or (is_first_visit and b"Set-Cookie" in response.headers))


def _is_task_page(request: Request, response: Response) -> bool:
    return TASK in request.meta and 200 <= response.status < 300


def retry_request(crawler: Crawler, request: Request, code: Code) -> Request | None:
    """Returns the request again, bypassing the HTTP cache, if Scrapy's retry settings allow."""
    may_retry = crawler.settings.getbool("RETRY_ENABLED") and not request.meta.get("dont_retry")
    if not (crawler.spider and may_retry) or request.url.startswith("file:"):
        return None
    again = get_retry_request(request, spider=crawler.spider, reason=code.value)
    if again:
        again.meta["dont_cache"] = True
        again.meta.pop("cached_response", None)  # The cache would fall back on it.
        for condition in (b"If-None-Match", b"If-Modified-Since"):
            again.headers.pop(condition, None)
    return again
