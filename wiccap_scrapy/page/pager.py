"""Reads a list's pager, to tell whether the page offers a further one."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from turbohtml import Element, Node, Text

from wiccap_scrapy.page.looks import UNSHOWN, Look, own_look
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.page_numbers import is_same_list, page_number_in, steps_between
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.phrases import clipped

_NEXT_WORDS = (
    "next|older|more|weiter|nächste|suivante?|siguiente|próxim[ao]|seguinte|successiv[ao]|avanti|volgende|nästa|neste"
    "|næste|seuraava|następna|dalej|další|következő|sonraki|далее|дальше|впер[её]д|следующая|下一[页頁]|次へ|次のページ|다음"
    "|التالي|הבא"
)
_PAGE_WORDS = "pages?|results?|posts|entries|items|matches|hits|seite|p[aá]gina|sida|strona|страница"
_SAYS_NEXT = re.compile(
    rf"\W*(?:go to (?:the )?|show |load |(?:page|p[aá]gina) )?(?:{_NEXT_WORDS})(?: (?:\d+|{_PAGE_WORDS}))*\W*",
    re.IGNORECASE,
)
_NAMES_PAGES = re.compile(_PAGE_WORDS, re.IGNORECASE)
_PAGE_CAPTION = re.compile(r"\W?(?:(?:go to )?(?:page|seite|p[aá]gina) ?)?(\d{1,6})\W?", re.IGNORECASE)
_ARROW = re.compile(r"[>›→❯▶⟩]|(»|>>)")

_NEXT_NAME = re.compile("(?<!^__)next", re.IGNORECASE)  # Next.js puts the whole page in #__next.
_PAGER = re.compile(r"pagina|paging|pager|page-?(?:num|nav|link)", re.IGNORECASE)
_OTHER_THING = re.compile(r"(?:post|article|chapter|story|product)[-_]*(?:nav|pagin|pager)|next[-_]?(?:post|art)", re.I)
_WIDGET = re.compile(r"carousel|slider|slideshow|swiper|slick|splide|lightbox|datepicker|\bowl-", re.IGNORECASE)
_DISABLED = "[disabled], [aria-disabled=true], [class*=disabled i]:not([class*='disabled:'])"
_LINKS = "a[href], link[href][rel~=next], button[class*=next i], button[aria-label*=next i]"
_CLASSED_NEXT = "a.next, a[class*='-next'], a[class*=_next], a[class*='next-'], .next > a, [class$='-next'] > a"
_HEADINGS = frozenset({"h1", "h2", "h3", "h4"})
_HINT = re.compile(f"{_NEXT_WORDS}|pag|seite")
_MAY_PAGE = re.compile(r"(?:[pP]ag[a-zA-Z_]*|seite|offset|start|skip|[/?&]p[gn]?)(?:%5D)?[=/_-]?\d")
_MOST_WALKED = 2000

_MORE_FLAG = re.compile(r"has_?(?:more|next)\w*|more(?:_?(?:results|available))?", re.IGNORECASE)
_LAST_FLAG = re.compile(r"(?:is_?)?last(?:_?page)?", re.IGNORECASE)
_NEXT_KEY = re.compile(r"(?:@odata\.)?next_?(?:page|cursor)?_?(?:url|link|token)?", re.IGNORECASE)
_PAGE_KEY = re.compile(r"(?:current_?)?page(?:_?number)?", re.IGNORECASE)
_PAGES_KEY = re.compile(r"(?:total|num|nb)?_?pages|page_?count|last_?page", re.IGNORECASE)


class Firmness(IntEnum):
    """How far an offer can be believed."""

    NEXT = 1  # Some sites show a next link without knowing whether there is more.
    COUNTED = 2  # The site names a further page by its number, so it has counted its rows.


class Offer(NamedTuple):
    """A link to a further page or, in JSON, a field that speaks of one."""

    firmness: Firmness
    caption: str
    url: str = ""

    def __str__(self) -> str:
        return f'"{self.caption}" ({self.url})' if self.url else self.caption


def offers_in_html(page: Page, records: Sequence[Element], number: int, near: Element | None = None) -> list[Offer]:
    """Returns the links by which this list's pager leads further, with the likeliest next page first.

    `records` are the elements of the list's Records, if they are known. `number` counts the list's pages from 1.
    With a link of the pager as `near`, only the links around it are read, which costs far less.
    """
    area = _links_around(near) if near else page.root
    candidates = ((link, _offer_of(page, link, number)) for link in area.select(_LINKS) if _may_page(link))
    found = [(link, offer) for link, offer in candidates if offer]
    in_body = {offer.url for link, offer in found if link.tag != "link"}
    offers = [offer for link, offer in found if link.tag == "link" and offer.url not in in_body]
    found = [(link, offer) for link, offer in found if link.tag != "link" and not _is_switched_off(link)]
    if found and (near is None or area in _holders(records)):
        found = _in_own_pager(found, records)
    offers = [offer for _, offer in found] + offers
    return sorted(offers, key=lambda offer: page_number_in(offer.url) or 0)


def next_links(page: Page, number: int) -> list[Element]:
    """Returns the links to the page after this one, which is page `number` of its list, with the surest first."""
    classed = set(page.root.select(_CLASSED_NEXT))
    links = [link for link in page.root.select("a[href], link[href][rel~=next]") if link in classed or _may_page(link)]
    links = [link for link in links if not _is_switched_off(link) and not _is_named(link, _WIDGET, 3)]
    offered = {link: offer.url for link in links if (offer := _offer_of(page, link, number))}
    onward = _onward_links(page, links, classed, offered)
    nearest = sorted(filter(offered.get, offered), key=lambda link: page_number_in(offered[link]) or 0)
    if onward and (onward[0] in offered or not nearest):
        best = onward[0]
    elif nearest:
        best = nearest[0]
    else:
        return []
    twins = (link for link in (*onward, *offered) if link.attr("href") == best.attr("href"))
    return list(dict.fromkeys([best, *twins]))


def _onward_links(
    page: Page, links: list[Element], classed: set[Element], offered: dict[Element, str]
) -> list[Element]:
    """Returns the links that say "next" and lead to another page of the list, with the surest first."""
    onward = [link for link in links if link in classed or _points_next(link, text_of(link.children))]
    # Of two arrows, the double one leads to the last page.
    onward.sort(key=lambda link: (link not in offered, link.tag == "link", text_of(link.children) in ("»", ">>")))
    return [
        link for link in onward if _leads_away(page, link) and (link in offered or not _is_named(link, _OTHER_THING, 3))
    ]


def offers_in_json(data: Any) -> list[Offer]:
    """Returns the field that says that there is more, if no field of its kind says otherwise."""
    flags, links, current, last = [], [], [], []
    for name, value in _fields(data):
        if isinstance(value, bool):
            if _MORE_FLAG.fullmatch(name) or _LAST_FLAG.fullmatch(name):
                flags.append((f"{name}: {str(value).lower()}", value != bool(_LAST_FLAG.fullmatch(name))))
        elif _NEXT_KEY.fullmatch(name):
            links.append((f"a value in {name}", bool(value) and value not in ("0", "-1", -1)))
        elif isinstance(value, int) and _PAGE_KEY.fullmatch(name):
            current.append(value)
        elif isinstance(value, int) and _PAGES_KEY.fullmatch(name):
            last.append(value)
    if len(current) == len(last) == 1 and all(says_more for _, says_more in flags + links):
        # One page short of the count may be the last, where pages count from 0.
        if current[0] + 1 < last[0]:
            return [Offer(Firmness.COUNTED, f"page {current[0]} of {last[0]}")]
        if current[0] >= last[0]:
            return []
    signs = flags or links
    return [Offer(Firmness.NEXT, signs[0][0])] if signs and all(says_more for _, says_more in signs) else []


def _says_next(link: Element) -> bool:
    """Whether a link's text, label or image says "next", in any common language."""
    return any(
        _SAYS_NEXT.fullmatch(text) and not re.fullmatch(r"\W*(?:show |load )?more\W*", text, re.I)
        for text in _captions(link)
    )


