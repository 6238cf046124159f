"""Gives a repair its pages: those that the user has saved, or the kept samples and the site as it is now."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from wiccap_scrapy.crawl.saved_files import saved_file
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.page.page import MAX_PAGE_BYTES, Page, PageError
from wiccap_scrapy.repair.findings import Repair
from wiccap_scrapy.repair.given import by_door
from wiccap_scrapy.repair.supply import Supply
from wiccap_scrapy.repair.walk import repair
from wiccap_scrapy.rule.model import Rule


class NoSamples(ValueError):
    """There is nothing to compare the site with."""


def repair_from_pages(rule: Rule, arguments: Mapping[str, str], pairs: Sequence[tuple[Page, Page]]) -> Repair:
    """Nothing is fetched. Links are followed to files in the pages' own folders."""
    plan = compile_rule(rule, arguments, arguments.get("start_url"))
    old, new = ({page.site_root for page in pages if page.site_root} for pages in zip(*pairs, strict=True))
    supply = Supply(by_door(plan, pairs), partial(_saved, old), lambda fetches: [_saved(new, each) for each in fetches])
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


def repair_from_state(rule: Rule, arguments: Mapping[str, str], settings: Mapping[str, Any]) -> Repair:
    raise NoSamples
