"""A site as a browser shows it, for the tools that write rules."""

from collections.abc import Sequence

from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.fetch.source import BrowserSource, Snapshot
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import Action

_LITTLE_TEXT = 200  # Characters. A menu and a footer may have this many.
_MOUNT_POINTS = "#root, #app, #__next, #__nuxt, #svelte, #q-app, app-root"


class RenderedSite:
    """A page source that renders each page once, and keeps the requests that the page made."""

    def __init__(self, source: BrowserSource) -> None:
        self.source = source
        self.snapshots: dict[str, Snapshot] = {}  # By the address that was asked for.

    def fetch(self, fetches: Sequence[Fetch]) -> list[Page | NoPage]:
        new = {fetch.url: fetch for fetch in fetches if fetch.url not in self.snapshots}
        failures = {}
        for url, watched in zip(new, self.source.watch(list(new.values())), strict=True):
            if isinstance(watched, NoPage):
                failures[url] = watched
            else:
                self.snapshots[url] = watched[0]
        return [failures.get(fetch.url) or self.snapshots[fetch.url].page for fetch in fetches]

    def visit_afresh(self, fetch: Fetch, action: Action | None = None) -> list[Snapshot]:
        """Watches a page as a new visitor. A page that can't be had gives no snapshot."""
        self.source.forget()
        [snapshots] = self.source.watch([fetch], action)
        return [] if isinstance(snapshots, NoPage) else snapshots

    def seen(self, fetch: Fetch) -> Page | NoPage:
        """Returns the page if it has been rendered already."""
        snapshot = self.snapshots.get(fetch.url)
        return snapshot.page if snapshot else NoPage()


def is_shell(page: Page) -> bool:
    """Tells whether a page has scripts, and next to no content until they have run."""
    if page.kind != "html" or not page.root.select_one("script[src], script[type=module], body script"):
        return False
    return any(len(text_of(box.children)) < _LITTLE_TEXT for box in page.root.select(f"body, main, {_MOUNT_POINTS}"))
