"""Holds the pages of a list that a button has turned to, until their tasks come."""

import zlib
from typing import NamedTuple

from scrapy.http import Response

from wiccap_scrapy.crawl.browser.notes import Notes

_MAX_BYTES = 200 * 2**20


class Rendered(NamedTuple):
    response: Response
    notes: Notes


class HeldPages:
    """A page that is not here is reached again from its list's first. Lists go by a digest of their request."""

    def __init__(self) -> None:
        self.openings: dict[tuple[str, str], str] = {}  # A digest of each list's first rows.
        self._pages: dict[tuple[str, str, int], Rendered] = {}
        self._bytes = 0

    @property
    def is_full(self) -> bool:
        return self._bytes > _MAX_BYTES

    def hold(self, request: str, button: str, number: int, page: Rendered) -> None:
        self.take(request, button, number)
        packed = zlib.compress(page.response.body)
        self._pages[request, button, number] = page._replace(response=page.response.replace(body=packed))
        self._bytes += len(packed)

    def take(self, request: str, button: str, number: int) -> Rendered | None:
        if not (page := self._pages.pop((request, button, number), None)):
            return None
        self._bytes -= len(page.response.body)
        return page._replace(response=page.response.replace(body=zlib.decompress(page.response.body)))
