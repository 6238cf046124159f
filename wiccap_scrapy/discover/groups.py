"""Groups of similar links: those that one place in a template puts on its pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from turbohtml import Element, Text

from wiccap_scrapy.analysis.labels import column_header
from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.discover.sample import SiteSample, distinct_pages, page_key
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import text_of

FOOTER = "footer:not(article footer), [role=contentinfo], #footer, .footer"
MENU = "nav, aside, body > header, [role=navigation], [role=banner], #sidebar, .sidebar, .menu, .navbar"
_HEADINGS = "h1, h2, h3, h4"
_MAIN = "main, [role=main]"
_PAGER_TEXT = re.compile(r"\W*(\d{1,3}|(next|prev|previous|first|last|older|newer)( \w+)?|page \d+)?\W*", re.I)


class GroupKey(NamedTuple):
    tags: object  # From the link up to the root, with the link's own class and its table column.
    place: object  # Which of those is the record, and the classes above it.


class Entry(NamedTuple):
    page: Page
    anchor: Element
    url: str
    record: Element  # What the page shows for this link, such as a row or a card.


@dataclass
class LinkGroup:
    key: GroupKey
    entries: list[Entry]

    @cached_property
    def urls(self) -> list[str]:
        return distinct_pages(entry.url for entry in self.entries)

    @cached_property
    def page_keys(self) -> frozenset[str]:
        return frozenset(map(page_key, self.urls))

    @cached_property
    def pages(self) -> list[Page]:
        return list(dict.fromkeys(entry.page for entry in self.entries))

    @cached_property
    def records(self) -> set[Element]:
        return {entry.record for entry in self.entries}

    @cached_property
    def texts(self) -> list[str]:
        return [text_of(entry.anchor.children) for entry in self.entries]

    @property
    def is_pager(self) -> bool:
        is_marked = self.is_in("[class*=pagin], [class*=pager]:not(body)")
        numbered = all(text and _PAGER_TEXT.fullmatch(text) for text in self.texts)
        return numbered and (is_marked or all(len(record.text.strip()) < 16 for record in self.records))

    @property
    def is_prose(self) -> bool:
        """Whether the links stand in the middle of sentences. A "Read more" after each summary does not."""
        within = fmean(_words_before(entry.anchor) > 1 for entry in self.entries) > 0.5
        return within and (len(self.texts) < 2 or len(set(self.texts)) > 1)

    def prominence(self, sample: SiteSample, pages: Sequence[Page]) -> float:
        """Return the group's share of the pages, which counts for less in a menu."""
        share = self.share(sample, pages)
        return share / 4 if self.is_menu else share

    @property
    def is_menu(self) -> bool:
        """Whether the links are marked as navigation, or lie outside the part that the page marks as its content."""
        main = self.entries[0].page.root.select_one(_MAIN)
        return self.is_in(MENU) or (main is not None and main.select_one("a") is not None and not self.is_in(_MAIN))

    @property
    def naming(self) -> tuple[int, bool, bool, int]:
        """How well the links name their records. A title beats an owner, a picture, a number or a "Read more"."""
        is_heading = self.is_in(_HEADINGS) or self.entries[0].anchor.select_one(_HEADINGS) is not None
        return len(self.urls), not self.is_prose, is_heading, sum(len(text) for text in set(self.texts))

    def is_in(self, css: str) -> bool:
        return self.entries[0].anchor.closest(css) is not None

    def lies_in(self, other: "LinkGroup") -> bool:
        """Tell whether most of the records are inside those of the other group."""
        return fmean(not other.records.isdisjoint((e.record, *e.record.ancestors)) for e in self.entries) > 0.5

    def only(self, entries: Iterable[Entry]) -> "LinkGroup":
        return LinkGroup(self.key, list(entries))

    @cached_property
    def has_siblings(self) -> bool:
        """Whether a record goes on after its element, as a dt does in its dd."""
        tails = [_tail(record, self.records) for record in self.records]
        return len(tails) > 1 and fmean(any(len(node.text.strip()) > 3 for node in tail) for tail in tails) > 0.7

    def share(self, sample: SiteSample, pages: Sequence[Page]) -> float:
        """Return how much of the pages' own text the records hold, on average."""
        held: Counter[Page] = Counter()
        for page, record in {(entry.page, entry.record) for entry in self.entries}:
            for node in (record, *(_tail(record, self.records) if self.has_siblings else ())):
                texts = (each.data for each in (node, *node.descendants) if isinstance(each, Text))
                held[page] += _own_length(sample, map(compact, texts))
        return fmean(min(held[page] / max(_own_length(sample, sample.index(page).pieces), 1), 1) for page in pages)


