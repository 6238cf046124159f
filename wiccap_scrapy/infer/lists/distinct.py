"""Gives each field of a list one column: joins those that are alternatives, and drops copies."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.shapes import skeleton
from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.lists.columns import HEADINGS, Found, is_hidden, is_in
from wiccap_scrapy.infer.lists.prices import PRICE
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.rule.model import ByPath, FirstOf, Locator

_SAME = 0.9  # The share of its values that a column must repeat to be a copy.
_MOST = 0.5


def distinct_columns(content: Sequence[Found], records: Scopes) -> list[Found]:
    """Returns the fields with alternatives joined, and without those that only repeat another."""
    columns: list[Found] = []
    for found in content:
        if isinstance(found, FoundList):
            found.content = _without_copies(found.content)
        for position, earlier in enumerate(columns):
            if isinstance(found, FoundItem) and isinstance(earlier, FoundItem) and _are_alternatives(earlier, found):
                columns[position] = _joined(earlier, found, records)
                break
        else:
            columns.append(found)
    _name_shown_times(columns)
    return _without_copies(columns)


def _name_shown_times(columns: Sequence[Found]) -> None:
    """Makes the text of a <time> the twin of its attribute. It may say more, such as when an event ends."""
    times = [each for each in columns if isinstance(each, FoundItem) and each.element and each.element.tag == "time"]
    for stamp, text in pairwise(times):
        if stamp.element == text.element and not text.labels:
            text.role = "date_text"


def _without_copies(columns: Sequence[Found]) -> list[Found]:
    items = [found for found in columns if isinstance(found, FoundItem)]
    addresses = {value for item in items if item.node.type for value in item.all_values}
    items = [item for item in items if item.node.type or not addresses.issuperset(item.all_values)]
    kept: list[FoundItem] = []
    for item in sorted(items, key=lambda item: (not item.role, -len(item.values), is_hidden(item))):
        if item.values and not any(_repeats(item, other) for other in kept):
            kept.append(item)
    return [found for found in columns if isinstance(found, FoundList) or found in kept]


def _repeats(item: FoundItem, other: FoundItem) -> bool:
    """Whether a column has another's values, or for links the same pages."""
    if _is_labelled_by_title(item, other):
        return True
    if item.node.type != other.node.type or (item.labels and other.labels and item.labels != other.labels):
        return False

    def plain(values: tuple[str, ...]) -> set[str]:
        return {value.partition("#")[0] if item.node.type else re.sub(r"\W", "", compact(value)) for value in values}

    same = sum(plain(values) <= plain(other.values.get(owner, ())) for owner, values in item.values.items())
    return same >= _SAME * len(item.values)


def _is_labelled_by_title(item: FoundItem, title: FoundItem) -> bool:
    """Whether a column's label is only how a few of the titles begin, as in `Dune: Part Two`."""
    if not item.labels or len(item.values) > _MOST * len(title.values) or not is_in(title, f"a, {HEADINGS}"):
        return False
    opening = compact(f"{item.labels[-1]}:")
    same = sum(compact("".join(title.values.get(owner, ()))).startswith(opening) for owner in item.values)
    return same > _MOST * len(item.values)


def _are_alternatives(one: FoundItem, other: FoundItem) -> bool:
    """Whether two columns are one field, which some records mark up one way and some another."""
    if one.values.keys() & other.values.keys() or not (one.values and other.values and one.element and other.element):
        return False
    if any(each.node.multiple or each.part_of for each in (one, other)):
        return False
    if (one.node.type, one.role, one.labels) != (other.node.type, other.role, other.labels):
        return False
    if one.node.type or signature(one.element) == signature(other.element):
        return True
    if is_in(one, HEADINGS) and is_in(other, HEADINGS):
        return True
    if all(PRICE.fullmatch(value) for each in (one, other) for value in each.all_values[:5]):
        return True
    forms = [{skeleton(value) for value in each.all_values if re.search(r"\d\D+\d", value)} for each in (one, other)]
    return bool(forms[0] & forms[1])


def _joined(one: FoundItem, other: FoundItem, records: Scopes) -> FoundItem:
    """Returns one column for two alternatives: by a selector that fits both, or else by trying each in turn."""
    values = dict(sorted((one.values | other.values).items()))
    owners = list(records.scopes)
    expected = [list(values.get(owner, ())) for owner in owners]
    choices = (*_choices(one), *_choices(other))
    steps: tuple[Locator, ...] = (FirstOf(choices),)
    for css in _shared_selectors(one, choices, records):
        trial = replace(one.node, steps=(ByPath(css=css),))
        if all(found == wanted for found, wanted in zip(records.read(trial, owners), expected, strict=True)):
            steps = (ByPath(css=css),)
            break
    usual = max(one, other, key=lambda item: len(item.values))
    return replace(usual, node=replace(usual.node, steps=steps, optional=2 * len(values) < len(owners)), values=values)


def _choices(item: FoundItem) -> tuple[tuple[Locator, ...], ...]:
    steps = tuple(locators_of(item.node))
    return steps[0].choices if steps and isinstance(steps[0], FirstOf) else (steps,)


def _shared_selectors(item: FoundItem, choices: Sequence[tuple[Locator, ...]], records: Scopes) -> Iterator[str]:
    if item.element:
        yield from (each.css for each in Selectors(records.text_index(min(item.values))).describe(item.element)[:4])
    plain = [steps[0].css for steps in choices if len(steps) == 1 and isinstance(steps[0], ByPath) and steps[0].css]
    if len(plain) == len(choices):
        yield ", ".join(plain)
