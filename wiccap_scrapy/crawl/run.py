"""One run: hands out the journal's tasks as requests, settles them, and releases finished items."""

import logging
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scrapy import Request
from scrapy.exceptions import CloseSpider
from scrapy.settings import BaseSettings
from scrapy.utils.serialize import ScrapyJSONEncoder

from wiccap_scrapy.crawl.browser.notes import Notes, NoteTaker
from wiccap_scrapy.crawl.drift_check import DriftCheck
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.login import LoginFlow
from wiccap_scrapy.crawl.login_gate import LoginGate
from wiccap_scrapy.crawl.requests import TASK, Translator
from wiccap_scrapy.crawl.resume import add_to, finish_job, open_journal
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.engine.work import NoPage, Outcome, Row, RowKind, Task
from wiccap_scrapy.journal.protocol import AnyJournal
from wiccap_scrapy.journal.sqlite import Journal
from wiccap_scrapy.output.assembler import Assembler, Item
from wiccap_scrapy.output.spool import Spool
from wiccap_scrapy.output.summary import printable
from wiccap_scrapy.output.written import FileStatus, WrittenFile
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import LASTING_FAILURES, Code, Problem

logger = logging.getLogger("wdm")

_LOGIN = "login"
_ERRORS_LOGGED_LOUDLY = 10


