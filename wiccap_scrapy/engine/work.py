"""The plain data that a step takes and gives: tasks, rows and their addresses."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from wiccap_scrapy.problems import Code

PART_BYTES = 4

# Journals of the first release hold warnings with no code. These are the openings of those that code acts on.
_UNCODED_WARNINGS = {
    "The page reads like a block page": Code.BLOCK_PAGE,
    "The page was read while it was still loading": Code.STILL_LOADING,
    "A request of the page failed": Code.PAGE_REQUEST_FAILED,
    "The next link drops the parameter": Code.NEXT_DROPS_PARAMETER,
}


def below(address: bytes, position: int) -> bytes:
    """Addresses are big-endian positions in a row, so that as bytes they sort in document order."""
    return address + position.to_bytes(PART_BYTES)


def digest(value: object) -> str:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=12).hexdigest()


class Rendering(NamedTuple):
    wait_for: str | None = None
    actions: tuple[tuple[str, str | None, int | None], ...] = ()


class SessionPlace(NamedTuple):
    """Where a fetch lies behind links with Session="Own". There, one request has another answer in each place."""

    sessions: tuple[str, ...]  # Outermost first. Like the next two, they are addresses in hex.
    address: str
    came_from: str | None  # The page that has the link, if that is in a session too.
    opens: bool  # It is the first fetch of the innermost session.


class Fetch(NamedTuple):
    url: str
    body: str | None = None  # Bytes as Latin-1. With a body, the request is a POST.
    headers: tuple[tuple[str, str], ...] = ()
    rendering: Rendering | None = None
    encoding: str = "utf-8"
    referer: str | None = None
    inputs: tuple[tuple[str, tuple[str, ...]], ...] = ()
    session: SessionPlace | None = None


class Lineage(NamedTuple):
    """What a recursive rule, or a Value, must know of the way that it came."""

    likes: tuple[int, ...] = ()
    pages: tuple[str, ...] = ()
    quoted: tuple[tuple[str, str | None], ...] = ()  # The texts for {item:NAME}.
    trail: tuple[Any, ...] = ()  # What an incremental run notes. A step only passes it on.


class PageBefore(NamedTuple):
    """What a list's latest page with Records showed, by which the next page is judged if it has none."""

    records: int
    is_short: bool  # It had fewer Records than the one before it.
    place: str  # A selector for the element that held them.
    offer: int  # How firmly it offered a further page: a `page.pager.Firmness`, or 0.
    had_pager: bool  # It, or an earlier page, offered one.
    passed_over: str = ""  # The link that it offered, if Next took another.
    blanks: int = 0  # The pages with no Records since.
    is_doubted: bool = False  # If the list ends with those, it ends with a warning.


class Slot(NamedTuple):
    """A node that waits for a page, to go on from one of its stages."""

    address: bytes
    node: int
    stage: int
    lineage: Lineage = Lineage()
    page_number: int = 1
    before: PageBefore | None = None


class Task(NamedTuple):
    fetch: Fetch
    slots: tuple[Slot, ...]
    depth: int = 0

    @property
    def address(self) -> bytes:
        return self.slots[0].address

    def to_json(self) -> str:
        *fetch, session = self.fetch
        slots = [_stored(slot) for slot in self.slots]
        return json.dumps([fetch, slots, self.depth, session] if session else [fetch, slots, self.depth])

    @classmethod
    def from_json(cls, text: str) -> "Task":
        (url, body, headers, rendering, encoding, referer, inputs), slots, depth, *more = json.loads(text)
        rendering = rendering and Rendering(*_tuples(rendering))
        session = SessionPlace(*_tuples(more[0])) if more else None
        fetch = Fetch(url, body, _tuples(headers), rendering, encoding, referer, _tuples(inputs), session)
        return cls(fetch, tuple(_restored(*slot) for slot in slots), depth)


def _stored(slot: Slot) -> tuple[Any, ...]:
    return (slot.address.hex(), *(slot[1:] if slot.before else slot[1:-1]))


def _restored(address: str, node: int, stage: int, way: Any, number: int, before: Any = None) -> Slot:
    return Slot(bytes.fromhex(address), node, stage, Lineage(*_tuples(way)), number, before and PageBefore(*before))


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


@dataclass(frozen=True)
class NoPage:
    """A fetch that failed or, with no reason, one that was never meant to be made."""

    reason: str | None = None
    status: int | None = None
    code: Code = field(default=Code.FETCH_FAILED, compare=False)  # Old recordings have none.


class RowKind(IntEnum):
    OPEN = 0  # [url, {name: value}]: a Section, Region or Record, with the Items on its own page
    VALUE = 1  # an Item from behind a link
    UNKNOWN = 2  # [url, stands for one object or value]: its content lies on a page that we don't have
    ERROR = 3  # [url, message, code]
    WARNING = 4  # [url, message, code]
    COUNTS = 5  # [url, [[node, matches]], [[node, misses]], the fetch failed, [[node, stage, is a later page]]]
    SKIPPED = 6  # [url]: its link was not followed, as its Record can't satisfy the query
    CUT_SHORT = 7  # [url]: a paged list was left here on purpose, though the site may have more
    # The others occur only in a run that keeps an incremental store. `monitor/incremental/notes.py` has the notes.
    KEPT_COUNTS = 8  # As COUNTS, of a page that an earlier run read
    SHARE = 9  # As COUNTS, the part of a page's that is due to one slot or one Record
    RECORD_NOTE = 10
    LINK_NOTE = 11
    PAGE_NOTE = 12


class Row(NamedTuple):
    address: bytes
    kind: int
    node: int
    data: Any = None

    @property
    def code(self) -> Code:
        """The code of an ERROR or a WARNING row."""
        _, message, *stored = self.data
        if stored:
            return Code(stored[0])
        return next((code for opening, code in _UNCODED_WARNINGS.items() if message.startswith(opening)), Code.UNKNOWN)


@dataclass
class Outcome:
    rows: list[Row] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    visits: list[str] = field(default_factory=list)  # Marks by which a paged list knows that it has looped.
    stored_rows: Iterable[Row] = ()  # Those of an earlier run. There may be millions, so they are read as a stream.
