"""Tells a page's data from its boilerplate: menus, buttons and constants."""

import re
from statistics import fmean

from turbohtml import Element, Text

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.infer.boxes import Box, SampleTrees
from wiccap_scrapy.infer.grammar import Field, Repeat, has_data
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.page.labels import COLONS
from wiccap_scrapy.page.text import collapse, text_of

BOILERPLATE = (
    "nav, footer:not(article *, main *), [role=navigation], [role=contentinfo], #footer, .footer, .pagination, .pager"
)
_DATA_MARKUP = "[itemprop]:not([itemscope]), .fn, .org, .tel, .locality, .region, .postal-code, .country-name"
# A field that fewer have is an accident of the alignment.
_RARE_IN_RECORDS = 0.04
_RARE_ON_PAGES = 0.4
_NEARLY_ALL_PAGES = 0.8
# The share of a menu's entries that never change. Under a label, such as "Features", data repeats too.
_MENU = 0.75
_LABELLED_MENU = 0.95
_OFTEN_SEVERAL = frozenset({"author", "writer", "director", "artist", "genre", "tag", "categorie", "cuisine"})
_OFTEN_SEVERAL |= {"written", "directed", "starring"}


def is_data(field: Field, samples: SampleTrees, scopes: Scopes, data_tables: set[object]) -> bool:
    """Whether a field is worth an Item. `data_tables` are those in which some labelled value varies."""
    count, element = len(field.members), field.element
    if scopes.are_pages and element and element.closest(BOILERPLATE):
        return False
    if not field.attribute and count > 1 and is_marked_as_data(field.members[0].box, samples.recurring):
        return True
    is_variable = field.varies or table_of(field) in data_tables
    if scopes.are_pages:
        return _is_page_data(field, samples, is_variable)
    return count >= min(_RARE_IN_RECORDS * len(scopes.scopes), 3) and (is_variable or count == 1)


def _is_page_data(field: Field, samples: SampleTrees, is_variable: bool) -> bool:
    count, pages, element = len(field.members), len(samples.roots), field.element
    is_labelled = bool(field.labels) and not field.attribute
    if field.attribute == "href" and element and _is_action(element, samples.recurring):
        return False
    if pages == 1:
        return is_labelled or bool(element and element.closest("h1"))
    if is_labelled:
        return is_variable or (count == 1 and field.members[0].value not in samples.recurring)
    is_on_every_page = all(samples.frequency[member.value] == pages for member in field.members)
    return count >= max(2, _RARE_ON_PAGES * pages) and not is_on_every_page


def is_data_list(repeat: Repeat, samples: SampleTrees, scopes: Scopes) -> bool:
    if not has_data(repeat.content) or (repeat.element and repeat.element.closest(BOILERPLATE)):
        return False
    return not (scopes.are_pages and _is_menu(repeat, samples))


def _is_menu(repeat: Repeat, samples: SampleTrees) -> bool:
    """Whether a list has the same entries on nearly every page, or is short and on one page of many."""
    pages = len(samples.roots)
    texts = [[chunk.text for box in boxes for chunk in box.texts] for _, boxes in repeat.records]
    everywhere = [
        all(samples.frequency[text] >= max(2, _NEARLY_ALL_PAGES * pages) for text in record)
        for record in texts
        if record
    ]
    is_rare = pages > 2 and len({owner for owner, _ in repeat.records}) == 1 and len(repeat.records) < 5
    return is_rare or (bool(everywhere) and fmean(everywhere) > (_LABELLED_MENU if repeat.labels else _MENU))


def _is_action(link: Element, recurring: frozenset[str]) -> bool:
    """Whether a link is a button such as "Sign in" or "Share", whose address only names the page that it is on."""
    address = link.attr("href") or ""
    is_fixed = text_of(link.children) in recurring or not link.text.strip()
    return is_fixed and bool(re.search(r"^mailto:\?|=https?(://|%3A)|=%2F", address) or link.matches("[rel~=nofollow]"))


def is_marked_as_data(box: Box, recurring: frozenset[str]) -> bool:
    """Whether a text has microdata or a microformat, or links to the thing that it names on a line with other data."""
    if box.is_data:
        return True
    element = box.node.parent if box.node else None
    if not isinstance(element, Element) or box.text.endswith(COLONS):
        return False
    if element.matches(_DATA_MARKUP):
        return True
    link = element.closest("a[href]")
    name = re.sub(r"[\W_]", "", box.text.casefold())
    if link is None or len(name) < 4 or name not in re.sub(r"%20|[\W_]", "", (link.attr("href") or "").casefold()):
        return False
    beside = (collapse(node.data) for node in (link.previous_sibling, link.next_sibling) if isinstance(node, Text))
    return any(re.search(r"\w", text) and text not in recurring for text in beside)


def often_has_several(field: Field) -> bool:
    """Whether a field is a link to an author or the like, of which other pages may have more than the samples do."""
    link = field.element.closest("a") if field.element else None
    if link is None or not isinstance(link.parent, Element):
        return False
    names = [each.attr(name) or "" for each in (link, link.parent) for name in ("class", "itemprop")]
    return any(
        word.removesuffix("s") in _OFTEN_SEVERAL for name in (*field.labels[-1:], *names) for word in words_in(name)
    )


def table_of(field: Field) -> object:
    """The table, or what serves as one, that a labelled value is a row of."""
    element = field.element
    return element and (element.closest("table, dl, ul") or (element.parent and element.parent.parent))
