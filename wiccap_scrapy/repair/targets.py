"""Works out the text that an Item must give in each scope, from the column where it now begins."""

from collections.abc import Sequence

import regex

from wiccap_scrapy.analysis.regexes import regexes_for
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.repair.columns import Column, PairedScopes
from wiccap_scrapy.repair.reading import Values
from wiccap_scrapy.repair.words import key_of, mostly
from wiccap_scrapy.rule.model import Node

_BARE = 0.8  # A text this like an old value has nothing round it to cut off.


def wanted_values(
    node: Node, old: Column, before: Sequence[Values], new: Column, paired: PairedScopes
) -> dict[int, Values]:
    """Returns the values that a mended locator must give, by the number of the new scope."""
    new = {number: location for number, location in new.items() if number not in paired.foreign} or new
    facing = {number: old[ours].text for ours, number in paired.pairs.items() if ours in old and number in new}
    kept = {number: value for number, value in facing.items() if new[number].holds(value)}
    is_mostly_kept = 3 * len(kept) > 2 * len(facing)
    if not node.multiple:
        return {number: (text,) for number, text in _trimmed(old, new, kept if is_mostly_kept else {}, paired).items()}
    return _lists(before, new, kept, paired)


def _lists(before: Sequence[Values], new: Column, kept: dict[int, str], paired: PairedScopes) -> dict[int, Values]:
    """Returns the runs of a Multiple Item, or its old values where those are all there in some other form."""
    runs = {number: location.values for number, location in new.items()}
    lists = dict(runs)
    for ours, number in paired.pairs.items():
        if number not in kept or (paired.new.roles[number].of(new[number]).whole.names and len(before[ours]) == 1):
            continue
        # The old values may stand in unrelated places, or be cut out of the texts of the run.
        is_run = {*map(key_of, before[ours])} <= {*map(key_of, runs[number])} or 1 < len(before[ours]) < len(
            runs[number]
        )
        if not is_run and _are_all_in(before[ours], paired.new.indexes[number]):
            lists[number] = before[ours]
    return lists


def _are_all_in(values: Values, text_index: TextIndex) -> bool:
    return bool(values) and all(key_of(value) in text_index.text for value in values)


def _trimmed(old: Column, new: Column, kept: dict[int, str], paired: PairedScopes) -> dict[int, str]:
    """Returns the new texts, cut as the old values were. `kept` has the old values, if most are still there."""
    texts = {number: location.text for number, location in new.items()}
    was_cut = mostly(key_of(location.holder) != key_of(location.text) for location in old.values())
    if was_cut:
        return kept or _cut_as_before(old, texts)
    if mostly(key_of(texts[number]) == key_of(value) for number, value in kept.items()):
        return texts | {number: value for number, value in kept.items() if new[number].has_extent(value)}
    # After its label, a value that has grown a longer end is the site's new answer, and not the old one with litter.
    has_grown = all(new[n].label.is_marked and key_of(texts[n]).startswith(key_of(value)) for n, value in kept.items())
    is_declared = all(paired.new.roles[number].of(new[number]).whole.names for number in kept)
    return texts if has_grown or is_declared else kept


def _cut_as_before(old: Column, texts: dict[int, str]) -> dict[int, str]:
    """Returns the texts without what stood round the old values, or else those that are already bare."""
    cases = [(location.holder, location.text) for location in old.values()]
    for expression, _ in sorted(regexes_for(*cases[0]), key=lambda pair: pair[1]):
        cuts = [_cut(expression, text) for text in (*(holder for holder, _ in cases), *texts.values())]
        if cuts[: len(cases)] == [value for _, value in cases] and all(cuts):
            return dict(zip(texts, cuts[len(cases) :], strict=True))
    return {n: text for n, text in texts.items() if max(likeness(text, value) for _, value in cases) >= _BARE}


def _cut(expression: str, text: str) -> str:
    found = regex.search(expression, text, timeout=1)
    return (found[1 if found.re.groups else 0] or "").strip() if found else ""
