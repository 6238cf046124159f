"""Sends rows to their tables in batches, as upserts."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, date, datetime
from typing import Any

import sqlalchemy as sa

from wiccap_scrapy.crawl.database.layout import TableLayout
from wiccap_scrapy.crawl.database.rows import ReplacedList, TableRow, has_failed
from wiccap_scrapy.crawl.database.schema import OWN_COLUMNS, StoredTable
from wiccap_scrapy.output.columns import SURROGATES, ColumnType, Fitter, Kind, as_json_text

_BATCH_ROWS = 500
_NOT_IN_POSTGRESQL = re.compile("[\0\ud800-\udfff]")


class RowWriter:
    """`added` names the fields that this run's pipelines added, table by table."""

    def __init__(
        self,
        connection: sa.Connection,
        layout: TableLayout,
        tables: Mapping[str, StoredTable],
        added: Mapping[str, Collection[str]],
    ) -> None:
        self._connection, self._layout, self._tables, self._added = connection, layout, tables, added
        self._is_sqlite = connection.dialect.name == "sqlite"
        self._now = datetime.now(UTC).isoformat(timespec="microseconds")
        self.fitters = {name: Fitter(SURROGATES if self._is_sqlite else _NOT_IN_POSTGRESQL) for name in added}
        self.counts = Counter(dict.fromkeys(added, 0))
        self._lists: dict[str, list[str]] = defaultdict(list)
        self._rows: dict[tuple[int, str, tuple[str, ...]], list[tuple[Any, ...]]] = defaultdict(list)

    def write(self, rows: Iterable[TableRow | ReplacedList]) -> None:
        for count, row in enumerate(rows, 1):
            record = self._layout.names[row.node]
            table = self._tables[record]
            if isinstance(row, ReplacedList):
                self._lists[table.name].append(row.id)
            else:
                cells = self._cells(record, table, row)
                self._rows[row.depth, table.name, tuple(cells)].append(tuple(cells.values()))
                self.counts[record] += 1
            if count % _BATCH_ROWS == 0:
                self._flush()
        self._flush()

    def _cells(self, record: str, table: StoredTable, row: TableRow) -> dict[str, Any]:
        """Returns a row's values by column. It leaves out those that were not read, so that they stay as they are."""
        parts, extra, cells = row.parts, dict(row.parts.extra), {}
        nodes = self._layout.fields[row.node]
        for name in dict.fromkeys([*nodes, *self._added[record], *parts.fields]):
            value, column = parts.fields.get(name), table.columns.get(name)
            if column is None:
                extra[name] = value
            elif value is not None or not (parts.errors and (name not in nodes or has_failed(nodes[name], parts))):
                cell = self.fitters[record].cell(name, ColumnType(column.kind), value, extra)
                cells[column.name] = self._bound(column.kind, cell)
        parent = row.parent and self._layout.names[row.parent.node]
        for name, link in table.links.items():
            if name in self._added:  # Else `select` has left that table out.
                cells[link] = row.parent.id if row.parent and name == parent else None
        notes = (as_json_text(each) if each else None for each in (parts.errors, extra))
        own = (row.id, row.node.path, row.position, row.list_id, self._now, self._now, *notes)
        return dict(zip(OWN_COLUMNS, own, strict=True)) | cells

    def _bound(self, kind: Kind, cell: Any) -> Any:
        if isinstance(cell, date):
            return cell.isoformat()
        # PostgreSQL would round a float to 15 digits on its way into NUMERIC.
        return str(cell) if kind is Kind.NUMBER and cell is not None and not self._is_sqlite else cell

    def _flush(self) -> None:
        for name, ids in self._lists.items():
            table = sa.table(name, sa.column("_list"))
            self._connection.execute(table.delete().where(table.c._list.in_(ids)))
        for (_, name, columns), rows in sorted(self._rows.items()):  # Parents first.
            self._connection.exec_driver_sql(self._upsert(name, columns), rows)
        self._lists.clear()
        self._rows.clear()

    def _upsert(self, table: str, columns: tuple[str, ...]) -> str:
        quote = self._connection.dialect.identifier_preparer.quote_identifier
        places = ", ".join(["?" if self._is_sqlite else "%s"] * len(columns))
        updated = (quote(name) for name in columns if name not in ("_id", "_first_seen"))
        return (
            f"INSERT INTO {quote(table)} ({', '.join(map(quote, columns))}) VALUES ({places}) "
            f"ON CONFLICT (_id) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in updated)}"
        )
