"""Keeps a job's result out of reach of Scrapyd's pruning. Importing this does not import Scrapy.

Whenever a job starts, Scrapyd deletes all but the five newest logs of its spider, also those of jobs that still run.
It serves the folder next to them too, and leaves that one alone.
"""

import atexit
import logging
import time
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Self

from wiccap_scrapy.atomic import replacing
from wiccap_scrapy.crawl.result import log_marker

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

KEPT_SUFFIX = ".kept"
ALIVE_SUFFIX = ".alive"
HEARTBEAT_SECONDS = 10

_KEPT_SECONDS = 35 * 24 * 3600  # A monthly job's next run may be the one to collect it.


class KeptLog:
    """An extension. While the job runs, its log has a second name, and a file beside that shows that it is alive."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self._kept = log.parent.with_name(log.parent.name + KEPT_SUFFIX) / log.name
        self._alive = self._kept.with_suffix(ALIVE_SUFFIX)
        self._has_ended = Event()
        self._heart = Thread(target=self._beat, daemon=True)

    @classmethod
    def from_crawler(cls, crawler: "Crawler") -> Self:
        from scrapy.exceptions import NotConfigured

        job, log = getattr(crawler.spider, "_job", None), Path(crawler.settings["LOG_FILE"] or "").absolute()
        if not job or log.name != f"{job}.log":
            raise NotConfigured
        extension = cls(log)
        try:
            extension._begin()
        except OSError as error:
            logging.getLogger("wdm").warning("Scrapyd may delete this log early. Raise its jobs_to_keep. %s", error)
        return extension

    def _begin(self) -> None:
        self._kept.parent.mkdir(exist_ok=True)
        self._prune()
        self._kept.unlink(missing_ok=True)
        self._log.touch()  # It may be gone already. Scrapy opens it again after it has built the extensions.
        self._kept.hardlink_to(self._log)
        self._alive.touch()
        self._heart.start()
        atexit.register(self._end)  # No signal comes after the one at which the result is logged.

    def _beat(self) -> None:
        while not self._has_ended.wait(HEARTBEAT_SECONDS):
            with suppress(OSError):
                self._alive.touch()

    def _end(self) -> None:
        """Gives the log its usual name back, and keeps only the result, so that Scrapyd still limits the logs' size."""
        self._has_ended.set()
        self._heart.join()
        marker = log_marker(self._log.stem).encode()
        with suppress(OSError):
            with suppress(FileExistsError):
                self._log.hardlink_to(self._kept)
            with self._kept.open("rb") as lines:
                results = [line for line in lines if marker in line]
            if results:
                with replacing(self._kept) as file:
                    file.writelines(results)
        with suppress(OSError):
            self._alive.unlink()

    def _prune(self) -> None:
        oldest = time.time() - _KEPT_SECONDS
        for path in self._kept.parent.iterdir():
            with suppress(OSError):  # Another job may be pruning too.
                is_running = path.suffix != ALIVE_SUFFIX and path.with_suffix(ALIVE_SUFFIX).exists()
                if path.stat().st_mtime < oldest and not is_running:
                    path.unlink()
