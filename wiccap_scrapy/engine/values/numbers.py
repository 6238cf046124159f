"""The one number that a text holds."""

import math
import re
import unicodedata
from decimal import Decimal
from functools import cache
from typing import Any

from babel import Locale
from babel.numbers import NumberFormatError, get_decimal_symbol, get_group_symbol, parse_decimal

from wiccap_scrapy.page.shown import APART, CURRENCY_SIGN, CURRENCY_WORD, MINOR_UNIT, POWER
from wiccap_scrapy.patterns import lazy_pattern

_NUMBER = lazy_pattern(
    r"(?:(?<![\w.,])[.,](?=\d))?(?:\d{1,3}(?:[ '’]\d{3}(?!\d))+|\d+)"
    r"(?:[.,]\d{3}(?: \d{3}(?!\d))+|[.,]\d+)*(?:[eE][+-]?\d{1,3}(?!\w))?"
)
_PLAIN = re.compile(r"[$£€]?([0-9]{1,15}(?:\.[0-9]{1,2})?)")  # Most numbers, and each has just one reading.
_UNSEEN_MARKS = "\xad\u061c\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u2060\u2066\u2067\u2068\u2069\ufeff"
_VARIANTS = str.maketrans("‐‑‒﹣－，．", "-----,.", _UNSEEN_MARKS)
_CURRENCY = r"(?:[A-Z]{0,3}[^\w\s] ?|[A-Z]{3} ?|(?i:kr|rs|fr|r)\.? ?)"
_MINUS_BEFORE = lazy_pattern(
    rf"(?:(?<![\w)])(?:[-–]|− ?){_CURRENCY}?|(?:{CURRENCY_SIGN}|\b(?:kr|CHF|EUR|USD|GBP|SEK))[-−–] ?)\Z"
)
_LOOSE_DASH_BEFORE = lazy_pattern(rf"[-–] {_CURRENCY}?")
_BRACKETED = lazy_pattern(
    r"[^\w(]*(?:[A-Z]{3} ?)?\((?:[A-Z]{0,3}\W{0,2})\d[\d.,' ]*(?:\W{0,2}|[A-Z]{3})\)\W*(?:[A-Z]{3})?"
)
_SCALE = lazy_pattern(
    r"[kKMB]\b| M\b(?!/)| ?千(?![克米瓦卡])| ?[万萬亿億兆만억천¼-¾⅐-⅞]| ?ล้าน"
    r"| ?(?i:[bmt]n|mio|mrd|ml[nd]|tsd|tys|mil|mila|lakhs?|lacs?|crores?|dozen|hundred"
    r"|thousands?|tausend|(?:[mb]|tr)il+i?(?:[oó]n|õ)\w*|mil+[ij]?ard\w*|milh\w+|miljoe?n\w*"
    r"|juta|ribu|(?-i:jt|rb)|bin(?= (?:TL|TRY|lira))|milyon|milyar"
    r"|тыс\w*|тис|млн|млрд|м[иі]л+[иіь](?:й?он|ард|ярд)\w*|triệu|tỷ|nghìn|ngàn|مليون|مليار|ألف|लाख)\b"
)
_SCALE_OF_SMALL_NUMBER = lazy_pattern(
    r" [kK]\b(?!/)|[mb] (?i:views|followers|likes|users|subscribers|downloads|people)"
)
_MILLIONS_OR_METRES = lazy_pattern(r"m(?:\+|\Z| [a-z]+s\b(?<!across))")
_NAMES_MEASURE = lazy_pattern(r"length|height|width|depth|size|distance|range|duration|time", re.IGNORECASE)
_SCALE_OF_MONEY = lazy_pattern(r"(?:[mbT]|MM|mm)\b| (?:[mB]|Cr|Md)\b(?![/²])")
_RANGE = lazy_pattern(r"\d\W{0,4}\s?(?:[-–—~〜～]|to|or|and|bis|à|a|até|tot|till|do|до)\s?\W{0,4}\d(?![\d.,]* ?%)")
_SIGN_AS_POINT = lazy_pattern(r"(?<![\d.,€])(?<!€ )(\d+)€(\d\d)(?![\d.,%€])")  # As in 19€99.
_ENGLISH_CURRENCY = lazy_pattern(r"(?<![R$])[$£¥₹] ?\Z")
_SIGN_BEFORE = lazy_pattern(rf"{CURRENCY_SIGN} ?\Z")
_SIGN_AFTER = lazy_pattern(rf" ?(?:{CURRENCY_SIGN}|[¢￠])")
_MOST_NUMBERS = 100  # A text with more is no price.


