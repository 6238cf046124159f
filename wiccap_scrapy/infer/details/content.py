"""Chooses the data of detail pages among all that was proposed: each value once, in the page's order."""

import re
from collections.abc import Sequence

from wiccap_scrapy.analysis.model import Model
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.infer.details.body import body_field
from wiccap_scrapy.infer.details.declared import declared_fields
from wiccap_scrapy.infer.details.features import features_of, is_labelled_value
from wiccap_scrapy.infer.details.pages import DetailPages
from wiccap_scrapy.infer.details.shown import shown_fields
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.rule.model import ByLabel

Found = FoundItem | FoundList

_USUAL_COLUMNS = 26  # What a person will read through, labelled values aside. Past it, a field must be likely.
_WORDS = 24  # Characters. A shorter text may be a value that the prose merely mentions.
_LIKELY = 0.5
_POSSIBLE = 0.1  # A field too many is soon deleted, while one that is missing goes unnoticed.
_LABELLED_POSSIBLE = 0.04  # With a label, a field explains itself, and is no burden.


def detail_content(pages: DetailPages, aligned: Sequence[Found], everything: bool = False) -> list[Found]:
    """Returns the main data, or with `everything` the rest too. `aligned` is what the Aligner has found."""
    shown = proposals(pages, aligned)
    model = Model.load("detail_field")
    for found in shown:
        found.confidence = model.probability(features_of(found, pages))
    shown.sort(key=lambda found: (not _role(found), -(found.confidence or 0)))
    heading = [found for found in shown if _role(found) == "title"][:1]
    kept: list[Found] = []
    # A meta tag often cuts the text short, so what the page shows goes before it.
    prose = [found for found in shown if _role(found) in ("body", "description")]
    declared = declared_fields(pages, everything)
    in_schema = [found for found in declared if "meta tags" not in str(found.source)]
    for found in dict.fromkeys([*heading, *in_schema, *prose, *declared, *shown]):
        is_wanted = everything or found in heading or (_is_sure_enough(found, kept) and not _is_second(found, kept))
        if is_wanted and not any(_repeats(found, earlier, everything) for earlier in kept):
            kept.append(found)
    _settle_roles([found for found in kept if isinstance(found, FoundItem)])
    return sorted(kept, key=lambda found: _place(found, pages))


def _is_sure_enough(found: Found, kept: list[Found]) -> bool:
    columns = sum(_columns(each) for each in (*kept, found) if not is_labelled_value(each))
    if is_labelled_value(found):
        return (found.confidence or 0) >= _LABELLED_POSSIBLE
    return (found.confidence or 0) >= (_POSSIBLE if columns <= _USUAL_COLUMNS or _role(found) else _LIKELY)


def _is_second(found: Found, kept: list[Found]) -> bool:
    """Tells whether a proposal is another form of what is there already: a further picture or date, or a link."""
    if isinstance(found, FoundList) or found.source:
        return False
    items = [each for each in kept if isinstance(each, FoundItem)]
    roles = {each.role for each in items}
    if found.node.type == "Image":
        return any(each.node.type == "Image" for each in items)
    if found.node.type == "Link":
        is_file = all(re.search(r"\.(pdf|zip|docx?|xlsx?|csv|mp[34])$", value) for value in found.all_values)
        has_label = isinstance(found.node.steps[0], ByLabel) and not found.node.multiple
        return not (is_file or has_label)
    if found.element and found.element.tag == "title":
        return "title" in roles and not found.part_of
    return found.role in ("date", "category") and found.role in roles


def _settle_roles(items: list[FoundItem]) -> None:
    """Renames where the page both declares and shows a field, with different values."""
    declared = {item.role: item for item in items if item.source}
    for item in items:
        if not item.source and item.role in declared:
            if item.role == "price":
                item.role = "price_text"
            elif item.role == "description":
                declared[item.role].role = "summary"
            elif item.role == "title":
                declared[item.role].role = "name"


def _role(found: Found) -> str | None:
    return found.role if isinstance(found, FoundItem) else None


def proposals(pages: DetailPages, aligned: Sequence[Found]) -> list[Found]:
    """Returns all that the pages show and that might be data. Of those with equal values, the plainest stays."""
    shown = [*filter(None, [body_field(pages)]), *shown_fields(pages)]
    with_role = [found for found in shown if found.role]
    unique: dict[object, Found] = {}
    for found in [*with_role, *(each for each in aligned if each.labels), *shown, *aligned]:
        if isinstance(found, FoundList):
            unique[found] = found
        elif found.values:
            values = tuple((number, tuple(map(compact, each))) for number, each in sorted(found.values.items()))
            first = unique.setdefault((values, () if found.role else _own_label(found)), found)
            first.labels = first.labels or found.labels
    return list(unique.values())


def _own_label(found: FoundItem) -> tuple[str, ...]:
    """Returns the label of a single value. Two rows of a table are two fields, even where the samples agree."""
    return () if found.node.multiple else found.labels[-1:]


def _columns(found: Found) -> int:
    return sum(map(_columns, found.content)) if isinstance(found, FoundList) else 1


def _repeats(found: Found, earlier: Found, everything: bool) -> bool:
    """Tells whether all that a proposal gives is in an earlier one."""
    if isinstance(earlier, FoundList):
        return False
    if isinstance(found, FoundList):
        texts = [each for each in found.content if isinstance(each, FoundItem) and not each.node.type]
        whole = compact("".join(earlier.all_values))
        is_within = all(compact(value) in whole for each in texts for value in each.all_values)
        return not everything and bool(texts) and is_within
    if found.role and found.role == earlier.role and not (found.source or earlier.source):
        return True
    if (
        _own_label(found)
        and _own_label(earlier) != _own_label(found)
        and not (earlier.source or earlier.role == "title")
    ):
        return False
    is_same_place = found.node.steps == earlier.node.steps or (found.element and found.element == earlier.element)
    if is_same_place and earlier.role and not (earlier.source or found.source or found.part_of or found.node.type):
        return True
    own, others = _texts(found), _texts(earlier)
    if found.role == "description" and found.source and all(text in others.get(n, "") for n, text in own.items()):
        return "meta tags" in found.source and not everything
    if all(text == others.get(number) for number, text in own.items()):
        return found.role != "price" or not earlier.source
    return not everything and _is_scrap_of(found, earlier)


def _is_scrap_of(found: FoundItem, whole: FoundItem) -> bool:
    """Tells whether a proposal is a nameless part of the prose, or of a list of lines."""
    is_prose = whole.role in ("body", "description") and not whole.source
    if found.source or found.role or is_labelled_value(found) or not (is_prose or whole.node.multiple):
        return False
    own, others = _texts(found), _texts(whole)
    within = [text for number, text in own.items() if text in others.get(number, "")]
    if found.node.multiple:  # Ingredients and steps stand in the prose of many a blog, but then on every page.
        return len(within) == len(own) and (not is_prose or len(own) < len(others))
    is_heading = bool(found.element and found.element.closest("h2, h3, h4"))
    if is_heading:
        return bool(within)
    return is_prose and 2 * len(within) >= len(own) and max(map(len, within)) > _WORDS


def _texts(found: FoundItem) -> dict[int, str]:
    return {number: re.sub(r"[\W_]", "", compact(" ".join(values))) for number, values in found.values.items()}


def _place(found: Found, pages: DetailPages) -> tuple[int, int]:
    """Sorts the heading first, then what the page shows in its order, then what it only declares."""
    page = pages.page_of(found.element)
    if page is None or found.element is None:
        return 2, 0
    return int(not isinstance(found, FoundItem) or found.role != "title"), page.distance(found.element)
