"""Removes a job's old outputs and old runs."""

import os
import shutil
from pathlib import Path

from wiccap_scrapy.output.writers import partial_path
from wiccap_scrapy.schedule.history import JobRun

MAX_RUNS = 1000


def note_outputs(run: JobRun) -> None:
    """Records which files may be pruned later: those that the job names and this run wrote, if they stay unchanged."""
    named = {
        os.path.realpath(path) for name in run.record.get("_paths", ()) for path in (name, partial_path(Path(name)))
    }
    written = named & set(map(os.path.realpath, run.record["files"] if named else ()))
    run.record["_outputs"] = {name: stamp for name in sorted(written) if (stamp := _stamp(name))}


def prune(runs: list[JobRun], keep: int | None) -> None:
    """Deletes the outputs of all but the last `keep` runs, and the oldest runs. `runs` are one job's, oldest first."""
    last_good = [run for run in runs if run.status == "complete"][-1:]
    kept = last_good + [run for run in runs if run.record.get("_open")]
    if keep:
        writers = [run for run in runs if run.record.get("_outputs")]
        # Counted apart, so that a string of failures pushes out no data.
        kept += [run for run in writers if run.status in ("complete", "incomplete")][-keep:]
        kept += [run for run in writers if run.status not in ("complete", "incomplete")][-keep:]
        _delete_outputs(writers, kept)
    for run in runs[:-MAX_RUNS]:
        if run not in kept:
            shutil.rmtree(run.folder)


def _delete_outputs(writers: list[JobRun], kept: list[JobRun]) -> None:
    needed = {name for run in kept for name in run.record.get("_outputs", ())}
    for run in (run for run in writers if run not in kept):
        for name, stamp in run.record.pop("_outputs").items():
            if name not in needed and _stamp(name) == stamp:
                Path(name).unlink()
        run.save()


def _stamp(name: str) -> list[int] | None:
    try:
        found = os.lstat(name)
    except OSError:
        return None
    return [found.st_size, found.st_mtime_ns]
