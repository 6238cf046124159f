"""Tells the sentences of error pages from others, by the phrases in wording.toml."""

import re
import tomllib
from enum import IntEnum
from functools import cache, lru_cache
from importlib.resources import files
from string import Template
from typing import NamedTuple

from wiccap_scrapy.patterns import lazy_pattern
from wiccap_scrapy.problems import Code

_LONGEST_NOTICE = 200


class Sign(NamedTuple):
    """A kind of wrong page, and the text that shows it."""

    code: Code
    text: str


class Strength(IntEnum):
    """How surely a phrase, on its own, means an error."""

    WEAK = 1
    LIKELY = 2
    CERTAIN = 3


class Notice(NamedTuple):
    strength: Strength
    code: Code


_APOLOGY = re.compile(
    r"^(?:(?:(?:wh|o)?oops|uh.oh|oh no|hmm+|(?:we're |we are )?sorry(?:,? but)?"
    r"|(?:it )?looks like|oeps|hoppla|oups|ups|désolé|lo sentimos)\W+)+"
)
_STATUS = re.compile(r"^(?:(?:http|error|status|code)\W+)*([45]\d\d)(?:\.\d+)?\W+(?=[^\W\d])")
_EDGES = " .!?…:;,()[]\"'«»¡¿。！？"
BREAK = re.compile(r"\s+[-–—|·•»/]+\s+|\s*(?:\||::)\s*|(?<=[.!?:…])\s+|[。！，]")


@lru_cache(maxsize=512)
def notice_in(text: str) -> Notice | None:
    """Returns the kind of error that the text states, if it states one and nothing else."""
    folded = _fold(text[:_LONGEST_NOTICE]).strip(_EDGES)
    said = folded[apology.end() :] if (apology := _APOLOGY.match(folded)) else folded
    if (status := _STATUS.match(said)) and (rest := notice_in(said[status.end() :])):
        of_status = notice_in(status[1])
        if rest.strength > Strength.WEAK or (of_status and of_status.code is rest.code):
            return Notice(Strength.CERTAIN, rest.code)
    match = _patterns()["notice"].fullmatch(said)
    if not (match and match.lastgroup):
        return None
    strength, _, code = match.lastgroup.partition("__")
    return Notice(Strength[strength], Code(code))


def explains_error(text: str) -> bool:
    return _patterns()["explanation"].search(_fold(text)) is not None


def tells_of_own_content(text: str) -> bool:
    return _patterns()["own_content"].search(_fold(text)) is not None


def tells_of_end_of_list(text: str) -> bool:
    return len(text) <= _LONGEST_NOTICE and _patterns()["end_of_list"].search(_fold(text)) is not None


def _fold(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    """Returns the patterns by name. The groups in that of notices are named by strength and code."""
    wording = tomllib.loads(files(__package__).joinpath("wording.toml").read_text("utf-8"))

    def pattern(lines: str) -> str:
        return Template("|".join(lines.splitlines())).substitute(wording["words"])

    notices = (
        f"(?P<{strength.name}__{code}>{pattern(lines)})"
        for strength in reversed(Strength)
        for code, lines in wording[strength.name.lower()].items()
    )
    others = {name: lazy_pattern(pattern(lines)) for name, lines in wording["anywhere"].items()}
    return {"notice": re.compile("|".join(notices)), **others}
