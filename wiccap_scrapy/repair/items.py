"""Mends one Item: finds its column again, induces a locator for it, and verifies that."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.engine.items import ItemProcessor, Unreadable
from wiccap_scrapy.engine.rewriting import rewrites_of
from wiccap_scrapy.engine.values import converter
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.repair.columns import Column, PairedScopes, first_of
from wiccap_scrapy.repair.features import Sought
from wiccap_scrapy.repair.findings import UNCHANGED, Example, Grounds, Result
from wiccap_scrapy.repair.inducing import induce
from wiccap_scrapy.repair.matching import Answer, example_of, find_match, percent
from wiccap_scrapy.repair.reading import Values, column_of, labels_named_by, values_in
from wiccap_scrapy.repair.searching import ColumnMatch
from wiccap_scrapy.repair.targets import wanted_values
from wiccap_scrapy.repair.words import key_of, label_likeness, mostly
from wiccap_scrapy.rule.model import ByInput, ByMain, ByRegex, ByValue, Locator, Node

Mending = tuple[Result, tuple[Locator, ...] | None]  # With the new locators, if it is mended.

_SHOWN = 5
_PLACES = 4  # Of those with the same values, for each of which a locator is sought.
_ENOUGH_VALUES = 3  # Fewer may share a word by chance.
_ALIKE = 0.6  # The likeness of shape at which a kept Regex still gives values of the old kind.


def mend_item(node: Node, paired: PairedScopes) -> Mending:
    """Returns the verdict on an Item, and any new locators. `node` has only the locators that it runs on this page."""
    before, now = values_in(node, paired.old.scopes), values_in(node, paired.new.scopes)
    unchanged = _shown(UNCHANGED, before, now, paired)
    if _has_nothing_to_mend(node, now) or _gives_the_same(before, now, paired):
        return unchanged, None
    old = _old_column(node, before, now, paired)
    if not old and (any(now) or node.optional):
        return _shown(Result.of("unchanged", "no_old_value"), before, now, paired), None
    if not old:
        return Result.of("unsure", "never_matches"), None
    current = column_of(node, paired.new, now)
    answer = find_match(Sought(old, paired, node.name, node.multiple), current)
    if isinstance(answer, Result):
        return _shown(answer, before, [()] * len(now), paired), None
    is_spoilt = _has_lost_values(node, before, now, paired) or _has_litter(before, now, paired)
    if answer.column is current and not is_spoilt:
        return unchanged, None
    places = [match for match in answer.matches if match.column is not current][:_PLACES] or answer.matches
    proposals = (each for match in places for each in _proposals(node, old, before, match, paired))
    if (locators := next(proposals, None)) is None:
        result = Result.of("unsure", "no_locator", column=example_of(answer.column))
        return _shown(result, before, [()] * len(now), paired), None
    after = values_in(replace(node, steps=locators), paired.new.scopes)
    if after == now:
        return unchanged, None
    result = _verify(node, answer, before, after)
    return _shown(result, before, after, paired), None if result.is_lost else locators


def _has_nothing_to_mend(node: Node, now: Sequence[Values]) -> bool:
    """Tells whether an Item names no markup that a redesign could have changed."""
    return any(isinstance(step, ByInput | ByValue) for step in node.steps) or (node.steps == (ByMain(),) and all(now))


def _gives_the_same(before: Sequence[Values], now: Sequence[Values], paired: PairedScopes) -> bool:
    is_all_paired = len(paired.pairs) == len(before)
    return any(before) and is_all_paired and all(before[old] == now[new] for old, new in paired.pairs.items())


def _old_column(node: Node, before: Sequence[Values], now: Sequence[Values], paired: PairedScopes) -> Column:
    """Returns where the Item's old values stood."""
    return column_of(node, paired.old, before) if any(before) or any(now) else _by_label(node, paired)


def _by_label(node: Node, paired: PairedScopes) -> Column:
    """Returns the one old column under a label that the locator names, for a locator that misses on the old pages."""
    labelled = [each for each in paired.old.columns if first_of(each).label.is_marked and not first_of(each).attribute]
    for label in reversed(list(labels_named_by(node))):
        columns = [each for each in labelled if label_likeness(first_of(each).label.text, label) == 1]
        if len(columns) == 1:
            return columns[0]
    return {}


def _has_lost_values(node: Node, before: Sequence[Values], now: Sequence[Values], paired: PairedScopes) -> bool:
    """Whether some of a list of values are still on the pages, and no longer found."""
    return node.multiple and mostly(
        any(key_of(value) in paired.new.indexes[new].piece_set for value in set(before[old]) - set(now[new]))
        for old, new in paired.pairs.items()
        if len(before[old]) > 1
    )


def _has_litter(before: Sequence[Values], now: Sequence[Values], paired: PairedScopes) -> bool:
    """Whether the old values are still given, but now with more text round them."""
    facing = [(before[old][0], now[new][0]) for old, new in paired.pairs.items() if before[old] and now[new]]
    return mostly(key_of(ours) in key_of(theirs) and key_of(ours) != key_of(theirs) for ours, theirs in facing)


