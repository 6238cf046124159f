"""A finished run in a few lines of JSON, for whatever supervises it. Importing this does not import Scrapy."""

import json
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from wiccap_scrapy.atomic import replacing
from wiccap_scrapy.output.written import FileStatus, WrittenFile
from wiccap_scrapy.problems import Problem

RESULT_VERSION = 1

_MAX_MESSAGES = 20
_MAX_MESSAGE_LENGTH = 1000
_GROUPS = {"failures": "failed", "errors": "error", "warnings": "warning"}


def result_of(
    all_stats: Mapping[str, Any],
    groups: Mapping[str, Sequence[Problem]],
    written: Sequence[WrittenFile],
    feeds: Sequence[Path],
    mask: Callable[[str], str],
) -> dict[str, Any]:
    stats = {name[4:]: value for name, value in all_stats.items() if name.startswith("wdm/")}
    exit_code = stats["exit_code"]
    return {
        "version": RESULT_VERSION,
        "exit_code": exit_code,
        "status": "failed" if groups["failed"] else "incomplete" if exit_code else "complete",
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "counts": {name: value for name, value in stats.items() if name != "exit_code"},
        **{
            key: [mask(str(problem))[:_MAX_MESSAGE_LENGTH] for problem in groups[label][:_MAX_MESSAGES]]
            for key, label in _GROUPS.items()
        },
        "failure_codes": sorted({problem.code for problem in groups["failed"]}),
        "files": list(dict.fromkeys(_files(written, feeds))),
    }


def log_result(result: Mapping[str, Any], scrapyd_job: str, log_level: Any) -> None:
    """Puts the result in the job's log, as Scrapyd's API shows no exit code."""
    level = max(logging.WARNING, logging.getLevelNamesMapping().get(log_level, log_level))
    logging.getLogger("wdm").log(level, "%s%s", log_marker(scrapyd_job), json.dumps(result))


def log_marker(scrapyd_job: str) -> str:
    """Returns the text before a result in the log. A site can't forge it, as it does not know the job's id."""
    return f"Result of job {scrapyd_job}: "


def as_json(value: object) -> bytes:
    return f"{json.dumps(value, indent=2)}\n".encode()


def write_json(path: Path, value: object) -> None:
    with replacing(path) as file:
        file.write(as_json(value))


def _files(written: Sequence[WrittenFile], feeds: Sequence[Path]) -> list[str]:
    """The files that hold this run's data: those that the summary names, and the feeds for which none stands in."""
    written = [file for file in written if file.status is not FileStatus.LAST_GOOD]
    untouched = {file.target for file in written}
    paths = [file.path for file in written] + [feed for feed in feeds if feed not in untouched]
    return [str(path.absolute()) for path in paths if os.path.isfile(path)]  # noqa: PTH113
