"""Runs a rule over a few pages, as a crawl would."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wiccap_scrapy.direct.rendered import RenderedSite
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.offline import OfflineRun
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.output.assembler import Assembler
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.model import Node, Rule
from wiccap_scrapy.rule.reader import read_rule
from wiccap_scrapy.rule.writer import write_rule


class NeedsBrowser(Exception):
    """The data can't be had without a browser. The message says why."""


class Visit(NamedTuple):
    fetch: Fetch
    page: Page


@dataclass
class Trial:
    tree: dict[str, Any] = field(default_factory=dict)  # What the root holds.
    visits: dict[str, list[Visit]] = field(default_factory=lambda: defaultdict(list))  # By the path of each node.
    errors: list[str] = field(default_factory=list)
    has_warnings: bool = False
    is_whole: bool = True  # No page was left unfetched.


def try_out(rule: Rule, answer: Callable[[Fetch], Page | NoPage], most: int) -> Trial:
    """Runs a rule, and asks for at most `most` pages behind each of its links."""
    plan = compile_rule(rule)
    run, trial = OfflineRun(plan), Trial()
    asked: Counter[tuple[int, int]] = Counter()
    for task in run.tasks():
        link = (task.slots[0].node, task.slots[0].stage)
        page = answer(task.fetch) if asked[link] < most else NoPage()
        if page == NoPage():
            trial.is_whole = False
        else:
            asked[link] += 1
        for slot in task.slots:
            node = plan.nodes[slot.node]
            if isinstance(page, Page) and slot.stage == len(node.stages) - 1:
                trial.visits[node.path].append(Visit(task.fetch, page))
        run.settle(task, page)
    assembler = Assembler(plan)
    trial.tree = assembler.build(run.rows)[rule.name] or {}
    trial.errors = [problem.message for problem in assembler.tally.errors()]
    trial.has_warnings = bool(list(assembler.tally.warnings()))
    return trial


def replay(rule: Rule, site: RenderedSite, most: int = 1) -> Trial:
    """Runs a rule as it would be read from its file, with none of the cookies that the browser was given."""

    def answer(fetch: Fetch) -> Page | NoPage:
        return (site if fetch.rendering else site.source).fetch([fetch])[0]

    site.source.forget()
    try:
        return try_out(read_rule(write_rule(rule)), answer, most)
    except RuleError as error:
        return Trial(errors=[f"No rule can hold the request. {error.problems[0].message}"])


def read_on(page: Page, node: Node) -> Any:
    """Returns what a node gives on one page. Nothing is fetched."""
    return try_out(Rule(Node("Wiccap", "Page", children=(node,))), lambda _: page, 1).tree.get(node.name)
