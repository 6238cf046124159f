"""The mini browser's history."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urldefrag
from weakref import WeakKeyDictionary

from wiccap_scrapy.direct.rendered import is_shell
from wiccap_scrapy.engine.work import Fetch, NoPage, Rendering
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.urls import is_hash_route
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.elements import element_of
from wiccap_scrapy.wizard.editing.history import History
from wiccap_scrapy.wizard.pages import PageStore

_MAX_VISITS = 100


class WatchedPages:
    """The store, with a note of each page's request, and a count of the times that pages were fetched."""

    def __init__(self, store: PageStore) -> None:
        self.store = store
        self.fetches: WeakKeyDictionary[Page, Fetch] = WeakKeyDictionary()
        self.changes = 0
        self.detects_error_pages = store.detects_error_pages

    def peek(self, fetch: Fetch) -> Page | NoPage | None:
        if isinstance(page := self.store.peek(fetch), Page):
            self.fetches[page] = fetch
        return page

    def fetch(self, fetches: Sequence[Fetch]) -> list[Page | NoPage]:
        is_new = any(self.store.peek(fetch) is None for fetch in fetches)
        pages = self.store.fetch(fetches)
        if is_new:  # Only now, as another thread may have run a trial meanwhile.
            self.changes += 1
        self.fetches.update({page: fetch for page, fetch in zip(pages, fetches, strict=True) if isinstance(page, Page)})
        return pages


class Browser:
    def __init__(self, store: PageStore) -> None:
        self.store = store
        self.pages = WatchedPages(store)
        self.history: History[_Visit | None] = History(None, _MAX_VISITS)

    @property
    def page(self) -> Page | None:
        return visit.page if (visit := self.history.now) and isinstance(visit.page, Page) else None

    @property
    def fetch(self) -> Fetch | None:
        return visit.fetch if (visit := self.history.now) else None

    @property
    def address(self) -> str:
        """The page's URL for the address bar, with secrets masked."""
        return self.store.connection.masked(self.page.url if self.page else self.fetch.url if self.fetch else "")

    def shown(self) -> Page:
        if self.page is None:
            raise EditError("No page is open. Type an address first.")
        return self.page

    def visit(self, fetch: Fetch) -> None:
        self.show(self.pages.fetch([fetch])[0], fetch)

    def show(self, page: Page | NoPage, fetch: Fetch | None = None) -> None:
        if isinstance(page, Page) and page is self.page:
            return
        visit = _Visit(fetch or self._fetch_of(page), page)
        if self.history.now is None or self.history.now.fetch == visit.fetch:
            self.history.now = visit
        else:
            self.history.add(visit)

    def click(self, number: int) -> None:
        page = self.shown()
        if (link := element_of(page, number).closest("a[href], area[href]")) is None:
            return
        address = page.absolute(link.attr("href") or "")
        url = urldefrag(address).url
        if not url.lower().startswith(("http:", "https:", "file:")):
            raise EditError("That link does not lead to a page. If a script handles it, use Render with JavaScript.")
        fetch = Fetch(url, encoding=page.encoding, referer=page.url)
        if page.is_rendered and is_hash_route(page.url, address):
            self.visit(fetch._replace(url=address, rendering=Rendering()))
        elif url != urldefrag(page.url).url:
            [plain] = self.pages.fetch([fetch])
            needs_browser = page.is_rendered and isinstance(plain, Page) and is_shell(plain)
            self.visit(fetch._replace(rendering=Rendering()) if needs_browser else fetch)

    def step(self, forward: bool) -> None:
        self.history.step(forward)
        self.refresh()

    def reload(self) -> None:
        if self.fetch:
            self.store.forget(self.fetch)
            self.history.now = _Visit(self.fetch, self.pages.fetch([self.fetch])[0])

    def refresh(self) -> None:
        """Fetches the shown page again if the store has let go of it, since a page is known by its identity."""
        if self.fetch and self.page and self.store.peek(self.fetch) is not self.page:
            self.history.now = _Visit(self.fetch, self.pages.fetch([self.fetch])[0])

    def _fetch_of(self, page: Page | NoPage) -> Fetch | None:
        return self.pages.fetches.get(page) if isinstance(page, Page) else None

    def describe(self, reached: Sequence[Page] | None) -> dict[str, Any] | None:
        """`reached` are the pages that the rule leads to, or None if it can't run."""
        if (visit := self.history.now) is None:
            return None
        page = self.page
        return {
            "id": page and self.store.id_of(page),
            "url": self.address,
            "view": page and self.store.view_url(page),
            "error": visit.page.reason or "The page was not fetched." if isinstance(visit.page, NoPage) else None,
            "rendered": bool(visit.fetch and visit.fetch.rendering),
            "reached": None if reached is None else page in reached,
            "can_back": bool(self.history.past),
            "can_forward": bool(self.history.future),
        }


class _Visit(NamedTuple):
    fetch: Fetch | None
    page: Page | NoPage
