"""Tells a list that has grown from one whose page has been turned."""

from collections.abc import Sequence


def are_added(before: Sequence[object], after: Sequence[object]) -> bool:
    """Tells whether all the earlier rows are still there, in their order, with new ones anywhere among them."""
    rest = iter(after)
    return len(after) > len(before) and all(row in rest for row in before)
