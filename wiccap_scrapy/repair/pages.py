"""Gives a repair its pages: those that the user has saved, or the kept samples and the site as it is now."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.saved_files import saved_file
from wiccap_scrapy.monitor.drift.samples import PageType, Samples, read_samples
from wiccap_scrapy.monitor.state import state_folder
from wiccap_scrapy.page.page import MAX_PAGE_BYTES, Page, PageError
from wiccap_scrapy.repair.findings import Repair
from wiccap_scrapy.repair.given import by_page_type
from wiccap_scrapy.repair.supply import Sample, Supply
from wiccap_scrapy.repair.walk import repair
from wiccap_scrapy.rule.model import Rule


def repair_from_pages(rule: Rule, arguments: Mapping[str, str], pairs: Sequence[tuple[Page, Page]]) -> Repair:
    """Nothing is fetched. Links are followed to files in the pages' own folders."""
    plan = compile_rule(rule, arguments, arguments.get("start_url"))
    old, new = ({page.site_root for page in pages if page.site_root} for pages in zip(*pairs, strict=True))
    supply = Supply(
        by_page_type(plan, pairs), partial(_saved, old), lambda fetches: [_saved(new, each) for each in fetches]
    )
    return repair(plan, supply)


def _saved(roots: set[str], fetch: Fetch) -> Page | NoPage:
    root = next((root for root in sorted(roots) if fetch.url.startswith(root)), None)
    if root is None or fetch.body is not None:
        return NoPage()
    path, url = saved_file(fetch.url)
    if not path.is_relative_to(saved_file(root + "_")[0].parent) or not os.path.isfile(path):  # noqa: PTH113
        return NoPage(f"There is no file {path} .")
    try:
        with path.open("rb") as file:
            return Page.from_bytes(url.geturl(), file.read(MAX_PAGE_BYTES + 1), site_root=root)
    except (OSError, PageError) as error:
        return NoPage(str(error))


def kept_samples(rule: Rule, arguments: Mapping[str, str], settings: Mapping[str, Any]) -> Samples:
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
    plan: Plan, samples: Samples, fetch: Callable[[Sequence[Fetch]], list[Page | NoPage]]
) -> Repair:
    """`plan` must have the samples' stand-ins, or no use for them."""
    from wiccap_scrapy.fetch.secrets import Secrets

    kept: dict[PageType, list[Sample]] = {}
    for each in samples.pages:
        for page_type in each.page_types:
            kept.setdefault(page_type, []).append(Sample(each.fetch, each.page))
    found = repair(plan, Supply(kept, lambda _: NoPage(), fetch))
    return found.masked(Secrets(plan, os.environ, ()).mask)
