"""The paper's locator: the source between a begin pattern and an end pattern."""

from collections.abc import Sequence
from itertools import islice

from wiccap_scrapy.locators.delimiter import Delimiter
from wiccap_scrapy.page.scopes import Markup, Plain, Scope
from wiccap_scrapy.rule.model import ByPattern


def escape_pattern(source: str) -> str:
    """The pattern that matches this source literally."""
    return source.replace("*", r"\*") if "**" in source or r"\*" in source else source


class Between:
    def __init__(self, locator: ByPattern) -> None:
        self.begin = Delimiter(locator.begin) if locator.begin.text else None
        self.end = Delimiter(locator.end) if locator.end.text else None

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        source = scope.source()
        kind = Plain if isinstance(scope, Plain) else Markup
        return [kind(scope.page, source[start:end]) for start, end in self.spans(source, every)]

    def spans(self, source: str, every: bool) -> list[tuple[int, int]]:
        if self.begin is None:
            return self._up_to_ends(source, every)
        begins = list(islice(self.begin.occurrences(source), None if every else 1))
        if self.end is None:
            limits = [start for start, _ in begins[1:]] + [len(source)]
            return [(start, limit) for (_, start), limit in zip(begins, limits, strict=False)]
        spans: list[tuple[int, int]] = []
        for begin, start in begins:
            if spans and begin < spans[-1][1]:
                continue
            end = next(self.end.occurrences(source, start), None)
            if end is None:
                break
            spans.append((start, end[0]))
        return spans

    def _up_to_ends(self, source: str, every: bool) -> list[tuple[int, int]]:
        if self.end is None:
            return [(0, len(source))]
        spans, start = [], 0
        while end := next(self.end.occurrences(source, start), None):
            spans.append((start, end[0]))
            start = end[1]
            if not every:
                break
        return spans