def read_integer(value: Any, locale: Locale | None) -> int:
    number = _only_number(value, locale, "Integer")
    if number != number.to_integral_value():
        raise ValueError('It has a fraction. Use As="Decimal".')
    return int(number)


def read_decimal(value: Any, locale: Locale | None) -> float:
    if locale is None and isinstance(value, str) and (plain := _PLAIN.fullmatch(value)):
        return float(plain[1])
    return _finite(_only_number(value, locale, "Decimal"))


def read_price(value: Any, locale: Locale | None) -> float:
    """Returns the price in a text. Among several numbers, it is the one beside the currency."""
    if not isinstance(value, str) or _PLAIN.fullmatch(value):
        return read_decimal(value, locale)
    if value.strip(" !.").casefold() == "free":
        return 0.0
    point = get_decimal_symbol(locale) if locale else "."
    text = _SIGN_AS_POINT.sub(rf"\1{point}\2€", _normal(value, locale))
    matches = list(_NUMBER.finditer(text))
    if len(matches) % 2 and len({match[0] for match in matches}) == 1 and _SIGN_AFTER.match(text, matches[0].end()):
        matches = matches[:1]  # Copies of one price. An even number of them could be units and cents.
    amounts = {_amount(match, locale) for match in (_beside_currency(matches) if len(matches) > 1 else matches)}
    if len(amounts) != 1:
        raise _not_one_number(matches)
    return _finite(amounts.pop())


def _beside_currency(matches: list[re.Match[str]]) -> list[re.Match[str]]:
    """Returns the numbers that stand beside a currency, or none if another number may be part of the price."""
    from price_parser import Price  # Slow to import, and most prices stand alone.

    text = matches[0].string
    if len(matches) > _MOST_NUMBERS or _RANGE.search(text):
        return []
    # price-parser names one currency only, so the signs of others are sought too.
    named = re.escape(Price.fromstring(text[:1000]).currency or "$")
    currency = rf"(?:{CURRENCY_SIGN}|[¢￠]|USD|EUR|GBP|(?<![^\W\d])(?:{named}|{CURRENCY_WORD})(?![^\W\d]))"
    beside = []
    for match in matches:
        before, after = _around(match)
        if re.search(rf"{currency} ?[-−]?\Z", before) or re.match(rf" ?{currency}", after) or MINOR_UNIT.match(after):
            may_go_on = (
                rf" ?(?:{currency}|[.,])? \d\d\b(?![.,]\d| ?%| ?{currency})|[{APART}{POWER}]\d"  # As in "$12 99".
            )
            if after.startswith(POWER) or (re.match(may_go_on, after) and not re.search(r"[.,]\d\d\Z", match[0])):
                return []
            beside.append(match)
        elif (
            before.endswith(APART)
            or (re.search(r"[.,]\d\d\Z", match[0]) and not re.match(r" ?(?:%|/|[^\W\d])", after))
            or after.startswith(APART)
        ):
            return []
    return beside


def _amount(match: re.Match[str], locale: Locale | None) -> Decimal:
    """Returns a price in whole units of its currency."""
    before, after = _around(match)
    number = _parse(match, locale, "Price")
    if _SIGN_BEFORE.search(before):
        return number
    if after.lstrip().startswith("%") and (before or after.strip() != "%"):  # A bare rate is what a fee costs.
        raise ValueError('It is a percentage, and may be a discount. Use As="Decimal".')
    is_minor = MINOR_UNIT.match(after)
    is_unclear = before.rstrip().endswith("¢") or re.match(r" ?(?:cts?|коп\w*)\b| [pc]\b|p[/.]\w|P\b", after)
    may_be_roubles = after.startswith("p") and locale is not None and locale.language in ("ru", "be", "uk")
    if is_unclear or (is_minor and (may_be_roubles or 0 < number < 1)):
        raise ValueError('It may be in cents or in whole units. Use As="Decimal" for the number as it stands.')
    return number.scaleb(-2) if is_minor else number


def _finite(number: Decimal) -> float:
    if not math.isfinite(float(number)):
        raise ValueError("It is too large.")
    return float(number)


def _normal(text: str, locale: Locale | None) -> str:
    """Returns a text without unseen marks, and with the usual forms of signs and separators."""
    if text.isascii():
        return text
    point = get_decimal_symbol(locale) if locale else "."
    text = re.sub(r"(?<=\d)，(?!\d{3}(?!\d))", " ", text)  # There it ends a clause.
    return text.replace("٬", "").replace("٫", point).translate(_VARIANTS)


