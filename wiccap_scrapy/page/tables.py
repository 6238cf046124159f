"""A table as a grid, with rowspan and colspan laid out."""

import re

from turbohtml import Element

from wiccap_scrapy.page.page import LimitError

_MAX_COLUMNS = 1000
_MAX_SPANNED_CELLS = 500_000


class Grid:
    def __init__(self, table: Element) -> None:
        self.rows = table.select(":scope > tr, :scope > * > tr")
        self.index = {row: number for number, row in enumerate(self.rows)}
        self.cells: list[dict[int, Element]] = [{} for _ in self.rows]
        spanned = 0
        for number, row in enumerate(self.rows):
            column = 0
            for cell in cells_of(row):
                while column in self.cells[number]:
                    column += 1
                width = min(_span(cell, "colspan") or 1, max(_MAX_COLUMNS - column, 1))
                for below in range(number, min(number + (_span(cell, "rowspan") or len(self.rows)), len(self.rows))):
                    if self.rows[below].parent != row.parent:
                        break
                    spanned += width - (below == number)
                    if spanned > _MAX_SPANNED_CELLS:
                        raise LimitError(f"The table's spans cover over {_MAX_SPANNED_CELLS:,} cells. Use Css.")
                    self.cells[below].update(dict.fromkeys(range(column, column + width), cell))
                column += width
        self.names: dict[tuple[int, ...], dict[int, set[str]]] = {}
        self.is_header = [_is_header(row) for row in self.rows]
        if not any(self.is_header) and _looks_like_header(self.rows):
            self.is_header[0] = True
        # For each row, the header rows that it stands under. A title across the table is not one of them.
        self.headers: list[tuple[int, ...]] = []
        current: tuple[int, ...] = ()
        for number, is_header in enumerate(self.is_header):
            if is_header and (len(set(self.cells[number].values())) > 1 or not current):
                current = (*current[-8:], number) if number and self.is_header[number - 1] else (number,)
            self.headers.append(() if is_header else current)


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


def _looks_like_header(rows: list[Element]) -> bool:
    """Old tables head their columns with bold data cells."""
    cells = cells_of(rows[0]) if len(rows) > 1 else []
    bold = [cell.select_one("b, strong") for cell in cells]
    return len(cells) > 1 and all(
        mark and mark.text.strip() == cell.text.strip() and not mark.text.strip().endswith(":")
        for cell, mark in zip(cells, bold, strict=True)
    )
