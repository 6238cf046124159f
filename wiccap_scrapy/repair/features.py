"""Measures the features by which the model compares a column of the old pages with one of the new."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Set
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import islice
from math import asinh, exp
from statistics import fmean

from turbohtml import Element, Node

from wiccap_scrapy.analysis.model import Features
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.shapes import likeness, rough_shape, skeleton
from wiccap_scrapy.analysis.signatures import overlap, signature
from wiccap_scrapy.page.labels import fold_label, strip_colons
from wiccap_scrapy.repair.columns import Column, PairedScopes
from wiccap_scrapy.repair.locations import IMAGE, LINK, Location, tags_of
from wiccap_scrapy.repair.roles import Role
from wiccap_scrapy.repair.words import key_of, label_likeness, stems_of, tokens_of

_COMPARED = 12  # Pairs of scopes.
_SPREAD = 3  # Places of each column, where they are compared each with each.
_WORDS_OF_A_RECORD = 80
_FEW = 30
_BOXES = frozenset({"", "div", "span", "table", "tbody", "tr", "td", "th"})
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

# The features that a report gives as the reasons for a match.
GROUNDS = {
    "values": ("same_values", "same_telling_values", "holds_values", "near_values", "same_followers"),
    "label": ("label", "same_label", "label_and_shape"),
    "structured_data": ("declared_path", "declared_name", "declared_opening", "declared_together", "name_declared"),
    "name": ("name_in_markup", "name_in_label"),
    "title": ("topic",),
    "markup": ("same_path", "same_step", "same_names", "same_context"),
    "shape": ("close_shape", "same_form", "same_signs"),
}


def is_comparable(old: Location, new: Location) -> bool:
    """Whether one could have become the other. A struck-out value never stands for one that held."""
    if (new.is_label and not old.is_label) or (new.is_struck and not old.is_struck):
        return False
    return old.attribute == new.attribute or not {old.attribute, new.attribute} & {LINK, IMAGE}


class Sought:
    """An old column that is to be found again. `name` is that of its Item, if it has one."""

    def __init__(self, column: Column, paired: PairedScopes, name: str = "", multiple: bool = False) -> None:
        self.column, self.paired, self.multiple = column, paired, multiple
        self.words = stems_of(name.replace("_", " "))
        self._compared = spread([number for number in column if number in paired.pairs], _COMPARED)
        self._examples = spread(list(column), _SPREAD)

    @cached_property
    def roles(self) -> list[Role]:
        return [self.paired.old.roles[number].of(self.column[number]) for number in self._examples]

    @cached_property
    def declared_names(self) -> frozenset[str]:
        """What the old pages' structured data calls the values."""
        return frozenset().union(*(role.opening.names for role in self.roles))

    def features(self, new: Column) -> Features:
        """Returns the features of a new column, each from 0 to 1, measured on a sample of its locations."""
        pairs = self.paired.pairs
        met = [(number, pairs[number]) for number in self._compared if pairs[number] in new]
        others = spread(list(new), _SPREAD)
        facing = met[:_SPREAD] or list(zip(self._examples, others, strict=False))
        rows = [self._of_pair(ours, theirs, new[theirs]) for ours, theirs in facing]
        features = {name: sum(row[name] for row in rows) / len(rows) for name in rows[0]}
        features |= self._of_values(new, met) | self._of_shapes([new[number] for number in others])
        scopes = len(self.paired.old.scopes) / len(self.paired.new.scopes)
        features["absence"] = 1 - min(len(new) / len(self.column) * scopes, 1)
        # Among a Record's few texts, a field can be told by elimination.
        features["few_places"] = _FEW / (_FEW + len(self.paired.new.locations[others[0]]))
        features["label_and_shape"] = features["label"] * features["shape"]
        features["few_and_shape"] = features["few_places"] * features["close_shape"]
        features["same_but_relabelled"] = features["same_values"] * features["relabelled"]
        return features

    def _of_pair(self, ours: int, theirs: int, new: Location) -> dict[str, float]:
        old, paired = self.column[ours], self.paired
        was, now = paired.old.roles[ours].of(old), paired.new.roles[theirs].of(new)
        witnesses = paired.new.roles[theirs].witnesses
        together = witnesses.of("".join(new.values)).names if new.followers else now.whole.names
        return {
            **_of_labels(old, new, paired),
            **_of_markup(old, new),
            **_of_roles(was, now),
            **_of_witnesses(was, now, witnesses.names),
            "declared_together": not together.isdisjoint(was.opening.names),
            "declared_as_more": self.multiple and witnesses.is_one_of_more(new.values),
            **(_of_run(new) if self.multiple else {"run_ends_early": 0, "run_starts_late": 0}),
            "name_in_markup": _echo(self.words, now.context),
            "name_in_label": _echo(self.words, stems_of(new.label.text)),
            "name_declared": _echo(self.words, stems_of(" ".join(now.whole.names))),
            "topic": old.is_topic and new.is_topic,
            "topic_differs": old.is_topic != new.is_topic,
        }

    def _of_values(self, new: Column, met: list[tuple[int, int]]) -> dict[str, float]:
        """Compares the values of paired scopes, and says what else became of them."""
        paired, counts = self.paired, Counter[str]()
        kept = set()
        for ours, theirs in met:
            old, location = self.column[ours], new[theirs]
            value, text = key_of(old.text), key_of(location.text)
            if value == text:
                kept.add(value)
            counts.update(name for name, holds in _fate(old, location, ours, paired).items() if holds)
        shares = {name: count / len(self._compared) for name, count in counts.items()}
        near = sum(paired.words.overlap(self.column[ours].text, new[theirs].text) for ours, theirs in met)
        same, captioned = shares.pop("same_values", 0), shares.pop("same_caption", 0)
        return {
            **shares,
            "same_values": same,
            "same_telling_values": same if _is_telling(kept) else 0,
            # A link whose address has changed is known by its words.
            "near_values": max(near / max(len(self._compared), 1), captioned),
            "frozen": not kept and _is_uniform(new) and not _is_uniform(self.column) and len(self.column) > 1,
        }

    def _of_shapes(self, news: list[Location]) -> dict[str, float]:
        olds = [self.column[number] for number in self._examples]
        if likeness(news[0].text, olds[0].holder) > likeness(news[0].text, olds[0].text):
            olds = [replace(old, extents={"value": old.holder}) for old in olds]  # It will be cut as they were.

        def best(compare: Callable[[str, str], float]) -> float:
            return fmean(max(compare(new.text, old.text) for old in olds) for new in news)

        def ratio(measure: Callable[[Location], float]) -> float:
            return _ratio(fmean(map(measure, olds)), fmean(map(measure, news)))

        shape = best(likeness)
        crossed = zip(olds, [*news[1:], news[0]], strict=False)
        return {
            "shape": shape,
            "close_shape": shape**4,
            "same_form": best(lambda first, second: _form(first) == _form(second)),
            "same_capitals": best(lambda first, second: 1 - abs(_capitals(first) - _capitals(second))),
            "same_ending": best(lambda first, second: first.endswith((".", "!")) == second.endswith((".", "!"))),
            "same_signs": best(lambda first, second: bool(_signs(first) & _signs(second))),
            "other_signs": 1 - best(lambda first, second: _signs(first) == _signs(second)),
            "wording": fmean(self.paired.words.overlap(old.text, new.text, False) for old, new in crossed),
            "length": ratio(lambda each: _bulk(each) / len(each.values)),
            "count": ratio(lambda each: len(each.values)),
            "bulk": ratio(_bulk),
            "repeats_itself": fmean(1 - len(set(new.values)) / len(new.values) for new in news),
        }


