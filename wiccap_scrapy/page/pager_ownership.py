"""Tells a list's own pager from that of another list, a carousel or one of its Records."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import TypeVar

from turbohtml import Element, Node

from wiccap_scrapy.page.looks import UNSHOWN, own_look

PAGER_NAME = re.compile(r"pagina|paging|pager|page-?(?:num|nav|link)", re.IGNORECASE)
WIDGET_NAME = re.compile(r"carousel|slider|slideshow|swiper|slick|splide|lightbox|datepicker|\bowl-", re.IGNORECASE)
_HEADINGS = frozenset({"h1", "h2", "h3", "h4"})
_MOST_WALKED = 2000
_T = TypeVar("_T")


def looks_of(element: Element) -> tuple[str | None, ...]:
    return element.tag, element.attr("class"), element.attr("aria-current")


def is_named(element: Element, name: re.Pattern[str], levels: int) -> bool:
    """Whether the element, or one of the nearest around it, has such a class, id or label."""
    around = (each for each in islice((element, *element.ancestors), levels) if isinstance(each, Element))
    names = (
        each.attr(attribute) or ""
        for each in around
        if each.tag != "body"
        for attribute in ("class", "id", "aria-label")
    )
    return any(map(name.search, names))


def holders_of(records: Sequence[Element]) -> set[Node]:
    return {*records[0].ancestors, *records[-1].ancestors} if records else set()


def in_own_pager(found: list[tuple[Element, _T]], records: Sequence[Element]) -> list[tuple[Element, _T]]:
    """Returns the offers whose links are in the pager of these Records."""
    taken = {*records, *holders_of(records)}
    boxes = {link: _box_of(link, taken) for link, _ in found}
    own = {box for box in set(boxes.values()) if _belongs_to(box, records)}
    return [(link, offer) for link, offer in found if boxes[link] in own]


def _box_of(link: Element, taken: set[Node]) -> Element:
    """Returns the largest element around a link that holds no more than a pager does."""
    box = link
    for outer in islice(link.ancestors, 3):
        if not isinstance(outer, Element) or outer.tag == "body" or outer in taken or not _is_bare(outer):
            break
        box = outer
    return box


def _is_bare(element: Element) -> bool:
    """Whether it has only numbers, signs and the few words of a pager."""
    words = re.findall(r"[^\W\d]{2,}", " ".join(islice(element.stripped_strings, 60)))
    return len(words) <= 12 and not element.select_one("h1, h2, h3, h4, article, table, ul ul, ul ~ * ul, ul ~ ul")


def _belongs_to(pager: Element, records: Sequence[Element]) -> bool:
    """Whether a pager is that of these Records, and not of one of them, of a carousel or of another list."""
    own = set(records)
    holders = holders_of(records)
    apart = [
        each
        for each in takewhile(lambda node: node not in holders, (pager, *pager.ancestors))
        if isinstance(each, Element)
    ]
    if any(each in own or each.tag == "aside" or is_named(each, WIDGET_NAME, 1) for each in apart):
        return False
    if not records:
        return True
    # The nodes from the last Record to the pager or, if the pager comes first, from it to the first Record.
    for start, end in ((records[-1], pager), (pager, records[0])):
        walked = list(islice(_elements_between(start, end), _MOST_WALKED))
        if walked[-1:] != [None]:
            between = [each for each in walked if each]
            return len(walked) < _MOST_WALKED and not _has_another_list(between, holders | set(apart))
    return False


def _elements_between(start: Element, end: Element) -> Iterator[Element | None]:
    """Yields the elements from the end of one to the start of the other, and then None if that never came."""
    for outer in (start, *start.ancestors):
        for sibling in outer.next_siblings:
            if isinstance(sibling, Element):
                for element in chain([sibling], sibling.iter_elements()):
                    if element == end:
                        return
                    yield element
    yield None


def _has_another_list(between: list[Element], around: set[Node]) -> bool:
    """Whether a heading, or two like rows with text, stand among these elements."""
    rows = set()
    for element in between:
        if element.tag in _HEADINGS and not (own_look(element) & UNSHOWN or PAGER_NAME.search(element.text)):
            return True
        is_row = element.tag in ("li", "tr", "article") or (element.tag == "div" and element.attr("class"))
        if is_row and element not in around and re.search(r"[^\W\d]{3}", element.text):
            if (kind := (element.parent, *looks_of(element))) in rows:
                return True
            rows.add(kind)
    return False
