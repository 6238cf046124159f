"""What values have in common when their content is set aside."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from wiccap_scrapy.monitor.drift.profile import Value

_ADDRESS = re.compile(r"((https?|file)://|www\.)\S+$")
_CODE = re.compile(r"\d{9,}[\dX]")  # Too long for an amount, so its length means something.
_NUMBER = re.compile(r"\d+(?:[.,'\s]\d+)*")
_LETTER = re.compile(r"[^\W\d_]")
_WORD = re.compile(r"[^\W\d_]+")
_PROSE = re.compile(r"[^\W\d_](?:[^\d:]*[^\W\d_])?\.?")
_DIGIT = re.compile(r"\d")


def kind_of(value: Value) -> str:
    text = value.text
    if _ADDRESS.match(text):
        return "addresses"
    digits, letters = len(_DIGIT.findall(text)), len(_LETTER.findall(text))
    return "numbers" if digits and letters <= 3 * digits and value.length <= 40 else "words" if letters else "signs"


def pattern_of(value: Value) -> str:
    """ "$1,299.00" and "$5" are both "$9". "In stock" and "Sold out" are both "a"."""
    if value.length > len(value.text) or _ADDRESS.match(value.text):
        return "a"
    if _CODE.fullmatch(value.text):
        return f"code {value.length}"
    return "".join(_NUMBER.sub("9", _PROSE.sub("a", value.text.lstrip("+-\u2212"))).split())


def _marks(value: Value) -> set[str]:
    """Words beside digits are left out, as this month's dates of arrival are last month's dates of departure."""
    text = value.text
    outline = _DIGIT.sub("9", _WORD.sub(lambda word: "A" if word[0].isupper() else "a", text))
    words = () if _DIGIT.search(text) else (text, *_WORD.findall(text)[:8])
    return {f"\0{outline[:24]}", *words}


class Likeness:
    """Tells which of a Record's Items a value is most like."""

    def __init__(self, items: Mapping[str, Sequence[Value]]) -> None:
        self._sizes = {name: len(values) for name, values in items.items()}
        self._owners: dict[str, Counter[str]] = defaultdict(Counter)
        for name, values in items.items():
            for value in values:
                for mark in _marks(value):
                    self._owners[mark][name] += 1

    def owners(self, values: Iterable[Value], name: str, are_known: bool = False) -> list[str]:
        """A value stays with its Item `name` unless another is far likelier. A known value doesn't vouch for itself."""
        found = []
        for value in values:
            votes: dict[str, float] = defaultdict(float)
            for owners in filter(None, map(self._owners.get, _marks(value))):
                shares = {each: (n - (are_known and each == name)) / self._sizes[each] for each, n in owners.items()}
                total = sum(shares.values())
                for each, share in shares.items() if total else ():
                    votes[each] += share / total
            best = max(sorted(votes), key=votes.__getitem__, default=name)
            found.append(best if votes[best] > 2 * votes[name] else name)
        return found
