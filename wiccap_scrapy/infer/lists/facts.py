"""Gives a column to each fact in a record's row of facts, such as `3 beds` and `2 baths`, or `Rooms` and its value."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from wiccap_scrapy.analysis.labels import could_be_label
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.page.labels import strip_colons
from wiccap_scrapy.rule.model import ByLabel, ByPath, Locator, Node

_MOST_FACTS = 8
_DOTS = frozenset("·•|")
_COUNT = re.compile(r"[\d.,]+\+? ?([^\W\d][\w ]{0,14}?)s?\.?")


def spread_facts(content: Sequence[FoundItem | FoundList], records: Scopes) -> Iterator[FoundItem | FoundList]:
    """Yields the content, with an Item for each fact in place of a list of them."""
    for found in content:
        facts = _by_label(found, records) if isinstance(found, FoundList) else _by_unit(found, records)
        if isinstance(found, FoundList) and not facts:
            facts = _flattened(found, records)
        yield from facts
        if not facts:
            yield found


def _by_label(found: FoundList, records: Scopes) -> list[FoundItem]:
    items = [each for each in found.content if isinstance(each, FoundItem) and not each.node.type]
    row = found.segmentation.record
    if len(items) != 2:
        return []
    label, value = sorted(items, key=lambda item: len(set(item.all_values)))
    names, css = list(dict.fromkeys(label.all_values)), _css_of(value)
    if not _are_names(names, len(label.all_values)):
        return []
    facts = []
    if css and isinstance(row, ByPath) and row.css and not found.segmentation.siblings:
        facts = _facts(value, {name: ByPath(css=f'{row.css}:contains("{name}") {css}') for name in names}, records)
    return facts or _facts(value, {name: ByLabel(strip_colons(name)) for name in names}, records)


def _flattened(found: FoundList, records: Scopes) -> list[FoundItem]:
    """Returns Items of the outer records for an inner list that has only one field, or one entry in each record."""
    items = [each for each in found.content if isinstance(each, FoundItem)]
    if len(items) < len(found.content) or found.segmentation.region:
        return []
    several = any(len(found.segmentation.apply(scope)) > 1 for scope in records.scopes.values())
    if several and len(items) > 1:
        return []
    flat = []
    for item in items:
        ways = (item.node.steps, (found.segmentation.record, *item.node.steps))
        nodes = (replace(item.node, steps=steps, multiple=several or item.node.multiple) for steps in ways)
        trials = (records.item(node, item.element) for node in nodes)
        same = next((trial for trial in trials if trial.all_values == item.all_values), None)
        if same is None:
            return []
        node = replace(same.node, optional=2 * len(same.values) < len(records.scopes))
        flat.append(replace(item, node=node, values=same.values, labels=item.labels or found.labels, part_of=None))
    return flat


def _by_unit(found: FoundItem, records: Scopes) -> list[FoundItem]:
    css, values = _css_of(found), [value for value in found.all_values if value not in _DOTS]
    dots = sorted(_DOTS.intersection(found.all_values))
    units = Counter(match[1] for value in values if (match := _COUNT.fullmatch(value)))
    if not css or len(values) <= len(found.values) or 2 * units.total() <= len(values):
        return []
    if not _are_names(list(units), len(values)):
        return []
    locators: dict[str, Locator] = {unit: ByPath(css=f'{css}:contains("{unit}")') for unit in units}
    counted = {owner: tuple(filter(_COUNT.fullmatch, each)) for owner, each in found.values.items()}
    facts = _facts(replace(found, values=counted), locators, records)
    if not facts or units.total() == len(values):
        return facts
    others = css + "".join(f':not(:contains("{text}"))' for text in (*units, *dots))
    rest = records.item(replace(found.node, steps=(ByPath(css=others),), optional=True), found.element)
    return [*facts, rest] if len(rest.all_values) + units.total() == len(values) else []


def _are_names(names: list[str], uses: int) -> bool:
    """Whether these are a few words that come again and again, and that a selector can tell apart."""
    are_apart = not any(one != other and one in other for one in names for other in names)
    are_plain = all(could_be_label(name) and not re.search(r'["\\\x00-\x1f]', name) for name in names)
    return 1 < len(names) <= min(_MOST_FACTS, uses // 3) and are_apart and are_plain


def _css_of(item: FoundItem) -> str | None:
    step = item.node.steps[0] if len(item.node.steps) == 1 else None
    is_plain = isinstance(step, ByPath) and not step.attr and not re.search(":scope|,", step.css or "")
    return step.css if isinstance(step, ByPath) and is_plain else None


def _facts(model: FoundItem, locators: dict[str, Locator], records: Scopes) -> list[FoundItem]:
    """Returns an Item for each name, or none if together they give other values than the list did."""
    owners, facts = list(records.scopes), []
    for name, locator in locators.items():
        node = Node("Item", "", (locator,))
        try:
            values = {
                owner: tuple(each) for owner, each in zip(owners, records.read(node, owners), strict=True) if each
            }
        except ValueError:  # Not every selector can be combined with :contains().
            return []
        facts.append(FoundItem(replace(node, optional=2 * len(values) < len(owners)), values, model.element, (name,)))
    given = Counter(value for fact in facts for value in fact.all_values)
    return facts if given >= Counter(model.all_values) else []
