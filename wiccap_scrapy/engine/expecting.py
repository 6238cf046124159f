"""What a rule expects of a task's page, and the verdict on a page that is already at hand."""

from functools import lru_cache

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import NoPage, Slot, Task
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.verdict import Expected, judge
from wiccap_scrapy.rule.model import Link

_compiled = lru_cache(maxsize=256)(Css)


def expected_of(plan: Plan, task: Task) -> Expected:
    """Returns the Expect of the links that lead to a task's page, and the NoResults of the lists on it."""
    required: list[Css] = []
    notices: list[Css] = []
    for slot in task.slots:
        node = plan.nodes[slot.node]
        if expect := _expect(node, slot):
            required.append(_compiled(expect))
        if slot.stage == len(node.stages) - 1:
            notices += _notices_on_page(node)
    url = task.fetch.url if task.fetch.body is None else None
    is_read = any(not slot.stage or _reads_page(plan.nodes[slot.node], slot.stage) for slot in task.slots)
    return Expected(tuple(required), tuple(notices), url, task.depth == 0, is_read)


def judged(plan: Plan, task: Task, page: Page | NoPage, detect: bool = True) -> Page | NoPage:
    """Returns the page, or a failed fetch if it is not the one that the task asks for. Its address is not judged."""
    if isinstance(page, Page) and (verdict := judge(page, expected_of(plan, task)._replace(url=None), detect)):
        return NoPage(verdict.reason, code=verdict.code)
    return page


def _expect(node: NodePlan, slot: Slot) -> str | None:
    if slot.page_number == 1:
        link = node.stages[slot.stage - 1].link if slot.stage else None
        return link.link.expect if link else None
    if node.node.next and node.node.next.link.expect:
        return node.node.next.link.expect
    # A further page of a list is held to what the first was.
    steps = (step for owner in (node, *node.ancestors()) for step in reversed(owner.node.steps))
    return next((step.expect for step in steps if isinstance(step, Link)), None)


def _reads_page(node: NodePlan, stage: int) -> bool:
    """Whether the node, from this stage on, looks at the page at all."""
    finder, link = node.stages[stage].finder, node.stages[stage].link
    if link:
        return finder is not None or link.link.type != "Static"
    if finder or node.is_item or node.next_link or node.is_recursive:
        return True
    return any(_reads_page(child, 0) for child in node.children)


def _notices_on_page(node: NodePlan) -> list[Css]:
    notices = [node.no_results] if node.no_results else []
    for child in node.children:
        if not child.is_item and len(child.stages) == 1 and child.parent is node:
            notices += _notices_on_page(child)
    return notices
