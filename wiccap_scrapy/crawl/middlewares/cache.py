"""A policy for Scrapy's HTTP cache that saves bytes and never gives yesterday's page for today's."""

from scrapy import Request
from scrapy.extensions.httpcache import DummyPolicy, RFC2616Policy, rfc1123_to_epoch
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from wiccap_scrapy.crawl.requests import RENDERING
from wiccap_scrapy.problems import Code, Problem

_CONDITIONS = {b"Last-Modified": b"If-Modified-Since", b"ETag": b"If-None-Match"}


class RevalidatingPolicy(RFC2616Policy):
    """A stored page is used only when the site has just answered 304.

    Scrapy's own policy guesses how long a page stays fresh, and falls back on it when the site fails.
    """

    def should_cache_request(self, request: Request) -> bool:
        if "redirect_urls" in request.meta:  # These came along from another page.
            for condition in _CONDITIONS.values():
                request.headers.pop(condition, None)
        is_plain = request.method == "GET" and RENDERING not in request.meta
        return is_plain and super().should_cache_request(request)

    def should_cache_response(self, response: Response, request: Request) -> bool:
        is_whole = response.status == 200 and not {"partial", "dataloss"} & set(response.flags)
        return is_whole and _can_be_validated(response) and super().should_cache_response(response, request)

    def is_cached_response_fresh(self, cachedresponse: Response, request: Request) -> bool:
        if cachedresponse.status == 200:  # Another policy may have stored anything.
            for validator, condition in _CONDITIONS.items():
                if validator in cachedresponse.headers:
                    request.headers[condition] = cachedresponse.headers[validator]
        # If the site can't be reached, the middleware gives this response unasked. HTTP has 504 for that case.
        cachedresponse.status = 504
        return False

    def is_cached_response_valid(self, cachedresponse: Response, response: Response, request: Request) -> bool:
        if response.status == 304:
            cachedresponse.status = 200
            cachedresponse.headers.pop(b"Set-Cookie", None)  # That session is over.
        return response.status == 304


def _can_be_validated(response: Response) -> bool:
    """Whether a 304 can be trusted. A date can't tell two variants apart, nor two changes within one second."""
    headers = response.headers
    varies = b",".join(headers.getlist(b"Vary")).strip().lower() not in (b"", b"accept-encoding")
    modified, sent = (rfc1123_to_epoch(headers.get(name)) for name in (b"Last-Modified", b"Date"))
    return b"ETag" in headers or (not varies and modified is not None and sent is not None and modified < sent)


def cache_warnings(settings: BaseSettings) -> list[Problem]:
    if settings.getbool("HTTPCACHE_ENABLED") and load_object(settings["HTTPCACHE_POLICY"]) in (
        DummyPolicy,
        RFC2616Policy,
    ):
        fix = "Set HTTPCACHE_POLICY=wiccap_scrapy.RevalidatingPolicy."
        message = f"The HTTP cache may give old pages without asking the site, and so hide changes. {fix}"
        return [Problem(Code.STALE_CACHE, message)]
    return []
