"""Rules from Python: load one, and extract from a page that you already have."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from wiccap_scrapy.crawl.project import use_project_converters
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.expecting import judged
from wiccap_scrapy.engine.offline import OfflineRun
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.step import Observer
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.output.assembler import Assembler
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import Code
from wiccap_scrapy.rule.errors import RuleError, RuleProblem, suggest
from wiccap_scrapy.rule.lookup import find_rule
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.reader import read_rule, read_rule_file
from wiccap_scrapy.rule.writer import write_rule

use_project_converters()


@dataclass(frozen=True)
class Extraction:
    """The tree that a page gives, and what went wrong on the way."""

    tree: dict[str, Any]
    problems: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return not self.problems


def load_rule(path: str | os.PathLike[str]) -> Rule:
    """Reads a rule file, or a bundled rule by name. Raises RuleError with all of its problems."""
    return compile_rule(read_rule_file(find_rule(Path(path)))).rule


def parse_rule(xml: str | bytes) -> Rule:
    """Reads a rule from its XML. Raises RuleError with all of its problems."""
    return compile_rule(read_rule(xml)).rule


def dump_rule(rule: Rule) -> str:
    """The XML of a rule, comments included."""
    return write_rule(rule)


def extract(
    rule: Rule, page: str | bytes, *, url: str | None = None, params: Mapping[str, str] | None = None
) -> Extraction:
    """Takes `page` as the start page. Nothing is fetched, so what lies behind a link is None.

    Raises RuleError if `params` has a name that is not a Param of the rule.
    """
    plan = _plan(_Same(rule), tuple((params or {}).items()))
    url = url or plan.start.url
    found = extract_page(plan, Page(url, page) if isinstance(page, str) else Page.from_bytes(url, page))
    if not plan.warnings:
        return found
    return replace(found, warnings=(*(warning.describe(rule.origin) for warning in plan.warnings), *found.warnings))


class _Same:
    """A key for one rule object. Equal rules may still differ in files and lines, and a whole rule is slow to hash."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule

    def __hash__(self) -> int:
        return id(self.rule)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.rule is self.rule


@lru_cache(maxsize=32)
def _plan(same: _Same, params: tuple[tuple[str, str], ...]) -> Plan:
    """Compiles a rule once, as that costs more than a page."""
    rule = same.rule
    known = [param.name for param in rule.params]
    if unknown := [name for name, _ in params if name not in known]:
        messages = (f"{name} is not a Param of the rule. {suggest(name, known)}" for name in unknown)
        raise RuleError(rule.origin, [RuleProblem(0, message, Code.INVALID_ARGUMENT) for message in messages])
    return compile_rule(rule, dict(params))


def extract_page(plan: Plan, page: Page | NoPage, observer: Observer | None = None) -> Extraction:
    """Takes `page` as the plan's start page, and leaves every link unfetched."""
    run = OfflineRun(plan, page.url if isinstance(page, Page) else None, observer)
    first = next(run.tasks())
    run.settle(first, judged(plan, first, page))
    for task in run.tasks():
        run.settle(task, NoPage())
    assembler = Assembler(plan)
    tree, tally = assembler.build(run.rows), assembler.tally
    problems = [*tally.errors(), *tally.failed_checks()]
    return Extraction(tree, tuple(map(str, problems)), tuple(map(str, tally.warnings())))
