"""Keeps every request and redirect inside what the rule allows, and the wizard's off private addresses."""

from ipaddress import IPv6Address, ip_address
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.error import DNSLookupError

from wiccap_scrapy.crawl.live.supervised import ENTERED, endpoint_of
from wiccap_scrapy.crawl.requests import SECRETS, TASK
from wiccap_scrapy.crawl.run import logger
from wiccap_scrapy.crawl.spider import Component, job_of
from wiccap_scrapy.fetch.credentials import credentials_in
from wiccap_scrapy.output.summary import printable


class Guard(Component):
    """Refuses what is out of bounds. Unlike Scrapy's offsite filter, it always lets the errback know."""

    def __init__(self, crawler: Crawler) -> None:
        job = job_of(crawler)
        self.boundary = job.plan.boundary
        self.secrets = job.secrets
        self._logged: set[str] = set()

    def process_request(self, request: Request) -> None:
        is_task = TASK in request.meta
        if not is_task and request.meta.get("allow_offsite") and request.url.startswith(("http:", "https:")):
            return
        is_redirected = "redirect_urls" in request.meta
        refusal = self.boundary.refusal(request.url, None if is_task and not is_redirected else "http:")
        if not refusal and is_redirected and self.secrets:
            refusal = self._withhold_secrets(request)
        if refusal and not is_task and refusal not in self._logged:
            # A media pipeline says nothing of an ignored request, and its file would be missing unnoticed.
            self._logged.add(refusal)
            logger.warning("%s was not downloaded. %s", printable(request.url), refusal)
        if refusal:
            raise IgnoreRequest(f"Redirected to {request.url} . {refusal}" if is_redirected else refusal)

    def _withhold_secrets(self, request: Request) -> str | None:
        """Drops the headers that a redirect's host may not have. Returns a refusal for a secret elsewhere."""
        carried = request.meta.get(SECRETS, ())
        for name, values in list(request.headers.items()):
            found = self.secrets.found_in(b" ".join(values).decode("utf-8", "replace"), carried)
            if self.secrets.refusal(found, request.url):
                del request.headers[name]
        target = urlsplit(request.url)._replace(scheme="", netloc="").geturl()
        in_body = carried if request.body else ()
        return self.secrets.refusal([*in_body, *self.secrets.found_in(target, ())], request.url)


class ProxyPasswords(Component):
    """Notes the password in a request's `proxy`, just before Scrapy takes it out, so that it is masked."""

    def __init__(self, crawler: Crawler) -> None:
        self.secrets = job_of(crawler).secrets
        self._known: set[str] = set()

    def process_request(self, request: Request) -> None:
        proxy = request.meta.get("proxy")
        # A pool may have a user name for each request, and one password.
        if isinstance(proxy, str) and "@" in proxy and (password := _password(proxy)) not in self._known:
            self._known.add(password)
            self.secrets.mask_logs(credentials_in(proxy, "proxy"))


def _password(proxy: str) -> str:
    return proxy.rpartition("@")[0].removesuffix(":").rpartition(":")[2]


class PrivateGuard(Component):
    """Refuses the private addresses that the wizard's user didn't enter, also for redirects and robots.txt."""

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
        """Returns why the URL may not be fetched, if so. Raises DNSLookupError for an unknown name."""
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
    """Resolves a host. Scrapy's resolver keeps the answer, so the connection goes to the address checked."""
    from twisted.internet import reactor

    try:
        return str(ip_address(host))
    except ValueError:
        running: Any = reactor
        return str(await maybe_deferred_to_future(running.resolver.getHostByName(host)))
