"""Runs a repair on the pages that the user has saved, or on the kept samples and the site as it is now."""

import os
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.engine.work import Fetch, Slot, Task
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.credentials import credential_stand_ins, swap_in_urls
from wiccap_scrapy.fetch.saved_site import SavedSites
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.monitor.drift.samples import KeptPages, PageType, read_samples
from wiccap_scrapy.monitor.state import state_folder
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.repair.findings import Repair
from wiccap_scrapy.repair.page_pairs import PagePair, PagePairs
from wiccap_scrapy.repair.walk import repair
from wiccap_scrapy.rule.model import Rule


def repair_from_pages(rule: Rule, arguments: Mapping[str, str], pairs: Sequence[tuple[Page, Page]]) -> Repair:
    """Repairs a rule from pairs of an old page and a new. Links are followed only to files in their own folders."""
    plan = compile_rule(rule, arguments, arguments.get("start_url"))
    old, new = (SavedSites({page.site_root for page in side if page.site_root}) for side in zip(*pairs, strict=True))
    return repair(plan, PagePairs(_by_page_type(plan, pairs), old, new))


def kept_samples(rule: Rule, arguments: Mapping[str, str], settings: Mapping[str, Any]) -> KeptPages:
    folder = state_folder(rule, arguments, settings.get("WDM_STATE_DIR"))
    try:
        samples = read_samples(folder)
    except ValueError as error:
        raise BadUsage(str(error)) from None
    if samples is None or not samples.pages:
        raise BadUsage(
            f"No good run of {rule.origin} has kept pages in {folder}. Run this where the crawl runs, with its -a "
            "arguments and its -s WDM_STATE_DIR, or give pages with --old and --new."
        )
    return samples


def repair_from_samples(
    plan: Plan, samples: KeptPages, site: PageSource, secrets: Mapping[str, str] = os.environ
) -> Repair:
    """Repairs a rule from the pages that a good run kept. `plan` must have their stand-ins, or no use for them."""
    from wiccap_scrapy.fetch.secrets import Secrets

    credentials = {stand_in: value for value, stand_in in credential_stand_ins(plan.start.url).items()}
    kept: dict[PageType, list[PagePair]] = {}
    for each in samples.pages:
        for page_type in each.page_types:
            kept.setdefault(page_type, []).append(PagePair(swap_in_urls(each.fetch, credentials), each.page))
    return repair(plan, PagePairs(kept, SavedSites(), site)).masked(Secrets(plan, secrets, ()).mask)


def _by_page_type(plan: Plan, pairs: Sequence[tuple[Page, Page]]) -> dict[PageType, list[PagePair]]:
    """Groups the pairs by page type. A page is a start page, unless more of the rule matches it as another."""
    page_types = [(node, stage) for node in plan.nodes for stage in range(1, len(node.stages))]
    samples: dict[PageType, list[PagePair]] = {}
    for old, new in pairs:
        fits = [_fit(plan, node, stage, old) if len(page_types) > 1 else 1 for node, stage in page_types]
        chosen = [page_type for page_type, fit in zip(page_types, fits, strict=True) if fit == max(fits)]
        for node, stage in chosen[:1] if chosen[0] == page_types[0] else chosen:
            samples.setdefault((node.path, stage), []).append(PagePair(Fetch(old.url), old, new))
    return samples


def _fit(plan: Plan, node: NodePlan, stage: int, page: Page) -> tuple[float, int]:
    found: dict[int, bool] = {}

    def observe(tried: NodePlan, scope: object, matches: Sequence[object]) -> None:
        if any(each.finder or (each.link and each.link.link.type != "Static") for each in tried.stages):
            found[tried.id] = found.get(tried.id, False) or bool(matches)

    step(plan, Task(Fetch(page.url), (Slot(b"", node.id, stage),)), page, observer=observe)
    return fmean(found.values()) if found else 0, sum(found.values())
