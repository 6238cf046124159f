"""Checks a list as a whole: against the site's own count, and for rows that came twice."""

import json
import re
import sqlite3
from collections.abc import Iterator, Mapping
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.work import PART_BYTES, Row, RowKind
from wiccap_scrapy.patterns import lazy_pattern
from wiccap_scrapy.phrases import clipped, counted
from wiccap_scrapy.problems import Code

KEYS_IN_MEMORY = 50_000

_COUNT = r"\d{1,3}(?:,\d\d)*(?:[,.'’\s]\d{3})+(?!\d)|\d{1,15}"
_RANGE = lazy_pattern(rf"(?:{_COUNT})\s*(?:[-–—]|to|bis|à|a)\s*(?:{_COUNT})")
_OUT_OF = lazy_pattern(rf"\d\D{{0,20}}?(?:\b(?:of|von|de|sur|di|van|av|из)\b|/)\D{{0,12}}({_COUNT})", re.IGNORECASE)
_SHIFTED = (
    "so rows were probably missed, as when the site's order shifts between pages. Sort the list by something fixed."
)


class ListCheck:
    """Follows one Region through its pages."""

    def __init__(self, node: NodePlan, url: str) -> None:
        self.node = node
        self.url = url
        self.records = 0
        self.empty_records = 0
        self.is_left_on_purpose = False
        self.held: list[Row] = []  # What was said of its end, which a Total may yet settle.
        self._repeats: dict[int, _Repeats] = {}
        self._warnings: list[Row] = []
        self._search = b""

    def open_page(self, address: bytes, url: str) -> None:
        if (search := address[:-PART_BYTES]) != self._search:  # A form with Each gives many lists, which may overlap.
            self._search = search
            self._end_search()
        self.url = url
        for repeats in self._repeats.values():
            repeats.turn_page()

    def add(self, record: NodePlan, key: list[Any] | None, own_items: Mapping[str, Any]) -> None:
        self.records += 1
        if self.node.next_link:
            if record.id not in self._repeats:
                self._repeats[record.id] = _Repeats(record)
            self._repeats[record.id].add(key, own_items, self.url)

    def conclude(self, stated: Any, is_optional: bool) -> Iterator[Row]:
        """Yields the list's errors and warnings. `stated` is the value of the Item that Total names."""
        self._end_search()
        yield from self._warnings
        total = read_count(stated)
        is_checked = self.node.node.total and not (self.is_left_on_purpose or self.node.loads_only_some)
        is_checked = is_checked and any(child.node.repetitive for child in self.node.children)  # `select` may drop it.
        if is_checked and total in (self.records, self.records + self.empty_records):
            return
        yield from self.held
        if not is_checked:
            return
        if total is not None:
            message = (
                f"The list has {self.records:,} of {total:,} Records, by the site's count in {self.node.node.total}."
            )
            yield self._row(RowKind.ERROR, Code.TOTAL_DIFFERS, message)
        elif self.records and stated is not None:
            message = f'Total can\'t tell the count in "{clipped(str(stated), 100)}". Pick it with Regex.'
            yield self._row(RowKind.ERROR, Code.UNREADABLE_VALUE, message)
        elif self.records and not is_optional:
            message = f"{self.node.node.total} has no value here, so the list was not checked against it."
            yield self._row(RowKind.WARNING, Code.TOTAL_NOT_CHECKED, message)

    def _end_search(self) -> None:
        for repeats in self._repeats.values():
            self._warnings = self._warnings or list(repeats.conclude(self.node))
            repeats.close()
        self._repeats = {}

    def _row(self, kind: RowKind, code: Code, message: str) -> Row:
        return Row(b"", kind, self.node.id, [self.url, message, code])


def read_count(stated: Any) -> int | None:
    """Returns the count in a value such as 9, "1,204 results" or "1-20 of 1.204", or None if it has no clear one."""
    if isinstance(stated, int | float):
        return None if isinstance(stated, bool) else int(stated)
    if not isinstance(stated, str) or re.search(r"\d\s?[kKM]\b|\d[.,]\d\d?\b(?!,)", stated):
        return None
    text = stated[:500]
    counts = _OUT_OF.findall(text) or re.findall(_COUNT, _RANGE.sub("", text))
    return int(re.sub(r"\D", "", counts[0])) if len(counts) == 1 else None


