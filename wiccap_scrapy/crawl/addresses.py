"""Makes Scrapy ask for the address that a browser would."""

from contextlib import suppress

from scrapy import Request
from scrapy.http import Response
from w3lib.url import safe_url_string

from wiccap_scrapy.page.charsets import encode_query
from wiccap_scrapy.page.urls import is_sent_as_it_is, request_url, resolve


def addressed(url: str, encoding: str) -> tuple[str, dict[str, bool]]:
    """Returns the URL as a browser sends it, and the meta that keeps Scrapy from escaping more of it."""
    if is_sent_as_it_is(url) or url.startswith("file:"):
        return url, {}
    try:
        url = request_url(url, encoding)
    except ValueError:
        raise ValueError("a browser would refuse its host or port.") from None
    # The flag changes the request's fingerprint, so it would empty the HTTP cache if it were always set.
    return url, {} if safe_url_string(url) == url else {"verbatim_url": True}


class AbsoluteLocation:
    """A downloader middleware that resolves a redirect's address before Scrapy does, which drops empty folders."""

    def process_response(self, request: Request, response: Response) -> Response:
        if 300 <= response.status < 400 and (location := response.headers.get("Location")):
            with suppress(ValueError):
                escaped = encode_query(location.decode("latin-1"), "latin-1")  # Its bytes stay as they are.
                response.headers["Location"] = request_url(resolve(request.url, escaped), "utf-8")
        return response
