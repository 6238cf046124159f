"""Watches a run for the failures that Scrapy only logs, and tells how it went: stats, result and summary."""

import logging
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from wiccap_scrapy.crawl.feeds.formats import TYPED_EXPORTERS, feeds_in
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.result import as_json, log_result, result_of
from wiccap_scrapy.crawl.run import logger
from wiccap_scrapy.crawl.spider import monitors_of, run_of
from wiccap_scrapy.journal.sqlite import Journal
from wiccap_scrapy.output.commit import CommitFailed, writing
from wiccap_scrapy.output.layout import names_for_rows
from wiccap_scrapy.output.summary import printable, summarise
from wiccap_scrapy.output.written import FileStatus, WrittenFile
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.problems import Code, Problem

# Scrapy only logs it when a feed can't be written, or a pipeline fails as it closes.
_WATCHED_LOGS = ("scrapy.utils.signal", "scrapy.extensions.feedexport", "scrapy.core.engine")
_ROBOTS_LOG = "scrapy.downloadermiddlewares.robotstxt"
_FLAT_FORMATS = ("csv", *TYPED_EXPORTERS)
_MAX_LINES = 20
_REDRAW_SECONDS = 0.1


class Report:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.run = run = run_of(crawler)
        self.drift, _ = monitors_of(crawler)
        self.tally = run.assembler.tally
        self.written: list[WrittenFile] = []
        self.feed_paths: list[Path] = []
        self.warnings: list[Problem] = []
        self.remarks = list(_remarks_on(run.job, crawler.settings))
        self._failures_in_result: int | None = None
        self.started = self.last_drawn = time.monotonic()
        self.is_shown = crawler.settings.getbool("LOG_ENABLED") and not run.job.hands_back
        self.has_progress_line = self.is_shown and sys.stderr.isatty()
        crawler.signals.connect(self._note_crash, signals.item_error)
        crawler.signals.connect(self._note_crash, signals.spider_error)
        crawler.signals.connect(self._conclude, signals.engine_stopped)
        if self.has_progress_line:
            crawler.signals.connect(self._draw_progress, signals.response_received)
        for name in (*_WATCHED_LOGS, _ROBOTS_LOG):
            logging.getLogger(name).addFilter(self._watch_log)
        if isinstance(journal := run.journal, Journal) and journal.is_resumed and not journal.pending:
            message = (
                f"Nothing was fetched: this is the data of the run begun {journal.about['began']}, which could not "
                "finish its outputs. Run again for fresh data."
            )
            self.warnings.append(Problem(Code.FETCHED_EARLIER, message))
        for warning in run.job.plan.warnings:
            logger.warning("%s", warning.describe(run.job.plan.rule.origin))

    def try_result(self) -> None:
        """Raises CommitFailed if the result can't be written, so that the run fails before it replaces anything."""
        if path := self.run.job.config.result_file:
            with writing(f"WDM_RESULT_FILE={path}"):
                self.run.drafts.new(path).write_bytes(as_json(self.result()))

    def write_result(self) -> None:
        """Puts the result in place, unless it is there and nothing has failed since. Raises CommitFailed."""
        run, path = self.run, self.run.job.config.result_file
        if path and self._failures_in_result != len(run.failures):
            with writing(f"WDM_RESULT_FILE={path}"):
                draft = run.drafts.new(path)
                draft.write_bytes(as_json(self.result()))
                run.drafts.replace(path, draft)
            self._failures_in_result = len(run.failures)

    def _conclude(self) -> None:
        """Comes last, as a component may yet fail when it hears that the spider has closed."""
        run = self.run
        try:
            self.write_result()
        except CommitFailed as error:
            run.failures.append(error.problem)
        if not run.job.is_inspection:
            self._show_summary(self.groups(), self.remarks, self.record_stats())
        for name in (*_WATCHED_LOGS, _ROBOTS_LOG):
            logging.getLogger(name).removeFilter(self._watch_log)
        run.close()
        if scrapyd_job := getattr(self.crawler.spider, "_job", None):
            log_result(self.result(), scrapyd_job, self.crawler.settings["LOG_LEVEL"])

    def groups(self) -> dict[str, list[Problem]]:
        return {
            "warning": self.warnings + self.run.warnings + self.tally.warnings(),
            "error": self.tally.errors(),
            "failed": list(dict.fromkeys(self.run.failures)),
        }

    def result(self) -> dict[str, Any]:
        self.record_stats()
        stats = self.crawler.stats.get_stats()
        return result_of(stats, self.groups(), self.written, self.feed_paths, self.run.job.secrets.mask)

    def _show_summary(self, groups: dict[str, list[Problem]], remarks: list[str], exit_code: int) -> None:
        lines = [summarise(self.tally), ""]
        for label, problems in groups.items():
            lines += [f"{label}: {problem}" for problem in problems[:_MAX_LINES]]
            if len(problems) > _MAX_LINES:
                lines.append(f"{label}: {len(problems) - _MAX_LINES:,} more like these")
        lines += remarks
        verdict = "Failed" if self.run.failures else "Incomplete" if exit_code else "Complete"
        lines.append(f"{verdict}: {self._totals(self.tally.error_count)}, in {time.monotonic() - self.started:.1f} s.")
        for file in self.written:
            is_copy = file.status is FileStatus.LAST_GOOD
            lines.append(f"The last complete {file.target} is kept as {file.path}" if is_copy else f"Wrote {file}")
        text = printable(self.run.job.secrets.mask("\n".join(lines)))
        if self.is_shown or exit_code:
            with suppress(OSError):  # Whatever read it may be gone, as after a restart of Scrapyd.
                print(f"\x1b[K{text}" if self.has_progress_line else text, file=sys.stderr)
        if self.crawler.settings.get("LOG_FILE"):
            logger.log(logging.ERROR if exit_code else logging.WARNING, "\n%s", text)

    def record_stats(self) -> int:
        """Brings the `wdm/*` stats up to date, and returns the exit code."""
        run, tally = self.run, self.tally
        exit_code = 1 if run.failures or tally.error_count > run.job.config.max_errors else 0
        stats = {
            "exit_code": exit_code,
            "pages": run.dispatcher.pages,
            "items": run.items,
            "errors": tally.error_count,
            "failed_checks": len(run.failures),
            "drift": len(self.drift.failures) if self.drift else 0,
            "logins": run.dispatcher.gate.logins if run.dispatcher.gate else 0,
            "records_left_out": tally.left_out.total(),
            "records_kept_unread": tally.unread.total(),
            "records_filtered": tally.filtered.total(),
        }
        stats |= {f"records/{node.path}": tally.kept[node.id] for node in run.job.plan.nodes if node.is_record}
        for name, value in stats.items():
            self.crawler.stats.set_value(f"wdm/{name}", value)
        return exit_code

    def _totals(self, errors: int) -> str:
        counts = {"page": self.run.dispatcher.pages, "item": self.run.items, "error": errors}
        return ", ".join(counted(count, noun) for noun, count in counts.items())

    def _draw_progress(self) -> None:
        if time.monotonic() - self.last_drawn > _REDRAW_SECONDS:
            self.last_drawn = time.monotonic()
            sys.stderr.write(f"\x1b[K{self._totals(self.run.errors)}; {self.run.journal.pending:,} to fetch\r")
            sys.stderr.flush()

    def _note_crash(self, failure: Failure) -> None:
        self.fail(f"A pipeline or middleware raised {failure.value!r}, so items are missing.")

    def _watch_log(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR and getattr(record, "spider", self.crawler.spider) is self.crawler.spider:
            if record.name == _ROBOTS_LOG:
                record.exc_info = None  # An unreachable site needs no traceback.
            else:
                self.fail(record.getMessage() + (f": {record.exc_info[1]!r}" if record.exc_info else ""))
        return True

    def fail(self, message: str) -> None:
        problem = Problem(Code.COMPONENT_FAILED, message)
        if len(self.run.failures) < _MAX_LINES and problem not in self.run.failures:
            self.run.failures.append(problem)


def _remarks_on(job: Job, settings: BaseSettings) -> Iterator[str]:
    if job.starts and job.starts.repeats:
        yield f"{job.starts.name} repeats an address {counted(job.starts.repeats, 'time')}. Each is read once."
    is_flat = any(format_ in _FLAT_FORMATS for _, format_, _ in feeds_in(settings))
    is_param = any(param.name == "rows" for param in job.plan.rule.params)
    if is_flat and not is_param and (nested := job.layout.nested_records()):
        choices = " or ".join(shlex.quote(f"rows={name}") for name in names_for_rows(job.plan, nested))
        yield f"The feed has whole lists of Records in single cells. For a row each, use -a {choices}"
