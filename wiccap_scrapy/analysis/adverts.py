"""Finds what marks an element as an advert."""

import re
from collections.abc import Iterator, Sequence

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.class_names import is_generated, lasting_stem, words_in
from wiccap_scrapy.analysis.selectors import css_string
from wiccap_scrapy.page.text import collapse

_WORDS = frozenset({"ad", "ads", "adsbygoogle", "advert", "advertisement", "promo", "promoted", "sponsor", "sponsored"})
_LABEL = re.compile(
    r"(?i)\W*(ad|advert(isement)?|promoted|sponsored( by .{1,30}| \w+)?|anzeige|gesponsert|werbung|publicité|sponsorisé"
    r"|publicidad|patrocinado|sponsorizzato|gesponsord|広告|广告)\W*"
)
_NAMING = re.compile(r"rel|aria-label|data-[\w-]+")
_NO = ("false", "0", "no")
_SEARCHED = 80  # Elements in one entry.
_LONGEST_NAME = 30


def advert_marks(element: Element) -> list[str]:
    """Return the CSS conditions by which the element says that it is an advert, the most lasting first."""
    inside = element.select("*")[:_SEARCHED]
    marks = [*_own_marks(element), *(f":has({mark})" for each in inside for mark in _own_marks(each))]
    labels = (collapse(each.text) for each in inside if not each.select_one("*"))
    marks += [f":contains({css_string(label)})" for label in labels if _LABEL.fullmatch(label)]
    return list(dict.fromkeys(marks))


def is_advert(element: Element) -> bool:
    """Tell whether an element that stands among a list's entries is an advert or an aside, and no part of them."""
    opening = next(filter(None, map(collapse, element.strings)), "")
    return element.tag in ("aside", "ins") or any(_own_marks(element)) or bool(_LABEL.fullmatch(opening))


def adverts_among(entries: Sequence[Element]) -> list[Element]:
    """Return the entries with a mark that most lack. One that most have, as on a site of small ads, means nothing."""
    marks = [set(advert_marks(entry)) for entry in entries]
    common = {mark for mark in set().union(*marks) if 2 * sum(mark in each for each in marks) > len(entries)}
    return [entry for entry, own in zip(entries, marks, strict=True) if own - common]


def _own_marks(element: Element) -> Iterator[str]:
    for name in filter(_names_an_advert, (element.attr("class") or "").split()):
        if not is_generated(name):
            yield f".{escape_identifier(name)}"
        elif (stem := lasting_stem(name)) and _names_an_advert(stem):
            yield f"[class*={css_string(stem)}]"
    for name in filter(_NAMING.fullmatch, element.attrs):
        value = element.attr(name) or ""
        if _names_an_advert(name):
            if value.lower() not in _NO:
                yield f"[{name}={css_string(value)}]" if value.lower() in ("true", "1", "yes") else f"[{name}]"
        elif len(value) < _LONGEST_NAME:
            words = (word for word in value.split() if _names_an_advert(word) and not is_generated(word))
            yield from (f"[{name}~={css_string(word)}]" for word in words)


def _names_an_advert(name: str) -> bool:
    return not _WORDS.isdisjoint(words_in(name))
