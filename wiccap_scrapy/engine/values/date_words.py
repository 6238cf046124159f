"""Dates with names in them. dateparser reads the words, and whatever it would guess is refused."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any

from babel import Locale

from wiccap_scrapy.patterns import lazy_pattern

_CLOCK = lazy_pattern(r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?")
_TWO_SMALL_NUMBERS = lazy_pattern(r"(?<!\d)\d\d?(?:st|nd|rd|th)?\W+(?:and )?\d\d?(?!\d)")
_LANGUAGE_NAMES = {"no": "nb"}
_COMMON_LANGUAGES = 40  # dateparser lists its languages by how much of the web is written in them.
_ENGLISH = Locale("en")


def read_by_format(text: str, pattern: str, locale: Locale) -> datetime | None:
    """Returns the date in a text with a Locale's names. With no day in the pattern, it is the first."""
    with suppress(ValueError, re.error):
        return datetime.strptime(_in_english(text, locale, "%b" in pattern, "%a" in pattern), pattern)
    if language := _language(locale):
        return _parse(text, [language], [pattern], PARSERS=["custom-formats"], PREFER_DAY_OF_MONTH="first")
    return None


def read_whole_date(text: str, locale: Locale | None, is_ordered: bool) -> datetime | None:
    """Returns the date in a text that gives its day, month and year. `is_ordered` says that it has them as in ISO."""
    settings: dict[str, Any] = {"PARSERS": ["absolute-time"], "STRICT_PARSING": True}
    if is_ordered:
        settings["DATE_ORDER"] = "YMD"
    attempts: list[tuple[str, list[str] | None]] = [(text, ["en"]), (text, None)]
    if locale:
        english = _without_fillers(_in_english(text, locale), locale)
        attempts = [(english, ["en"])]
        if language := _language(locale):
            attempts.insert(0 if language == "en" else 1, (text, [language]))
    for attempt, languages in attempts:
        moment = _parse(attempt, languages, **settings)
        if moment and _is_all_stated(moment, attempt, locale, is_ordered):
            if languages is None and (word := _month_of_two_meanings(text)):
                raise ValueError(f'"{word}" is not the same month in every language. Add a Locale.')
            return moment
    return None


def read_relative(text: str, now: datetime, locale: Locale | None) -> datetime | None:
    """Returns the moment that a text such as "2 hours ago" means at `now`."""
    language = _language(locale) if locale else "en"
    return _parse(text, [language], PARSERS=["relative-time"], RELATIVE_BASE=now) if language else None


def _parse(
    text: str, languages: list[str] | None, formats: list[str] | None = None, **settings: Any
) -> datetime | None:
    import dateparser  # Slow to import.

    return dateparser.parse(text, formats, languages, settings=settings)


def _is_all_stated(moment: datetime, text: str, locale: Locale | None, is_ordered: bool) -> bool:
    """Tells whether a moment has the text's numbers and no others.

    dateparser takes a range for its first day, "a" for 1, "evening" for an hour, and numbers in any order that fits.
    """
    if any(character.isnumeric() and not character.isdecimal() for character in text):
        return True  # Chinese numerals, each with its unit.
    dateless = _CLOCK.sub(":", text)
    numbers = [int(number) for number in re.findall(r"\d+", dateless)]
    year = moment.year if moment.year in numbers else moment.year % 100
    left = Counter(numbers)
    left.subtract([moment.day, year])
    if min(left.values()) < 0:
        return False
    times = [] if _CLOCK.search(text) else [moment.hour, moment.hour % 12 or 12, moment.minute, moment.second]
    if left - Counter([moment.month, *times]):
        return False
    if times and moment.hour not in (0, 12) and not (left[moment.hour] or left[moment.hour % 12]):
        return False
    if is_ordered:
        return True
    if year != moment.year and numbers.index(year) < numbers.index(moment.day):
        return locale is not None and locale.date_formats["long"].pattern.startswith("y")
    return len(numbers) == 2 or not _TWO_SMALL_NUMBERS.search(dateless.partition(str(year))[0])


def _language(locale: Locale) -> str | None:
    """Returns dateparser's name for a Locale's language, or None if it has none."""
    from dateparser.data.languages_info import language_order

    names = (f"{locale.language}-{locale.script}", _LANGUAGE_NAMES.get(locale.language, locale.language))
    return next((name for name in names if name in language_order), None)


def _month_of_two_meanings(text: str) -> str | None:
    """Returns a word such as "listopad", which is October in Croatian and November in Polish."""
    return next((word for word in re.findall(r"[^\W\d]{3,}", text.lower()) if len(_months().get(word, ())) > 1), None)


@cache
def _months() -> dict[str, set[str]]:
    from dateparser.data.languages_info import language_order
    from dateparser.languages.loader import default_loader

    months: dict[str, set[str]] = {}
    for language in default_loader.get_locales(languages=language_order[:_COMMON_LANGUAGES]):
        for month in _ENGLISH.months["format"]["wide"].values():
            for word in language.info.get(month.lower(), ()):
                months.setdefault(word.lower(), set()).add(month)
    return months


def _in_english(text: str, locale: Locale, short_months: bool = False, short_days: bool = False) -> str:
    """Returns a text with the English names of months and weekdays in place of a Locale's."""
    pattern, names = _names(locale)

    def english(match: re.Match[str]) -> str:
        name, is_month = names.get(match[0].lower(), (match[0], False))
        is_short = short_months if is_month else short_days
        return name[:3] if is_short else name

    return pattern.sub(english, unicodedata.normalize("NFC", text))


@cache
def _names(locale: Locale) -> tuple[re.Pattern[str], dict[str, tuple[str, bool]]]:
    """Returns a pattern for a Locale's names, and for each its English and whether it is a month's."""
    meanings: dict[str, set[tuple[str, bool]]] = {}
    for own, english, is_month in ((locale.days, _ENGLISH.days, False), (locale.months, _ENGLISH.months, True)):
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in own[context][width].items():
                    key = unicodedata.normalize("NFC", " ".join(name.lower().split()))
                    meanings.setdefault(key, set()).add((english["format"]["wide"][number], is_month))
    names = {}
    for name, meant in meanings.items():
        months = {meaning for meaning in meant if meaning[1]}  # In Spanish, "mar" is March before it is Tuesday.
        if len(months or meant) == 1 and not re.match(r"\d", name):
            names[name] = min(months or meant)
    # Hebrew writes its "in" as the first letter of the month.
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![^\W\dב])(?:{choices})(?![^\W\d]|(?<=\d)\d)", re.IGNORECASE), names


def _without_fillers(text: str, locale: Locale) -> str:
    """Returns a text without the words that the Locale's own date patterns put between the parts."""
    for filler in _fillers(locale):
        letter = "[A-Za-z]" if filler.isascii() else r"[^\W\dA-Za-z]"
        text = re.sub(rf"(?<!{letter}){re.escape(filler)}(?!{letter})", " ", text)
    return text


@cache
def _fillers(locale: Locale) -> list[str]:
    patterns = [pattern.format for pattern in locale.date_formats.values()]
    words = {word for pattern in patterns for word in re.sub(r"%\(\w+\)s", " ", pattern).split()}
    words.add(locale.eras["abbreviated"][1])
    words -= {locale.day_periods["format"]["abbreviated"].get(half) for half in ("am", "pm")}  # Arabic's AD is its p.m.
    return sorted((word for word in words if not word.isascii() or re.search("[a-z]", word)), key=len, reverse=True)
