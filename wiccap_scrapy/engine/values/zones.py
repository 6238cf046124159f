"""The time zone in a date's text. dateparser gives each abbreviation one meaning, though many have several."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from babel import Locale
from babel.languages import get_official_languages

from wiccap_scrapy.patterns import lazy_pattern

_TIME = r"(?:\d[:.h]\d\d(?::\d\d(?:[.,]\d+)?)?|\d(?= ?[ap]\.?m))(?: ?(?:[ap]\.?m\b\.?|uhr\b|hrs\b|h\b))?"
_OFFSET = r"(?:(?:GMT|UTC?) ?)?[-+−]\d\d?(?::?\d\d)?(?![\d:]| ?[ap]\.?m)"
_NAME = r"[a-z]+/[a-z_/-]+|[^\W\d]{1,5}\b"
# After an offset, a name in brackets says nothing more.
_AFTER_TIME = lazy_pattern(
    rf"{_TIME}(?P<all>,? ?\(?(?:(?P<offset>{_OFFSET})\)?(?: \([^()]*\))?|(?P<name>{_NAME})\)?))", re.I
)
_AT_END = lazy_pattern(r"(?P<all> \(?(?:(?P<offset>(?:GMT|UTC) ?[-+−][\d:]+)|(?P<name>[A-Z]{2,5}))\)?)\Z")
_BEFORE_TIME = lazy_pattern(r"(?P<all> (?:(?P<offset>(?:GMT|UTC)[-+][\d:]+)|(?P<name>[A-Z]{3,4}))) \d\d?:\d\d")

# Hours from UTC, each with the countries that mean it.
_BY_COUNTRY: dict[str, dict[float | None, str]] = {
    "IST": {5.5: "IN", 1: "IE", 2: "IL"},
    "CST": {-6: "US CA MX BZ CR GT HN NI SV", 8: "CN TW MO", -5: "CU"},
    "AST": {-4: "US CA PR DO TT BB BM", 3: "SA QA KW BH IQ YE JO"},
    "ADT": {-3: "US CA BM"},
    "GST": {4: "AE OM", 10: "GU"},
    "SST": {8: "SG", -11: "AS"},
    "AMT": {4: "AM", -4: "BR"},
    "AMST": {5: "AM", -3: "BR"},
    "ACT": {-5: "BR"},
    "ECT": {-5: "EC"},
    "BDT": {6: "BD"},
    "WST": {8: "AU", 13: "WS"},
    "PST": {8: "PH", 5: "PK"},
    "BST": {6: "BD"},
    "CDT": {-4: "CU", None: "AU"},
    "MST": {8: "MY"},
    "EST": {None: "AU"},  # There it has stood for both standard and summer time.
    "EDT": {None: "AU"},
    "LMT": {},
}
_ELSEWHERE = {"PST": -8, "BST": 1, "CDT": -5, "MST": -7, "EST": -5, "EDT": -4}
_CHANGING = {  # Their offsets depend on the day.
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
    "NT": "America/St_Johns",
    "AET": "Australia/Sydney",
    "MSK": "Europe/Moscow",
    "МСК": "Europe/Moscow",
}


def split_zone(text: str) -> tuple[str, str | None]:
    """Returns a text without its time zone, and that zone as an offset or a name."""
    for match in (*_AFTER_TIME.finditer(text), *_AT_END.finditer(text), *_BEFORE_TIME.finditer(text)):
        name = match["name"]
        is_word = name and not name.isupper() and match.end() < len(text)  # As "set" is a month in Italian.
        if match["offset"] or "/" in name or (_is_abbreviation(name.upper()) and not is_word):
            return text[: match.start("all")] + text[match.end("all") :], match["offset"] or name
    return text, None


def zone_named(name: str, locale: Locale | None) -> tzinfo:
    """Returns the zone that split_zone found. Raises ValueError if the Locale doesn't settle which it is."""
    if offset := re.search(r"([-+−])(\d\d?):?(\d\d)?\Z", name):
        hours = int(offset[2]) + int(offset[3] or 0) / 60
        if hours > 14:
            raise ValueError(f"{name} is no time zone. Pick one time with Regex.")
        return timezone(timedelta(hours=hours if offset[1] == "+" else -hours))
    if "/" in name or name.upper() in _CHANGING:
        try:
            return ZoneInfo(_CHANGING.get(name.upper(), name))
        except (ZoneInfoNotFoundError, OSError):
            raise ValueError(f"The time zone {name} is not known.") from None
    meant = _hours(name.upper(), locale)
    if meant is None:
        raise ValueError(
            f'{name} names several time zones. Add a Locale with the country, as in Locale="en-IN", '
            "or leave the zone out with Regex."
        )
    return timezone(timedelta(hours=meant))


def _hours(name: str, locale: Locale | None) -> float | None:
    if name not in _BY_COUNTRY:
        return _known_hours()[name]
    meanings = {country: hours for hours, countries in _BY_COUNTRY[name].items() for country in countries.split()}
    if locale and locale.territory in meanings:
        return meanings[locale.territory]
    if locale is None or locale.territory or name in _ELSEWHERE:
        return _ELSEWHERE.get(name)
    spoken = {
        hours
        for country, hours in meanings.items()
        if locale.language in get_official_languages(country, de_facto=True)
    }
    return spoken.pop() if len(spoken) == 1 else None


def _is_abbreviation(name: str) -> bool:
    return name in _CHANGING or name in _BY_COUNTRY or name in _known_hours()


@cache
def _known_hours() -> dict[str, float]:
    from dateparser.timezones import timezone_info_list  # Slow to import.

    zones: list[Any] = [zone for family in timezone_info_list for zone in family["timezones"]]
    hours = {name.upper(): seconds / 3600 for name, seconds in zones if name.isalpha() and name not in ("SET", "zzz")}
    return hours | {"TU": 0}  # French for UTC, which dateparser takes for Tuesday.
