"""Measures how alike a column of the old pages and one of the new are."""

import re
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from itertools import islice
from statistics import fmean

from wiccap_scrapy.analysis.sampling import thinned
from wiccap_scrapy.analysis.shapes import likeness, skeleton
from wiccap_scrapy.repair.evidence import Evidence
from wiccap_scrapy.repair.places import IMAGE, LINK, Label, Place
from wiccap_scrapy.repair.sheet import Column, Sides
from wiccap_scrapy.repair.words import key_of, label_likeness, tokens_of

_COMPARED = 12  # Pairs of scopes.
_WORDS_OF_A_RECORD = 80
_SPREAD = 4  # Places of each column, where they are compared each with each.


def is_comparable(old: Place, new: Place) -> bool:
    if new.is_label and not old.is_label:
        return False
    return old.attribute == new.attribute or not {old.attribute, new.attribute} & {LINK, IMAGE}


def weigh(old: Column, new: Column, sides: Sides) -> Evidence:
    paired = [(place, new.get(sides.pairs[number])) for number, place in old.items() if number in sides.pairs]
    paired = thinned(paired, _COMPARED)
    met = [(ours, theirs) for ours, theirs in paired if theirs]
    olds, news = _spread(old.values()), _spread(new.values())
    facing = met[:_SPREAD] or list(zip(olds, news, strict=False))
    sameness = [_sameness(ours, theirs) for ours, theirs in met]
    kept = {key_of(ours.text) for (ours, _), share in zip(met, sameness, strict=True) if share}
    is_like_kind = olds[0].attribute == news[0].attribute
    label = fmean(_label_match(ours.label, theirs.label) for ours, theirs in facing) * (1 if is_like_kind else 0.5)
    old_texts, new_texts = ({key_of(place.text) for place in column.values()} for column in (old, new))
    crossed = [(ours, theirs) for ours, theirs in zip(olds, [*news[1:], news[0]], strict=False)]
    is_certain = label >= 0.85 and all(theirs.label.is_certain for _, theirs in facing)
    stale = [
        _is_stale(ours, new[sides.pairs[number]], sides.old.texts[number], sides.has_same_content)
        for number, ours in islice(old.items(), _COMPARED)
        if sides.pairs.get(number) in new
    ]
    return Evidence(
        same=sum(sameness) / max(len(paired), 1),
        near=sum(_overlap(ours, theirs, sides, True) for ours, theirs in met) / max(len(paired), 1) * is_like_kind,
        wording=fmean(_overlap(ours, theirs, sides, False) for ours, theirs in crossed),
        label=label,
        shape=max(
            fmean(max(_looks(theirs.extents.get(kind, theirs.text), o.text) for o in olds) for theirs in news)
            for kind in _distinct_kinds(news[0])
        ),
        around=fmean(_surroundings(*pair) for pair in facing),
        markup=fmean(_markup(*pair) for pair in facing),
        presence=min(len(new) / len(sides.new.scopes) * len(sides.old.scopes) / len(old), 1),
        pairs=len(met),
        is_telling=len(kept) > 1 or any(len(text) > 4 or _signs(text) for text in kept),
        is_relabelled=label < 0.85 and all(a.label.is_marked and b.label.text for a, b in facing),
        is_in_slot=any(ours.label.peers & theirs.label.peers for ours, theirs in facing),
        is_one_of_few=len(sides.new.columns) <= 4 * _SPREAD + len(sides.new.scopes),
        has_sign=bool(frozenset.intersection(*(_signs(place.text) for place in (*olds, *news)))),
        is_topic=all(2 * sum(place.is_topic for place in places) > len(places) for places in (olds, news)),
        is_stale=not is_certain and 2 * sum(stale) > len(stale),
        may_be_new=is_like_kind and _may_be_new(old, news, sides) and not _was_there(old, new, sides),
        has_doubtful_ends=_has_doubtful_ends(olds, news),
        is_frozen=(
            len(new_texts) == 1 < len(new)
            and len(old_texts) > (max(len(old) / 2, 1) if label >= 0.85 else 1)
            and not any(sameness)
            and len({tuple(place.extents.values())[:3] for place in new.values()}) == 1
        ),
    )


def _is_stale(old: Place, new: Place, old_texts: Container[str], has_same_content: bool) -> bool:
    """Its text stood in another place of the old scope, even if our value is a part of it."""
    text, sameness = key_of(new.text), _sameness(old, new)
    is_ours = sameness == 1 or text in key_of(old.extents.get("holder", old.text))
    return not is_ours and len(text) > 3 and text in old_texts and (has_same_content or sameness > 0)


def _has_doubtful_ends(olds: Sequence[Place], news: Sequence[Place]) -> bool:
    were_cut = all(len(place.extents.get("holder", "")) > len(place.text) + 3 for place in olds)
    are_words = not any(re.search(r"\d", place.text) for place in olds)
    alone = fmean(max(_looks(theirs.text, ours.text) for ours in olds) for theirs in news)
    return (were_cut and are_words) or (alone < 0.75 and not any(ours.spans_texts for ours in olds))


