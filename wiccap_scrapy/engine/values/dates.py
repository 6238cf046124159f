"""Dates and times, as ISO 8601."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any

from babel import Locale

_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_EMAIL_DATE = re.compile(r"[A-Z][a-z]{2}, \d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d(:\d\d)? ([+-]\d{4}|GMT|UTC?|[ECMP][SD]T)")
_NUMERIC = re.compile(r"(?<![\d:])(\d{1,4})([./ -]) ?(\d{1,2})\2 ?(\d{1,4})(?![\d:])")
_LETTER_CODES = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_LETTER_CODES |= {"YYYY": "%Y", "YY": "%y", "DD": "%d", "D": "%d", "HH": "%H", "H": "%H", "mm": "%M", "ss": "%S"}
_ASK = 'Add a Locale or a Format, such as Locale="en-GB" or Format="%d/%m/%Y".'


def date_reader(with_time: bool, locale: Locale | None, pattern: str | None) -> Callable[[Any], str]:
    if pattern and "%" not in pattern:
        pattern = re.sub(r"([A-Za-z])\1*", lambda code: _LETTER_CODES.get(code[0], code[0]), pattern)
    if pattern and not (re.search("%[Yy]", pattern) and re.search("%[mbBj]", pattern)):
        raise ValueError('The Format of a date needs a year and a month, as in Format="%d/%m/%Y".')

    @lru_cache(maxsize=4096)  # Dates repeat, and dateparser takes milliseconds.
    def read(value: Any) -> str:
        text = str(value).strip()
        moment = _by_format(text, pattern, locale) if pattern else _by_itself(text, locale)
        return (moment if with_time else moment.date()).isoformat()

    return read


def _by_format(text: str, pattern: str, locale: Locale | None) -> datetime:
    with suppress(ValueError, re.error):
        return datetime.strptime(text, pattern)
    if locale and (moment := _dateparser(text, locale, [pattern], PARSERS=["custom-formats"])):
        return moment
    raise ValueError(f"It does not fit the Format {pattern}.")


def _by_itself(text: str, locale: Locale | None) -> datetime:
    if re.fullmatch(r"1\d{9}(\d{3})?", text):
        return datetime.fromtimestamp(int(text) / (1000 if len(text) > 10 else 1), UTC)
    if _ISO.match(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if _EMAIL_DATE.fullmatch(text):
        return parsedate_to_datetime(text)
    if numeric := _NUMERIC.search(text):
        # dateparser would swap day and month to make a date fit, and so hide a wrong Locale.
        text = f"{text[: numeric.start()]}{_numeric_date(numeric, locale)}{text[numeric.end() :]}"
    order: dict[str, Any] = {"DATE_ORDER": "YMD"} if numeric else {}
    has_year = re.search(r"\d{4}", text) or locale
    moment = _dateparser(text, locale, PARSERS=["absolute-time"], STRICT_PARSING=True, **order) if has_year else None
    if moment is None or len(text) > 200:
        raise ValueError(f"It is not a whole date with day, month and year. Pick the date with Regex. Or: {_ASK}")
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


def _dateparser(text: str, locale: Locale | None, formats: list[str] | None = None, **settings: Any) -> datetime | None:
    import dateparser

    languages = [locale.language] if locale else None
    return dateparser.parse(text[:200], formats, languages, settings=settings)
