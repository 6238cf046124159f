"""Reads the value of each key of a schedule file. A ValueError says what is wrong with it."""

import json
import re
from collections.abc import Callable
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from wiccap_scrapy.rule.errors import nearest, suggest
from wiccap_scrapy.schedule.cron import parse_cron
from wiccap_scrapy.schedule.endpoints import parse_endpoint
from wiccap_scrapy.schedule.paths import checked_template

_EVENTS = ("failure", "change", "skip")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_KEYS_OF_THE_JOB = ("rule", "out", "changes")


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError("Give a text in quotes.")
    return value.strip()


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, list) else [value]))


def _templates(value: Any) -> tuple[str, ...]:
    return tuple(map(checked_template, _texts(value)))


def _zone(value: Any) -> ZoneInfo:
    wanted = _text(value).replace(" ", "_").casefold()
    names = {name.casefold(): name for name in sorted(available_timezones())}
    if wanted in names:
        return ZoneInfo(names[wanted])
    in_city = [name for folded, name in names.items() if folded.endswith(f"/{wanted}")]
    guess = in_city[0] if in_city else nearest(wanted, names.values())
    has_offset = re.search("[0-9]", wanted)  # The nearest name to UTC+2 is Etc/GMT+2, which is two hours behind UTC.
    fix = f"Did you mean {guess}?" if guess and not has_offset else "Give a name such as Europe/Berlin or UTC."
    raise ValueError(f"There is no time zone {value}. {fix}")


def _duration(value: Any) -> int:
    match = re.fullmatch(r"([1-9][0-9]{0,3}) ?([smhd])", str(value).strip().lower())
    if not match:
        raise ValueError('Give a whole number up to 9999 with its unit: "90s", "30m", "2h" or "1d".')
    return int(match[1]) * _SECONDS[match[2]]


def _count(value: Any) -> int:
    if type(value) is not int or value < 1:
        raise ValueError("Give a whole number from 1, with no quotes.")
    return value


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("Give true or false, with no quotes.")
    return value


def _events(value: Any) -> tuple[str, ...]:
    events = tuple(event.lower() for event in _texts(value))
    for event in events:
        if event not in _EVENTS:
            raise ValueError(f"There is no event {event}. {suggest(event, _EVENTS)}")
    return events


def _table(value: Any) -> dict[str, str]:
    """Values as -a and -s take them."""
    if not isinstance(value, dict):
        raise ValueError('Give a table, as in { NAME = "value" }.')
    table = {name: _spelled(entry) for name, entry in value.items()}
    for name, text in table.items():
        if not name or re.search("[=\0]", name) or "\0" in text:
            raise ValueError(f"{name!r} can't be passed to a crawl. Remove any = from its name, and any NUL.")
        if "{env:" in text:
            raise ValueError(f"{name} holds {{env:…}}, which is not filled in here. Put it in the rule.")
    return table


def _spelled(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(entry, str | int) for entry in value):
        return ",".join(map(str, value))
    return json.dumps(value, default=str) if isinstance(value, dict | list | bool) else str(value)


def _arguments(value: Any) -> dict[str, str]:
    table = _table(value)
    for name in _KEYS_OF_THE_JOB:
        if name in table:
            raise ValueError(f"{name} is a key of the job. Move it there.")
    return table


def _settings(value: Any) -> dict[str, str]:
    table = _table(value)
    for name in table:
        if name != name.upper():
            fix = f"Move it above the settings table, or write {name.upper()}." if name in READERS else None
            raise ValueError(f"Scrapy would ignore {name}. {fix or f'Did you mean {name.upper()}?'}")
    if "WDM_RESULT_FILE" in table:
        raise ValueError("The scheduler sets WDM_RESULT_FILE. Remove it, and read `wiccap history --json`.")
    return table


READERS: dict[str, Callable[[Any], Any]] = {
    "rule": _text,
    "cron": lambda value: parse_cron(_text(value)),
    "timezone": _zone,
    "arguments": _arguments,
    "settings": _settings,
    "out": _templates,
    "feeds": _templates,
    "changes": lambda value: checked_template(_text(value)),
    "timeout": _duration,
    "keep": _count,
    "repair": _switch,
    "webhook": lambda value: parse_endpoint(_text(value)),
    "notify": _events,
    "scrapyd": lambda value: parse_endpoint(_text(value)),
    "project": _text,
}
