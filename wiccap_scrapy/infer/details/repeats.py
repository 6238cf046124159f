"""Tells when a proposed field of a detail page only says again what the fields before it say."""

import re
from collections.abc import Sequence

from wiccap_scrapy.analysis.text_index import letters_of
from wiccap_scrapy.infer.details.features import is_labelled_value
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.page.labels import fold_label, split_at_colon
from wiccap_scrapy.rule.model import ByLabel

_WORDS = 24  # Characters. A shorter text may be a value that the prose merely mentions.
LONGEST_FACT = 80  # Characters.
_COVERED = 0.85  # Of its words.
# One value out of these is some reader's, and not the page's.
_REMARKS = ":is(.review, .comment, #comments, #respond):not(:has(h1))"
_FILE = re.compile(r"\.(pdf|zip|docx?|xlsx?|csv|mp[34])$")


def own_label(found: FoundItem) -> tuple[str, ...]:
    """Returns the label of a single value. Two rows of a table are two fields, even where the samples agree."""
    return () if found.node.multiple else found.labels[-1:]


def is_same(found: FoundItem, earlier: FoundItem) -> bool:
    """Tells whether two proposals are one field."""
    if earlier.role and not (found.source or earlier.source or found.part_of or found.node.type):
        is_same_place = found.node.steps == earlier.node.steps or found.element == earlier.element
        if is_same_place or found.role == earlier.role:
            return True
    if own_label(found) not in ((), own_label(earlier)) and not (earlier.source or earlier.role == "title"):
        return False
    if found.role == "price" and earlier.source:
        return False  # The text has the currency.
    others = _texts(earlier)
    return all(text == others.get(number) for number, text in _texts(found).items())


def is_secondary(found: FoundItem | FoundList, kept: Sequence[FoundItem]) -> bool:
    """Tells whether a proposal is another form or a scrap of what is kept, or only leads to other pages."""
    if isinstance(found, FoundList):
        return _is_secondary_list(found, kept)
    if found.source:
        return "meta tags" in found.source and found.role == "description" and _is_excerpt(found, kept)
    if found.node.type:
        return _is_secondary_address(found, kept)
    if found.element and found.element.tag == "title":
        titles = [each for each in kept if each.role == "title"]
        return any(not found.part_of or _pages_within(title, found) for title in titles)
    if found.role:
        is_garbled = found.role == "price" and bool(found.element and found.element.select_one("sup"))
        return (is_garbled or found.role in ("date", "category")) and any(each.role == found.role for each in kept)
    return _is_scrap(found, kept)


def _is_excerpt(found: FoundItem, kept: Sequence[FoundItem]) -> bool:
    # If the page shows just this text in a long one, it is the lead, and not an excerpt.
    others = (each for each in kept if not (found.element and each.role == "body"))
    return any(2 * _pages_within(found, each) > len(found.values) for each in others)


def is_short_fact(found: FoundItem | FoundList, kept: Sequence[FoundItem]) -> bool:
    """Tells whether a proposal is a short text that the page shows and the samples differ in, or a list of such."""
    items = _items_of(found)
    texts = [each for each in items if not each.node.type]
    if len(texts) != 1 or any(each.node.type == "Image" for each in items):
        return False
    (text,) = texts
    is_page_title = bool(text.element and text.element.tag == "title")
    if text.source or is_page_title or _is_remark(found) or _is_labelled_already(text, kept):
        return False
    return len(set(text.values.values())) > 1 and max(map(len, text.all_values)) <= LONGEST_FACT


def _is_scrap(found: FoundItem, kept: Sequence[FoundItem]) -> bool:
    if _is_remark(found):
        return True
    if is_labelled_value(found):
        return False
    return _is_labelled_already(found, kept) or any(_overlaps(found, each) for each in kept)


def _is_remark(found: FoundItem | FoundList) -> bool:
    return bool(found.element and found.element.closest(_REMARKS))


def _is_labelled_already(found: FoundItem, kept: Sequence[FoundItem]) -> bool:
    labels = {fold_label(label) for each in kept for label in own_label(each)}
    parts = map(split_at_colon, found.all_values)
    return all(part and fold_label(part.label) in labels for part in parts)


def _is_secondary_address(found: FoundItem, kept: Sequence[FoundItem]) -> bool:
    if found.node.type == "Image":
        is_avatar = bool(found.element and found.element.matches("[class*=avatar]"))
        return is_avatar or any(each.node.type == "Image" for each in kept)
    has_label = isinstance(found.node.steps[0], ByLabel) and not found.node.multiple
    return not has_label and not all(map(_FILE.search, found.all_values))


def _is_secondary_list(found: FoundList, kept: Sequence[FoundItem]) -> bool:
    items = _items_of(found)
    types = {each.node.type for each in items}
    is_table = bool(found.element and found.element.tag == "tr" and found.element.closest("table:has(th)"))
    if not is_table and ("Image" in types or ("Link" in types and len(items) > 2)):
        return True
    words = _words([each for each in items if not each.node.type])
    return len(words & _words(kept)) >= _COVERED * len(words)


def _overlaps(found: FoundItem, earlier: FoundItem) -> bool:
    """Tells whether a nameless proposal is a part of the prose or of a list of lines, or is made of other fields."""
    if found.element and earlier.element and earlier.role and found.element in earlier.element.ancestors:
        return not found.part_of and len(found.node.steps) == 1
    is_prose = earlier.role in ("body", "description")
    if not (is_prose or earlier.node.multiple):
        return False
    within = _pages_within(found, earlier)
    if found.node.multiple:  # Ingredients and steps stand in the prose of many a blog, but then on every page.
        is_list = bool(found.element and found.element.tag == "li") and len(found.values) == len(earlier.values)
        return within == len(found.values) and not (is_prose and is_list)
    if found.element and found.element.closest("h2, h3, h4"):
        return within > 0
    return 2 * within >= len(found.values) and max(map(len, found.all_values)) > _WORDS


def _pages_within(part: FoundItem, whole: FoundItem) -> int:
    """Returns on how many pages one field's text is within another's."""
    others = _texts(whole)
    return sum(text in others.get(number, "") for number, text in _texts(part).items())


def _texts(found: FoundItem) -> dict[int, str]:
    return {number: letters_of(" ".join(values)) for number, values in found.values.items()}


def _words(items: Sequence[FoundItem]) -> set[str]:
    return {word for item in items for value in item.all_values for word in re.findall(r"\w+", value.casefold())}


def _items_of(found: FoundItem | FoundList) -> list[FoundItem]:
    return [found] if isinstance(found, FoundItem) else [item for each in found.content for item in _items_of(each)]
