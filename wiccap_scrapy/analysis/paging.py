"""Finds the link to the next page of a list."""

import re
from collections.abc import Iterator

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.label_xpaths import xpath_string
from wiccap_scrapy.analysis.selectors import Selectors, css_string
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.page.pager import ARROW, current_page, says_next
from wiccap_scrapy.page.scopes import Within
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.rule.model import ByPath, Link, Next


def find_next(index: TextIndex) -> Next | None:
    """Return the paging for the link that is most likely to lead to the next page, if there is one."""
    links = index.tree.page.root.select("a[href], link[href][rel~=next]")
    scored = [(score, link) for link in links if (score := _next_score(link))]
    for _, link in sorted(scored, key=lambda pair: -pair[0]):
        if path := path_to_next(index, link):
            return Next(Link(locators=(path,)))
    return None


def path_to_next(index: TextIndex, link: Element) -> ByPath | None:
    """Return a path to this link that will also find it, or nothing, on later pages."""
    for path in _paths(index, link):
        found = compile_locators([path]).find(index.scope, True)
        addresses = {match.address(False) for match in found}
        if found and addresses == {Within(index.scope.page, link).address(False)}:
            return path
    return None


def _next_score(link: Element) -> float:
    href, text = (link.attr("href") or "").strip(), text_of(link.children)
    if href.startswith(("#", "mailto:")) or (href.startswith("javascript:") and "PostBack" not in href):
        return 0
    if "next" in (link.attr("rel") or "").lower().split():
        return 5 if link.tag == "a" else 3.5
    if says_next(link):
        return 4
    if any("next" in words_in(each.attr("class") or "") for each in (link, link.parent) if isinstance(each, Element)):
        return 3
    if arrow := ARROW.fullmatch(text):
        return 1.5 if arrow[1] else 2
    return 1 if text.isdecimal() and len(text) < 4 and current_page(link, int(text) - 1) else 0


def _paths(index: TextIndex, link: Element) -> Iterator[ByPath]:
    selectors = Selectors(index, "next")
    text = text_of(link.children)
    yield ByPath(css=f"{link.tag}[rel~=next]")
    named = [each.css for each in selectors.for_element(link) if "next" in each.css.lower() and ":" not in each.css]
    yield from (ByPath(css=css) for css in named[:8])
    for name in ("aria-label", "title"):
        if (said := link.attr(name)) and not re.search(r"\d", said):
            yield ByPath(css=f"{link.tag}[{name}={css_string(collapse(said))}]")
    for image in link.select("img[alt]")[:1]:
        yield ByPath(css=f"a:has(img[alt={css_string(collapse(image.attr('alt') or ''))}])")
    if text.isdecimal() and (current := current_page(link, int(text) - 1)):
        step = "a" if current.parent == link.parent else "* > a"
        marks = [each.css for each in selectors.for_element(current) if ":" not in each.css and "+" not in each.css]
        yield from (ByPath(css=f"{css} + {step}") for css in marks[:20])
    elif words := re.match(r"\D+", re.sub(r"[ \t\n]+", " ", link.text).strip(" ")):
        quoted = xpath_string(words[0].strip(" "))
        for test in (f"normalize-space()={quoted}", f"starts-with(normalize-space(), {quoted})") if quoted else ():
            yield ByPath(xpath=f"//a[{test}]")
