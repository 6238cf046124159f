"""What a run needs of a journal, wherever it is kept."""

from collections.abc import Iterator
from typing import Protocol

from wiccap_scrapy.engine.work import Outcome, Row, Task


class LaterFormat(Exception):
    """A later release wrote the journal."""


class AnyJournal(Protocol):
    pending: int

    def __contains__(self, mark: object) -> bool:
        """Whether a settled outcome had this visit."""

    def take(self, count: int) -> list[Task]:
        """The lowest tasks that nobody is working on."""

    def settle(self, task: Task, outcome: Outcome) -> bool:
        """Ends a task, stores its rows and adds its children, all or none. A second time changes nothing."""

    def frontier(self) -> bytes | None:
        """No task can write below this address. None when all are settled."""

    def final_rows(self, frontier: bytes | None) -> Iterator[Row]:
        """The rows below the frontier, in the site's order, each given once."""

    def close(self) -> None: ...
