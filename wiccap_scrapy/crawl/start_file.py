"""Reads start addresses from a text or CSV file, a line at a time."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.phrases import clipped

_SAMPLE_LINES = 200
_DELIMITERS = "\t;,"
_ADDRESS = re.compile(r"[\s\"']*https?://", re.IGNORECASE)
_LIKE_ADDRESS = re.compile(r"://|[\w-]\.[a-z]{2,}(?:[/:?]|\s*$)", re.IGNORECASE)
_COLUMN_NAME = re.compile(r"(start[ _-]?)?(url|link|address)(e?s)?", re.IGNORECASE)
_COMMENT = re.compile(r"\s#(\s.*)?$")


class Entry(NamedTuple):
    """What stands in the place of one address."""

    text: str
    place: str
    problem: str | None = None


class _Table(NamedTuple):
    delimiter: str
    column: int
    width: int


def read_start_file(path: Path) -> Iterator[Entry]:
    """Yields an entry for each line or row below the header. Raises BadUsage."""
    try:
        with path.open("rb") as file:
            is_utf16 = file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            lines = io.TextIOWrapper(file, "utf-16" if is_utf16 else "utf-8-sig", "replace")
            yield from _entries(lines, path)
    except OSError as error:
        raise BadUsage(f"Can't read start_urls={path}: {error.strerror}. Name a text or CSV file.") from None


def _entries(lines: Iterator[str], path: Path) -> Iterator[Entry]:
    sample = list(islice(lines, _SAMPLE_LINES))
    if any("\0" in line for line in sample):
        raise BadUsage(f"start_urls={path} is not a text file. Save it as CSV, in UTF-8.")
    skipped, header = _heading(sample)
    table = _table_of(header, sample[skipped:], path)
    rest = chain(sample[skipped:], lines)
    if table:
        yield from _rows(rest, skipped, table, path)
        return
    for number, line in enumerate(rest, skipped + 1):
        if _has_content(line):
            text = _COMMENT.sub("", line.strip()).strip()
            is_quoted = text.startswith('"') and text.endswith('"')
            yield Entry(text[1:-1].replace('""', '"') if is_quoted else text, f"Line {number} of {path.name}")


def _has_content(line: str) -> bool:
    text = line.strip().strip(f'{_DELIMITERS}" ')
    return bool(text) and not line.lstrip('\ufeff" \t').startswith("#")


def _heading(lines: list[str]) -> tuple[int, str]:
    """Returns how many lines are titles and header, and the header, if there is one."""
    above = []
    for number, line in enumerate(lines, 1):
        if _has_content(line):
            if any(_LIKE_ADDRESS.search(cell) for cell in re.split(f'[{_DELIMITERS}"]', line)):
                break
            above.append((number, line))
    named = [(number, line) for number, line in above if any(map(_is_column_name, re.split(f"[{_DELIMITERS}]", line)))]
    number, header = (named or above or [(0, "")])[-1]
    return number, "" if header.lower().startswith("sep=") else header


def _is_column_name(cell: str) -> bool:
    return bool(_COLUMN_NAME.fullmatch(cell.strip().strip('"')))


def _table_of(header: str, lines: list[str], path: Path) -> _Table | None:
    """Returns None if each line is one address, which may well hold a comma."""
    lines = list(filter(_has_content, lines))
    is_plain = path.suffix.lower() != ".csv" and all(_ADDRESS.match(line) for line in lines if "://" in line)
    tables = []
    for delimiter in _DELIMITERS:
        names = next(csv.reader([header], delimiter=delimiter, skipinitialspace=True))
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        rows = [row for row in rows if any(map(_ADDRESS.match, row))]
        width = min(map(len, rows), default=0)
        if header and rows and len(names) > 1 and max(map(len, rows)) > 1:
            tables.append((delimiter, names, rows, len(names)))
        elif width > 1 and (delimiter == "\t" or not (is_plain or _is_column_name(header))):
            tables.append((delimiter, [], rows, width))
    if not tables:
        return None
    delimiter, names, rows, width = max(tables, key=lambda table: bool(table[1]))
    return _Table(delimiter, _column(names, rows, path), width)


def _column(names: list[str], rows: list[list[str]], path: Path) -> int:
    found = sorted({index for row in rows for index, cell in enumerate(row) if _ADDRESS.match(cell)})
    named = [index for index, name in enumerate(names) if _is_column_name(name) and index in found]
    exact = [index for index in named if "url" in names[index].lower()]
    if len(columns := exact or named or found) > 1:
        labels = ", ".join(clipped(names[index], 40) if index < len(names) else str(index + 1) for index in columns)
        raise BadUsage(
            f"start_urls={path} has addresses in several columns ({labels}). In a header row, name just one url."
        )
    return columns[0]


def _rows(lines: Iterable[str], skipped: int, table: _Table, path: Path) -> Iterator[Entry]:
    reader = csv.reader(lines, delimiter=table.delimiter, skipinitialspace=True)
    while row := _next_row(reader, path):
        if not _has_content(table.delimiter.join(row)):
            continue
        place = f"Line {skipped + reader.line_num} of {path.name}"
        if any("\n" in cell and re.search(f"[\n{table.delimiter}]https?://", cell) for cell in row):
            raise BadUsage(f"{place} ends a quoted cell that holds further rows. Close its quote where the cell ends.")
        text = row[table.column] if table.column < len(row) else ""
        if any(cell.strip() for cell in row[table.width :]):
            problem = f"has more cells than the other rows. Put a cell that holds {table.delimiter!r} in double quotes."
            yield Entry(text, place, problem)
        else:
            yield Entry(text, place)


def _next_row(reader: Iterator[list[str]], path: Path) -> list[str] | None:
    try:
        return next(filter(None, reader), None)
    except csv.Error as error:
        raise BadUsage(f"start_urls={path} is not valid CSV: {error}. Look for a quote that is not closed.") from None
