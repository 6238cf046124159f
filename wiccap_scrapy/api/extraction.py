"""Extracts from a page that the caller already has."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from wiccap_scrapy.api.outcomes import ProblemLine, lines_of
from wiccap_scrapy.api.pages import AnyPage, page_of
from wiccap_scrapy.api.rules import AnyRule, named_rule, warnings_of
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
from wiccap_scrapy.rule.model import Rule


@dataclass(frozen=True)
class Extraction:
    """The tree that a page gives, and what went wrong on the way."""

    tree: dict[str, Any]
    problems: tuple[ProblemLine, ...]
    warnings: tuple[ProblemLine, ...]

    @property
    def ok(self) -> bool:
        return not self.problems


def extract(
    rule: AnyRule,
    page: AnyPage,
    *,
    url: str | None = None,
    params: Mapping[str, str] | None = None,
    select: str | None = None,
) -> Extraction:
    """Takes `page` as the start page. Nothing is fetched, so what lies behind a link is None.

    `page` is text, bytes, a Path or a Scrapy response. Its links are resolved against `url`, or else against the
    response's address or the rule's Url. Raises RuleError if `params` has a name that is not a Param of the rule.
    """
    plan = _plan(_Same(named_rule(rule)), tuple((params or {}).items()), select)
    # Programs rely on the ValueError that bytes raise if they are no page.
    given = Page.from_bytes(url or plan.start.url, page) if isinstance(page, bytes) else None
    found = extract_page(plan, given or page_of(page, url, plan.start.url))
    return replace(found, warnings=lines_of(warnings_of(plan)) + found.warnings) if plan.warnings else found


class _Same:
    """A key for one rule object. Equal rules may still differ in files and lines, and a whole rule is slow to hash."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule

    def __hash__(self) -> int:
        return id(self.rule)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.rule is self.rule


@lru_cache(maxsize=32)
def _plan(same: _Same, params: tuple[tuple[str, str], ...], select: str | None) -> Plan:
    """Compiles a rule once, as that costs more than a page."""
    rule = same.rule
    known = [param.name for param in rule.params]
    if unknown := [name for name, _ in params if name not in known]:
        messages = (f"{name} is not a Param of the rule. {suggest(name, known)}" for name in unknown)
        raise RuleError(rule.origin, [RuleProblem(0, message, Code.INVALID_ARGUMENT) for message in messages])
    return compile_rule(rule, dict(params), select=select)


def extract_page(plan: Plan, page: Page | NoPage, observer: Observer | None = None) -> Extraction:
    """Takes `page` as the plan's start page, and leaves every link unfetched."""
    run = OfflineRun(plan, page.url if isinstance(page, Page) else None, observer)
    first = next(run.tasks())
    run.settle(first, judged(plan, first, page))
    for task in run.tasks():
        run.settle(task, NoPage())
    assembler = Assembler(plan)
    tree, tally = assembler.build(run.rows), assembler.tally
    return Extraction(tree, lines_of([*tally.errors(), *tally.failed_checks()]), lines_of(tally.warnings()))
