"""A table as a grid, with rowspan and colspan laid out."""

import re

from turbohtml import Element

from wiccap_scrapy.page.page import LimitError

_MAX_COLUMNS = 1000
_MAX_SPANNED_CELLS = 500_000


class Grid:
    """A table's cells by row and column. A cell that spans several places stands in each of them."""

    def __init__(self, table: Element) -> None:
        self.rows = table.select(":scope > tr, :scope > * > tr")
        self.index = {row: number for number, row in enumerate(self.rows)}
        self.cells = _lay_out(self.rows)
        self.is_header = [_is_header(row) for row in self.rows]
        if not any(self.is_header) and _starts_with_bold_row(self.rows):
            self.is_header[0] = True
        self.headers = self._header_rows()
        self.names: dict[tuple[int, ...], dict[int, set[str]]] = {}  # The Label locator's cache of column names.

    def headers_of(self, cell: Element) -> list[Element]:
        """Return the header cells above a cell, from the top down. A row of one cell has none, and is none."""
        number = self.index.get(cell.parent) if isinstance(cell.parent, Element) else None
        if number is None or not self._has_columns(number):
            return []
        column = next((column for column, other in self.cells[number].items() if other == cell), -1)
        rows = [self.cells[header] for header in self.headers[number] if self._has_columns(header)]
        return list(dict.fromkeys(row[column] for row in rows if column in row))

    def _has_columns(self, number: int) -> bool:
        return len(set(self.cells[number].values())) > 1

    def _header_rows(self) -> list[tuple[int, ...]]:
        """Return, for each row, the header rows that it stands under. A subheading across the table is not one."""
        headers: list[tuple[int, ...]] = []
        current: tuple[int, ...] = ()
        for number, is_header in enumerate(self.is_header):
            if is_header and (self._has_columns(number) or not current):
                current = (*current[-8:], number) if number and self.is_header[number - 1] else (number,)
            headers.append(() if is_header else current)
        return headers


def _lay_out(rows: list[Element]) -> list[dict[int, Element]]:
    cells: list[dict[int, Element]] = [{} for _ in rows]
    spanned = 0
    for number, row in enumerate(rows):
        column = 0
        for cell in cells_of(row):
            while column in cells[number]:
                column += 1
            width = min(_span(cell, "colspan") or 1, max(_MAX_COLUMNS - column, 1))
            height = _span(cell, "rowspan") or len(rows)
            spanned -= 1  # The cell's own place.
            for below in range(number, min(number + height, len(rows))):
                if rows[below].parent != row.parent:
                    break
                spanned += width
                if spanned > _MAX_SPANNED_CELLS:
                    raise LimitError(f"The table's spans cover over {_MAX_SPANNED_CELLS:,} cells. Use Css.")
                cells[below].update(dict.fromkeys(range(column, column + width), cell))
            column += width
    return cells


def cells_of(row: Element) -> list[Element]:
    return [cell for cell in row.children if isinstance(cell, Element) and cell.tag in ("td", "th")]


def _span(cell: Element, name: str) -> int:
    digits = re.match(r"\s*([0-9]{1,5})", cell.attr(name) or "")
    return int(digits[1]) if digits else 1


def _is_header(row: Element) -> bool:
    if isinstance(row.parent, Element) and row.parent.tag == "thead":
        return True
    cells = cells_of(row)
    if len(cells) > 2 and not cells[0].text.strip():
        cells = cells[1:]
    return bool(cells) and all(cell.tag == "th" for cell in cells)


def _starts_with_bold_row(rows: list[Element]) -> bool:
    """Tell whether the first row is all bold, which is how old tables head their columns."""
    cells = cells_of(rows[0]) if len(rows) > 1 else []
    bold = [cell.select_one("b, strong") for cell in cells]
    return len(cells) > 1 and all(
        mark and mark.text.strip() == cell.text.strip() and not mark.text.strip().endswith(":")
        for cell, mark in zip(cells, bold, strict=True)
    )
