"""`-a changes=FILE`: writes what differs from the last good run, and then advances the state."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import digest
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.journal.sqlite import Journal
from wiccap_scrapy.monitor.changes import coverage
from wiccap_scrapy.monitor.changes.comparison import KINDS, Comparison
from wiccap_scrapy.monitor.changes.store import Store
from wiccap_scrapy.output.commit import CommitFailed
from wiccap_scrapy.output.drafts import Drafts
from wiccap_scrapy.output.spool import SpooledList
from wiccap_scrapy.output.tally import Tally
from wiccap_scrapy.output.writers import json_line, partial_path
from wiccap_scrapy.output.written import WrittenFile
from wiccap_scrapy.problems import Code, Problem

_MENDING = "restore it, or delete it to have every Record added again."
_ERRORS_LOST = (
    "had errors that are not in the items, so it was compared in no Record. "
    "If a pipeline drops them, let it keep _errors."
)


class RunName(NamedTuple):
    """Identifies a run, which more than one process may finish if it is resumed or shared."""

    id: str
    may_be_finished: bool

    @classmethod
    def of(cls, journal: Any) -> "RunName":
        if isinstance(journal, Journal):
            return cls(digest(journal.about), journal.is_resumed)
        return cls(journal.run_id, True)  # Not -a run=NAME, which is free again once a run has expired.


@dataclass(frozen=True)
class ChangeFeed:
    path: Path
    state: Path
    whole: Plan  # With no select or query.
    generation: int  # How often the state had advanced when this process began.

    @classmethod
    def open(cls, path: Path, folder: Path, plan: Plan) -> Self:
        """Reads the state, so that one that can't be used raises BadUsage now, and not after the crawl."""
        whole, state = compile_rule(plan.rule), folder / "changes.sqlite"
        try:
            with closing(Store(state)) as store:
                store.check()
                return cls(path, state, whole, store.last_run().get("generation", 0))
        except (OSError, sqlite3.Error, json.JSONDecodeError) as error:
            raise BadUsage(
                f"Can't use the state {state}: {error}. Set WDM_STATE_DIR to a folder that you can write to. "
                f"If the file is damaged, {_MENDING}"
            ) from None


class Delivery:
    """The transaction that writes one run's changes, and advances the state once they are on the disk."""

    def __init__(self, feed: ChangeFeed, drafts: Drafts, content: Any, tally: Tally, run: RunName) -> None:
        self._feed, self._drafts, self._content, self._tally, self._run = feed, drafts, content, tally, run
        self._store: Store | None = None
        self._found: Comparison | None = None  # It stays None if another process has delivered this run's changes.
        self._is_first = False
        self.counts = dict.fromkeys(KINDS, 0)  # Of a good run only.
        self.summary: list[str] = []
        self.warnings: list[Problem] = []
        self.written: list[WrittenFile] = []

    def prepare(self) -> None:
        feed = self._feed
        with self._explaining_errors():
            store, last = self._compare()
            if not self._found:
                return
            if last.get("generation", 0) != feed.generation:
                message = (
                    f"Another run advanced {feed.state} meanwhile, so this one's data may be the older. "
                    "Run them in turn, or give each its own WDM_STATE_DIR."
                )
                raise CommitFailed(Problem(Code.STATE_CONFLICT, message))
            self._draft = self._write(self._found)
            about = {"generation": feed.generation + 1, "run": self._run.id, "file": str(feed.path)}
            store.advance(about | {"counts": self._found.counts})

    def commit(self) -> None:
        if self._found and self._store:
            with self._explaining_errors():
                self._drafts.replace(self._feed.path, self._draft)
                self._drafts.remove(partial_path(self._feed.path))
                self._store.commit()
            self.counts = self._found.counts
            self._tell(self._found, self._feed.path, f"The state is {self._feed.state}")

    def close(self) -> None:
        if self._store:
            self._store.close()

    def hold_back(self) -> None:
        """For a run that is not good: writes its changes to the partial file, and leaves the state as it is."""
        with closing(self), self._explaining_errors():
            self._compare()
            if self._found:
                partial = partial_path(self._feed.path)
                self._drafts.replace(partial, self._write(self._found))
                self._tell(self._found, partial, "They are held back until a good run.")

    def _compare(self) -> tuple[Store, dict[str, Any]]:
        """Reads the run's Records, and returns the state, locked, and what it says of the last good run."""
        whole = self._feed.whole
        self._store = store = Store(self._feed.state)
        found = Comparison(store.db, whole)
        store.db.execute("BEGIN")  # For speed. Reading writes only temporary tables, and locks nothing.
        covered = coverage.of_run(self._tally.plan, self._tally, self._content)
        found.read_new(self._content, covered)
        for node in sorted(covered.failed):
            self.warnings.append(whole.problem(Code.NOT_COMPARED, whole.nodes[node], None, _ERRORS_LOST))
        store.lock()
        last = store.last_run()
        if self._run.may_be_finished and last.get("run") == self._run.id:
            # Comparing again would put an empty file in the place of changes that nobody has read.
            self.counts = last["counts"]
            self.summary.append(f"Changes: this run's are already in {last['file']}.")
        else:
            self._found, self._is_first = found, not last
        return store, last

    def _write(self, found: Comparison) -> Path:
        draft = self._drafts.new(self._feed.path)
        with draft.open("wb") as file:
            file.writelines(map(json_line, found.lines()))
        return draft

    def _tell(self, found: Comparison, path: Path, remark: str) -> None:
        self.warnings[:0] = found.warnings()
        first = " There was no earlier state." if self._is_first else ""
        self.summary.append(f"Changes: {found.summary()}.{first} {remark}")
        self.written.append(WrittenFile.instead_of(self._feed.path, path))

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        path, state = self._feed.path, self._feed.state
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            message = f"Can't write {path} and its state {state}: {error}. The next good run gives these changes."
            raise CommitFailed(Problem(Code.WRITE_FAILED, message)) from None
        except (sqlite3.Error, ValueError, TypeError) as error:  # SQLite's own check does not look inside an entry.
            message = f"Can't read the state {state}: {error}. It is damaged, so {_MENDING}"
            raise CommitFailed(Problem(Code.STATE_DAMAGED, message)) from None


def as_written(value: Any, encode: Callable[[Any], str]) -> Any:
    """Returns a pipeline's dates and decimals as the tree's file has them. Spooled Records are so already."""
    if isinstance(value, dict):
        return {str(name): as_written(entry, encode) for name, entry in value.items()}
    return value if isinstance(value, SpooledList) else json.loads(encode(value))
