"""Sets rows side by side that nest only because their end tags are missing."""

from collections.abc import Sequence

from turbohtml import Element, Node

from wiccap_scrapy.page.page import Page

_NEVER_CLOSED_BY_THE_NEXT = frozenset({"div", "article", "section"})  # The parser itself ends an li, a tr or a p.


def close_open_rows(page: Page, rows: Sequence[Node]) -> bool:
    """Ends each row that was left open where the next begins, so that it can't give a later row's values as its own.

    It moves elements in the page's tree, and keeps their order. Rows that nest on purpose, as replies do, stay.
    Returns whether any moved.
    """
    matched = set(rows)
    pairs = [(outer, row) for row in rows if (outer := row.parent) in matched and isinstance(row, Element)]
    nested = [(outer, row) for outer, row in pairs if isinstance(outer, Element) and outer.tag == row.tag]
    if not nested or page.kind != "html":
        return False
    # An open row takes the end tag of an element around it, so that one may be what lacks it.
    holders: set[Element] = set()
    for outer, _ in nested:
        holder: Node | None = outer
        while isinstance(holder, Element) and holder not in holders:
            holders.add(holder)
            holder = holder.parent
    tags = {row.tag for _, row in nested}
    suspects = holders.union(row for _, row in nested)
    if sum(1 for each in suspects if each.tag in tags and page.spans.is_left_open(each)) < len(dict(nested)):
        return False
    for outer, row in nested:
        if row.parent == outer:  # Otherwise it has moved out with the row before it.
            page.spans.end_before(outer, row)
            outer.insert_after(row, *row.next_siblings)
    return True


def close_rows_inside(page: Page, row: Node) -> bool:
    """Closes a row that holds others with its tag and first class, and returns whether it did."""
    if not isinstance(row, Element) or page.kind != "html" or row.tag not in _NEVER_CLOSED_BY_THE_NEXT:
        return False
    alike = [each for each in row.select(row.tag) if _first_class(each) == _first_class(row)]
    return bool(alike) and close_open_rows(page, [row, *alike])


def _first_class(element: Element) -> list[str]:
    return (element.attr("class") or "").split()[:1]
