import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from wiccap_scrapy.schedule.cron import parse_cron


def times(expression, after, count, zone="UTC"):
    zone, found = ZoneInfo(zone), []
    moment = datetime.fromisoformat(after).replace(tzinfo=zone)
    for _ in range(count):
        moment = parse_cron(expression).next_after(moment, zone)
        found.append(moment.astimezone(zone))
    return found


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("0 0 * * 0", "Sun 01-04, Sun 01-11"),
        ("0 0 * * 7", "Sun 01-04, Sun 01-11"),
        ("0 0 * * 1", "Mon 01-05, Mon 01-12"),
        ("0 0 * * 5-7", "Fri 01-02, Sat 01-03, Sun 01-04, Fri 01-09"),
        ("0 0 * * SAT-Sun", "Sat 01-03, Sun 01-04, Sat 01-10"),
        ("0 0 * * 4-0/3", "Sun 01-04, Thu 01-08"),
        ("0 0 * * 0-0", "Sun 01-04, Sun 01-11"),
        ("0 0 30 2 mon", "Mon 02-02, Mon 02-09"),
        ("0 0 * * */2", "Sat 01-03, Sun 01-04, Tue 01-06, Thu 01-08"),
        ("0 0 7 * mon", "Mon 01-05, Wed 01-07, Mon 01-12"),
        ("0 0 */2 * mon", "Mon 01-05, Mon 01-19, Mon 02-09"),
        ("0 0 31 * *", "Sat 01-31, Tue 03-31"),
        ("0 0 29 feb *", "Tue 02-29, Sun 02-29"),
        ("@daily", "Fri 01-02, Sat 01-03"),
        (" @Weekly", "Sun 01-04"),
        ("@monthly", "Sun 02-01"),
        ("@yearly", "Fri 01-01"),
    ],
)
def test_days_are_those_of_crontab(expression, expected):
    found = times(expression, "2026-01-01T00:00", expected.count(",") + 1)
    assert ", ".join(f"{moment:%a %m-%d}" for moment in found) == expected


@pytest.mark.parametrize(
    ("expression", "day", "expected"),
    [
        ("30 2 * * *", "03-29", "29 03:00+0200, 30 02:30+0200"),
        ("0,30 2,3 * * *", "03-29", "29 03:00+0200, 29 03:30+0200, 30 02:00+0200"),
        ("30 * * * *", "03-29", "29 01:30+0100, 29 03:30+0200"),
        ("30 2 * * *", "10-25", "25 02:30+0200, 26 02:30+0100"),
        ("@hourly", "10-25", "25 02:00+0200, 25 02:00+0100, 25 03:00+0100"),
    ],
)
def test_a_clock_change_neither_drops_nor_doubles_a_fixed_time(expression, day, expected):
    found = times(expression, f"2026-{day}T01:00", expected.count(",") + 1, "Europe/Berlin")
    assert ", ".join(f"{moment:%d %H:%M%z}" for moment in found) == expected


@pytest.mark.parametrize(
    ("expression", "zone", "after", "expected"),
    [
        ("15,45 23 * * *", "America/Santiago", "2026-04-04T23:03-04:00", "2026-04-05T23:15-04:00"),
        ("* 11 * * 0", "Australia/Lord_Howe", "2026-10-03T04:35+10:30", "2026-10-04T11:00+11:00"),
        ("*/20 */2 * * 5", "Africa/Cairo", "2026-04-23T03:14+02:00", "2026-04-24T02:00+03:00"),
        ("30 */2 */2 * *", "America/St_Johns", "2010-11-06T07:45-02:30", "2010-11-07T00:30-03:30"),
    ],
)
def test_clock_changes_that_cronsim_gets_wrong_when_it_is_given_the_zone(expression, zone, after, expected):
    found = parse_cron(expression).next_after(datetime.fromisoformat(after), ZoneInfo(zone))
    assert found == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("America/New_York", "2026-03-07"),
        ("America/Santiago", "2026-04-04"),
        ("America/Santiago", "2026-09-05"),
        ("Australia/Lord_Howe", "2026-04-03"),
        ("Australia/Lord_Howe", "2026-10-02"),
        ("America/St_Johns", "2010-11-06"),
    ],
)
def test_it_agrees_with_a_daemon_that_looks_at_the_clock_each_minute(zone, start):
    chance, minute = random.Random(zone + start), timedelta(minutes=1)
    first = datetime.fromisoformat(start).replace(tzinfo=UTC)
    ticks = [first + n * minute for n in range(3 * 1440)]
    clocks = [tick.astimezone(ZoneInfo(zone)).replace(tzinfo=None) for tick in ticks]
    for is_fixed in (True, False) * 4:
        minutes = chance.sample(range(0, 60, 5), 2)
        hours = chance.sample([23, 0, 1, 2, 3], 3) if is_fixed else range(24)
        expected, latest = [], clocks[0]
        for tick, clock in zip(ticks[1:], clocks[1:], strict=True):
            passed = [latest + (n + 1) * minute for n in range((clock - latest) // minute)] if is_fixed else [clock]
            latest = max(latest, clock)
            expected += [tick] * any(each.minute in minutes and each.hour in hours for each in passed)
        expression = f"{minutes[0]},{minutes[1]} {','.join(map(str, hours)) if is_fixed else '*'} * * *"
        found = times(expression, clocks[0].isoformat(), len(expected), zone)
        assert [moment.astimezone(UTC) for moment in found] == expected, expression


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("0 0 * * * *", "five fields"),
        ("60 * * * *", "0 to 59"),
        ("*/90 * * * *", "steps of 90"),
        ("*/0 * * * *", "steps of 0"),
        ("5/10 * * * *", "can't be"),
        ("0 22-2 * * *", "22-23,0-2"),
        ("0 0 * * monday", "sun to sat"),
        ("0 0 L * *", "can't be"),
        ("0 0 * * 1#2", "can't be"),
        ("0 0 * * fri-mon", "runs backwards"),
        ("0 0 ? * *", "can't be"),
        ("0 0 30 2 *", "never run"),
        ("@dayly", "Did you mean @daily"),
    ],
)
def test_a_bad_expression_is_explained(expression, message):
    with pytest.raises(ValueError, match=message):
        parse_cron(expression)
