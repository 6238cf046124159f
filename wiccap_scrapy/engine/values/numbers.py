"""The one number that a text holds."""

import math
import re
from decimal import Decimal
from typing import Any

from babel import Locale
from babel.numbers import NumberFormatError, get_decimal_symbol, get_group_symbol, parse_decimal

_NUMBER = re.compile(r"(?:(?<![\w.,])[.,](?=\d))?\d+(?:[.,]\d+|[ '’]\d{3}(?!\d))*(?:[eE][+-]?\d{1,3}(?!\w))?")
_PLAIN = re.compile(r"[$£€]?([0-9]{1,15}(?:\.[0-9]{1,2})?)")  # Most numbers, and each has just one reading.
_MINUS_BEFORE = re.compile(r"(?<![\w)])[-−–](?:[A-Z]{0,3}[^\w\s] ?|[A-Z]{3} ?)?\Z")
_MULTIPLIER = re.compile(r"[kKMB]\b| ?(?i:bn|mn|mio|mrd|thousand|[mb]illion\w*|trillion|lakh|crore)\b| ?[万亿½¼¾⅓⅔]")
_ENGLISH_CURRENCY = re.compile(r"(?<![R$])[$£¥₹] ?\Z")


def read_integer(value: Any, locale: Locale | None) -> int:
    number = _only_number(value, locale, commas_group=True)
    if number != number.to_integral_value():
        raise ValueError('It has a fraction. Use As="Decimal".')
    return int(number)


def read_decimal(value: Any, locale: Locale | None) -> float:
    if locale is None and isinstance(value, str) and (plain := _PLAIN.fullmatch(value)):
        return float(plain[1])
    return _finite(_only_number(value, locale, commas_group=False))


def read_price(value: Any, locale: Locale | None) -> float:
    """Returns the price in a text. Among several numbers, it is the one beside the currency."""
    if isinstance(value, str) and not _PLAIN.fullmatch(value):
        matches = list(_NUMBER.finditer(value))
        if not matches and value.strip(" !.").casefold() == "free":
            return 0.0
        currency = _currency_of(value) if len(matches) > 1 else None
        if currency and not re.search(r"\d\W{0,4}\s?(?:[-–]|to)\s?\W{0,4}\d", value):
            beside = [
                match
                for match in matches
                if value[: match.start()].rstrip().endswith(currency)
                or value[match.end() :].lstrip().startswith(currency)
            ]
            amounts = {_parse(match, locale, commas_group=False) for match in beside}
            if len(amounts) == 1 and not re.search(r"\d \d\d\b(?! ?%)", value):  # "$12 99" has its cents set apart.
                return _finite(amounts.pop())
    return read_decimal(value, locale)


def _currency_of(text: str) -> str | None:
    from price_parser import Price  # Slow to import, and most prices stand alone.

    return Price.fromstring(text).currency


def _finite(number: Decimal) -> float:
    if not math.isfinite(float(number)):
        raise ValueError("It is too large.")
    return float(number)


def _only_number(value: Any, locale: Locale | None, commas_group: bool) -> Decimal:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Decimal(str(value))
    matches = list(_NUMBER.finditer(str(value)))
    if len(matches) != 1:
        raise ValueError("It holds several numbers. Pick one with Regex." if matches else "It holds no number.")
    return _parse(matches[0], locale, commas_group)


def _parse(match: re.Match[str], locale: Locale | None, commas_group: bool) -> Decimal:
    before, after = match.string[max(match.start() - 8, 0) : match.start()], match.string[match.end() :]
    if _MULTIPLIER.match(after) or (after[:1] == "m" and _ENGLISH_CURRENCY.search(before)):
        raise ValueError("Its size depends on the word after it. Keep it as text, or pick the number with Regex.")
    digits, _, exponent = re.sub("[ '’]", "", match[0]).lower().partition("e")
    if len(digits) > 400:
        raise ValueError("It is too large.")
    digits = "".join(str(int(character)) if character.isdecimal() else character for character in digits)
    if locale:
        number = _in_locale(digits, locale)
    else:
        number = _by_its_form(digits, commas_group or bool(_ENGLISH_CURRENCY.search(before)))
    number = number.scaleb(int(exponent)) if exponent else number
    return number.copy_negate() if _MINUS_BEFORE.search(before) else number


def _in_locale(digits: str, locale: Locale) -> Decimal:
    try:
        if set(digits) & ({".", ","} - {get_decimal_symbol(locale), get_group_symbol(locale)}):
            raise NumberFormatError(digits)
        return parse_decimal(digits, locale, strict=True)
    except NumberFormatError:
        raise ValueError(f"Locale {locale} does not write numbers so. Check the Locale.") from None


def _by_its_form(digits: str, commas_group: bool) -> Decimal:
    readings = {}
    for group, point in (",.", ".,"):
        grouped = rf"[1-9]\d{{0,2}}(?:\{group}\d{{2,3}})*\{group}\d{{3}}"
        if re.fullmatch(rf"(?:{grouped}|\d*)(?:\{point}\d+)?", digits):
            readings[group] = Decimal(digits.replace(group, "").replace(point, "."))
    if len(set(readings.values())) == 1:
        return readings.popitem()[1]
    if readings and commas_group and "," in digits:
        return readings[","]
    raise ValueError('Its separators are ambiguous. Add a Locale, such as Locale="en" or Locale="de".')
