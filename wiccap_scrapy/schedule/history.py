"""The runs of a schedule's jobs: one folder for each, under .wiccap/ beside the file."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any, Self

from wiccap_scrapy.crawl.result import RESULT_VERSION, write_json

HISTORY_VERSION = 1
CAN_RUN_JOBS = sys.platform != "win32"  # A run needs locks that a child inherits, and process groups.

_LOGIN_IN_URL = re.compile(r"(?<=://)[^/\s]*(?=@)")
_LOST = "Its scheduler was killed, and the crawl's result is not known."


class LaterHistory(Exception):
    """A history file was written by a later release."""


def history_folder(schedule: Path) -> Path:
    schedule = schedule.resolve()
    return schedule.parent / ".wiccap" / "schedules" / schedule.name


@contextmanager
def locked(path: Path, shared: bool = False) -> Iterator[int | None]:
    """The descriptor that holds the lock, or None if another has it. It lasts while any process has it open."""
    import fcntl  # Windows has none.

    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    with path.open("r" if shared else "a") as file:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
            descriptor = file.fileno()
        except BlockingIOError:
            descriptor = None
        yield descriptor


@dataclass
class JobRun:
    """One run of a scheduled job. History and webhooks show `record`, but for the keys that start with _."""

    folder: Path
    record: dict[str, Any]

    @classmethod
    def new(cls, job_folder: Path) -> Self:
        now = datetime.now(UTC)
        folder = job_folder / f"{now:%Y%m%dT%H%M%SZ}-{token_hex(6)}"
        record: dict[str, Any] = {
            "version": HISTORY_VERSION,
            "job": job_folder.name,
            "id": folder.name,
            "status": "running",
            "started": now.isoformat(timespec="milliseconds"),
            **dict.fromkeys(("finished", "seconds", "exit_code")),
            "counts": {},
            **{key: [] for key in ("failures", "errors", "warnings", "files")},
            **dict.fromkeys(("log", "repair", "webhook")),
        }
        return cls(folder, record)

    @property
    def started(self) -> datetime:
        return datetime.fromisoformat(self.record["started"])

    @property
    def status(self) -> str:
        return str(self.record["status"])

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def result_file(self) -> Path:
        return self.folder / "result.json"

    @property
    def alive_file(self) -> Path:
        """The file that is locked while the run lasts. A look at the job's own lock could make a run be skipped."""
        return self.folder / "alive"

    def shown(self) -> dict[str, Any]:
        return {key: value for key, value in self.record.items() if not key.startswith("_")}

    def save(self) -> None:
        write_json(self.folder / "run.json", self.record)

    def end(self, status: str, reason: str, exit_code: int | None = None) -> None:
        """Completes the record from what was seen from outside, and from the crawl's own result if it left one."""
        result, record = _read(self.result_file, RESULT_VERSION), self.record
        finished = None if status == "lost" else datetime.now(UTC)
        if result:
            record |= {key: result[key] for key in ("counts", "failures", "errors", "warnings", "files")}
            record["_failure_codes"] = result.get("failure_codes", [])
            finished = finished or max(self.started, datetime.fromisoformat(result["finished"]))
            was_cut_short = status in ("stopped", "timed out") and result["status"] == "failed"
            if not was_cut_short and exit_code in (None, result["exit_code"]):
                status, reason, exit_code = result["status"], "", result["exit_code"]
        if reason:
            record["failures"] = [reason, *record["failures"]]
        for key in ("failures", "errors", "warnings"):
            record[key] = [_LOGIN_IN_URL.sub("***", message) for message in record[key]]
        record |= {"status": status, "exit_code": exit_code, "log": str(self.log) if self.log.exists() else None}
        if finished:
            record["finished"] = finished.isoformat(timespec="milliseconds")
            record["seconds"] = round((finished - self.started).total_seconds(), 1)

    def end_unwatched(self) -> None:
        self.end("lost", _LOST)


def stored_runs(folder: Path, job: str = "*") -> list[JobRun]:
    """The runs as they were saved, oldest first."""
    files = folder.glob(f"{job}/*/run.json")
    runs = [JobRun(file.parent, record) for file in files if (record := _read(file, HISTORY_VERSION))]
    return sorted(runs, key=lambda run: run.started)


def current_runs(folder: Path) -> list[JobRun]:
    """The runs as they stand now, also if their scheduler was killed. It writes nothing."""
    runs = stored_runs(folder)
    for run in (run for run in runs if run.status == "running" and CAN_RUN_JOBS):
        with suppress(FileNotFoundError), locked(run.alive_file, shared=True) as descriptor:
            if descriptor is not None:
                run.record = _read(run.folder / "run.json", HISTORY_VERSION) or run.record  # It may just have ended.
                if run.status == "running":
                    run.end_unwatched()
    return runs


def _read(file: Path, known_version: int) -> dict[str, Any] | None:
    """A JSON file's content, or None if it is missing or damaged: a power cut must not stop the job for ever."""
    try:
        content = json.loads(file.read_bytes())
        is_later = content["version"] > known_version
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError, KeyError):
        return None
    if is_later:
        raise LaterHistory(f"{file} has version {content['version']}, and this release reads {known_version}. Upgrade.")
    return dict(content)
