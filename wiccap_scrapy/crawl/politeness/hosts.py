"""The names under which a request's host is paced, and its robots.txt is kept."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache

from scrapy import Request
from scrapy.utils.defer import maybe_deferred_to_future
from scrapy.utils.httpobj import urlparse_cached
from twisted.internet.defer import DeferredLock

from wiccap_scrapy.crawl.live.supervised import endpoint_of


def origin_of(request: Request) -> str | None:
    """Returns the scheme, host and port in one spelling, or None if the request is not for http(s)."""
    parts = urlparse_cached(request)
    return _origin(parts.scheme, parts.netloc)


def server_of(request: Request) -> str:
    """Returns the host, with its port if that is unusual. A site's http and https are one server."""
    return (origin_of(request) or "").partition("//")[2].removesuffix(":80").removesuffix(":443")


@lru_cache(maxsize=1024)
def _origin(scheme: str, netloc: str) -> str | None:
    endpoint = endpoint_of(f"{scheme}://{netloc}/")
    return endpoint and f"{scheme}://{endpoint}"


@asynccontextmanager
async def holding(lock: DeferredLock) -> AsyncIterator[None]:
    """Holds a lock under any reactor. Those who wait get it in the order in which they came."""
    await maybe_deferred_to_future(lock.acquire())
    try:
        yield
    finally:
        lock.release()