class _Repeats:
    """Finds the Records of one list that an earlier page had: by Key or, with none, as whole rows at its border."""

    def __init__(self, record: NodePlan) -> None:
        self._record = record
        self._earlier = _SpillingSet()
        self._pages = 0
        self._keys: dict[str, str] = {}  # This page's, each with the page's URL.
        self._pinned: set[str] = set()  # Those on every page so far.
        self._count = 0
        self._examples: dict[str, str] = {}
        self._rows: list[Mapping[str, Any]] = []
        self._rows_before: list[Mapping[str, Any]] = []
        self._url = ""

    def add(self, key: list[Any] | None, own_items: Mapping[str, Any], url: str) -> None:
        self._url = url
        if key is None:
            self._rows.append(own_items)
        elif None not in key:
            self._keys[repr(key)] = url

    def turn_page(self) -> None:
        if self._keys:
            self._pinned = self._pinned & self._keys.keys() if self._pages else set(self._keys)
            self._pages += 1
            for key in self._earlier.add_all(self._keys):
                self._note(key)
        elif self._rows:
            for row in _overlap(self._rows_before, self._rows):
                self._note(json.dumps(row, ensure_ascii=False))
            self._rows_before = self._rows
        self._keys, self._rows = {}, []

    def conclude(self, region: NodePlan) -> Iterator[Row]:
        self.turn_page()
        pinned = self._pinned if self._pages > 2 else set()  # A row that heads every page displaces none.
        count = self._count - len(pinned) * (self._pages - 1)
        for example, url in self._examples.items():
            if example not in pinned:
                key = ", ".join(self._record.node.key)
                what = f"the Key ({key}) of one on an earlier page" if key else "the end of the page before"
                verb = "repeats" if count == 1 else "repeat"
                message = f"{counted(count, 'Record')} {verb} {what}, first {clipped(example, 200)}, {_SHIFTED}"
                yield Row(b"", RowKind.WARNING, region.id, [url, message, Code.ROWS_REPEATED])
                return

    def close(self) -> None:
        self._earlier.close()

    def _note(self, example: str) -> None:
        self._count += 1
        if len(self._examples) <= len(self._pinned):  # Enough for one that is not pinned.
            self._examples.setdefault(example, self._url)


def _overlap(before: list[Mapping[str, Any]], after: list[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Returns the rows that end one page and begin the next, unless like rows are usual in this list."""
    if not after[0] or after[0] not in before:
        return []
    shared = before[before.index(after[0]) :]
    if after[: len(shared)] != shared or len(before) < 3:
        return []
    others = before + after[len(shared) :]
    return shared if len(set(map(repr, others))) == len(others) else []


class _SpillingSet:
    """A set of texts' hashes that moves to a temporary file once it is large."""

    def __init__(self) -> None:
        self._recent: set[int] = set()
        self._db: sqlite3.Connection | None = None

    def add_all(self, texts: Mapping[str, Any]) -> list[str]:
        """Adds the texts, and returns those that it had already."""
        known = [text for text in texts if hash(text) in self._recent or (self._db and self._is_stored(text))]
        self._recent.update(map(hash, texts))
        if len(self._recent) > KEYS_IN_MEMORY:
            self._db = self._db or sqlite3.connect("")
            self._db.execute("CREATE TABLE IF NOT EXISTS hashes (hash INTEGER PRIMARY KEY)")
            self._db.executemany("INSERT OR IGNORE INTO hashes VALUES (?)", zip(sorted(self._recent)))
            self._recent.clear()
        return known

    def _is_stored(self, text: str) -> bool:
        assert self._db
        return self._db.execute("SELECT 1 FROM hashes WHERE hash = ?", (hash(text),)).fetchone() is not None

    def close(self) -> None:
        if self._db:
            self._db.close()
