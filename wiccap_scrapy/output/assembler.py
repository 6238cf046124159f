"""Builds items and the tree from rows that arrive in the site's order."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from typing import Any, Protocol

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.pruning import conditions_met
from wiccap_scrapy.engine.work import Row, RowKind
from wiccap_scrapy.output.lists import ListCheck
from wiccap_scrapy.output.tally import Tally
from wiccap_scrapy.problems import SETTLED_BY_TOTAL, Code

Item = dict[str, Any]
Loader = Callable[[Item, str], Item]
Annotator = Callable[[bytes, str], Mapping[Any, Any]]  # From an object's address and URL, further keys for it.

_OPEN, _VALUE, _UNKNOWN = int(RowKind.OPEN), int(RowKind.VALUE), int(RowKind.UNKNOWN)  # Quicker to compare.


class RecordList(Protocol):
    def append(self, record: Item, /) -> None: ...


@dataclass(eq=False, slots=True)
class _Branch:
    node: NodePlan
    path: str
    in_record: bool
    url: str = ""
    address: bytes | None = None  # Where it was first opened.
    content: dict[str, Any] = field(default_factory=dict)  # A name that is absent missed. None is unknown.
    errors: list[dict[str, str]] = field(default_factory=list)
    is_unknown: bool = False
    has_data: bool = False
    own_item: Item | None = None  # A Section's Items, as the pipelines left them.
    is_released: bool = False
    possible: frozenset[int] = frozenset()  # The conditions that it meets, or whose value an error hides.
    uncounted: list["_Branch"] = field(default_factory=list)  # Until the query has judged the outermost Record.
    check: ListCheck | None = None  # Of a Region that has a Next or a Total.
    own_values: Mapping[str, Any] | None = None  # Of a Record of such a Region: the Items on its own page.
    lists: dict[int, ListCheck] | None = None  # The checks of the Regions in it, which end when it does.


class Assembler:
    """Builds the tree. Items go out through `feed`, and are in it only once they come back through `place`."""

    def __init__(
        self,
        plan: Plan,
        new_list: Callable[[], RecordList] = list,
        loaders: Mapping[int, Loader] | None = None,
        annotate: Annotator | None = None,
    ) -> None:
        self.plan = plan
        self.tally = Tally(plan)
        self._new_list = new_list
        self._loaders = loaders or {}
        self._annotate = annotate
        self._top = _Branch(plan.root, "", False)
        self._open: list[tuple[bytes, _Branch]] = []
        self._checked = [
            [child for child in node.children if child.next_link or child.node.total] for node in plan.nodes
        ]
        self._plain_names = {node.name for node in plan.nodes if not node.name.startswith("_")}
        self._homes: dict[str, tuple[_Branch, NodePlan]] = {}

    def feed(self, rows: Iterable[Row]) -> Iterator[Item]:
        for row in rows:
            while self._open and not row.address.startswith(self._open[-1][0]):
                yield from self._close()
            node = self.plan.nodes[row.node]
            parent = self._open[-1][1] if self._open else self._top
            if row.kind == _OPEN or (row.kind == _UNKNOWN and not node.is_item and row.data[1]):
                if not parent.is_released:
                    yield from self._release(parent)
                self._begin(parent, node, row)
            elif row.kind == _VALUE:
                parent.content[node.name] = (
                    [*(parent.content.get(node.name) or ()), *row.data] if node.repeats else row.data
                )
            elif row.kind in (RowKind.UNKNOWN, RowKind.SKIPPED):
                parent.content.setdefault(node.name, None)
                parent.has_data = True
                if row.kind == RowKind.SKIPPED:
                    self.tally.skip(node)
                else:
                    parent.possible |= node.holds
                if check := (parent.lists or {}).get(node.id) or (parent.check if node.is_record else None):
                    check.is_left_on_purpose = True
            else:
                self._note(parent, node, row)

    def _note(self, parent: _Branch, node: NodePlan, row: Row) -> None:
        if row.kind == RowKind.ERROR:
            parent.possible |= node.holds
        if node.node.total:
            is_on_its_page = parent.node is node and self._open[-1][0] == row.address
            check = parent.check if is_on_its_page else (parent.lists or {}).get(node.id)
            if check and row.kind == RowKind.CUT_SHORT:
                check.is_left_on_purpose = True
            elif check and row.code in SETTLED_BY_TOTAL:
                check.held.append(row)
                return
        self.tally.add(row)
        if row.kind == RowKind.ERROR:
            self._add_error(node, *row.data[:2])

    def close_before(self, frontier: bytes | None) -> Iterator[Item]:
        """Completes what no pending task can add to: with no frontier, everything."""
        while self._open and (frontier is None or not frontier.startswith(self._open[-1][0])):
            yield from self._close()

    def build(self, rows: Iterable[Row]) -> Item:
        """The tree of a whole run's rows, in any order, with no pipeline between."""
        for item in chain(self.feed(sorted(rows, key=attrgetter("address"))), self.close_before(None)):
            self.place(item["_path"], item)
        return self.tree()

    def place(self, path: str, item: Mapping[str, Any]) -> None:
        branch, node = self._homes[path]
        kept = dict(item)
        for name in kept.keys() - self._plain_names:
            if name != "_errors" and str(name).startswith("_"):
                del kept[name]
        if not node.is_record:
            branch.errors[:0] = kept.pop("_errors", None) or ()
            branch.own_item = kept
        else:
            self._put(branch, node, kept, self._new_list)

    def tree(self) -> Item:
        root = self._top.content.get(self.plan.root.name) or _Branch(self.plan.root, "", False)
        return {self.plan.root.name: self._render(root)}

    def _begin(self, parent: _Branch, node: NodePlan, row: Row) -> None:
        branch = None if node.is_record else parent.content.get(node.name)  # A Region opens again on each page.
        if branch is None:
            path = f"{parent.path}/{node.name}" if parent.path else node.name
            in_record = node.is_record or parent.in_record
            branch = _Branch(node, path, in_record, row.data[0], row.address, is_unknown=True, is_released=in_record)
            if not node.is_record:
                parent.content[node.name] = branch
        if row.kind == _OPEN:
            branch.content.update(row.data[1])
            branch.is_unknown = False
            if parent.check:
                branch.own_values = row.data[1]
            if row.address == branch.address and self._checked[node.id]:
                branch.lists = {child.id: ListCheck(child, row.data[0]) for child in self._checked[node.id]}
        else:
            branch.possible |= node.holds
            self.tally.start_failed |= node is self.plan.root
        if parent.lists and (check := parent.lists.get(node.id)):
            branch.check = check
            check.open_page(row.address, row.data[0])
            check.is_left_on_purpose |= branch.is_unknown
        self._open.append((row.address, branch))

    def _conclude_lists(self, owner: _Branch) -> None:
        checks, owner.lists = owner.lists or {}, None
        for check in checks.values():
            region = owner.content.get(check.node.name)
            check.is_left_on_purpose |= region is None and check.node.is_recursive  # By MaxDepth, or a link back up.
            holders = (each for each in (region, owner) if each)
            totals = (
                (each, item) for each in holders for item in each.node.children if item.name == check.node.node.total
            )
            holder, item = next(totals, (owner, None))
            stated = self._value(holder, item) if item else None
            for row in check.conclude(stated, is_optional=bool(item and item.node.optional)):
                self.tally.add(row)
                if row.kind == RowKind.ERROR:
                    owner.possible |= check.node.holds
                    owner.errors.append({"node": check.node.path, "url": row.data[0], "reason": row.data[1]})

    def _add_error(self, node: NodePlan, url: str, reason: str) -> None:
        branch = next(branch for _, branch in reversed(self._open) if not branch.node.is_list)
        branch.errors.append({"node": node.path, "url": url, "reason": reason})

    def _close(self) -> Iterator[Item]:
        _, branch = self._open.pop()
        node, parent = branch.node, self._open[-1][1] if self._open else self._top
        if branch.lists:
            self._conclude_lists(branch)
        if not branch.is_released:
            yield from self._release(branch)
        has_data = _has_data(branch)
        parent.has_data |= has_data
        if parent.check and node.repeats:
            _count_in(parent.check, branch, has_data)
        if branch.in_record and (has_data or not node.is_record):
            if not self.plan.query:
                self.tally.count(node, branch.content)
            elif not self._passes_query(branch, parent):
                return
        if not node.is_record:
            return
        if not has_data:
            self.tally.left_out[node.id] += 1
        elif parent.in_record:
            self._put(parent, node, self._load(branch), list)
        else:
            self._homes[branch.path] = (parent, node)
            if not node.repeats:
                parent.content[node.name] = None  # So it stays if a pipeline drops the item.
            yield {**self._load(branch), "_path": branch.path, "_url": branch.url}

    def _passes_query(self, branch: _Branch, parent: _Branch) -> bool:
        node = branch.node
        possible = branch.possible | conditions_met(node, branch.content)
        inside, branch.uncounted = [*branch.uncounted, branch], []
        if node.repeats and not node.needs <= possible:
            self.tally.filtered.update(each.node.id for each in inside if each.node.repeats)
            return False
        if parent.in_record:
            parent.possible |= possible
            parent.uncounted += inside
        else:
            for each in inside:
                self.tally.count(each.node, each.content)
        return True

    def _release(self, section: _Branch) -> Iterator[Item]:
        """Gives a Section's Items, which lie outside any Record, as one item."""
        section.is_released = True
        if section is self._top or section.is_unknown:
            return
        self.tally.count(section.node, section.content)
        item = {child.name: self._value(section, child) for child in section.node.children if child.is_item}
        for name in section.node.unselected:
            del item[name]
        if item:
            section.own_item = dict.fromkeys(item)
            self._homes[section.path] = (section, section.node)
            if section.errors:
                item["_errors"], section.errors = section.errors, []
            yield {**item, "_path": section.path, "_url": section.url}

    def _put(self, parent: _Branch, node: NodePlan, record: Item, new_list: Callable[[], RecordList]) -> None:
        if not node.repeats:
            parent.content[node.name] = record
            return
        if parent.content.get(node.name) is None:
            parent.content[node.name] = new_list()
        parent.content[node.name].append(record)

    def _load(self, branch: _Branch) -> Item:
        record: Item = self._render(branch)
        if loader := self._loaders.get(branch.node.id):
            try:
                return loader(record, branch.url)
            except Exception as error:
                reason = f"The item loader failed, so these are the rule's own values: {error}"
                self.tally.add(Row(b"", RowKind.ERROR, branch.node.id, [branch.url, reason, Code.LOADER_FAILED]))
                record.setdefault("_errors", []).append({"node": branch.node.path, "url": branch.url, "reason": reason})
        return record

    def _render(self, branch: _Branch) -> Any:
        children, own_item = branch.node.children, branch.own_item
        if branch.node.is_list:
            return self._value(branch, children[0])
        if own_item is None:
            rendered, content = {}, branch.content
            for child in children:
                name = child.name
                rendered[name] = content[name] if child.is_item and name in content else self._value(branch, child)
        else:
            remaining = (child for child in children if not child.is_item or child.name in own_item)
            rendered = {child.name: self._value(branch, child) for child in remaining} | own_item
        for name in branch.node.unselected:
            rendered.pop(name, None)
        if branch.errors:
            rendered["_errors"] = branch.errors
        if self._annotate and branch.address is not None:
            rendered.update(self._annotate(branch.address, branch.url))
        return rendered

    def _value(self, branch: _Branch, child: NodePlan) -> Any:
        if child.name in branch.content:
            value = branch.content[child.name]
            return self._render(value) if isinstance(value, _Branch) else value
        if child.repeats or child.is_item:
            if branch.is_unknown:
                return None
            if child.repeats:
                return [] if child.default is None else [child.default]
            return child.default
        if child.is_recursive and not child.is_list:
            return None
        return self._render(_Branch(child, "", True, is_unknown=branch.is_unknown))


def _has_data(branch: _Branch) -> bool:
    if branch.has_data or branch.is_unknown or branch.errors:
        return True
    for name, value in branch.content.items():
        if not (isinstance(value, _Branch) or name in branch.node.incidental):
            return True
    return False


def _count_in(check: ListCheck, record: _Branch, has_data: bool) -> None:
    if not has_data:
        check.empty_records += 1
        return
    key = [_field(record.content, name) for name in record.node.node.key]
    check.add(record.node, key or None, record.own_values or {})


def _field(content: Mapping[str, Any], name: str) -> Any:
    """The value of an Item that a Key names, as in "details.upc"."""
    if name in content:
        return content[name]
    outer, _, rest = name.partition(".")
    inner = content.get(outer)
    inner = inner.content if isinstance(inner, _Branch) else inner
    return _field(inner, rest) if isinstance(inner, dict) else None
