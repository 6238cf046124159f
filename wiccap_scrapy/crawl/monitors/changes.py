"""`-a changes=FILE`: writes what differs from the last good run, and then advances the state."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from wiccap_scrapy.atomic import replacing
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import digest
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.journal.sqlite import Journal
from wiccap_scrapy.monitor.changes import coverage
from wiccap_scrapy.monitor.changes.comparison import KINDS, Comparison
from wiccap_scrapy.monitor.changes.store import Store
from wiccap_scrapy.output.spool import SpooledList
from wiccap_scrapy.output.tally import Tally
from wiccap_scrapy.output.writers import json_line, partial_path
from wiccap_scrapy.output.written import WrittenFile
from wiccap_scrapy.problems import Code, Problem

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


@dataclass
class Delivery:
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(KINDS, 0))  # Of a good run only.
    summary: list[str] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    failures: list[Problem] = field(default_factory=list)
    written: list[WrittenFile] = field(default_factory=list)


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
                return cls(path, state, whole, store.last_run().get("generation", 0))
        except (OSError, sqlite3.Error) as error:
            raise BadUsage(
                f"Can't use the state {state}: {error}. Set WDM_STATE_DIR to a folder that you can write to. "
                "If the file is damaged, restore it, or delete it to have every Record added again."
            ) from None

    def deliver(self, content: Any, tally: Tally, is_good: bool, run: RunName) -> Delivery:
        delivery = Delivery()
        try:
            with closing(Store(self.state)) as store:
                comparison = Comparison(store.db, self.whole)
                store.db.execute("BEGIN")  # For speed. Reading writes only temporary tables, and locks nothing.
                covered = coverage.of_run(tally.plan, tally, content)
                comparison.read_new(content, covered)
                store.lock()
                self._write(store, comparison, is_good, run, delivery)
        except (OSError, sqlite3.Error) as error:
            message = (
                f"Can't write {self.path} and its state {self.state}: {error}. The next good run gives these changes."
            )
            delivery.failures.append(Problem(Code.WRITE_FAILED, message))
            return delivery
        for node in sorted(covered.failed):
            delivery.warnings.append(self.whole.problem(Code.NOT_COMPARED, self.whole.nodes[node], None, _ERRORS_LOST))
        return delivery

    def _write(self, store: Store, found: Comparison, is_good: bool, run: RunName, delivery: Delivery) -> None:
        last = store.last_run()
        if run.may_be_finished and last.get("run") == run.id:
            # Comparing again would put an empty file in the place of changes that nobody has read.
            delivery.counts = last["counts"]
            delivery.summary.append(f"Changes: this run's are already in {last['file']}.")
            return
        if last.get("generation", 0) != self.generation:
            is_good = False
            message = (
                f"Another run advanced {self.state} meanwhile, so this one's data may be the older. "
                "Run them in turn, or give each its own WDM_STATE_DIR."
            )
            delivery.failures.append(Problem(Code.STATE_CONFLICT, message))
        target = self.path if is_good else partial_path(self.path)
        with replacing(target) as file:
            file.writelines(map(json_line, found.lines()))
        delivery.warnings += found.warnings()
        if is_good:
            partial_path(self.path).unlink(missing_ok=True)
            about = {"generation": self.generation + 1, "run": run.id, "file": str(target), "counts": found.counts}
            store.advance(about)
            delivery.counts = found.counts
        remark = "" if last else " There was no earlier state."
        remark += f" The state is {self.state}" if is_good else " They are held back until a good run."
        delivery.summary.append(f"Changes: {found.summary()}.{remark}")
        delivery.written.append(WrittenFile.instead_of(self.path, target))


def as_written(value: Any, encode: Callable[[Any], str]) -> Any:
    """Returns a pipeline's dates and decimals as the tree's file has them. Spooled Records are so already."""
    if isinstance(value, dict):
        return {str(name): as_written(entry, encode) for name, entry in value.items()}
    return value if isinstance(value, SpooledList) else json.loads(encode(value))
