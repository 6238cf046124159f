"""`-O x.parquet`. Scrapy imports this for every feed, so pyarrow is imported only when a file is written."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wiccap_scrapy.crawl.feeds.typed import TypedExporter
from wiccap_scrapy.output.columns import ColumnType, Fitter, Kind, Survey
from wiccap_scrapy.problems import Code, Problem


class ParquetExporter(TypedExporter):
    label = "the Parquet feed"

    def write(self, path: Path, columns: Mapping[str, Survey]) -> list[Problem]:
        import pyarrow
        from pyarrow.parquet import ParquetWriter

        types = {name: ColumnType(survey.kind, survey.is_list) for name, survey in columns.items()}
        schema = pyarrow.schema([(self.heading(name), _arrow_type(type_)) for name, type_ in types.items()])
        fitter = Fitter()
        with ParquetWriter(path, schema) as writer:
            for batch in self.batches():
                cells = zip(*(self.cells(row, types, fitter) for row in batch), strict=True)
                writer.write_batch(pyarrow.record_batch(list(map(list, cells)), schema=schema))
        mixed = "In {}, the column {} is text, as only some of its times have a zone."
        return fitter.warnings(self.label) + [
            Problem(Code.TABLE_DIFFERS, mixed.format(self.label, name))
            for name, survey in columns.items()
            if survey.mixes_zones
        ]


def _arrow_type(type_: ColumnType) -> Any:
    import pyarrow

    single = {
        Kind.TEXT: pyarrow.string(),
        Kind.JSON: pyarrow.string(),
        Kind.INTEGER: pyarrow.int64(),
        Kind.DECIMAL: pyarrow.float64(),
        Kind.BOOLEAN: pyarrow.bool_(),
        Kind.DATE: pyarrow.date32(),
        Kind.LOCAL_TIME: pyarrow.timestamp("us"),
        Kind.ZONED_TIME: pyarrow.timestamp("us", "UTC"),
    }[type_.kind or Kind.TEXT]
    return pyarrow.list_(single) if type_.is_list else single