def link_groups(sample: SiteSample, pages: Sequence[Page]) -> list[LinkGroup]:
    by_tags: dict[object, list[tuple[Page, list[Element], str]]] = defaultdict(list)
    for page in pages:
        for anchor in page.root.select("a[href]"):
            if (url := sample.target(page, anchor)) and not _follows_a_link_in_its_sentence(anchor):
                line = [anchor, *(above for above in anchor.ancestors if isinstance(above, Element))]
                tags = tuple(each.tag for each in line), _mark(anchor), _step_in_path(anchor), _column(anchor)
                by_tags[tags].append((page, line, url))
    return [group for tags, links in by_tags.items() for group in _split(tags, links)]


def by_prominence(
    sample: SiteSample, groups: Iterable[LinkGroup], pages: Sequence[Page]
) -> list[tuple[LinkGroup, float]]:
    """Return the groups, each with its prominence: the content's own before menus, and then from the largest down.

    Of the groups that share their records, only the one that best names them is kept.
    """
    kept: list[LinkGroup] = []
    for group in sorted(groups, key=lambda group: group.naming, reverse=True):
        if not any(group.records <= other.records for other in kept):
            kept.append(group)
    scored = [(group, group.prominence(sample, pages)) for group in kept]
    return sorted(scored, key=lambda pair: (pair[0].is_menu, -pair[1]))


def group_on(sample: SiteSample, pages: Sequence[Page], key: GroupKey) -> LinkGroup:
    """Return the links that these pages have in one place of the template. There may be none."""
    return next((group for group in link_groups(sample, pages) if group.key == key), LinkGroup(key, []))


def _split(tags: object, links: list[tuple[Page, list[Element], str]]) -> list[LinkGroup]:
    """Group links by what stands above their records. A record's own class, such as "lead" or "brief", is ignored."""
    below: dict[Element, set[str]] = defaultdict(set)
    for _, line, url in links:
        for element in line:
            below[element].add(url)
    marks = {element: _mark(element) for element in below if element.tag not in ("html", "body")}

    def place(line: list[Element], height: int) -> tuple[int, tuple[str, ...]]:
        return height, tuple(marks.get(element, "") for element in line[height + 1 :])

    heights = [sum(len(below[element]) == 1 for element in line) - 1 for _, line, _ in links]
    places = Counter(place(line, height) for (_, line, _), height in zip(links, heights, strict=True))
    listed = [each for each, _ in places.most_common(40) if each[1]]
    entries: dict[object, list[Entry]] = defaultdict(list)
    for (page, line, url), height in zip(links, heights, strict=True):
        # The only link of its page or row goes with the lists that other pages or rows have there.
        own = next((each for each in listed if each[0] <= height and place(line, each[0]) == each), place(line, 0))
        entries[own].append(Entry(page, line[0], url, line[own[0]]))
    return [LinkGroup(GroupKey(tags, own), members) for own, members in entries.items()]


def _column(anchor: Element) -> str:
    """Return the header of the link's column in a table of data, where each column leads to its own kind of page."""
    cell = anchor.closest("td")
    table = cell.closest("table") if cell else None
    has_headers = table is not None and table.select_one(":scope > * > tr:first-child > th + th") is not None
    return compact(column_header(cell) or "") if has_headers else ""


def _step_in_path(anchor: Element) -> int:
    """Return how many of the links just before this one lead to folders above it, as in "owner / repository"."""
    href = anchor.attr("href") or ""
    before = (node.attr("href") for node in _run_before(anchor) if isinstance(node, Element))
    return sum(href.startswith(f"{other.rstrip('/')}/") for other in before if other and other.strip("/"))


def _mark(element: Element) -> str:
    """Return what sets the element apart from others of its tag: its main class or its width, without numbers."""
    name = "".join(signature(element)[1:]) or element.attr("width") or ""
    return re.sub(r"\d+", "", name)


def _words_before(anchor: Element) -> int:
    return sum(len(re.findall(r"[^\W\d]{2,}", n.data)) for n in _run_before(anchor) if isinstance(n, Text))


def _run_before(anchor: Element) -> list[Element | Text]:
    run: list[Element | Text] = []
    for node in anchor.previous_siblings:
        if len(run) == 6 or (isinstance(node, Element) and node.tag in ("br", "hr", "p", "div")):
            break
        if isinstance(node, Element | Text):
            run.append(node)
    return run


def _follows_a_link_in_its_sentence(anchor: Element) -> bool:
    return _words_before(anchor) > 1 and any(isinstance(n, Element) and n.tag == "a" for n in _run_before(anchor))


def _tail(record: Element, records: set[Element]) -> list[Element | Text]:
    tail: list[Element | Text] = []
    for node in record.next_siblings:
        if node in records or len(tail) > 12 or (isinstance(node, Element) and node.tag == record.tag):
            break
        if isinstance(node, Element | Text):
            tail.append(node)
    return tail


def _own_length(sample: SiteSample, pieces: Iterable[str]) -> int:
    return sum(len(piece) for piece in pieces if not sample.is_template(piece))
