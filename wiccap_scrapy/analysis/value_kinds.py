"""The kind of value that a field holds, where all of its samples agree."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wiccap_scrapy.analysis.shapes import URL


class Kind(NamedTuple):
    """A kind of value, such as a price, with the type and locale that convert it."""

    name: str
    convert_to: str | None = None
    locale: str | None = None
    is_lossless: bool = True
    is_telling: bool = True  # Enough to name a field after.


_ENGLISH = r"(\d{1,3}(,\d{3})+|\d+)(\.\d\d)?"
_GERMAN = r"(\d{1,3}(\.\d{3})+|\d+),\d\d"
_MONTH = r"(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_CURRENCY = (
    r"(?:[A-Z]{0,2} ?[$£€¥₹₩₽₺₪฿]|USD|EUR|GBP|CHF|CAD|AUD|ARS|MXN|BRL|INR|SEK|NOK|DKK|PLN|kr\.?|zł|Kč|Ft|[Ll]ei|円|元)"
)
_AMOUNT = r"\d[\d.,' ]*(?:[-–])?"
_PRICE = re.compile(rf"{_CURRENCY} ?{_AMOUNT}(?: ?{_CURRENCY})?\*?|{_AMOUNT} ?{_CURRENCY} ?\*?")
_KINDS = {
    rf"[$£€¥] ?{_ENGLISH}": Kind("price", "Price", "en", is_lossless=False),
    rf"€ ?{_GERMAN}|{_GERMAN} ?€": Kind("price", "Price", "de", is_lossless=False),
    _PRICE.pattern: Kind("price", "Price", is_lossless=False),
    r"(?i)\d([.,]\d\d?)? ?(out of 5( stars)?|/ ?5|stars?)|[★☆]{1,5}": Kind("rating"),
    r"(?i)(in stock|out of stock|sold out|unavailable)( ?\(.*\))?": Kind("availability"),
    r"(?i)(an?|\d+) (second|minute|hour|day|week|month|year)s? ago|yesterday|today": Kind("date"),
    r"\d{4}-\d\d-\d\d": Kind("date", "Date"),
    rf"{_MONTH} \d\d?, \d{{4}}|\d\d? {_MONTH} \d{{4}}": Kind("date", "Date", "en", is_lossless=False),
    r"\d\d?[/.]\d\d?[/.]\d{2,4}( \d\d?:\d\d.*)?|\d{4}-\d\d-\d\d[T ].*": Kind("date"),
    r"1[5-9]\d\d|20\d\d": Kind("year", "Integer"),
    # Longer runs of digits are codes, whose leading zeros a number would lose.
    r"0|[1-9]\d{0,3}|[1-9]\d{0,2}(,\d{3})+": Kind("number", "Integer", is_telling=False),
    r"\d+\.\d": Kind("number", "Decimal", is_telling=False),
    r"\d+\.\d\d": Kind("number", "Decimal", is_lossless=False, is_telling=False),
    r"[\d.,]+ ?%": Kind("percent"),
    r"[\w.+-]+@[\w-]+(\.[\w-]+)+": Kind("email"),
    r"\+?\(?\d{2,4}\)?[ ./-]\d{3}[ .-]\d{3,4}": Kind("phone"),
    URL.pattern: Kind("address"),
    r"[\d.,]+": Kind("number", is_telling=False),
    r".{150,}": Kind("description"),
}


def is_price(text: str) -> bool:
    """Tell whether a text is one amount with its currency."""
    return bool(_PRICE.fullmatch(text))


def kind_of(values: Sequence[str]) -> Kind | None:
    """Return the most specific kind that fits every value, if there is one."""
    matching = (kind for pattern, kind in _KINDS.items() if all(re.fullmatch(pattern, value) for value in values))
    return next(matching, None) if values else None
