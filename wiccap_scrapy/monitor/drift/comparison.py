"""Finds where a run departs from the normal one."""

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.monitor.drift.likeness import Likeness
from wiccap_scrapy.monitor.drift.odds import Limits, Rate, has_fallen, odds_of_count, odds_of_fall
from wiccap_scrapy.monitor.drift.profile import NodeProfile, OddPages, Profile
from wiccap_scrapy.monitor.drift.values import Change, ValueCheck
from wiccap_scrapy.phrases import counted

_FEW = 3
_NEARLY_ALL = 0.8


class Departure(NamedTuple):
    node: NodePlan
    url: str
    what: str


def departures(
    plan: Plan,
    normal: Profile,
    run: Profile,
    limits: Limits,
    unseen: Collection[str] = (),
    cut_short: Collection[str] = (),
) -> list[Departure]:
    """Each node's first departure. Those `unseen` are not compared, nor are the counts of those `cut_short`."""
    by_path = {node.path: node for node in plan.nodes}
    found = []
    if _are_more(normal.refused, run.refused, limits) or (run.refused.count and not normal.refused.count):
        what = f"{_tell(run.refused)} read like a block page, against {_tell(normal.refused)} before."
        found.append(Departure(by_path[run.refused.node], run.refused.url, what))
    elif _are_more(normal.blank, run.blank, limits) and run.blank.node not in unseen:
        what = f"{_tell(run.blank)} gave no value at all, against {_tell(normal.blank)} before."
        found.append(Departure(by_path[run.blank.node], run.blank.url, what))
    baselines = [_Baseline(nodes, run.nodes, limits) for nodes in (normal.nodes, normal.earliest)]
    explained = {departure.node for departure in found}
    for node in plan.root.walk():
        if node.path in unseen:
            continue
        # What is missing above is missing below too, and is told once.
        with_counts = node.path not in cut_short and explained.isdisjoint((node, *node.ancestors()))
        for baseline in baselines:
            if change := next(baseline.changes(node, with_counts), None):
                what = change.what
                if baseline.old is normal.earliest:
                    what += f" That has crept in since {baseline.old[node.path].date}."
                found.append(Departure(node, change.url or plan.start.url, what))
                explained.add(node)
                break
    return found


def edited(normal: Profile, run: Profile) -> list[str]:
    """The nodes whose values can't be compared, as the rule now asks for something else."""
    return [path for path, node in run.nodes.items() if normal.nodes.get(path, node).meaning != node.meaning]


def _are_more(old: OddPages, new: OddPages, limits: Limits) -> bool:
    before, now = (Rate.of(odd.among - odd.count, odd.among, odd.among) for odd in (old, new))
    return (
        new.count > 2 * old.count
        and 1 - now.share > 2 * (1 - before.share)
        and odds_of_fall(before, now) < limits.chance
    )


def _tell(odd: OddPages) -> str:
    return f"{odd.count:,} of {counted(odd.among, 'page')}"


class _Baseline:
    def __init__(self, old: Mapping[str, NodeProfile], new: Mapping[str, NodeProfile], limits: Limits) -> None:
        self.old, self.new, self.limits = old, new, limits
        self._likeness = lru_cache(maxsize=16)(self._likeness_within)

    def changes(self, node: NodePlan, with_counts: bool) -> Iterator[Change]:
        old, new = self.old.get(node.path), self.new[node.path]
        if old is None or old.meaning != new.meaning:
            return iter(())
        is_excused = new.is_optional and not old.is_optional
        counts = self._count(node, old, new) if with_counts and old.reach == new.reach and not is_excused else ()
        fill = self._fill(node, old, new) if (with_counts or node.is_item) and not is_excused else ()
        values = ValueCheck(node.name, old.values, new.values, self.limits).changes(lambda: self._likeness(node.parent))
        return chain(counts, fill, values)

    def _likeness_within(self, parent: NodePlan) -> Likeness:
        known = (child for child in parent.children if child.path in self.old)
        return Likeness({child.name: self.old[child.path].values for child in known})

    def _count(self, node: NodePlan, old: NodeProfile, new: NodeProfile) -> Iterator[Change]:
        if not node.node.repetitive or new.count >= old.count * (1 - self.limits.shrink):
            return
        if not (new.count or new.missed_on):
            return  # The site said that it has no results, or the list was never reached.
        # Lists that differ widely in length make their sum less sure. A paged list's last page is merely short.
        is_paged = any(above.next_link for above in node.ancestors())
        spread = 1 if is_paged else max(1, old.squares / old.count - old.count / old.pages)
        if odds_of_count(old.count / spread, new.count / spread) < self.limits.chance:
            yield Change(new.missed_on or new.url, f"The list has collapsed from {old.count:,} to {new.count:,}.")

    def _fill(self, node: NodePlan, old: NodeProfile, new: NodeProfile) -> Iterator[Change]:
        if not (old.filled and new.tried):
            return
        before, now = (Rate.of(each.filled, each.tried, each.pages) for each in (old, new))
        has_emptied = not new.filled and (
            odds_of_fall(before, now) < self.limits.chance
            or (old.filled == old.tried and (min(old.tried, new.tried) >= _FEW or not new.is_optional))
        )
        # One place in a list may break, on every page.
        were_whole, are_whole = (Rate.of(it.pages - it.pages_with_misses, it.pages, it.pages) for it in (old, new))
        is_everywhere = were_whole.share == 1 and has_fallen(were_whole, are_whole, _NEARLY_ALL, self.limits.chance)
        is_everywhere &= now.share < before.share and self.limits.share < _NEARLY_ALL
        if has_emptied or is_everywhere or has_fallen(before, now, self.limits.share, self.limits.chance):
            verb = "filled" if node.is_item else "found"
            what = (
                f"It was {verb} {new.filled:,} of {new.tried:,} times, against {old.filled:,} of {old.tried:,} before."
            )
            yield Change(new.missed_on or new.url, what)
