"""Whether a list with Order="NewestFirst" may stop at a page, and the stored pages that then take the others' place."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple

from wiccap_scrapy.engine.work import PART_BYTES, Row, RowKind, below
from wiccap_scrapy.monitor.incremental.notes import PageNote, RecordNote, Trail, with_id
from wiccap_scrapy.monitor.incremental.objects import PageObject
from wiccap_scrapy.monitor.incremental.store import Member, Store
from wiccap_scrapy.problems import Code

_DATES_THAT_SHOW_AN_ORDER = 4
_NEW_BELOW_KNOWN = "This page has a new Record, though an earlier page had only known ones"
_DATES_RISE = "The dates on its first page rise"
_MEND_ORDER = "so the list is not newest first, and is read to its end. Sort it by date, or remove Order."


class PageMember(NamedTuple):
    found: PageObject
    id: str | None
    is_unchanged: bool
    is_followed: bool  # One of its links is.


class ListPage:
    """Holds one page of a list against the stored list. `trail` takes in this page too."""

    def __init__(
        self,
        store: Store,
        page: PageObject,
        url: str,
        members: list[PageMember],
        trail: Trail,
        terms: tuple[str, str, str],
    ) -> None:
        self._store, self._page, self._url, self._members = store, page, url, members
        self._region = page.node
        self._number = int.from_bytes(page.address[-PART_BYTES:])
        self._note = PageNote(*terms, stays_doubted=False)
        stored = store.find_list(self._note.list_id)
        self._stored = stored = stored if stored and stored.terms == self._note.terms else None
        self._places = [store.places(stored, each.id) if stored and each.id else [] for each in members]
        self._has_new = any(each.id and not places for each, places in zip(members, self._places, strict=True))
        self._disorder = self._find_disorder(trail)
        self.trail = self._extended(trail)

    def notes(self) -> Iterator[Row]:
        address, region = self._page.address, self._region.id
        stays_doubted = bool(self._stored and self._stored.is_doubted and not self._has_new)
        yield Row(address, RowKind.PAGE_NOTE, region, self._note._replace(stays_doubted=stays_doubted))
        if self._disorder:
            yield Row(
                address, RowKind.WARNING, region, [self._url, f"{self._disorder}, {_MEND_ORDER}", Code.ORDER_NOT_KEPT]
            )

    def early_end(self, oldest: float) -> Member | None:
        """Returns the stored member after which the store can stand in for the further pages, if it can."""
        stored, trail = self._stored, self.trail
        if not stored or stored.is_doubted or stored.context != self._note.context or self._disorder:
            return None
        anchor = self._anchor()
        if not anchor or trail.reach > anchor.place or self._store.last_place_before(stored, oldest) > anchor.place:
            return None
        left, max_pages = stored.records - anchor.records, self._region.node.max_pages
        if not left or (max_pages and left > (max_pages - self._number) * len(self._members)):
            return None
        if self._region.node.total:
            return anchor if trail.total == trail.records + left else None
        # A Record that is gone from the pages read may be further down, as when a post is pinned no longer.
        return anchor if stored.is_whole and trail.known_sum == anchor.id_sum else None

    def rows_after(self, anchor: Member) -> Iterator[Row]:
        assert self._stored
        members = self._store.members(self._stored, anchor.place + 1, self._stored.length)
        # The page that was read has given its own empty matches, such as those in a sidebar.
        members = (each for each in members if each.page != anchor.page or not self._is_empty(each))
        for number, (_, page) in enumerate(groupby(members, attrgetter("page")), self._number + 1):
            yield from self._stored_page(below(self._page.address[:-PART_BYTES], number), page)

    def _is_empty(self, member: Member) -> bool:
        note = next(self._store.rows(member.span, b""))
        return RecordNote(*note.data).is_empty

    def _stored_page(self, address: bytes, members: Iterable[Member]) -> Iterator[Row]:
        region, url = self._region.id, self._url
        matches, misses = Counter({region: 1}), Counter[int]()
        for ordinal, member in enumerate(members):
            base = below(below(address, 1), ordinal)
            for row in self._store.rows(member.span, base):
                if row.kind == RowKind.RECORD_NOTE:
                    note = RecordNote(*row.data)
                    row.data[:] = note._replace(is_kept=note.id is not None)  # An empty match has none.
                elif row.kind == RowKind.SHARE and row.address == base:
                    url = row.data[0]
                    matches.update(dict(row.data[1]))
                    misses.update(dict(row.data[2]))
                yield row
        counts = [
            url,
            list(matches.items()),
            list(misses.items()),
            False,
            [(region, len(self._region.stages) - 1, True)],
        ]
        yield Row(address, RowKind.PAGE_NOTE, region, self._note)
        yield Row(address, RowKind.KEPT_COUNTS, region, counts)
        yield Row(address, RowKind.OPEN, region, [url, {}])

    def _anchor(self) -> Member | None:
        """Returns the page's last Record in the store, if all are unchanged, and are a stretch of the stored list."""
        if not self._is_known or any(not each.is_unchanged or each.is_followed for each in self._members):
            return None
        if self._number > 1 and any(len(places) > 1 for places in self._places):
            return None  # One that is pinned to every page has no place of its own.
        assert self._stored
        stored = self._store.members(self._stored, self._places[0][0], self._places[-1][0])
        stretch = list(islice((member for member in stored if member.id), len(self._members)))
        return stretch[-1] if [each.id for each in stretch] == [each.id for each in self._members] else None

    @property
    def _is_known(self) -> bool:
        return bool(self._members) and all(self._places)

    def _extended(self, trail: Trail) -> Trail:
        known_sum, reach = trail.known_sum, trail.reach
        for member, places in zip(self._members, self._places, strict=True):
            if places and member.id:
                known_sum = with_id(known_sum, member.id)
                reach = max(reach, places[0] if member.is_unchanged else places[-1])  # An edit shows in each copy.
        has_passed = trail.has_passed_known_page or (
            self._is_known and all(each.is_unchanged for each in self._members)
        )
        return Trail(trail.owner, trail.total, trail.records + len(self._members), known_sum, reach, has_passed)

    def _find_disorder(self, trail: Trail) -> str | None:
        if self._has_new and trail.has_passed_known_page and self._stored and self._stored.is_whole:
            return _NEW_BELOW_KNOWN
        return _DATES_RISE if self._number == 1 and _do_dates_rise([each.found for each in self._members]) else None


def _do_dates_rise(records: list[PageObject]) -> bool:
    """Whether the Records have dates, and each kind of those goes from old to new."""
    if len(records) < _DATES_THAT_SHOW_AN_ORDER:
        return False
    items = [item for item in records[0].node.children if item.node.convert_to in ("Date", "DateTime")]
    columns = [[str(each.values[item.name]) for each in records if each.values.get(item.name)] for item in items]
    columns = [dates for dates in columns if len(set(dates)) >= _DATES_THAT_SHOW_AN_ORDER]
    return bool(columns) and all(dates == sorted(dates) for dates in columns)
