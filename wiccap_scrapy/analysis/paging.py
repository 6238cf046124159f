"""Finds a path to a list's next page, and checks it on the pages that it leads to."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.label_xpaths import xpath_string
from wiccap_scrapy.analysis.selectors import Selectors, css_string
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.engine.links import LinkPlan
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.page_numbers import page_number_in
from wiccap_scrapy.page.pager import current_page, next_links
from wiccap_scrapy.page.scopes import WholePage, Within
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.rule.model import ByPath, Link, Next

_CHECKED_PAGES = 3  # The second is the first with a link back, and on the third that no longer leads to the start.
_TRIED_LINKS = 4
_ONWARD = re.compile(r"next(?!js)|older|right|forward", re.IGNORECASE)
_NAMING_ATTRIBUTES = ("class", "id", "data-testid", "data-test", "data-icon")


class _Stop(NamedTuple):
    """A page of the list, and its links to the page after it."""

    text: TextIndex
    links: Sequence[Element]

    @property
    def page(self) -> Page:
        return self.text.scope.page

    @property
    def onward(self) -> set[str | None]:
        return {Within(self.page, link).address(False) for link in self.links}


def find_next(index: TextIndex, source: PageSource | None = None) -> Next | None:
    """Return the paging of the page's list, if it has one.

    With a `source`, the next two pages are fetched, and the path must lead onward on those too.
    """
    page = index.scope.page
    links = next_links(page, page_number_in(page.url) or 1)
    path = _lasting_path(_Stop(index, links), source) if links else None
    return Next(Link(locators=(path,))) if path else None


def path_to_next(index: TextIndex, link: Element, source: PageSource | None = None) -> ByPath | None:
    """Return a path to this link that will also find it, or nothing, on later pages."""
    return _lasting_path(_Stop(index, [link]), source)


def paths_by_words(index: TextIndex, link: Element) -> list[ByPath]:
    """Return a path to the link by its own words, for one that no known word or mark says is a next link."""
    paths = (ByPath(xpath=f"//a[{test}]") for test in _text_tests(link))
    own = {Within(index.scope.page, link).address(False)}
    found = ((path, compile_locators([path]).find(index.scope, True)) for path in paths)
    return [path for path, matches in found if {match.address(False) for match in matches} == own][:1]


def _lasting_path(first: _Stop, source: PageSource | None) -> ByPath | None:
    stops = [first]
    while source and len(stops) < _CHECKED_PAGES and (stop := _stop_after(stops, source)):
        stops.append(stop)
    for propose in (_by_meaning, _by_number, _by_place):
        for stop in stops:
            for link in stop.links[:_TRIED_LINKS]:
                for path in propose(stop.text, link):
                    if all(_leads_on(path, stops[: count + 1]) for count in range(len(stops))):
                        return path
    return None


def _stop_after(stops: Sequence[_Stop], source: PageSource) -> _Stop | None:
    last = stops[-1]
    if not last.links:
        return None
    own_address = LinkPlan(Link(locators=(ByPath(css=":scope"),)), {})
    fetches = own_address.fetches(Within(last.page, last.links[0]), False, lambda _warning: None)
    # A form is not sent only to check a selector.
    for page in source.fetch([each for each in fetches if isinstance(each, Fetch) and each.body is None]):
        if isinstance(page, Page) and page.kind == "html" and all(page.url != stop.page.url for stop in stops):
            number = (page_number_in(stops[0].page.url) or 1) + len(stops)
            return _Stop(TextIndex(WholePage(page)), next_links(page, number))
    return None


def _leads_on(path: ByPath, stops: Sequence[_Stop]) -> bool:
    """Tell whether, on the last of these pages, the path finds only the next page, and never an earlier one."""
    *earlier, last = stops
    found = {match.address(False) for match in compile_locators([path]).find(last.text.scope, True)}
    if last.links:
        return bool(found) and found <= last.onward
    back = {stop.page.url for stop in earlier}.union(*(stop.onward for stop in earlier[:-1]))
    number = page_number_in(last.page.url) or 0
    return not any(url in back or (page_number_in(url) or number) < number for url in filter(None, found))


def _by_meaning(index: TextIndex, link: Element) -> Iterator[ByPath]:
    """Yield paths that go by what sets the link apart from a link back: its names, its label or its words."""
    yield ByPath(css=f"{link.tag}[rel~=next]")
    yield from (ByPath(css=css) for css in _onward_names(link))
    for wrapper in _wrappers(link):
        yield from (ByPath(css=f"{css} a") for css in _onward_names(wrapper))
    if _number_of(link) is not None:
        return
    marks = [*_labels(link)]
    for inner in link.select("*")[:4]:
        marks += [f"a:has({css})" for css in (*_labels(inner), *_onward_names(inner))]
    yield from (ByPath(css=css) for css in marks)
    tests = list(_text_tests(link))
    yield from (ByPath(xpath=f"//a[{test}]") for test in tests)
    # A carousel, or another list, may have a link with the same words.
    for around in _pagers(index, link):
        yield from (ByPath(css=f"{around} {css}") for css in marks)
        if tests and not re.search(r"\d", text := text_of(link.children)):
            yield ByPath(css=f"{around} a:contains({css_string(text)})")


def _by_number(index: TextIndex, link: Element) -> Iterator[ByPath]:
    """Yield paths to the number that follows the current page's."""
    number = _number_of(link)
    if number is not None and (current := current_page(link, number - 1)):
        step = "a" if current.parent == link.parent else "* > a"
        marks = [each.css for each in Selectors(index, "current").for_element(current)]
        if current.attr("aria-current"):
            marks.insert(0, "[aria-current]:not([aria-current=false])")
        elif current.select_one("[aria-current]"):
            marks.insert(0, f"{current.tag}:has(> [aria-current=page])")
        plain = [css for css in marks[1:] if not re.search(r"[:+]|href", css)]
        step += _only_numbered(link, number)
        yield from (ByPath(css=f"{css} + {step}") for css in (*marks[:1], *plain[:20]) if "-of-type" not in css)


