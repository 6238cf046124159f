"""One run: reads each page into the journal, and releases the items that are finished."""

import logging
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Protocol

from scrapy.exceptions import CloseSpider
from scrapy.settings import BaseSettings
from scrapy.utils.serialize import ScrapyJSONEncoder

from wiccap_scrapy.crawl.browser.notes import Notes, NoteTaker
from wiccap_scrapy.crawl.dispatcher import Dispatcher, Sink
from wiccap_scrapy.crawl.item_classes import ItemMaker
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.engine.work import NoPage, Outcome, Row, RowKind, Task
from wiccap_scrapy.fetch.credentials import credentials_in, swap_in_urls
from wiccap_scrapy.fetch.masking import MASK
from wiccap_scrapy.journal.protocol import AnyJournal
from wiccap_scrapy.journal.sqlite import Journal
from wiccap_scrapy.output.assembler import Assembler
from wiccap_scrapy.output.branch import Item
from wiccap_scrapy.output.builder import RecordList
from wiccap_scrapy.output.commit import FileDraft, write_failure
from wiccap_scrapy.output.drafts import Drafts
from wiccap_scrapy.output.spool import Spool
from wiccap_scrapy.output.summary import printable
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import LASTING_FAILURES, Code, Problem

logger = logging.getLogger("wdm")

_ERRORS_LOGGED_LOUDLY = 10


