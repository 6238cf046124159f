"""`-O x.xlsx`. Scrapy imports this for every feed, so XlsxWriter is imported only when a file is written."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from wiccap_scrapy.crawl.feeds.typed import TypedExporter
from wiccap_scrapy.output.columns import ColumnType, Fitter, Kind, Survey, fitted
from wiccap_scrapy.problems import Code, Problem

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767  # In units of UTF-16.

_EXACT_INTEGERS = range(1 - 10**15, 10**15)
_FIRST_DAY = date(1900, 3, 1)  # Excel has no earlier years, and takes 1900 for a leap year.
_COLUMN_WIDTH = 24
_AS_TEXT = ColumnType(Kind.TEXT)
_NUMBER_FORMATS = {
    Kind.TEXT: "@",  # So it stays text when someone edits the cell.
    Kind.INTEGER: "0",
    Kind.DATE: "yyyy-mm-dd",
    Kind.LOCAL_TIME: "yyyy-mm-dd hh:mm:ss",
    Kind.ZONED_TIME: 'yyyy-mm-dd hh:mm:ss "UTC"',
}


class ExcelExporter(TypedExporter):
    label = "the Excel feed"

    def write(self, path: Path, columns: Mapping[str, Survey]) -> list[Problem]:
        from xlsxwriter import Workbook

        spans = dict.fromkeys(columns, 1)
        for row in self._rows_of_cells(columns, Fitter()):
            for name, cell in zip(columns, row, strict=True):
                if isinstance(cell, str):
                    spans[name] = max(spans[name], len(_pieces(cell)))
        headings = [
            f"{self.heading(name)} ({number})" if number > 1 else self.heading(name)
            for name, span in spans.items()
            for number in range(1, span + 1)
        ]
        if len(headings) > MAX_COLUMNS:
            raise ValueError(f"It needs more than Excel's {MAX_COLUMNS:,} columns. Use -O x.parquet")
        fitter = Fitter()
        with Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}) as book:
            sheets = _Sheets(book, headings)
            for row in self._rows_of_cells(columns, fitter):
                sheets.add(zip(row, spans.values(), strict=True))
        notes = [
            f"{name} goes on in the next columns, as a cell holds {MAX_CELL_LENGTH:,} characters"
            for name, span in spans.items()
            if span > 1
        ]
        if len(book.worksheets()) > 1:
            notes.append(f"the items fill {len(book.worksheets())} sheets, as one holds {MAX_ROWS:,} rows")
        return fitter.warnings(self.label) + [Problem(Code.TABLE_DIFFERS, f"In {self.label}, {n}.") for n in notes]

    def _rows_of_cells(self, columns: Mapping[str, Survey], fitter: Fitter) -> Iterator[list[Any]]:
        """Yields each row's cells. A value that Excel has no exact type for is text."""
        as_texts = dict.fromkeys(columns, _AS_TEXT)
        for batch in self.batches():
            for row in batch:
                typed = [_typed(survey.declared.kind, row.get(name)) for name, survey in columns.items()]
                texts = self.cells(row, as_texts, fitter)
                yield [text if cell is None else cell for cell, text in zip(typed, texts, strict=True)]


def _typed(kind: Kind | None, value: Any) -> Any:
    """Returns the value as a number, a Boolean, a date or a time, or None if Excel can't hold it as one."""
    if isinstance(value, str) and kind and kind is not Kind.JSON:
        with suppress(ValueError):
            value = fitted(kind, value)
    if isinstance(value, date):
        if not _FIRST_DAY < date(value.year, value.month, value.day) < date.max:
            return None
        return value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value
    if isinstance(value, float):
        return _FullFloat(value) if math.isfinite(value) else None
    return value if isinstance(value, int) and value in _EXACT_INTEGERS else None


class _FullFloat(float):
    """XlsxWriter writes 16 digits, and some numbers need 17."""

    def __format__(self, _: str) -> str:
        return repr(self)


def _pieces(text: str) -> list[str]:
    """Cuts a text into the cells that hold it."""
    if 2 * len(text) <= MAX_CELL_LENGTH:
        return [text]
    pieces = []
    while text:
        units = text[:MAX_CELL_LENGTH].encode("utf-16-le")[: 2 * MAX_CELL_LENGTH]
        pieces.append(units.decode("utf-16-le", "ignore"))  # Half of a character is left for the next.
        text = text[len(pieces[-1]) :]
    return pieces


class _Sheets:
    """Writes rows, and begins a new sheet when one is full. Each cell's type is named, so no text is a formula."""

    def __init__(self, book: Any, headings: list[str]) -> None:
        self._book, self._headings = book, headings
        self._bold = book.add_format({"bold": True, "num_format": "@"})
        self._formats = {kind: book.add_format({"num_format": code}) for kind, code in _NUMBER_FORMATS.items()}
        self._begin()

    def add(self, cells: Iterator[tuple[Any, int]]) -> None:
        """Adds a row of values, each with the number of columns that it has."""
        if self._row == MAX_ROWS:
            self._begin()
        column = 0
        for value, span in cells:
            if value is not None:
                self._write(column, value)
            column += span
        self._row += 1

    def _begin(self) -> None:
        number = len(self._book.worksheets()) + 1
        self._sheet = sheet = self._book.add_worksheet(f"Items {number}" if number > 1 else "Items")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(self._headings) - 1, _COLUMN_WIDTH)
        for column, heading in enumerate(self._headings):
            sheet.write_string(0, column, heading, self._bold)
        self._row = 1

    def _write(self, column: int, value: Any) -> None:
        sheet, row, formats = self._sheet, self._row, self._formats
        if isinstance(value, str):
            for offset, piece in enumerate(_pieces(value)):
                sheet.write_string(row, column + offset, piece, formats[Kind.TEXT])
        elif isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif isinstance(value, datetime):
            kind = Kind.ZONED_TIME if value.tzinfo else Kind.LOCAL_TIME
            sheet.write_datetime(row, column, value.replace(tzinfo=None), formats[kind])
        elif isinstance(value, date):
            sheet.write_datetime(row, column, value, formats[Kind.DATE])
        else:
            sheet.write_number(row, column, value, formats[Kind.INTEGER] if isinstance(value, int) else None)
