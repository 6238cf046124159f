"""`wiccap schedule`: runs the jobs of a TOML file at their times."""

import logging
import signal
from datetime import UTC, datetime
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Annotated

import typer

from wiccap_scrapy.cli.common import new_app, refuse
from wiccap_scrapy.output.summary import printable
from wiccap_scrapy.rule.errors import suggest
from wiccap_scrapy.schedule.history import CAN_RUN_JOBS, LaterHistory, history_folder, stored_runs

if TYPE_CHECKING:
    from wiccap_scrapy.schedule.job import ScheduledJob

app = new_app()


@app.command()
def schedule(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A TOML file of jobs.")],
    check: Annotated[bool, typer.Option("--check", help="Check the file and show the next run times.")] = False,
    once: Annotated[str | None, typer.Option("--run", metavar="JOB", help="Run this job once, now.")] = None,
) -> None:
    """Run rules on cron schedules, until stopped. Exits 2 for a bad file.

    With --run it exits 0 if the run is complete, 1 if not, and 3 if it was skipped because the job is running.
    """
    try:
        from wiccap_scrapy.schedule.clock import keep_time
    except ModuleNotFoundError:
        refuse("Schedules need the schedule extra. In the wiccap-scrapy clone, run: pip install '.[schedule]'")
    from wiccap_scrapy.schedule.file import BadSchedule, read_schedule
    from wiccap_scrapy.schedule.runner import Runner, logger

    if check and once is not None:
        refuse("Give --check or --run, not both.")
    try:
        jobs = read_schedule(file)
        if check:
            print("\n".join(map(_outlook, jobs.values())))
            return
        if not CAN_RUN_JOBS:
            refuse("Schedules don't run on Windows. Use WSL, or let Task Scheduler start `wiccap run`.")
        if once is not None and once not in jobs:
            refuse(f"{file} has no job {once}. {suggest(once, jobs)}")
        history_folder(file).mkdir(parents=True, exist_ok=True)
        stored_runs(history_folder(file))
    except (BadSchedule, LaterHistory) as error:
        refuse(str(error))
    except OSError as error:
        refuse(f"Can't keep the history in {history_folder(file)}: {error.strerror}.")
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    runner = Runner(file, _stop_on_signals())
    if once is not None:
        raise typer.Exit({"complete": 0, "skipped": 3}.get(runner.run(jobs[once]).status, 1))
    logger.info("Waiting for these jobs. Ctrl-C stops.\n%s", "\n".join(map(_outlook, jobs.values())))
    keep_time(jobs.values(), runner)
    logger.info("Stopped.")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def _stop_on_signals() -> Event:
    stopping = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # In a thread, since the handler may interrupt code that holds the event's lock.
        signal.signal(number, lambda *_: Thread(target=stopping.set).start())
    return stopping


def _outlook(job: "ScheduledJob") -> str:
    moment = datetime.now(UTC)
    lines = [f"{job.name}: {job.rule}{' on Scrapyd' if job.scrapyd else ''}, {job.timezone}"]
    for _ in range(3 if job.cron else 1):
        moment = job.cron.next_after(moment, job.timezone) if job.cron else moment
        when = f"{moment.astimezone(job.timezone):%a %Y-%m-%d %H:%M %z}" if job.cron else "when the scheduler starts"
        lines.append(f"  {when}  {', '.join(job.crawl_options('{run}', moment).paths)}".rstrip())
    return printable("\n".join(lines))
