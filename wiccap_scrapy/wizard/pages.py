"""The pages that the wizard has fetched, and what it may fetch."""

import re
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from secrets import token_urlsafe
from threading import RLock
from urllib.parse import urljoin
from weakref import WeakKeyDictionary, WeakValueDictionary

from wiccap_scrapy.crawl.live.fetch_process import Reach
from wiccap_scrapy.crawl.live.supervised import endpoint_of
from wiccap_scrapy.engine.boundary import Boundary, host_of
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.fetch.saved_site import Asset
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.model import Node, Rule
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.connection import Connection
from wiccap_scrapy.wizard.editing.pages import PREVIEWED_LOADS, key
from wiccap_scrapy.wizard.saved import OUTSIDE, is_file_url, may_read, site_holding, typed_file
from wiccap_scrapy.wizard.typed_secrets import TypedSecrets

MAX_PAGES = 500
MAX_CHARACTERS = 48_000_000

_BARE_HOST = re.compile(r"(?:(localhost|[\d.]+|\[[\da-f:]+\])|[\w-]+(?:\.[\w-]+)+)(:\d+)?(?:[/?#]|$)", re.IGNORECASE)
_PAGE_NAME = re.compile(r"[^/]*\.(html?|xml|json)(/|$)", re.IGNORECASE)


