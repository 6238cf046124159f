"""Finds the pages behind a list's Records on which the rest of their example values stand."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from turbohtml import Element

from wiccap_scrapy.analysis.item_ranking import Ranked
from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.json_values import addresses_of
from wiccap_scrapy.analysis.occurrences import find_occurrences
from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.analysis.safe_links import address_to_open, is_action, view_of
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.learn.items import absence, is_on_page
from wiccap_scrapy.learn.records import Example, LearnedList
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Data, Scope, WholePage

MAX_LINKS = 8  # Of one Record.
CHECKED_PAGES = 4
_SHORT = 4  # A text of fewer characters is a part of some other text on most pages.


@dataclass(frozen=True)
class DetailPage:
    """A page behind an example Record's link, and the example values that stand on it."""

    url: str  # As the link gives it.
    index: TextIndex
    values: Example


def shows(index: TextIndex, value: str) -> bool:
    """Tell whether a value stands in a scope, and not just by chance inside another."""
    found = find_occurrences(index, value)
    return any(each.stands_alone or (len(value) >= _SHORT and not each.attribute) for each in found)


class Follower:
    """Opens the links of the Records on one list page, each at most once."""

    def __init__(self, page: Page, source: PageSource, on_progress: Callable[[str], None]) -> None:
        self.page = page
        self.source = source
        self.say = on_progress
        self.failures: dict[str, str] = {}  # Why each address gave no page.
        self._opened: dict[str, TextIndex | None] = {}

    def pages_with(self, values: Example, record: Scope, listed: LearnedList) -> list[DetailPage]:
        """Return as few of the pages behind a Record's links as hold the values, the one with most first."""
        held: dict[str, Example] = {}
        for url in islice(self._links(record, listed.segmentation.apply(WholePage(self.page))), MAX_LINKS):
            self.say(f"Looking for {', '.join(values)} on {url}")
            for index in self.open([url]):
                held[url] = {name: given for name, given in values.items() if any(is_on_page(index, v) for v in given)}
            if len(held.get(url, ())) == len(values):
                break
        pages: list[DetailPage] = []
        left = set(values)
        while held and left & set(held[url := max(held, key=lambda url: len(left & set(held[url])))]):
            own = {name: given for name, given in held[url].items() if name in left}
            pages.append(DetailPage(url, self.open([url])[0], own))
            left -= set(own)
        return pages

    def absences(self, values: Example, pages: Sequence[DetailPage]) -> Iterator[str]:
        """Yield a message for each field that none of a Record's pages holds."""
        likeliest = pages[0].index if pages else next(filter(None, self._opened.values()), None)
        for name, given in values.items():
            if not any(name in page.values for page in pages):
                yield f"{name} is neither in the example Record nor behind its links to this site."
                yield absence(likeliest or TextIndex(WholePage(self.page)), name, given[0])

    def others(self, link: Ranked, records: Sequence[Scope], taken: Sequence[DetailPage]) -> list[TextIndex]:
        """Return the pages that the same link leads to from a few other Records, from all over the list."""
        urls = dict.fromkeys(view_of(self.page, values[0]) for values in read_values(link.node, records) if values)
        known = {view_of(self.page, page.url) for page in taken}
        chosen = spread([url for url in urls if url not in known and not is_action(url)], CHECKED_PAGES)
        if chosen:
            self.say(f"Checking on the pages of other Records ({len(chosen)})")
        return self.open(chosen)

    def open(self, urls: Sequence[str]) -> list[TextIndex]:
        """Return those of the pages that can be had."""
        new = [url for url in urls if url not in self._opened]
        fetches = [Fetch(url, encoding=self.page.encoding, referer=self.page.url) for url in new]
        for url, page in zip(new, self.source.fetch(fetches) if new else (), strict=True):
            self._opened[url] = None if isinstance(page, NoPage) else TextIndex(WholePage(page))
            if isinstance(page, NoPage):
                self.failures[url] = page.reason or "It is not in the saved site."
        return [index for url in urls if (index := self._opened[url])]

    def _links(self, record: Scope, records: Sequence[Scope]) -> Iterator[str]:
        """Yield the addresses that belong to a Record, those that more of its links share first."""
        if isinstance(record, Data):
            anchors = [Element("a", {"href": url}) for url in addresses_of(record, records)]
        else:
            anchors = [anchor for box in _own_part(record, records) for anchor in (box, *box.select("a[href]"))]
        found = [address_to_open(self.page, anchor, self.page) for anchor in anchors if anchor.tag == "a"]
        urls = [
            url
            for url in found
            if url and view_of(self.page, url) not in (self.page.url, self.page.url.partition("#")[0])
        ]
        yield from sorted(dict.fromkeys(urls), key=lambda url: -urls.count(url))


def _own_part(record: Scope, records: Sequence[Scope]) -> list[Element]:
    """Return a Record's elements, or the largest element round them that holds no other Record."""
    own = [node for node in nodes_of(record) or nodes_of(record.tree()) if isinstance(node, Element)]
    starts = [nodes[0] for each in records if (nodes := nodes_of(each)) and nodes[0] not in own]
    shared = {above for start in starts for above in start.ancestors}
    around = [above for node in own[:1] for above in node.ancestors if isinstance(above, Element)]
    largest = [above for above in around if above not in shared][-1:]
    return largest if starts and largest else own
