"""Spends a page limit evenly on a rule's page types."""

from collections import Counter

from wiccap_scrapy.engine.work import Task

_TRIES = 3  # For a kind whose links fail.

_Kind = tuple[int, int, bool]


class PageBudget:
    """Chooses the pages to record. It goes by the site's order, so the same site gives the same sample."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.spent = 0
        self._tried: Counter[_Kind] = Counter()
        self._read: set[_Kind] = set()

    def choose(self, tasks: list[Task]) -> list[Task]:
        """Returns what to fetch next. A page type that has no page yet gets one, even past the limit."""
        if not self.limit:
            return tasks
        firsts: dict[_Kind, Task] = {}
        for task in tasks:
            for kind in _kinds(task):
                firsts.setdefault(kind, task)
        if new := [task for kind, task in firsts.items() if kind not in self._read and self._tried[kind] < _TRIES]:
            return new
        return [firsts[kind] for kind in sorted(firsts, key=self._tried.__getitem__)][: max(self.limit - self.spent, 0)]

    def note(self, task: Task, was_read: bool) -> None:
        self._tried.update(_kinds(task))
        self._read.update(_kinds(task) if was_read else ())


def _kinds(task: Task) -> list[_Kind]:
    return [(slot.node, slot.stage, slot.page_number > 1) for slot in task.slots]
