"""Masks secrets in messages, and in every log record of the process."""

import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from traceback import format_exception
from typing import Any

from wiccap_scrapy.fetch.spellings import any_spelling, clipped_spelling

MASK = "***"
# A shorter value turns up in any text by chance, and masking it would only spoil the data.
MIN_MASKED_LENGTH = 4

_PASSWORD_IN_URL = re.compile(r"""(://[^\s:/?#"']*:)[^\s/?#"]+@""")
_MIN_LENGTH_INSIDE_WORD = 8


class Masker:
    """Masks the values that it was given, in any spelling and also where they were clipped, and any URL's password."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values: frozenset[str] = frozenset()
        self._patterns: dict[bool, re.Pattern[str]] = {}
        self.add(values)

    def add(self, values: Iterable[str]) -> None:
        if new := {value for value in values if len(value.strip()) >= MIN_MASKED_LENGTH} - self.values:
            self.values |= new
            self._patterns = {}

    def discard(self, value: str) -> None:
        self.values -= {value}
        self._patterns = {}

    def __call__(self, text: str) -> str:
        if self.values:
            text = self._pattern("…" in text).sub(MASK, text)
        return _PASSWORD_IN_URL.sub(rf"\1{MASK}@", text) if "@" in text else text

    def _pattern(self, is_clipped: bool) -> re.Pattern[str]:
        patterns = self._patterns
        if is_clipped not in patterns:
            longest_first = sorted(self.values, key=len, reverse=True)
            clips = [clipped_spelling(value, MIN_MASKED_LENGTH) for value in longest_first] if is_clipped else []
            patterns[is_clipped] = re.compile("|".join([*clips, *map(_whole, longest_first)]))
        return patterns[is_clipped]


def _whole(value: str) -> str:
    """Returns a regex for a value. A password such as "test" is left alone inside a word such as "latest"."""
    if len(value) < _MIN_LENGTH_INSIDE_WORD and value.isalpha():
        return rf"(?:(?<![a-z])|(?<=%\w\w)|(?<=\\\w)){any_spelling(value)}(?![a-z])"
    return any_spelling(value)


masked = Masker()  # It knows the secrets of every crawl so far, as crawls share their log.


def mask_logs(values: Iterable[str] = ()) -> None:
    """Keeps these values, and any URL's password, out of all that the process logs from now on."""
    masked.add(values)
    _mask_new_records()


@cache
def _mask_new_records() -> None:
    """Masks each record as it is made. A filter would be lost with its handler, which each new crawl replaces."""
    make_record = logging.getLogRecordFactory()

    def make_masked_record(*arguments: Any, **named: Any) -> logging.LogRecord:
        record = make_record(*arguments, **named)
        with suppress(Exception):  # Its handler reports a message that can't be formatted.
            if (message := record.getMessage()) != (safe := masked(message)):
                record.msg, record.args = safe, None
        if record.exc_info and record.exc_info[1]:
            traceback = "".join(format_exception(*record.exc_info)).rstrip("\n")
            if traceback != (safe := masked(traceback)):
                record.exc_text = safe
        return record

    logging.setLogRecordFactory(make_masked_record)
