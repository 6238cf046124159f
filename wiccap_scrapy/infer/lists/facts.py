"""Gives a column to each fact in a record's row of facts, such as `3 beds` and `2 baths`, or `Rooms` and its value."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from wiccap_scrapy.analysis.labels import could_be_label
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.rule.model import ByPath, Node

_MOST_FACTS = 8
_COUNT = re.compile(r"[\d.,]+\+? ?([^\W\d][\w ]{0,14}?)s?\.?")


def spread_facts(content: Sequence[FoundItem | FoundList], records: Scopes) -> Iterator[FoundItem | FoundList]:
    """Yields the content, with an Item for each fact in place of a list of them."""
    for found in content:
        facts = _by_label(found, records) if isinstance(found, FoundList) else _by_unit(found, records)
        yield from facts
        if not facts:
            yield found


def _by_label(found: FoundList, records: Scopes) -> list[FoundItem]:
    items = [each for each in found.content if isinstance(each, FoundItem) and not each.node.type]
    row = found.segmentation.record
    if len(items) != 2 or found.segmentation.siblings or not isinstance(row, ByPath) or not row.css:
        return []
    label, value = sorted(items, key=lambda item: len(set(item.all_values)))
    names, css = list(dict.fromkeys(label.all_values)), _css_of(value)
    if not css or not _are_names(names, len(label.all_values)):
        return []
    return _facts(value, {name: f'{row.css}:contains("{name}") {css}' for name in names}, records)


def _by_unit(found: FoundItem, records: Scopes) -> list[FoundItem]:
    css, values = _css_of(found), found.all_values
    units = Counter(match[1] for value in values if (match := _COUNT.fullmatch(value)))
    if not css or len(values) <= len(found.values) or units.total() < len(values):
        return []
    if not _are_names(list(units), len(values)):
        return []
    return _facts(found, {unit: f'{css}:contains("{unit}")' for unit in units}, records)


def _are_names(names: list[str], uses: int) -> bool:
    """Whether these are a few words that come again and again, and that a selector can tell apart."""
    are_apart = not any(one != other and one in other for one in names for other in names)
    are_plain = all(could_be_label(name) and not re.search(r'["\\\x00-\x1f]', name) for name in names)
    return 1 < len(names) <= min(_MOST_FACTS, uses // 3) and are_apart and are_plain


def _css_of(item: FoundItem) -> str | None:
    step = item.node.steps[0] if len(item.node.steps) == 1 else None
    is_plain = isinstance(step, ByPath) and not step.attr and not re.search(":scope|,", step.css or "")
    return step.css if isinstance(step, ByPath) and is_plain else None


def _facts(model: FoundItem, selectors: dict[str, str], records: Scopes) -> list[FoundItem]:
    """Returns an Item for each name, or none if together they give other values than the list did."""
    owners, facts = list(records.scopes), []
    for name, css in selectors.items():
        node = Node("Item", "", (ByPath(css=css),))
        try:
            values = {
                owner: tuple(each) for owner, each in zip(owners, records.read(node, owners), strict=True) if each
            }
        except ValueError:  # Not every selector can be combined with :contains().
            return []
        facts.append(FoundItem(replace(node, optional=2 * len(values) < len(owners)), values, model.element, (name,)))
    given = Counter(value for fact in facts for value in fact.all_values)
    return facts if given >= Counter(model.all_values) else []
