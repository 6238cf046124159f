"""Pattern Searching: finds a pattern in source just as a rule's BeginPattern or EndPattern would."""

from itertools import takewhile
from typing import TypeAlias

from wiccap_scrapy.locators.delimiter import Delimiter
from wiccap_scrapy.rule.model import Pattern
from wiccap_scrapy.rule.tree import EditError

Span: TypeAlias = tuple[int, int]


def find_all(source: str, pattern: Pattern) -> list[Span]:
    """Return the occurrences that Repeat counts. They don't overlap."""
    return list(_delimiter(Pattern(pattern.text, 1, pattern.case_sensitive)).occurrences(source))


def find_forward(source: str, pattern: Pattern, cursor: int = 0) -> Span | None:
    """Return the next occurrence from the cursor on, or the one that Repeat names."""
    return next(_delimiter(pattern).occurrences(source, cursor), None)


def find_backward(source: str, pattern: Pattern, cursor: int) -> Span | None:
    """Return the nearest occurrence that ends by the cursor. Repeat counts backward."""
    before = list(takewhile(lambda span: span[1] <= cursor, find_all(source, pattern)))
    return before[-pattern.repeat] if len(before) >= pattern.repeat else None


def check_span(span: Span, within: Span) -> None:
    if not within[0] <= span[0] <= span[1] <= within[1]:
        raise EditError(f"{span[0]} to {span[1]} is not a span inside {within[0]} to {within[1]}. Select again.")


def _delimiter(pattern: Pattern) -> Delimiter:
    if not pattern.text:
        raise EditError("The pattern is empty. Give some text to search for.")
    return Delimiter(pattern)
