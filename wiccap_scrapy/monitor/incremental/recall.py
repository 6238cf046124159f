"""Compares one page's Records with the store, and puts stored rows in the place of the links that need no fetch."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple
from urllib.parse import urlparse

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import PART_BYTES, Outcome, Row, RowKind, Slot, Task, digest
from wiccap_scrapy.monitor.drift.profiler import blank_node
from wiccap_scrapy.monitor.incremental.early_end import ListPage, PageMember
from wiccap_scrapy.monitor.incremental.notes import LinkNote, RecordNote, Trail, short_digest
from wiccap_scrapy.monitor.incremental.objects import FoundLink, PageObject, objects_of
from wiccap_scrapy.monitor.incremental.store import Span, Store
from wiccap_scrapy.monitor.incremental.terms import Terms
from wiccap_scrapy.output.lists import read_count


class Memory(NamedTuple):
    """What a run recalls by."""

    plan: Plan
    terms: Terms
    store: Store
    mask: Callable[[str], str]  # Takes the secrets out of a request, since their stand-ins differ in each run.
    oldest: float  # What was read by this time is read again.


@dataclass
class _Link:
    found: FoundLink
    note: LinkNote
    exact: Span | None
    loose: Span | None
    kept: Span | None = None


@dataclass
class _Record:
    found: PageObject
    note: RecordNote
    is_unchanged: bool
    links: list[_Link] = field(default_factory=list)
    follows_in_session: bool = False  # It has a link in an own session that can't be kept.


def recall(memory: Memory, task: Task, outcome: Outcome, now: float) -> None:
    """Changes an outcome: adds its notes and its stored rows, and withdraws the links that those stand in for."""
    _Recall(memory, outcome, now).run(task)


class _Recall:
    def __init__(self, memory: Memory, outcome: Outcome, now: float) -> None:
        self.memory, self.outcome, self.now = memory, outcome, now
        self.plan, self.terms, self.store = memory.plan, memory.terms, memory.store
        self.url: str = outcome.rows[0].data[0]
        self.records: dict[bytes, _Record] = {}
        self.pages: list[tuple[PageObject, Trail, FoundLink | None]] = []  # Of lists that may stop early.
        self.trails: dict[bytes, Trail] = {}  # For the links that are followed.
        self.notes: list[Row] = []
        self.stored: list[Iterable[Row]] = []

    def run(self, task: Task) -> None:
        for slot, top in zip(task.slots, objects_of(self.plan, task, self.outcome), strict=True):
            trail = Trail.of(slot)
            if self.plan.root.has_many_starts and not task.depth:
                trail = Trail(digest(self.memory.mask(task.fetch.url)))
            self._visit(top, trail, None, is_top=True)
        self._keep_links()
        for page, trail, following in self.pages:
            self._turn(page, trail, following)
        outcome = self.outcome
        _mark_if_blank(self.plan, outcome.rows)
        outcome.rows[1:1] = self.notes
        outcome.stored_rows = chain.from_iterable(self.stored)
        tasks = (child._replace(slots=self._followed(child.slots)) for child in outcome.tasks)
        outcome.tasks = [child for child in tasks if child.slots]

    def _followed(self, slots: tuple[Slot, ...]) -> tuple[Slot, ...]:
        return tuple(self.trails[slot.address].given_to(slot) for slot in slots if slot.address in self.trails)

    def _visit(self, found: PageObject, trail: Trail, record: _Record | None, is_top: bool = False) -> None:
        """`record` is the nearest one around it that has a Key, if that is on this page."""
        if found.node.id in self.terms.keys and not is_top:
            record = self.records[found.address] = self._identify(found, trail.owner)
            trail = Trail(record.note.id or trail.owner)
        following = {link.address[:-PART_BYTES]: link for link in found.links if link.slot.page_number > 1}
        for link in found.links:
            self.trails[link.address] = self._trail_of(link, found, trail, record, is_top)
        for inner in found.inner:
            if inner.node.id in self.terms.members:
                own = trail if is_top else Trail(trail.owner, _total_in(found, inner.node))
                total = _total_in(inner, inner.node)
                own = own if total is None else own._replace(total=total)
                self.pages.append((inner, own, following.get(inner.address[:-PART_BYTES])))
            self._visit(inner, Trail(trail.owner), record)

    def _trail_of(self, link: FoundLink, at: PageObject, trail: Trail, record: _Record | None, is_top: bool) -> Trail:
        node, fetch = self.plan.nodes[link.slot.node], link.fetch
        own = trail if is_top else Trail(trail.owner, _total_in(at, node))
        if link.slot.page_number > 1:
            return own
        # Where no Key says whose link it is, its request does.
        nearest = next((each for each in (node, *node.ancestors()) if each.repeats), None)
        is_owned = nearest is None or bool(record and record.note.id and record.found.node is nearest)
        request = "" if is_owned else f"{fetch.url} {'' if fetch.inputs else fetch.body}"
        return own._replace(owner=digest([trail.owner, self.memory.mask(f"{request} {fetch.inputs}")]))

    def _identify(self, found: PageObject, owner: str) -> _Record:
        key = [found.value(item) for item in self.terms.keys[found.node.id]]
        record_id = None if None in key or found.is_empty else digest([owner, found.node.path, key])
        own = self._own_items(found)
        copies = self.store.copies(record_id) if record_id else {}
        # An Item that the rule has gained or lost is no change in the site.
        same = [number for number, old in copies.items() if all(old.get(name, own[name]) == own[name] for name in own)]
        record = _Record(found, RecordNote(False, record_id, own, self.now, found.is_empty), bool(same))
        ordinals: Counter[int] = Counter()
        for link in (link for part in found.parts(self.terms.keys) for link in part.links):
            node = self.plan.nodes[link.slot.node]
            if self.terms.of(node).has_keys:
                record.follows_in_session |= link.fetch.session is not None
                continue
            ordinals[node.id] += 1
            note = self._note_of(link, node, ordinals[node.id])
            exact = next(filter(None, (self.store.link(number, note.exact, False) for number in same)), None)
            may_be_loose = same and len(copies) == 1 and not exact
            loose = self.store.link(same[0], note.loose, True) if may_be_loose else None
            record.links.append(_Link(link, note, exact, loose))
        return record

    def _own_items(self, record: PageObject) -> dict[str, str]:
        values = defaultdict(list)
        for part in record.parts(self.terms.keys):
            for item, name in part.node.item_names:
                values[item].append(part.values.get(name))
        items = self.terms.own_items(record.node)
        return {item.path.removeprefix(record.node.path): short_digest(values[item.id]) for item in items}

    def _note_of(self, link: FoundLink, node: NodePlan, ordinal: int) -> LinkNote:
        fetch, slot = link
        terms, mask = self.terms.of(node), self.memory.mask
        is_later_page = slot.page_number > 1
        context = [self.terms.context(node, slot.lineage), ordinal, mask(repr(fetch.inputs))]
        request = mask(repr([fetch.url, fetch.body, fetch.rendering]))
        exact = digest([terms.whole if is_later_page else terms.behind_link, context, request])
        loose = digest([terms.whole, context, mask(urlparse(fetch.url)._replace(params="", query="").geturl())])
        return LinkNote(exact, loose, len(slot.address) - (PART_BYTES if is_later_page else 0), self.now)

    def _keep_links(self) -> None:
        restless = self._restless_nodes()
        for address, record in self.records.items():
            for link in record.links:
                span = link.exact or (link.loose if link.found.slot.node in restless else None)
                link.kept = span if span and span.read_at > self.memory.oldest else None
            in_session = [link for link in record.links if link.found.fetch.session]
            if record.follows_in_session or not all(link.kept for link in in_session):
                for link in in_session:  # One may set the stage for the next.
                    link.kept = None
            note = record.note._replace(is_kept=any(link.kept for link in record.links))
            self.notes.append(Row(address, RowKind.RECORD_NOTE, record.found.node.id, note))
            for link in record.links:
                self._settle(link)

    def _restless_nodes(self) -> set[int]:
        """Returns the nodes whose links have another query or body in all known Records, as with a token in them."""
        links = [link for record in self.records.values() for link in record.links]
        moved = Counter(node for node, _ in {(link.found.slot.node, link.loose) for link in links if link.loose})
        return {node for node, count in moved.items() if count > 1} - {it.found.slot.node for it in links if it.exact}

    def _settle(self, link: _Link) -> None:
        slot, note = link.found.slot, link.note
        if link.kept:
            note = note._replace(read_at=link.kept.read_at)
            self.stored.append(self.store.rows(link.kept, slot.address[: note.extent]))
            del self.trails[slot.address]
        self.notes.append(Row(slot.address, RowKind.LINK_NOTE, slot.node, note))

    def _turn(self, page: PageObject, trail: Trail, following: FoundLink | None) -> None:
        node = self.terms.members[page.node.id]
        members = [self._member(each) for each in page.inner if each.node is node and not each.is_empty]
        context = self.terms.context(page.node, following.slot.lineage) if following else None
        terms = (digest([trail.owner, page.node.path]), self.terms.of_list(page.node), digest(context))
        judged = ListPage(self.store, page, self.url, members, trail, terms)
        self.notes += judged.notes()
        if following and (anchor := judged.early_end(self.memory.oldest)):
            self.stored.append(judged.rows_after(anchor))
            del self.trails[following.address]
        elif following:
            self.trails[following.address] = judged.trail

    def _member(self, found: PageObject) -> PageMember:
        parts = list(found.parts(()))
        is_unchanged = all(self.records[part.address].is_unchanged for part in parts if part.address in self.records)
        is_followed = any(link.address in self.trails for part in parts for link in part.links)
        return PageMember(found, self.records[found.address].note.id, is_unchanged, is_followed)


def _total_in(found: PageObject, region: NodePlan) -> int | None:
    return read_count(found.values.get(region.node.total)) if region.node.total else None


def _mark_if_blank(plan: Plan, rows: list[Row]) -> None:
    """Has a page read again in the next run if it gave none of its values. It may have been a block page."""
    _, matches, misses, *_ = rows[0].data
    if blank_node(plan, matches, misses):
        for row in rows:
            if row.kind == RowKind.SHARE:
                row.data[3] = True
