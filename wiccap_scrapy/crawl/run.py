"""One run: hands out the journal's tasks as requests, settles them, and releases finished items."""

import logging
from collections.abc import Iterator
from pathlib import Path

from scrapy import Request
from scrapy.settings import BaseSettings
from scrapy.utils.serialize import ScrapyJSONEncoder

from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.login import LoginFailed, LoginFlow
from wiccap_scrapy.crawl.requests import TASK, Translator
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.engine.work import Fetch, NoPage, Outcome, RowKind, Task
from wiccap_scrapy.journal.sqlite import Journal
from wiccap_scrapy.output.assembler import Assembler, Item
from wiccap_scrapy.output.spool import Spool
from wiccap_scrapy.output.summary import printable
from wiccap_scrapy.page.page import Page

logger = logging.getLogger("wdm")

_LOGIN = "login"
_ERRORS_LOGGED_LOUDLY = 10


class Run:
    def __init__(self, job: Job, settings: BaseSettings) -> None:
        self.job = job
        self.translator = Translator(job, settings)
        self.journal = Journal(job.plan.first_task())
        self.spool = Spool(ScrapyJSONEncoder().default)
        self.assembler = Assembler(job.plan, self.spool.new_list, job.loaders)
        self.failures: list[str] = []
        self.feed_drafts: list[tuple[Path, Path]] = []
        self.pages = self.items = self.errors = self.logins = 0
        self.outstanding: dict[str, Task] = {}
        # Enough to keep the downloader busy. More would only widen the frontier.
        self._max_outstanding = 2 * settings.getint("CONCURRENT_REQUESTS") or 256
        self._sent = 0
        self._is_releasing = False
        self._released_up_to: bytes | None = b""
        self._login = LoginFlow(job) if job.plan.login else None
        self._login_fetch: Fetch | None = self._login.begin() if self._login else None
        self._login_failure: str | None = None
        self._bounced: list[Task] = []  # Tasks that met the login page, and wait to be sent again.
        self._probe: Task | None = None

    def requests(self) -> Iterator[Request]:
        while tasks := self._next_tasks():
            self.outstanding |= tasks
            for key, task in tasks.items():
                self._sent += 1
                request = self.translator.request(task, key, priority=-(self._sent // self._max_outstanding))
                if isinstance(request, NoPage):
                    self.receive(key, request)
                else:
                    yield request

    def _next_tasks(self) -> dict[str, Task]:
        if self._login_fetch or self._probe or _LOGIN in self.outstanding:
            # A late answer to an old request could undo a new login's cookie, so those are waited for.
            if self.outstanding:
                return {}
            if fetch := self._login_fetch:
                self._login_fetch = None
                return {_LOGIN: Task(fetch, ())}
            return {self._probe.address.hex(): self._probe} if self._probe else {}
        if self._login_failure:
            self._abandon(self._login_failure)
        tasks, self._bounced = self._bounced, []
        if self.journal.pending > len(self.outstanding) + len(tasks):
            tasks += self.journal.take(self._max_outstanding - len(self.outstanding) - len(tasks))
        return {task.address.hex(): task for task in tasks}

    def receive(self, key: str | None, page: Page | NoPage) -> None:
        task = None if key is None else self.outstanding.pop(key, None)
        if task is None:
            return
        self.pages += isinstance(page, Page)
        if self._login and key == _LOGIN:
            self._advance_login(self._login, page)
            return
        is_probe = task is self._probe
        self._probe = None if is_probe else self._probe
        if self._login and self._login.is_logged_out(page):
            if not is_probe:
                self._bounce(self._login, task)
                return
            page = NoPage(
                "The page shows as logged out straight after a new login. Check LoggedOut, and the user's rights."
            )
        self._settle(task, page)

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
                yield from self.assembler.feed(self.journal.final_rows(frontier))
                yield from self.assembler.close_before(frontier)
        finally:
            self._is_releasing = False

    def has_items_waiting(self) -> bool:
        return self.journal.frontier() != self._released_up_to

    def close(self) -> None:
        self.journal.close()
        self.spool.file.close()

    def _settle(self, task: Task, page: Page | NoPage) -> None:
        outcome = self.job.secrets.conceal(self._step(task, page))
        self.journal.settle(task, outcome)
        for row in outcome.rows:
            if row.kind == RowKind.ERROR:
                self.errors += 1
                level = logging.WARNING if self.errors <= _ERRORS_LOGGED_LOUDLY else logging.INFO
                logger.log(level, "%s on %s : %s", self.job.plan.nodes[row.node].path, *map(printable, row.data))

    def _step(self, task: Task, page: Page | NoPage) -> Outcome:
        try:
            return step(self.job.plan, task, page, self.journal)
        except Exception as error:
            # One page that trips a parser must not cost the rest of the site.
            logger.exception("Could not read %s", task.fetch.url)
            return step(self.job.plan, task, NoPage(f"The page could not be read: {error!r}"))

    def _bounce(self, login: LoginFlow, task: Task) -> None:
        if self._probe:
            self._bounced.append(task)
        else:
            # It is sent again alone. If it bounces again the fault is the page's, not the session's.
            self._probe, self._login_fetch = task, login.begin()

    def _advance_login(self, login: LoginFlow, page: Page | NoPage) -> None:
        try:
            self._login_fetch = login.advance(page, lambda message: logger.warning("Login: %s", printable(message)))
            self.logins += self._login_fetch is None
        except LoginFailed as error:
            self._login_failure = f"The login failed. {error}"
            self.failures.append(f"{self.job.plan.rule.origin}, line {login.rule.layout.line}: {self._login_failure}")
            self._bounced += filter(None, [self._probe])
            self._probe = None

    def _abandon(self, reason: str) -> None:
        tasks, self._bounced = self._bounced, []
        while tasks := tasks or self.journal.take(self._max_outstanding):
            self._settle(tasks.pop(), NoPage(self.job.secrets.mask(reason)))


def key_of(request: Request | None) -> str | None:
    return request.meta.get(TASK) if request else None
