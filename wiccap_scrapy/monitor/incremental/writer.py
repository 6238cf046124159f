"""Writes a new store from a run's rows, which come in the site's order."""

import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import PART_BYTES, Row, RowKind
from wiccap_scrapy.monitor.incremental.notes import LinkNote, PageNote, RecordNote, with_id
from wiccap_scrapy.monitor.incremental.store import INDEXES, SCHEMA
from wiccap_scrapy.problems import CUTS_LIST_SHORT, DOUBTS_OF_LIST, Code

_DOUBTS = CUTS_LIST_SHORT | DOUBTS_OF_LIST
_encode = json.JSONEncoder(check_circular=False).encode


@dataclass
class _List:
    base: bytes
    number: int
    region: int
    note: PageNote  # That of its first page.
    stays_doubted: bool = True
    is_out_of_order: bool = False
    is_whole: bool = True
    pages: int = 0
    length: int = 0
    records: int = 0
    id_sum: int = 0


@dataclass
class _Record:
    base: bytes
    first: int
    id: str | None
    read_at: float
    member_of: _List | None


@dataclass
class _Link:
    base: bytes
    first: int
    note: LinkNote
    read_at: float
    record: int


class StoreWriter:
    """Its methods raise sqlite3.Error. The file is a draft, so it needs no rollback journal."""

    def __init__(self, draft: Path, plan: Plan) -> None:
        self._plan = plan
        self._db = sqlite3.connect(draft)
        self._db.executescript(f"PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; {SCHEMA}")
        self._db.executemany("INSERT INTO nodes VALUES (?, ?)", [(node.id, node.path) for node in plan.nodes])
        self._open: list[_List | _Record | _Link] = []
        self._spans = 0  # How many of those may be given again, and so need their rows.
        self._number = 0

    def add(self, row: Row) -> None:
        while self._open and not row.address.startswith(self._open[-1].base):
            self._close()
        self._number += 1
        if row.kind == RowKind.RECORD_NOTE:
            self._begin_record(row, RecordNote(*row.data))
        elif row.kind == RowKind.LINK_NOTE:
            self._begin_link(row, LinkNote(*row.data))
        elif row.kind == RowKind.PAGE_NOTE:
            self._begin_page(row, PageNote(*row.data))
        elif row.kind != RowKind.OPEN:
            self._judge(row)
        if self._spans and row.kind != RowKind.COUNTS:
            # A slot's share of its page's counts stands in for those, as the page may have served others too.
            kind = RowKind.KEPT_COUNTS if row.kind == RowKind.SHARE and row.data[4] else row.kind
            self._insert("rows", self._number, row.address, int(kind), row.node, _encode(row.data))

    def finish(self) -> None:
        while self._open:
            self._close()
        self._db.executescript(INDEXES)
        self._db.close()

    def close(self) -> None:
        self._db.close()

    def _begin_record(self, row: Row, note: RecordNote) -> None:
        around = self._open[-1] if self._open else None
        is_member = isinstance(around, _List) and len(row.address) == len(around.base) + 3 * PART_BYTES
        member_of = around if is_member and self._plan.nodes[row.node].repeats and isinstance(around, _List) else None
        self._open.append(_Record(row.address, self._number, note.id, note.read_at, member_of))
        if member_of:
            self._spans += 1
        if note.id:
            self._insert("records", self._number, note.id, _encode(note.own))

    def _begin_link(self, row: Row, note: LinkNote) -> None:
        record = next((each.first for each in reversed(self._open) if isinstance(each, _Record)), 0)
        self._open.append(_Link(row.address[: note.extent], self._number + 1, note, note.read_at, record))
        self._spans += 1
        self._age(note.read_at)

    def _begin_page(self, row: Row, note: PageNote) -> None:
        base, page = row.address[:-PART_BYTES], int.from_bytes(row.address[-PART_BYTES:])
        listed = self._open[-1] if self._open else None
        if not (isinstance(listed, _List) and listed.base == base):
            listed = _List(base, self._number, row.node, note)
            self._open.append(listed)
        listed.pages += 1
        listed.is_whole &= page == listed.pages
        listed.stays_doubted &= note.stays_doubted

    def _judge(self, row: Row) -> None:
        """Sees to it that whatever holds an error or a doubt is read again."""
        code = row.code if row.kind == RowKind.WARNING else None
        is_blank = row.kind == RowKind.SHARE and row.data[3]
        is_unsound = is_blank or code in _DOUBTS or row.kind in (RowKind.ERROR, RowKind.UNKNOWN)
        if is_unsound:
            self._age(0)
        for listed in self._open:
            if isinstance(listed, _List) and listed.region == row.node:
                listed.is_out_of_order |= code is Code.ORDER_NOT_KEPT
                listed.is_whole &= not (is_unsound or row.kind in (RowKind.CUT_SHORT, RowKind.SKIPPED))

    def _age(self, read_at: float) -> None:
        for each in self._open:
            if not isinstance(each, _List):
                each.read_at = min(each.read_at, read_at)

    def _close(self) -> None:
        done = self._open.pop()
        if isinstance(done, _List):
            terms = done.note[:3]
            is_doubted = done.is_out_of_order or done.stays_doubted
            self._insert("lists", done.number, *terms, done.is_whole, is_doubted, done.length, done.records)
            return
        span = (done.first, self._number, len(done.base), done.read_at)
        if isinstance(done, _Link):
            self._spans -= 1
            self._insert("links", *span, done.record, done.note.exact, done.note.loose)
        elif listed := done.member_of:
            self._spans -= 1
            listed.length += 1
            if done.id:
                listed.records += 1
                listed.id_sum = with_id(listed.id_sum, done.id)
            place = (listed.number, listed.length, listed.pages)
            self._insert("members", *span, *place, done.id, listed.records, listed.id_sum)

    def _insert(self, table: str, *values: object) -> None:
        self._db.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values)
