"""Cron expressions as crontab reads them. APScheduler's own differ in weekdays, in joining days, and at DST."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from cronsim import CronSim, CronSimError

from wiccap_scrapy.rule.errors import suggest

_AT_START = "@reboot"
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FIELDS = (  # Each one's title, values and longest step
    ("minute", "0 to 59", 60),
    ("hour", "0 to 23", 24),
    ("day of the month", "1 to 31", 32),
    ("month", "1 to 12 or jan to dec", 13),
    ("weekday", "0 to 7 or sun to sat", 8),
)
# cronsim also takes forms that crontab doesn't, such as L, 1#2 and 5/10.
_CRONTAB_TERM = re.compile(r"[0-9]+|[a-z]{3}|(\*|\w+-\w+)(/(?P<step>[0-9]{1,4}))?", re.ASCII)
_RANGE_TO_SUNDAY = re.compile(r"\b(0*[1-7]|mon|tue|wed|thu|fri|sat)-(0+|sun)\b")
_LONGEST_CLOCK_CHANGE = timedelta(hours=3)
_ANY_TIME = datetime(2000, 1, 1)


@dataclass(frozen=True)
class Cron:
    expression: str
    has_fixed_times: bool

    def next_after(self, moment: datetime, zone: tzinfo) -> datetime:
        """The next time to run. It is in UTC, since Python compares two times of one zone by the clock."""
        # Given the zone, cronsim goes wrong at some clock changes, so it only lists the readings of the clock.
        start = moment.astimezone(zone).replace(tzinfo=None) - _LONGEST_CLOCK_CHANGE
        found: list[datetime] = []
        last_clock = datetime.max
        for clock in CronSim(self.expression, start):
            if clock > last_clock:
                break
            found += [at for at in self._moments(clock, zone) if at > moment]
            if found:  # In a repeated hour, a later reading can come sooner.
                last_clock = min(last_clock, clock + _LONGEST_CLOCK_CHANGE)
        return min(found)

    def _moments(self, clock: datetime, zone: tzinfo) -> list[datetime]:
        """When to run for a reading of the clock, which a clock change may repeat or skip."""
        first, second = (clock.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        if first <= second:
            return [first] if self.has_fixed_times else [first, second]
        if not self.has_fixed_times:
            return []
        while second.astimezone(zone).replace(tzinfo=None) < clock:  # To the end of the gap
            second += timedelta(minutes=1)
        return [second]


def parse_cron(text: str) -> Cron | None:
    """Reads an expression. None stands for @reboot. A ValueError says what is wrong."""
    text = text.strip().lower()
    if text == _AT_START:
        return None
    if text.startswith("@") and text not in _SHORTHANDS:
        raise ValueError(f"There is no {text}. {suggest(text, [*_SHORTHANDS, _AT_START])}")
    fields = _SHORTHANDS.get(text, text).split()
    if len(fields) != len(_FIELDS):
        raise ValueError('Give five fields (minute, hour, day, month, weekday) as in "30 2 * * mon-fri", or "@daily".')
    fields[4] = _RANGE_TO_SUNDAY.sub(r"\1-7", fields[4])  # To cronsim, sat-sun runs backwards.
    for position, field in enumerate(fields):
        for term in field.split(","):
            _check_term(term, position)
    if not _ever_runs(fields):
        raise ValueError("No such month has that day, so the job would never run.")
    return Cron(" ".join(fields), has_fixed_times=not (fields[0].startswith("*") or fields[1].startswith("*")))


def _check_term(term: str, position: int) -> None:
    title, values, longest_step = _FIELDS[position]
    match = _CRONTAB_TERM.fullmatch(term)
    if match and not 1 <= (step := int(match["step"] or 1)) <= longest_step:
        raise ValueError(f"The {title} can't go in steps of {step}. Give 1 to {longest_step - 1}.")
    alone = [term if index == position else "*" for index in range(len(_FIELDS))]
    if not (match and _ever_runs(alone)):
        fix = " Split a range that runs backwards, as in 22-23,0-2." if "-" in term else ""
        raise ValueError(f"The {title} can't be {term!r}. Give {values}, as *, 5, 1-5, 1,3,5, */2 or 1-5/2.{fix}")


def _ever_runs(fields: list[str]) -> bool:
    try:
        return next(CronSim(" ".join(fields), _ANY_TIME), None) is not None
    except CronSimError:
        return False
