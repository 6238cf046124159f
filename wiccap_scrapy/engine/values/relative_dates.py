"""Dates such as "3 days ago" and "yesterday", counted from the time of the fetch."""

import re
from datetime import UTC, datetime

from babel import Locale

from wiccap_scrapy.engine.values.date_words import read_relative

_MAX_LENGTH = 200


def with_date_resolved(text: str, fetched: float, locale: Locale | None) -> str:
    """Returns a relative date in ISO 8601, and any other text as it is."""
    if len(text) > _MAX_LENGTH or re.search(r"\d{4}", text):
        return text
    now = datetime.fromtimestamp(int(fetched), UTC).replace(tzinfo=None)
    moment = read_relative(text, now, locale)
    if moment is None:
        return text
    is_site_clock = moment.tzinfo or re.search(r"\d:\d\d|\d ?[ap]\.?m\b", text, re.IGNORECASE)
    return (moment if is_site_clock else moment.replace(tzinfo=UTC)).isoformat()
