"""Counts what a run found, and judges it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import Row, RowKind
from wiccap_scrapy.output.outages import FetchCounts
from wiccap_scrapy.problems import CUTS_LIST_SHORT, DOUBTS_OF_LIST, LISTED_APART, RULE_MISFITS, Code, Problem

_NEVER_MATCHED = 'Its locator is wrong, or the site has changed. If it may be absent, mark it Optional="True".'
_UNMATCHED_UNDER_QUERY = (
    "It never matched on the pages that the query needed. It may match on others, or the site has changed."
)
_ERRORS_LISTED_APART = frozenset({Code.NEXT_MISSES_PAGER, Code.TOTAL_DIFFERS, Code.RECURSION_LIMIT})


@dataclass
class _Group:
    """Rows that are reported as one problem."""

    first: Row
    count: int = 0


class Tally:
    """The counts of a run, by node id, and the problems that its rows show."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.matches: Counter[int] = Counter()
        self.misses: Counter[int] = Counter()
        self.kept: dict[int, int] = defaultdict(int)  # Counted for each value, where a Counter would be slow.
        self.filled: dict[int, int] = defaultdict(int)
        self.left_out: Counter[int] = Counter()
        self.filtered: Counter[int] = Counter()  # Records that were read, and that the query left out.
        self.unread: Counter[int] = Counter()  # Records that an incremental run took from its store.
        self.cut_short: set[int] = set()  # Nodes whose lists may go on, though nothing failed.
        self.has_lost_a_start = False
        self.fetches = FetchCounts(plan)
        self._skipped: set[int] = set()
        self._first_miss: dict[int, str] = {}
        self._errors: dict[tuple[int, Code | None], _Group] = {}
        self._warnings: dict[tuple[int, Code, str], _Group] = {}

    def add(self, row: Row) -> None:
        if row.kind in (RowKind.COUNTS, RowKind.KEPT_COUNTS):
            url, matches, misses, *fetch = row.data
            if fetch:  # Journals of the first release don't say.
                self.fetches.add(url, *fetch)
            for node, count in matches:
                self.matches[node] += count
            for node, count in misses:
                if count:
                    self.misses[node] += count
                    self._first_miss.setdefault(node, url)
        elif row.kind == RowKind.ERROR:
            kind = row.code if row.code in _ERRORS_LISTED_APART else None
            self._errors.setdefault((row.node, kind), _Group(row)).count += 1
        elif row.kind == RowKind.CUT_SHORT:
            self.cut_short.add(row.node)
        elif row.kind == RowKind.RECORD_NOTE and row.data[0]:
            self.unread[row.node] += 1
        elif row.kind == RowKind.WARNING:
            code = row.code
            if code in CUTS_LIST_SHORT or code in DOUBTS_OF_LIST:
                self.cut_short.add(row.node)
            variant = row.data[1] if code in LISTED_APART else ""
            self._warnings.setdefault((row.node, code, variant), _Group(row)).count += 1

    def skip(self, node: NodePlan) -> None:
        """Notes that the query kept this node, and all below it, from some of their pages."""
        if node.id not in self._skipped:
            self._skipped.update(each.id for each in node.reachable())

    def count(self, node: NodePlan, content: Mapping[str, Any]) -> None:
        kept, filled = self.kept, self.filled
        kept[node.id] += 1
        for item, name in node.item_names:
            kept[item] += 1
            if content.get(name) is not None:
                filled[item] += 1

    @property
    def start_failed(self) -> bool:
        """Whether the start page could not be read or, of many, none could."""
        return self.has_lost_a_start and not (self.plan.root.has_many_starts and self.matches[self.plan.root.id])

    @property
    def error_count(self) -> int:
        return sum(group.count for group in self._errors.values())

    def errors_by_node(self) -> dict[int, int]:
        counts: Counter[int] = Counter()
        for (node, _), group in self._errors.items():
            counts[node] += group.count
        return counts

    def errors(self) -> list[Problem]:
        """The first error of each node, with the count of all its errors. Those that fail the run are checks."""
        return [self._problem(group) for (_, code), group in self._errors.items() if code not in RULE_MISFITS]

    def warnings(self) -> list[Problem]:
        warnings = [self._problem(group) for group in self._warnings.values()]
        for node_id, url in sorted(self._first_miss.items()):
            if node_id in self._skipped and self._never_matched(node_id):
                node = self.plan.nodes[node_id]
                warnings.append(self.plan.problem(Code.UNMATCHED_UNDER_QUERY, node, url, _UNMATCHED_UNDER_QUERY))
        return warnings

    def failed_checks(self) -> list[Problem]:
        """A problem for each Next that missed its pager, Required node that missed, and other that never matched."""
        failures = [self._problem(group) for (_, code), group in self._errors.items() if code in RULE_MISFITS]
        for node_id, url in sorted(self._first_miss.items()):
            node, misses = self.plan.nodes[node_id], self.misses[node_id]
            if node.node.required:
                failures.append(self.plan.problem(Code.REQUIRED_MISSED, node, url, count=misses))
            elif self._never_matched(node_id) and node_id not in self._skipped:
                failures.append(self.plan.problem(Code.NEVER_MATCHED, node, url, _NEVER_MATCHED, misses))
        return failures

    def _never_matched(self, node_id: int) -> bool:
        node = self.plan.nodes[node_id].node
        return not (self.matches[node_id] or node.optional or node.required)

    def _problem(self, group: _Group) -> Problem:
        row = group.first
        url, message = row.data[:2]
        return self.plan.problem(row.code, self.plan.nodes[row.node], url, message, group.count)
