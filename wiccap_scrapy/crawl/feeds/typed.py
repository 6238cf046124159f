"""What the feeds with typed columns share: the rows wait on disk until all their fields and types are known."""

import json
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exporters import BaseItemExporter
from scrapy.utils.serialize import ScrapyJSONEncoder

from wiccap_scrapy.crawl.feeds.exporters import flat_fields
from wiccap_scrapy.crawl.run import Run
from wiccap_scrapy.crawl.spider import run_of
from wiccap_scrapy.output.columns import (
    EXTRA,
    MAX_ADDED_COLUMNS,
    ColumnType,
    Fitter,
    Kind,
    Survey,
    as_json_text,
    column_type,
)
from wiccap_scrapy.output.commit import write_failure
from wiccap_scrapy.output.spool import encode_json
from wiccap_scrapy.problems import Code, Problem

_BATCH_BYTES = 2 * 1024 * 1024
_OWN_COLUMNS = {"_path": Kind.TEXT, "_url": Kind.TEXT, "_errors": Kind.JSON, EXTRA: Kind.JSON}


class TypedExporter(BaseItemExporter):
    """One row an item, under every column of the rule and every field that a pipeline added."""

    label: str  # What messages call the feed.

    def __init__(self, file: IO[bytes], run: Run, **options: Any) -> None:
        super().__init__(**options)
        self.run = run
        self._file = file
        self._rows = tempfile.TemporaryFile()  # noqa: SIM115
        self._encode = ScrapyJSONEncoder().encode
        types = {name: column_type(nodes) for name, nodes in run.job.layout.column_nodes().items()}
        own = {name: ColumnType(kind) for name, kind in _OWN_COLUMNS.items()}
        chosen = list(self.fields_to_export or ())
        self._last = [] if chosen else list(own)
        self._surveys = {name: Survey((types | own).get(name, ColumnType())) for name in chosen or [*types, *own]}
        self._whole_fields = set(self._surveys)
        self._max_columns = len(self._surveys) + MAX_ADDED_COLUMNS

    @classmethod
    def from_crawler(cls, crawler: Crawler, file: IO[bytes], **options: Any) -> Self:
        return cls(file, run_of(crawler), **options)

    def export_item(self, item: Any) -> None:
        row: dict[str, Any] = {}
        extra: dict[str, Any] = {}
        plain = json.loads(self._encode(ItemAdapter(item).asdict()))
        for name, value in flat_fields(plain, "", self._whole_fields):
            if name not in self._surveys:
                if self.fields_to_export:
                    continue
                if len(self._surveys) < self._max_columns:
                    self._surveys[name] = Survey(ColumnType())
            if name in row or name == EXTRA or name not in self._surveys:
                extra[name] = value
            else:
                row[name] = value
                self._surveys[name].see(value)
        row[EXTRA] = extra or None
        self._rows.write(f"{json.dumps(row)}\n".encode())

    def finish_exporting(self) -> None:
        names = [name for name in self._surveys if name not in self._last] + self._last
        try:
            with self._rows, tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "feed")
                self.run.warnings += self.write(path, {name: self._surveys[name] for name in names})
                with path.open("rb") as whole:  # A feed's own file may be a pipe, or compress what it gets.
                    shutil.copyfileobj(whole, self._file)
        except Exception as error:
            self.run.fail_to_write(write_failure(self.label, error))  # Scrapy would not notice it in a batch.
            raise

    def heading(self, name: str) -> str:
        fields = self.fields_to_export
        return encode_json(fields[name] if isinstance(fields, Mapping) else name).decode()

    def batches(self) -> Iterator[list[dict[str, Any]]]:
        self._rows.seek(0)
        while lines := self._rows.readlines(_BATCH_BYTES):
            yield list(map(json.loads, lines))

    def cells(self, row: Mapping[str, Any], types: Mapping[str, ColumnType], fitter: Fitter) -> list[Any]:
        extra = dict(row[EXTRA] or {})
        cells = {
            name: None if name == EXTRA else fitter.cell(name, type_, row.get(name), extra)
            for name, type_ in types.items()
        }
        if extra and EXTRA in cells:
            cells[EXTRA] = as_json_text(extra)
        elif extra:
            message = (
                f"In {self.label}, the column {next(iter(extra))} can't hold one of its values. "
                f"Add {EXTRA} to the feed's fields, to keep such values there."
            )
            self.run.fail_to_write(Problem(Code.WRITE_FAILED, message))
        return list(cells.values())

    @abstractmethod
    def write(self, path: Path, columns: Mapping[str, Survey]) -> list[Problem]:
        """Writes all `batches` as one file, and returns its warnings."""
