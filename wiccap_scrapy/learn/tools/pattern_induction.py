"""Pattern Induction: the begin and end patterns that enclose a span of source."""

import re
from collections.abc import Iterable
from itertools import islice, takewhile

from wiccap_scrapy.learn.tools.pattern_searching import Span, check_span
from wiccap_scrapy.locators.by_pattern import Between, escape_pattern
from wiccap_scrapy.locators.delimiter import Delimiter
from wiccap_scrapy.rule.model import ByPattern, Pattern
from wiccap_scrapy.rule.tree import EditError

# The paper's test of a candidate: longer than the one, and rarer than the other.
LENGTH_THRESHOLD = 5
FREQUENCY_THRESHOLD = 10

_MAX_CANDIDATES = 30
_MAX_LENGTH = 1000
_SHORT_CUTS = (40, 12, 6, 1)  # The lengths to try where no run of tags will do.
_SPACE = " \t\n\r\f\v"
_TAG = re.compile(r"""</?[a-zA-Z](?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>])*+>""")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def induce_rough(source: str, span: Span, scope: Span | None = None) -> ByPattern:
    """Return patterns of whole tags round at least the span, for a Section, Region or Record inside `scope`."""
    source, (start, end) = _in_scope(source, span, scope)
    tags = [tag.span() for tag in _TAG.finditer(source)]
    before = [tag for tag in reversed(tags) if tag[1] <= start]
    after = [tag for tag in tags if tag[0] >= end]
    area = (before[0][1] if before else 0, after[0][0] if after else len(source))
    return _enclose(source, area, (tag[0] for tag in before), (tag[1] for tag in after), LENGTH_THRESHOLD)


def induce_exact(source: str, span: Span, scope: Span | None = None) -> ByPattern:
    """Return patterns that give just the span, for an Item. An edge inside a run of white space moves inward."""
    source, (start, end) = _in_scope(source, span, scope)
    while _splits_space(source, start):
        start += 1
    end = max(start, end)
    while _splits_space(source, end):
        end -= 1
    opens = (index for index in range(start - 1, -1, -1) if source[index] == "<")
    closes = (index + 1 for index in range(end, len(source)) if source[index] == ">")
    # An attribute ends with its tag, however short the rest is: what follows is a link's own text.
    tag = _TAG.match(source, max(source.rfind("<", 0, start), 0))
    return _enclose(source, (start, end), opens, closes, 0 if tag and end < tag.end() else LENGTH_THRESHOLD)


def locate(source: str, locator: ByPattern) -> Span | None:
    """Return the span that a rule with this locator would get."""
    return next(iter(Between(locator).spans(source, False)), None)


def _in_scope(source: str, span: Span, scope: Span | None) -> tuple[str, Span]:
    offset, limit = scope or (0, len(source))
    check_span((offset, limit), (0, len(source)))
    check_span(span, (offset, limit))
    return source[offset:limit], (span[0] - offset, span[1] - offset)


def _splits_space(source: str, index: int) -> bool:
    return 0 < index < len(source) and source[index - 1] in _SPACE and source[index] in _SPACE


def _enclose(source: str, span: Span, lefts: Iterable[int], rights: Iterable[int], end_threshold: int) -> ByPattern:
    start, end = span
    begin = _choose(source, 0, start, lefts, -1, LENGTH_THRESHOLD) if start else Pattern()
    finish = _choose(source, start, end, rights, 1, end_threshold) if end < len(source) else Pattern()
    if begin and finish and locate(source, ByPattern(begin, finish)) == span:
        return ByPattern(begin, finish)
    raise EditError("No patterns that a rule can hold enclose just this. Select a little more or less.")


def _choose(source: str, origin: int, edge: int, cuts: Iterable[int], side: int, threshold: int) -> Pattern | None:
    """Choose a pattern that reaches from `edge` to one of `cuts`. Its frequency from `origin` on becomes Repeat."""
    near = list(islice(takewhile(lambda cut: abs(cut - edge) <= _MAX_LENGTH, cuts), _MAX_CANDIDATES))
    working = []
    for cut in (*near, *(max(edge + side * length, 0) for length in _SHORT_CUTS)):
        text = source[min(cut, edge) : max(cut, edge)]
        if _NOT_IN_XML.search(text):
            continue
        occurrences = Delimiter(Pattern(escape_pattern(text))).occurrences(source, origin)
        edges = list(takewhile(lambda place: place <= edge, (end if side < 0 else start for start, end in occurrences)))
        if edges[-1:] == [edge]:
            working.append(Pattern(escape_pattern(text), len(edges)))
            if len(text) > threshold and len(edges) < FREQUENCY_THRESHOLD:
                return working[-1]
    return min(working, key=lambda pattern: pattern.repeat, default=None)
