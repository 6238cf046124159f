"""Runs a rule offline, and builds a tree in which each object says which page it came from."""

from collections.abc import Callable, Iterable
from typing import Any

from wiccap_scrapy.engine.expecting import judged
from wiccap_scrapy.engine.offline import OfflineRun
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import PART_BYTES, NoPage, Task
from wiccap_scrapy.output.assembler import Assembler
from wiccap_scrapy.output.tally import Tally
from wiccap_scrapy.page.page import Page

# Two keys that each object of a located tree has beside its data. No name in a rule can be a number.
PAGE_URL, ITEM_URLS = 0, 1


def located_tree(
    plan: Plan, start_url: str, answer: Callable[[list[Task]], Iterable[Page | NoPage | None]]
) -> tuple[Any, Tally]:
    """Runs the plan in rounds. `answer` gets the waiting tasks in the site's order, and puts one off with None."""
    run = OfflineRun(plan, start_url)
    item_urls: dict[bytes, dict[str, str]] = {}
    assembler = Assembler(plan, annotate=lambda address, url: {PAGE_URL: url, ITEM_URLS: item_urls.get(address, {})})
    while tasks := list(run.tasks()):
        for task, page in zip(tasks, answer(tasks), strict=True):
            if page is None:
                run.add(task)
                continue
            # Error pages were looked for when it was recorded, but the rule's Expect may be newer.
            run.settle(task, judged(plan, task, page, detect=False))
            for slot in task.slots:
                node = plan.nodes[slot.node]
                if page == NoPage():
                    assembler.tally.skip(node)  # It may match on the pages that we don't have.
                if node.is_item:
                    # Below its object, an Item's address has a 0, its position, and one part for each link.
                    owner = slot.address[: -(2 + slot.stage) * PART_BYTES]
                    item_urls.setdefault(owner, {})[node.name] = page.url if isinstance(page, Page) else task.fetch.url
    return assembler.build(run.rows), assembler.tally


def plain(located: Any) -> Any:
    """Returns a located tree without its URLs."""
    if isinstance(located, dict):
        return {name: plain(value) for name, value in located.items() if isinstance(name, str)}
    return list(map(plain, located)) if isinstance(located, list) else located
