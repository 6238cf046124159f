"""Builds a run's profile from its rows, which come in the site's order however the run was resumed or shared."""

import json
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from random import Random
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import Row, RowKind
from wiccap_scrapy.monitor.drift.profile import (
    NodeProfile,
    OddPages,
    PackedValues,
    Profile,
    Value,
    meaning_of,
    reach_of,
)
from wiccap_scrapy.problems import Code

SAMPLED_VALUES = 100
# The checks count a page's values as WORTH_OF_A_PAGE trials at most, so a rule with many Items samples few more.
MANY_ITEMS = 100
VALUES_OF_A_PAGE = 12
PAGES_BETWEEN_PACKINGS = 200
# Uneven, so as not to keep step with a list's adverts. Fixed, so that an unchanged list gives the same sample.
_GAPS = [Random(number).random() for number in range(SAMPLED_VALUES)]

_TEXT_LENGTH = 80
_URL_LENGTH = 500
_as_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
_OPEN, _VALUE, _COUNTS = int(RowKind.OPEN), int(RowKind.VALUE), int(RowKind.COUNTS)


@dataclass(slots=True)
class _Watch:
    profile: NodeProfile
    values: list[Value] | PackedValues = field(default_factory=list)
    filled: int = 0
    misses: int = 0
    due: int = 1  # The number of the next value to be sampled.
    last_owner: int = -1
    stride: int = 1  # Until the sample is full, one in so many of this page's values is taken.


