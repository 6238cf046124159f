"""Where a crawl may go."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from ada_url import URL


def host_of(url: str) -> str | None:
    """Returns the host that a request for the URL goes to, in ASCII, or None if it has no valid one."""
    return _host_of("/".join(url.split("/", 3)[:3]))  # A crawl has many URLs and few hosts.


@lru_cache(maxsize=256)
def _host_of(url: str) -> str | None:
    with suppress(ValueError):
        host = urlsplit(url.replace("\\", "/")).hostname or ""
        spelled = f"[{host}]" if ":" in host else host
        return URL(f"http://{spelled}/").hostname.strip("[]").rstrip(".") or None
    return None


def _domains_above(host: str) -> Iterator[str]:
    while host := host.partition(".")[2]:
        yield host


@dataclass(frozen=True)
class Boundary:
    hosts: frozenset[str]
    site_root: str | None = None  # The folder of a saved site, as a file: URL.
    advice: str = "To follow links to it, add it to Hosts on <Wiccap>."  # What to do about a refused host.

    def refusal(self, url: str, referer: str | None = None) -> str | None:
        """Why this URL is not to be fetched, if it isn't."""
        scheme = url.partition(":")[0].lower()
        if scheme == "file" and self.site_root and (referer or "file:").startswith("file:"):
            return None
        if scheme not in ("http", "https"):
            return f"Only http(s) links are followed, and this is a {scheme[:20]}: link."
        host = host_of(url)
        if host is None:
            return "The link has no valid host."
        if host in self.hosts or not self.hosts.isdisjoint(_domains_above(host)):
            return None
        return f"{host} is not an allowed host. {self.advice}"
