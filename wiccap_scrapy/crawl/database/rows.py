"""Turns a finished tree into rows, each with the id by which a later run finds it again."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from secrets import token_hex
from typing import Any, NamedTuple

from wiccap_scrapy.crawl.database.layout import Parts, TableLayout
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.work import digest
from wiccap_scrapy.monitor.changes.identity import is_keyed, key_step
from wiccap_scrapy.output.spool import roots_in


class TableRow(NamedTuple):
    node: NodePlan
    id: str
    list_id: str | None  # A row that no Key identifies is replaced together with the others of its list.
    parent: "TableRow | None"
    depth: int
    position: int
    parts: Parts


class ReplacedList(NamedTuple):
    """Comes before the rows that take the place of this list's old ones."""

    node: NodePlan
    id: str


@dataclass
class _Owner:
    """The nearest Record that a Key identifies, or else the whole crawl."""

    id: str  # The Keys inside it are unique within this.
    list_scope: str
    spared: set[NodePlan] = field(default_factory=set)  # Lists that could not be read, and so keep their old rows.
    counts: Counter[NodePlan] = field(default_factory=Counter)

    def list_id(self, node: NodePlan) -> str:
        return digest([self.list_scope, node.path])


def objects_in(layout: TableLayout, content: Any) -> Iterator[tuple[NodePlan, Parts]]:
    """Yields what each row will hold."""

    def below(node: NodePlan, values: Any) -> Iterator[tuple[NodePlan, Parts]]:
        for value in values:
            yield node, (parts := layout.divide(node, value))
            for child, members in parts.lists:
                yield from below(child, members)

    return below(layout.root, roots_in(content))


def has_failed(node: NodePlan, parts: Parts) -> bool:
    """Whether one of an object's errors is about this node, or one around it."""
    return any(f"{node.path}/".startswith(f"{error.get('node')}/") for error in parts.errors)


class RowMaker:
    """`scope` stands for the crawl's Params and start. Outermost rows with no Key replace only those of their scope."""

    def __init__(self, layout: TableLayout, scope: str) -> None:
        self._layout, self._scope = layout, scope
        self._keyed = {node for node in layout.names if is_keyed(node)}
        self.null_keys: Counter[NodePlan] = Counter()
        self.repeated_keys: Counter[NodePlan] = Counter()

    def rows(self, content: Any) -> Iterator[TableRow | ReplacedList]:
        """Yields the rows in the site's order, each before those in it."""
        layout, root, top = self._layout, self._layout.root, _Owner("", self._scope)
        with closing(sqlite3.connect("")) as self._seen:  # A temporary file.
            self._seen.execute("CREATE TABLE seen (id TEXT PRIMARY KEY, content TEXT) WITHOUT ROWID")
            if root.has_many_starts:
                yield from self._replaced([root, *layout.below[root]], top, Parts())
            for position, value in enumerate(roots_in(content)):
                parts, row = layout.divide(root, value), None
                if not root.has_many_starts:
                    yield from self._replaced(layout.below[root], top, parts)
                if root in layout.names:
                    list_id = top.list_id(root)
                    yield (row := TableRow(root, digest([list_id, position]), list_id, None, 0, position, parts))
                yield from self._inside(parts, row, top)

    def _inside(self, parts: Parts, parent: TableRow | None, owner: _Owner) -> Iterator[TableRow | ReplacedList]:
        for node, members in parts.lists:
            if not node.repeats and has_failed(node, parts) and self._is_blank(node, members[0]):
                continue  # Its page was not read, and the error is that of the object around it.
            for position, value in enumerate(members):
                yield from self._record(node, value, position, parent, owner)

    def _is_blank(self, node: NodePlan, value: Any) -> bool:
        parts = self._layout.divide(node, value)
        return not parts.errors and all(each is None for each in parts.fields.values())

    def _record(
        self, node: NodePlan, value: Any, position: int, parent: TableRow | None, owner: _Owner
    ) -> Iterator[TableRow | ReplacedList]:
        parts, list_id = self._layout.divide(node, value), None
        row_id = self._id_by_key(node, parts, owner)
        if row_id and (first := self._first_with(row_id, content := _content_digest(value, parent))):
            if first == content:
                return
            self.repeated_keys[node] += 1
            row_id = None
        if row_id:
            owner = _Owner(row_id, row_id)
            yield from self._replaced(self._layout.below[node], owner, parts)
        else:
            list_id = owner.list_id(node)
            if node in owner.spared:
                owner.spared.remove(node)
                yield ReplacedList(node, list_id)
            owner.counts[node] += 1
            row_id = digest([list_id, owner.counts[node]])
        row = TableRow(node, row_id, list_id, parent, parent.depth + 1 if parent else 0, position, parts)
        yield row
        yield from self._inside(parts, row, owner)

    def _replaced(self, nodes: list[NodePlan], owner: _Owner, parts: Parts) -> Iterator[ReplacedList]:
        for node in nodes:
            if has_failed(node, parts):
                owner.spared.add(node)
            elif node in self._layout.names:
                yield ReplacedList(node, owner.list_id(node))

    def _id_by_key(self, node: NodePlan, parts: Parts, owner: _Owner) -> str | None:
        if node not in self._keyed:
            return None
        key = {name: parts.fields.get(name) for name in node.node.key}
        if None in key.values():
            self.null_keys[node] += 1
            return None
        return digest([owner.id, node.path, key_step(key)])

    def _first_with(self, row_id: str, content: str) -> str | None:
        """Notes a Record's id. If an earlier one had it, returns the digest of that one's content."""
        if self._seen.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (row_id, content)).rowcount:
            return None
        return str(self._seen.execute("SELECT content FROM seen WHERE id = ?", (row_id,)).fetchone()[0])


def _content_digest(value: Any, parent: TableRow | None) -> str:
    """Is the same for two Records only if they are equal. Lists that wait on disk are taken to differ."""
    return digest([parent and parent.id, json.dumps(value, default=lambda _: token_hex())])
