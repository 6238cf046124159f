"""The one interface that every kind of locator has."""

from collections.abc import Sequence
from typing import Protocol

from wiccap_scrapy.page.scopes import Scope


class Finder(Protocol):
    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        """Returns the matches in document order: all of them, or at most the first."""
