"""Proposes fields from what detail pages show: the heading, the price, marked values, short texts and lists."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.labels import SUBHEADING_TAGS, could_be_label
from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.analysis.value_kinds import is_price
from wiccap_scrapy.infer.details.features import is_aside
from wiccap_scrapy.infer.details.pages import DetailPage, DetailPages
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.infer.relevance import BOILERPLATE
from wiccap_scrapy.page.labels import split_at_colon, strip_colons
from wiccap_scrapy.page.looks import UNSHOWN, Look
from wiccap_scrapy.page.text import BLOCKS, text_of
from wiccap_scrapy.rule.model import ByLabel, ByPath, Locator, Node

_SEARCHED_PAGES = 2
_NEAR = 40  # Own texts after the heading.
_BESIDE = 6  # Own texts from the heading.
_WAYS = 6
_TOGETHER = 4  # Levels up to an element that the lines share.
_LISTS = 8  # For each page.
_LABEL_REACH = 12  # Elements before a list.
_MOST_ROWS = 80
_TERMS = "dt, tbody > tr > :first-child:nth-last-child(2):has(+ td)"
_NOT_IN_A_LINE = "li, table, form, article, h1, h2, th, dt, time, relative-time"
_TO_CATEGORY = "[href*='/category/']"  # Some themes mark these links as tags too.
_MARKS = {
    "author": "[rel~=author], a[class*=author], :is(span, p, div)[class*=author] > a, .author, .byline a"
    ", [class*=authors] strong",
    "date": "time, relative-time",
    "category": f"a[rel~=category], a[rel=tag]{_TO_CATEGORY}",
    "tags": f"a[rel=tag]:not({_TO_CATEGORY}), [class*=tags] a, [class*=post_tag] a, [class*=labels] a[href*=label]"
    ", [class*=tags] > span[class*=tag]",
    "status": "[class*=state], [class*=status]",
}


def shown_fields(pages: DetailPages) -> Iterator[FoundItem]:
    """Yields the proposals, those with a plain role first. Some will repeat others."""
    searched = pages.each[:_SEARCHED_PAGES]
    for page in searched:
        yield from filter(None, [_heading(pages, page), _price(pages, page), _breadcrumb(pages, page)])
    for role, css in _MARKS.items():
        yield from islice(filter(None, (_marked(pages, page, role, css) for page in pages.each)), 1)
    for page in searched:
        yield from filter(None, (_lines(pages, page, entries) for entries in _lists_of_lines(page)))
    yield from _table_rows(pages)
    if len(pages) > 1:
        yield from _near_the_heading(pages, pages.each[0])


def _heading(pages: DetailPages, page: DetailPage) -> FoundItem | None:
    def is_heading(other: DetailPage, element: Element) -> bool:
        return other.heading is not None and element in other.with_wrappers(other.heading)

    return pages.locate(page, page.heading, is_heading, "title") if page.heading else None


def _price(pages: DetailPages, page: DetailPage) -> FoundItem | None:
    """Returns the first price that stands near the heading and is not struck out."""
    near = (each for each in page.index.elements if 0 < page.length[each] < _NEAR and _is_after_heading(page, each))
    element = next((each for each in near if _is_current_price(page, each)), None)
    return pages.locate(page, element, _is_current_price, "price") if element else None


def _is_after_heading(page: DetailPage, element: Element) -> bool:
    return page.distance(element) < _NEAR and (not page.heading or page.order[element] > page.order[page.heading])


def _is_current_price(page: DetailPage, element: Element) -> bool:
    if not is_price(text_of(element.children)) or element.closest(f"a, label, dd, th + td, {BOILERPLATE}"):
        return False
    round_it = [element, *page.index.ancestors(element)[:3], *element.select("s, del, strike")]
    return not any(page.page.looks.of(each) & (Look.STRUCK | UNSHOWN) for each in round_it)


def _breadcrumb(pages: DetailPages, page: DetailPage) -> FoundItem | None:
    """Returns the last link of the trail that leads to the page, which is its category."""
    trail = page.page.root.select_one("[class*=readcrumb], [aria-label*=readcrumb]")
    links = [link for link in trail.select("a[href]") if page.length[link]] if trail else []
    if trail is None or len(links) < 2 or (page.heading and compact(links[-1].text) == compact(page.heading.text)):
        return None
    css = next((css for css in pages.selectors(page, [trail]) if page.page.root.select_one(css) == trail), None)
    steps = (ByPath(css=css), ByPath(xpath="(.//a[@href][normalize-space()])[last()]"))
    return pages.read(Node("Item", "", steps), links[-1], "category") if css else None


def _marked(pages: DetailPages, page: DetailPage, role: str, css: str) -> FoundItem | None:
    """Returns what common markup calls the author, the date or the like. All samples may well share such a value."""

    def is_marked(page: DetailPage, element: Element) -> bool:
        is_short = 0 < page.length[element] < 2 * _NEAR and not _is_navigation(page, element)
        return is_short and (abs(page.distance(element)) < _BESIDE or role == "tags" or not is_aside(page, element))

    marked = [each for each in page.page.root.select(css) if is_marked(page, each)]
    element = min(marked, key=lambda each: abs(page.distance(each)), default=None)
    if element is None or (role == "status" and abs(page.distance(element)) >= _BESIDE):
        return None
    if role == "author" and (link := element if element.tag == "a" else element.select_one("a")):
        found = pages.locate(page, link, partial(_is_like, model=link), role, exactly=True)
        return found and _with_coauthors(pages, page, found, link)
    if role not in ("category", "tags"):
        return pages.locate(page, element, partial(_is_like, model=element, css=css), role)
    beside = [each for each in marked if element.parent in list(each.ancestors)[:2]]
    lines = _lines(pages, page, beside, css.split(", "))
    return lines and replace(lines, role=role)


def _is_navigation(page: DetailPage, element: Element) -> bool:
    """Tells whether an element is in a menu or a footer. Some themes put a post's own tags or author in a `nav`."""
    menu = element.closest(BOILERPLATE)
    return menu is not None and not (menu.tag == "nav" and menu.closest("article, [class*=post]:not(body)"))


