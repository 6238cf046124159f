"""Sends a Link's Cookie header, which Scrapy's cookie middleware would drop."""

from urllib.parse import urlsplit

from scrapy import Request

COOKIE = "wdm_cookie"


class LinkCookies:
    """A downloader middleware. `Request.cookies` would enter the jar, and so reach other links and subdomains."""

    def process_request(self, request: Request) -> None:
        if COOKIE not in request.meta:
            return
        url, header = request.meta[COOKIE]
        meant, actual = urlsplit(url), urlsplit(request.url)
        if actual.hostname != meant.hostname or actual.scheme not in (meant.scheme, "https"):
            return
        own = _pairs(header)
        names = set(map(_name, own))
        from_jar = [pair for pair in _pairs(request.headers.get("Cookie") or b"") if _name(pair) not in names]
        request.headers["Cookie"] = b"; ".join(from_jar + own)


def _pairs(header: bytes) -> list[bytes]:
    return [pair.strip() for pair in header.split(b";") if pair.strip()]


def _name(pair: bytes) -> bytes:
    return pair.partition(b"=")[0]
