"""The one way in which a tool gets pages, whether they are live, saved or recorded."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.model import Action


class PageSource(Protocol):
    def fetch(self, fetches: Sequence[Fetch]) -> list[Page | NoPage]:
        """Returns an answer for each fetch, in their order. A page that can't be had is a NoPage, not an error."""


class Exchange(NamedTuple):
    """A GET or POST that a page's script made, and its answer."""

    request: Fetch
    answer: Page


class Snapshot(NamedTuple):
    """A page as the browser showed it, and the exchanges that it had made since the snapshot before."""

    page: Page
    exchanges: tuple[Exchange, ...] = ()


class BrowserSource(PageSource, Protocol):
    """A page source that also has a browser."""

    def watch(self, fetches: Sequence[Fetch], action: Action | None = None) -> list[list[Snapshot] | NoPage]:
        """Renders the pages. Each gives a snapshot once it has loaded, and one each time that the action is done."""

    def forget(self) -> None:
        """Drops all cookies and storage, so that the site sees a new visitor."""

    def allow(self, host: str) -> None:
        """Lets pages be fetched from this host too."""
