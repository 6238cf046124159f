"""The notes that a run adds to its rows and tasks. They pass through the journal, so a resumed run has them all."""

from typing import Any, NamedTuple

from wiccap_scrapy.engine.work import Slot, digest

_SUM_LIMIT = 2**62


class RecordNote(NamedTuple):
    """Comes before the rows of a Record that has a Key."""

    is_kept: bool  # Some or all of it is from the store.
    id: str | None  # It has none if a part of its Key is null.
    own: dict[str, str]  # A digest of each of its own Items.
    read_at: float
    is_empty: bool = False  # Its locator matched, but none of its Items did.


class LinkNote(NamedTuple):
    """Comes before the rows behind a Record's link. Its digests cover the request and the rule's reading of it."""

    exact: str
    loose: str  # Without the request's query and body.
    extent: int  # The length of the address that those rows share.
    read_at: float


class PageNote(NamedTuple):
    """Comes before the rows of each page of a list that may stop early."""

    list_id: str
    terms: str
    context: str
    stays_doubted: bool  # An earlier run found the list out of order, and this page has nothing new to disprove that.


class Trail(NamedTuple):
    """What a task knows of the pages before it. All but the first are about the list that it continues."""

    owner: str = ""  # Identifies the Records and the searches around it.
    total: int | None = None
    records: int = 0
    known_sum: int = 0  # Of the Records that the store has in this list.
    reach: int = 0  # The last place in the stored list that one of them has to be looked for.
    has_passed_known_page: bool = False

    @classmethod
    def of(cls, slot: Slot) -> "Trail":
        return cls(*slot.lineage.trail)

    def given_to(self, slot: Slot) -> Slot:
        return slot._replace(lineage=slot.lineage._replace(trail=tuple(self)))


def with_id(id_sum: int, record_id: str) -> int:
    """Adds a Record to a sum that is equal for the same Records in any order."""
    return (id_sum + int(record_id, 16)) % _SUM_LIMIT


def short_digest(value: Any) -> str:
    return digest(value)[:16]