class PageStore:
    """Fetches and caches the wizard's pages. It is thread-safe, and holds no lock while a page is on its way."""

    def __init__(self, folder: Path, settings: Mapping[str, str] | None = None) -> None:
        self.folder = folder.resolve()
        self.view_key = token_urlsafe(24)
        self.connection = Connection(settings or {})
        self.detects_error_pages = (settings or {}).get("WDM_DETECT_ERROR_PAGES") not in ("False", "false", "0")
        self._lock = RLock()
        self._cache: OrderedDict[object, Page | NoPage] = OrderedDict()
        self._numbers = count(1)
        self._ids: WeakKeyDictionary[Page, str] = WeakKeyDictionary()
        self._by_id: WeakValueDictionary[str, Page] = WeakValueDictionary()
        self._boundary = Boundary(frozenset())
        self._typed_hosts: set[str] = set()
        self._typed_roots: list[str] = []
        self._entered: set[str] = set()
        self._era = 0  # Counts the logins, so that a page from before one is not kept after it.

    @property
    def reach(self) -> Reach:
        with self._lock:
            return Reach(self._boundary.hosts | self._typed_hosts, frozenset(self._entered))

    def configure(self, rule: Rule) -> None:
        """Allows what the rule may fetch. Only its root Url counts as typed, as other links may come from a page."""
        if (plan := _plan_of(rule)) is None:
            return
        with self._lock:
            before = self.reach
            if plan.boundary.site_root != self._boundary.site_root:
                root = plan.boundary.site_root
                self._drop(lambda page: isinstance(page, NoPage) or _has_other_root(page, root))
            self._boundary = plan.boundary
            self._entered.update(filter(None, [endpoint_of(plan.start.url)]))
            if self.reach != before:
                self._drop(lambda page: isinstance(page, NoPage))
            self._follow(plan if plan.rule is rule else None)
        if not plan.boundary.site_root:
            self.connection.process(bool(plan.start.rendering))  # It starts while the user looks round.

    def set_secret(self, name: str, value: str, owner: str | Plan, further_hosts: Sequence[str] = ()) -> None:
        """Gives a variable its value, as `TypedSecrets.add` does."""
        with self._lock:
            self.connection.secrets.add(name, value, owner, further_hosts)
            self._follow(None)

    def restore_secrets(self, secrets: TypedSecrets) -> None:
        with self._lock:
            self.connection.secrets = secrets
            self._follow(None)

    def enter(self, address: str) -> Fetch:
        """Allows an address that the user typed, and returns its fetch."""
        url = self._url_of(address.strip())
        with self._lock:
            if is_file_url(url):
                self._typed_roots += [] if self._root_of(url) else [urljoin(url, ".")]
            elif (endpoint := endpoint_of(url)) and (host := host_of(url)):
                self._entered.add(endpoint)
                self._typed_hosts.add(host)
            else:
                raise EditError(f"{address} is not a valid address. Write it as in https://shop.example/.")
            self._drop(lambda page: isinstance(page, NoPage))
        return Fetch(url)

    def peek(self, fetch: Fetch) -> Page | NoPage | None:
        if refusal := self._refusal(fetch):
            return NoPage(refusal)
        with self._lock:
            if (page := self._cache.get(key(fetch))) is not None:
                self._cache.move_to_end(key(fetch))
            return page

    def fetch(self, fetches: Sequence[Fetch]) -> list[Page | NoPage]:
        era, known = self._era, [self.peek(fetch) for fetch in fetches]
        missing = {key(fetch): fetch for fetch, page in zip(fetches, known, strict=True) if page is None}
        fetched = {name: self._saved(fetch) for name, fetch in missing.items() if is_file_url(fetch.url)}
        if live := {name: fetch for name, fetch in missing.items() if name not in fetched}:
            process = self.connection.process(any(fetch.rendering for fetch in live.values()))
            fetched.update(zip(live, process.pages(list(map(_shortened, live.values())), self.reach), strict=True))
        with self._lock:
            for name, page in fetched.items():
                if isinstance(page, Page):
                    page.inputs = {field: list(values) for field, values in missing[name].inputs}
                if era == self._era:
                    fetched[name] = self._cache.setdefault(name, page)
            self._trim()
        return [page or fetched[key(fetch)] for fetch, page in zip(fetches, known, strict=True)]

    def forget(self, fetch: Fetch) -> None:
        with self._lock:
            self._cache.pop(key(fetch), None)

    def forget_all(self) -> None:
        with self._lock:
            self._cache.clear()

    def id_of(self, page: Page) -> str:
        with self._lock:
            if page not in self._ids:
                self._ids[page] = str(next(self._numbers))
                self._by_id[self._ids[page]] = page
            return self._ids[page]

    def page(self, page_id: str) -> Page:
        with self._lock:
            if (page := self._by_id.get(page_id)) is None:
                raise EditError("That page is no longer held. Reload it.")
            return page

    def view_url(self, page: Page) -> str:
        return f"/v/{self.view_key}/{self.id_of(page)}/page"

    def asset(self, page: Page, url: str, accept: str) -> Asset | NoPage:
        if is_file_url(url):
            site = site_holding(url, page.site_root)
            return site.read(url) if site else OUTSIDE
        if endpoint_of(url) is None:
            return NoPage("Only http(s) assets are fetched.")
        referer = urljoin(page.url, "/") if endpoint_of(page.url) and "@" not in page.url else None
        return self.connection.process().asset(url, accept, referer, self.reach)

    def close(self) -> None:
        self.connection.close()

    def _url_of(self, address: str) -> str:
        if not address:
            raise EditError("Type a URL, or the path of a saved page.")
        if not is_file_url(address) and re.match(r"[a-z][\w+.-]+://", address, re.IGNORECASE):
            return address
        try:
            return typed_file(address, self.folder)
        except EditError:
            if not (bare := _BARE_HOST.match(address)) or address.startswith(".") or _PAGE_NAME.match(address):
                raise
            return f"{'http' if bare[1] or bare[2] else 'https'}://{address}"

    def _refusal(self, fetch: Fetch) -> str | None:
        """Why a fetch is refused even if its page is in the cache: a live page may not link to a file."""
        if is_file_url(fetch.url) and fetch.referer and not is_file_url(fetch.referer):
            return Boundary(frozenset()).refusal(fetch.url)
        return None

    def _root_of(self, url: str) -> str | None:
        with self._lock:
            roots = filter(None, [self._boundary.site_root, *self._typed_roots])
        return next((root for root in roots if may_read(root, self.folder) and site_holding(url, root)), None)

    def _saved(self, fetch: Fetch) -> Page | NoPage:
        if fetch.rendering or fetch.body is not None:
            return NoPage("A saved site can't be rendered, or answer a POST. Use the live site, or serve the folder.")
        site = site_holding(fetch.url, self._root_of(fetch.referer or fetch.url))
        return site.page(fetch) if site else OUTSIDE

    def _follow(self, plan: Plan | None) -> None:
        if self.connection.follow(plan):
            self._era += 1
            self._drop(lambda page: isinstance(page, NoPage) or not page.site_root)

    def _drop(self, is_stale: Callable[[Page | NoPage], bool]) -> None:
        self._cache = OrderedDict((name, page) for name, page in self._cache.items() if not is_stale(page))

    def _trim(self) -> None:
        size = sum(len(page.source) for page in self._cache.values() if isinstance(page, Page))
        while len(self._cache) > MAX_PAGES or size > MAX_CHARACTERS:
            oldest = self._cache.popitem(last=False)[1]
            size -= len(oldest.source) if isinstance(oldest, Page) else 0


def _shortened(fetch: Fetch) -> Fetch:
    """Returns the fetch with few loads of more rows, so that a long list is shown in seconds."""
    if fetch.rendering is None:
        return fetch
    actions = tuple(
        (kind, css, min(times or PREVIEWED_LOADS, PREVIEWED_LOADS) if kind in ("LoadMore", "Scroll") else times)
        for kind, css, times in fetch.rendering.actions
    )
    return fetch._replace(rendering=fetch.rendering._replace(actions=actions))


def _has_other_root(page: Page, root: str | None) -> bool:
    return bool(root and page.site_root and page.site_root != root and site_holding(page.url, root))


def _plan_of(rule: Rule) -> Plan | None:
    """Compiles the rule or, while it has errors, just enough of it to show its start page."""
    start = Rule(Node("Wiccap", "Start", rule.root.steps[:1]), rule.params, rule.hosts, path=rule.path)
    for candidate in (rule, start, replace(start, hosts=())):
        with suppress(RuleError):
            return compile_rule(candidate)
    return None