class Profiler:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        date = datetime.now(UTC).date().isoformat()
        self._watches = [
            _Watch(NodeProfile(date, meaning_of(node), reach_of(node), node.node.optional)) for node in plan.nodes
        ]
        self._items = [
            {child.name: self._watches[child.id] for child in node.children if child.is_item} for node in plan.nodes
        ]
        self._never_empty = [
            {child.name for child in node.children if child.is_item and len(child.stages) == 1} for node in plan.nodes
        ]
        self._has_many_items = sum(node.is_item for node in plan.nodes) > MANY_ITEMS
        self._random = Random(0)
        self._opened = 0
        self._url = ""
        self._refused, self._blank = OddPages(), OddPages()
        self._skipped: set[int] = set()
        self._failed: set[int] = set()

    def watching(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            if row.kind == _OPEN:
                self._note_object(row.node, *row.data)
            elif row.kind == _COUNTS:
                self._note_page(*row.data[:3])
                self._note_if_blank(*row.data[1:3])
            else:
                self._note_other(row)
            yield row

    def add_page(self, rows: Iterable[Row]) -> None:
        """Takes one page's rows, in place of `watching`. Pages may come in any order."""
        self._opened += 1
        deque(self.watching(rows), maxlen=0)

    def profile(self) -> Profile:
        """The profile of the rows so far."""
        nodes = self._plan.nodes
        objects: Counter[int] = Counter()  # For each node, those in which it was looked for.
        for owner, watch in zip(nodes, self._watches, strict=True):
            objects.update({child.id: watch.profile.count for child in owner.children})
        for node, watch in zip(nodes, self._watches, strict=True):
            profile = watch.profile
            profile.values = watch.values
            matches_once_an_object = node.is_item and not (node.repeats and len(node.stages) > 1)
            profile.tried = profile.count + watch.misses if matches_once_an_object else objects[node.id]
            filled = watch.filled if node.is_item else profile.tried - watch.misses
            profile.filled = max(0, min(filled, profile.tried))
        profiles = {node.path: watch.profile for node, watch in zip(nodes, self._watches, strict=True)}
        return Profile(profiles, self._refused, self._blank)

    def skipped(self) -> set[str]:
        """The nodes that a query kept from some of their pages."""
        return self._with_all_below(self._skipped)

    def cut_short(self) -> set[str]:
        """The nodes whose counts an error has lowered."""
        return self._with_all_below(self._failed)

    def _with_all_below(self, tops: set[int]) -> set[str]:
        return {node.path for top in tops for node in self._plan.nodes[top].reachable()}

    def _note_object(self, node: int, url: str, values: Mapping[str, Any]) -> None:
        """Counts an object's values. It runs for each Record of the site, so it must stay cheap."""
        self._opened += 1
        items, never_empty = self._items[node], self._never_empty[node]
        for name, value in values.items():
            if value is not None:
                watch = items[name]
                watch.filled += 1
                if watch.filled == watch.due:
                    twins = [other for other, its in values.items() if its == value and other != name]
                    self._sample(watch, value, url, twins)
        if len(values) < len(items) and never_empty and (values or not self._plan.nodes[node].next_link):
            for name in never_empty - values.keys():
                items[name].profile.missed_on = url[:_URL_LENGTH]
                never_empty.remove(name)

    def _note_page(self, url: str, matches: list[tuple[int, int]], misses: list[tuple[int, int]]) -> None:
        self._url = url = url[:_URL_LENGTH]
        self._refused.among += 1
        self._blank.among += 1
        if self._has_many_items and not self._blank.among % PAGES_BETWEEN_PACKINGS:
            self._pack_samples()
        for node, count in matches:
            if self._has_many_items:
                self._watches[node].stride = count // VALUES_OF_A_PAGE or 1
            profile = self._watches[node].profile
            profile.count += count
            profile.squares += count * count
            profile.pages += 1
            profile.url = profile.url or url
        if not misses:
            return
        matched = dict(matches)
        missed = [node for node, count in misses if count]
        for node, count in misses:
            self._watches[node].misses += count
        for node in missed:
            profile = self._watches[node].profile
            if node not in matched:
                profile.pages += 1
            profile.pages_with_misses += 1
            profile.missed_on = profile.missed_on or url

    def _pack_samples(self) -> None:
        """Shrinks the samples in memory. Most stay packed, as the run has left their part of the site."""
        for watch in self._watches:
            watch.values = PackedValues.of(watch.values)

    def _note_if_blank(self, matches: list[tuple[int, int]], misses: list[tuple[int, int]]) -> None:
        if misses and (node := blank_node(self._plan, matches, misses)):
            _count(self._blank, node, self._url)

    def _note_other(self, row: Row) -> None:
        node = self._plan.nodes[row.node]
        if row.kind == _VALUE:
            watch = self._watches[row.node]
            if row.data is not None and watch.last_owner != self._opened:
                watch.last_owner = self._opened
                watch.filled += 1
                if watch.filled == watch.due:
                    self._sample(watch, row.data, self._url, [])
        elif row.kind == RowKind.KEPT_COUNTS:
            self._note_page(*row.data[:3])
        elif row.kind == RowKind.SKIPPED:
            self._skipped.add(row.node)
        elif row.kind == RowKind.ERROR:
            self._failed.add(row.node)
            profile = self._watches[row.node].profile
            profile.missed_on = profile.missed_on or row.data[0][:_URL_LENGTH]
        elif row.kind == RowKind.WARNING and row.code == Code.BLOCK_PAGE:
            _count(self._refused, node, row.data[0][:_URL_LENGTH])

    def _sample(self, watch: _Watch, value: Any, url: str, twins: list[str]) -> None:
        """Puts a value into the reservoir sample, and draws the gap to the next, so that few are looked at."""
        parts = len(value) if isinstance(value, list) else 1
        if isinstance(value, list) and value:
            value = self._random.choice(value)
        text = value if isinstance(value, str) else _as_json(value)
        if not isinstance(watch.values, list):
            watch.values = list(watch.values)
        values, sampled = watch.values, Value(text[:_TEXT_LENGTH], len(text), url[:_URL_LENGTH], twins, parts)
        watch.due += 1
        if len(values) < SAMPLED_VALUES:
            watch.due += int(_GAPS[len(values)] * (2 * watch.stride - 1))
            values.append(sampled)
        else:
            values[self._random.randrange(SAMPLED_VALUES)] = sampled
        if len(values) == SAMPLED_VALUES:
            watch.due += int(watch.filled * ((1 - self._random.random()) ** (-1 / SAMPLED_VALUES) - 1))


def blank_node(plan: Plan, matches: list[tuple[int, int]], misses: list[tuple[int, int]]) -> NodePlan | None:
    """Returns the node that a page was read for, if that looked for several values there and found none."""
    nodes = plan.nodes
    items = [nodes[node] for node, count in misses if count and nodes[node].is_item]
    is_blank = len(items) > 1 and not any(nodes[node].is_item for node, _ in matches)
    return (items[0].parent or items[0]) if is_blank else None


def _count(odd: OddPages, node: NodePlan, url: str) -> None:
    odd.count += 1
    if odd.count == 1:
        odd.node, odd.url = node.path, url
