"""Sample detail pages, with where each one's own text lies, and the locators that hold on all of them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, islice, takewhile

from turbohtml import Element

from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.structured_data import StructuredData
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.infer.relevance import BOILERPLATE
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.page.labels import fold_label
from wiccap_scrapy.page.text import collapse
from wiccap_scrapy.rule.model import ByPath, Node

_TRIED_SELECTORS = 40
_SHORTEST_HEADING = 4  # Characters. A shorter text can stand in the page's title by chance.
POSITION = re.compile(r"-of-type|-child|\[\d|last\(\)")


class DetailPage:
    """One page. Its own text is what the template, and so most of the other pages, does not have."""

    def __init__(self, index: TextIndex, recurring: frozenset[str], banners: set[str]) -> None:
        self.index = index
        self.banners = banners
        self.page = index.scope.page
        self.data = StructuredData(self.page, index)
        self.title = compact(next((title.text for title in self.page.root.select("head title")), ""))
        self.order = {element: number for number, element in enumerate(index.elements)}
        self.direct = Counter[Element]()  # The length of the own text that each element holds directly.
        self.length = Counter[Element]()  # Of all the text under each element.
        for chunk, piece in zip(index.chunks, index.pieces, strict=True):
            if isinstance(holder := chunk.parent, Element) and holder.tag != "title":
                self.length[holder] += len(piece)
                if collapse(chunk.data) not in recurring and not holder.closest(f"{BOILERPLATE}, select, svg"):
                    self.direct[holder] += len(piece)
        self.own = self.direct.copy()  # Of the own text under each element.
        self.linked = Counter[Element]()  # Of the text in links under each element.
        for element in reversed(index.elements):
            if element.tag == "a":
                self.linked[element] = self.length[element]
            if isinstance(parent := element.parent, Element):
                for lengths in (self.own, self.length, self.linked):
                    lengths[parent] += lengths[element]
        self.total = max(self.direct.total(), 1)
        self._texts_before = [0, *accumulate(int(element in self.direct) for element in index.elements)]

    @cached_property
    def heading(self) -> Element | None:
        """The element that names the page's subject: an h1 or, failing that, a text that the page's title repeats."""

        def is_in_title(element: Element) -> bool:
            return self.length[element] >= _SHORTEST_HEADING and compact(element.text) in self.title

        mains = [each for each in self.index.elements if each.tag == "h1" and self.length[each]]
        mains = [each for each in mains if compact(each.text) not in self.banners]
        if mains:
            return next(filter(is_in_title, mains), mains[0])
        echoes = list(filter(is_in_title, self.direct))
        headings = [echo for echo in echoes if echo.closest("h2, h3")]
        # A title names its subject first, and a link leads to something else, such as the maker.
        return min(
            headings or echoes,
            key=lambda echo: (bool(echo.closest("a[href]")), self.title.find(compact(echo.text)), -self.own[echo]),
            default=None,
        )

    @cached_property
    def labels(self) -> Counter[str]:
        """How often each text occurs, up to any colon and folded as a label is."""
        return Counter(fold_label(chunk.data.partition(":")[0]) for chunk in self.index.chunks)

    def distance(self, element: Element) -> int:
        """Returns how many own texts an element stands after the heading. Before it, the number is negative."""
        start = self._texts_before[self.order[self.heading]] if self.heading else 0
        return self._texts_before[self.order[element]] - start

    def with_wrappers(self, element: Element) -> list[Element]:
        """Returns an element and those round it that add no text."""
        above = self.index.ancestors(element)[:4]
        return [element, *takewhile(lambda each: self.length[each] == self.length[element], above)]


class DetailPages:
    """The samples of one template."""

    def __init__(self, scopes: Scopes, recurring: frozenset[str]) -> None:
        self.scopes = scopes
        self.recurring = recurring
        indexes = [scopes.text_index(number) for number in scopes.scopes]
        headings = [{compact(each.text) for each in index.scope.page.root.select("h1")} for index in indexes]
        banners = set.intersection(*headings) if len(indexes) > 1 else set()  # Such as the site's name.
        self.each = [DetailPage(index, recurring, banners) for index in indexes]

    def __len__(self) -> int:
        return len(self.each)

    def page_of(self, element: Element | None) -> DetailPage | None:
        return next((page for page in self.each if element in page.order), None)

    def has_once(self, label: str) -> bool:
        """Tells whether no page repeats a label, as the records of a list would."""
        return all(page.labels[fold_label(label)] <= 1 for page in self.each)

    def read(self, node: Node, element: Element | None, role: str | None = None) -> FoundItem:
        """Returns an Item with its values. It is optional if a page lacks it."""
        read = self.scopes.read(node, range(len(self)))
        values = {number: tuple(each) for number, each in enumerate(read) if each}
        return FoundItem(replace(node, optional=len(values) < len(self)), values, element, (), role=role)

    def selectors(self, page: DetailPage, elements: Sequence[Element], role: str | None = None) -> Iterator[str]:
        """Yields the cheapest selectors for any of some elements. None goes by position, which other pages shift."""
        maker = Selectors(page.index, "status state" if role == "status" else role or "", elements[0].text)
        found = sorted((each for element in elements for each in maker.for_element(element)), key=lambda s: s.cost)
        return islice(dict.fromkeys(each.css for each in found if not POSITION.search(each.css)), _TRIED_SELECTORS)

    def locate(
        self,
        page: DetailPage,
        element: Element,
        is_right: Callable[[DetailPage, Element], bool],
        role: str | None = None,
        exactly: bool = False,
    ) -> FoundItem | None:
        """Returns the Item that finds an element, and on the most other pages one that `is_right`.

        Unless it must be found `exactly`, an element round it with the same text will do.
        """
        same = [element] if exactly else page.with_wrappers(element)
        best, best_score = None, (0, False)
        for css in self.selectors(page, same, role):
            found = page.page.root.select(css)
            if not found or found[0] not in same:
                continue
            matches = ((other, other.page.root.select_one(css)) for other in self.each if other is not page)
            right = 1 + sum(match in other.order and is_right(other, match) for other, match in matches if match)
            # On a page that lacks the element, a selector with further matches would give one of those.
            score = right, len({compact(each.text) for each in found}) == 1
            if score > best_score:
                best, best_score = css, score
            if score == (len(self), True):
                break
        if best_score[0] < min(2, len(self)):
            return None
        return self.read(Node("Item", "", (ByPath(css=best),)), element, role)
