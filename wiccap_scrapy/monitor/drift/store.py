"""The file that holds a rule's profiles and sample pages."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

FORMAT_VERSION = 2

Shelf: TypeAlias = Literal["normal", "failed", "unfinished"]

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class BadState(ValueError):
    """The file is damaged, or from a later release."""


class PackedPage(NamedTuple):
    about: dict[str, Any]
    source: bytes


def store_path(state_folder: Path) -> Path:
    return state_folder / "drift" / "profile.sqlite"


class Store:
    """Each shelf holds one run: the last good one, the last that departed from it, and one that was stopped."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def about(self, shelf: Shelf) -> dict[str, Any]:
        row = self._db.execute("SELECT about FROM runs WHERE shelf = ?", (shelf,)).fetchone()
        return json.loads(row[0]) if row else {}

    def pages(self, shelf: Shelf) -> list[PackedPage]:
        rows = self._db.execute("SELECT about, source FROM pages WHERE shelf = ? ORDER BY rowid", (shelf,))
        return [PackedPage(json.loads(about), source) for about, source in rows]

    def put(self, shelf: Shelf, about: dict[str, Any], pages: Iterable[PackedPage]) -> None:
        rows = [(shelf, json.dumps(page.about), page.source) for page in pages]
        self.clear(shelf)
        self._db.execute("INSERT INTO runs VALUES (?, ?)", (shelf, json.dumps(about)))
        self._db.executemany("INSERT INTO pages VALUES (?, ?, ?)", rows)

    def clear(self, shelf: Shelf) -> None:
        for table in ("runs", "pages"):
            self._db.execute(f"DELETE FROM {table} WHERE shelf = ?", (shelf,))


@contextmanager
def opened(state_folder: Path, to_write: bool = False) -> Iterator[Store]:
    """Opens the store for one transaction. Reading creates nothing. Raises BadState, or OSError for a bad disk."""
    path = store_path(state_folder)
    if to_write:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # Pages may come from behind a login.
        path.touch(mode=0o600)
    is_there = to_write or (path.is_file() and path.stat().st_size > 0)
    try:
        with closing(sqlite3.connect(path if is_there else ":memory:", timeout=30, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE" if to_write else "BEGIN")
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise BadState(f"{path} is from a later release of wiccap-scrapy. Upgrade, or delete it.")
            if not version:
                db.execute("CREATE TABLE runs (shelf TEXT PRIMARY KEY, about TEXT)")
                db.execute("CREATE TABLE pages (shelf TEXT, about TEXT, source BLOB)")
            if to_write:  # The runs that version 1 stored are read as they are.
                db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield Store(db)
            db.execute("COMMIT")
    except json.JSONDecodeError as error:
        raise damaged(state_folder, error) from None
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) in _DAMAGE:
            raise damaged(state_folder, error) from None
        raise OSError(str(error)) from None


def damaged(state_folder: Path, error: Exception) -> BadState:
    return BadState(
        f"{store_path(state_folder)} is damaged ({error}). Restore it, or delete it to take the next run as normal."
    )
