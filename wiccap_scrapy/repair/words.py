"""Measures how much two values, or two labels, say the same."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from math import sqrt

from wiccap_scrapy.analysis.text_index import compact

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[\u2e80-\ud7ff]|[^\W\d_]+")
_YEAR = re.compile(r"(19|20)\d\d")
_FILLERS = frozenset({"a", "an", "the", "of", "and", "in", "by", "for", "to"})
_OWN_WORDS = 0.8  # Times the share in common, where each label has words of its own.
MORE_WORDS = 0.75  # The likeness of a label that only adds words to another.

key_of = lru_cache(maxsize=200_000)(compact)


def mostly(answers: Iterable[object]) -> bool:
    """Whether more than half of the answers are true. With no answers, they are not."""
    votes = Counter(map(bool, answers))
    return votes[True] > votes[False]


def words_of(text: str) -> list[str]:
    return _TOKEN.findall(text.casefold())


def all_tokens(text: str) -> frozenset[str]:
    return frozenset(words_of(text))


@lru_cache(maxsize=100_000)
def tokens_of(value: str) -> frozenset[str]:
    """Returns the words of a value's beginning, which is enough to know it by."""
    return all_tokens(value[:600])


class Words:
    """Compares texts by their words. A word counts for less the more locations of a page have it."""

    def __init__(self, texts: Iterable[str], scopes: int) -> None:
        counts = Counter(token for text in texts for token in tokens_of(text))
        self._weights = {token: 1 / sqrt(count / scopes) for token, count in counts.items() if count > scopes}
        self._totals: dict[str, float] = {}

    def overlap(self, first: str, second: str, near_numbers: bool = True) -> float:
        """Returns the share of words in common, from 0 to 1. A figure that has moved a little counts in part."""
        ours, theirs = tokens_of(first), tokens_of(second)
        shared = sum(self._weights.get(token, 1) for token in ours & theirs)
        if near_numbers and (old := _figure(first)) and (new := _figure(second)) and old[0] != new[0]:
            shared += 0.9 * max(1 - 3 * abs(old[1] - new[1]) / max(old[1], new[1], 1e-9), 0)
        return min(2 * shared / (self._total(first) + self._total(second)), 1) if shared else 0

    def _total(self, text: str) -> float:
        if text not in self._totals:
            self._totals[text] = sum(self._weights.get(token, 1) for token in tokens_of(text))
        return self._totals[text]


@lru_cache(maxsize=100_000)
def _figure(text: str) -> tuple[str, float] | None:
    """Returns the number that a value begins with, as text and as an amount. Years and codes are not amounts."""
    found = re.match(r"\W{0,3}(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,5}(?:\.\d+)?)(?![\d/:-])", text)
    return (found[1], float(found[1].replace(",", ""))) if found and not _YEAR.fullmatch(found[1]) else None


@lru_cache(maxsize=100_000)
def label_likeness(first: str, second: str) -> float:
    """Returns 1 for the same words, 0.75 if one only adds words, and less if each has words of its own."""
    ours, theirs = stems_of(first), stems_of(second)
    if not (shared := len(ours & theirs)):
        return 0
    if ours == theirs:
        return 1
    return MORE_WORDS if shared == min(len(ours), len(theirs)) else _OWN_WORDS * 2 * shared / (len(ours) + len(theirs))


@lru_cache(maxsize=100_000)
def stems_of(label: str) -> frozenset[str]:
    """Returns a label's words without their endings."""
    words = tokens_of(label.replace("(s)", ""))
    return frozenset(re.sub(r"(?<=\w{3})(ies|e?s|y|e)$", "", word) for word in words - _FILLERS or words)
