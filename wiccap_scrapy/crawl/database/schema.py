"""Creates a rule's tables, adds what they lack, and refuses what would spoil their rows.

The table `_wiccap` lists the tables that are ours, each with its columns' names and kinds, and its Keys.
"""

import json
import re
from collections.abc import Container, Mapping
from dataclasses import asdict, dataclass, field
from secrets import token_hex
from typing import NamedTuple

import sqlalchemy as sa

from wiccap_scrapy.crawl.database.layout import TableLayout, identity_of
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.work import digest
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.output.columns import EXTRA, ColumnType, Kind, Survey, column_type
from wiccap_scrapy.problems import Code, Problem

DATABASE_VERSION = 1
OWN_COLUMNS = ("_id", "_path", "_position", "_list", "_first_seen", "_last_seen", "_errors", EXTRA)

_CATALOG = sa.Table(
    "_wiccap",
    sa.MetaData(),
    sa.Column("record", sa.Text, primary_key=True),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("description", sa.Text, nullable=False),
)
_MAX_NAME_BYTES = 63  # PostgreSQL would cut a longer name.
_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")
_UNUSABLE_IN_NAME = re.compile("[\0\ud800-\udfff]")
_NUMBERS = (Kind.INTEGER, Kind.DECIMAL)
_SQL_TYPES = {  # For SQLite, and for PostgreSQL.
    Kind.TEXT: ("TEXT", "TEXT"),
    Kind.INTEGER: ("INTEGER", "BIGINT"),
    Kind.DECIMAL: ("REAL", "DOUBLE PRECISION"),
    Kind.NUMBER: ("NUMERIC", "NUMERIC"),
    Kind.BOOLEAN: ("BOOLEAN", "BOOLEAN"),
    Kind.DATE: ("DATE", "DATE"),
    Kind.LOCAL_TIME: ("DATETIME", "TIMESTAMP"),
    Kind.ZONED_TIME: ("DATETIME", "TIMESTAMPTZ"),
    Kind.TIME: ("DATETIME", "TEXT"),
    Kind.JSON: ("TEXT", "JSONB"),
}


class StoredColumn(NamedTuple):
    name: str
    kind: Kind
    declared: str | None  # What the rule said when the column was made.


@dataclass
class StoredTable:
    name: str
    columns: dict[str, StoredColumn] = field(default_factory=dict)  # By the field's name.
    links: dict[str, str] = field(default_factory=dict)  # A column for each parent.
    identities: dict[str, list[list[str]]] = field(default_factory=dict)  # By the node's path.


def new_surveys(layout: TableLayout) -> dict[str, dict[str, Survey]]:
    """Returns a Survey for each of the rule's fields, table by table. A list of values is JSON."""
    surveys: dict[str, dict[str, Survey]] = {}
    for table, nodes in layout.tables().items():
        surveys[table] = {}
        for name in dict.fromkeys(name for node in nodes for name in layout.fields[node]):
            declared = column_type(layout.fields[node][name] for node in nodes if name in layout.fields[node])
            surveys[table][name] = Survey(ColumnType(Kind.JSON) if declared.is_list else declared)
    return surveys


