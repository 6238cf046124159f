"""Checks a database before the crawl, and loads the finished tree into it in one transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError, StatementError

from wiccap_scrapy.crawl.database.connection import locked
from wiccap_scrapy.crawl.database.layout import TableLayout
from wiccap_scrapy.crawl.database.rows import ReplacedList, RowMaker, objects_in
from wiccap_scrapy.crawl.database.schema import Schema, new_surveys
from wiccap_scrapy.crawl.database.writer import RowWriter
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.engine.work import digest
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.masking import masked
from wiccap_scrapy.monitor.state import crawl_scope
from wiccap_scrapy.output.columns import MAX_ADDED_COLUMNS, ColumnType, Survey
from wiccap_scrapy.output.commit import CommitFailed
from wiccap_scrapy.output.written import WrittenFile
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.problems import Code, Problem

_FAILURES = (SQLAlchemyError, sqlite3.Error, OSError, BadUsage)
_WITHOUT_KEY = "Each has a row of its own, which the next run replaces."


def check_database(job: Job) -> None:
    """Makes the run's changes to the tables, and takes them back. Raises BadUsage if that fails."""
    assert job.database
    file, layout = job.database.file, TableLayout(job.plan.root)
    url = URL.create("sqlite") if file and not file.exists() else job.database.url  # A new file is not made yet.
    try:
        with locked(url) as connection:
            schema, surveys = Schema(connection), new_surveys(layout)
            schema.fit(layout, surveys, {node.path for node in job.plan.nodes})
            writer = RowWriter(connection, layout, schema.tables, dict.fromkeys(surveys, ()))
            writer.write(ReplacedList(node, "") for node in layout.names)
    except _FAILURES as error:
        raise BadUsage(f"Can't use the database {job.database.label}. {_reason(error)}") from None


class Load:
    """The transaction that writes a good run's Records. `content` is what the tree has under the rule's name."""

    def __init__(self, job: Job, content: Any) -> None:
        assert job.database
        self._job, self._address, self._content = job, job.database, content
        self._layout = TableLayout(job.plan.root)
        self._open = ExitStack()
        self._warnings: list[Problem] = []
        self._counts: dict[str, int] = {}
        self._is_committed = False

    def prepare(self) -> None:
        layout, address = self._layout, self._address
        with self._explaining_errors():
            surveys, added = self._survey()
            if address.file:
                address.file.parent.mkdir(parents=True, exist_ok=True)
            self._connection = connection = self._open.enter_context(locked(address.url))
            schema = Schema(connection)
            schema.fit(layout, surveys, {node.path for node in self._job.plan.nodes})
            scope = self._job.secrets.mask(str(crawl_scope(self._job.plan.rule, self._job.arguments)))
            maker, writer = RowMaker(layout, digest(scope)), RowWriter(connection, layout, schema.tables, added)
            writer.write(maker.rows(self._content))
        self._counts = {schema.tables[record].name: count for record, count in writer.counts.items()}
        self._warnings = schema.warnings + list(_key_warnings(maker))
        for record, fitter in writer.fitters.items():
            self._warnings += fitter.warnings(f"the table {schema.tables[record].name}")

    def commit(self) -> None:
        with self._explaining_errors():
            self._connection.commit()
        self._is_committed = True

    def close(self) -> None:
        with suppress(*_FAILURES):
            self._open.close()

    @property
    def warnings(self) -> list[Problem]:
        return self._warnings if self._is_committed else []

    @property
    def written(self) -> list[WrittenFile]:
        return [WrittenFile(self._address.file)] if self._is_committed and self._address.file else []

    @property
    def summary(self) -> str:
        if not self._is_committed:
            return f"The database {self._address.label} is unchanged."
        counts = ", ".join(f"{counted(count, 'row')} in {table}" for table, count in self._counts.items())
        return f"Stored in {self._address.label}: {counts}."

    def _survey(self) -> tuple[dict[str, dict[str, Survey]], dict[str, list[str]]]:
        """Returns a Survey of each table's fields, and the fields that are not the rule's."""
        layout, surveys = self._layout, new_surveys(self._layout)
        added: dict[str, list[str]] = {record: [] for record in surveys}
        for node, parts in objects_in(layout, self._content):
            if (record := layout.names.get(node)) is None:
                continue
            for name, value in parts.fields.items():
                if name not in surveys[record] and len(added[record]) < MAX_ADDED_COLUMNS:
                    surveys[record][name] = Survey(ColumnType())
                    added[record].append(name)
                if survey := surveys[record].get(name):
                    survey.see(value)
        return surveys, added

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except _FAILURES as error:
            message = f"Can't write the database {self._address.label}. {_reason(error)}"
            raise CommitFailed(Problem(Code.WRITE_FAILED, message)) from None


def _key_warnings(maker: RowMaker) -> Iterator[Problem]:
    for node, count in maker.null_keys.items():
        yield Problem(Code.KEY_NOT_USABLE, f"The Key of {node.path} is null {counted(count, 'time')}. {_WITHOUT_KEY}")
    for node, count in maker.repeated_keys.items():
        message = f"The Key of {node.path} repeats {counted(count, 'time')}, with other values or another parent."
        yield Problem(Code.KEY_NOT_USABLE, f"{message} {_WITHOUT_KEY}")


def _reason(error: Exception) -> str:
    """Returns the driver's own words, without the statement."""
    text = str(error.orig if isinstance(error, StatementError) else error).strip().partition("\n")[0]
    return masked(text[:1].upper() + text[1:])
