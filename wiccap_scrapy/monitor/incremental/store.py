"""The last good run's rows, in SQLite, with indexes by which they are found again."""

import json
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import Row, RowKind
from wiccap_scrapy.journal.protocol import LaterFormat

FORMAT_VERSION = 1

# Rows are numbered in the site's order. The other tables name them by a range of those numbers.
SCHEMA = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE nodes (id INTEGER PRIMARY KEY, path TEXT);
CREATE TABLE rows (number INTEGER PRIMARY KEY, address BLOB, kind INTEGER, node INTEGER, data TEXT);
CREATE TABLE records (first INTEGER PRIMARY KEY, id TEXT, own TEXT);
CREATE TABLE links (
    first INTEGER PRIMARY KEY, last INTEGER, extent INTEGER, read_at REAL, record INTEGER, exact, loose
);
CREATE TABLE lists (number INTEGER PRIMARY KEY, id TEXT, terms, context, is_whole, is_doubted, length, records);
CREATE TABLE members (
    first INTEGER PRIMARY KEY, last INTEGER, extent INTEGER, read_at REAL, list INTEGER, place INTEGER, page INTEGER,
    id TEXT, records INTEGER, id_sum INTEGER
);
"""
INDEXES = """
CREATE INDEX records_by_id ON records (id);
CREATE INDEX links_by_record ON links (record, exact);
CREATE INDEX loose_links_by_record ON links (record, loose);
CREATE INDEX lists_by_id ON lists (id);
CREATE INDEX members_by_place ON members (list, place);
CREATE INDEX members_by_id ON members (list, id);
"""
_MAX_COPIES = 20  # Of one Key. Past that, its Records are read afresh.
_COUNTED = (RowKind.SHARE, RowKind.KEPT_COUNTS)


class Span(NamedTuple):
    """The stored rows behind a link, or of a list's Record."""

    first: int
    last: int
    extent: int  # The length of the address that they share.
    read_at: float  # When the oldest of them was read. It is 0 if one is an error, or in doubt.


class StoredList(NamedTuple):
    number: int
    terms: str
    context: str
    is_whole: bool
    is_doubted: bool  # It was not newest first.
    length: int
    records: int  # Those of its members that have an id.


class Member(NamedTuple):
    """A Record of a stored list. The last two count the members that have an id, up to this one."""

    span: Span
    place: int
    page: int
    id: str | None
    records: int
    id_sum: int


class Store:
    """Reads a file that is never changed, only replaced. If there is none, it is empty."""

    def __init__(self, path: Path, plan: Plan) -> None:
        """Raises LaterFormat, OSError or sqlite3.Error."""
        self.is_empty = not path.exists()
        name = ":memory:" if self.is_empty else f"{path.resolve().as_uri()}?immutable=1"
        self._db = sqlite3.connect(name, uri=True)
        try:
            if self.is_empty:
                self._db.executescript(SCHEMA)
            if (version := self._one("PRAGMA user_version")) > FORMAT_VERSION:
                raise LaterFormat(version)
            if self._one("PRAGMA quick_check(1)") != "ok":
                raise sqlite3.DatabaseError("database disk image is malformed")
            ids = {node.path: node.id for node in plan.nodes}
            self._ids = {old: ids[path] for old, path in self._db.execute("SELECT * FROM nodes") if path in ids}
        except BaseException:
            self.close()
            raise
        self.last_place_before = lru_cache(self._last_place_before)

    def copies(self, record_id: str) -> dict[int, dict[str, str]]:
        """Returns the own Items of each Record with this id, by the Record's number."""
        found = self._db.execute("SELECT first, own FROM records WHERE id = ? LIMIT ?", (record_id, _MAX_COPIES))
        return {number: json.loads(own) for number, own in found}

    def link(self, record: int, digest: str, is_loose: bool) -> Span | None:
        column = "loose" if is_loose else "exact"
        query = f"SELECT first, last, extent, read_at FROM links WHERE record = ? AND {column} = ?"
        found = self._db.execute(query, (record, digest)).fetchone()
        return Span(*found) if found else None

    def find_list(self, list_id: str) -> StoredList | None:
        """Returns None if there is none, or if several can't be told apart."""
        query = "SELECT number, terms, context, is_whole, is_doubted, length, records FROM lists WHERE id = ? LIMIT 2"
        found = self._db.execute(query, (list_id,)).fetchall()
        return StoredList(*found[0]) if len(found) == 1 else None

    def places(self, stored: StoredList, record_id: str) -> list[int]:
        query = "SELECT place FROM members WHERE list = ? AND id = ?"
        return sorted(place for (place,) in self._db.execute(query, (stored.number, record_id)))

    def members(self, stored: StoredList, first_place: int, last_place: int) -> Iterator[Member]:
        query = "SELECT * FROM members WHERE list = ? AND place BETWEEN ? AND ? ORDER BY place"
        for entry in self._db.execute(query, (stored.number, first_place, last_place)):
            yield Member(Span(*entry[:4]), *entry[5:])

    def rows(self, span: Span, base: bytes) -> Iterator[Row]:
        """Yields a span's rows as they are at another address, and in today's rule."""
        query = "SELECT address, kind, node, data FROM rows WHERE number BETWEEN ? AND ?"
        for address, kind, node, text in self._db.execute(query, (span.first, span.last)):
            data = json.loads(text)
            if kind in _COUNTED:
                url, matches, misses, has_failed, slots = data
                data = [url, self._renumbered(matches), self._renumbered(misses), has_failed, self._renumbered(slots)]
            if node in self._ids:  # A page's warning may be of a node that shared the page, and is gone.
                yield Row(base + address[span.extent :], kind, self._ids[node], data)

    def close(self) -> None:
        self._db.close()

    def _last_place_before(self, stored: StoredList, moment: float) -> int:
        """Returns the place of the last member that was read by this moment, or 0."""
        query = "SELECT coalesce(max(place), 0) FROM members WHERE list = ? AND read_at <= ?"
        return int(self._one(query, stored.number, moment))

    def _renumbered(self, entries: list[list[Any]]) -> list[list[Any]]:
        return [[self._ids[node], *rest] for node, *rest in entries]

    def _one(self, query: str, *parameters: object) -> Any:
        return self._db.execute(query, parameters).fetchone()[0]
