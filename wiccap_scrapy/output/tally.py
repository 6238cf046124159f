"""Counts what a run found, and judges it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import Row, RowKind

_UNFINISHED_PAGE = "Name what it needs with WaitFor."  # How the browser's warnings of missing content end.


@dataclass
class _Notice:
    url: str
    message: str
    times: int = 0


class Tally:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.matches: Counter[int] = Counter()
        self.misses: Counter[int] = Counter()
        self.kept: dict[int, int] = defaultdict(int)  # Counted for each value, where a Counter would be slow.
        self.filled: dict[int, int] = defaultdict(int)
        self.left_out: Counter[int] = Counter()
        self.filtered: Counter[int] = Counter()  # Records that were read, and that the query left out.
        self.cut_short: set[int] = set()  # Nodes whose lists may go on, though nothing failed.
        self.start_failed = False
        self._skipped: set[int] = set()
        self._first_miss: dict[int, str] = {}
        self._errors: dict[int, _Notice] = {}
        self._warnings: dict[tuple[int, str], _Notice] = {}

    def add(self, row: Row) -> None:
        if row.kind == RowKind.COUNTS:
            url, matches, misses = row.data
            for node, count in matches:
                self.matches[node] += count
            for node, count in misses:
                if count:
                    self.misses[node] += count
                    self._first_miss.setdefault(node, url)
        elif row.kind == RowKind.ERROR:
            self._errors.setdefault(row.node, _Notice(*row.data)).times += 1
        elif row.kind == RowKind.CUT_SHORT:
            self.cut_short.add(row.node)
        else:
            if row.data[1].endswith(_UNFINISHED_PAGE):
                self.cut_short.add(row.node)
            self._warnings.setdefault((row.node, row.data[1][:36]), _Notice(*row.data)).times += 1

    def skip(self, node: NodePlan) -> None:
        """The query kept this node, and all below it, from some of their pages."""
        waiting = [node]
        while waiting:
            if (each := waiting.pop()).id not in self._skipped:
                self._skipped.add(each.id)
                waiting += each.children

    def count(self, node: NodePlan, content: Mapping[str, Any]) -> None:
        kept, filled = self.kept, self.filled
        kept[node.id] += 1
        for child in node.children:
            if child.is_item:
                kept[child.id] += 1
                if content.get(child.name) is not None:
                    filled[child.id] += 1

    @property
    def error_count(self) -> int:
        return sum(notice.times for notice in self._errors.values())

    def errors_by_node(self) -> dict[int, int]:
        return {node: notice.times for node, notice in self._errors.items()}

    def errors(self) -> list[str]:
        return [self._describe(node, notice) for node, notice in self._errors.items()]

    def warnings(self) -> list[str]:
        notices = [self._describe(node, notice) for (node, _), notice in self._warnings.items()]
        doubt = "It never matched on the pages that the query needed. It may match on others, or the site has changed."
        return notices + [
            self._describe(node, _Notice(url, doubt))
            for node, url in sorted(self._first_miss.items())
            if node in self._skipped and self._never_matched(node)
        ]

    def failed_checks(self) -> list[str]:
        return list(self._failed_checks())

    def _failed_checks(self) -> Iterator[str]:
        for node_id, url in sorted(self._first_miss.items()):
            node, misses = self.plan.nodes[node_id], self.misses[node_id]
            place, times = self.plan.locate(node), "once" if misses == 1 else f"{misses:,} times"
            if node.node.required:
                yield f"{place} is Required, but missed {times}, first on {url}"
            elif self._never_matched(node_id) and node_id not in self._skipped:
                yield (
                    f"{place} was tried {times} and never matched, first on {url} . "
                    'Its locator is wrong, or the site has changed. If it may be absent, mark it Optional="True".'
                )

    def _never_matched(self, node_id: int) -> bool:
        node = self.plan.nodes[node_id].node
        return not (self.matches[node_id] or node.optional or node.required)

    def _describe(self, node: int, notice: _Notice) -> str:
        more = f" (and {notice.times - 1:,} more)" if notice.times > 1 else ""
        return f"{self.plan.locate(self.plan.nodes[node])} on {notice.url} : {notice.message}{more}"
