"""A finished run in a few lines of JSON, for whatever supervises it. Importing this does not import Scrapy."""

import json
import logging
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from wiccap_scrapy.atomic import replacing
from wiccap_scrapy.output.written import WrittenFile
from wiccap_scrapy.problems import Problem

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

RESULT_VERSION = 1

_MAX_MESSAGES = 20
_MAX_MESSAGE_LENGTH = 1000
_GROUPS = {"failures": "failed", "errors": "error", "warnings": "warning"}


def write_result(
    crawler: "Crawler",
    exit_code: int,
    groups: Mapping[str, Sequence[Problem]],
    written: Sequence[WrittenFile],
    mask: Callable[[str], str],
) -> None:
    """Writes WDM_RESULT_FILE. Under Scrapyd, whose API shows no exit code, the result goes to the job's log."""
    file, scrapyd_job = crawler.settings.get("WDM_RESULT_FILE"), getattr(crawler.spider, "_job", None)
    if not (file or scrapyd_job):
        return
    stats = {name[4:]: value for name, value in crawler.stats.get_stats().items() if name.startswith("wdm/")}
    result = {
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
        "files": list(dict.fromkeys(map(mask, _files(crawler, written)))),
    }
    if scrapyd_job:
        level = crawler.settings["LOG_LEVEL"]
        level = max(logging.WARNING, logging.getLevelNamesMapping().get(level, level))
        logging.getLogger("wdm").log(level, "%s%s", log_marker(scrapyd_job), json.dumps(result))
    if file:
        try:
            write_json(Path(file), result)
        except OSError as error:
            print(f"Can't write WDM_RESULT_FILE={file}: {error.strerror}.", file=sys.stderr)
            crawler.stats.set_value("wdm/exit_code", 1)


def log_marker(scrapyd_job: str) -> str:
    """Returns the text before a result in the log. A site can't forge it, as it does not know the job's id."""
    return f"Result of job {scrapyd_job}: "


def write_json(path: Path, value: object) -> None:
    with replacing(path) as file:
        file.write(f"{json.dumps(value, indent=2)}\n".encode())


def _files(crawler: "Crawler", written: Sequence[WrittenFile]) -> list[str]:
    """The files that the summary names, and the local feeds for which none of those stands in."""
    from scrapy.extensions.feedexport import FeedExporter, FileFeedStorage

    exporter = crawler.get_extension(FeedExporter)
    storages = [slot.storage for slot in exporter.slots] if exporter else []
    feeds = [Path(storage.path) for storage in storages if isinstance(storage, FileFeedStorage)]
    untouched = {file.target for file in written}
    paths = [file.path for file in written] + [feed for feed in feeds if feed not in untouched]
    return [str(path.absolute()) for path in paths if os.path.isfile(path)]  # noqa: PTH113