def _only_numbered(link: Element, number: int) -> str:
    """Return a selector's ending that keeps the last page off a link after the numbers, such as "Show all"."""
    later = (node for node in [link, *_wrappers(link)][-1].next_siblings if isinstance(node, Element))
    others = [each for node in later for each in (node, *node.select("a")) if each.tag == "a"]
    stem = re.search(rf"[^\W\d]+[=/_-]?(?={number}\D*$)", link.attr("href") or "")
    if stem and any(stem[0] not in (each.attr("href") or "") and _number_of(each) is None for each in others):
        return f"[href*={css_string(stem[0])}]"
    return ""


def _by_place(index: TextIndex, link: Element) -> Iterator[ByPath]:
    """Yield paths for a bare arrow, which only its distance from the pager's end tells from the arrow back."""
    if _number_of(link) is None:
        line = [link, *_wrappers(link)]
        after = sum(isinstance(node, Element) for node in line[-1].next_siblings)
        place = f":nth-last-child({after + 1})" if after else ":last-child"
        steps = f"{line[-1].tag}{place}" + (" a" if line[1:] else "")
        for around in _pagers(index, link):
            yield from (ByPath(css=f"{around}{joint}{steps}") for joint in (" > ", " "))


def _number_of(link: Element) -> int | None:
    shown = re.fullmatch(r"\W?(?:page )?(\d{1,6})\W?", text_of(link.children), re.IGNORECASE)
    return int(shown[1]) if shown else None


def _wrappers(link: Element) -> list[Element]:
    """Return the nearest elements around the link that hold nothing else."""
    around = (each for each in islice(link.ancestors, 2) if isinstance(each, Element) and each.tag != "body")
    return list(takewhile(lambda each: len(each.select(":scope > *")) == 1, around))


def _onward_names(element: Element) -> Iterator[str]:
    tag = escape_identifier(element.tag)
    for attribute in _NAMING_ATTRIBUTES:
        for name in (element.attr(attribute) or "").split():
            if not (word := _ONWARD.search(name)) or name == "__next":
                continue
            if re.search(r"\d|__\w{5}$", name):
                yield f"{tag}[{attribute}*={word[0]}]"
            elif attribute == "class":
                yield f"{tag}.{escape_identifier(name)}"
            else:
                yield f"{tag}[{attribute}={css_string(name)}]"


def _labels(element: Element) -> Iterator[str]:
    """Yield selectors for the element's labels, as far as their first number, which changes from page to page."""
    for name in ("aria-label", "title", "alt"):
        said = collapse(element.attr(name) or "")
        words = re.split(r"\d", said)[0].rstrip()
        if words:
            yield f"{escape_identifier(element.tag)}[{name}{'=' if words == said else '^='}{css_string(words)}]"


def _text_tests(link: Element) -> Iterator[str]:
    text = re.sub(r"[ \t\r\n]+", " ", link.text).strip(" ")
    words = re.split(r"\d", text)[0].strip(" ")
    if words and (quoted := xpath_string(words)):
        yield f"normalize-space()={quoted}"
        yield f"starts-with(normalize-space(), {quoted})"


def _pagers(index: TextIndex, link: Element) -> Iterator[str]:
    """Yield selectors for the elements close around the link."""
    selectors = Selectors(index, "pagination")
    for around in index.ancestors(link)[:3]:
        if around.tag not in ("body", "html"):
            yield from (each.css for each in selectors.for_element(around)[:3] if "href" not in each.css)
