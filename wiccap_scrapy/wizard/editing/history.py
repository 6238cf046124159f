"""Steps back and forward, for undo and for the mini browser."""

from typing import Generic, TypeVar

MAX_UNDO = 500
_T = TypeVar("_T")


class History(Generic[_T]):
    """A present, with steps back and forward from it."""

    def __init__(self, first: _T, limit: int = MAX_UNDO) -> None:
        self.now = first
        self.past: list[_T] = []
        self.future: list[_T] = []
        self._limit = limit

    def add(self, entry: _T) -> None:
        self.past = [*self.past, self.now][-self._limit :]
        self.now, self.future = entry, []

    def step(self, forward: bool) -> bool:
        source, target = (self.future, self.past) if forward else (self.past, self.future)
        if not source:
            return False
        target.append(self.now)
        self.now = source.pop()
        return True