class Schema:
    """Its methods raise BadUsage if the database does not fit the rule."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._is_sqlite = connection.dialect.name == "sqlite"
        self._quote = connection.dialect.identifier_preparer.quote_identifier
        self.warnings: list[Problem] = []
        self.tables: dict[str, StoredTable] = {}  # By the Record's name.
        _CATALOG.create(connection, checkfirst=True)
        for record, version, description in connection.execute(sa.select(_CATALOG)):
            if version > DATABASE_VERSION:
                raise BadUsage("Its tables are from a later release of wiccap-scrapy. Upgrade, or use another.")
            self.tables[record] = table = StoredTable(**json.loads(description))
            table.columns = {
                key: StoredColumn(name, Kind(kind), as_) for key, (name, kind, as_) in table.columns.items()
            }

    def fit(self, layout: TableLayout, surveys: Mapping[str, Mapping[str, Survey]], paths: Container[str]) -> None:
        """Makes the tables ready for the rule's rows. `paths` are those of all its nodes, selected or not."""
        for record, nodes in layout.tables().items():
            table = self._table(record)
            self._check_identities(table, nodes, paths)
            for name, survey in surveys[record].items():
                self._fit_column(table, name, survey)
        for record, parent in layout.parents():
            self._link(self.tables[record], parent)
        for record in surveys:
            description = json.dumps(asdict(self.tables[record]))
            self._connection.execute(_CATALOG.delete().where(_CATALOG.c.record == record))
            self._connection.execute(_CATALOG.insert().values((record, DATABASE_VERSION, description)))

    def _table(self, record: str) -> StoredTable:
        stored = self.tables.get(record)
        name = stored.name if stored else self._free_name(record, [each.name for each in self.tables.values()], "table")
        if sa.inspect(self._connection).has_table(name):
            present = self._columns_of(name)
            if not (stored and set(OWN_COLUMNS) <= set(present)):
                raise BadUsage(
                    f"It has a table {name} that wiccap-scrapy did not make, or that has lost a column of its own. "
                    "Rename the table or the Record."
                )
            stored.columns = {key: column for key, column in stored.columns.items() if column.name in present}
            stored.links = {key: column for key, column in stored.links.items() if column in present}
            return stored
        time, any_json = self._sql_type(Kind.ZONED_TIME), "TEXT" if self._is_sqlite else "JSON"  # JSONB refuses NUL.
        self._run(
            f"CREATE TABLE {self._quote(name)} (_id TEXT NOT NULL PRIMARY KEY, _path TEXT NOT NULL, _position BIGINT, "
            f"_list TEXT, _first_seen {time}, _last_seen {time}, _errors {any_json}, {EXTRA} {any_json})"
        )
        self._index(name, "_list")
        self.tables[record] = StoredTable(name)
        return self.tables[record]

    def _check_identities(self, table: StoredTable, nodes: list[NodePlan], paths: Container[str]) -> None:
        """Rows that were stored under another Key or path would never be found again."""
        rule = nodes[0].path.partition("/")[0]
        for path in table.identities:
            if path.startswith(f"{rule}/") and path not in paths and self._has_rows(table, path):
                message = f"The table {table.name} has rows of {path}, which the rule no longer has."
                self.warnings.append(Problem(Code.TABLE_DIFFERS, f"{message} {self._to_delete(table, path)}"))
        for node in nodes:
            old, new = table.identities.get(node.path), identity_of(node)
            if old and old != new and self._has_rows(table, node.path):
                raise BadUsage(
                    f"The Key of {node.path}, or of a Record around it, has changed since the rows of {table.name} "
                    f"were stored. Restore it, or use another database. {self._to_delete(table, node.path)}"
                )
            table.identities[node.path] = new

    def _fit_column(self, table: StoredTable, name: str, survey: Survey) -> None:
        declared, kind, old = survey.declared.kind, survey.kind, table.columns.get(name)
        if survey.has_only_numbers:
            kind = Kind.NUMBER  # Whole ones may be followed by fractions in a later run.
        elif declared is Kind.TIME and (self._is_sqlite or survey.mixes_zones):
            kind = Kind.TIME
        if old:
            is_compatible = old.declared == declared or (old.kind is Kind.NUMBER and declared in _NUMBERS)
            if old.kind is kind or (is_compatible and not survey.is_settled):
                return
            if self._has_values(table, old.name):
                if is_compatible:
                    return
                where = f"ALTER TABLE {self._quote(table.name)} RENAME COLUMN {self._quote(old.name)}"
                raise BadUsage(
                    f"The column {old.name} of {table.name} holds {old.kind.replace('_', ' ')} values, and the Item's "
                    f"type has changed. Restore it, or make room for a new column: {where} TO old"
                )
            self._run(f"ALTER TABLE {self._quote(table.name)} DROP COLUMN {self._quote(old.name)}")
        if kind is Kind.TIME and not self._is_sqlite:
            message = f"The column {name} of {table.name} is text, as only some of its times have a zone."
            self.warnings.append(Problem(Code.TABLE_DIFFERS, message))
        table.columns[name] = StoredColumn(self._add_column(table, name, self._sql_type(kind)), kind, declared)

    def _link(self, table: StoredTable, parent: str) -> None:
        if parent not in table.links:
            reference = f"TEXT REFERENCES {self._quote(self.tables[parent].name)} (_id) ON DELETE SET NULL"
            table.links[parent] = self._add_column(table, f"_{parent}_id", reference)
            self._index(table.name, table.links[parent])

    def _add_column(self, table: StoredTable, wanted: str, definition: str) -> str:
        taken = [*self._columns_of(table.name), *(() if self._is_sqlite else _SYSTEM_COLUMNS)]
        name = self._free_name(wanted, taken, f"column of {table.name}")
        self._run(f"ALTER TABLE {self._quote(table.name)} ADD COLUMN {self._quote(name)} {definition}")
        return name

    def _free_name(self, wanted: str, taken: list[str], role: str) -> str:
        """Returns the name or, if the database can't have it or can't tell it from another, one with a suffix."""
        name = usable = _UNUSABLE_IN_NAME.sub("_", wanted) or "_"
        folded = {each.casefold() for each in taken}
        while name.casefold() in folded or len(name.encode()) > _MAX_NAME_BYTES:
            suffix = f"_{digest(name)[:6]}"
            name = usable.encode()[: _MAX_NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix
        if name != wanted:
            message = (
                f"The new {role} for {wanted} is called {name}, as its own name is taken, too long or not allowed."
            )
            self.warnings.append(Problem(Code.TABLE_DIFFERS, message))
        return name

    def _index(self, table: str, column: str) -> None:
        name, column = f"wiccap_{token_hex(8)}", self._quote(column)  # An index keeps its name if its table is renamed.
        self._run(f"CREATE INDEX {name} ON {self._quote(table)} ({column}) WHERE {column} IS NOT NULL")

    def _has_rows(self, table: StoredTable, path: str) -> bool:
        query = sa.select(1).select_from(sa.table(table.name)).where(sa.column("_path") == path)
        return self._connection.scalar(query.limit(1)) is not None

    def _has_values(self, table: StoredTable, column: str) -> bool:
        query = f"SELECT 1 FROM {self._quote(table.name)} WHERE {self._quote(column)} IS NOT NULL LIMIT 1"
        return self._connection.exec_driver_sql(query).first() is not None

    def _to_delete(self, table: StoredTable, path: str) -> str:
        literal = path.replace("'", "''")
        return f"To delete those rows: DELETE FROM {self._quote(table.name)} WHERE _path = '{literal}'"

    def _columns_of(self, table: str) -> list[str]:
        return list(self._connection.exec_driver_sql(f"SELECT * FROM {self._quote(table)} LIMIT 0").keys())

    def _sql_type(self, kind: Kind) -> str:
        in_sqlite, in_postgresql = _SQL_TYPES[kind]
        return in_sqlite if self._is_sqlite else in_postgresql

    def _run(self, statement: str) -> None:
        self._connection.exec_driver_sql(statement)
