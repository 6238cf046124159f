"""Mends one Item: finds its column again, induces a locator for it, and verifies that."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.engine.values import converter
from wiccap_scrapy.repair.findings import Result
from wiccap_scrapy.repair.inducing import induce
from wiccap_scrapy.repair.matching import describe, find_match
from wiccap_scrapy.repair.reading import Values, column_of, labels_named_by, values_in
from wiccap_scrapy.repair.searching import Match
from wiccap_scrapy.repair.sheet import Column, Sides
from wiccap_scrapy.repair.targets import wanted_values
from wiccap_scrapy.repair.words import key_of, label_likeness
from wiccap_scrapy.rule.model import ByInput, ByRegex, Locator, Node

Mending = tuple[Result, tuple[Locator, ...] | None]  # With the new locators, if it is mended.

_SHOWN = 5


def mend_item(node: Node, sides: Sides) -> Mending:
    """`node` has only the locators that it runs on this page."""
    before, now = values_in(node, sides.old.scopes), values_in(node, sides.new.scopes)
    is_all_paired = len(sides.pairs) == len(before)
    if any(isinstance(step, ByInput) for step in node.steps) or (
        any(before) and is_all_paired and all(before[old] == now[new] for old, new in sides.pairs.items())
    ):
        return _shown(Result("unchanged"), before, now, sides), None
    old = column_of(node, sides.old, before) if any(before) else {} if any(now) else _by_label(node, sides)
    if not old:
        if any(now) or node.optional:
            return _shown(Result("unchanged", "The old pages have no value to check it by."), before, now, sides), None
        return Result("unsure", "It matches on neither the old pages nor the new. Give pages that have it."), None
    old = {number: replace(place, names=place.names | set(words_in(node.name))) for number, place in old.items()}
    match = find_match(old, current := column_of(node, sides.new, now), sides)
    if isinstance(match, Result):
        return _shown(match, before, [()] * len(now), sides), None
    if match.column is current and not (_has_lost_values(node, before, now, sides) or _has_litter(before, now, sides)):
        return _shown(Result("unchanged"), before, now, sides), None
    for locators in (each for twin in (match, *match.twins) for each in _proposals(node, old, before, twin, sides)):
        after = values_in(replace(node, steps=locators), sides.new.scopes)
        if after == now:
            return _shown(Result("unchanged"), before, now, sides), None
        if problem := _conversion_problem(node, before, after) or _count_problem(before, after):
            return _shown(
                Result("unsure", f"It seems to be {describe(match.column)}, but {problem}"), before, after, sides
            ), None
        count = f"{sum(map(bool, after))} of {len(now)} samples"
        return _shown(
            Result("mended", f"Found in {count} by {match.evidence.grounds or 'its place'}."), before, after, sides
        ), locators
    message = f"It seems to be {describe(match.column)}, but no locator gives just that on all samples."
    return _shown(Result("unsure", message), before, [()] * len(now), sides), None


def _by_label(node: Node, sides: Sides) -> Column:
    """A locator that misses on the old pages too may still say which label it means."""
    for label in reversed(list(labels_named_by(node))):
        columns = [
            column
            for column in sides.old.columns
            for place in list(column.values())[:1]
            if place.label.is_marked and not place.attribute and label_likeness(place.label.text, label) == 1
        ]
        if len(columns) == 1:
            return columns[0]
    return {}


def _has_lost_values(node: Node, before: Sequence[Values], now: Sequence[Values], sides: Sides) -> bool:
    """Some of a list of values are still on the page, and no longer found."""
    lost = [
        any(key_of(value) in sides.new.surfaces[new].piece_set for value in set(before[old]) - set(now[new]))
        for old, new in sides.pairs.items()
        if len(before[old]) > 1
    ]
    return node.multiple and 2 * sum(lost) > len(lost)


def _has_litter(before: Sequence[Values], now: Sequence[Values], sides: Sides) -> bool:
    """The old values are still there, and now come with more."""
    facing = [
        (key_of(before[old][0]), key_of(now[new][0])) for old, new in sides.pairs.items() if before[old] and now[new]
    ]
    return 2 * sum(ours in theirs and ours != theirs for ours, theirs in facing) > len(facing)


def _proposals(
    node: Node, old: Column, before: Sequence[Values], match: Match, sides: Sides
) -> Iterator[tuple[Locator, ...]]:
    wanted = wanted_values(node, old, before, match.column, sides)
    last = next(reversed(locators_of(node)), None)
    if isinstance(last, ByRegex) and not node.multiple:
        # The Regex says what the rule's author wants of the text, so it is kept if it still fits.
        holders = {
            number: replace(place, extents={"": place.extents.get("holder", place.text)})
            for number, place in old.items()
        }
        texts = wanted_values(node, holders, [()] * len(before), match.column, sides)
        locators = induce(node, match, texts, sides)
        if locators is not None and not any(isinstance(each, ByRegex) for each in locators):
            after = values_in(replace(node, steps=(*locators, last)), sides.new.scopes)
            if _is_as_before(after, before, wanted, sides):
                yield (*locators, last)
    if (locators := induce(node, match, wanted, sides)) is not None:
        yield locators


def _is_as_before(
    after: Sequence[Values], before: Sequence[Values], wanted: Mapping[int, Values], sides: Sides
) -> bool:
    examples = [values[0] for values in before if values][:8]
    kept = [after[new] == before[old] for old, new in sides.pairs.items() if wanted.get(new) == before[old]]
    if not (examples and all(kept) and all(after[number] for number in wanted)):
        return False
    return fmean(max(likeness(after[number][0], example) for example in examples) for number in wanted) >= 0.6


def _count_problem(before: Sequence[Values], after: Sequence[Values]) -> str | None:
    counts = [[len(values) for values in rows if values] for rows in (before, after)]
    if all(counts) and min(counts[0]) > 1 == max(counts[1]):
        return "that gives one value where there were always several."
    return None


def _conversion_problem(node: Node, before: Sequence[Values], after: Sequence[Values]) -> str | None:
    if not node.convert_to:
        return None
    convert = converter(node.convert_to, node.locale, node.format)

    def failures(rows: Sequence[Values]) -> list[str]:
        failed = []
        for value in (value for values in rows for value in values):
            try:
                convert(value)
            except ValueError:
                failed.append(value)
        return failed

    failed = failures(after)
    if len(failed) > len(failures(before)) and 5 * len(failed) > sum(map(len, after)):
        return f'{failed[0][:50]!r} does not convert As="{node.convert_to}".'
    return None


def _shown(result: Result, before: Sequence[Values], after: Sequence[Values], sides: Sides) -> Result:
    pairs = list(sides.pairs.items()) or list(zip(range(len(before)), range(len(after)), strict=False))
    pairs = sorted(pairs, key=lambda pair: not (before[pair[0]] or after[pair[1]]))[:_SHOWN]
    olds, news = ([" | ".join(rows[pair[side]]) or None for pair in pairs] for side, rows in enumerate((before, after)))
    return replace(result, before=olds, after=news)
