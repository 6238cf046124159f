"""How alike two values look."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from math import sqrt
from os.path import commonprefix

_ADDRESS = re.compile(r"\S*[/?]\S*[a-z]\S*|\S+\.(html?|php|aspx?|cgi|jpe?g|png|gif)\S*")


@lru_cache(maxsize=50_000)
def skeleton(value: str) -> str:
    """The kinds of character in a value: "$1,299.00" is "$9", and any run of words is "a"."""
    kinds = re.sub(r"\d[\d.,]*(?<=\d)", "9", re.sub(r"[^\W\d]+", "a", value[:200]))
    return re.sub(r"a(?:[ '’.,&-]+a)*\.?", "a", kinds).replace(" ", "")[:24]


@lru_cache(maxsize=50_000)
def likeness(value: str, example: str) -> float:
    """From 0 to 1."""
    lengths = sorted((len(value) + 6, len(example) + 6))
    size = sqrt(lengths[0] / lengths[1])
    if _ADDRESS.fullmatch(example):
        return 0.45 + 0.25 * size + 0.3 * min(len(commonprefix([value, example])), 8) / 8 if " " not in value else 0.15
    form = _same_form(skeleton(value), skeleton(example))
    digits = 1 - abs(_digit_share(value) - _digit_share(example))
    return (0.3 * form + 0.35 * size + 0.35 * digits) * (0.4 + 0.6 * digits)


@lru_cache(maxsize=50_000)
def _same_form(first: str, second: str) -> float:
    return SequenceMatcher(None, first, second, autojunk=False).ratio()


@lru_cache(maxsize=50_000)
def _digit_share(value: str) -> float:
    return sum(map(str.isdigit, value[:200])) / max(sum(map(str.isalnum, value[:200])), 1)
