"""What a run needs of a journal, wherever it is kept."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Protocol

from wiccap_scrapy.engine.work import Outcome, Row, Task

SessionChanges = dict[str, str | None]  # Texts by key, such as cookies. None removes one.


class LaterFormat(Exception):
    """A later release wrote the journal."""


class Turns:
    """Lets a task of an own session run only while no other does, and lets no later task pass it."""

    def __init__(self) -> None:
        self._running = 0
        self._is_exclusive = False

    def begin(self, lowest: list[Task]) -> list[Task]:
        """Returns those of the lowest waiting tasks that may start now."""
        if self._is_exclusive or not lowest:
            return []
        self._is_exclusive = lowest[0].fetch.session is not None and not self._running
        begun = lowest[:1] if self._is_exclusive else list(takewhile(lambda task: not task.fetch.session, lowest))
        self._running += len(begun)
        return begun

    def end(self) -> None:
        self._running = max(self._running - 1, 0)
        self._is_exclusive = False


class AnyJournal(Protocol):
    pending: int
    keeps_sessions: bool  # Whether another process may go on with it.
    session_news: SessionChanges  # What others have stored, as of the last `take`. Its reader empties it.

    def __contains__(self, mark: object) -> bool:
        """Whether a settled outcome had this visit."""

    def take(self, count: int) -> list[Task]:
        """The lowest tasks that nobody is working on, as far as `Turns` allows."""

    def store_sessions(self, changes: SessionChanges) -> None:
        """Stores the changes with the next `settle`."""

    def settle(self, task: Task, outcome: Outcome) -> bool:
        """Ends a task, stores its rows and adds its children, all or none. A second time changes nothing."""

    def frontier(self) -> bytes | None:
        """No task can write below this address. None when all are settled."""

    def final_rows(self, frontier: bytes | None) -> Iterator[Row]:
        """The rows below the frontier, in the site's order, each given once."""

    def close(self) -> None: ...
