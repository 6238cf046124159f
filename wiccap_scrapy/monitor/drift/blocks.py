"""Notices block pages, without reading the text of every page."""

from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import Outcome, Row, RowKind, Task
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.refusals import looks_like_refusal
from wiccap_scrapy.problems import Code

_MESSAGE = "The page reads like a block page, a CAPTCHA or an outage notice, and not like the site's content."

_ALWAYS_READ = 10


class BlockWatch:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._pages = self._length = 0

    def warning(self, task: Task, page: Page, outcome: Outcome) -> Row | None:
        """A warning if this is a block page. As a row, it reaches every process of the run."""
        url, matches, misses = outcome.rows[0].data[:3]
        self._pages += 1
        self._length += len(page.source)
        items = sum(count for node, count in matches if self._plan.nodes[node].is_item)
        gave_little = items + len(outcome.tasks) <= 2 or 2 * len(misses) >= len(matches) > 0
        is_short = 2 * len(page.source) * self._pages < self._length
        if (self._pages <= _ALWAYS_READ or gave_little or is_short) and looks_like_refusal(page):
            return Row(task.address, RowKind.WARNING, task.slots[0].node, [url, _MESSAGE, Code.BLOCK_PAGE])
        return None
