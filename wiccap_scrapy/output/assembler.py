"""Reads rows that arrive in the site's order, and finds where each object of the tree begins and ends."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, pairwise
from operator import attrgetter
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.pruning import conditions_met
from wiccap_scrapy.engine.work import PART_BYTES, Row, RowKind
from wiccap_scrapy.output.branch import Annotator, Branch, Item
from wiccap_scrapy.output.builder import Loader, RecordList, TreeBuilder, error_entry
from wiccap_scrapy.output.layout import ItemLayout
from wiccap_scrapy.output.lists import ListCheck
from wiccap_scrapy.output.tally import Tally
from wiccap_scrapy.problems import SETTLED_BY_TOTAL

_OPEN, _VALUE, _UNKNOWN = int(RowKind.OPEN), int(RowKind.VALUE), int(RowKind.UNKNOWN)  # Quicker to compare.
_UNFINISHED = "The run was stopped before this Record was complete."


class Assembler:
    """Builds the tree. Items go out through `feed`, and are in it only once they come back through `place`."""

    def __init__(
        self,
        plan: Plan,
        new_list: Callable[[], RecordList] = list,
        loaders: Mapping[int, Loader] | None = None,
        annotate: Annotator | None = None,
        layout: ItemLayout | None = None,
    ) -> None:
        self.plan = plan
        self.tally = Tally(plan)
        self._layout = layout or ItemLayout(plan)
        self.builder = TreeBuilder(plan, self.tally, self._layout, new_list, loaders or {}, annotate)
        # The first holds the root. With many start addresses, a second one holds the root of the one at hand.
        self._open = [Branch(plan.root, is_released=True)]
        self._undecided: list[tuple[Branch, list[Branch]]] = []  # Until the query has judged the Records around them.
        self._checked = [
            [child for child in node.children if child.next_link or child.node.total] for node in plan.nodes
        ]

    def feed(self, rows: Iterable[Row]) -> Iterator[Item]:
        opened, has_many_starts = self._open, self.plan.root.has_many_starts
        for row in rows:
            while not row.address.startswith(opened[-1].opened_at):
                yield from self._close()
            if has_many_starts and len(opened) == 1:
                opened.append(Branch(self.plan.root, opened_at=row.address[:PART_BYTES], is_released=True))
            node, parent = self.plan.nodes[row.node], opened[-1]
            if row.kind == _OPEN or (row.kind == _UNKNOWN and not node.is_item and row.data[1]):
                if not parent.is_released:
                    yield from self.builder.release(parent)
                self._begin(parent, node, row)
            elif row.kind == _VALUE:
                parent.content[node.name] = (
                    [*(parent.content.get(node.name) or ()), *row.data] if node.repeats else row.data
                )
            elif row.kind in (RowKind.UNKNOWN, RowKind.SKIPPED):
                self._note_unread(parent, node, row)
            else:
                self._note(parent, node, row)

    def close_before(self, frontier: bytes | None) -> Iterator[Item]:
        """Completes what no pending task can add to: with no frontier, everything."""
        while len(self._open) > 1 and (frontier is None or not frontier.startswith(self._open[-1].opened_at)):
            yield from self._close()

    def build(self, rows: Iterable[Row]) -> Item:
        """The tree of a whole run's rows, in any order, with no pipeline between."""
        for item in chain(self.feed(sorted(rows, key=attrgetter("address"))), self.close_before(None)):
            self.place(item["_path"], item)
        return self.tree()

    def place(self, path: str, item: Mapping[str, Any]) -> None:
        self.builder.place(path, item)

    def tree(self) -> Item:
        return self.builder.tree(self._open[0])

    def stop(self, url: str, reason: str, may_skip_pipelines: bool) -> None:
        """Ends the tree where the run was stopped. An unfinished Record stays if it has finished ones in it."""
        root = self.plan.root
        for record, parent in pairwise(reversed(self._open)):
            record.is_unknown |= record.in_record
            if record.node.is_record and record.holds_records():
                record.errors.append(error_entry(record.node, record.url, _UNFINISHED))
                self.builder.add_unfinished(record, parent, may_skip_pipelines)
        top = self._open[1] if root.has_many_starts and len(self._open) > 1 else self._open[0]
        last = top.content.setdefault(root.name, Branch(root, url=url, is_unknown=root.has_many_starts))
        last.errors.append(error_entry(root, last.url if root.has_many_starts else url, reason))
        if root.has_many_starts:
            self.builder.end_start(top)

    def _note_unread(self, parent: Branch, node: NodePlan, row: Row) -> None:
        parent.content.setdefault(node.name, None)
        parent.has_data = True
        if row.kind == RowKind.SKIPPED:
            self.tally.skip(node)
        else:
            parent.possible |= node.holds
        if check := (parent.lists or {}).get(node.id) or (parent.check if node.is_record else None):
            check.is_left_on_purpose = True

    def _note(self, parent: Branch, node: NodePlan, row: Row) -> None:
        if row.kind == RowKind.ERROR:
            parent.possible |= node.holds
        if node.node.total and row.kind < RowKind.KEPT_COUNTS:
            is_on_its_page = parent.node is node and parent.opened_at == row.address
            check = parent.check if is_on_its_page else (parent.lists or {}).get(node.id)
            if check and row.kind == RowKind.CUT_SHORT:
                check.is_left_on_purpose = True
            elif check and row.code in SETTLED_BY_TOTAL:
                check.held.append(row)
                return
        self.tally.add(row)
        if row.kind == RowKind.ERROR:
            nearest = next(branch for branch in reversed(self._open) if not branch.node.is_list)
            nearest.errors.append(error_entry(node, *row.data[:2]))

    def _begin(self, parent: Branch, node: NodePlan, row: Row) -> None:
        branch = None if node.is_record else parent.content.get(node.name)  # A Region opens again on each page.
        branch = branch or self._new_branch(parent, node, row)
        if row.kind == _OPEN:
            branch.content.update(row.data[1])
            branch.is_unknown = False
            if parent.check:
                branch.own_values = row.data[1]
            if row.address == branch.address and self._checked[node.id]:
                branch.lists = {child.id: ListCheck(child, row.data[0]) for child in self._checked[node.id]}
        else:
            branch.possible |= node.holds
            self.tally.has_lost_a_start |= node is self.plan.root
        if parent.lists and (check := parent.lists.get(node.id)):
            branch.check = check
            check.open_page(row.address, row.data[0])
            check.is_left_on_purpose |= branch.is_unknown
        branch.opened_at = row.address
        self._open.append(branch)

    def _new_branch(self, parent: Branch, node: NodePlan, row: Row) -> Branch:
        path = f"{parent.path}/{node.name}" if parent.path else node.name
        branch = Branch(node, path, row.data[0], row.address, is_unknown=True)
        branch.in_record = branch.is_released = node.is_record or parent.in_record
        branch.is_item = node in self._layout.rows if self._layout.rows else node.is_record and not parent.in_record
        branch.in_item = branch.is_item or (parent.in_item and node not in self._layout.apart)
        if not node.is_record:
            parent.content[node.name] = branch
        return branch

    def _close(self) -> Iterator[Item]:
        branch = self._open.pop()
        node, parent = branch.node, self._open[-1]
        if branch.address is None:
            self.builder.end_start(branch)
            return
        if branch.lists:
            self._conclude_lists(branch)
        if not branch.is_released:
            yield from self.builder.release(branch)
        is_empty = branch.is_empty()
        parent.has_data |= not is_empty
        if parent.check and node.repeats:
            _count_in(parent.check, branch, is_empty)
        if node.is_record and is_empty:
            self.tally.left_out[node.id] += 1
            self._withdraw(branch)
        elif branch.in_record and self.plan.query:
            yield from self._judge(branch, parent)
        elif branch.in_record:
            self.tally.count(node, branch.content)
            if node.is_record:
                yield from self.builder.add(branch, self._open)

    def _judge(self, branch: Branch, parent: Branch) -> Iterator[Item]:
        """Holds an object to the query. It is kept once all the Records around it are sure to satisfy that too."""
        node = branch.node
        possible = branch.possible | conditions_met(node, branch.content)
        if node.repeats and not node.needs <= possible:
            self.tally.filtered.update(each.node.id for each in (*self._withdraw(branch), branch) if each.node.repeats)
            return
        if parent.in_record:
            parent.possible |= possible
        if not node.repeats:
            parent.content[node.name] = branch
        self._undecided.append((branch, [*self._open]))
        if _satisfy_query(self._open):
            decided, self._undecided = self._undecided, []
            for each, around in decided:
                self.tally.count(each.node, each.content)
                if each.node.is_record:
                    yield from self.builder.add(each, around)

    def _withdraw(self, record: Branch) -> list[Branch]:
        """Gives up the undecided objects in a Record, and returns them."""
        inside = []
        while self._undecided and record in self._undecided[-1][1]:
            inside.append(self._undecided.pop()[0])
        return inside

    def _conclude_lists(self, owner: Branch) -> None:
        checks, owner.lists = owner.lists or {}, None
        for check in checks.values():
            region = owner.content.get(check.node.name)
            check.is_left_on_purpose |= region is None and check.node.is_recursive  # By MaxDepth, or a link back up.
            holders = (each for each in (region, owner) if each)
            totals = (
                (each, item) for each in holders for item in each.node.children if item.name == check.node.node.total
            )
            holder, item = next(totals, (owner, None))
            stated = holder.value(item) if item else None
            for row in check.conclude(stated, is_optional=bool(item and item.node.optional)):
                self.tally.add(row)
                if row.kind == RowKind.ERROR:
                    owner.possible |= check.node.holds
                    owner.errors.append(error_entry(check.node, *row.data[:2]))


def _satisfy_query(opened: list[Branch]) -> bool:
    """Whether these open objects, outermost first, satisfy the query whatever else they turn out to hold."""
    met: set[int] = set()
    for branch in reversed(opened):
        if branch.in_record:
            met |= branch.possible
            for item in branch.node.children:
                value = branch.content.get(item.name, item.default)
                met.update(number for number, test in item.tests.items() if test(value))
            if branch.node.repeats and not branch.node.needs <= met:
                return False
    return True


def _count_in(check: ListCheck, record: Branch, is_empty: bool) -> None:
    if is_empty:
        check.empty_records += 1
    else:
        check.add(record.node, record.key() or None, record.own_values or {})