class Run:
    job_folder: Path | None = None
    _own_journal: Journal  # The same as `journal`, unless the run is shared.

    def __init__(self, job: Job, settings: BaseSettings) -> None:
        self.job = job
        self.journal = self._open_journal(job, settings)
        job = self.job
        self.translator = Translator(job, settings)
        self.spool = Spool(ScrapyJSONEncoder().default)
        self.assembler = Assembler(job.plan, self.spool.new_list, job.loaders)
        self.note_taker = NoteTaker(job.plan)
        self.drift = job.drift and DriftCheck(job, job.drift, self.journal)
        self.failures: list[Problem] = []
        self.feed_drafts: list[tuple[Path, Path]] = []
        self.held_feeds: list[tuple[Path, Path]] = []  # In the JOBDIR, each with the file that it is to be added to.
        self.pages = self.items = self.errors = 0
        self.outstanding: dict[str, Task] = {}
        self.tasks_left = sys.maxsize  # The wizard's test crawl has a limit.
        # Enough to keep the downloader busy. More would only widen the frontier.
        self._max_outstanding = 2 * settings.getint("CONCURRENT_REQUESTS") or 256
        self._sent = 0
        self._is_releasing = self._is_broken = False
        self._released_up_to: bytes | None = b""
        self._gate = LoginGate(LoginFlow(job)) if job.plan.login else None

    def _open_journal(self, job: Job, settings: BaseSettings) -> AnyJournal:
        """It may replace `self.job`, to agree with the process that began the run."""
        journal, self.job = open_journal(job, settings)
        self.job_folder = journal.path and journal.path.parent
        self._own_journal = journal
        return journal

    @property
    def logins(self) -> int:
        return self._gate.logins if self._gate else 0

    @property
    def waits_for_others(self) -> bool:
        return False

    def requests(self) -> Iterator[Request]:
        while not self._is_broken and (tasks := self._next_tasks()):
            self.outstanding |= tasks
            for key, task in tasks.items():
                self._sent += 1
                request = self.translator.request(task, key, priority=-(self._sent // self._max_outstanding))
                if isinstance(request, NoPage):
                    self.receive(key, request)
                else:
                    yield request

    def _next_tasks(self) -> dict[str, Task]:
        gate = self._gate
        if gate and gate.is_closed:
            # A late answer to an old request could undo a new login's cookie, so those are waited for.
            tasks = [] if self.outstanding else [gate.next_task()]
        else:
            tasks = gate.release() if gate else []
            if gate and gate.failure:
                self._abandon(tasks, gate.failure)
                return {}
            tasks += self._take(len(self.outstanding) + len(tasks))
        return {task.address.hex() if task.slots else _LOGIN: task for task in tasks}

    def _take(self, held: int) -> list[Task]:
        room = self._max_outstanding - held
        # Several at a time cost less than one for each response, and the downloader still has a queue.
        is_due = 4 * room >= self._max_outstanding and self.journal.pending > held
        taken = self.journal.take(min(room, self.tasks_left)) if is_due else []
        self.tasks_left -= len(taken)
        return taken

    def receive(self, key: str | None, page: Page | NoPage, notes: Notes | None = None) -> None:
        task = None if key is None else self.outstanding.pop(key, None)
        if task is None or self._is_broken:
            return
        self.pages += isinstance(page, Page)
        if self._gate is None:
            self._settle(task, page, notes)
        elif key == _LOGIN:
            self._advance_login(self._gate, task, page, notes)
        elif admitted := self._gate.admit(task, page):
            self._settle(task, admitted, notes)

    def give_up_outstanding(self) -> None:
        """Scrapy is idle, so no callback will come for these."""
        for key, task in list(self.outstanding.items()):
            self.receive(key, self.translator.dropped(task))

    def finished_items(self) -> Iterator[Item]:
        """One caller at a time takes all that is final, as a second could overtake it in a slow pipeline."""
        if self._is_releasing:
            return
        self._is_releasing = True
        try:
            while self.has_items_waiting():
                self._released_up_to = frontier = self.journal.frontier()
                rows = self.journal.final_rows(frontier)
                yield from self.assembler.feed(self.drift.watching(rows) if self.drift else rows)
                yield from self.assembler.close_before(frontier)
        finally:
            self._is_releasing = False

    def has_items_waiting(self) -> bool:
        return self.journal.frontier() != self._released_up_to

    @property
    def is_over(self) -> bool:
        """Nothing would be gained by resuming: all is fetched, and any failure is the site's or the rule's."""
        if self.journal.pending or self.has_items_waiting():
            return False
        return all(failure.code in LASTING_FAILURES for failure in self.failures)

    def deliver_held_feeds(self) -> list[WrittenFile]:
        """Adds the held feeds to their targets if the run is over, and returns those that must still wait."""
        for held, target in self.held_feeds if self.is_over else ():
            try:
                add_to(target, held, self._own_journal)
            except (OSError, sqlite3.Error) as error:
                message = f"Can't add to {target}: {error}. Make room and run again."
                self.failures.append(Problem(Code.WRITE_FAILED, message))
        return [WrittenFile(held, FileStatus.HELD, target) for held, target in self.held_feeds if held.exists()]

    def close(self) -> None:
        if self.job_folder and self.is_over:
            finish_job(self._own_journal)
        self.journal.close()
        with suppress(OSError):  # On a full disk, its last bytes can't be flushed.
            self.spool.file.close()

    def _settle(self, task: Task, page: Page | NoPage, notes: Notes | None = None) -> None:
        outcome = self._step(task, page)
        if notes and isinstance(page, Page):
            opens_root = any(row.kind == RowKind.OPEN for row in outcome.rows)
            if notes.errors and task.slots[0].node == self.job.plan.root.id and not opens_root:
                # No object could hold the error.
                outcome = self._step(task, NoPage(notes.errors[0], code=Code.BROWSER_ACTION_FAILED))
            else:
                outcome.rows += list(self.note_taker.rows(task, page.url, notes, outcome))
        outcome = self.job.secrets.conceal(outcome)
        if self.drift and isinstance(page, Page):
            self.drift.see(task, page, outcome)
        try:
            self._store(task, outcome)
        except sqlite3.Error as error:
            self._is_broken = True
            message = f"Can't write the journal: {error}. If the disk is full, make room and run again."
            self.failures.append(Problem(Code.JOURNAL_FAILED, message))
            raise CloseSpider("journal_failed") from None
        for row in outcome.rows:
            if row.kind == RowKind.ERROR:
                self.errors += 1
                level = logging.WARNING if self.errors <= _ERRORS_LOGGED_LOUDLY else logging.INFO
                logger.log(level, "%s on %s : %s", self.job.plan.nodes[row.node].path, *map(printable, row.data[:2]))

    def _store(self, task: Task, outcome: Outcome) -> None:
        self.journal.settle(task, outcome)

    def _step(self, task: Task, page: Page | NoPage) -> Outcome:
        try:
            return step(self.job.plan, task, page, self.journal)
        except Exception as error:
            # One page that trips a parser must not cost the rest of the site.
            logger.exception("Could not read %s", task.fetch.url)
            return step(
                self.job.plan, task, NoPage(f"The page could not be read: {error!r}", code=Code.UNREADABLE_PAGE)
            )

    def _advance_login(self, gate: LoginGate, task: Task, page: Page | NoPage, notes: Notes | None) -> None:
        warnings = list(notes.warnings) if notes else []
        gate.advance(page, warnings.append)
        for warning in warnings:
            data = [task.fetch.url, f"Login: {warning.message}", warning.code]
            self.assembler.tally.add(Row(b"", RowKind.WARNING, self.job.plan.root.id, data))
        rule = self.job.plan.rule
        if gate.failure and rule.login:
            message = f"{rule.origin}, line {rule.login.layout.line}: {gate.failure}"
            self.failures.append(Problem(Code.LOGIN_FAILED, message))

    def _abandon(self, tasks: list[Task], reason: str) -> None:
        while tasks := tasks or self.journal.take(self._max_outstanding):
            self._settle(tasks.pop(), NoPage(reason, code=Code.LOGIN_FAILED))


def key_of(request: Request | None) -> str | None:
    return request.meta.get(TASK) if request else None