def _with_coauthors(pages: DetailPages, page: DetailPage, author: FoundItem, link: Element) -> FoundItem:
    """Returns a Multiple Item, as other pages may have two authors, unless it would also take in other links."""
    step = author.node.steps[0]
    assert isinstance(step, ByPath) and step.css
    # A fixed link that is built otherwise, such as "All contributors", is no author.
    fixed = (each for each in page.page.root.select(step.css) if text_of(each.children) in pages.recurring)
    classes = {name for each in fixed for name in (each.attr("class") or "").split()}
    foreign = sorted(classes - set((link.attr("class") or "").split()))
    css = step.css + "".join(f":not(.{escape_identifier(name)})" for name in foreign[:1])
    several = pages.read(replace(author.node, steps=(ByPath(css=css),), multiple=True), link, author.role)
    has_repeats = any(len(set(values)) < len(values) for values in several.values.values())
    return author if has_repeats or not _finds_lines(pages, page, css, [link]) else several


def _is_like(page: DetailPage, match: Element, model: Element, css: str | None = None) -> bool:
    """Tells whether a match on another page is built as the model is, or else is marked as it is."""
    same = [*page.with_wrappers(match), *match.select("*")[:3]]
    return any(each.matches(css) if css else signature(each) == signature(model) for each in same)


def _table_rows(pages: DetailPages) -> Iterator[FoundItem]:
    """Yields the rows of two-column tables and of definition lists, if most pages have their labels."""
    page = pages.each[0]
    for term in page.page.root.select(_TERMS)[:_MOST_ROWS]:
        text = text_of(term.children)
        cell = next((each for each in term.next_siblings if isinstance(each, Element)), None)
        table = term.closest("table, dl")
        is_label = could_be_label(text) and (text in pages.recurring or (len(pages) == 1 and term.tag != "td"))
        if is_label and cell and table and page.own[table] and not cell.select_one("table, form, select"):
            row = pages.read(Node("Item", "", (ByLabel(strip_colons(text)),)), cell)
            if row.values.get(0) == (text_of(cell.children),):
                yield replace(row, labels=(strip_colons(text),))


def _near_the_heading(pages: DetailPages, page: DetailPage) -> Iterator[FoundItem]:
    """Yields the texts near the heading that are on every page. The Aligner loses some where the pages differ much."""
    for element in page.direct:
        is_whole = not any(isinstance(child, Element) and child.tag in BLOCKS for child in element.children)
        is_near = 0 <= page.distance(element) < _NEAR
        if is_whole and is_near and not _is_one_of_several(page, element) and not is_aside(page, element):
            found = pages.locate(page, element, partial(_is_like, model=element))
            if found and len(found.values) == len(pages):
                yield _without_label(pages, found)


