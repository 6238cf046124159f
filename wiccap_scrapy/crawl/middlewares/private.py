"""Keeps the wizard's fetching off the private addresses that its user didn't enter."""

from ipaddress import IPv6Address, ip_address
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.error import DNSLookupError

from wiccap_scrapy.crawl.live.supervised import ENTERED, endpoint_of
from wiccap_scrapy.crawl.spider import Component


class PrivateGuard(Component):
    """A downloader middleware, so it sees each redirect, and the requests for robots.txt."""

    def __init__(self, crawler: Crawler) -> None:
        self.entered = frozenset(crawler.settings.getlist(ENTERED))

    async def process_request(self, request: Request) -> None:
        try:
            refusal = await self.refusal(request.url)
        except DNSLookupError:
            if request.meta.get("proxy"):
                return  # Behind a proxy, public names often don't resolve.
            raise
        if refusal:
            raise IgnoreRequest(refusal)

    async def refusal(self, url: str) -> str | None:
        """Raises DNSLookupError for an unknown name."""
        endpoint, parts = endpoint_of(url), urlsplit(url)
        if endpoint is None:
            return "The link is not a valid http(s) address."
        if endpoint in self.entered:
            return None
        if "@" in parts.netloc:  # Parsers differ on where such a host begins.
            return "The link has a user name before its host. To fetch it, type it in the address bar."
        if is_public(await _address_of(parts.hostname or "")):
            return None
        return f"{endpoint} is a private address that you didn't enter. To allow it, type it in the address bar."


def is_public(address: str) -> bool:
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        parsed = parsed.ipv4_mapped or parsed.sixtofour or parsed
    return parsed.is_global and not (parsed.is_multicast or parsed.is_reserved)


async def _address_of(host: str) -> str:
    """Scrapy's resolver keeps the answer, so the connection goes to the address that was checked."""
    from twisted.internet import reactor

    try:
        return str(ip_address(host))
    except ValueError:
        running: Any = reactor
        return str(await maybe_deferred_to_future(running.resolver.getHostByName(host)))
