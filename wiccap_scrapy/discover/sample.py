"""The pages seen so far: a bounded sample of one host, and its classes."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from turbohtml import Element

from wiccap_scrapy.analysis.safe_links import address_to_open, is_action
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.infer.classifier import Classifier
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.tree import EditError

Progress: TypeAlias = Callable[[str], None]

# Parameters that only rearrange, narrow or restyle a page.
_VIEW = re.compile(
    r"[?&](sort\w*|order(_?by)?|dir(ection)?|\w*(filter|facet)[\w%]*|per_?page|page_?size|limit|layout|display|print"
    r"|lang|locale|currency|replytocom|share|redirect(_to)?|(min|max)_price|"
    r"(action|do)=(history|revisions|diff|backlink|raw|info)\b[^&]*)(=|&|$)",
    re.I,
)


class DiscoveryError(EditError):
    """No rule can be made. The message says why, and what to try."""


class UnreachableStart(DiscoveryError):
    def __init__(self, url: str, answer: NoPage) -> None:
        super().__init__(f"Can't fetch {url} : {answer.reason}")
        self.url, self.answer = url, answer


def page_key(url: str) -> str:
    """Return a key that is equal for the usual spellings of one page's address."""
    return re.sub(r"/(index\.(html?|php))?$", "", url.partition("#")[0])


def folder_of(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0]


def distinct_pages(urls: Iterable[str]) -> list[str]:
    """Return one URL for each page, without its fragment."""
    return list({page_key(url): url.partition("#")[0] for url in urls}.values())


def rearranges(url: str) -> bool:
    """Tell whether the address asks for a page in another order, size or style, or for a facet of it."""
    return bool(_VIEW.search(url))


class SiteSample:
    def __init__(self, start: Fetch, source: PageSource, max_pages: int, on_progress: Progress) -> None:
        self.answers: dict[str, Page | NoPage] = {}
        self.depths: dict[Page, int] = {}
        self.is_cut_short = False
        self.max_pages = max_pages
        self.say = on_progress
        self._source = source
        self._landed: dict[str, Page] = {}
        self._classes: dict[Page, int] = {}
        self._indexes: dict[Page, TextIndex] = {}
        self._frequency: Counter[str] = Counter()
        self._request([start], 0)
        page = self.answers[page_key(start.url)]
        if isinstance(page, NoPage):
            raise UnreachableStart(start.url, page)
        if page.kind != "html":
            raise DiscoveryError(f"{start.url} is {page.kind.upper()}, not HTML. Start from a page of the site.")
        self.start = page

    @property
    def pages(self) -> list[Page]:
        return list(self.depths)

    @property
    def room(self) -> int:
        """How many more pages may be fetched."""
        return self.max_pages - len(self.answers)

    def page_at(self, url: str) -> Page | None:
        page = self.answers.get(page_key(url)) or self._landed.get(page_key(url))
        return page if isinstance(page, Page) and page in self.depths else None

    def take(self, urls: Iterable[str], count: int, source: Page) -> list[Page]:
        """Return the pages at these URLs that we have, after fetching up to `count` of them if the budget allows."""
        wanted = distinct_pages(urls)
        for _ in range(2):  # The second round makes up for dead links.
            missing = count - sum(self.page_at(url) is not None for url in wanted)
            untried = [url for url in wanted if page_key(url) not in self.answers and not self.page_at(url)]
            new = spread(untried, max(missing, 0))
            if len(new) > self.room:
                self.is_cut_short = True
            if new := new[: self.room]:
                self._request([Fetch(url) for url in new], self.depths[source] + 1)
        return list(dict.fromkeys(filter(None, map(self.page_at, wanted))))

    def beyond(self, page: Page) -> PageSource:
        """Return a source of the pages that this one leads to, which keeps to the budget."""
        return _Beyond(self, page)

    def start_from(self, page: Page) -> None:
        self.start = page
        self.depths = {page: 0} | {other: max(depth, 1) for other, depth in self.depths.items() if other is not page}
        self._classes = {}

    def _request(self, fetches: Sequence[Fetch], depth: int) -> None:
        for fetch, page in zip(fetches, self._source.fetch(fetches), strict=True):
            if depth and isinstance(page, Page) and page.kind == "html" and _asks_to_sign_in(fetch, page):
                page = NoPage("It leads to a sign-in page")
            if isinstance(page, Page) and page.kind == "html":
                page = self._landed.setdefault(page_key(page.url), page)
                if page not in self.depths:
                    self.depths[page] = depth
                    self._frequency.update(self.index(page).piece_set)
            self.answers[page_key(fetch.url)] = page
            failure = f" : {page.reason}" if isinstance(page, NoPage) else ""
            self.say(f"[{len(self.answers)}/{self.max_pages}] {fetch.url}{failure}")

    def target(self, page: Page, anchor: Element) -> str | None:
        """Return the link's URL if it may lead to data, and not just to another order or a part of the same."""
        url = self.harmless_target(page, anchor)
        if url and url.partition("?")[0] == page.url.partition("?")[0]:
            return url if set(_VIEW.findall(url)) <= set(_VIEW.findall(page.url)) else None
        return url

    def harmless_target(self, page: Page, anchor: Element) -> str | None:
        """Return the link's URL, with its fragment, if it is a page of this site that is harmless to open."""
        return address_to_open(page, anchor, self.start)

    def index(self, page: Page) -> TextIndex:
        if page not in self._indexes:
            self._indexes[page] = TextIndex(WholePage(page))
        return self._indexes[page]

    def is_template(self, piece: str) -> bool:
        """Tell whether most pages have this text, given in compact form."""
        return self._frequency[piece] >= max(3, 0.7 * len(self.depths))

    def class_of(self, page: Page) -> int:
        """Return the number of the page's class, which holds until the next page is fetched."""
        if len(self._classes) != len(self.depths):
            pages = self.pages
            classes = Classifier(pages, list(self.depths.values())).classes()
            self._classes = {pages[index]: number for number, members in enumerate(classes) for index in members}
        return self._classes[page]

    def are_alike(self, pages: Sequence[Page], others: Sequence[Page]) -> bool:
        """Tell whether at least half of `pages` are of a class that one of `others` has."""
        classes = set(map(self.class_of, others))
        return bool(pages) and 2 * sum(self.class_of(page) in classes for page in pages) >= len(pages)


class _Beyond(NamedTuple):
    sample: SiteSample
    page: Page

    def fetch(self, fetches: Sequence[Fetch]) -> list[Page | NoPage]:
        urls = [fetch.url for fetch in fetches]
        if self.sample.room >= len(urls):
            self.sample.take(urls, len(urls), self.page)
        return [self.sample.page_at(url) or NoPage("Not in the sample") for url in urls]


def _asks_to_sign_in(fetch: Fetch, page: Page) -> bool:
    return page_key(page.url) != page_key(fetch.url) and is_action(page.url)
