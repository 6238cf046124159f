"""Runs a rule on the sample with the real engine, and settles what the run shows to be shaky."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from wiccap_scrapy.analysis.safe_links import is_action, is_page
from wiccap_scrapy.discover.content import has_link
from wiccap_scrapy.discover.sample import SiteSample
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.offline import OfflineRun
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.work import Fetch, RowKind
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.rule.model import Node, Rule

_MAX_STEPS = 1500
_SPARE_PAGES = 5  # Of the budget, for the search for pages that the rule does not reach.


@dataclass
class Finding:
    """What one node of the rule gave."""

    tried: int = 0
    filled: int = 0
    values: list[tuple[Page, list[Any]]] = field(default_factory=list)  # For each time that it was tried.
    errors: list[str] = field(default_factory=list)


@dataclass
class SampleRun:
    findings: dict[tuple[str, ...], Finding]  # By the names from below the root down to the node.
    links: list[tuple[Page, str]]  # That the rule follows, whether their pages are in the sample or not.
    ends: list[str] = field(default_factory=list)  # The links that lead to no further list.
    has_whole_lists: bool = True  # Whether every page with links to follow was read.


def try_out(rule: Rule, sample: SiteSample) -> SampleRun:
    """Runs the rule over the sample's pages, and returns what each node gave.

    While the budget lasts, the further pages of its lists are added to the sample.
    """
    plan = compile_rule(rule, start_url="http://start.invalid/")  # Never fetched: the start page is at hand.
    paths = {id(node): path for path, node in _paths(rule.root, ())}
    trial = SampleRun(defaultdict(Finding), [])

    def finding_of(node: NodePlan) -> Finding:
        return trial.findings[paths.get(id(node.node), ())]

    def observe(node: NodePlan, scope: Scope, results: Sequence[Any]) -> None:
        finding = finding_of(node)
        finding.tried += 1
        if results:
            finding.filled += 1
        finding.values.append((scope.page, list(results)))

    run = OfflineRun(plan, sample.start.url, observe)
    steps = 0
    for task in run.tasks():
        is_list = any(_leads_on(plan.nodes[slot.node]) for slot in task.slots)
        if task.depth and not is_list:
            trial.ends.append(task.fetch.url)
        elif task.depth and task.fetch.body is None and sample.room > _SPARE_PAGES:
            sample.take([task.fetch.url], 1, sample.start)
        if steps == _MAX_STEPS or (task.depth and not _is_sampled(task.fetch, sample)):
            if is_list:
                trial.has_whole_lists = False
            continue
        steps += 1
        page = sample.page_at(task.fetch.url) or sample.start
        outcome = run.settle(task, page)
        for row in outcome.rows:
            if row.kind == RowKind.ERROR:
                finding_of(plan.nodes[row.node]).errors.append(f"{row.data[0]} : {row.data[1]}")
        trial.links.extend((page, child.fetch.url) for child in outcome.tasks)
    return trial


def _leads_on(node: NodePlan) -> bool:
    """Whether links are followed below the node."""
    return node.is_recursive or any(has_link(child.node) or _leads_on(child) for child in node.children)


def _is_sampled(fetch: Fetch, sample: SiteSample) -> bool:
    return fetch.body is None and sample.page_at(fetch.url) is not None


def settled(rule: Rule, trial: SampleRun) -> Rule:
    """Returns the rule with what sometimes missed Optional, what never matched gone, and what won't convert text."""

    def settle(node: Node, path: tuple[str, ...]) -> Node:
        below = [(child, trial.findings.get((*path, child.name), Finding())) for child in node.children]
        kept = [child for child, found in below if child.name in node.key or not _is_useless(child, found)]
        finding = trial.findings.get(path, Finding())
        if node.kind == "Item" and finding.errors:
            node = replace(node, convert_to=None, locale=None, format=None)
        is_shaky = bool(path) and (finding.filled < finding.tried or (node.optional and not finding.tried))
        return replace(node, optional=is_shaky, children=tuple(settle(child, (*path, child.name)) for child in kept))

    return replace(rule, root=settle(rule.root, ()))


def _is_useless(node: Node, finding: Finding) -> bool:
    """Whether it is an Item that never matched, or that holds buttons or the addresses of tags."""
    if node.kind != "Item" or not finding.tried:
        return False
    found = [(page, str(value)) for page, values in finding.values for value in values]
    if node.type != "Link":
        return not found
    is_inside = all(host_of(url) == host_of(page.url) and is_page(url) for page, url in found)
    return all(is_action(url) for _, url in found) or (node.multiple and is_inside)


def _paths(node: Node, path: tuple[str, ...]) -> list[tuple[tuple[str, ...], Node]]:
    return [(path, node), *(each for child in node.children for each in _paths(child, (*path, child.name)))]