class Listener(Protocol):
    """Watches a run, as the drift check does."""

    def see(self, task: Task, page: Page, outcome: Outcome) -> None:
        """Hears of a page before its outcome is stored, and may add rows to that."""

    def watching(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Passes on the final rows, which come in the site's order."""


class Run(Sink):
    """One crawl with a rule, from its first task to its last item."""

    def __init__(self, job: Job, settings: BaseSettings, journal: AnyJournal) -> None:
        self.job = job
        self.journal = journal
        self.dispatcher = Dispatcher(job, settings, self, journal)
        self.spool = Spool(ScrapyJSONEncoder().default)
        new_list = self.spool.new_list if job.needs_tree else _discarding_list
        self.assembler = Assembler(job.plan, new_list, job.loaders, layout=job.layout)
        self.item_maker = ItemMaker(job.item_classes, self.assembler.tally)
        if job.item_classes:
            self.assembler.builder.make_item = self.item_maker.make
        self.are_items_changed = False  # Whether the user's code lies between them and the tree.
        self.shortcut: Callable[[Iterator[Item]], Iterator[Item]] = iter  # It may put items into the tree itself.
        self.note_taker = NoteTaker(job.plan)
        self.listeners: list[Listener] = []
        self.counted_apart: frozenset[int] | None = None  # As `step` takes it, for a listener that needs it.
        self.failures: list[Problem] = []
        self.warnings: list[Problem] = []  # Of its outputs.
        self.cannot_write = False
        self.drafts = Drafts()
        self.feed_drafts: list[FileDraft] = []  # Those that are whole.
        self.held_feeds: dict[Path, Path] = {}  # In the JOBDIR, each with the file that it is to be added to.
        self.items = self.errors = 0
        self.is_releasing = False
        self._released_up_to: bytes | None = b""

    def take(self, count: int) -> list[Task]:
        try:
            return self.journal.take(count) if self.journal.pending > len(self.dispatcher.outstanding) else []
        except sqlite3.Error as error:
            raise self._journal_failed(error) from None

    def settle(self, task: Task, page: Page | NoPage, notes: Notes | None = None) -> None:
        outcome = self.read(task, page, notes)
        try:
            self.journal.settle(task, outcome)
        except sqlite3.Error as error:
            raise self._journal_failed(error) from None
        self.log_errors(outcome)

    def fail_to_write(self, failure: Problem) -> None:
        """Stops the run. Only the first failure is told, as a full disk fails every later write too."""
        if not self.cannot_write:
            self.cannot_write = True
            self.failures.append(failure)
            self.dispatcher.stopped_because = self.dispatcher.stopped_because or "write_failed"

    def fail_to_spool(self, error: OSError) -> None:
        self.spool.is_broken = True
        self.fail_to_write(write_failure(self.spool, error))

    def read(self, task: Task, page: Page | NoPage, notes: Notes | None) -> Outcome:
        """Returns the rows and tasks that a page gives, with the secrets concealed."""
        starts = self.job.starts
        if not starts or task.depth:
            return self._read(task, page, notes)
        if not task.fetch.url:
            task, page = starts.refused(task)
        outcome = self._read(task, page, notes)
        outcome.tasks += starts.tasks_after(self.job.plan, task)
        return outcome

    def _read(self, task: Task, page: Page | NoPage, notes: Notes | None) -> Outcome:
        outcome = self._step(task, page)
        if isinstance(page, NoPage):
            return self.job.secrets.conceal(outcome)
        if notes:
            opens_root = any(row.kind == RowKind.OPEN for row in outcome.rows)
            if notes.errors and task.slots[0].node == self.job.plan.root.id and not opens_root:
                # No object could hold the error.
                outcome = self._step(task, NoPage(notes.errors[0], code=Code.BROWSER_ACTION_FAILED))
            else:
                outcome.rows += list(self.note_taker.rows(task, page.url, notes, outcome))
        outcome = self.job.secrets.conceal(outcome)
        if self.job.starts and self.job.starts.credentials:  # A listener may store the task.
            in_urls = credentials_in([task.fetch.url, task.fetch.referer])
            own = self.job.starts.credentials.intersection(in_urls).difference(credentials_in(self.job.plan.start.url))
            task = task._replace(fetch=swap_in_urls(task.fetch, dict.fromkeys(filter(None, own), MASK)))
        for listener in self.listeners:
            listener.see(task, page, outcome)
        return outcome

    def log_errors(self, outcome: Outcome) -> None:
        for row in outcome.rows:
            if row.kind == RowKind.ERROR:
                self.errors += 1
                level = logging.WARNING if self.errors <= _ERRORS_LOGGED_LOUDLY else logging.INFO
                logger.log(level, "%s on %s : %s", self.job.plan.nodes[row.node].path, *map(printable, row.data[:2]))

    def note_login(self, url: str, warnings: list[Problem], failure: Problem | None) -> None:
        for warning in warnings:
            data = [url, f"Login: {warning.message}", warning.code]
            self.assembler.tally.add(Row(b"", RowKind.WARNING, self.job.plan.root.id, data))
        if failure:
            self.failures.append(failure)

    def finished_items(self) -> Iterator[Item]:
        """Yields all that is final to one caller at a time, as a second could overtake it in a slow pipeline."""
        if self.is_releasing:
            return
        self.is_releasing = True
        try:
            while self.has_items_waiting():
                self._released_up_to = frontier = self.journal.frontier()
                rows = self.journal.final_rows(frontier)
                for listener in self.listeners:
                    rows = listener.watching(rows)
                yield from self.shortcut(chain(self.assembler.feed(rows), self.assembler.close_before(frontier)))
        except sqlite3.Error as error:  # To read, it may have to write a page out of its cache.
            raise self._journal_failed(error) from None
        except OSError as error:
            self.fail_to_spool(error)
            raise CloseSpider(self.dispatcher.stopped_because or "") from None
        finally:
            self.is_releasing = False

    def has_items_waiting(self) -> bool:
        return self.journal.frontier() != self._released_up_to

    @property
    def is_over(self) -> bool:
        """Whether resuming would gain nothing: all is fetched, and any failure is the site's or the rule's."""
        if self.journal.pending or self.has_items_waiting():
            return False
        return all(failure.code in LASTING_FAILURES for failure in self.failures)

    def end(self) -> None:
        """Empties the JOBDIR of a run that is over, so that the next one begins afresh."""
        if isinstance(self.journal, Journal) and (path := self.journal.path) and self.is_over:
            try:
                self.journal.discard()
            except sqlite3.Error as error:
                logger.error("Could not empty %s: %s. Delete it, or the next run repeats this one.", path, error)

    def close(self) -> None:
        self.drafts.close()
        self.journal.close()
        with suppress(OSError):  # On a full disk, its last bytes can't be flushed.
            self.spool.file.close()

    def _journal_failed(self, error: sqlite3.Error) -> CloseSpider:
        self.dispatcher.stopped_because = "journal_failed"
        message = f"Can't write the journal: {error}. If the disk is full, make room and run again."
        self.fail_to_write(Problem(Code.JOURNAL_FAILED, message))
        return CloseSpider(self.dispatcher.stopped_because)

    def _step(self, task: Task, page: Page | NoPage) -> Outcome:
        try:
            return step(self.job.plan, task, page, self.journal, counted_apart=self.counted_apart)
        except Exception as error:
            # One page that trips a parser must not cost the rest of the site.
            logger.exception("Could not read %s", task.fetch.url)
            failed = NoPage(f"The page could not be read: {error!r}", code=Code.UNREADABLE_PAGE)
            return step(self.job.plan, task, failed)


def _discarding_list() -> RecordList:
    return deque(maxlen=0)
