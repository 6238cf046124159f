"""What editing needs from whoever fetches the pages."""

from typing import Protocol

from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.page.page import Page

PREVIEWED_LOADS = 10  # How often a LoadMore or a Scroll is repeated for the wizard's own pages.


class Pages(PageSource, Protocol):
    """A page source that keeps its pages. Fetches with one `key` give one and the same Page object."""

    detects_error_pages: bool

    def peek(self, fetch: Fetch) -> Page | NoPage | None:
        """Returns the answer that it has kept, or None, and fetches nothing."""


def key(fetch: Fetch) -> tuple[object, ...]:
    url = fetch.url if fetch.rendering else fetch.url.partition("#")[0]  # A script may route by the fragment.
    return url, fetch.body, fetch.headers, fetch.rendering, fetch.session
