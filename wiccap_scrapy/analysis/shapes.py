"""What a value looks like when its content is set aside, and how alike two values look."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from math import sqrt
from os.path import commonprefix
from typing import Literal

URL = re.compile(r"((https?|file)://|www\.)\S+")
_PATH_OR_URL = re.compile(r"\S*[/?]\S*[a-z]\S*|\S+\.(html?|php|aspx?|cgi|jpe?g|png|gif)\S*")
_CODE = re.compile(r"\d{9,}[\dX]")  # Too long for an amount, so its length means something.
_TYPOGRAPHY = str.maketrans("‘’“”–—−", "''\"\"---")
_SIGN = re.compile(r"^[+-]+|(?<=[\s($£€])[+-](?=[$£€]?\d)")
_SCALE = re.compile(r"(?<=\d)(?:[kKMB]\b\+?|\+)")
_DURATION = re.compile(r"(?:\d+ ?(?:[dhms]|(?:day|hour|hr|min|minute|sec|second)s?)\b,? ?)+(?:ago|left)?")
_STUDIED_LENGTH = 200
_SHAPE_LENGTH = 24
_MAX_NUMBER_LENGTH = 40
# The parts of `likeness`. The first two lines each add up to 1.
_FORM, _SIZE, _DIGITS = 0.3, 0.35, 0.35
_ADDRESS, _ADDRESS_SIZE, _ADDRESS_START = 0.45, 0.25, 0.3
_NO_ADDRESS = 0.15
_DIGITS_VETO = 0.6  # The share that is lost when one value is all digits and the other has none.


@lru_cache(maxsize=50_000)
def skeleton(value: str) -> str:
    """Return how a value begins, with "9" for each number and "a" for each run of words: "$1,299.00" is "$9"."""
    return _masked(value)[:_SHAPE_LENGTH]


def rough_shape(value: str) -> str:
    """Return a skeleton that leaves out what varies within one field: signs, digit groups, and marks between words.

    It also leaves out what changes as a number grows: 999 becomes 1.2k, and "59m" becomes "1h 2m".
    """
    if URL.fullmatch(value):
        return "a"
    if _CODE.fullmatch(value):
        return f"code {len(value)}"
    unsigned = _SIGN.sub("", _SCALE.sub("", value.translate(_TYPOGRAPHY)))
    if _DURATION.fullmatch(unsigned):
        return "9a"
    prose_joined = re.sub(r"a([^9:]*a)?", "a", _masked(unsigned))
    return re.sub(r"9('?9)*", "9", prose_joined)


def broad_kind(value: str) -> Literal["addresses", "numbers", "words", "signs"]:
    """Return what a value mostly consists of. A short text is a number if a quarter of it is digits."""
    if URL.fullmatch(value):
        return "addresses"
    if len(value) <= _MAX_NUMBER_LENGTH and any(map(str.isdecimal, value)) and _digit_share(value) >= 1 / 4:
        return "numbers"
    return "words" if any(map(str.isalpha, value)) else "signs"


@lru_cache(maxsize=50_000)
def likeness(value: str, example: str) -> float:
    """Return how much a value looks like an example, from 0 to 1, by skeleton, length and share of digits."""
    shorter, longer = sorted((len(value) + 6, len(example) + 6))
    size = sqrt(shorter / longer)
    if _PATH_OR_URL.fullmatch(example):
        if " " in value:
            return _NO_ADDRESS
        return _ADDRESS + _ADDRESS_SIZE * size + _ADDRESS_START * min(len(commonprefix([value, example])), 8) / 8
    form = _skeleton_likeness(skeleton(value), skeleton(example))
    digits = 1 - abs(_digit_share(value) - _digit_share(example))
    return (_FORM * form + _SIZE * size + _DIGITS * digits) * (1 - _DIGITS_VETO * (1 - digits))


def _masked(value: str) -> str:
    words_masked = re.sub(r"[^\W\d]+", "a", value[:_STUDIED_LENGTH])
    masked = re.sub(r"\d[\d.,]*(?<=\d)", "9", words_masked)
    return re.sub(r"a(?:[ '’.,&-]+a)*\.?", "a", masked).replace(" ", "")


@lru_cache(maxsize=50_000)
def _skeleton_likeness(first: str, second: str) -> float:
    return SequenceMatcher(None, first, second, autojunk=False).ratio()


@lru_cache(maxsize=50_000)
def _digit_share(value: str) -> float:
    studied = value[:_STUDIED_LENGTH]
    return sum(map(str.isdigit, studied)) / max(sum(map(str.isalnum, studied)), 1)
