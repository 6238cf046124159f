"""One worker's part in a shared run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from scrapy.exceptions import CloseSpider
from scrapy.settings import BaseSettings

from wiccap_scrapy.crawl.browser.notes import Notes
from wiccap_scrapy.crawl.cluster.joining import join
from wiccap_scrapy.crawl.defaults import enable_sharing
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.run import Run
from wiccap_scrapy.engine.work import NoPage, Outcome, Task
from wiccap_scrapy.journal.redis import RedisJournal
from wiccap_scrapy.journal.redis_link import JournalLost
from wiccap_scrapy.output.assembler import Item
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import Code, Problem


class SharedRun(Run):
    """It fetches what the scheduler's queue leases for it, and releases the items of the whole crawl."""

    journal: RedisJournal

    def __init__(self, job: Job, settings: BaseSettings) -> None:
        super().__init__(job, settings)
        enable_sharing(settings)
        self.left_because: str | None = None
        self.has_cookies: Callable[[], bool] = bool
        self._leased: list[Task] = []
        self._outages_before: dict[bytes, int] = {}
        self._may_ask = True

    def _open_journal(self, job: Job, settings: BaseSettings) -> RedisJournal:
        journal, self.job = join(job, settings)
        return journal

    def lease(self) -> bool:
        """Leases what the downloader has room for. True if there are now requests to make, or items to release."""
        # A task that merely waited here could be fetched by another worker.
        room = self._max_outstanding // 2 - len(self.journal.held)
        if not self._may_ask or room <= 0 or self._is_held_up or not self.journal.pending:
            return False
        self._may_ask = False
        with self.watching_redis():
            self._leased += self.journal.take(room)
        return bool(self._leased) or (self.has_items_waiting() and not self._is_releasing)

    def tick(self) -> None:
        self._may_ask = True
        with self.watching_redis():
            self.journal.renew()

    @property
    def waits_for_others(self) -> bool:
        return self.journal.pending > 0 and not (self._is_held_up or self._leased)

    @property
    def _is_held_up(self) -> bool:
        return self._is_broken or bool(self._gate and (self._gate.is_closed or self._gate.failure))

    @contextmanager
    def watching_redis(self) -> Iterator[None]:
        try:
            yield
        except JournalLost as error:
            if not self.left_because:
                self.failures.append(Problem(Code.JOURNAL_FAILED, str(error)))
                self._leave("journal_failed")

    def give_up_outstanding(self) -> None:
        super().give_up_outstanding()
        if self.left_because:
            raise CloseSpider(self.left_because)

    def finished_items(self) -> Iterator[Item]:
        with self.watching_redis():
            yield from super().finished_items()

    def _next_tasks(self) -> dict[str, Task]:
        # A finished run needs no login.
        return super()._next_tasks() if self.journal.pending else {}

    def _take(self, held: int) -> list[Task]:
        room = max(self._max_outstanding - held, 0)
        taken, self._leased[:room] = self._leased[:room], []
        self._outages_before |= {task.address: self.journal.link.outages for task in taken}
        return taken

    def _settle(self, task: Task, page: Page | NoPage, notes: Notes | None = None) -> None:
        self._may_ask = True
        met_outage = self._outages_before.pop(task.address) != self.journal.link.outages
        with self.watching_redis():
            if met_outage and isinstance(page, NoPage) and page.status is None:
                # The wait for Redis may be what timed it out.
                self.journal.release([task.address.hex()])
            else:
                super()._settle(task, page, notes)

    def _store(self, task: Task, outcome: Outcome) -> None:
        bound = [child for child in outcome.tasks if _may_need_session(child, task)]
        kept = bound if bound and self.has_cookies() else []
        if self.journal.settle(task, outcome, kept):
            self._leased[:0] = kept

    def _abandon(self, tasks: list[Task], reason: str) -> None:
        """One worker's bad password must not turn everybody's pages into errors."""
        self._leave("login_failed")

    def _leave(self, reason: str) -> None:
        self.left_because, self._is_broken = reason, True


def _may_need_session(child: Task, parent: Task) -> bool:
    """A form's token, or a list's place, is often good only with the cookie that it came with."""
    is_submission = child.fetch.body is not None or child.fetch.inputs != parent.fetch.inputs
    return is_submission or any(slot.page_number > 1 for slot in child.slots)
