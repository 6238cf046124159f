"""A finished run in a few lines of JSON, for whatever supervises it. Importing this does not import Scrapy."""

import json
import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from wiccap_scrapy.atomic import replacing

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

RESULT_VERSION = 1

_MAX_MESSAGES = 20
_MAX_MESSAGE_LENGTH = 1000
_GROUPS = {"failures": "failed", "errors": "error", "warnings": "warning"}
_REMARK = re.compile(r" \((?:for .*|.* is unchanged)\)$")


def write_result(
    crawler: "Crawler",
    exit_code: int,
    groups: Mapping[str, Sequence[str]],
    written: list[str],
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
            key: [mask(message)[:_MAX_MESSAGE_LENGTH] for message in groups[label][:_MAX_MESSAGES]]
            for key, label in _GROUPS.items()
        },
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
    """A site does not know the job's id, so its text in the log can't pass for a result."""
    return f"Result of job {scrapyd_job}: "


def write_json(path: Path, value: object) -> None:
    with replacing(path) as file:
        file.write(f"{json.dumps(value, indent=2)}\n".encode())


def _files(crawler: "Crawler", written: Iterable[str]) -> Iterator[str]:
    """The summary names trees and drafts, some with a remark. Feeds that are in their place are added here."""
    from scrapy.extensions.feedexport import FeedExporter, FileFeedStorage

    written = list(written)
    names = [name if os.path.isfile(name) else _REMARK.sub("", name) for name in written]  # noqa: PTH113
    remarks = " ".join(name.removeprefix(bare) for name, bare in zip(written, names, strict=True))
    exporter = crawler.get_extension(FeedExporter)
    feeds = [slot.storage for slot in exporter.slots] if exporter else []
    local = [str(Path(feed.path)) for feed in feeds if isinstance(feed, FileFeedStorage)]
    names += [name for name in local if f"({name} is unchanged)" not in remarks and f"(for {name}," not in remarks]
    return (str(Path(name).absolute()) for name in names if os.path.isfile(name))  # noqa: PTH113
