"""A journal in SQLite, so that neither waiting tasks nor rows take memory.

One with no file can't be resumed. It commits nothing, and holds a few pages' rows in memory, as most are soon read.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext, suppress
from heapq import heappop, heappush
from itertools import chain
from pathlib import Path
from typing import Any

from wiccap_scrapy.engine.work import Outcome, Row, Task
from wiccap_scrapy.journal.protocol import LaterFormat, SessionChanges, Turns

FORMAT_VERSION = 2

_SCHEMA = """
CREATE TABLE about (json TEXT NOT NULL);
CREATE TABLE tasks (address BLOB PRIMARY KEY, is_taken INTEGER NOT NULL, task TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX waiting ON tasks (address) WHERE NOT is_taken;
CREATE TABLE rows (
    address BLOB, position INTEGER, kind INTEGER, node INTEGER, data TEXT, PRIMARY KEY (address, position)
) WITHOUT ROWID;
CREATE TABLE visits (mark TEXT PRIMARY KEY) WITHOUT ROWID;
"""
_SINCE_VERSION_2 = "CREATE TABLE IF NOT EXISTS sessions (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID"
_BEYOND_ALL = b"\xff" * 8
_END = (_BEYOND_ALL, 0)
_BATCH = 500
_MAX_HELD_ROWS, _MAX_HELD_PAGES = 4000, 64
_LOWEST = "SELECT min(address) FROM tasks"
_LAST_ROW = "SELECT address, position FROM rows ORDER BY 1 DESC, 2 DESC LIMIT 1"
_encode = json.JSONEncoder(check_circular=False).encode


class Journal:
    def __init__(self, first: Task, path: Path | None = None, about: Mapping[str, Any] | None = None) -> None:
        """Starts a journal, or resumes the one at `path`, which keeps the `about` that it began with."""
        self.path = path
        self._read_up_to: tuple[bytes, int] = (b"", -1)
        self._last_stored = self._read_up_to if path is None else _END
        self._held: list[tuple[bytes, int, Row]] = []  # A heap, by address and position.
        self._held_pages: list[bytes] = []  # A heap of the addresses of the tasks that gave them.
        self.pending = 0
        self.keeps_sessions = path is not None
        self._session_changes: SessionChanges = {}
        self._turns = Turns()
        if path:
            _make_private(path)
        # With no name, SQLite spills to a file of its own, which is gone when the process is.
        self._db = sqlite3.connect(path or "", timeout=0)
        self._transaction = self._db if path else nullcontext()
        try:
            self.is_resumed = self._open(first, about or {})
        except BaseException:
            self._db.close()
            raise

    def _open(self, first: Task, about: Mapping[str, Any]) -> bool:
        if self.path:
            # The lock lasts as long as the process. A crash of the machine loses only the last transactions.
            self._db.executescript("PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
        with self._db:
            self._db.execute("BEGIN EXCLUSIVE")
            version: int = self._value("PRAGMA user_version")
            if version > FORMAT_VERSION:
                raise LaterFormat(version)
            if not version:
                for statement in _SCHEMA.split(";"):
                    self._db.execute(statement)
                self._db.execute("INSERT INTO about VALUES (?)", (json.dumps(about),))
                self._add([first])
            self._db.execute(_SINCE_VERSION_2)
            self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            self._db.execute("UPDATE tasks SET is_taken = 0 WHERE is_taken")
        self.session_news: SessionChanges = dict(self._db.execute("SELECT key, value FROM sessions"))
        self.about: dict[str, Any] = json.loads(self._value("SELECT json FROM about"))
        self.pending = self._value("SELECT count(*) FROM tasks")
        self._frontier: bytes | None = self._value(_LOWEST)
        self._rows_written: int = self._value("SELECT coalesce(max(position) + 1, 0) FROM rows")
        return bool(version)

    def _value(self, query: str) -> Any:
        return self._db.execute(query).fetchone()[0]

    def __contains__(self, mark: object) -> bool:
        return self._db.execute("SELECT 1 FROM visits WHERE mark = ?", (mark,)).fetchone() is not None

    def mark(self, mark: str) -> None:
        with self._db:
            self._db.execute("INSERT OR IGNORE INTO visits VALUES (?)", (mark,))

    def take(self, count: int) -> list[Task]:
        query = "SELECT task FROM tasks INDEXED BY waiting WHERE NOT is_taken ORDER BY address LIMIT ?"
        found = self._db.execute(query, (max(count, 0),)).fetchall()
        tasks = self._turns.begin([Task.from_json(task) for (task,) in found])
        self._db.executemany("UPDATE tasks SET is_taken = 1 WHERE address = ?", [(task.address,) for task in tasks])
        return tasks

    def store_sessions(self, changes: SessionChanges) -> None:
        self._session_changes |= changes

    def settle(self, task: Task, outcome: Outcome) -> bool:
        with self._transaction:
            if not self._db.execute("DELETE FROM tasks WHERE address = ?", (task.address,)).rowcount:
                return False
            self._add_rows(task, outcome)
            if outcome.visits:
                self._db.executemany("INSERT OR IGNORE INTO visits VALUES (?)", zip(outcome.visits))
            if outcome.tasks:
                self._add(outcome.tasks)
            for key, value in self._session_changes.items():
                if value is None:
                    self._db.execute("DELETE FROM sessions WHERE key = ?", (key,))
                else:
                    self._db.execute("REPLACE INTO sessions VALUES (?, ?)", (key, value))
        self._session_changes.clear()
        self._turns.end()
        self.pending -= 1
        if task.address == self._frontier:  # No other task's children lie below it.
            self._frontier = self._value(_LOWEST)
        return True

    def frontier(self) -> bytes | None:
        return self._frontier

    def final_rows(self, frontier: bytes | None) -> Iterator[Row]:
        limit, held, pages = _BEYOND_ALL if frontier is None else frontier, self._held, self._held_pages
        while pages and pages[0] < limit:
            heappop(pages)
        while True:
            if self._last_stored > self._read_up_to:
                self._store_held(before=self._last_stored)  # They belong among the stored ones.
                yield from self._stored_rows(limit)
            if not held or held[0][0] >= limit:
                return
            yield heappop(held)[2]

    def _stored_rows(self, limit: bytes) -> Iterator[Row]:
        query = "SELECT * FROM rows WHERE (address, position) > (?, ?) AND address < ? ORDER BY 1, 2 LIMIT ?"
        while batch := self._db.execute(query, (*self._read_up_to, limit, _BATCH)).fetchall():
            decoded = json.loads(f"[{','.join([stored[-1] for stored in batch])}]")  # Far quicker than one by one.
            for (address, position, kind, node, _), data in zip(batch, decoded, strict=True):
                self._read_up_to = (address, position)
                yield Row(address, kind, node, data)

    def close(self) -> None:
        self._db.close()

    def discard(self) -> None:
        """Empties it in one transaction, under the lock, so that the next run begins afresh."""
        drops = "".join(f"DROP TABLE {name};" for name in ("about", "tasks", "rows", "visits", "sessions"))
        self._db.commit()
        self._db.executescript(f"BEGIN; {drops} PRAGMA user_version = 0; COMMIT; VACUUM")

    def _add_rows(self, task: Task, outcome: Outcome) -> None:
        has_room = len(self._held) + len(outcome.rows) <= _MAX_HELD_ROWS and len(self._held_pages) < _MAX_HELD_PAGES
        if self.path or outcome.stored_rows or not has_room:
            self._store_held()
            self._held_pages.clear()
            self._rows_written += self._store(enumerate(chain(outcome.rows, outcome.stored_rows), self._rows_written))
            return
        for position, row in enumerate(outcome.rows, self._rows_written):
            heappush(self._held, (row.address, position, row))
        heappush(self._held_pages, task.address)
        self._rows_written += len(outcome.rows)

    def _store_held(self, before: tuple[bytes, int] = _END) -> None:
        rows = []
        while self._held and self._held[0][:2] < before:
            rows.append(heappop(self._held)[1:])
        if rows:
            self._store(rows)

    def _store(self, rows: Iterable[tuple[int, Row]]) -> int:
        """Writes rows, each with its position, and returns their number."""
        stored = ((row.address, position, int(row.kind), row.node, _encode(row.data)) for position, row in rows)
        count = self._db.executemany("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", stored).rowcount
        if count and not self.path:
            self._last_stored = self._db.execute(_LAST_ROW).fetchone()
        return count

    def _add(self, tasks: list[Task]) -> None:
        self._db.executemany("INSERT INTO tasks VALUES (?, 0, ?)", [(task.address, task.to_json()) for task in tasks])
        self.pending += len(tasks)


def _make_private(path: Path) -> None:
    """Lets only the owner read the journal, as it holds cookies. SQLite gives a new log file the same mode."""
    path.touch(0o600)
    for file in (path, Path(f"{path}-wal")):
        with suppress(FileNotFoundError, PermissionError):  # Some file systems have no modes.
            file.chmod(0o600)
