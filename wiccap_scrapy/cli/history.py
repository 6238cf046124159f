"""`wiccap history`: the past runs of a schedule."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from wiccap_scrapy.cli.common import new_app, refuse, say
from wiccap_scrapy.output.summary import printable
from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.rule.errors import suggest
from wiccap_scrapy.schedule.history import JobRun, LaterHistory, current_runs, history_folder
from wiccap_scrapy.schedule.wording import changes, duration, first_cause

app = new_app()

_HEADINGS = ["Started", "Job", "Status", "Pages", "Items", "Errors", "Time", "Changes", "Note"]
_NUMBERS = range(3, 7)


@app.command()
def history(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The schedule's TOML file.")],
    job: Annotated[str | None, typer.Option("--job", metavar="JOB", help="Only this job's runs.")] = None,
    last: Annotated[int, typer.Option("--last", metavar="N", min=1, help="Only the last N runs.")] = 50,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole records as a JSON array.")] = False,
) -> None:
    """List a schedule's runs, oldest first, with their status, counts and duration."""
    folder = history_folder(file)
    if not (os.path.isfile(file) or os.path.isdir(folder)):  # noqa: PTH112, PTH113
        refuse(f"There is no schedule {file}. Name the file that you give to `wiccap schedule`.")
    try:
        runs = current_runs(folder)
    except (LaterHistory, OSError) as error:
        refuse(f"Can't read the history: {error}")
    names = {run.record["job"] for run in runs}
    runs = [run for run in runs if job in (None, run.record["job"])][-last:]
    if not runs:
        say(f"No job called {job} has run. {suggest(job, names)}" if job and names else "No job has run yet.")
    if as_json:
        print(json.dumps([run.shown() for run in runs], indent=2))
    elif runs:
        rows = [_HEADINGS, *map(_row, runs)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            cells = (f"{cell:{'>' if n in _NUMBERS else '<'}{widths[n]}}" for n, cell in enumerate(row))
            print(printable("  ".join(cells).rstrip()))


def _row(run: JobRun) -> list[str]:
    record, counts = run.record, run.record["counts"]
    cause, webhook_error = first_cause(record), (record["webhook"] or {}).get("error")
    notes = [clipped(cause, 80), webhook_error and f"The webhook failed: {webhook_error}."]
    return [
        f"{run.started.astimezone():%Y-%m-%d %H:%M:%S}",
        record["job"],
        run.status,
        *(f"{counts[name]:,}" if name in counts else "" for name in ("pages", "items", "errors")),
        duration(record["seconds"]),
        changes(counts),
        " ".join(filter(None, notes)),
    ]
