"""A journal in SQLite, so that neither waiting tasks nor rows take memory."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import suppress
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
_BATCH = 500
_LOWEST = "SELECT min(address) FROM tasks"
_encode = json.JSONEncoder(check_circular=False).encode


class Journal:
    def __init__(self, first: Task, path: Path | None = None, about: Mapping[str, Any] | None = None) -> None:
        """Starts a journal, or resumes the one at `path`, which keeps the `about` that it began with."""
        self.path = path
        self._read_up_to: tuple[bytes, int] = (b"", -1)
        self.pending = 0
        self.keeps_sessions = path is not None
        self._session_changes: SessionChanges = {}
        self._turns = Turns()
        if path:
            _make_private(path)
        # With no name, SQLite spills to a file of its own, which is gone when the process is.
        self._db = sqlite3.connect(path or "", timeout=0)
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
        with self._db:
            if not self._db.execute("DELETE FROM tasks WHERE address = ?", (task.address,)).rowcount:
                return False
            rows = (
                (row.address, position, int(row.kind), row.node, _encode(row.data))
                for position, row in enumerate(chain(outcome.rows, outcome.stored_rows), self._rows_written)
            )
            written = self._db.executemany("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", rows).rowcount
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
        self._rows_written += written
        self.pending -= 1
        if task.address == self._frontier:  # No other task's children lie below it.
            self._frontier = self._value(_LOWEST)
        return True

    def frontier(self) -> bytes | None:
        return self._frontier

    def final_rows(self, frontier: bytes | None) -> Iterator[Row]:
        query = "SELECT * FROM rows WHERE (address, position) > (?, ?) AND address < ? ORDER BY 1, 2 LIMIT ?"
        limit = _BEYOND_ALL if frontier is None else frontier
        while batch := self._db.execute(query, (*self._read_up_to, limit, _BATCH)).fetchall():
            decoded = json.loads(f"[{','.join([stored[-1] for stored in batch])}]")  # Far quicker than one by one.
            for (address, position, kind, node, _), data in zip(batch, decoded, strict=True):
                self._read_up_to = (address, position)
                yield Row(address, kind, node, data)
            if len(batch) < _BATCH:
                return

    def close(self) -> None:
        self._db.close()

    def discard(self) -> None:
        """Empties it in one transaction, under the lock, so that the next run begins afresh."""
        drops = "".join(f"DROP TABLE {name};" for name in ("about", "tasks", "rows", "visits", "sessions"))
        self._db.commit()
        self._db.executescript(f"BEGIN; {drops} PRAGMA user_version = 0; COMMIT; VACUUM")

    def _add(self, tasks: list[Task]) -> None:
        self._db.executemany("INSERT INTO tasks VALUES (?, 0, ?)", [(task.address, task.to_json()) for task in tasks])
        self.pending += len(tasks)


def _make_private(path: Path) -> None:
    """Lets only the owner read the journal, as it holds cookies. SQLite gives a new log file the same mode."""
    path.touch(0o600)
    for file in (path, Path(f"{path}-wal")):
        with suppress(FileNotFoundError, PermissionError):  # Some file systems have no modes.
            file.chmod(0o600)
