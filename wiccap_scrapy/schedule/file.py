"""Reads a schedule file, and finds all its mistakes before any job runs."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import chdir
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tzlocal import get_localzone

from wiccap_scrapy.rule.errors import suggest
from wiccap_scrapy.schedule.job import ScheduledJob
from wiccap_scrapy.schedule.values import READERS

FILE_VERSION = 1

_MAX_BYTES = 1024 * 1024
_JOB_NAME = re.compile(r"\w[\w-]{0,59}")
_SCRAPYD_PARAMETERS = ("project", "spider", "jobid", "priority", "setting", "settings", "name")


class BadSchedule(ValueError):
    """A schedule file that can't be used. The message has one line for each mistake."""


def read_schedule(path: Path) -> dict[str, ScheduledJob]:
    """The jobs of a schedule file, by name. Raises BadSchedule with all of its mistakes."""
    document = _document(path)
    tables = document.pop("jobs", None)
    mistakes: list[str] = []
    shared = _values(document, "", mistakes)
    if not (isinstance(tables, dict) and tables):
        mistakes.append("There is no job. Start each with a line such as [jobs.news].")
        tables = {}
    jobs = {}
    for name, table in tables.items():
        if not (isinstance(table, dict) and _JOB_NAME.fullmatch(name)):
            mistakes.append(f"jobs.{name}: Start a job with [jobs.NAME]. NAME is up to 60 letters, digits, _ and -.")
            continue
        own = _values(table, f"jobs.{name}.", mistakes)
        merged = {key: shared.get(key, {}) | own.get(key, {}) for key in ("arguments", "settings")}
        job = jobs[name] = ScheduledJob(name, **{"timezone": get_localzone(), **shared, **own, **merged})
        with chdir(path.resolve().parent):
            mistakes += [f"jobs.{name}: {mistake}" for mistake in _job_mistakes(job, {*document, *table}, {*table})]
    mistakes += [*_shared_outputs(jobs, path), *_shared_states(jobs)]
    if mistakes:
        raise BadSchedule("\n".join(f"{path}: {mistake}" for mistake in mistakes))
    return jobs


def _document(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise BadSchedule(f"{path} is larger than the limit of 1 MB. Is it the schedule?")
        document = tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise BadSchedule(f"Can't read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadSchedule(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        fix = 'Put each text in straight quotes, as in cron = "@daily", and write paths with /.'
        raise BadSchedule(f"{path} is not valid TOML: {error}. {fix}") from None
    if (version := document.pop("version", FILE_VERSION)) != FILE_VERSION:
        raise BadSchedule(f"{path} has version {version!r}, and this release reads {FILE_VERSION}. Upgrade it.")
    return document


def _values(table: dict[str, Any], prefix: str, mistakes: list[str]) -> dict[str, Any]:
    values = {}
    for key, value in table.items():
        try:
            if key not in READERS:
                raise ValueError(f"There is no such key. {suggest(key, READERS if prefix else [*READERS, 'jobs'])}")
            values[key] = READERS[key](value)
        except ValueError as error:
            mistakes.append(f"{prefix}{key}: {error}")
    return values


def _job_mistakes(job: ScheduledJob, given: set[str], own: set[str]) -> Iterator[str]:
    needed = ("rule", "cron", "project") if "scrapyd" in given else ("rule", "cron")
    for key in needed:
        if key not in given:
            yield f"It needs a {key}."
    if "notify" in own and "webhook" not in given:
        yield "notify needs a webhook."
    if "scrapyd" in given:
        if job.feeds:
            yield "Scrapyd's items_dir would replace the feeds unnoticed. Use out, or items_dir itself."
        if job.keep:
            yield "keep can't remove files on the Scrapyd server. Give it only to jobs that run here."
        if job.repair:
            yield "repair can't read the samples on the Scrapyd server. Give it only to jobs that run here."
        for name in sorted(job.arguments.keys() & _SCRAPYD_PARAMETERS):
            yield f"Scrapyd takes the argument {name} for itself. Rename the Param."
    elif "project" in own:
        yield "project names a project on Scrapyd, so it needs scrapyd."
    elif job.rule:
        from wiccap_scrapy.schedule.rehearsal import crawl_mistakes  # It imports Scrapy, which is slow.

        yield from crawl_mistakes(job.crawl_options("run", datetime.now(UTC)))


def _shared_outputs(jobs: dict[str, ScheduledJob], path: Path) -> Iterator[str]:
    now, writers = datetime.now(UTC), dict[tuple[object, str], str]()
    for job in jobs.values():
        for output in job.crawl_options(job.name, now).paths:
            place = os.path.realpath(path.resolve().parent / output)
            if place == str(path.resolve()):
                yield f"jobs.{job.name}: {output} would overwrite the schedule. Choose another name."
            if (first := writers.setdefault((job.scrapyd, place), job.name)) != job.name:
                yield f"jobs.{job.name}: {output} is also written by {first}. Put {{job}} in the path."


def _shared_states(jobs: dict[str, ScheduledJob]) -> Iterator[str]:
    """Finds jobs with one change state, of which each would miss the changes that the other saw first."""
    owners: dict[object, str] = {}
    for job in (job for job in jobs.values() if job.changes):
        params = frozenset(entry for entry in job.arguments.items() if entry[0] not in ("select", "where", "run", "db"))
        rule = os.path.normpath(job.rule).removesuffix(".xml")
        state = (job.scrapyd, job.project, rule, params, job.settings.get("WDM_STATE_DIR"))
        if (first := owners.setdefault(state, job.name)) != job.name:
            yield f"jobs.{job.name}: It would share its changes with {first}. Give it its own WDM_STATE_DIR setting."
