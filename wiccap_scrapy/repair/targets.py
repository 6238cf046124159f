"""Given the column where an Item now begins, says just which text it must give in each scope."""

from collections.abc import Sequence
from statistics import fmean

import regex

from wiccap_scrapy.analysis.regexes import regexes_for
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.repair.places import Place
from wiccap_scrapy.repair.reading import Values, is_same_place
from wiccap_scrapy.repair.sheet import Column, Sides
from wiccap_scrapy.repair.words import key_of
from wiccap_scrapy.rule.model import Node


def wanted_values(node: Node, old: Column, before: Sequence[Values], new: Column, sides: Sides) -> dict[int, Values]:
    new = {number: place for number, place in new.items() if number not in sides.foreign} or new
    facing = {number: old[ours] for ours, number in sides.pairs.items() if ours in old and number in new}
    kind = _best_extent(old, new, facing, sides)
    texts = {number: place.extents.get(kind, place.text) for number, place in new.items()}
    kept = {number: ours.text for number, ours in facing.items() if _holds(new[number], ours.text)}
    was_cut = 2 * sum(key_of(p.extents.get("holder", p.text)) != key_of(p.text) for p in old.values()) > len(old)
    is_mostly_kept = len(kept) > 0.6 * len(facing)
    is_whole = 2 * sum(key_of(texts[number]) == key_of(value) for number, value in kept.items()) > len(kept)
    # After its label, a value that has grown a longer end is the site's new answer, and not the old one with litter.
    has_grown = all(new[n].label.is_marked and key_of(texts[n]).startswith(key_of(value)) for n, value in kept.items())
    if is_mostly_kept and (was_cut or not (is_whole or has_grown)):
        texts = kept
    elif is_mostly_kept and is_whole:
        texts |= {n: value for n, value in kept.items() if key_of(value) in map(key_of, new[n].extents.values())}
    elif was_cut:
        texts = _cut_as_before(old, texts)
    if not node.multiple:
        return {number: (text,) for number, text in texts.items()}
    lists = {number: _with_kin(new[number], kind, sides.new.places[number]) for number in texts}
    for ours, number in sides.pairs.items():
        is_kept = before[ours] and all(key_of(value) in sides.new.surfaces[number].text for value in before[ours])
        if number in kept and is_kept:
            lists[number] = before[ours]
        elif is_mostly_kept:
            lists.pop(number, None)
    return lists or {number: _with_kin(new[number], kind, sides.new.places[number]) for number in texts}


def _holds(place: Place, value: str) -> bool:
    return any(key_of(value) == key_of(text) for text in place.extents.values()) or key_of(value) in key_of(place.text)


def _best_extent(old: Column, new: Column, facing: Column, sides: Sides) -> str:
    examples = [place.text for place in old.values()][:6]

    def fit(number: int, text: str) -> float:
        shape = max(likeness(text, example) for example in examples)
        if number not in facing:
            return shape
        value = facing[number].text
        return 0.5 * shape + sides.words.overlap(value, text) + (key_of(value) == key_of(text))

    kinds = dict.fromkeys(kind for place in new.values() for kind in place.extents if kind != "caption")
    return max(kinds, key=lambda kind: fmean(fit(n, place.extents.get(kind, place.text)) for n, place in new.items()))


def _cut_as_before(old: Column, texts: dict[int, str]) -> dict[int, str]:
    """By what stood round the old values. Texts that have none of that are already bare."""
    cases = [(place.extents.get("holder", place.text), place.text) for place in old.values()]
    for expression, _ in sorted(regexes_for(*cases[0]), key=lambda pair: pair[1]):
        cuts = [_cut(expression, text) for text in (*(holder for holder, _ in cases), *texts.values())]
        if cuts[: len(cases)] == [value for _, value in cases] and all(cuts):
            return dict(zip(texts, cuts[len(cases) :], strict=True))
    return {n: text for n, text in texts.items() if max(likeness(text, value) for _, value in cases) >= 0.8}


def _cut(expression: str, text: str) -> str:
    found = regex.search(expression, text, timeout=1)
    return (found[1 if found.re.groups else 0] or "").strip() if found else ""


def _with_kin(first: Place, kind: str, places: Sequence[Place]) -> Values:
    """The values that follow it in the same markup, up to the next label."""
    start = next((index for index, place in enumerate(places) if is_same_place(place, first)), len(places))
    kin = [first]
    for place in places[start + 1 :]:
        is_kin = (place.path, place.attribute, place.is_after_colon) == (first.path, first.attribute, False)
        if place.label.is_marked and first.label.is_marked and place.label != first.label:
            kin = kin[:-1] if len(kin) > 1 and kin[-1].text.strip(":： ") == place.label.text else kin
            break
        kin += [place] * is_kin
    return tuple(place.extents.get(kind, place.text) for place in kin)