def _without_label(pages: DetailPages, found: FoundItem) -> FoundItem:
    """Returns an Item for the value alone, if every sample is the same label, a colon and a value."""
    parts = [split_at_colon(value) for value in found.all_values]
    labels = {part.label if part and part.value.strip() else "" for part in parts}
    if len(labels) > 1 or not could_be_label(label := labels.pop()):
        return found
    value = pages.read(replace(found.node, steps=(ByLabel(label),)), found.element)
    is_same = value.all_values == [part.value.strip() for part in parts if part]
    return replace(value, labels=(label,)) if is_same else found


def _is_one_of_several(page: DetailPage, element: Element) -> bool:
    is_in_text = element.parent in page.direct
    return is_in_text or any(each.tag in ("li", "td", "dd") for each in page.with_wrappers(element))


def _lists_of_lines(page: DetailPage) -> list[list[Element]]:
    """Returns the longest runs of like siblings that are plain lines of own text, as ingredients or steps are."""
    lists = []
    for parent, own in page.own.items():
        if own and 2 * page.linked[parent] < own and 2 * own > page.length[parent]:
            children = [child for child in parent.children if isinstance(child, Element) and page.own[child]]
            if len(children) > 1:
                usual = Counter(map(signature, children)).most_common(1)[0][0]
                entries = [child for child in children if signature(child) == usual]
                if len(entries) > 1 and entries[0].tag in ("li", "div", "p", "label") and _are_lines(entries):
                    lists.append(entries)
    lists.sort(key=lambda entries: (entries[0].tag != "li", -len(entries)))
    return lists[:_LISTS]


def _are_lines(entries: list[Element]) -> bool:
    is_paragraph = entries[0].tag == "p" and len(entries[0].text) > 3 * _NEAR
    return not is_paragraph and not any(each.select_one(_NOT_IN_A_LINE) for each in entries)


def _lines(pages: DetailPages, page: DetailPage, entries: list[Element], marks: Sequence[str] = ()) -> FoundItem | None:
    """Returns a Multiple Item for some entries and for those of the lists beside theirs.

    Other pages must have them too, unless well-known markup, one of the selectors in `marks`, says what they are.
    """
    label = _label_before(pages, page, entries[0])
    ways: list[tuple[Locator, ...]] = [(ByLabel(label), ByPath(css="li"))] if label and entries[0].tag == "li" else []
    selectors = [*marks[:1], *pages.selectors(page, entries[:1]), *marks[1:]]
    fitting = (css for css in selectors if _finds_lines(pages, page, css, entries) and _finds_only(pages, css, marks))
    ways += ((ByPath(css=css),) for css in islice(fitting, _WAYS))
    texts = {text_of(entry.children) for entry in entries}
    read = (pages.read(Node("Item", "", steps, multiple=True), entries[0]) for steps in ways)
    whole = [item for item in read if texts <= set(item.values.get(pages.each.index(page), ()))]
    best = max(whole, key=lambda item: len(item.values), default=None)
    if best is None or (len(best.values) < min(2, len(pages)) and not marks):
        return None
    return replace(best, labels=(label,) if label else ())


def _finds_only(pages: DetailPages, css: str, marks: Sequence[str]) -> bool:
    found = (element for page in pages.each for element in page.page.root.select(css))
    return not marks or all(element.matches(", ".join(marks)) for element in found)


def _finds_lines(pages: DetailPages, page: DetailPage, css: str, entries: list[Element]) -> bool:
    """Tells whether a selector finds the entries, and on every page only lines that stand together."""
    if not set(entries) <= set(page.page.root.select(css)):
        return False
    for other in pages.each:
        found = other.page.root.select(css)
        near = set(islice(found[0].ancestors, _TOGETHER)) if found else set()
        if any(near.isdisjoint(islice(each.ancestors, _TOGETHER)) or each.select_one(css) for each in found):
            return False
        if found and found[-1] in other.order and is_aside(other, found[-1]) and not is_aside(page, entries[0]):
            return False
    return True


def _label_before(pages: DetailPages, page: DetailPage, entry: Element) -> str | None:
    """Returns the template's heading just before a list."""
    end = page.order[entry]
    for element in reversed(page.index.elements[max(end - _LABEL_REACH, 0) : end]):
        text = text_of(element.children) if element.tag in SUBHEADING_TAGS else ""
        if could_be_label(text) and (text in pages.recurring or len(pages) == 1) and not re.search(r"\d", text):
            return strip_colons(text)
    return None
