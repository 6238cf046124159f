"""Reads a list's pager, to tell whether the page offers a further one."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import urlsplit

from turbohtml import Element, Node, Text

from wiccap_scrapy.page.looks import Look, own_look
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.page_numbers import is_same_list, page_number_in, steps_between
from wiccap_scrapy.page.pager_ownership import PAGER_NAME, WIDGET_NAME, holders_of, in_own_pager, is_named, looks_of
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.page.urls import is_hash_route
from wiccap_scrapy.patterns import lazy_pattern
from wiccap_scrapy.phrases import clipped

_NEXT_WORDS = (
    "next|older|more|weiter|nächste|suivante?|siguiente|próxim[ao]|seguinte|successiv[ao]|avanti|volgende|nästa|neste"
    "|næste|seuraava|następna|dalej|další|következő|sonraki|далее|дальше|впер[её]д|следующая|下一[页頁]|次へ|次のページ|다음"
    "|التالي|הבא"
)
_PAGE_WORDS = "pages?|results?|posts|entries|items|matches|hits|seite|p[aá]gina|sida|strona|страница"
_SAYS_NEXT = lazy_pattern(
    rf"\W*(?:go to (?:the )?|show |load |(?:page|p[aá]gina) )?(?:{_NEXT_WORDS})(?: (?:\d+|{_PAGE_WORDS}))*\W*",
    re.IGNORECASE,
)
_NAMES_PAGES = lazy_pattern(_PAGE_WORDS, re.IGNORECASE)
_PAGE_CAPTION = lazy_pattern(r"\W?(?:(?:go to )?(?:page|seite|p[aá]gina) ?)?(\d{1,6})\W?", re.IGNORECASE)
_ARROW = lazy_pattern(r"[>›→❯▶⟩]|(»|>>)")

_NEXT_NAME = re.compile("(?<!^__)next", re.IGNORECASE)  # Next.js puts the whole page in #__next.
_OTHER_THING = re.compile(r"(?:post|article|chapter|story|product)[-_]*(?:nav|pagin|pager)|next[-_]?(?:post|art)", re.I)
DISABLED = "[disabled], [aria-disabled=true], [class*=disabled i]:not([class*='disabled:'])"
_LINKS = "a[href], link[href][rel~=next], button[class*=next i], button[aria-label*=next i]"
_CLASSED_NEXT = "a.next, a[class*='-next'], a[class*=_next], a[class*='next-'], .next > a, [class$='-next'] > a"
_HINT = lazy_pattern(f"{_NEXT_WORDS}|pag|seite")
_LAST_NUMBER = lazy_pattern(r"(?<!id=)(?<![\d.])(\d+)(?=(?:/|\.\w+)?$)")
_NUMBER_BEFORE = lazy_pattern(r"(?<![\d.,])(\d+)\W*$")
_MAY_PAGE = lazy_pattern(r"(?:[pP]ag[a-zA-Z_]*|seite|offset|start|skip|[/?&]p[gn]?)(?:%5D)?[=/_-]?\d")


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
    found = [(link, offer) for link, offer in found if link.tag != "link" and not is_switched_off(link)]
    if found and (near is None or area in holders_of(records)):
        found = in_own_pager(found, records)
    offers = [offer for _, offer in found] + offers
    return sorted(offers, key=lambda offer: page_number_in(offer.url) or 0)


def next_links(page: Page, number: int) -> list[Element]:
    """Returns the links to the page after this one, which is page `number` of its list, with the surest first."""
    classed = set(page.root.select(_CLASSED_NEXT))
    links = [link for link in page.root.select("a[href], link[href][rel~=next]") if link in classed or _may_page(link)]
    links = [link for link in links if not is_switched_off(link) and not is_named(link, WIDGET_NAME, 3)]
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
    onward = [link for link in links if link in classed or points_next(link, text_of(link.children))]
    # Of two arrows, the double one leads to the last page.
    onward.sort(key=lambda link: (link not in offered, link.tag == "link", text_of(link.children) in ("»", ">>")))
    return [
        link for link in onward if _leads_away(page, link) and (link in offered or not is_named(link, _OTHER_THING, 3))
    ]


def _says_next(link: Element) -> bool:
    """Whether a link's text, label or image says "next", in any common language."""
    return any(
        _SAYS_NEXT.fullmatch(text) and not re.fullmatch(r"\W*(?:show |load )?more\W*", text, re.I)
        for text in captions_of(link)
    )


def current_page(link: Element, number: int) -> Element | None:
    """Returns the element before a link if it shows `number`, and is set apart as the current page."""
    for node in (link, link.parent):
        if isinstance(node, Element):
            before = next((each for each in node.previous_siblings if isinstance(each, Element)), node)
            if looks_of(before) != looks_of(node) and text_of(before.children) == str(number):
                return before
    return None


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
    caption = clipped(next(captions_of(link), "next"), 60)
    href = (link.attr("href") or "#").strip()
    shown = _PAGE_CAPTION.fullmatch(caption)
    is_next = _follows_current(link, number) if shown and int(shown[1]) == number + 1 else points_next(link, caption)
    if href.lower().startswith(("#", "javascript:")):
        is_offer = is_next and (
            _script_leads_on(page, href) or ((shown or link.tag == "button") and _is_in_pager(link))
        )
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


def _script_leads_on(page: Page, href: str) -> bool:
    """Whether an address for a script names another page. A last page often keeps its Next, with a bare "#"."""
    return "PostBack" in href or (page.is_rendered and is_hash_route("", href) and not page.url.endswith(href))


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
    caption = next(captions_of(link), "")
    if _PAGE_CAPTION.fullmatch(caption) or (_says_next(link) and _NAMES_PAGES.search(caption)):
        return True
    if not (_says_next(link) or len(caption) < 3) or is_named(link, _OTHER_THING, 3):
        return False
    ends_in_next_number = str(number + 1) in _LAST_NUMBER.findall(url)
    has_other_query = urlsplit(url).path == urlsplit(here).path and steps_between(here, url) is None
    return ends_in_next_number or has_other_query or _is_in_pager(link)


def captions_of(link: Element) -> Iterator[str]:
    if text := text_of(link.children):
        yield text
    alts = (image.attr("alt") for image in link.select("img"))
    yield from (collapse(text) for text in (link.attr("aria-label"), link.attr("title"), *alts) if text)


def points_next(link: Element, caption: str) -> bool:
    if "next" in (link.attr("rel") or "").lower().split() or _ARROW.fullmatch(caption) or _says_next(link):
        return True
    return not link.text.strip() and is_named(link, _NEXT_NAME, 2)


def _follows_current(link: Element, number: int) -> bool:
    before = link.previous_sibling
    if isinstance(before, Text) and str(number) in _NUMBER_BEFORE.findall(before.data):
        return True
    return current_page(link, number) is not None or _is_in_pager(link)


def _is_in_pager(link: Element) -> bool:
    return is_named(link, PAGER_NAME, 4)


def is_switched_off(link: Element) -> bool:
    near = (each for each in (link, link.parent) if isinstance(each, Element))
    return any(each.matches(DISABLED) or Look.HIDDEN in own_look(each) for each in near)
