"""A few pages of each type from the last good run, by which a rule can be repaired."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import Fetch, Outcome, RowKind, Task
from wiccap_scrapy.fetch.credentials import credential_stand_ins, swap_in_urls
from wiccap_scrapy.monitor.drift.store import BadState, PackedPage, damaged, opened, store_path
from wiccap_scrapy.page.page import Page

PAGES_OF_A_TYPE = 5
MAX_SOURCE_LENGTH = 8_000_000
MAX_PACKED_BYTES = 32_000_000

PageType = tuple[str, int]  # The path of the node that a page was fetched for, and that node's stage.


@dataclass(frozen=True)
class KeptPage:
    page_types: tuple[PageType, ...]
    fetch: Fetch
    page: Page


@dataclass(frozen=True)
class KeptPages:
    pages: Sequence[KeptPage]  # In the site's order.
    stand_ins: Mapping[str, str]  # The Plan.secrets that the fetches carry.


def read_samples(state_folder: Path) -> KeptPages | None:
    """The pages of the last good run, or None if there was none. Raises ValueError if the state can't be read."""
    try:
        with opened(state_folder) as store:
            about, pages = store.about("normal"), store.pages("normal")
    except OSError as error:
        raise BadState(f"Can't read {store_path(state_folder)}: {error}. Check its permissions.") from None
    try:
        return KeptPages([_unpacked(page) for page in pages], about["stand_ins"]) if about else None
    except (zlib.error, KeyError, TypeError, ValueError) as error:
        raise damaged(state_folder, error) from None


def _unpacked(packed: PackedPage) -> KeptPage:
    about, source = packed.about, zlib.decompress(packed.source).decode("utf-8", "surrogatepass")
    page = Page(about["url"], source, about["kind"], about["encoding"], about["site_root"])
    fetch = Task.from_json(about["task"]).fetch
    page.inputs = {name: list(values) for name, values in fetch.inputs}
    return KeptPage(page_types_of(packed), fetch, page)


def page_types_of(page: PackedPage) -> tuple[PageType, ...]:
    """The types of a stored page, which version 1 of the format calls "doors"."""
    return tuple((path, stage) for path, stage in page.about["doors"])


class Sampler:
    """Holds the first pages of each type, and the first on which each node matched, whatever the order of arrival."""

    def __init__(self, plan: Plan, mask: Callable[[str], str]) -> None:
        self._plan = plan
        self._mask = mask
        self._firsts: dict[tuple[int, int], dict[bytes, PackedPage]] = defaultdict(dict)
        self._witnesses: dict[tuple[int, int], dict[int, tuple[bytes, PackedPage]]] = defaultdict(dict)

    def offer(self, task: Task, page: Page, outcome: Outcome) -> None:
        if len(page.source) > MAX_SOURCE_LENGTH:
            return
        address, packed = task.address, None
        for slot in task.slots:
            if slot.page_number > 1:
                continue
            firsts, witnesses = self._firsts[slot.node, slot.stage], self._witnesses[slot.node, slot.stage]
            if len(firsts) < PAGES_OF_A_TYPE or address < max(firsts):
                firsts[address] = packed = packed or self._packed(task, page, outcome)
                if len(firsts) > PAGES_OF_A_TYPE:
                    del firsts[max(firsts)]
            for node, _ in outcome.rows[0].data[1]:
                if node not in witnesses or address < witnesses[node][0]:
                    packed = packed or self._packed(task, page, outcome)
                    witnesses[node] = (address, packed)

    def pages(self) -> list[PackedPage]:
        firsts = [page for pages in self._firsts.values() for page in pages.values()]
        return firsts + [page for pages in self._witnesses.values() for _, page in pages.values()]

    def _packed(self, task: Task, page: Page, outcome: Outcome) -> PackedPage:
        nodes, counts = self._plan.nodes, outcome.rows[0]
        assert counts.kind == RowKind.COUNTS
        about = {
            "address": task.address.hex(),
            "doors": list(dict.fromkeys((nodes[s.node].path, s.stage) for s in task.slots if s.page_number == 1)),
            "task": Task(swap_in_urls(task.fetch, credential_stand_ins(self._plan.start.url)), ()).to_json(),
            "url": self._mask(page.url),
            "kind": page.kind,
            "encoding": page.encoding,
            "site_root": page.site_root,
            "matched": [nodes[node].path for node, _ in counts.data[1]],
        }
        return PackedPage(about, zlib.compress(self._mask(page.source).encode("utf-8", "surrogatepass"), 1))


def chosen(pages: Iterable[PackedPage]) -> list[PackedPage]:
    """For each page type, the pages that show a node for the first time, and then the first of the rest."""
    by_address = {page.about["address"]: page for page in pages}
    by_page_type: dict[PageType, list[str]] = defaultdict(list)
    for address in sorted(by_address):
        for page_type in page_types_of(by_address[address]):
            by_page_type[page_type].append(address)
    ranks: dict[str, int] = {}
    for addresses in by_page_type.values():
        shown: set[str] = set()
        telling = []
        for address in addresses:
            if not shown.issuperset(matched := by_address[address].about["matched"]):
                telling.append(address)
                shown.update(matched)
        for rank, address in enumerate(list(dict.fromkeys(telling + addresses))[:PAGES_OF_A_TYPE]):
            ranks[address] = min(rank, ranks.get(address, rank))
    kept, size = [], 0
    for address in sorted(ranks, key=lambda address: (ranks[address], address)):
        size += len(by_address[address].source)
        if size <= MAX_PACKED_BYTES:
            kept.append(address)
    return [by_address[address] for address in sorted(kept)]
