"""The one way in which a tool gets pages, whether they are live, saved or recorded."""

from collections.abc import Sequence
from typing import Protocol

from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.page.page import Page


class PageSource(Protocol):
    def fetch(self, fetches: Sequence[Fetch]) -> list[Page | NoPage]:
        """Returns an answer for each fetch, in their order. A page that can't be had is a NoPage, not an error."""
