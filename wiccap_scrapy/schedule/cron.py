"""Cron expressions as crontab reads them. APScheduler's own differ in weekdays, in joining days, and at DST."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from wiccap_scrapy.rule.errors import suggest

AT_START = "@reboot"

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_PART = re.compile(r"(?:\*|(?P<first>\w{1,9})(?:-(?P<last>\w{1,9}))?)(?:/(?P<step>[0-9]{1,4}))?", re.ASCII)
_LONGEST_WAIT_DAYS = 41 * 366  # A leap day can take 40 years to fall on a given weekday.


class _Field(NamedTuple):
    title: str
    low: int
    high: int
    names: tuple[str, ...] = ()


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of the month", 1, 31),
    _Field("month", 1, 12, ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")),
    _Field("weekday", 0, 7, ("sun", "mon", "tue", "wed", "thu", "fri", "sat")),
)


@dataclass(frozen=True)
class Cron:
    times: tuple[time, ...]
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]
    takes_either_day: bool
    has_fixed_times: bool

    def next_after(self, moment: datetime, zone: tzinfo) -> datetime:
        """In UTC, since Python compares two times of one zone by the clock."""
        moment = moment.astimezone(UTC)
        found: list[datetime] = []
        for day in self.days_from(moment.astimezone(zone).date() - timedelta(days=1)):
            # A repeated hour can span midnight, so the day after the first find is looked at too.
            had_some = bool(found)
            found += [at for clock in self.times for at in self._moments(day, clock, zone) if at > moment]
            if had_some:
                break
        return min(found)

    def days_from(self, start: date) -> Iterator[date]:
        for day in (start + timedelta(days=n) for n in range(_LONGEST_WAIT_DAYS)):
            fits = (day.day in self.days, day.isoweekday() % 7 in self.weekdays)
            if day.month in self.months and (any(fits) if self.takes_either_day else all(fits)):
                yield day

    def _moments(self, day: date, clock: time, zone: tzinfo) -> list[datetime]:
        first, second = (datetime.combine(day, clock, zone).replace(fold=fold).astimezone(UTC) for fold in (0, 1))
        if first <= second:
            return [first] if self.has_fixed_times else [first, second]
        if not self.has_fixed_times:
            return []
        while second.astimezone(zone).replace(tzinfo=None) < datetime.combine(day, clock):  # To the end of the gap
            second += timedelta(minutes=1)
        return [second]


def parse_cron(text: str) -> Cron | None:
    """None stands for @reboot. A ValueError says what is wrong."""
    text = text.strip().lower()
    if text == AT_START:
        return None
    if text.startswith("@") and text not in _SHORTHANDS:
        raise ValueError(f"There is no {text}. {suggest(text, [*_SHORTHANDS, AT_START])}")
    parts = _SHORTHANDS.get(text, text).split()
    if len(parts) != len(_FIELDS):
        raise ValueError('Give five fields (minute, hour, day, month, weekday) as in "30 2 * * mon-fri", or "@daily".')
    minutes, hours, days, months, weekdays = map(_values, parts, _FIELDS)
    starred = [part.startswith("*") for part in parts]
    cron = Cron(
        times=tuple(time(hour, minute) for hour in hours for minute in minutes),
        days=days,
        months=months,
        weekdays=frozenset(weekday % 7 for weekday in weekdays),
        takes_either_day=not (starred[2] or starred[4]),
        has_fixed_times=not (starred[0] or starred[1]),
    )
    if not any(cron.days_from(date(2000, 1, 1))):
        raise ValueError("No such month has that day, so the job would never run.")
    return cron


def _values(text: str, field: _Field) -> frozenset[int]:
    values: set[int] = set()
    for part in text.split(","):
        match = _PART.fullmatch(part)
        if not match or (match["step"] and match["first"] and not match["last"]):
            raise ValueError(f"The {field.title} can't be {part!r}. Write it as *, 5, 1-5, 1,3,5, */2 or 1-5/2.")
        first = _number(match["first"], field) if match["first"] else field.low
        last = _number(match["last"], field) if match["last"] else first if match["first"] else field.high
        if field.title == "weekday" and first > last == 0:
            last = 7
        if first > last:
            raise ValueError(f"The range {part} runs backwards. Write {first}-{field.high},{field.low}-{last}.")
        step = int(match["step"] or 1)
        if not 1 <= step <= field.high + 1:
            raise ValueError(f"The {field.title} can't go in steps of {step}. Give 1 to {field.high}.")
        values.update(range(first, last + 1, step))
    return frozenset(values)


def _number(text: str, field: _Field) -> int:
    if text in field.names:
        return field.names.index(text) + field.low
    if text.isdecimal() and field.low <= int(text) <= field.high:
        return int(text)
    is_name = field.names and not text.isdecimal()
    fix = suggest(text, field.names) if is_name else f"Give {field.low} to {field.high}."
    raise ValueError(f"There is no {field.title} {text}. {fix}")