def current_page(link: Element, number: int) -> Element | None:
    """Returns the element before a link if it shows `number`, and is set apart as the current page."""
    for node in (link, link.parent):
        if isinstance(node, Element):
            before = next((each for each in node.previous_siblings if isinstance(each, Element)), node)
            if _looks(before) != _looks(node) and text_of(before.children) == str(number):
                return before
    return None


def _looks(element: Element) -> tuple[str | None, ...]:
    return element.tag, element.attr("class"), element.attr("aria-current")


def _links_around(link: Element) -> Node:
    """Returns the nearest element that holds this link and others."""
    return next((each for each in link.ancestors if len(each.select("a")) > 1), link.parent or link)


def _may_page(link: Element) -> bool:
    """The cheap test, which most of a page's links fail."""
    href, text = link.attr("href") or "", link.text.strip()
    if not text:
        return (
            link.tag != "a"
            or bool(_HINT.search(link.html[:600].lower()))
            or link.closest("[class*=next i]") is not None
        )
    if len(text) < 3 or text.isdecimal() or _MAY_PAGE.search(href) or link.attr("rel") == "next":
        return True
    return bool(_HINT.search(text[:200].lower()))


def _offer_of(page: Page, link: Element, number: int) -> Offer | None:
    caption = clipped(next(_captions(link), "next"), 60)
    href = (link.attr("href") or "#").strip()
    shown = _PAGE_CAPTION.fullmatch(caption)
    is_next = _follows_current(link, number) if shown and int(shown[1]) == number + 1 else _points_next(link, caption)
    if href.lower().startswith(("#", "javascript:")):
        # A last page often keeps its Next, with "#" for an address.
        is_offer = is_next and ("PostBack" in href or ((shown or link.tag == "button") and _is_in_pager(link)))
        return Offer(Firmness.NEXT, f'"{caption}", which runs a script') if is_offer else None
    if not (is_next or _MAY_PAGE.search(href)) or _is_post_number(link, href, caption):
        return None
    try:
        url = page.absolute(href).partition("#")[0]
        if url == page.url.partition("#")[0] or _host(url) != _host(page.url):
            return None
    except ValueError:
        return None
    if not _has_later_number(page.url, url, number, is_next) and not (
        is_next and _is_page_turn(page.url, url, link, number)
    ):
        return None
    return Offer(Firmness.COUNTED if shown else Firmness.NEXT, caption, url)


