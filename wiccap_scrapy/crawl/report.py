"""Watches a run, and finishes it: the trees, feeds, changes, drift profile, summary and result, in that order."""

import logging
import sys
import time
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter
from twisted.python.failure import Failure

from wiccap_scrapy.crawl.feeds.storage import commit_feeds
from wiccap_scrapy.crawl.middlewares.cache import cache_warnings
from wiccap_scrapy.crawl.monitors.changes import Delivery, RunName, as_written
from wiccap_scrapy.crawl.result import write_result
from wiccap_scrapy.crawl.run import logger
from wiccap_scrapy.crawl.spider import monitors_of, run_of
from wiccap_scrapy.output.summary import printable, summarise
from wiccap_scrapy.output.writers import partial_path, write_tree
from wiccap_scrapy.output.written import WrittenFile
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.problems import Code, Problem

# Scrapy only logs it when a feed can't be written, or a pipeline fails as it closes.
_WATCHED_LOGS = ("scrapy.utils.signal", "scrapy.extensions.feedexport", "scrapy.core.engine")
_ROBOTS_LOG = "scrapy.downloadermiddlewares.robotstxt"
_MAX_LINES = 20


class Report:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.run = run = run_of(crawler)
        self.drift, self.change_feed = monitors_of(crawler)
        self.tally = run.assembler.tally
        self.written: list[WrittenFile] = []
        self.tree: dict[str, Any] = {}
        self.started = self.last_drawn = time.monotonic()
        self.is_shown = crawler.settings.getbool("LOG_ENABLED")
        self.has_progress_line = self.is_shown and sys.stderr.isatty()
        crawler.signals.connect(self._note_crash, signals.item_error)
        crawler.signals.connect(self._note_crash, signals.spider_error)
        crawler.signals.connect(self._write_trees, signals.spider_closed)
        crawler.signals.connect(self._conclude, signals.engine_stopped)
        if self.has_progress_line:
            crawler.signals.connect(self._draw_progress, signals.response_received)
        for name in (*_WATCHED_LOGS, _ROBOTS_LOG):
            logging.getLogger(name).addFilter(self._watch_log)
        run.job.secrets.mask_logs()
        if run.job.config.feeds and crawler.get_extension(FeedExporter) is None:
            self._fail("Scrapy could not set up the feeds. Check FEEDS, -o and -O against its log.")
        for warning in run.job.plan.warnings:
            logger.warning("%s", warning.describe(run.job.plan.rule.origin))

    def _write_trees(self, reason: str) -> None:
        run, plan = self.run, self.run.job.plan
        self.tree = tree = run.assembler.tree()
        if reason != "finished" or run.journal.pending or run.has_items_waiting():
            message = f"The run was stopped ({reason}) with {run.journal.pending:,} pages still to fetch."
            run.failures.append(Problem(Code.STOPPED, message))
            entry = {"node": plan.root.path, "url": run.job.secrets.mask(plan.start.url), "reason": message}
            tree[plan.root.name].setdefault("_errors", []).append(entry)
        elif self.drift and not self.tally.start_failed:
            self.drift.judge()
        run.failures += self.tally.failed_checks() + (self.drift.failures if self.drift else [])
        if self.tally.start_failed:
            run.failures.append(Problem(Code.START_FAILED, "The start page could not be read."))
        is_sound = not run.failures
        for path in run.job.outputs:
            target = path if is_sound else partial_path(path)
            try:
                write_tree(target, plan.root, tree, run.spool.encode)
            except OSError as error:
                run.failures.append(Problem(Code.WRITE_FAILED, f"Can't write {target}: {error.strerror}."))
                continue
            self.written.append(WrittenFile.instead_of(path, target))
            if is_sound:
                partial_path(path).unlink(missing_ok=True)
        self._record_stats()

    def _conclude(self) -> None:
        run = self.run
        self.written += commit_feeds(run)
        for row in run.note_taker.closing_rows():
            self.tally.add(row)
        changes = self._deliver_changes()
        exit_code = self._record_stats()
        drift_warnings = self.drift.conclude(is_good=exit_code == 0) if self.drift else []
        groups = {
            "warning": drift_warnings + changes.warnings + self.tally.warnings(),
            "error": self.tally.errors(),
            "failed": list(dict.fromkeys(run.failures)),
        }
        self._show_summary(groups, changes.summary + (self.drift.advice() if self.drift else []), exit_code)
        for name in (*_WATCHED_LOGS, _ROBOTS_LOG):
            logging.getLogger(name).removeFilter(self._watch_log)
        run.close()
        write_result(self.crawler, exit_code, groups, self.written, run.job.secrets.mask)

    def _show_summary(self, groups: dict[str, list[Problem]], remarks: list[str], exit_code: int) -> None:
        lines = [summarise(self.tally), ""]
        for label, problems in groups.items():
            lines += [f"{label}: {problem}" for problem in problems[:_MAX_LINES]]
            if len(problems) > _MAX_LINES:
                lines.append(f"{label}: {len(problems) - _MAX_LINES:,} more like these")
        lines += remarks
        verdict = "Failed" if self.run.failures else "Incomplete" if exit_code else "Complete"
        lines.append(f"{verdict}: {self._totals(self.tally.error_count)}, in {time.monotonic() - self.started:.1f} s.")
        lines += [f"Wrote {name}" for name in self.written]
        text = printable(self.run.job.secrets.mask("\n".join(lines)))
        if self.is_shown or exit_code:
            print(f"\x1b[K{text}" if self.has_progress_line else text, file=sys.stderr)
        if self.crawler.settings.get("LOG_FILE"):
            logger.log(logging.ERROR if exit_code else logging.WARNING, "\n%s", text)

    def _deliver_changes(self) -> Delivery:
        """Writes the change feed. It comes when nothing else can fail the run."""
        run, feed = self.run, self.change_feed
        if feed is None or not self.tree:
            return Delivery()
        content = as_written(self.tree[run.job.plan.root.name], run.spool.encode)
        delivery = feed.deliver(content, self.tally, self._record_stats() == 0, RunName.of(run.journal))
        delivery.warnings += cache_warnings(self.crawler.settings)
        run.failures += delivery.failures
        self.written += delivery.written
        for kind, count in delivery.counts.items():
            self.crawler.stats.set_value(f"wdm/changes/{kind}", count)
        return delivery

    def _record_stats(self) -> int:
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
        if time.monotonic() - self.last_drawn > 0.1:
            self.last_drawn = time.monotonic()
            sys.stderr.write(f"\x1b[K{self._totals(self.run.errors)}; {self.run.journal.pending:,} to fetch\r")
            sys.stderr.flush()

    def _note_crash(self, failure: Failure) -> None:
        self._fail(f"A pipeline or middleware raised {failure.value!r}, so items are missing.")

    def _watch_log(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR and getattr(record, "spider", self.crawler.spider) is self.crawler.spider:
            if record.name == _ROBOTS_LOG:
                record.exc_info = None  # An unreachable site needs no traceback.
            else:
                self._fail(record.getMessage() + (f": {record.exc_info[1]!r}" if record.exc_info else ""))
        return True

    def _fail(self, message: str) -> None:
        problem = Problem(Code.COMPONENT_FAILED, message)
        if len(self.run.failures) < _MAX_LINES and problem not in self.run.failures:
            self.run.failures.append(problem)