def _fate(old: Location, new: Location, number: int, paired: PairedScopes) -> dict[str, bool]:
    value, text = key_of(old.text), key_of(new.text)
    is_same, holds_it = value == text, value in text and tokens_of(old.text) <= tokens_of(new.text)
    caption = old.extents.get("caption")
    vocabulary = paired.old.vocabularies[number]
    has_known_words = len(vocabulary) < _WORDS_OF_A_RECORD and tokens_of(new.text) <= vocabulary - tokens_of(old.text)
    is_ours = text in key_of(old.holder) or new.text in old.followers
    return {
        "same_values": is_same,
        "holds_values": holds_it and not is_same,
        "same_caption": bool(caption) and caption == new.extents.get("caption"),
        "same_followers": bool(old.followers) and overlap(set(old.values), set(new.values)) * 2 > 1,
        "was_elsewhere": not is_ours and text in paired.old.texts[number],
        "words_were_elsewhere": not is_ours and has_known_words,
        "value_stands_elsewhere": not holds_it and len(value) > 3 and value in paired.new.texts[paired.pairs[number]],
        # Figures change by themselves. Words that are gone from the same page were removed.
        "words_changed_on_same_page": not holds_it and paired.has_same_content and not re.search(r"\d", value),
    }


def _of_labels(old: Location, new: Location, paired: PairedScopes) -> dict[str, float]:
    ours, theirs = old.label, new.label
    alike = label_likeness(ours.text, theirs.text)
    headings = label_likeness(ours.heading, theirs.heading)
    is_ambiguous = ours.is_repeated and bool(ours.heading)
    # A label may have become the heading over another, or the reverse.
    moved = max(
        label_likeness(ours.text, theirs.heading) if theirs.is_first and not (ours.is_repeated and alike) else 0,
        label_likeness(ours.heading, theirs.text) if ours.is_first and ours.is_marked else 0,
    )
    label = max(alike * headings if is_ambiguous else alike, moved)
    return {
        "label": label,
        "same_label": label == 1 and ours.is_certain,
        "label_under_other_heading": alike * (1 - headings) if is_ambiguous else 0,
        "relabelled": (1 - label) if ours.is_certain and theirs.is_marked else 0,
        "label_of_another": theirs.is_marked and label < 1 and fold_label(theirs.text) in paired.old.label_keys,
        "label_lost": ours.is_certain and not theirs.text,
        "label_gained": theirs.is_certain and not ours.text,
        "label_stands_elsewhere": ours.is_certain and label < 1 and fold_label(ours.text) in paired.new.label_keys,
        "among_same_labels": bool(ours.peers & theirs.peers),
    }


