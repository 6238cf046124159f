"""Tells a page's data from its menus, buttons and constants."""

import re
from statistics import fmean

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.infer.aligner import is_marked_as_data, nodes_between
from wiccap_scrapy.infer.boxes import TEXT, Samples
from wiccap_scrapy.infer.grammar import Field, Member, Repeat
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.page.text import text_of

FURNITURE = "nav, footer, [role=navigation], [role=contentinfo], #footer, .footer, .pagination, .pager"
_OFTEN_SEVERAL = frozenset({"author", "writer", "director", "artist", "genre", "tag", "categorie", "cuisine"})


def is_data(samples: Samples, part: Field, scopes: Scopes, in_list: bool, varied: set[object]) -> bool:
    count, total = len(part.members), len(scopes.scopes)
    element = element_of(part.members[0])
    if not in_list and element and element.closest(FURNITURE):
        return False
    if not part.attribute and count > 1 and is_marked_as_data(part.members[0].box, samples.recurring):
        return True
    if in_list:
        return count >= min(0.04 * total, 3) and (varies(part) or count == 1 or frame(part) in varied)
    if part.attribute == "href" and element and _is_action(element, samples.recurring):
        return False
    if total == 1:
        return bool(part.labels and not part.attribute) or bool(element and element.closest("h1"))
    if part.labels and not part.attribute:
        return varies(part) or frame(part) in varied or (count == 1 and part.members[0].value not in samples.recurring)
    is_furniture = all(samples.frequency[member.value] == total for member in part.members)
    return count >= max(2, 0.4 * total) and not is_furniture


def is_menu(samples: Samples, repeat: Repeat, scopes: Scopes) -> bool:
    total = len(scopes.scopes)
    if total == 1:
        return False
    texts = [[chunk.text for box in boxes for chunk in box.texts] for _, boxes in repeat.records]
    everywhere = [all(samples.frequency[text] >= max(2, 0.8 * total) for text in record) for record in texts if record]
    is_rare = total > 2 and len({owner for owner, _ in repeat.records}) == 1 and len(repeat.records) < 5
    return is_rare or (bool(everywhere) and fmean(everywhere) > (0.95 if repeat.labels else 0.75))


def _is_action(link: Element, recurring: frozenset[str]) -> bool:
    """Such as "Sign in" or "Share", whose address only names the page that it is on."""
    address = link.attr("href") or ""
    is_fixed = text_of(link.children) in recurring or not link.text.strip()
    return is_fixed and bool(re.search(r"^mailto:\?|=https?(://|%3A)|=%2F", address) or link.matches("[rel~=nofollow]"))


def often_has_several(part: Field, element: Element | None) -> bool:
    """The samples may each have one author where other pages have two, and the second must not be lost."""
    link = element.closest("a") if element else None
    if link is None or not isinstance(link.parent, Element):
        return False
    names = [
        *part.labels[-1:],
        *(each.attr(name) or "" for each in (link, link.parent) for name in ("class", "itemprop")),
    ]
    return any(word.removesuffix("s") in _OFTEN_SEVERAL for name in names for word in words_in(name))


def varies(part: Field) -> bool:
    return len({member.value for member in part.members}) > 1


def element_of(member: Member) -> Element | None:
    node = nodes_between(member.box)[0]
    element = node.parent if member.box.tag == TEXT else node
    return element if isinstance(element, Element) else None


def frame(part: Field) -> object:
    """What a labelled value shares with the other rows of its table."""
    element = element_of(part.members[0])
    return element and (element.closest("table, dl, ul") or (element.parent and element.parent.parent))
