"""Dates and times, as ISO 8601."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any

from babel import Locale

from wiccap_scrapy.engine.values.date_words import read_by_format, read_whole_date
from wiccap_scrapy.engine.values.zones import split_zone, zone_named
from wiccap_scrapy.patterns import lazy_pattern

_ISO = lazy_pattern(r"\d{4}-\d\d-\d\d(?:[Tt ]|\Z)")  # Python would take any character before the time.
_ISO_DAY_WITH_ZONE = lazy_pattern(r"\d{4}-\d\d-\d\d(?:Z|[+-]\d\d:\d\d)")
_SPAN = lazy_pattern(r"(?<![\d:T])(\d\d?)[:.]\d\d(?:[-–]| [-–] )(\d\d?)[:.]\d\d(?!\.\d)")
_EMAIL_DATE = lazy_pattern(
    r"[A-Z][a-z]{2}, \d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d(:\d\d)? ([+-]\d{4}|GMT|UTC?|[ECMP][SD]T)"
)
_NUMERIC = lazy_pattern(r"(?<![\d:])(\d{1,4})( ?[./|–-]| ) ?(\d{1,2})\2 ?(\d{1,4})(?![\d:])")
_LETTER_CODES = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_LETTER_CODES |= {"YYYY": "%Y", "YY": "%y", "DD": "%d", "D": "%d", "HH": "%H", "H": "%H", "mm": "%M", "ss": "%S"}
_ASK = 'Add a Locale or a Format, such as Locale="en-GB" or Format="%d/%m/%Y".'
_NOT_WHOLE = (
    "It is not a whole date with one day, month and year. Pick the date with Regex. "
    f'For one like "3 days ago", add Format="Relative". Or: {_ASK}'
)
_DIRECTION_MARKS = dict.fromkeys(map(ord, "\u061c\u200e\u200f"))
_UNCLEAR_CENTURY = range(2040, 2069)  # Python reads 00 to 68 as this century, but '55 is more often a birth year.
_MAX_LENGTH = 200


def date_reader(with_time: bool, locale: Locale | None, pattern: str | None) -> Callable[[Any], str]:
    if pattern and "%" not in pattern:
        pattern = re.sub(r"([A-Za-z])\1*", lambda code: _LETTER_CODES.get(code[0], code[0]), pattern)
    if pattern and not (re.search("%[Yy]", pattern) and re.search("%[mbBj]", pattern)):
        raise ValueError('The Format of a date needs a year and a month, as in Format="%d/%m/%Y".')

    @lru_cache(maxsize=4096)  # Dates repeat, and dateparser takes milliseconds.
    def read(value: Any) -> str:
        text = str(value).strip()
        moment = None if pattern else _in_standard_form(text, with_time)
        if moment is None:
            moment = _as_people_write(text, pattern, locale, with_time)
        return (moment if with_time else moment.date()).isoformat()

    return read


def _in_standard_form(text: str, with_time: bool) -> datetime | None:
    if re.fullmatch(r"1\d{9}(\d{3})?", text):
        return datetime.fromtimestamp(int(text) / (1000 if len(text) > 10 else 1), UTC)
    if _ISO.match(text) and not (with_time and _is_span_of_time(text)):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if not with_time and _ISO_DAY_WITH_ZONE.fullmatch(text):
        return datetime.fromisoformat(text[:10])
    return parsedate_to_datetime(text) if _EMAIL_DATE.fullmatch(text) else None


def _as_people_write(text: str, pattern: str | None, locale: Locale | None, with_time: bool) -> datetime:
    if len(text) > _MAX_LENGTH:
        raise ValueError(_NOT_WHOLE)
    if not text.isascii():
        text = "".join(str(unicodedata.decimal(character, character)) for character in text.translate(_DIRECTION_MARKS))
    zone = None
    if not pattern or "%Z" in pattern:
        if with_time and _is_span_of_time(text):
            raise ValueError("It may be a span of time. Pick one time with Regex, or give a Format with %z.")
        text, zone = split_zone(text)
    if pattern:
        moment = _by_format(text, re.sub(r",? ?\(?%Z\)?", "", pattern) if zone else pattern, locale)
    else:
        moment = _by_itself(text, locale)
    _check_year(moment, text, locale)
    if not with_time:
        return moment
    if moment.tzinfo and not (pattern and "%z" in pattern):
        raise ValueError("Its time zone is unclear. Leave it out with Regex, or give a Format.")
    return moment.replace(tzinfo=zone_named(zone, locale)) if zone and not moment.tzinfo else moment


def _is_span_of_time(text: str) -> bool:
    """Tells whether what looks like an offset from UTC may be the end of a span, as in 09:00-11:00."""
    span = _SPAN.search(text)
    return bool(span and int(span[1]) <= int(span[2]))


def _check_year(moment: datetime, text: str, locale: Locale | None) -> None:
    if moment.year in _UNCLEAR_CENTURY and str(moment.year) not in text:
        raise ValueError(f"Its year may be {moment.year - 100} or {moment.year}. Keep it as text.")
    is_thai = re.search("[ก-๛]", text) or (locale and locale.language == "th")
    is_arabic = re.search("[ء-ی]", text) or (locale and locale.language in ("fa", "ps", "ar"))
    if (is_thai and moment.year > 2400) or (is_arabic and moment.year < 1600):
        raise ValueError("Its year is of another calendar than the Gregorian. Keep it as text.")


def _by_format(text: str, pattern: str, locale: Locale | None) -> datetime:
    with suppress(ValueError, re.error):
        return datetime.strptime(text, pattern)
    if locale and (moment := read_by_format(text, pattern, locale)):
        return moment
    raise ValueError(f"It does not fit the Format {pattern}.")


def _by_itself(text: str, locale: Locale | None) -> datetime:
    has_year = re.search(r"\d{4}", text) or locale
    if numeric := _NUMERIC.search(text):
        # dateparser would swap day and month to make a date fit, and so hide a wrong Locale.
        day = _numeric_date(numeric, locale)
        _check_year(datetime.fromisoformat(day), text, locale)
        if not text.replace(numeric[0], "").strip(". "):
            return datetime.fromisoformat(day)
        text = f"{text[: numeric.start()]}{day}{text[numeric.end() :]}"
    moment = read_whole_date(text, locale, is_ordered=bool(numeric)) if has_year or numeric else None
    if moment is None:
        raise ValueError(_NOT_WHOLE)
    return moment


def _numeric_date(match: re.Match[str], locale: Locale | None) -> str:
    if len(match[1]) == 4:
        orders = ["yMd"]
    elif locale:
        orders = ["".join(dict.fromkeys(re.findall("[yMd]", locale.date_formats["short"].pattern)))]
    else:
        orders = ["dMy", "Mdy"] if len(match[4]) == 4 else ["dMy", "Mdy", "yMd"]
    readings = set()
    for order in orders:
        parts = dict(zip(order, (match[1], match[3], match[4]), strict=True))
        with suppress(ValueError):
            year = "%Y" if len(parts["y"]) == 4 else "%y"
            readings.add(datetime.strptime("{y} {M} {d}".format(**parts), f"{year} %m %d").date().isoformat())
    if len(readings) == 1:
        return readings.pop()
    if readings:
        raise ValueError(f"It is ambiguous: {' or '.join(sorted(readings))}. {_ASK}")
    raise ValueError(f"There is no such day{f' in the order of Locale {locale}' if locale else ''}.")
