"""The entries and gaps of one tree, in temporary tables."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.monitor.changes.entries import Entry, combine
from wiccap_scrapy.monitor.changes.identity import KEY, STEP
from wiccap_scrapy.phrases import counted


class Sighting:
    def __init__(self, db: sqlite3.Connection, table: str) -> None:
        self._db = db
        self.table = table
        self._duplicates: Counter[NodePlan] = Counter()
        self._examples: dict[NodePlan, str] = {}
        self._nameless: Counter[tuple[NodePlan, bool]] = Counter()
        db.execute(f"CREATE TEMP TABLE {table} (id TEXT UNIQUE, entry BLOB)")  # The rowid keeps the site's order.
        db.execute(f"CREATE TEMP TABLE {table}_gaps (place TEXT PRIMARY KEY) WITHOUT ROWID")

    def add(self, node: NodePlan, record_id: str, entry: Entry) -> bool:
        """Stores an entry, and returns whether its id is new."""
        if self._db.execute(f"INSERT OR IGNORE INTO {self.table} VALUES (?, ?)", (record_id, entry.packed())).rowcount:
            return True
        first = self._db.execute(f"SELECT entry FROM {self.table} WHERE id = ?", (record_id,)).fetchone()[0]
        both = combine(node, Entry.unpack(first), entry)
        self._db.execute(f"UPDATE {self.table} SET entry = ? WHERE id = ?", (both.packed(), record_id))
        self._duplicates[node] += 1
        self._examples.setdefault(node, json.dumps(entry.keys[-1], ensure_ascii=False)[:200])
        return False

    def add_gap(self, place: str) -> None:
        self._db.execute(f"INSERT OR IGNORE INTO {self.table}_gaps VALUES (?)", (place,))

    def add_nameless(self, node: NodePlan, has_failed: bool) -> None:
        self._nameless[node, has_failed] += 1

    def may_have_missed(self, record_id: str) -> bool:
        """Whether there is a gap between the last Record on its way that was seen, and the first that wasn't."""
        place, is_hidden = "", False
        for step in record_id.split(STEP)[1:]:
            place += STEP + step
            if not step.startswith(KEY):
                is_hidden = is_hidden or self._has(f"{self.table}_gaps WHERE place", place)
            elif self._has(f"{self.table} WHERE id", place):
                is_hidden = False
            else:
                break
        return is_hidden

    def may_have_another(self, record_id: str) -> bool:
        """Whether a second Record with this id could lie in a gap."""
        places = accumulate(STEP + step for step in record_id.split(STEP)[1:])
        return any(self._has(f"{self.table}_gaps WHERE place", place) for place in places)

    def _has(self, where: str, value: str) -> bool:
        return self._db.execute(f"SELECT 1 FROM {where} = ?", (value,)).fetchone() is not None

    def warnings(self) -> Iterator[tuple[NodePlan, str]]:
        for node, count in self._duplicates.items():
            yield (
                node,
                f"has {counted(count, 'duplicate key')}, first {self._examples[node]}. Fields in which the "
                "copies differ are not compared. Add an Item to the Key, or give the Record around it a Key.",
            )
        for (node, has_failed), count in self._nameless.items():
            cause = "a Key that an error hides" if has_failed else "a null Key"
            fix = "" if has_failed else " Narrow the locator, choose another Key, or give its Item a Default."
            yield (
                node,
                f"has {counted(count, 'Record')} with {cause}. Such a Record is not compared, "
                f"and nothing in its list counts as removed.{fix}",
            )