def _was_there(old: Column, new: Column, sides: Sides) -> bool:
    """Its words were in the same Record before, as a part of some other text."""
    known = [
        tokens_of(new[sides.pairs[number]].text) <= sides.old.vocabularies[number] - tokens_of(ours.text)
        for number, ours in islice(old.items(), 4 * _COMPARED)
        if sides.pairs.get(number) in new and len(sides.old.vocabularies[number]) < _WORDS_OF_A_RECORD
    ]
    return len(known) > 1 and sum(known) > 0.7 * len(known)


def _may_be_new(old: Column, news: Sequence[Place], sides: Sides) -> bool:
    texts = [place.text for place in islice(old.values(), 40)]
    has_figures = all(re.search(r"\d", text) for text in texts)
    if sides.has_same_content and not has_figures:
        return False  # Figures change by themselves. Words that are gone from the same page were removed.
    forms = set(map(skeleton, texts))
    template = sides.old.template_words.difference(*map(tokens_of, texts))
    fitting = [
        any(
            (skeleton(text) in forms or len(forms) > 2 or not has_figures)
            and 2 * len(tokens_of(text) & template) < len(tokens_of(text))
            for text in _texts(place)
        )
        for place in news
    ]
    return 2 * sum(fitting) > len(fitting)


def _spread(places: Iterable[Place]) -> list[Place]:
    listed = list(places)
    return listed[:: max(len(listed) // _SPREAD, 1)][:_SPREAD]


@lru_cache(maxsize=100_000)
def _looks(value: str, example: str) -> float:
    """Capitals tell a product's code from its maker's name."""
    ours, theirs = (
        sum(map(str.isupper, text[:80])) / (sum(map(str.isalpha, text[:80])) + 3) for text in (value, example)
    )
    return likeness(value, example) * (1 - 0.4 * max(abs(ours - theirs) - 0.15, 0))


def _distinct_kinds(place: Place) -> list[str]:
    return list({text: kind for kind, text in reversed(list(place.extents.items())) if kind != "caption"}.values())[-3:]


def _texts(place: Place) -> Iterable[str]:
    return islice(dict.fromkeys(text for kind, text in place.extents.items() if kind != "caption"), 4)


def _sameness(old: Place, new: Place) -> float:
    value = key_of(old.text)
    if any(value == key_of(text) for text in new.extents.values()):
        return 1
    if (caption := old.extents.get("caption")) and key_of(caption) == key_of(new.extents.get("caption", "")):
        return 0.8
    if value in key_of(new.text) and (words := tokens_of(old.text)) and words <= tokens_of(new.text):
        was_part = len(old.extents.get("holder", "")) >= len(new.text) / 2
        return 0.95 if was_part else 0.5 + 0.35 * min(2 * len(old.text) / len(new.text), 1)
    return 0


def _overlap(old: Place, new: Place, sides: Sides, near_numbers: bool) -> float:
    return max(sides.words.overlap(old.text, text, near_numbers) for text in _texts(new))


def _label_match(old: Label, new: Label) -> float:
    direct = label_likeness(old.text, new.text)
    if old.is_repeated and old.heading:
        direct *= 0.3 + 0.7 * label_likeness(old.heading, new.heading)
    under = 0.95 * label_likeness(old.text, new.heading) * new.is_first * (not old.is_repeated or not direct)
    above = 0.87 * label_likeness(old.heading, new.text) * old.is_first * old.is_marked
    return max(direct, under, above) * (1 if old.is_certain else 0.9 if new.is_certain else 0.6)


def _surroundings(old: Place, new: Place) -> float:
    def side(ours: str, theirs: str) -> float:
        if key_of(ours).strip(":") == key_of(theirs).strip(":"):
            return 1
        return 0.6 * bool(ours and theirs) * likeness(theirs, ours) ** 2

    nearness = max(1 - 3 * abs(old.position - new.position), 0)
    return 0.35 * side(old.before, new.before) + 0.45 * side(old.after, new.after) + 0.2 * nearness


def _markup(old: Place, new: Place) -> float:
    ours, theirs = (place.names | tokens_of(place.label.text) for place in (old, new))
    names = len(ours & theirs) / max(min(len(ours), len(theirs)), 1)
    return 0.45 * names + 0.55 * _path_likeness(old.path[:8], new.path[:8]) - 0.4 * (old.attribute != new.attribute)


@lru_cache(maxsize=100_000)
def _path_likeness(first: tuple[str, ...], second: tuple[str, ...]) -> float:
    """Boxes come and go in a redesign. A heading or a link more often stays one."""
    if first == second:
        return 1
    ours, theirs = ([step.partition(".")[0].rstrip("123456") for step in path] for path in (first, second))
    telling = [
        {tag for tag in tags[:4] if not re.fullmatch("div|span|t[dhr]|tbody|table|", tag)} for tags in (ours, theirs)
    ]
    shared = len(telling[0] & telling[1]) / len(telling[0] | telling[1]) if any(telling) else 0.6
    return 0.55 * shared + 0.2 * (ours[:1] == theirs[:1]) + 0.15 * (first[:1] == second[:1])


@lru_cache(maxsize=100_000)
def _signs(text: str) -> frozenset[str]:
    return frozenset(skeleton(text)) - frozenset("a9().,;:'\"-/") if len(text) < 40 else frozenset()
