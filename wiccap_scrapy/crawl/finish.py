"""Finishes a run in one order, before any other component hears that the spider or a feed has closed.

1. The run is judged.
2. Local feeds, trees and the result are written as drafts.
3. Remote feeds are uploaded. That can't be undone, so it comes when the drafts are whole.
4. Trees and feeds take their places, and then the transactions commit, the change state last. If any of this fails,
   the old files are put back.
5. The drift profile is kept, the result takes its place, and the journal is emptied.

A kill in between leaves each file whole, and the change state and the journal such that the next run gives all again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter

from wiccap_scrapy.crawl._compat import intercept_signal
from wiccap_scrapy.crawl.feeds.closing import Feeds
from wiccap_scrapy.crawl.feeds.storage import Addition
from wiccap_scrapy.crawl.middlewares.cache import cache_warnings
from wiccap_scrapy.crawl.monitors.changes import Delivery, RunName, as_written
from wiccap_scrapy.crawl.report import Report
from wiccap_scrapy.crawl.run import logger
from wiccap_scrapy.crawl.spider import incremental_of, monitors_of, run_of
from wiccap_scrapy.output.commit import CommitFailed, FileDraft, Transaction, commit, set_aside, writing
from wiccap_scrapy.output.last_good import LastGood, Note
from wiccap_scrapy.output.writers import write_tree
from wiccap_scrapy.output.written import FileStatus, WrittenFile
from wiccap_scrapy.problems import Code, Problem

if TYPE_CHECKING:
    from wiccap_scrapy.crawl.database.load import Load


class Finish:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.run = run = run_of(crawler)
        self.tally = run.assembler.tally
        self.drift, self.change_feed = monitors_of(crawler)
        self.incremental = incremental_of(crawler)
        self.report = Report(crawler)
        self.tree: dict[str, Any] | None = None
        self.trees: list[FileDraft] = []
        exporter = crawler.get_extension(FeedExporter)
        self.feeds = Feeds(crawler, exporter) if exporter else None
        if run.job.config.feeds and not exporter:
            self.report.fail("Scrapy could not set up the feeds. Check FEEDS, -o and -O against its log.")
        self._send_spider_closed = intercept_signal(crawler, signals.spider_closed, self._finish)

    async def _finish(self, spider: Spider, reason: str) -> None:
        run, report, feeds = self.run, self.report, self.feeds
        with self._failing_the_run():
            if feeds:
                await feeds.close_local()
                report.feed_paths = feeds.paths
        with self._failing_the_run():
            self._judge(reason)
            self._draft_trees()
        with self._failing_the_run():
            report.try_result()
        with self._failing_the_run():
            if feeds:
                await feeds.upload()
        with self._failing_the_run(), writing("a lock beside the outputs"), run.drafts.taking_turns():
            self._commit()
            self._keep_profile()
            report.write_result()
        report.record_stats()
        run.end()
        if feeds:
            await feeds.announce()
        await self._send_spider_closed(spider=spider, reason=reason)

    @contextmanager
    def _failing_the_run(self) -> Iterator[None]:
        """Notes what the block raises as a failure, so that the later steps spare the old files."""
        try:
            yield
        except CommitFailed as error:
            self.run.fail_to_write(error.problem)
        except Exception as error:
            logger.exception("Could not finish the run.")
            self.report.fail(f"The outputs could not be written: {error!r}")

    def _judge(self, reason: str) -> None:
        run, plan, tally = self.run, self.run.job.plan, self.tally
        for row in run.note_taker.closing_rows():
            tally.add(row)
        if reason != "finished" or run.journal.pending or run.has_items_waiting():
            message = f"The run was stopped ({reason}) with {run.journal.pending:,} pages still to fetch."
            if not run.cannot_write:
                run.failures += [Problem(Code.STOPPED, message), *tally.failed_checks()]
            with writing(run.spool):
                run.assembler.stop(run.job.secrets.mask(plan.start.url), message, not run.are_items_changed)
        else:
            are_errors_allowed = tally.error_count <= run.job.config.max_errors
            outages = tally.fetches.outages(are_errors_allowed)
            run.failures += tally.failed_checks() + outages
            if self.drift and not tally.start_failed:
                self.drift.judge()
                run.failures += self.drift.failures
                if not (outages or are_errors_allowed):
                    run.failures += self.drift.outages(tally.fetches)
        if tally.start_failed:
            message = "No start page could be read." if run.job.starts else "The start page could not be read."
            run.failures.append(Problem(Code.START_FAILED, message))
        self.tree = run.assembler.tree()

    def _draft_trees(self) -> None:
        run, tree = self.run, self.tree
        self.tree = None  # Until it is known to be readable.
        if run.spool.is_broken or not tree:
            return
        with writing(run.spool):
            run.spool.file.flush()
        for path in run.job.outputs:
            with writing(path):
                draft = run.drafts.new(path)
                with draft.open("wb") as file:
                    write_tree(file, path.suffix, run.job.plan.root, tree, run.spool.encode)
            self.trees.append(FileDraft(path, draft))
        self.tree = tree

    def _commit(self) -> None:
        run, report = self.run, self.report
        files = self.trees + run.feed_drafts
        is_complete = report.record_stats() == 0
        changes = self._delivery() if is_complete else None
        database = self._database()
        if not run.failures:
            with self._failing_the_run():
                state: list[Transaction] = [self.incremental] if self.incremental and is_complete else []
                transactions = state + self._transactions(database if is_complete else None, changes)
                report.written += commit(run.drafts, self._last_good(), files, transactions)
        if self.incremental:
            self.incremental.close()
            report.warnings += self.incremental.warnings()
            report.remarks += self.incremental.summary(self.tally.unread.total())
        if run.failures:
            self._set_aside(files)
        if report.record_stats() and (changes := self._delivery()):
            with self._failing_the_run():
                changes.hold_back()
        if database:
            report.warnings += database.warnings
            report.remarks.append(database.summary)
            report.written += database.written
        if changes:
            self._tell_of(changes)
        held = run.held_feeds.items()
        report.written += [WrittenFile(path, FileStatus.HELD, target) for path, target in held if path.exists()]

    def _transactions(self, *others: Transaction | None) -> list[Transaction]:
        """Returns the outputs that commit after the files, in order."""
        run = self.run
        additions: list[Transaction] = [Addition(run, held, target) for held, target in run.held_feeds.items()]
        return [*additions, *filter(None, others)]

    def _set_aside(self, files: list[FileDraft]) -> None:
        run = self.run
        for file in files:
            with self._failing_the_run():
                if written := set_aside(run.drafts, self._last_good(), file):
                    self.report.written.append(written)
        if run.is_over:  # With no JOBDIR, -o would have added these items too.
            with self._failing_the_run():
                additions = [Addition(run, held, target) for held, target in run.held_feeds.items()]
                commit(run.drafts, self._last_good(), [], additions)

    def _last_good(self) -> LastGood:
        short = (self.run.job.plan.nodes[node] for node in sorted(self.tally.cut_short))
        doubted = [node.path for node in short if not node.node.max_pages]
        note = Note(self.report.record_stats() == 0, doubted)
        return LastGood(self.run.drafts, self.run.job.config.max_errors, note, self.tally.error_count > 0)

    def _database(self) -> "Load | None":
        run = self.run
        if not (run.job.database and self.tree):
            return None
        from wiccap_scrapy.crawl.database.load import Load  # It needs the database extra.

        return Load(run.job, as_written(self.tree[run.job.plan.root.name], run.spool.encode))

    def _delivery(self) -> Delivery | None:
        run = self.run
        if not (self.change_feed and self.tree):
            return None
        content = as_written(self.tree[run.job.plan.root.name], run.spool.encode)
        return Delivery(self.change_feed, run.drafts, content, self.tally, RunName.of(run.journal))

    def _tell_of(self, changes: Delivery) -> None:
        self.report.warnings += changes.warnings + cache_warnings(self.crawler.settings)
        self.report.remarks += changes.summary
        self.report.written += changes.written
        for kind, count in changes.counts.items():
            self.crawler.stats.set_value(f"wdm/changes/{kind}", count)

    def _keep_profile(self) -> None:
        if self.drift:
            self.report.warnings[:0] = self.drift.conclude(is_good=self.report.record_stats() == 0)
            self.report.remarks += self.drift.advice()
