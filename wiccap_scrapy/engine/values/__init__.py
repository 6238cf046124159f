"""Typed values. A text that could be read in two ways is an error, never a guess."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, get_group_symbol

from wiccap_scrapy.engine.own_converters import BUILT_IN, own_converter
from wiccap_scrapy.engine.values.dates import date_reader
from wiccap_scrapy.engine.values.numbers import read_decimal, read_integer, read_price
from wiccap_scrapy.engine.values.relative_dates import with_date_resolved
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.prose import PROSE_READERS
from wiccap_scrapy.page.shown import View
from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.rule.model import RELATIVE, TYPED

_NUMBER_READERS = {"Integer": read_integer, "Decimal": read_decimal, "Price": read_price}
_TRUE = ("true", "yes", "y", "1", "on", "✓", "✔")
_FALSE = ("false", "no", "n", "0", "off", "✗", "✘")


def converter(kind: str, locale_name: str | None, pattern: str | None) -> Callable[[Any], Any]:
    """Returns the function that reads a value as `kind`. A bad Locale, Format or value raises ValueError."""
    locale = _locale(locale_name) if locale_name else None
    read: Callable[[Any], Any]
    if kind not in BUILT_IN:
        read = own_converter(kind)
        if locale or pattern:
            raise ValueError(f'Locale and Format have no meaning for As="{kind}". Remove them.')
    elif kind == "Boolean":
        read = _boolean_reader(pattern)
    elif kind in ("Date", "DateTime"):
        read = date_reader(kind == "DateTime", locale, None if pattern == RELATIVE else pattern)
    elif pattern:
        raise ValueError(f'Format has no meaning for As="{kind}". Use Locale, or a Regex.')
    elif kind in PROSE_READERS:
        read = lambda value: value if isinstance(value, str) else json.dumps(value)  # noqa: E731
    else:
        read_number = _NUMBER_READERS[kind]
        read = lambda value: read_number(value, locale)  # noqa: E731

    def convert(value: Any) -> Any:
        try:
            if isinstance(value, (list, dict)) and kind in BUILT_IN:
                raise ValueError('It is not a single value. Narrow the Json, or add Multiple="True".')
            return read(value)
        except (ValueError, OverflowError) as error:
            text = value if isinstance(value, str) else json.dumps(value)
            raise ValueError(f'"{clipped(text, 1000)}" can\'t be read as {kind}. {error}') from None

    return convert


def relative_date_rewrite(locale_name: str | None) -> Callable[[str, Page], str]:
    """Returns the function that writes a relative date out, by the time at which its page was fetched."""
    locale = _locale(locale_name) if locale_name else None
    return lambda text, page: with_date_resolved(text, page.fetched, locale)


def view_for(kind: str, locale_name: str | None) -> View | None:
    """Returns what reads the text of a value of this kind from a page, or None if the kind is no typed value."""
    if kind not in TYPED:
        return None
    with suppress(ValueError):  # converter() reports it.
        if locale_name:
            locale = _locale(locale_name)
            return View(kind, get_decimal_symbol(locale), get_group_symbol(locale))
    return View(kind)


def _locale(name: str) -> Locale:
    try:
        return Locale.parse(name.strip().replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        raise ValueError(f'Locale="{name}" is not known. Give one such as en, en-GB or de.') from None


def _boolean_reader(pattern: str | None) -> Callable[[Any], bool]:
    meanings = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
    if pattern:
        if pattern.count("|") != 1:
            raise ValueError('The Format of a Boolean gives its two texts, as in Format="In stock|Sold out".')
        meanings |= dict(zip((word.strip().casefold() for word in pattern.split("|")), (True, False), strict=True))

    def read(value: Any) -> bool:
        if (meaning := meanings.get(str(value).strip().casefold())) is None:
            raise ValueError('Give the texts for true and false, as in Format="In stock|Sold out".')
        return meaning

    return read
