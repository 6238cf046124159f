"""Takes a sample that is the same on every run."""

from collections.abc import Sequence
from typing import TypeVar

_T = TypeVar("_T")


def spread(entries: Sequence[_T], count: int) -> list[_T]:
    """Return `count` entries at even steps from the first to the last, or all of them if there are no more."""
    if len(entries) <= count:
        return list(entries)
    return [entries[index * (len(entries) - 1) // max(count - 1, 1)] for index in range(count)]
