"""Widens induced patterns until they also fit the other Records, with *** where those differ."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile

from wiccap_scrapy.analysis.delimiters import is_tag, pieces_of
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.learn.tools.pattern_induction import locate
from wiccap_scrapy.learn.tools.pattern_searching import Span
from wiccap_scrapy.locators.by_pattern import Between, escape_pattern
from wiccap_scrapy.locators.delimiter import Delimiter
from wiccap_scrapy.page.text import text_of_markup
from wiccap_scrapy.rule.model import ByPattern, Pattern
from wiccap_scrapy.rule.writer import NOT_IN_XML

_REACH = 600  # Characters.
_PIECES = 5
_FINALISTS = 4
_SHORT_CUTS = (12, 6, 2, 1)
_LIKE = 0.5
_NUMBERED_VALUE = re.compile(r"""(=\s*)(["'])[^"']*[\d/][^"']*\2""")
_VALUE = re.compile(r"""(=\s*)(["'])[^"']*\2""")
_ATTRIBUTES = re.compile(r"(<[a-zA-Z][\w:-]*)[^<>]*>")
_EARLIER_ATTRIBUTES = re.compile(r"""(<[a-zA-Z][\w:-]*\s)[^<>]*?([\w:-]+=["']?[^"'<>]*)$""")

_Score = Callable[[ByPattern], tuple[float, ...]]


def fitted_to_records(source: str, found: ByPattern, records: Sequence[Span]) -> ByPattern:
    """Return the patterns that give the same first match as `found`, and one match for the most `records`."""

    def score(locator: ByPattern) -> tuple[float, ...]:
        spans = Between(locator).spans(source, True)
        covered = records_covered(spans, records)
        # Of two that find all Records, the one that runs least past their ends is better.
        return 2 * covered - len(spans), -sum(end - start for start, end in spans[-1:])

    return _best(source, found, score, may_be_open=True)


def records_covered(spans: Sequence[Span], records: Sequence[Span]) -> int:
    """Return the number of Records that a span lies in, without running into the next one."""
    starts = [start for start, _ in records]
    pairs = ((bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1, start) for start, end in spans)
    return len({first for first, last, start in pairs if 0 <= first == last and start < records[first][1]})


def fitted_to_scopes(source: str, found: ByPattern, others: Sequence[str]) -> ByPattern:
    """Return the patterns that give the same match as `found`, and a value like it in the most other sources."""
    example = _match(source, found) or ""

    def score(locator: ByPattern) -> tuple[float, ...]:
        values = (_match(other, locator) for other in others)
        return (sum(_worth(value, example) for value in values if value),)

    return _best(source, found, score, may_be_open=False)


def _worth(value: str, example: str) -> float:
    """Return what a match in another scope counts for. One with other tags has more likely run past its value."""
    if re.findall(r"</?\w+", value) != re.findall(r"</?\w+", example):
        return 1 / 4
    return 1 if likeness(text_of_markup(value), text_of_markup(example)) > _LIKE else 1 / 2


def _match(source: str, locator: ByPattern) -> str | None:
    span = locate(source, locator)
    return source[span[0] : span[1]] if span else None


def _best(source: str, found: ByPattern, score: _Score, may_be_open: bool) -> ByPattern:
    """Return `found`, unless other patterns round the same span score better. Begin is chosen first."""
    span = locate(source, found)
    if span is None:
        return found
    start, end = span
    begins = [found.begin, *_patterns(source, 0, start, _before(source, start), is_begin=True)]
    ends = [found.end, *_patterns(source, start, end, _after(source, end), is_begin=False)]
    loosest = [*ends[:1], *sorted(ends[1:], key=lambda each: (each.repeat, len(each.text.replace("***", ""))))[:2]]
    if may_be_open:
        ends.append(Pattern())
        loosest.append(Pattern())
    begins.sort(key=lambda begin: max(score(ByPattern(begin, each))[0] for each in loosest), reverse=True)
    pairs = [ByPattern(begin, each) for begin in begins[:_FINALISTS] for each in ends]
    return max([found, *pairs], key=score)


def _patterns(source: str, origin: int, edge: int, texts: Iterator[str], is_begin: bool) -> Iterator[Pattern]:
    """Yield each form of the texts that has an occurrence at the edge, with the Repeat that leads there."""
    usable = (each for each in texts if each.strip() and not NOT_IN_XML.search(each))
    for text in dict.fromkeys(form for each in usable for form in _forms(each)):
        edges = (span[1] if is_begin else span[0] for span in Delimiter(Pattern(text)).occurrences(source, origin))
        earlier = list(takewhile(lambda place: place <= edge, edges))
        if earlier[-1:] == [edge]:
            yield Pattern(text, len(earlier))


def _forms(text: str) -> Iterator[str]:
    """Yield a text as a pattern, and then with ever more of its attributes left open."""
    pattern = escape_pattern(text)
    yield pattern
    yield _NUMBERED_VALUE.sub(r"\1\2***\2", pattern)
    yield _VALUE.sub(r"\1\2***\2", pattern)
    yield _EARLIER_ATTRIBUTES.sub(r"\1***\2", _ATTRIBUTES.sub(r"\1***>", pattern))


def _before(source: str, edge: int) -> Iterator[str]:
    text = source[max(edge - _REACH, 0) : edge]
    openings = [match.start() for match in re.finditer("<", text)][::-1][:_PIECES]
    yield from (text[start:] for start in openings)
    yield from (text[-length:] for length in _SHORT_CUTS)


def _after(source: str, edge: int) -> Iterator[str]:
    text, length = source[edge : edge + _REACH], 0
    for piece in pieces_of(text)[:_PIECES]:
        length += len(piece)
        if is_tag(piece):
            yield text[:length]
    yield from (text[:length] for length in _SHORT_CUTS)
