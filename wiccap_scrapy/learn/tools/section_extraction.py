"""Section Extraction: from a menu to a Section for each of its links."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from urllib.parse import unquote, urlsplit

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import is_generated
from wiccap_scrapy.analysis.label_xpaths import xpath_string
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.engine.links import LinkPlan
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.learn.tools.pattern_induction import induce_exact
from wiccap_scrapy.learn.tools.pattern_searching import Span, check_span
from wiccap_scrapy.learn.tools.source_synchronizer import Synchronizer
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.rule.model import ByPath, Link, Locator, Node
from wiccap_scrapy.rule.tree import EditError

_MAX_NAME_LENGTH = 60
_SELECT_SYNTAX = re.compile(r"[/,*?\[\]]")


def anchors_in(page: Page, menu: Span) -> list[Element]:
    """Return the links in a span of source, even those that are only partly in it."""
    check_span(menu, (0, len(page.source)))
    anchors = page.root.select("a[href], area[href]")
    spans = map(Synchronizer(page).span_of_element, anchors)
    return [each for each, (start, end) in zip(anchors, spans, strict=True) if start < menu[1] and menu[0] < end]


def extract_sections(page: Page, menu: Sequence[Element], lasting: bool) -> list[Node]:
    """A Section for each page that the menu's anchors link to, for a parent whose scope is the whole page.

    Links are the paper's patterns, which go by position. With `lasting` they are ByPath, and go by each entry's own
    text or marks.
    """
    links = _Links(page)
    targets: dict[str, list[Element]] = {}
    for anchor in menu:
        if url := target_of(page, anchor):
            targets.setdefault(url, []).append(anchor)
    if not targets:
        raise EditError("The selection has no link to a page. Select the whole menu.")
    used: set[str] = set()
    sections = []
    for url, anchors in targets.items():
        anchor = max(anchors, key=lambda each: bool(text_of(each.children)))  # An icon often links there too.
        base = _name(anchor, url)
        name = next(n for n in (base if i == 1 else f"{base} {i}" for i in count(1)) if n.casefold() not in used)
        used.add(name.casefold())
        sections.append(Node("Section", name, (links.link_to(anchor, url, lasting),)))
    return sections


class _Links:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.scope = WholePage(page)
        self.synchronizer = Synchronizer(page)
        self.selectors = Selectors(TextIndex(self.scope))

    def link_to(self, anchor: Element, url: str, lasting: bool) -> Link:
        if not lasting and (span := self.synchronizer.span_of_attribute(anchor, "href")):
            with suppress(ValueError):
                if self._leads_to(pattern := induce_exact(self.page.source, span), url, every=False):
                    return Link(locators=(pattern,))
        for path in self._paths(anchor):
            if self._leads_to(path, url, every=True):
                return Link(locators=(path,))
        raise EditError(f"No locator leads to {url} . Leave it out of the selection, and give it a Static link.")

    def _leads_to(self, locator: Locator, url: str, every: bool) -> bool:
        """Tell whether a locator leads only to `url`. With `every`, being right by coming first doesn't count."""
        fetches = LinkPlan(Link(locators=(locator,)), {}).fetches(self.scope, every, lambda _message: None)
        return {fetch.url if isinstance(fetch, Fetch) else None for fetch in fetches} == {url}

    def _paths(self, anchor: Element) -> Iterator[ByPath]:
        text = " ".join(re.findall(r"[^ \t\r\n]+", anchor.text))
        if text and collapse(text).isprintable() and not re.search(r"\(\d+\)", text):  # A count will change.
            step = f"{anchor.tag}[normalize-space()={_literal(text)}]"
            yield from (ByPath(xpath=f".//{menu}//{step}") for menu in _menu_steps(anchor))
            yield ByPath(xpath=f".//{step}")
        selectors = self.selectors.for_element(anchor)
        yield from (ByPath(css=each.css) for each in selectors if "-of-type" not in each.css and "+" not in each.css)
        if (href := anchor.attr("href") or "").isprintable():
            yield ByPath(xpath=f".//{anchor.tag}[@href={_literal(href)}]")
        yield from (ByPath(css=each.css) for each in selectors)


def _menu_steps(anchor: Element) -> list[str]:
    """Return XPath steps for the menus round a link. An element with only this link may be marked as "active"."""
    named = []
    for above in anchor.ancestors:
        if isinstance(above, Element) and above.tag.isalnum() and len(above.select("a[href], area[href]")) > 1:
            for name in ("id", "class"):
                if re.fullmatch(r"[\w-]+", mark := above.attr(name) or "") and not is_generated(mark):
                    named.append(f"{above.tag}[@{name}={_literal(mark)}]")
    return [*named[:3], "nav"] if anchor.closest("nav") else named[:3]


def target_of(page: Page, anchor: Element) -> str | None:
    """Return the address of the page that a link leads to, if it leads to one."""
    href = (anchor.attr("href") or "").strip()
    if href and not href.startswith("#"):
        with suppress(ValueError):
            url = page.absolute(href)
            if urlsplit(url).scheme in ("http", "https", urlsplit(page.url).scheme):
                return url.partition("#")[0]
    return None


def _name(anchor: Element, url: str) -> str:
    """Return a Section's name, without what `select` would read as syntax, or the leading _ of the output's keys."""
    image = anchor.select_one("img[alt]")
    file = unquote(urlsplit(url).path).rstrip("/").rpartition("/")[2].partition(".")[0]
    labels = (anchor.attr(name) for name in ("aria-label", "title", "alt"))
    for text in (text_of(anchor.children), image.attr("alt") if image else None, *labels, file):
        name = collapse(_SELECT_SYNTAX.sub(" ", "".join(filter(str.isprintable, collapse(text or ""))))).lstrip("_ ")
        if any(map(str.isalnum, name)):
            return name[:_MAX_NAME_LENGTH].strip()
    return "Section"


def _literal(text: str) -> str:
    """Quote a text for XPath, which has no escape for a quote."""
    return xpath_string(text) or "concat('" + text.replace("'", "', \"'\", '") + "')"
