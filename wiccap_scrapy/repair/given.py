"""Old and new pages that the user gives: which kind of page each pair is."""

from collections.abc import Sequence
from statistics import fmean

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.engine.work import Fetch, Slot, Task
from wiccap_scrapy.monitor.drift.samples import PageType
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.repair.supply import Sample


def by_page_type(plan: Plan, pairs: Sequence[tuple[Page, Page]]) -> dict[PageType, list[Sample]]:
    """An old page is a start page, unless more of the rule matches if it is taken for one behind a link."""
    page_types = [(node, stage) for node in plan.nodes for stage in range(1, len(node.stages))]
    samples: dict[PageType, list[Sample]] = {}
    for old, new in pairs:
        fits = [_fit(plan, node, stage, old) if len(page_types) > 1 else 1 for node, stage in page_types]
        chosen = [page_type for page_type, fit in zip(page_types, fits, strict=True) if fit == max(fits)]
        for node, stage in chosen[:1] if chosen[0] == page_types[0] else chosen:
            samples.setdefault((node.path, stage), []).append(Sample(Fetch(old.url), old, new))
    return samples


def _fit(plan: Plan, node: NodePlan, stage: int, page: Page) -> tuple[float, int]:
    found: dict[int, bool] = {}

    def observe(tried: NodePlan, scope: object, matches: Sequence[object]) -> None:
        if any(each.finder or (each.link and each.link.link.type != "Static") for each in tried.stages):
            found[tried.id] = found.get(tried.id, False) or bool(matches)

    step(plan, Task(Fetch(page.url), (Slot(b"", node.id, stage),)), page, observer=observe)
    return fmean(found.values()) if found else 0, sum(found.values())
