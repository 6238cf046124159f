"""One worker's part in a shared run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from urllib.parse import quote, urlsplit

from redis import Redis
from scrapy.settings import BaseSettings
from scrapy_redis.connection import get_redis_from_settings

from wiccap_scrapy.crawl.browser.notes import Notes
from wiccap_scrapy.crawl.config import ClusterConfig
from wiccap_scrapy.crawl.defaults import enable_sharing
from wiccap_scrapy.crawl.dispatcher import Sink
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.resume import fingerprint, with_stand_ins
from wiccap_scrapy.crawl.run import Run, logger
from wiccap_scrapy.engine.work import NoPage, Task, digest
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.journal.protocol import LaterFormat
from wiccap_scrapy.journal.redis import RedisJournal
from wiccap_scrapy.journal.redis_link import JournalLost, RedisLink
from wiccap_scrapy.output.branch import Item
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import Code, Problem

_CONNECT_SECONDS = 5


class Worker(Sink):
    """Stands between a run and its dispatcher: it hands out leased tasks, and leaves the run if Redis is lost."""

    def __init__(self, job: Job, config: ClusterConfig, settings: BaseSettings) -> None:
        self.journal, job = _join(job, config, settings)
        enable_sharing(settings)
        self.run = Run(job, settings, self.journal)
        self.dispatcher = self.run.dispatcher
        self.dispatcher.sink = self
        self.has_cookies: Callable[[], bool] = bool
        self._kept: set[str] = set()
        self.dispatcher.sessions.is_pinned = lambda: bool(self._kept)
        self._leased: list[Task] = []
        self._outages_before: dict[bytes, int] = {}
        self._may_ask = True

    def lease(self) -> bool:
        """Leases what the downloader has room for. True if there are now requests to make, or items to release."""
        # A task that merely waited here could be fetched by another worker.
        room = self.dispatcher.max_outstanding // 2 + self.dispatcher.set_aside - len(self.journal.held)
        if not self._may_ask or room <= 0 or self._is_held_up or not self.journal.pending:
            return False
        self._may_ask = False
        with self.watching_redis():
            self._leased += self.journal.take(room)
        return bool(self._leased) or (self.run.has_items_waiting() and not self.run.is_releasing)

    def tick(self) -> None:
        self._may_ask = True
        with self.watching_redis():
            self.journal.renew()

    @property
    def waits_for_others(self) -> bool:
        return self.journal.pending > 0 and not (self._is_held_up or self._leased)

    @property
    def _is_held_up(self) -> bool:
        gate = self.dispatcher.gate
        return bool(self.dispatcher.stopped_because or (gate and (gate.is_closed or gate.failure)))

    @contextmanager
    def watching_redis(self) -> Iterator[None]:
        try:
            yield
        except JournalLost as error:
            if not self.dispatcher.stopped_because:
                self.run.failures.append(Problem(Code.JOURNAL_FAILED, str(error)))
                self.dispatcher.stopped_because = "journal_failed"

    def take(self, count: int) -> list[Task]:
        if not self.journal.pending:
            return []
        taken, self._leased = self._leased[:count], self._leased[count:]
        self._outages_before |= {task.address: self.journal.link.outages for task in taken}
        return taken

    def settle(self, task: Task, page: Page | NoPage, notes: Notes | None = None) -> None:
        self._may_ask = True
        met_outage = self._outages_before.pop(task.address) != self.journal.link.outages
        with self.watching_redis():
            if met_outage and isinstance(page, NoPage) and page.status is None:
                # The wait for Redis may be what timed it out.
                self.journal.release([task.address.hex()])
                return
            outcome = self.run.read(task, page, notes)
            bound = [child for child in outcome.tasks if child.depth and _may_need_session(child, task)]
            # A task that is leased at once would pass those of own sessions.
            kept = bound if bound and self.has_cookies() and not self.run.job.plan.has_own_sessions else []
            if self.journal.settle(task, outcome, kept):
                self._leased[:0] = kept
            self._kept = self.journal.held & (self._kept | {child.address.hex() for child in kept})
            self.run.log_errors(outcome)

    def note_login(self, url: str, warnings: list[Problem], failure: Problem | None) -> None:
        self.run.note_login(url, warnings, failure)

    def abandon(self, tasks: list[Task], reason: str) -> None:
        """Leaves the run, as one worker's bad password must not turn everybody's pages into errors."""
        self.dispatcher.stopped_because = "login_failed"

    def finished_items(self) -> Iterator[Item]:
        with self.watching_redis():
            yield from self.run.finished_items()

    def needs_login(self) -> bool:
        return self.journal.pending > 0


def _may_need_session(child: Task, parent: Task) -> bool:
    """Tells a form or a later page of a list, which is often good only with the cookie that it came with."""
    is_submission = child.fetch.body is not None or child.fetch.inputs != parent.fetch.inputs
    return is_submission or any(slot.page_number > 1 for slot in child.slots)


def _join(job: Job, config: ClusterConfig, settings: BaseSettings) -> tuple[RedisJournal, Job]:
    """Starts or joins the run that is named. Returns its journal, and the job as the first worker compiled it."""
    rule, run = job.plan.rule, job.arguments["run"].strip()
    if not run:
        raise BadUsage("-a run is empty. Give the name that all workers of this crawl share.")
    label = f"Run {run} of {rule.name}"
    # The tasks of a saved site hold its folder, so that must be the same too.
    about = {"crawl": digest([fingerprint(job), job.plan.boundary.site_root]), "stand_ins": job.plan.secrets}
    name = ":".join(quote(part, safe="", errors="backslashreplace") for part in (rule.name, run))
    link = RedisLink(_connect(settings), config.patience)
    try:
        journal = RedisJournal(job.first_task(), link, name, about, config.lease, config.expiry)
    except LaterFormat:
        raise BadUsage(f"{label} is from a later release of wiccap-scrapy. Upgrade, or use another name.") from None
    except JournalLost as error:
        raise BadUsage(str(error)) from None
    if journal.about.get("crawl") != about["crawl"]:
        journal.close()
        raise BadUsage(
            f"{label} was begun with another version of the rule or other arguments. "
            "Give every worker the same ones, or use another run name."
        )
    if not journal.pending:
        ended = datetime.fromtimestamp(journal.worked_at, UTC).isoformat(" ", "seconds")
        logger.warning("%s finished at %s, so nothing is fetched. For fresh data, use another run name.", label, ended)
    return journal, with_stand_ins(job, journal.about["stand_ins"])


def _connect(settings: BaseSettings) -> Redis:
    url = str(settings["REDIS_URL"]).strip()
    parameters = {"socket_connect_timeout": _CONNECT_SECONDS, **settings.getdict("REDIS_PARAMS")}
    parameters["decode_responses"] = False
    settings.setdict(
        {"REDIS_URL": url, "REDIS_PARAMS": parameters, "REDIS_DECODE_RESPONSES": False}, settings.maxpriority()
    )
    try:
        # Cut short by a / ? or # in it, a password would be taken for the address, and shown as that.
        if url.count("@") == urlsplit(url).netloc.count("@"):
            server: Redis = get_redis_from_settings(settings)
            return server
    except ValueError:
        pass  # Its text can hold a part of the password.
    raise BadUsage("REDIS_URL can't be read. Write it as redis://:PASSWORD@HOST:6379/0, the password percent-encoded.")
