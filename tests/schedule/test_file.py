import re

import pytest

from wiccap_scrapy.schedule.file import BadSchedule, read_schedule

JOB = '[jobs.a]\nrule = "bbc"\ncron = "@daily"\n'
REMOTE = JOB + 'scrapyd = "http://127.0.0.1:1"\n'


def test_the_manuals_file_is_checked_as_windows_saves_it(desk, documented):
    desk.file.write_text(documented["nightly.toml"], encoding="utf-8-sig", newline="\r\n")
    done = desk.wiccap("schedule", "--check")
    assert done.returncode == 0, done.stderr
    assert len(re.findall(r"(?:Mon|Tue|Wed|Thu|Fri) (\S+) 02:30 \+0[01]00  news/\1\.json", done.stdout)) == 3
    assert len(re.findall(r" (\S+) (\d\d):00 \S+  books/\1-(?:\2)0000\.csv", done.stdout)) == 3
    assert list(desk.folder.iterdir()) == [desk.file]


def test_every_mistake_is_reported_at_the_start(desk):
    desk.write(
        'timezone = "Europe/Berln"\nwebhook = "hooks.test/s3cret"\n'
        '[jobs.a]\nrule = "bookshp.xml"\ncron = "@dayly"\nout = "{dat}.json"\ntimout = "1h"\n'
        '[jobs.b]\nrule = "bbc"\narguments = { selct = "World" }\n'
    )
    done = desk.wiccap("schedule")
    assert done.returncode == 2
    nearest = re.findall(r"Did you mean (\S+)\?", done.stderr)
    assert nearest == ["Europe/Berlin", "@daily", "{date}", "timeout", "bookshop.xml", "select"]
    assert "jobs.b: It needs a cron." in done.stderr
    assert "webhook: Give a URL" in done.stderr
    assert "s3cret" not in done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "There is no job"),
        ("[[jobs]]\n", "There is no job"),
        ("[job.a]\n", "Did you mean jobs"),
        ('[jobs."../a"]\n', "NAME is up to 60"),
        ("version = 2\n" + JOB, "Upgrade"),
        ("cron = @daily", "line 1"),
        ("#" * 2_000_000, "limit of 1 MB"),
        (JOB + 'timezone = "new york"', "Did you mean America/New_York"),
        (JOB + 'timezone = "GMT+2"', "such as Europe/Berlin"),
        (JOB + "timeout = 30", "with its unit"),
        (JOB + "keep = 0", "from 1"),
        (JOB + 'out = "a-%Y.json"', "stray"),
        (JOB + 'out = "{date:%Q}.json"', "bad format"),
        (JOB + 'out = "a.json,a.xml"', "as a list"),
        (JOB + 'out = "a.csv"', "json or .xml"),
        (JOB + 'feeds = "a.xls"', "xls"),
        (JOB + 'notify = "failed"', "Did you mean failure"),
        (JOB + 'webhook = "{env:NO_SUCH_HOOK}"', "variable NO_SUCH_HOOK"),
        (JOB + 'arguments = { out = "a.json" }', "key of the job"),
        (JOB + 'settings = { A = "{env:B}" }', "not filled in"),
        (JOB + 'settings = { DOWNLOAD_DELAY = "slow" }', "Give a number"),
        (JOB + 'settings = { FEEDS = "a.csv" }', "FEEDS must be a table"),
        ('changes = "{job}.jsonl"\n' + JOB + JOB.replace(".a", ".b"), "share its changes with a"),
        (JOB + "[jobs.a.settings]\nkeep = 3", "Move it above"),
        ('out = "{date}.json"\n' + JOB + JOB.replace(".a", ".b"), "also written by a"),
        (JOB + 'feeds = "jobs.toml:csv"', "overwrite the schedule"),
        (REMOTE, "needs a project"),
        (REMOTE + "keep = 1", "on the Scrapyd server"),
        ("repair = true\n" + REMOTE, "samples on the Scrapyd server"),
        (JOB + 'repair = "no"', "true or false"),
        (REMOTE + 'feeds = "a.csv"', "items_dir"),
        (REMOTE + "arguments = { priority = 1 }", "for itself"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_mistake_is_explained(desk, text, message):
    desk.file.write_text(text)
    with pytest.raises(BadSchedule, match=message):
        read_schedule(desk.file)