def _of_markup(old: Location, new: Location) -> dict[str, float]:
    ours, theirs = ({tag.rstrip("123456") for tag in tags_of(each)[:4]} - _BOXES for each in (old, new))
    return {
        "same_path": old.path == new.path,
        "same_step": old.path[:1] == new.path[:1],
        "same_tags": overlap(ours, theirs) if ours or theirs else 1,
        "same_names": _shared(old.names, new.names),
        "other_attribute": old.attribute != new.attribute,
        "same_text_before": _is_same_text(old.before, new.before),
        "same_text_after": _is_same_text(old.after, new.after),
        "like_neighbours": fmean([likeness(old.before, new.before), likeness(old.after, new.after)]),
        "position": exp(-4 * abs(old.position - new.position)),
        "cut_differs": (old.holder != old.text) != (new.holder != new.text),
    }


def _of_run(new: Location) -> dict[str, float]:
    """Says whether a run of values leaves out a like element that stands right after it, or right before."""

    def has_twin(element: Element, siblings: Iterable[Node]) -> bool:
        nearest = next((each for each in siblings if isinstance(each, Element) and each.text.strip()), None)
        return nearest is not None and signature(nearest) == signature(element)

    if not new.members:
        return {"run_ends_early": 0, "run_starts_late": 0}
    first, last = new.members[0], new.members[-1]
    return {
        "run_ends_early": has_twin(last, last.next_siblings),
        "run_starts_late": has_twin(first, first.previous_siblings),
    }


def _of_roles(old: Role, new: Role) -> dict[str, float]:
    return {
        "same_block": old.block == new.block and old.block not in _BOXES,
        "heading_differs": (old.block in _HEADINGS) != (new.block in _HEADINGS),
        "link_differs": old.is_link != new.is_link,
        "moved_to_head": new.is_in_head and not old.is_in_head,
        "moved_to_margin": new.is_in_margin and not old.is_in_margin,
        "became_hidden": new.is_hidden and not old.is_hidden,
        "became_fragment": new.is_fragment and not old.is_fragment,
        "now_follows_text": new.follows_text and not old.follows_text,
        "from_headline": exp(-abs(asinh(old.from_headline / 4) - asinh(new.from_headline / 4)) / 2),
        "peers": _ratio(old.peers, new.peers),
        "same_rank": old.rank == new.rank,
        "same_context": _shared(old.context, new.context),
    }


def _of_witnesses(old: Role, new: Role, declared: Set[str]) -> dict[str, float]:
    names = old.opening.names
    return {
        "declared_path": _shared(old.whole.paths, new.whole.paths),
        "declared_name": not old.whole.names.isdisjoint(new.whole.names),
        "declared_opening": not names.isdisjoint(new.opening.names),
        "declared_elsewhere": not names.isdisjoint(declared) and names.isdisjoint(new.opening.names),
        "declared_as_other": bool(new.whole.names) and names.isdisjoint(new.whole.names),
    }


def _shared(first: Set[str], second: Set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0


def _echo(words: Set[str], others: Set[str]) -> float:
    return len(words & others) / len(words) if words else 0


def _ratio(first: float, second: float) -> float:
    return (min(first, second) + 1) / (max(first, second) + 1)


def _bulk(location: Location) -> int:
    return sum(map(len, location.values))


def _is_same_text(first: str, second: str) -> bool:
    return strip_colons(key_of(first)) == strip_colons(key_of(second))


def _is_telling(kept: Collection[str]) -> bool:
    """Whether the same values could hardly be chance."""
    return len(kept) > 1 or any(len(text) > 4 or _signs(text) for text in kept)


def _is_uniform(column: Column) -> bool:
    texts: Iterable[str] = (key_of(location.text) for location in islice(column.values(), 4 * _COMPARED))
    return len(column) > 1 and len(set(texts)) == 1


_form = lru_cache(maxsize=50_000)(rough_shape)


@lru_cache(maxsize=50_000)
def _capitals(text: str) -> float:
    return sum(map(str.isupper, text[:80])) / (sum(map(str.isalpha, text[:80])) + 3)


@lru_cache(maxsize=50_000)
def _signs(text: str) -> frozenset[str]:
    """Returns the signs of a short value, such as a currency's."""
    return frozenset(skeleton(text)) - frozenset("a9().,;:'\"-/") if len(text) < 40 else frozenset()