def _is_post_number(link: Element, href: str, caption: str) -> bool:
    """Whether the link is a title with an address such as ?p=25, by which WordPress names a post."""
    is_title = re.search(r"[^\W\d]{3}", caption) and not re.search(rf"\b(?:{_NEXT_WORDS}|page|last)\b", caption, re.I)
    return bool(is_title and re.search(r"[?&]p=\d", href)) and not (link.attr("rel") == "next" or _is_in_pager(link))


def _leads_away(page: Page, link: Element) -> bool:
    href = (link.attr("href") or "#").strip()
    if href.lower().startswith(("#", "javascript:", "mailto:")):
        return "PostBack" in href
    try:
        return page.absolute(href).partition("#")[0] != page.url.partition("#")[0]
    except ValueError:
        return False


def _host(url: str) -> str:
    return urlsplit(url).netloc.removeprefix("www.")


def _has_later_number(here: str, url: str, number: int, is_next: bool) -> bool:
    """Whether the address calls itself a later page of this list."""
    target, current = page_number_in(url), page_number_in(here)
    if target is None:
        return False
    if is_same_list(here, url) or (is_next and urlsplit(url).path == urlsplit(here).path):
        return target > current if current is not None else is_next or target > number
    return is_next and target == (current or number) + 1


def _is_page_turn(here: str, url: str, link: Element, number: int) -> bool:
    """Whether a link that points on leads to the list's next page, and not to the next article or chapter."""
    if link.tag == "link" or (page_number_in(url) is not None and page_number_in(here) is not None):
        return False
    caption = next(_captions(link), "")
    if _PAGE_CAPTION.fullmatch(caption) or (_says_next(link) and _NAMES_PAGES.search(caption)):
        return True
    if not (_says_next(link) or len(caption) < 3) or _is_named(link, _OTHER_THING, 3):
        return False
    ends_in_next_number = re.search(rf"(?<!id=)(?<![\d.]){number + 1}(?:/|\.\w+)?$", url)
    has_other_query = urlsplit(url).path == urlsplit(here).path and steps_between(here, url) is None
    return bool(ends_in_next_number) or has_other_query or _is_in_pager(link)


