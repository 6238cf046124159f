"""Checks the few pages that an incremental run has read, since the many Records that it kept would hide a redesign."""

from collections.abc import Collection, Iterator

from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.monitor.drift.comparison import Departure
from wiccap_scrapy.monitor.drift.odds import Limits, Rate, has_fallen
from wiccap_scrapy.monitor.drift.profile import NodeProfile, Profile, Value

_MOST = 0.5


def fresh_departures(
    plan: Plan, normal: Profile, fresh: Profile, limits: Limits, unseen: Collection[str]
) -> Iterator[Departure]:
    """New Records are no fair sample of a site, so they are held only to what was true of every Record."""
    for node in plan.root.walk():
        if not node.is_item or node.path in unseen:
            continue
        new = fresh.nodes[node.path]
        baselines = [nodes[node.path] for nodes in (normal.nodes, normal.earliest) if node.path in nodes]
        baselines = [old for old in baselines if old.meaning == new.meaning]
        if old := next((old for old in baselines if _has_emptied(old, new, limits)), None):
            what = f"On the pages read, it was filled {new.filled:,} of {new.tried:,} times, against all {old.tried:,}"
            yield Departure(node, new.missed_on or plan.start.url, f"{what} before.")
        elif baselines and all(_has_lost_digits(old, new, limits) for old in baselines):
            odd = without_digits(new)[0]
            what = f"On the pages read, its values are no longer numbers: {odd.text!r}, where it had"
            yield Departure(node, odd.url, f"{what} {baselines[0].values[0].text!r}.")


def without_digits(profile: NodeProfile) -> list[Value]:
    return [value for value in profile.values if not any(map(str.isdigit, value.text))]


def _has_emptied(old: NodeProfile, new: NodeProfile, limits: Limits) -> bool:
    before, now = (Rate.of(each.filled, each.tried, each.pages) for each in (old, new))
    return before.share == 1 and not new.is_optional and now.trials > 1 and _has_collapsed(before, now, limits)


def _has_lost_digits(old: NodeProfile, new: NodeProfile, limits: Limits) -> bool:
    if not (old.values and len(new.values) > 1 and all(value.kind == "numbers" for value in old.values)):
        return False
    now = Rate.of(len(new.values) - len(without_digits(new)), len(new.values), new.pages)
    return _has_collapsed(Rate.of(len(old.values), len(old.values), old.pages), now, limits)


def _has_collapsed(before: Rate, now: Rate, limits: Limits) -> bool:
    return has_fallen(before, now, max(limits.share, _MOST), limits.chance)
