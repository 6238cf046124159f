"""The ways in which an Item's values stop being what they were."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from math import inf
from statistics import median_low
from typing import NamedTuple

from wiccap_scrapy.monitor.drift.likeness import Likeness
from wiccap_scrapy.monitor.drift.odds import Limits, Rate, has_fallen
from wiccap_scrapy.monitor.drift.profile import Value

_USUAL = 0.9
_MOST = 0.5
_NEARLY_ALL = 0.8
_LENGTH_FACTOR = 2
_GROWTH_FACTOR = 2
_LETTERS_OF_PLAY = 6  # As from May to September.
_WHOLE_NUMBER = re.compile(r"\d{1,3}(?:[,. ]\d{3})+(?!\d)|\d+")


class Change(NamedTuple):
    url: str
    what: str


class ValueCheck:
    def __init__(self, name: str, old: Sequence[Value], new: Sequence[Value], limits: Limits) -> None:
        self.name, self.old, self.new, self.limits = name, list(old), list(new), limits

    def changes(self, likeness: Callable[[], Likeness]) -> Iterator[Change]:
        """Each way in which the values have changed, the most telling first."""
        if not (self.old and self.new) or {value.text for value in self.new} == {value.text for value in self.old}:
            return
        yield from self._twin()
        yield from self._constant()
        yield from self._neighbour(likeness())
        yield from self._kind()
        yield from self._shape()
        yield from self._length()
        old, new = ([value.parts > 1 for value in values] for values in (self.old, self.new))
        yield from self._lost(old, new, _NEARLY_ALL, "stand alone where there were several")

    def _twin(self) -> Iterator[Change]:
        for twin, _ in Counter(twin for value in self.new for twin in value.twins).most_common(1):
            old, new = ([twin not in value.twins for value in values] for values in (self.old, self.new))
            yield from self._lost(old, new, _NEARLY_ALL, f"are the same as {twin}")

    def _constant(self) -> Iterator[Change]:
        ((usual, _),), ((text, _),) = (Counter(v.text for v in each).most_common(1) for each in (self.old, self.new))
        differing = sum(value.text != text for value in self.new)
        if len(self.new) < 3 or differing > (1 - _USUAL) * len(self.new):
            return
        # Some value has to be the commonest, so one of each side proves nothing.
        old = Rate.of(sum(value.text != usual for value in self.old), len(self.old) - 1, _pages(self.old))
        new = Rate.of(differing, len(self.new) - 1, _pages(self.new))
        if _variety(self.old) < 2 * _pages(self.old):  # It goes with the page, as the words of a search do.
            new = new._replace(trials=min(new.trials, _pages(self.new)))
        # A few dates or numbers may well agree. A few texts that never did are a label or a button.
        is_label = old.share == 1 and not differing and min(old.trials, new.trials) >= 3 and self.new[0].kind == "words"
        if is_label or (old.share >= _NEARLY_ALL and has_fallen(old, new, _MOST, self.limits.chance)):
            url = next(value.url for value in self.new if value.text == text)
            yield Change(url, f"Its values used to vary, and now {1 - new.share:.0%} are {text!r}.")

    def _neighbour(self, likeness: Likeness) -> Iterator[Change]:
        owners = likeness.owners(self.new, self.name)
        ((other, _),) = Counter(owners).most_common(1)
        if other != self.name:
            old = [owner != other for owner in likeness.owners(self.old, self.name, are_known=True)]
            new = [owner != other or has_grown for owner, has_grown in zip(owners, self._grown, strict=True)]
            yield from self._lost(old, new, _NEARLY_ALL, f"look like those of {other}")

    def _kind(self) -> Iterator[Change]:
        kinds = [value.kind for value in self.old]
        ((usual, _),) = Counter(kinds).most_common(1)
        old, new = [kind == usual for kind in kinds], self._keep_kind(usual)
        what = f"are no longer {usual}"
        if usual == "numbers":
            has_digit = [any(map(str.isdigit, value.text)) for value in self.new]
            if all(old) and not any(has_digit) and len(self.new) >= min(len(self.old), 3):
                yield self._change(has_digit, what)  # Plain even in a single value.
            yield from self._lost(old, has_digit, self.limits.share, what)
        yield from self._lost(old, new, _MOST, what)

    def _keep_kind(self, kind: str) -> list[bool]:
        """Tells which new values are of a kind. Words with a number in them stay so, however long it gets."""
        if all(value.kind == kind for value in self.new):
            return [True] * len(self.new)
        usual = {(value.shape, _letters(value)) for value in self.old if value.kind == kind and "9" in value.shape}
        play = range(-_LETTERS_OF_PLAY, _LETTERS_OF_PLAY + 1)
        wordings = {(shape, letters + more) for shape, letters in usual for more in play}
        return [value.kind == kind or (value.shape, _letters(value)) in wordings for value in self.new]

    @cached_property
    def _grown(self) -> list[bool]:
        """Tells which new values are written as old ones were, with a number that has only moved on a little."""
        sizes: dict[str, list[int]] = {}
        for form, size in filter(None, map(_form_and_size, self.old)):
            sizes.setdefault(form, []).append(size)
        limits = {form: (min(each) / _GROWTH_FACTOR, max(each) * _GROWTH_FACTOR) for form, each in sizes.items()}
        return [
            found is not None and found[0] in limits and limits[found[0]][0] <= found[1] <= limits[found[0]][1]
            for found in map(_form_and_size, self.new)
        ]

    def _shape(self) -> Iterator[Change]:
        counts = Counter(value.shape for value in self.old)
        if all(value.shape in counts for value in self.new):
            return
        old = [counts[value.shape] > 1 for value in self.old]
        new = [value.shape in counts or has_grown for value, has_grown in zip(self.new, self._grown, strict=True)]
        yield from self._lost(old, new, _NEARLY_ALL, "have a new form")

    def _length(self) -> Iterator[Change]:
        lengths = sorted(value.length for value in self.old)
        low, high = lengths[len(lengths) // 10], lengths[-1 - len(lengths) // 10]
        for what, least, most in (
            ("are much shorter", low / _LENGTH_FACTOR - 2, inf),
            ("are much longer", 0, (high + 2) * _LENGTH_FACTOR),
        ):
            old, new = ([least <= value.length <= most for value in values] for values in (self.old, self.new))
            yield from self._lost(old, new, _NEARLY_ALL, what)

    def _lost(self, old: list[bool], new: list[bool], share: float, what: str) -> Iterator[Change]:
        """Gives a change if a trait that nearly all values had is now missing from a `share` of them."""
        if all(new):
            return
        before, now = _rate(old, self.old), _rate(new, self.new)
        is_plain = before.share >= _USUAL and 1 - now.share >= share
        if is_plain and has_fallen(before, now, self.limits.share, self.limits.chance):
            yield self._change(new, what)

    def _change(self, are_usual: list[bool], what: str) -> Change:
        odd = [value for value, is_usual in zip(self.new, are_usual, strict=True) if not is_usual]
        length = median_low(value.length for value in self.old)
        typical = next(value for value in self.old if value.length == length)
        share = len(odd) / len(self.new)
        return Change(odd[0].url, f"{share:.0%} of its values {what}: {odd[0].text!r}, where it had {typical.text!r}.")


def _letters(value: Value) -> int:
    return sum(map(str.isalpha, value.text))


def _form_and_size(value: Value) -> tuple[str, int] | None:
    """Returns a value with its whole numbers masked, and the first of them."""
    first = _WHOLE_NUMBER.search(value.text)
    return (_WHOLE_NUMBER.sub("9", value.text), int(re.sub(r"\D", "", first[0]))) if first else None


def _pages(values: Sequence[Value]) -> int:
    return len({value.url for value in values})


def _variety(values: Sequence[Value]) -> int:
    return len({(value.url, value.text) for value in values})


def _rate(hits: list[bool], values: Sequence[Value]) -> Rate:
    """The rate of the hits, in which a value that is repeated down a page counts as one trial."""
    rate = Rate.of(sum(hits), len(hits), _pages(values))
    return rate._replace(trials=min(rate.trials, _variety(values)))
