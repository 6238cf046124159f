"""The digests by which a paged list knows that it has looped."""

from typing import NamedTuple

from wiccap_scrapy.engine.work import PART_BYTES, Fetch, Row, RowKind, Slot, below, digest


class Marks(NamedTuple):
    """What a list knows a page by, whether it is asked for twice or served twice."""

    request: str
    final_url: str
    content: str


def marks(slot: Slot, fetch: Fetch, url: str, rows: list[Row], wanted: list[tuple[Fetch, Slot]]) -> Marks:
    values = [row.data[1] for row in rows if row.kind == RowKind.OPEN and row.node != slot.node]
    links = [(link.url, link.body) for link, waiting in wanted if waiting.address >= below(slot.address, 1)]
    return Marks(mark(slot, fetch.url, fetch.body), mark(slot, url, fetch.body), mark(slot, values, links))


def mark(slot: Slot, *what: object) -> str:
    return digest([slot.address[:-PART_BYTES].hex(), *what])
