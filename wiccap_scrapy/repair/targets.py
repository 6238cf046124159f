"""Works out the text that an Item must give in each scope, from the column where it now begins."""

from collections.abc import Sequence
from statistics import fmean

import regex

from wiccap_scrapy.analysis.regexes import regexes_for
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.page.labels import strip_colons
from wiccap_scrapy.repair.columns import Column, PairedScopes
from wiccap_scrapy.repair.locations import Location
from wiccap_scrapy.repair.reading import Values, is_same_location
from wiccap_scrapy.repair.words import key_of, mostly
from wiccap_scrapy.rule.model import Node


def wanted_values(
    node: Node, old: Column, before: Sequence[Values], new: Column, paired: PairedScopes
) -> dict[int, Values]:
    """Returns the values that a mended locator must give, by the number of the new scope."""
    new = {number: location for number, location in new.items() if number not in paired.foreign} or new
    facing = {number: old[ours].text for ours, number in paired.pairs.items() if ours in old and number in new}
    kind = _best_extent(old, new, facing, paired)
    kept = {number: value for number, value in facing.items() if new[number].holds(value)}
    is_mostly_kept = len(kept) > 0.6 * len(facing)
    texts = _trimmed(old, new, kind, kept if is_mostly_kept else {})
    if not node.multiple:
        return {number: (text,) for number, text in texts.items()}
    runs = {number: _with_followers(new[number], kind, paired.new.locations[number]) for number in texts}
    lists = dict(runs)
    for ours, number in paired.pairs.items():
        if number in kept and _are_all_in(before[ours], paired.new.indexes[number]):
            lists[number] = before[ours]
        elif is_mostly_kept:
            lists.pop(number, None)
    return lists or runs


def _are_all_in(values: Values, text_index: TextIndex) -> bool:
    return bool(values) and all(key_of(value) in text_index.text for value in values)


def _trimmed(old: Column, new: Column, kind: str, kept: dict[int, str]) -> dict[int, str]:
    """Returns the new texts, cut as the old values were. `kept` has the old values, if most are still there."""
    texts = {number: location.extent(kind) for number, location in new.items()}
    was_cut = mostly(key_of(location.holder) != key_of(location.text) for location in old.values())
    if was_cut:
        return kept or _cut_as_before(old, texts)
    if mostly(key_of(texts[number]) == key_of(value) for number, value in kept.items()):
        return texts | {number: value for number, value in kept.items() if new[number].has_extent(value)}
    # After its label, a value that has grown a longer end is the site's new answer, and not the old one with litter.
    has_grown = all(new[n].label.is_marked and key_of(texts[n]).startswith(key_of(value)) for n, value in kept.items())
    return texts if has_grown else kept


def _best_extent(old: Column, new: Column, facing: dict[int, str], paired: PairedScopes) -> str:
    """Returns the kind of extent whose texts are most like the old values."""
    examples = [location.text for location in old.values()][:6]

    def fit(number: int, text: str) -> float:
        shape = max(likeness(text, example) for example in examples)
        if number not in facing:
            return shape
        score = 0.5 * shape + paired.words.overlap(facing[number], text)
        return score + 1 if key_of(facing[number]) == key_of(text) else score

    kinds = dict.fromkeys(kind for location in new.values() for kind in location.extents if kind != "caption")
    return max(kinds, key=lambda kind: fmean(fit(n, location.extent(kind)) for n, location in new.items()))


def _cut_as_before(old: Column, texts: dict[int, str]) -> dict[int, str]:
    """Returns the texts without what stood round the old values, or else those that are already bare."""
    cases = [(location.holder, location.text) for location in old.values()]
    for expression, _ in sorted(regexes_for(*cases[0]), key=lambda pair: pair[1]):
        cuts = [_cut(expression, text) for text in (*(holder for holder, _ in cases), *texts.values())]
        if cuts[: len(cases)] == [value for _, value in cases] and all(cuts):
            return dict(zip(texts, cuts[len(cases) :], strict=True))
    return {n: text for n, text in texts.items() if max(likeness(text, value) for _, value in cases) >= 0.8}


def _cut(expression: str, text: str) -> str:
    found = regex.search(expression, text, timeout=1)
    return (found[1 if found.re.groups else 0] or "").strip() if found else ""


def _with_followers(first: Location, kind: str, locations: Sequence[Location]) -> Values:
    """Returns a value with those that follow it in the same markup, up to the next label."""
    start = next((index for index, each in enumerate(locations) if is_same_location(each, first)), len(locations))
    run = [first]
    for location in locations[start + 1 :]:
        if location.label.is_marked and first.label.is_marked and location.label != first.label:
            if len(run) > 1 and strip_colons(run[-1].text) == location.label.text:
                run.pop()
            break
        if (location.path, location.attribute) == (first.path, first.attribute) and not location.is_after_colon:
            run.append(location)
    return tuple(location.extent(kind) for location in run)