def _captions(link: Element) -> Iterator[str]:
    if text := text_of(link.children):
        yield text
    alts = (image.attr("alt") for image in link.select("img"))
    yield from (collapse(text) for text in (link.attr("aria-label"), link.attr("title"), *alts) if text)


def _points_next(link: Element, caption: str) -> bool:
    if "next" in (link.attr("rel") or "").lower().split() or _ARROW.fullmatch(caption) or _says_next(link):
        return True
    return not link.text.strip() and _is_named(link, _NEXT_NAME, 2)


def _follows_current(link: Element, number: int) -> bool:
    before = link.previous_sibling
    if isinstance(before, Text) and re.search(rf"(?<![\d.,]){number}\W*$", before.data):
        return True
    return current_page(link, number) is not None or _is_in_pager(link)


def _is_named(element: Element, name: re.Pattern[str], levels: int) -> bool:
    """Whether the element, or one of the nearest around it, has such a class, id or label."""
    around = (each for each in islice((element, *element.ancestors), levels) if isinstance(each, Element))
    names = (
        each.attr(attribute) or ""
        for each in around
        if each.tag != "body"
        for attribute in ("class", "id", "aria-label")
    )
    return any(map(name.search, names))


def _is_in_pager(link: Element) -> bool:
    return _is_named(link, _PAGER, 4)


def _is_switched_off(link: Element) -> bool:
    near = (each for each in (link, link.parent) if isinstance(each, Element))
    return any(each.matches(_DISABLED) or Look.HIDDEN in own_look(each) for each in near)


def _holders(records: Sequence[Element]) -> set[Node]:
    return {*records[0].ancestors, *records[-1].ancestors} if records else set()


def _in_own_pager(found: list[tuple[Element, Offer]], records: Sequence[Element]) -> list[tuple[Element, Offer]]:
    """Returns the offers whose links are in the pager of these Records."""
    taken = {*records, *_holders(records)}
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
    holders = _holders(records)
    apart = [
        each
        for each in takewhile(lambda node: node not in holders, (pager, *pager.ancestors))
        if isinstance(each, Element)
    ]
    if any(each in own or each.tag == "aside" or _is_named(each, _WIDGET, 1) for each in apart):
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
        if element.tag in _HEADINGS and not (own_look(element) & UNSHOWN or _PAGER.search(element.text)):
            return True
        is_row = element.tag in ("li", "tr", "article") or (element.tag == "div" and element.attr("class"))
        if is_row and element not in around and re.search(r"[^\W\d]{3}", element.text):
            if (kind := (element.parent, *_looks(element))) in rows:
                return True
            rows.add(kind)
    return False


def _fields(data: Any, depth: int = 5) -> Iterator[tuple[str, Any]]:
    """Yields the fields outside all arrays, as those inside are a Record's own."""
    if isinstance(data, dict) and depth:
        for name, value in data.items():
            yield name, value
            yield from _fields(value, depth - 1)
