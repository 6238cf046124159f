"""Starts each job at its times, until the process is told to stop."""

from collections.abc import Collection
from datetime import UTC, datetime, tzinfo
from typing import Any

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from wiccap_scrapy.schedule.cron import Cron
from wiccap_scrapy.schedule.job import ScheduledJob
from wiccap_scrapy.schedule.runner import Runner

_THREADS_PER_JOB = 16  # One crawls. The others record a skip, or wait for a webhook.
_WAKE_SECONDS = 20


class _Trigger(BaseTrigger):  # type: ignore[misc]
    def __init__(self, cron: Cron, zone: tzinfo) -> None:
        self.cron, self.zone = cron, zone

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        # Counting from now makes one run of all the times that were slept through.
        return self.cron.next_after(max(previous_fire_time or now, now), self.zone)


def keep_time(jobs: Collection[ScheduledJob], runner: Runner) -> None:
    scheduler: Any = BackgroundScheduler(
        timezone=UTC,
        executors={"default": ThreadPoolExecutor(_THREADS_PER_JOB * len(jobs))},
        job_defaults={"misfire_grace_time": None, "max_instances": _THREADS_PER_JOB},
    )
    for job in jobs:
        scheduler.add_job(runner.run, job.cron and _Trigger(job.cron, job.timezone), [job], name=job.name)
    scheduler.start()
    while not runner.stopping.wait(_WAKE_SECONDS):
        scheduler.wakeup()  # Its own wait stands still while the machine sleeps.
    scheduler.shutdown()
