"""Reads a list's further pages as a run would, and says what they held."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile

from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.engine.expecting import judged
from wiccap_scrapy.engine.offline import OfflineRun
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import Fetch, NoPage, Outcome, RowKind, Task
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.model import Link, Node, Rule
from wiccap_scrapy.rule.tree import EditError, Place, node_at, with_node
from wiccap_scrapy.wizard.editing.assistants.context import ToolContext, steps_to_page
from wiccap_scrapy.wizard.editing.pages import Pages
from wiccap_scrapy.wizard.editing.trial import Trial

_FURTHER_PAGES = 2  # The second page is the first with a link back, and on the third that no longer leads to the start.

Entry = tuple[str, str | None, str | None]  # The text, link and image of one Record.


@dataclass
class Turned:
    """The pages after the shown one that had new Records, and what stopped the list there."""

    first_number: int
    pages: list[Page] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)  # The new Records of each.
    problem: str | None = None
    goes_on: bool = False
    may_be_scripted: bool = False  # The address gave nothing new, though a script may.

    def __str__(self) -> str:
        numbered = enumerate(self.counts, start=self.first_number + 1)
        found = ", and ".join(f"page {number} has {counted(count, 'new Record')}" for number, count in numbered)
        last = self.first_number + len(self.counts)
        ending = "Later pages were not checked." if self.goes_on else f"No way on from page {last} was found."
        return f"{found[:1].upper()}{found[1:]}. {self.problem or ending}"


def entries_on(page: Page, region: Node) -> list[Entry]:
    """Returns a list's Records on one page, whether they have Items yet or not."""
    own = locators_of(replace(region, steps=region.steps[len(steps_to_page(region)) :]))
    scopes: list[Scope] = [WholePage(page)]
    if own:
        scopes = list(compile_locators(own).find(scopes[0], False))
    record = next((child for child in region.children if child.repetitive), region)
    if record is not region and (way := list(takewhile(lambda step: not isinstance(step, Link), record.steps))):
        finder = compile_locators(locators_of(replace(record, steps=tuple(way))))
        scopes = [match for scope in scopes for match in finder.find(scope, True)]
    return [(scope.text(), scope.address(image=False), scope.address(image=True)) for scope in scopes]


def fetch_of_page(context: ToolContext) -> Fetch:
    """Returns the fetch by which the rule comes to the shown page."""
    run = OfflineRun(context.trial.plan)
    return next(task.fetch for task, page, _ in _known_steps(run, context.pages) if page is context.page)


def turn_pages(context: ToolContext, rule: Rule, place: Place, first: Page) -> Turned:
    """Follows the Next of the Region at `place` from the page `first`, for two pages."""
    region = replace(node_at(rule, place), max_pages=None)
    trial = Trial(with_node(rule, place, region), context.pages, first)
    run, node = OfflineRun(trial.plan), trial.nodes[place].id
    start = next((step for step in _known_steps(run, context.pages) if step[1] is first), None)
    if start is None:
        raise EditError("With that link, the rule would not reach this page. Pick it on the list's first page.")
    task, _, outcome = start
    turned, seen = Turned(task.slots[0].page_number), set(entries_on(first, region))
    while True:
        following = _next_task(outcome, node)
        turned.problem, turned.goes_on = _problem_in(outcome, node), following is not None
        if turned.problem or following is None or len(turned.pages) == _FURTHER_PAGES:
            turned.may_be_scripted = following is None
            return turned
        name = f"Page {turned.first_number + len(turned.pages) + 1}"
        page = _fetched(trial.plan, following, context.pages)
        if isinstance(page, NoPage):
            return replace(turned, problem=f"{name} could not be read: {page.reason}")
        entries = set(entries_on(page, region))
        if fault := _fault_in(entries, seen):
            return replace(turned, problem=f"{name}, {page.url} , {fault}.", may_be_scripted=True)
        turned.pages.append(page)
        turned.counts.append(len(entries - seen))
        seen |= entries
        outcome = run.settle(following, page)


def _fault_in(entries: set[Entry], seen: set[Entry]) -> str | None:
    if not entries:
        return "has none of the list's Records"
    if entries <= seen:
        return "has only Records that an earlier page had"
    return "repeats all the Records before it" if len(seen) > 1 and seen <= entries else None


def _known_steps(run: OfflineRun, pages: Pages) -> Iterator[tuple[Task, Page, Outcome]]:
    for task in run.tasks():
        if isinstance(page := pages.peek(task.fetch), Page):
            yield task, page, run.settle(task, page)


def _fetched(plan: Plan, task: Task, pages: Pages) -> Page | NoPage:
    return judged(plan, task, pages.fetch([task.fetch])[0], pages.detects_error_pages)


def _next_task(outcome: Outcome, node: int) -> Task | None:
    return next((task for task in outcome.tasks if any(s.node == node and s.page_number > 1 for s in task.slots)), None)


def _problem_in(outcome: Outcome, node: int) -> str | None:
    problems = (row for row in outcome.rows if row.node == node and row.kind in (RowKind.ERROR, RowKind.WARNING))
    return next((str(row.data[1]) for row in problems), None)
