"""What editing needs from whoever fetches the pages."""

from collections.abc import Sequence
from typing import Protocol

from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.page.page import Page


class Pages(Protocol):
    """Fetches with one `key` give one and the same Page object."""

    def peek(self, fetch: Fetch) -> Page | NoPage | None:
        """None if it has not been fetched."""

    def fetch(self, fetches: Sequence[Fetch]) -> list[Page | NoPage]:
        """Fetches those that it doesn't have."""


def key(fetch: Fetch) -> tuple[object, ...]:
    return fetch.url.partition("#")[0], fetch.body, fetch.headers, fetch.rendering
