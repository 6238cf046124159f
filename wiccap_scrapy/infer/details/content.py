"""Chooses the data of detail pages among all that was proposed: each value once, in the page's order."""

from collections.abc import Iterable, Sequence

from wiccap_scrapy.analysis.model import Model
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.infer.details.body import body_field
from wiccap_scrapy.infer.details.declared import declared_fields
from wiccap_scrapy.infer.details.features import features_of, is_labelled_value
from wiccap_scrapy.infer.details.leftovers import leftover_fields
from wiccap_scrapy.infer.details.pages import DetailPages
from wiccap_scrapy.infer.details.repeats import is_same, is_secondary, is_short_fact, own_label
from wiccap_scrapy.infer.details.shown import shown_fields
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.rule.model import ByPath, ByRegex, Node

Found = FoundItem | FoundList

# How many columns a person will read through, labelled values aside. Past that, a field must be likely to be data.
_ROOM = 80
_ROOM_BESIDE_SCHEMA = 26  # A page that declares its data leaves less to look for.
_LIKELY = 0.5
_POSSIBLE = 0.06  # A field too many is soon deleted, while one that is missing goes unnoticed.


def detail_content(pages: DetailPages, aligned: Sequence[Found], everything: bool = False) -> list[Found]:
    """Returns the main data, or with `everything` the rest too. `aligned` is what the Aligner has found."""
    shown = proposals(pages, aligned)
    model = Model.load("detail_field")
    for found in shown:
        found.confidence = model.probability(features_of(found, pages))
    shown.sort(key=lambda found: (not _role(found), not is_labelled_value(found), -(found.confidence or 0)))
    declared = declared_fields(pages, everything)
    in_schema = [found for found in declared if "meta tags" not in str(found.source)]
    heading = [found for found in shown if _role(found) == "title"][:1]
    # A meta tag often cuts the text short, so what the page shows goes before it.
    prose = [found for found in shown if _role(found) in ("body", "description")]
    ranked = dict.fromkeys([*heading, *in_schema, *prose, *declared, *shown])
    kept = _chosen(ranked, bool(in_schema), everything)
    return sorted(kept, key=lambda found: _place(found, pages))


def _chosen(ranked: Iterable[Found], has_schema: bool, everything: bool) -> list[Found]:
    kept: list[Found] = []
    items: list[FoundItem] = []
    for found in ranked:
        if isinstance(found, FoundItem) and any(is_same(found, earlier) for earlier in items):
            continue
        if everything or _is_wanted(found, kept, items, has_schema):
            kept.append(found)
            if isinstance(found, FoundItem):
                items.append(found)
    _settle_roles(items)
    return kept


def _is_wanted(found: Found, kept: list[Found], items: list[FoundItem], has_schema: bool) -> bool:
    room = _ROOM_BESIDE_SCHEMA if has_schema else _ROOM
    columns = sum(_columns(each) for each in (*kept, found) if not is_labelled_value(each))
    has_room = columns <= room or is_labelled_value(found) or _role(found)
    if has_room and not has_schema and is_short_fact(found, items):
        return True  # Nothing says which facts matter, and the model underrates those without a label.
    return (found.confidence or 0) >= (_POSSIBLE if has_room else _LIKELY) and not is_secondary(found, items)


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
    cut = {each.node.steps[:-1] for each in aligned if isinstance(each, FoundItem) and _is_cut_clean(each)}
    cut_texts = [pages.read(Node("Item", "", steps), None).values for steps in cut]
    shown = [found for found in shown if found.role or found.labels or found.values not in cut_texts]
    _unseat_rivals(shown)
    with_role = [found for found in shown if found.role]
    shown += leftover_fields(pages, [each for each in (*shown, *aligned) if isinstance(each, FoundItem)])
    return _first_of_equals([*with_role, *(each for each in aligned if each.labels), *shown, *aligned])


def _first_of_equals(proposed: Sequence[Found]) -> list[Found]:
    """Keeps one of the proposals that have the same values, with a label from any of them."""
    unique: dict[object, Found] = {}
    for found in proposed:
        if isinstance(found, FoundList):
            unique[found] = found
        elif found.values:
            values = tuple((number, tuple(map(compact, each))) for number, each in sorted(found.values.items()))
            first = unique.setdefault((values, () if found.role else own_label(found)), found)
            first.labels = first.labels or found.labels
    return list(unique.values())


def _unseat_rivals(shown: Sequence[FoundItem]) -> None:
    """Makes an ordinary field of a proposal whose role an earlier one has, with other values. Either may be wrong."""
    holders: dict[str, FoundItem] = {}
    for found in shown:
        first = holders.setdefault(found.role, found) if found.role else found
        differing = [number for number, values in found.values.items() if first.values.get(number, values) != values]
        if 2 * len(differing) > len(found.values):
            found.role = None


def _is_cut_clean(found: FoundItem) -> bool:
    """Tells whether the Aligner has cut the template's words from a text that holds one value."""
    steps = found.node.steps
    return len(steps) > 1 and isinstance(steps[-1], ByRegex) and found.part_of is None


def _columns(found: Found) -> int:
    return sum(map(_columns, found.content)) if isinstance(found, FoundList) else 1


def _place(found: Found, pages: DetailPages) -> tuple[int, ...]:
    """Sorts the heading first, then what the page shows in its order, then what it only declares."""
    step = found.node.steps[0] if isinstance(found, FoundItem) and len(found.node.steps) == 1 else None
    # Places compare best on one page.
    on_first = pages.each[0].page.root.select_one(step.css) if isinstance(step, ByPath) and step.css else None
    element = on_first if found.element and on_first in pages.each[0].order else found.element
    page = pages.page_of(element)
    if page is None or element is None:
        return 2, 0
    return int(_role(found) != "title"), page.distance(element), page.order[element]
