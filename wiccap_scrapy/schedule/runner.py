"""One run of a job, from taking its lock to calling its webhook."""

import logging
import os
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event

from wiccap_scrapy.fetch.credentials import credentials_in
from wiccap_scrapy.fetch.masking import mask_logs
from wiccap_scrapy.schedule.endpoints import NoAnswer
from wiccap_scrapy.schedule.history import JobRun, LaterHistory, history_folder, locked, stored_runs
from wiccap_scrapy.schedule.job import ScheduledJob
from wiccap_scrapy.schedule.process import LocalCrawl, LocalProcess
from wiccap_scrapy.schedule.pruning import note_outputs, prune
from wiccap_scrapy.schedule.repairing import MAX_SECONDS, LocalRepair, calls_for_repair
from wiccap_scrapy.schedule.scrapyd import Refused, ScrapydCrawl
from wiccap_scrapy.schedule.webhook import notify
from wiccap_scrapy.schedule.wording import describe

GRACE_SECONDS = 10

logger = logging.getLogger("wiccap.schedule")

_BUSY = "The job's previous run has not ended."
_STOPPED = "The scheduler was told to stop."


class Runner:
    """Runs the jobs of one schedule. A run's record is `_open` until its crawl is known to have ended."""

    def __init__(self, schedule: Path, stopping: Event) -> None:
        self.folder = schedule.resolve().parent
        self.history = history_folder(schedule)
        self.stopping = stopping

    def run(self, job: ScheduledJob) -> JobRun:
        run = JobRun.new(self.history / job.name)
        ended = [run]
        try:
            run.folder.mkdir(parents=True)
            with locked(run.folder.parent / "lock") as job_lock, locked(run.alive_file) as run_lock:
                assert run_lock is not None
                if job_lock is None or not self._settle_earlier_runs(job, ended):
                    run.end("skipped", _BUSY)
                    run.save()
                else:
                    self._crawl(job, run, [job_lock, run_lock])
                    note_outputs(run)
                    # Until the save, the run is open, so the next one tells the webhook if we are killed here.
                    if job.repair and calls_for_repair(run):
                        self._repair(job, run, [job_lock, run_lock])
                    run.save()
                    self._prune(job, run)
        except (OSError, NoAnswer, LaterHistory) as error:
            # On a full disk, the webhook is the only one left to tell.
            if run.status == "running":
                run.end("failed", str(error))
            self._save(run)
        for each in ended:
            self._announce(job, each)
        return run

    def _crawl(self, job: ScheduledJob, run: JobRun, locks: list[int]) -> None:
        options = job.crawl_options(run.record["id"], run.started)
        mask_logs(credentials_in(options))
        crawl: LocalCrawl | ScrapydCrawl
        run.record["_open"] = True
        if job.scrapyd and job.project:
            crawl = ScrapydCrawl(run, job.scrapyd, job.project)
            run.record["_project"] = job.project
        else:
            crawl = LocalCrawl(run, self.folder, locks, job.timeout + 2 * GRACE_SECONDS)
            paths = [str(self.folder / os.path.expanduser(path)) for path in options.paths]  # noqa: PTH111
            run.record |= {"_paths": paths, "log": str(run.log)}
        run.save()
        logger.info("%s: started", job.name)
        try:
            crawl.start(options)
        except Refused:
            del run.record["_open"]
            raise
        status, reason = "failed", ""
        has_ended = _wait(crawl, job.timeout, self.stopping)
        if not has_ended:
            status, reason = "timed out", f"It took longer than its timeout of {job.timeout:,} s."
            if self.stopping.is_set():
                status, reason = "stopped", _STOPPED
            has_ended = _halt(crawl)
        exit_code, unexplained = crawl.collect()
        run.end(status, reason or unexplained, exit_code)
        run.record["_open"] = not has_ended

    def _repair(self, job: ScheduledJob, run: JobRun, locks: list[int]) -> None:
        seconds, error = min(job.timeout, MAX_SECONDS), None
        repair = LocalRepair(run, self.folder, locks, seconds + GRACE_SECONDS)
        try:
            repair.start(job)
            if not _wait(repair, seconds, self.stopping):
                error = _STOPPED if self.stopping.is_set() else f"It took longer than its limit of {seconds:,} s."
                _halt(repair)
        except OSError as failure:
            error = f"It could not start: {failure}"
        run.record["repair"] = repair.collect(error)

    def _settle_earlier_runs(self, job: ScheduledJob, ended: list[JobRun]) -> bool:
        """Ends the runs that a killed scheduler left. False if one is still at work on Scrapyd."""
        for run in (run for run in stored_runs(self.history, job.name) if run.record.get("_open")):
            was_halted = False
            if job.scrapyd and (project := run.record.get("_project")):
                crawl = ScrapydCrawl(run, job.scrapyd, project)
                if crawl.is_active():
                    is_late = datetime.now(UTC) > run.started + timedelta(seconds=job.timeout)
                    if not (was_halted := is_late and _halt(crawl)):
                        return False
                if run.status == "running":
                    crawl.collect()
            if run.status == "running":
                if was_halted:
                    run.end("timed out", "It outlived its scheduler, and then its timeout.")
                else:
                    run.end_unwatched()
                note_outputs(run)
                ended.insert(-1, run)
            run.record["_open"] = False
            run.save()
        return True

    def _prune(self, job: ScheduledJob, run: JobRun) -> None:
        try:
            prune(stored_runs(self.history, job.name), job.keep)
        except OSError as error:
            run.record["warnings"].append(f"Can't prune old outputs: {error}")
            logger.warning("%s: %s", job.name, run.record["warnings"][-1])
            self._save(run)

    def _announce(self, job: ScheduledJob, run: JobRun) -> None:
        logger.info("%s", describe(run.record))
        if call := notify(job, run, self.stopping):
            run.record["webhook"] = call
            self._save(run)
            if call["error"]:
                logger.warning("%s: the webhook failed: %s", job.name, call["error"])

    def _save(self, run: JobRun) -> None:
        try:
            run.save()
        except OSError as error:
            logger.error("%s: can't write the history: %s", run.record["job"], error)


def _wait(crawl: LocalProcess | ScrapydCrawl, seconds: float, stopping: Event) -> bool:
    deadline = time.monotonic() + seconds
    while not crawl.has_ended():
        if time.monotonic() > deadline or stopping.wait(crawl.poll_seconds):
            return False
    return True


def _halt(crawl: LocalProcess | ScrapydCrawl) -> bool:
    """Interrupts the crawl, which lets it write its partial tree, and then kills it. True if it has ended."""
    for signal in (crawl.interrupt, crawl.kill):
        signal()
        if _wait(crawl, GRACE_SECONDS, Event()):
            return True
    return False