def _proposals(
    node: Node, old: Column, before: Sequence[Values], match: ColumnMatch, paired: PairedScopes
) -> Iterator[tuple[Locator, ...]]:
    wanted = wanted_values(node, old, before, match.column, paired)
    last = next(reversed(locators_of(node)), None)
    if isinstance(last, ByRegex) and not node.multiple:
        # The Regex says what the rule's author wants of the text, so it is kept if it still fits.
        holders = {number: replace(location, extents={"": location.holder}) for number, location in old.items()}
        texts = wanted_values(node, holders, [()] * len(before), match.column, paired)
        locators = induce(node, match, texts, paired)
        if locators is not None and not any(isinstance(each, ByRegex) for each in locators):
            after = values_in(replace(node, steps=(*locators, last)), paired.new.scopes)
            if _is_as_before(after, before, wanted, paired):
                yield (*locators, last)
    if (locators := induce(node, match, wanted, paired)) is not None:
        yield locators
    # Under its own label, a text that can't be cut back to the old value is the site's new answer.
    whole = {number: location.values for number, location in match.column.items()}
    is_whole = match.features["same_label"] == 1 and not match.features["cut_differs"]
    if is_whole and whole != wanted and (locators := induce(node, match, whole, paired)) is not None:
        yield locators


def _is_as_before(
    after: Sequence[Values], before: Sequence[Values], wanted: Mapping[int, Values], paired: PairedScopes
) -> bool:
    kept = [after[new] == before[old] for old, new in paired.pairs.items() if wanted.get(new) == before[old]]
    given = [after[number] for number in wanted]
    return all(kept) and all(given) and _have_old_shape(given, before)


def _have_old_shape(after: Sequence[Values], before: Sequence[Values]) -> bool:
    examples, firsts = ([values[0] for values in rows if values] for rows in (before, after))
    if not (examples and firsts):
        return False
    return fmean(max(likeness(value, example) for example in examples[:8]) for value in firsts) >= _ALIKE


def _verify(node: Node, answer: Answer, before: Sequence[Values], after: Sequence[Values]) -> Result:
    """Returns "mended", unless the new values fail to convert, or differ from the old in number or in form."""
    column, failed = example_of(answer.column), _unconvertible(node, after)
    if len(failed) > len(_unconvertible(node, before)) and 5 * len(failed) > sum(map(len, after)):
        return Result.of(
            "unsure", "does_not_convert", column=column, value=Example(failed[0]), to=node.convert_to or ""
        )
    if sum(map(bool, before)) > 1 and min(map(len, filter(None, before))) > 1 == max(map(len, after)):
        return Result.of("unsure", "too_few_values", column=column)
    was_cut = any(before) and any(isinstance(each, ByRegex) for each in node.steps)
    if was_cut and (not _have_old_shape(after, before) or _lie_outside(after, answer)):
        return Result.of("unsure", "cut_otherwise", column=column)
    if word := _added_word(before, after):
        return Result.of("unsure", "added_word", column=column, value=Example(word))
    grounds, confidence = Grounds(tuple(answer.matches[0].grounds)), percent(answer.confidence)
    found = sum(map(bool, after))
    return Result.of("mended", "found_by", found=found, samples=len(after), grounds=grounds, percent=confidence)


def _lie_outside(after: Sequence[Values], answer: Answer) -> bool:
    """Whether the values were cut from another part of something that holds the likeliest place."""
    column = max(answer.matches, key=lambda match: match.log_odds).column
    pairs = ((key_of(after[number][0]), key_of(each.text)) for number, each in column.items() if after[number])
    return mostly(value not in text and text not in value for value, text in pairs)


def _added_word(before: Sequence[Values], after: Sequence[Values]) -> str | None:
    """Returns a word of the template that all new values begin or end with, where the old ones had none."""
    olds, news = ([text.split() for text in {each[0] for each in rows if each} if text] for rows in (before, after))
    if min(len(olds), len(news)) < _ENOUGH_VALUES:
        return None
    for edge in (0, -1):
        word, *others = {words[edge] for words in news}
        is_new = len({words[edge] for words in olds}) > 1 and not any(word in words for words in olds)
        if word.isalpha() and is_new and not others:
            return word
    return None


def _unconvertible(node: Node, rows: Sequence[Values]) -> list[str]:
    if not node.convert_to:
        return []
    convert = converter(node.convert_to, node.locale, node.format)
    processor, page = ItemProcessor(node, None, convert, rewrites=rewrites_of(node)), Page("", "")
    return [value for values in rows for value in values if isinstance(processor.finished(value, page), Unreadable)]


def _shown(result: Result, before: Sequence[Values], after: Sequence[Values], paired: PairedScopes) -> Result:
    pairs = list(paired.pairs.items()) or list(zip(range(len(before)), range(len(after)), strict=False))
    pairs = sorted(pairs, key=lambda pair: not (before[pair[0]] or after[pair[1]]))[:_SHOWN]
    olds, news = ([" | ".join(rows[pair[side]]) or None for pair in pairs] for side, rows in enumerate((before, after)))
    return result.showing(olds, news)
