"""Runs a rule on the sample with the real engine, and settles what the run shows to be shaky."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from heapq import heappop, heappush
from typing import Any

from wiccap_scrapy.discover.sample import Sample, is_action, is_page
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.engine.work import RowKind
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.rule.model import Node, Rule

_MAX_STEPS = 1500


@dataclass
class Finding:
    """What one node of the rule gave."""

    tried: int = 0
    filled: int = 0
    values: list[tuple[Page, list[Any]]] = field(default_factory=list)  # For each time that it was tried.
    errors: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Trial:
    findings: dict[tuple[str, ...], Finding]  # By the names from below the root down to the node.
    links: list[tuple[Page, str]]  # That the rule follows, whether their pages are in the sample or not.


def try_out(rule: Rule, sample: Sample) -> Trial:
    plan = compile_rule(rule, start_url="http://start.invalid/")  # Never fetched: the start page is at hand.
    paths = {id(node): path for path, node in _paths(rule.root, ())}
    trial = Trial(defaultdict(Finding), [])

    def observe(node: NodePlan, scope: Scope, results: Sequence[Any]) -> None:
        finding = trial.findings[paths.get(id(node.node), ())]
        finding.tried += 1
        finding.filled += bool(results)
        finding.values.append((scope.page, list(results)))

    first = plan.first_task()
    pending = [(first.address, first._replace(fetch=first.fetch._replace(url=sample.start.url)))]
    visited: set[str] = set()
    for _ in range(_MAX_STEPS):
        if not pending:
            break
        task = heappop(pending)[1]
        page = sample.page_at(task.fetch.url) or sample.start
        outcome = step(plan, task, page, visited, observe)
        visited.update(outcome.visits)
        for row in outcome.rows:
            if row.kind == RowKind.ERROR:
                trial.findings[paths.get(id(plan.nodes[row.node].node), ())].errors.append(
                    f"{row.data[0]} : {row.data[1]}"
                )
        for child in outcome.tasks:
            trial.links.append((page, child.fetch.url))
            if child.fetch.body is None and sample.page_at(child.fetch.url):
                heappush(pending, (child.address, child))
    return trial


def settled(rule: Rule, trial: Trial) -> Rule:
    """What sometimes missed is Optional, what never matched is gone, and what would not convert is text."""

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
    """An Item that never matched, or that holds buttons or the addresses of tags."""
    if node.kind != "Item" or not finding.tried:
        return False
    found = [(page, str(value)) for page, values in finding.values for value in values]
    if node.type != "Link":
        return not found
    is_inside = all(host_of(url) == host_of(page.url) and is_page(url) for page, url in found)
    return all(is_action(url) for _, url in found) or (node.multiple and is_inside)


def _paths(node: Node, path: tuple[str, ...]) -> list[tuple[tuple[str, ...], Node]]:
    return [(path, node), *(each for child in node.children for each in _paths(child, (*path, child.name)))]
