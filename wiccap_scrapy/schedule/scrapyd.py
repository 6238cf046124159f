"""A run as a job on Scrapyd. Its API calls every job "finished", so the result is read from the job's log."""

from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote

from wiccap_scrapy.crawl.result import log_marker
from wiccap_scrapy.crawl.scrapyd_log import ALIVE_SUFFIX, HEARTBEAT_SECONDS, KEPT_SUFFIX
from wiccap_scrapy.fetch.masking import masked
from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.schedule.endpoints import Endpoint, NoAnswer
from wiccap_scrapy.schedule.history import JobRun
from wiccap_scrapy.schedule.job import CrawlOptions

_SPIDER = "wdm"
_KEPT = _SPIDER + KEPT_SUFFIX
_SILENT_SECONDS = 6 * HEARTBEAT_SECONDS
_SLOW_CALL = 60  # Scrapyd starts a process to list a project's spiders.


class Refused(NoAnswer):
    """Scrapyd has said no, so there is no job."""


class ScrapydCrawl:
    poll_seconds = 1.0

    def __init__(self, run: JobRun, server: Endpoint, project: str) -> None:
        self.run, self.server, self.project = run, server, project
        self.job = run.record["id"]

    def start(self, options: CrawlOptions) -> None:
        settings = [f"{name}={value}" for name, value in options.settings.items()]
        own = {"project": self.project, "spider": _SPIDER, "jobid": self.job, "setting": settings}
        self._ask("POST", "schedule.json", limit=_SLOW_CALL, data=options.arguments | own)

    def is_active(self) -> bool:
        # Between its queue and its processes, Scrapyd may know nothing of a job for a moment.
        state = self._state() or self._state()
        return state in ("pending", "running") if state else self._shows_life()

    def has_ended(self) -> bool:
        try:
            return not self.is_active()
        except NoAnswer:
            return False  # The job may well outlast a fault in the network.

    def interrupt(self) -> None:
        self._cancel("INT")

    def kill(self) -> None:
        self._cancel("KILL")

    def collect(self) -> tuple[int | None, str]:
        try:
            if not (self._copy_log(_SPIDER) or self._copy_log(_KEPT)):
                return None, (
                    "Scrapyd has no log of the job, so it has no result. "
                    "Look in Scrapyd's own log, and check that it has a logs_dir."
                )
        except (NoAnswer, OSError) as error:
            return None, f"The job's log could not be fetched from Scrapyd ({type(error).__name__})."
        marker = log_marker(self.job).encode()
        with self.run.log.open("rb") as lines:
            for line in lines:
                if marker in line:
                    self.run.result_file.write_bytes(line.partition(marker)[2])
        return None, "The job ended with no result. See its log, and Scrapyd's own for a bad rule or argument."

    def _copy_log(self, folder: str) -> bool:
        with self.server.call("GET", self._path(folder, ".log"), stream=True) as response:
            if response.status_code != 200:
                return False
            with self.run.log.open("wb") as log:
                log.writelines(response.iter_content(1 << 16))
        return True

    def _shows_life(self) -> bool:
        """Whether the job has just touched its file. A restarted Scrapyd has forgotten the jobs that outlived it."""
        response = self.server.call("HEAD", self._path(_KEPT, ALIVE_SUFFIX))
        if response.status_code != 200:
            return False
        headers = response.headers
        try:
            silence = parsedate_to_datetime(headers["Date"]) - parsedate_to_datetime(headers["Last-Modified"])
        except (KeyError, ValueError):
            return False
        return silence.total_seconds() < _SILENT_SECONDS

    def _path(self, folder: str, suffix: str) -> str:
        return f"logs/{quote(self.project)}/{folder}/{self.job}{suffix}"

    def _state(self) -> Any:
        return self._ask("GET", "status.json", params={"job": self.job}).get("currstate")

    def _cancel(self, signal: str) -> None:
        with suppress(NoAnswer):
            self._ask("POST", "cancel.json", data={"project": self.project, "job": self.job, "signal": signal})

    def _ask(self, method: str, path: str, **options: Any) -> Any:
        try:
            response = self.server.call(method, path, **options)
        except NoAnswer as error:
            raise NoAnswer(f"Can't reach Scrapyd: {error}.") from None
        if response.status_code == 401:
            raise Refused("Scrapyd refused the login. Put USER:{env:PASSWORD}@ before the host in its URL.")
        try:
            answer = response.json()
            is_refused = answer["status"] != "ok"
        except (ValueError, TypeError, KeyError):
            raise NoAnswer(f"The answer (HTTP {response.status_code}) is not Scrapyd's. Check its URL.") from None
        if is_refused:
            last_line = str(answer.get("message")).strip().rpartition("\n")[2]
            raise Refused(f"Scrapyd refused the job: {clipped(masked(last_line), 300)}")
        return answer
