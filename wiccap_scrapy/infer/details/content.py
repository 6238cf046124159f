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

Found = FoundItem | FoundList

_USUAL_COLUMNS = 26  # What a person will read through, labelled values aside. Past it, a field must be likely.
_LIKELY = 0.5
_POSSIBLE = 0.08  # A field too many is soon deleted, while one that is missing goes unnoticed.
_LABELLED_POSSIBLE = 0.04  # With a label, a field explains itself, and is no burden.


def detail_content(pages: DetailPages, aligned: Sequence[Found], everything: bool = False) -> list[Found]:
    """Returns the main data, or with `everything` the rest too. `aligned` is what the Aligner has found."""
    shown = proposals(pages, aligned)
    model = Model.load("detail_field")
    for found in shown:
        found.confidence = model.probability(features_of(found, pages, len(shown)))
    shown.sort(key=lambda found: -(found.confidence or 0))
    heading = [found for found in shown if _role(found) == "title"][:1]
    kept: list[Found] = []
    for found in [*heading, *declared_fields(pages, everything), *shown]:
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
    """Tells whether a proposal is another form of what is there already: a further picture, date or title."""
    if isinstance(found, FoundList) or found.source:
        return False
    items = [each for each in kept if isinstance(each, FoundItem)]
    roles = {each.role for each in items}
    if found.node.type == "Image":
        return any(each.node.type == "Image" for each in items)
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
    if _own_label(found) and _own_label(earlier) not in ((), _own_label(found)):
        return False
    own, others = _texts(found), _texts(earlier)
    if all(text == others.get(number) for number, text in own.items()):
        return found.role != "price" or not earlier.source
    is_scrap = not (everything or found.source or found.role or found.labels or found.node.multiple)
    is_text = earlier.role in ("body", "description") or earlier.node.multiple
    return is_scrap and is_text and all(text in others.get(number, "") for number, text in own.items())


def _texts(found: FoundItem) -> dict[int, str]:
    return {number: re.sub(r"[\W_]", "", compact(" ".join(values))) for number, values in found.values.items()}


def _place(found: Found, pages: DetailPages) -> tuple[int, int]:
    """Sorts the heading first, then what the page shows in its order, then what it only declares."""
    page = pages.page_of(found.element)
    if page is None or found.element is None:
        return 2, 0
    return int(not isinstance(found, FoundItem) or found.role != "title"), page.distance(found.element)
