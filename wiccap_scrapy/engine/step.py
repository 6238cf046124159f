"""Does all that one page allows, and turns each link that it meets into a task."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from wiccap_scrapy.engine import paging, recursion
from wiccap_scrapy.engine.derived import fill_placeholders, with_quoted, without_incidental
from wiccap_scrapy.engine.items import Unreadable
from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.pruning import needless_slots
from wiccap_scrapy.engine.sessions import in_sessions
from wiccap_scrapy.engine.work import (
    PART_BYTES,
    Fetch,
    Lineage,
    NoPage,
    Outcome,
    Row,
    RowKind,
    Slot,
    Task,
    below,
)
from wiccap_scrapy.locators.base import Finder
from wiccap_scrapy.page.page import LimitError, Page, PageError
from wiccap_scrapy.page.scopes import Data, Scope, WholePage
from wiccap_scrapy.problems import NEVER_SENT, Code, Problem

MAX_ADDRESS_PARTS = 300

Observer = Callable[[NodePlan, Scope, Sequence[Any]], None]
_MISSED: Any = object()
_JSON_FILTERED = (
    'A JSON string held HTML, and its text was taken. Write TagFilter="On" if that is right, '
    'or TagFilter="Off" to keep the string as it is.'
)


def step(
    plan: Plan,
    task: Task,
    page: Page | NoPage,
    visited: Container[str] = (),
    observer: Observer | None = None,
    counted_apart: Container[int] | None = None,
) -> Outcome:
    """Runs a task's nodes on its page, and returns the rows that they give and the tasks for their links.

    `visited` holds the visits of the outcomes settled so far. `observer` is told of each search.
    With `counted_apart`, each slot and each Record of those nodes gets a row with its share of the counts.
    """
    walk = _Walk(plan, task, page.url if isinstance(page, Page) else task.fetch.url, visited, observer)
    if isinstance(page, Page):
        page.inputs = {name: list(values) for name, values in task.fetch.inputs}
    walk.counted_apart = counted_apart or ()
    for slot in task.slots:
        if counted_apart is None:
            walk.serve(slot, page)
        else:
            with walk.counting_share(slot.address, slot.node, [_served(slot)]):
                walk.serve(slot, page)
    if isinstance(page, NoPage) and page.code not in NEVER_SENT:
        walk.has_failed = any(row.kind == RowKind.ERROR for row in walk.rows)
    if isinstance(page, Page) and page.filtered_by:
        walk.warn_of_filtering(page)
    if plan.query:
        walk.prune()
    outcome = walk.outcome()
    if plan.has_own_sessions:
        outcome.tasks = in_sessions(plan, task, outcome.tasks)
    return outcome


class _Walk:
    """Collects the rows, links and counts of one page."""

    def __init__(self, plan: Plan, task: Task, url: str, visited: Container[str], observer: Observer | None) -> None:
        self.plan = plan
        self.task = task
        self.url = url
        self.visited = visited
        self.observer = observer
        self.rows: list[Row] = []
        self.wanted: list[tuple[Fetch, Slot]] = []
        self.visits: list[str] = []
        self.matches: dict[int, int] = defaultdict(int)  # A Counter takes twice as long to count.
        self.misses: dict[int, int] = defaultdict(int)
        self.finds = 0
        self.records = 0
        self.region: NodePlan | None = None  # The one whose page is on trial.
        self.listed: list[Scope] = []  # Where its own Records lie.
        self.has_failed = False
        self.stopped: dict[int, PageError] = {}
        self.counted_apart: Container[int] = ()

    def serve(self, slot: Slot, page: Page | NoPage) -> None:
        node = self.plan.nodes[slot.node]
        if isinstance(page, NoPage):
            self.give_up(node, slot, page)
        elif slot.page_number > 1:
            self.list_page(node, node.next_page_finder, WholePage(page), slot)
        elif node.in_cycle:
            self.enter(node, page, slot)
        else:
            self.advance(node, WholePage(page), slot.address, slot.stage, slot.lineage)

    @contextmanager
    def counting_share(self, address: bytes, node: int, served: list[tuple[int, int, bool]]) -> Iterator[None]:
        """Adds a row with the counts that the block makes."""
        earlier = self.matches, self.misses
        self.matches, self.misses = defaultdict(int), defaultdict(int)
        try:
            yield
        finally:
            counts = [self.url, list(self.matches.items()), list(self.misses.items()), False, served]
            self.rows.append(Row(address, RowKind.SHARE, node, counts))
            _add_counts(self.matches, earlier[0])
            _add_counts(self.misses, earlier[1])

    def outcome(self) -> Outcome:
        slots: dict[Fetch, list[Slot]] = {}
        for fetch, slot in self.wanted:
            slots.setdefault(fetch, []).append(slot)
        tasks = [Task(fetch, tuple(sorted(waiting)), self.task.depth + 1) for fetch, waiting in slots.items()]
        slots_served = [_served(slot) for slot in self.task.slots]
        counts = [self.url, list(self.matches.items()), list(self.misses.items()), self.has_failed, slots_served]
        return Outcome([Row(self.task.address, RowKind.COUNTS, 0, counts), *self.rows], tasks, self.visits)

    def warn_of_filtering(self, page: Page) -> None:
        for node in self.plan.nodes:
            if node.processor in page.filtered_by:
                self._note(RowKind.WARNING, node, self.task.address, Code.JSON_FILTERED, _JSON_FILTERED)
        page.filtered_by.clear()

    def prune(self) -> None:
        """Withdraws the links that the query rules out. It comes last, so that paging and the checks see them all."""
        needless = needless_slots(self.plan, self.rows, [slot for _, slot in self.wanted])
        self.rows += [Row(slot.address, RowKind.SKIPPED, slot.node, [self.url]) for slot in sorted(needless)]
        self.wanted = [(fetch, slot) for fetch, slot in self.wanted if slot not in needless]

    def advance(self, node: NodePlan, scope: Scope, address: bytes, stage: int, lineage: Lineage) -> None:
        """Takes a node through one stage: to its next link, or to its content."""
        slot = Slot(address, node.id, stage, lineage)
        finder = node.stages[stage].finder
        try:
            if node.stages[stage].link:
                self._follow(node, scope, slot)
            elif node.is_item:
                if (value := self._read(node, scope, address, lineage)) is not _MISSED:
                    self.rows.append(Row(address, RowKind.VALUE, node.id, value))
            elif node.next_link or node.no_results:
                self.list_page(node, finder, scope, slot._replace(address=below(address, 1)))
            else:
                found = self._find(node, finder, scope)
                if node.repeats and node.parent is self.region:
                    self.listed += found
                read = self._open_apart if node.id in self.counted_apart else self._open
                for ordinal, match in enumerate(found):
                    read(node, match, below(address, ordinal), lineage, node.children)
        except PageError as error:
            self._fail(node, address, error.code, str(error), as_object=not node.repeats)

    def enter(self, node: NodePlan, page: Page, slot: Slot) -> None:
        """Advances a node of a recursion on its new page, unless the recursion keeps coming back to its pages."""
        if page.url in slot.lineage.pages:
            return
        earlier = len(self.wanted)
        self.advance(node, WholePage(page), slot.address, slot.stage, slot.lineage)
        if not (further := [each for _, each in self.wanted[earlier:] if self._recurs(each)]):
            return
        visits, may_go_on = recursion.count_arrival(node, slot.address, page.url, self.visited)
        self.visits += visits
        if not may_go_on:
            self.wanted[earlier:] = [(fetch, each) for fetch, each in self.wanted[earlier:] if not self._recurs(each)]
            for each in further:
                self.give_up(self.plan.nodes[each.node], each, recursion.STOPPED)

    def _recurs(self, slot: Slot) -> bool:
        return self.plan.nodes[slot.node].in_cycle and slot.page_number == 1

    def give_up(self, node: NodePlan, slot: Slot, page: NoPage) -> None:
        if slot.page_number > 1:
            self._turn(node, slot).after_failure(page)
        else:
            as_object = not node.repeats or node.stages[slot.stage - 1].is_per_match
            self._fail(node, slot.address, page.code, page.reason, as_object)

    def list_page(self, node: NodePlan, finder: Finder | None, scope: Scope, slot: Slot) -> None:
        """Reads a page of a Region on trial, as an empty or a repeated page must leave no trace."""
        trial = _Walk(self.plan, self.task, self.url, self.visited, self.observer)
        trial.region, trial.counted_apart = node, self.counted_apart
        is_first = slot.page_number == 1
        children = node.children if is_first else [child for child in node.children if child.node.repetitive]
        try:
            for match in trial._find(node, finder, scope):
                quoted = trial._open(node, match, slot.address, slot.lineage, children).quoted
                slot = slot._replace(lineage=slot.lineage._replace(quoted=quoted))  # For the further pages.
            says_none = bool(
                not trial.records and node.no_results and node.no_results.find(WholePage(scope.page), False)
            )
            marks = paging.marks(
                slot, self.task.fetch, self.url, without_incidental(self.plan, trial.rows), trial.wanted
            )
            if not is_first and trial._adds_nothing(marks):
                self._turn(node, slot).after_no_records(scope.page, says_none, is_repeat=trial.records > 0)
                return
            self._adopt(trial, with_misses=not says_none)
            self.visits += marks
            if node.next_link and trial.records:
                self._turn(node, slot).after_records(scope.page, trial.listed)
            elif node.next_link and is_first:
                self._turn(node, slot).after_no_records(scope.page, says_none, is_repeat=False)
        except PageError as error:
            self._note(RowKind.ERROR, node, below(slot.address, len(node.children) + 1), error.code, str(error))

    def _adds_nothing(self, marks: paging.Marks) -> bool:
        """Whether the page read without errors, and is empty or repeats an earlier one."""
        if any(row.kind == RowKind.ERROR for row in self.rows):
            return False
        return not self.records or marks.content in self.visited

    def _turn(self, node: NodePlan, slot: Slot) -> paging.Turn:
        kind = paging.ButtonTurn if node.node.next and node.node.next.button else paging.LinkTurn
        return kind(node, slot, self.task.fetch, self.url, self.visited, self.rows, self.wanted)

    def _adopt(self, trial: "_Walk", with_misses: bool) -> None:
        self.rows += trial.rows
        self.wanted += trial.wanted
        self.visits += trial.visits
        _add_counts(self.matches, trial.matches)
        self.finds += trial.finds
        self.records += trial.records
        if with_misses:
            _add_counts(self.misses, trial.misses)

    def _find(self, node: NodePlan, finder: Finder | None, scope: Scope) -> Sequence[Scope]:
        found: Sequence[Scope] = [scope]
        if finder:
            found = self._guarded(node, finder.find, scope, node.repeats)
        elif node.repeats and isinstance(scope, Data) and isinstance(scope.value, list):
            found = [Data(scope.page, entry) for entry in scope.value]
        if not found:
            self.misses[node.id] += 1
        if self.observer:
            self.observer(node, scope, found)
        return found

    def _guarded(self, node: NodePlan, search: Callable[..., Any], *arguments: Any) -> Any:
        """Runs a search, unless it has already met its limit on this page: each Record would spend that time again."""
        if node.id in self.stopped:
            raise self.stopped[node.id].with_traceback(None)
        try:
            return search(*arguments)
        except LimitError as error:
            self.stopped[node.id] = error
            raise

    def _open(
        self, node: NodePlan, scope: Scope, address: bytes, lineage: Lineage, children: list[NodePlan]
    ) -> Lineage:
        """Reads one object of a node, and returns the lineage with the Items that it adds."""
        if node.is_recursive:
            if len(address) > MAX_ADDRESS_PARTS * PART_BYTES:
                self.stopped[node.id] = PageError("The recursion is too deep. Set MaxDepth, or narrow the locator.")
                raise self.stopped[node.id]
            lineage = lineage._replace(likes=(*lineage.likes, node.id))
        self.matches[node.id] += 1
        values: dict[str, Any] = {}
        self.rows.append(Row(address, RowKind.OPEN, node.id, [self.url, values]))
        finds_before = self.finds
        for position, child in enumerate(children, start=1):
            if not child.is_item:
                if not child.is_recursive or lineage.likes.count(child.id) != child.node.max_depth:
                    self.advance(child, scope, below(address, position), 0, lineage)
            elif len(child.stages) > 1:
                # Items come first, so that a Section's own item is complete before its lists begin.
                self.advance(child, scope, below(below(address, 0), position), 0, lineage)
            else:
                if (value := self._read(child, scope, address, lineage)) is not _MISSED:
                    values[child.name] = value
                if child.is_quoted:
                    lineage = with_quoted(lineage, child, values.get(child.name, child.default))
        if node.incidental:
            self.finds -= len(node.incidental.intersection(name for name in values if values[name] is not None))
        if node.repeats and self.finds > finds_before:
            self.records += 1
        return lineage

    def _open_apart(
        self, node: NodePlan, scope: Scope, address: bytes, lineage: Lineage, children: list[NodePlan]
    ) -> Lineage:
        with self.counting_share(address, node.id, []):
            return self._open(node, scope, address, lineage, children)

    def _read(self, item: NodePlan, scope: Scope, address: bytes, lineage: Lineage) -> Any:
        assert item.processor
        if item.params is not None:
            fill_placeholders(scope.page, item, lineage)
        try:
            if item.id in self.stopped:  # As `_guarded` does, without a further call for each value.
                raise self.stopped[item.id].with_traceback(None)
            values = item.processor.values_in(scope)
        except PageError as error:
            if isinstance(error, LimitError):
                self.stopped[item.id] = error
            self._note(RowKind.ERROR, item, address, error.code, str(error))
            return None
        if self.observer:
            self.observer(item, scope, values)
        if not values:
            self.misses[item.id] += 1
            return _MISSED
        self.matches[item.id] += 1
        first = values[0]
        if first is None and len(values) == 1:
            if item.node.required:
                self.misses[item.id] += 1
            return _MISSED
        self.finds += 1
        if item.repeats:
            return self._readable(item, address, values)
        return self._readable(item, address, values)[0] if isinstance(first, Unreadable) else first

    def _readable(self, item: NodePlan, address: bytes, values: list[Any]) -> list[Any]:
        for index, value in enumerate(values):
            if isinstance(value, Unreadable):
                self._note(RowKind.ERROR, item, address, Code.UNREADABLE_VALUE, value.reason)
                values[index] = None
        return values

    def _follow(self, node: NodePlan, scope: Scope, slot: Slot) -> None:
        stage, lineage = node.stages[slot.stage], slot.lineage
        assert stage.link
        if node.in_cycle:
            lineage = lineage._replace(pages=(*lineage.pages, *{self.url: 0, self.task.fetch.url: 0}))
        warn = partial(self._warn, node, slot.address)
        places = self._guarded(node, stage.finder.find, scope, node.repeats) if stage.finder else [scope]
        fetches = [
            fetch
            for place in places
            for fetch in self._guarded(node, stage.link.fetches, place, stage.follows_every_link, warn)
        ]
        if self.observer:
            self.observer(node, scope, fetches)
        if not fetches:
            self.misses[node.id] += 1
        self.finds += len(fetches)
        if node.node.repetitive:
            self.records += len(fetches)
            if node.parent is self.region:
                links = stage.link.finder
                self.listed += links.find(scope, True) if links and stage.follows_every_link else places
        for ordinal, fetch in enumerate(fetches):
            address = below(slot.address, ordinal)
            if isinstance(fetch, PageError):
                as_object = not node.repeats or stage.is_per_match
                self._fail(node, address, Code.INVALID_LINK, str(fetch), as_object)
            elif not (node.in_cycle and fetch.body is None and fetch.url in lineage.pages):
                self.wanted.append((fetch, Slot(address, node.id, slot.stage + 1, lineage)))

    def _fail(self, node: NodePlan, address: bytes, code: Code, reason: str | None, as_object: bool) -> None:
        self.rows.append(Row(address, RowKind.UNKNOWN, node.id, [self.url, as_object]))
        if reason:
            self._note(RowKind.ERROR, node, address, code, reason)

    def _warn(self, node: NodePlan, address: bytes, warning: Problem) -> None:
        self._note(RowKind.WARNING, node, address, warning.code, warning.message)

    def _note(self, kind: RowKind, node: NodePlan, address: bytes, code: Code, message: str) -> None:
        self.rows.append(Row(address, kind, node.id, [self.url, message, code]))


def _served(slot: Slot) -> tuple[int, int, bool]:
    return slot.node, slot.stage, slot.page_number > 1


def _add_counts(counts: dict[int, int], more: dict[int, int]) -> None:
    for node, count in more.items():
        counts[node] += count
