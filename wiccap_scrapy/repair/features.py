"""Measures the features by which a column of the old pages and one of the new are compared."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import compress, islice, starmap
from statistics import fmean

from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.shapes import likeness, skeleton
from wiccap_scrapy.analysis.signatures import overlap
from wiccap_scrapy.page.labels import strip_colons
from wiccap_scrapy.repair.columns import Column, PairedScopes
from wiccap_scrapy.repair.evidence import Evidence
from wiccap_scrapy.repair.locations import IMAGE, LINK, Location
from wiccap_scrapy.repair.words import key_of, label_likeness, mostly, tokens_of

_COMPARED = 12  # Pairs of scopes.
_WORDS_OF_A_RECORD = 80
_BOXES = frozenset({"", "div", "span", "table", "tbody", "tr", "td", "th"})
_SPREAD = 4  # Places of each column, where they are compared each with each.


def is_comparable(old: Location, new: Location) -> bool:
    if new.is_label and not old.is_label:
        return False
    return old.attribute == new.attribute or not {old.attribute, new.attribute} & {LINK, IMAGE}


def measure(old: Column, new: Column, paired: PairedScopes) -> Evidence:
    """Returns the features of a pair of columns, measured on a sample of their locations."""
    compared = spread([number for number in old if number in paired.pairs], _COMPARED)
    met = [(old[number], new[paired.pairs[number]]) for number in compared if paired.pairs[number] in new]
    olds, news = spread(list(old.values()), _SPREAD), spread(list(new.values()), _SPREAD)
    facing = met[:_SPREAD] or list(zip(olds, news, strict=False))
    crossed = zip(olds, [*news[1:], news[0]], strict=False)
    sameness = list(starmap(_sameness, met))
    kept = {key_of(ours.text) for ours, _ in compress(met, sameness)}
    label = fmean(starmap(_label_match, facing))
    near = sum(_shared_words(paired, met, near_numbers=True)) / max(len(compared), 1)
    is_like_kind = olds[0].attribute == news[0].attribute
    if not is_like_kind:
        label, near = label / 2, 0
    return Evidence(
        same=sum(sameness) / max(len(compared), 1),
        near=near,
        wording=fmean(_shared_words(paired, crossed, near_numbers=False)),
        label=label,
        shape=_shape(olds, news),
        around=fmean(starmap(_surroundings, facing)),
        markup=fmean(starmap(_markup, facing)),
        presence=min(len(new) / len(paired.new.scopes) * len(paired.old.scopes) / len(old), 1),
        pairs=len(met),
        is_telling=_is_telling(kept),
        is_relabelled=label < 0.85 and all(ours.label.is_marked and theirs.label.text for ours, theirs in facing),
        is_in_slot=any(ours.label.peers & theirs.label.peers for ours, theirs in facing),
        is_one_of_few=len(paired.new.columns) <= 4 * _SPREAD + len(paired.new.scopes),
        has_sign=bool(frozenset.intersection(*(_signs(location.text) for location in (*olds, *news)))),
        is_topic=_is_topic(olds) and _is_topic(news),
        is_stale=not (label >= 0.85 and all(theirs.label.is_certain for _, theirs in facing))
        and _is_stale(old, new, paired),
        may_be_new=is_like_kind and _may_be_new(old, news, paired) and not _was_there(old, new, paired),
        has_doubtful_ends=_has_doubtful_ends(olds, news),
        is_frozen=not kept and _is_frozen(old, new, label),
    )


def _shape(olds: Sequence[Location], news: Sequence[Location]) -> float:
    """Returns how much the new values look like the old, at the extent that fits best."""
    kinds = {text: kind for kind, text in reversed(list(news[0].extents.items())) if kind != "caption"}
    return max(_look_alike([new.extent(kind) for new in news], olds) for kind in list(kinds.values())[-3:])


def _look_alike(texts: Iterable[str], olds: Sequence[Location]) -> float:
    return fmean(max(_looks(text, old.text) for old in olds) for text in texts)


def _is_telling(kept: Collection[str]) -> bool:
    return len(kept) > 1 or any(len(text) > 4 or _signs(text) for text in kept)


def _is_topic(locations: Sequence[Location]) -> bool:
    return mostly(location.is_topic for location in locations)


def _is_frozen(old: Column, new: Column, label: float) -> bool:
    new_texts = {tuple(location.extents.values())[:3] for location in new.values()}
    old_texts = {key_of(location.text) for location in old.values()}
    return len(new_texts) == 1 < len(new) and len(old_texts) > (max(len(old) / 2, 1) if label >= 0.85 else 1)


def _is_stale(old: Column, new: Column, paired: PairedScopes) -> bool:
    """Whether the new texts mostly stood elsewhere in the old scopes, even if our values are parts of them."""
    stale = []
    for number, ours, theirs in paired.facing(dict(islice(old.items(), _COMPARED)), new):
        text, sameness = key_of(theirs.text), _sameness(ours, theirs)
        is_ours = sameness == 1 or text in key_of(ours.holder)
        was_there = len(text) > 3 and text in paired.old.texts[number]
        stale.append(was_there and not is_ours and (paired.has_same_content or sameness > 0))
    return mostly(stale)


def _has_doubtful_ends(olds: Sequence[Location], news: Sequence[Location]) -> bool:
    were_cut = all(len(location.extents.get("holder", "")) > len(location.text) + 3 for location in olds)
    are_words = not any(re.search(r"\d", location.text) for location in olds)
    alone = _look_alike([theirs.text for theirs in news], olds)
    return (were_cut and are_words) or (alone < 0.75 and not any(ours.spans_texts for ours in olds))


def _was_there(old: Column, new: Column, paired: PairedScopes) -> bool:
    """Whether the new words were in the same Record before, as a part of some other text."""
    known = [
        tokens_of(new[paired.pairs[number]].text) <= paired.old.vocabularies[number] - tokens_of(ours.text)
        for number, ours in islice(old.items(), 4 * _COMPARED)
        if paired.pairs.get(number) in new and len(paired.old.vocabularies[number]) < _WORDS_OF_A_RECORD
    ]
    return len(known) > 1 and sum(known) > 0.7 * len(known)


def _may_be_new(old: Column, news: Sequence[Location], paired: PairedScopes) -> bool:
    texts = [location.text for location in islice(old.values(), 40)]
    has_figures = all(re.search(r"\d", text) for text in texts)
    if paired.has_same_content and not has_figures:
        return False  # Figures change by themselves. Words that are gone from the same page were removed.
    forms = set(map(skeleton, texts))
    template = paired.old.template_words.difference(*map(tokens_of, texts))
    fitting = [
        any(
            (skeleton(text) in forms or len(forms) > 2 or not has_figures)
            and 2 * len(tokens_of(text) & template) < len(tokens_of(text))
            for text in _texts(location)
        )
        for location in news
    ]
    return mostly(fitting)


@lru_cache(maxsize=100_000)
def _looks(value: str, example: str) -> float:
    """Returns the likeness of two shapes, less if their capitals differ, as a code's and a name's do."""
    ours, theirs = (
        sum(map(str.isupper, text[:80])) / (sum(map(str.isalpha, text[:80])) + 3) for text in (value, example)
    )
    return likeness(value, example) * (1 - 0.4 * max(abs(ours - theirs) - 0.15, 0))


def _texts(location: Location) -> Iterable[str]:
    return islice(dict.fromkeys(text for kind, text in location.extents.items() if kind != "caption"), 4)


def _sameness(old: Location, new: Location) -> float:
    value = key_of(old.text)
    if new.has_extent(old.text):
        return 1
    if (caption := old.extents.get("caption")) and key_of(caption) == key_of(new.extents.get("caption", "")):
        return 0.8
    if value in key_of(new.text) and (words := tokens_of(old.text)) and words <= tokens_of(new.text):
        was_part = len(old.extents.get("holder", "")) >= len(new.text) / 2
        return 0.95 if was_part else 0.5 + 0.35 * min(2 * len(old.text) / len(new.text), 1)
    return 0


def _shared_words(paired: PairedScopes, facing: Iterable[tuple[Location, Location]], near_numbers: bool) -> list[float]:
    return [max(paired.words.overlap(old.text, text, near_numbers) for text in _texts(new)) for old, new in facing]


def _label_match(ours: Location, theirs: Location) -> float:
    """Returns how alike the labels are. One may have become the heading over the other."""
    old, new = ours.label, theirs.label
    match = label_likeness(old.text, new.text)
    if old.is_repeated and old.heading:
        match *= 0.3 + 0.7 * label_likeness(old.heading, new.heading)
    if new.is_first and not (old.is_repeated and match):
        match = max(match, 0.95 * label_likeness(old.text, new.heading))
    if old.is_first and old.is_marked:
        match = max(match, 0.87 * label_likeness(old.heading, new.text))
    if old.is_certain:
        return match
    return match * (0.9 if new.is_certain else 0.6)


def _surroundings(old: Location, new: Location) -> float:
    def side(ours: str, theirs: str) -> float:
        if strip_colons(key_of(ours)) == strip_colons(key_of(theirs)):
            return 1
        return 0.6 * likeness(theirs, ours) ** 2 if ours and theirs else 0

    nearness = max(1 - 3 * abs(old.position - new.position), 0)
    return 0.35 * side(old.before, new.before) + 0.45 * side(old.after, new.after) + 0.2 * nearness


def _markup(old: Location, new: Location) -> float:
    ours, theirs = (location.names | tokens_of(location.label.text) for location in (old, new))
    names = len(ours & theirs) / max(min(len(ours), len(theirs)), 1)
    markup = 0.45 * names + 0.55 * _path_likeness(old.path[:8], new.path[:8])
    return markup if old.attribute == new.attribute else markup - 0.4


@lru_cache(maxsize=100_000)
def _path_likeness(first: tuple[str, ...], second: tuple[str, ...]) -> float:
    """Returns how alike two paths are, mainly by their headings and links: boxes come and go in a redesign."""
    if first == second:
        return 1
    ours, theirs = ([step.partition(".")[0].rstrip("123456") for step in path] for path in (first, second))
    telling = set(ours[:4]) - _BOXES, set(theirs[:4]) - _BOXES
    shared = overlap(*telling) if any(telling) else 0.6
    return 0.55 * shared + (0.2 if ours[:1] == theirs[:1] else 0) + (0.15 if first[:1] == second[:1] else 0)


@lru_cache(maxsize=100_000)
def _signs(text: str) -> frozenset[str]:
    return frozenset(skeleton(text)) - frozenset("a9().,;:'\"-/") if len(text) < 40 else frozenset()
