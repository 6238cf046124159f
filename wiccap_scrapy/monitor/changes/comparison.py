"""Compares a tree with what was known before it, and gives the lines of a change feed."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.monitor.changes.coverage import Coverage
from wiccap_scrapy.monitor.changes.entries import Entry, advance, dotted, nested
from wiccap_scrapy.monitor.changes.identity import is_keyed, nodes_on, untracked
from wiccap_scrapy.monitor.changes.reading import TreeReader
from wiccap_scrapy.monitor.changes.sighting import Sighting
from wiccap_scrapy.problems import Code, Problem

KINDS = ("added", "changed", "removed")

Line = dict[str, Any]


class Comparison:
    """Compares a tree with the table `records` or an older tree, and notes what changed in the table `updates`."""

    def __init__(self, db: sqlite3.Connection, whole: Plan) -> None:
        self._db = db
        self._plan = whole
        self.counts = dict.fromkeys(KINDS, 0)
        self._unseen: Counter[NodePlan] = Counter()
        self._unsure: Counter[NodePlan] = Counter()
        self._forgotten = 0
        self._old: Sighting | None = None
        self._new = Sighting(db, "seen")
        db.execute("CREATE TEMP TABLE updates (id TEXT, entry BLOB)")

    def read_old(self, content: Any, coverage: Coverage) -> None:
        self._old = Sighting(self._db, "records")
        TreeReader(self._plan, coverage, self._old).read(content)

    def read_new(self, content: Any, coverage: Coverage) -> None:
        TreeReader(self._plan, coverage, self._new).read(content)

    def lines(self) -> Iterator[Line]:
        """Additions and changes in the site's order, then removals."""
        yield from self._present()
        yield from self._absent()

    def _present(self) -> Iterator[Line]:
        query = """SELECT id, records.entry, seen.entry FROM seen LEFT JOIN records USING (id)
            WHERE records.entry IS NOT seen.entry ORDER BY seen.rowid"""
        for record_id, before, after in self._db.execute(query):
            nodes, entry = nodes_on(self._plan.root, record_id), Entry.unpack(after)
            assert nodes
            if before is not None:
                old = Entry.unpack(before)
                if old.is_duplicate and not entry.is_duplicate and self._new.may_have_another(record_id):
                    continue  # Which of the copies is this?
                entry, fields = advance(nodes[-1], old, entry, self._old is not None)
                after = entry.packed()
                if fields:
                    yield self._line("changed", nodes, entry, fields=fields)
            elif self._old and self._old.may_have_missed(record_id):
                self._unsure[nodes[-1]] += 1
            elif entry.keys or len(entry.unknown) < len(entry.values):
                yield self._line("added", nodes, entry)
            else:
                continue  # A Section of which nothing is known yet.
            self._update(record_id, after)

    def _absent(self) -> Iterator[Line]:
        query = "SELECT id, entry FROM records WHERE id NOT IN (SELECT id FROM seen) ORDER BY id"
        for record_id, before in self._db.execute(query):
            nodes = nodes_on(self._plan.root, record_id)
            if nodes is None or not (is_keyed(nodes[-1]) or any(child.is_item for child in nodes[-1].children)):
                self._forgotten += 1
            elif self._new.may_have_missed(record_id):
                self._unseen[nodes[-1]] += 1
                continue
            else:
                yield self._line("removed", nodes, Entry.unpack(before))
            self._update(record_id, None)

    def _update(self, record_id: str, packed: bytes | None) -> None:
        self._db.execute("INSERT INTO updates VALUES (?, ?)", (record_id, packed))

    def _line(self, kind: str, nodes: list[NodePlan], entry: Entry, **more: Any) -> Line:
        self.counts[kind] += 1
        paths = ["/".join(node.name for node in nodes[: end + 1]) for end, node in enumerate(nodes) if is_keyed(node)]
        parents = [{"path": path, "key": key} for path, key in zip(paths, entry.keys, strict=True)]
        key = parents.pop()["key"] if is_keyed(nodes[-1]) else {}
        line = {"change": kind, "path": "/".join(node.name for node in nodes), "key": key, "parents": parents}
        unknown = {"unknown": [dotted(field, entry.values) for field in entry.unknown]} if entry.unknown else {}
        return {**line, **more, "record": nested(entry.values), **unknown}

    def summary(self) -> str:
        return ", ".join(f"{count:,} {kind}" for kind, count in self.counts.items())

    def warnings(self) -> list[Problem]:
        notes = [
            (node, "has no Key, so changes to its own Items are not found.") for node in untracked(self._plan.root)
        ]
        notes += [(node, f"in the old tree {note}") for node, note in (self._old.warnings() if self._old else ())]
        notes += self._new.warnings()
        for node, count in self._unseen.items():
            notes.append((node, f"was not read in full, so {count:,} not seen this time did not count as removed."))
        for node, count in self._unsure.items():
            notes.append((node, f"is incomplete in the old tree, so {count:,} missing there did not count as added."))
        warnings = [self._plan.problem(Code.NOT_COMPARED, node, None, note) for node, note in notes]
        if self._forgotten:
            message = f"The rule no longer has the node or the Key of {self._forgotten:,} stored Records."
            warnings.append(Problem(Code.NOT_COMPARED, f"{message} They are dropped."))
        return warnings
