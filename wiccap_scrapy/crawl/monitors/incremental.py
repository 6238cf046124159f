"""`-a incremental=True`: answers links from the last good run's rows, and keeps this run's for the next."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from math import inf
from pathlib import Path

from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.run import Run
from wiccap_scrapy.engine.work import Outcome, Row, Task, digest
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.journal.protocol import LaterFormat
from wiccap_scrapy.monitor.incremental.recall import Memory, recall
from wiccap_scrapy.monitor.incremental.store import Store
from wiccap_scrapy.monitor.incremental.terms import Terms
from wiccap_scrapy.monitor.incremental.writer import StoreWriter
from wiccap_scrapy.output.commit import CommitFailed, write_failure, writing
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.problems import Code, Problem

_DAY = 24 * 3600
_WHOLE = "incremental.sqlite"


def store_path(job: Job) -> Path:
    """Each selection and query has a store of its own, as it reads only a part of the site."""
    part = [job.arguments.get(name) for name in ("select", "where")]
    return job.state_folder / (f"incremental-{digest(part)}.sqlite" if any(part) else _WHOLE)


def open_store(job: Job) -> Store | None:
    """Returns the store, or None if this run has nothing to do with one. Raises BadUsage.

    A full run renews a store, so that a later incremental one can't bring back older values.
    """
    path = store_path(job)
    if job.is_inspection or "run" in job.arguments:
        return None
    try:
        is_wanted = job.is_incremental or path.exists() or _expects_incremental_runs(job)
        return Store(path, job.plan) if is_wanted else None
    except LaterFormat:
        message = f"{path} is from a later release of wiccap-scrapy. Upgrade, or set WDM_STATE_DIR."
    except (OSError, sqlite3.Error) as error:
        message = f"Can't read {path}: {error}. If the file is damaged, delete it to have all pages read again."
    if job.is_incremental:
        raise BadUsage(message)
    return None


def _expects_incremental_runs(job: Job) -> bool:
    """Whether the rule has an Order, which serves nothing else, and this run is whole and keeps state anyway."""
    return bool(job.drift) and store_path(job).name == _WHOLE and any(node.node.order for node in job.plan.nodes)


class Incremental:
    """Listens to a run from the moment that it is made. It is also the transaction that replaces the store."""

    def __init__(self, run: Run, store: Store) -> None:
        job = self._job = run.job
        self._drafts, self._path = run.drafts, store_path(job)
        terms = Terms(job.plan, {param.name: job.arguments[param.name] for param in job.plan.rule.params})
        oldest = max(time.time() - job.config.max_age_days * _DAY, 0) if job.is_incremental else inf
        self._memory = Memory(job.plan, terms, store, job.secrets.mask, oldest)
        self._writer: StoreWriter | None = None
        self._trouble: Exception | None = None
        try:
            self._draft = run.drafts.new(self._path)
            self._draft.chmod(0o600)
            self._writer = StoreWriter(self._draft, job.plan)
        except (OSError, sqlite3.Error) as error:
            self._trouble = error
        run.counted_apart = frozenset(record.id for record in terms.members.values())
        run.listeners.append(self)

    def see(self, task: Task, page: Page, outcome: Outcome) -> None:
        recall(self._memory, task, outcome, time.time())

    def watching(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            if self._writer and not self._trouble:
                try:
                    self._writer.add(row)
                except sqlite3.Error as error:
                    self._trouble = error
            yield row

    def warnings(self) -> list[Problem]:
        obstacles = self._memory.terms.obstacles() if self._job.is_incremental else ()
        return [self._job.plan.problem(Code.NOT_INCREMENTAL, node, None, reason) for node, reason in obstacles]

    def summary(self, kept: int) -> list[str]:
        if not self._job.is_incremental:
            return []
        first = " There was no earlier state." if self._memory.store.is_empty else ""
        return [f"Incremental: {counted(kept, 'record')} kept unread.{first} The state is {self._path}"]

    def prepare(self) -> None:
        self._memory.store.close()  # Windows can't replace an open file.
        try:
            if self._writer and not self._trouble:
                self._writer.finish()
        except sqlite3.Error as error:
            self._trouble = error
        if self._trouble and (self._job.is_incremental or not self._memory.store.is_empty):
            raise CommitFailed(write_failure(self._path, self._trouble))

    def commit(self) -> None:
        if not self._trouble:
            with writing(self._path):
                self._drafts.replace(self._path, self._draft)

    def close(self) -> None:
        self._memory.store.close()
        if self._writer:
            self._writer.close()
