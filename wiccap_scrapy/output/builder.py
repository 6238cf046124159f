"""Gives finished objects out as items, and builds the tree from those that come back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, Protocol

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import Row, RowKind
from wiccap_scrapy.output.branch import Annotator, Branch, Item
from wiccap_scrapy.output.layout import ItemLayout
from wiccap_scrapy.output.tally import Tally
from wiccap_scrapy.problems import Code

Loader = Callable[[Item, str], Item]

_HELD_BACK = (
    "The item has no place in the tree. With rows or start_urls, a spider middleware must pass each item on, with "
    "its _path, before it takes the next."
)


class RecordList(Protocol):
    def append(self, record: Item, /) -> None: ...


class TreeBuilder:
    """Puts each finished Record into its parent. One that is an item gets there only through `place`."""

    def __init__(
        self,
        plan: Plan,
        tally: Tally,
        layout: ItemLayout,
        new_list: Callable[[], RecordList],
        loaders: Mapping[int, Loader],
        annotate: Annotator | None,
    ) -> None:
        self.are_items_read = True  # If nobody reads them, the lists inside an item need not be in memory.
        self.make_item: Callable[[NodePlan, Item], Any] | None = None  # For the user's item classes.
        self._root = plan.root
        self._tally = tally
        self._layout = layout
        self._new_list = new_list
        self._loaders = loaders
        self._annotate = annotate
        self._plain_names = {node.name for node in plan.nodes if not node.name.startswith("_")}
        self._homes: dict[str, Callable[[Item], None]] = {}  # By an item's path, what takes it back.
        self._are_homes_brief = bool(layout.rows) or plan.root.has_many_starts  # They are written out when they end.
        self._starts = new_list() if plan.root.has_many_starts else None

    def place(self, path: str, item: Mapping[str, Any]) -> None:
        if path not in self._homes:
            raise ValueError(_HELD_BACK)
        kept = dict(item)
        for name in kept.keys() - self._plain_names:
            if name != "_errors" and str(name).startswith("_"):
                del kept[name]
        self._homes[path](kept)

    def release(self, section: Branch) -> Iterator[Item]:
        """Gives a Section's Items, which lie outside any Record, as one item."""
        section.is_released = True
        if not section.is_unknown:
            self._tally.count(section.node, section.content)
        elif not section.node.has_many_starts:  # A feed shows which of the addresses failed.
            return
        if not (item := section.items()):
            return
        if self._layout.rows:
            section.own_item = item
            return
        section.own_item = dict.fromkeys(item)
        if section.errors:
            item["_errors"], section.errors = section.errors, []
        yield from self._give(section, item, partial(_restore_section, section))

    def add(self, record: Branch, around: Sequence[Branch]) -> Iterator[Item]:
        """Takes a finished Record, with the objects around it, outermost first."""
        parent, node = around[-1], record.node
        if not node.repeats:
            parent.content[node.name] = None  # So it stays if a pipeline drops the item.
        if not record.is_item:
            self._put(parent, record, self._load(record))
        elif not self._layout.rows:
            yield from self._give(record, self._load(record), partial(self._put, parent, record))
        else:
            for depth, outer in enumerate(around):
                if outer.returned is None and outer.is_item and outer.node in self._layout.leading:
                    yield from self._give_row(outer, around[:depth])
            if record.returned is None:
                yield from self._give_row(record, around)
            self._put_returned(parent, record)

    def add_unfinished(self, record: Branch, parent: Branch, may_skip_pipelines: bool) -> None:
        """Puts a Record of a stopped run into the tree, for the sake of the finished ones in it."""
        if record.returned is not None:
            self._put_returned(parent, record)
        elif may_skip_pipelines or not record.is_item:
            self._put(parent, record, self._load(record))

    def end_start(self, top: Branch) -> None:
        """Adds what one of many start addresses gave to the tree."""
        assert self._starts is not None
        self._starts.append(top.section(self._root).render(self._annotate))

    def tree(self, top: Branch) -> Item:
        root = self._root
        return {root.name: top.section(root).render(self._annotate) if self._starts is None else self._starts}

    def _give(self, branch: Branch, item: Item, take_back: Callable[[Item], None]) -> Iterator[Item]:
        self._homes[branch.path] = take_back
        item = {**item, "_path": branch.path, "_url": branch.url}
        yield self.make_item(branch.node, item) if self.make_item else item
        if self._are_homes_brief:
            del self._homes[branch.path]

    def _give_row(self, record: Branch, around: Sequence[Branch]) -> Iterator[Item]:
        row = self._load(record)
        keep: Callable[[Item], None] = partial(self._put, around[-1], record)
        if record.node in self._layout.holders:
            row, record.returned = self._without_rows(record, row), []
            keep = record.returned.append
        enclosing = {name: value for name, value in self._enclosing_fields(around) if name not in row}

        def take_back(item: Item) -> None:
            keep({name: value for name, value in item.items() if name not in enclosing})

        yield from self._give(record, enclosing | row, take_back)

    def _enclosing_fields(self, around: Sequence[Branch]) -> Iterator[tuple[str, Any]]:
        """Yields the Items of the enclosing Records, and of their Sections on the way, outermost first."""
        prefix = ""
        for outer in around:
            if not outer.in_record:
                continue
            prefix = f"{outer.node.name}." if outer.node.is_record else f"{prefix}{outer.node.name}."
            if outer.node.id in self._loaders and outer.loaded is None:
                outer.loaded = self._try_loader(outer, outer.render())[0]
            for name, value in outer.items().items():
                value = (outer.loaded or {}).get(name, value)
                yield prefix + name, deepcopy(value) if isinstance(value, list | dict) else value

    def _without_rows(self, branch: Branch, rendered: Item) -> Item:
        """Returns a row without the rows in it. Its errors so far go with it."""
        branch.errors = []
        for child in branch.node.children:
            if child in self._layout.apart:
                rendered.pop(child.name, None)
            elif child in self._layout.holders and isinstance(inner := rendered.get(child.name), dict):
                self._without_rows(branch.section(child), inner)
        return rendered

    def _with_rows(self, branch: Branch, row: Item) -> Item:
        """Returns a row that has come back, with the rows in it again, and the errors since it was given."""
        whole = {}
        for child in branch.node.children:
            inner = row.get(child.name)
            if child in self._layout.apart:
                whole[child.name] = branch.value(child)
            elif child in self._layout.holders:
                whole[child.name] = self._with_rows(branch.section(child), inner if isinstance(inner, dict) else {})
            elif child.name in row:
                whole[child.name] = inner
        whole |= {name: value for name, value in row.items() if name not in whole}
        if branch.errors:
            whole["_errors"] = [*(row.get("_errors") or ()), *branch.errors]
        return whole

    def _put_returned(self, parent: Branch, record: Branch) -> None:
        for row in record.returned or ():
            self._put(parent, record, self._with_rows(record, row))

    def _put(self, parent: Branch, record: Branch, value: Item) -> None:
        name = record.node.name
        if not record.node.repeats:
            parent.content[name] = value
            return
        if parent.content.get(name) is None:
            is_read = self.are_items_read and record.in_item and not record.is_item
            parent.content[name] = [] if is_read else self._new_list()
        parent.content[name].append(value)

    def _load(self, branch: Branch) -> Item:
        record: Item = branch.render(self._annotate)
        if branch.node.id not in self._loaders:
            return record
        record, reason = self._try_loader(branch, record)
        if reason:
            self._tally.add(Row(b"", RowKind.ERROR, branch.node.id, [branch.url, reason, Code.LOADER_FAILED]))
            record.setdefault("_errors", []).append(error_entry(branch.node, branch.url, reason))
        return record

    def _try_loader(self, branch: Branch, record: Item) -> tuple[Item, str | None]:
        """Returns the loaded Record, or the rule's own with the reason."""
        try:
            return self._loaders[branch.node.id](record, branch.url), None
        except Exception as error:
            return record, f"The item loader failed, so these are the rule's own values: {error}"


def error_entry(node: NodePlan, url: str, reason: str) -> dict[str, str]:
    return {"node": node.path, "url": url, "reason": reason}


def _restore_section(section: Branch, item: Item) -> None:
    section.errors[:0] = item.pop("_errors", None) or ()
    section.own_item = item