def _around(match: re.Match[str]) -> tuple[str, str]:
    return match.string[max(match.start() - 12, 0) : match.start()], match.string[match.end() : match.end() + 24]


def _only_number(value: Any, locale: Locale | None, kind: str) -> Decimal:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Decimal(str(value))
    matches = list(_NUMBER.finditer(_normal(str(value), locale)))
    if len(matches) != 1:
        raise _not_one_number(matches)
    return _parse(matches[0], locale, kind)


def _not_one_number(matches: list[re.Match[str]]) -> ValueError:
    if not matches:
        return ValueError("It holds no number.")
    if re.search(rf"\{POWER}-?\d", matches[0].string):
        return ValueError("Its raised digits may be an exponent, cents or a footnote. Locate the number without them.")
    return ValueError("It holds several numbers. Pick one with Regex.")


def _parse(match: re.Match[str], locale: Locale | None, kind: str) -> Decimal:
    before, after = _around(match)
    is_money = bool(kind == "Price" or _SIGN_BEFORE.search(before) or _SIGN_AFTER.match(after))
    if after and _has_scale(match[0], after, is_money, locale):
        raise ValueError("Its size depends on the word after it. Keep it as text, or pick the number with Regex.")
    if after.startswith("m") and _may_be_millions(match):
        raise ValueError('Its "m" may be millions, metres or minutes. Pick the number with Regex, or keep it as text.')
    if _may_be_negative(match, is_money, kind):
        raise ValueError("Its brackets or dash may make it negative. Pick the number with Regex, or keep it as text.")
    digits, _, exponent = re.sub("[ '’]", "", match[0]).lower().partition("e")
    if len(digits) > 400:
        raise ValueError("It is too large.")
    if not digits.isascii():
        digits = "".join(str(unicodedata.decimal(character, character)) for character in digits)
    if locale:
        number = _in_locale(digits, locale)
    else:
        number = _by_its_form(digits, kind == "Integer" or bool(_ENGLISH_CURRENCY.search(before)))
    number = number.scaleb(int(exponent)) if exponent else number
    return number.copy_negate() if _MINUS_BEFORE.search(before) else number


def _has_scale(digits: str, after: str, is_money: bool, locale: Locale | None) -> bool:
    """Tells whether the word after a number multiplies it. "5 m" and "3000 K" are measures."""
    if _SCALE.match(after) or (is_money and _SCALE_OF_MONEY.match(after)):
        return True
    if re.fullmatch(r"\d{1,3}(?:[.,]\d\d?)?", digits) is None:
        return False
    return bool(_SCALE_OF_SMALL_NUMBER.match(after) or (locale and _scale_words(locale).match(after)))


def _may_be_millions(match: re.Match[str]) -> bool:
    """Tells whether a number is written as counts are shortened. "100m", "1.85m" and "2m long" are measures."""
    before, after = _around(match)
    is_round = re.fullmatch(r"\d\d?(?:[.,]\d)?", match[0])
    return bool(is_round and _MILLIONS_OR_METRES.match(after) and not _NAMES_MEASURE.search(before))


@cache
def _scale_words(locale: Locale) -> re.Pattern[str]:
    """Returns a pattern for the words with which a Locale shortens large numbers. One small letter is a unit."""
    formats = (each for length in locale.compact_decimal_formats.values() for each in length.values())
    patterns = {number.pattern.partition(";")[0] for by_size in formats for number in by_size.values()}
    words = {
        " ".join(_normal(pattern, None).rpartition("0")[2].replace("'", "").split())
        for pattern in patterns
        if "0" in pattern
    }
    words = {word for word in words if word and not re.fullmatch("[a-z]", word)}
    return re.compile(rf" ?(?:{'|'.join(map(re.escape, words)) or '(?!)'})(?![a-zа-я])")


def _may_be_negative(match: re.Match[str], is_money: bool, kind: str) -> bool:
    """Accounts write a loss as (5.00) or 5.00-, but shops put counts, ratings and asides in brackets too."""
    text = match.string
    if _LOOSE_DASH_BEFORE.fullmatch(text, 0, match.start()):
        return True
    if re.search(r"[.,]\d\d\Z", match[0]) and re.fullmatch(r"[-−] ?(?:\W|[A-Z]{3})?", text[match.end() :]):
        return True
    is_amount = is_money or (kind == "Decimal" and not re.fullmatch(r"\d+|\d[.,]\d", match[0]))
    return is_amount and "(" in text and bool(_BRACKETED.fullmatch(text)) and not re.search("[-−+]", text)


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
