"""Finds one begin or end pattern in source."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from time import thread_time

from wiccap_scrapy.locators.by_regex import MATCH_SECONDS, RunawayError
from wiccap_scrapy.rule.model import Pattern

_PIECE = re.compile(r"\\\*|\*\*\*|\s+|.", re.DOTALL | re.ASCII)
# A quoted attribute value may hold brackets, which neither end the tag nor start one.
_IN_TAG = re.compile(r"""(?:[^<>=]+|=\s*(?:"[^"]*"|'[^']*'|[^\s<>]*))*+""", re.ASCII)
_IN_TEXT = re.compile("[^<>]*")
_BESIDE_BRACKET = re.compile("(?<=[<>])|(?=<)")
_WORK_PER_CHECK = 100_000  # In characters read. Asking the clock costs more than most searches.
_STEP_WORK = 100


class _Literal:
    """The part of a pattern between two wildcards."""

    def __init__(self, expression: str, flags: int) -> None:
        self.here = re.compile(expression, flags)
        # One that starts with white space would otherwise read a long run again from each of its characters.
        self.onward = re.compile(rf"(?<!\s){expression}", flags) if expression.startswith(r"\s") else self.here

    def search(self, source: str, place: int) -> re.Match[str] | None:
        return self.here.match(source, place) or self.onward.search(source, place)


class Delimiter:
    def __init__(self, pattern: Pattern) -> None:
        self.pattern = pattern
        flags = re.ASCII | (0 if pattern.case_sensitive else re.IGNORECASE)
        head, *rest = _expressions(pattern.text)
        self.head = _Literal(head, flags)
        self.rest = [_Literal(expression, flags) for expression in rest if expression]
        self.ends_tag = rest[-1:] == [""]

    def occurrences(self, source: str, start: int = 0) -> Iterator[tuple[int, int]]:
        """Every occurrence from the one that Repeat names."""
        return islice(self._all(source, start), self.pattern.repeat - 1, None)

    def _all(self, source: str, start: int) -> Iterator[tuple[int, int]]:
        wild = _WildSearch(self, source) if self.rest or self.ends_tag else None
        while head := self.head.search(source, start):
            span = wild.first_from(head) if wild else head.span()
            if span is None:
                return
            yield span
            start = span[1]


class _WildSearch:
    """Finds a pattern with wildcards. It remembers what has failed in a tag, where a regex would be quadratic."""

    def __init__(self, delimiter: Delimiter, source: str) -> None:
        self.delimiter = delimiter
        self.source = source
        self.read_to = 0
        self.brackets = [-1]  # Where tags open and close. -1 is the scope's start, which may be inside a tag.
        self.tried: dict[tuple[int, int], int] = {}  # By literal and bracket: the lowest place sought from.
        self.ahead: dict[int, tuple[int, re.Match[str] | None]] = {}  # By literal: its next match from a place.
        self.work = 0
        self.deadline = 0.0

    def first_from(self, head: re.Match[str] | None) -> tuple[int, int] | None:
        literal = self.delimiter.head
        heads = literal.onward if literal.here.pattern else _BESIDE_BRACKET
        self.deadline = 0.0
        self.tried.clear()
        while head and (start := head.start()) < len(self.source):
            self._enter_tag(start)
            if end := self._end(head.end()):
                return start, end
            head = heads.search(self.source, start + 1)
        return None

    def _enter_tag(self, place: int) -> None:
        """Notes the last < before a match. Quotes are read from there, as a pattern may start inside a value."""
        opening = self.source.rfind("<", self.read_to, place + 1)
        self.read_to = place + 1
        known = bisect_left(self.brackets, opening)
        if opening >= 0 and self.brackets[known : known + 1] != [opening]:
            self.brackets = [opening]
            self.tried.clear()

    def _end(self, place: int) -> int | None:
        """Where the rest of the pattern ends, if each wildcard takes as little as it can."""
        literals = self.delimiter.rest
        taken: list[tuple[re.Match[str], int]] = []  # The match of each literal so far, and its wildcard's limit.
        while len(taken) < len(literals) or self.delimiter.ends_tag:
            index, limit, match = len(taken), self._bracket_from(place), None
            if index == len(literals):
                if end := self._tag_end(limit):
                    return end
            elif self._is_new(index, limit, place):
                match = self._next(index, place)
            while match is None or match.start() > limit:
                if not taken:
                    return None
                before, limit = taken.pop()
                match = self._after(len(taken), before)
            taken.append((match, limit))
            place = match.end()
        return place

    def _tag_end(self, bracket: int) -> int | None:
        while bracket < len(self.source) and self._is_new(len(self.delimiter.rest), bracket, bracket):
            if self.source[bracket] == ">":
                return bracket + 1
            bracket = self._bracket_from(bracket + 1)
        return None

    def _is_new(self, index: int, limit: int, place: int) -> bool:
        if place >= self.tried.get((index, limit), limit + 1):
            return False
        self.tried[index, limit] = place
        return True

    def _next(self, index: int, place: int) -> re.Match[str] | None:
        since, match = self.ahead.get(index, (place + 1, None))
        if place < since or (match and place > match.start()):
            match = self.delimiter.rest[index].search(self.source, place)
            self._spend((match.end() if match else len(self.source)) - place)
            self.ahead[index] = place, match
        return match

    def _after(self, index: int, before: re.Match[str]) -> re.Match[str] | None:
        space = _PIECE.match(self.source, before.start()) if before[0][0].isspace() else None
        return self._next(index, space.end() if space else before.start() + 1)

    def _bracket_from(self, place: int) -> int:
        source, brackets = self.source, self.brackets
        while (last := brackets[-1]) < place:
            stretch = (_IN_TEXT if last >= 0 and source[last] == ">" else _IN_TAG).match(source, last + 1)
            brackets.append(stretch.end() if stretch else len(source))
            self._spend(brackets[-1] - last)
        return brackets[bisect_left(brackets, place)]

    def _spend(self, characters: int) -> None:
        self.work += characters + _STEP_WORK
        if self.work > _WORK_PER_CHECK:
            self.work = 0
            self.deadline = self.deadline or thread_time() + MATCH_SECONDS
            if thread_time() > self.deadline:
                raise RunawayError(self.delimiter.pattern.text)


def _expressions(text: str) -> list[str]:
    """A regex for each part of the pattern that wildcards separate."""
    parts: list[list[str]] = [[]]
    for piece in _PIECE.findall(text):
        if piece == "***":
            parts.append([])
        else:
            parts[-1].append(r"\s++" if piece[0] in " \t\n\r\f\v" else re.escape(piece[-1]))
    return ["".join(part) for part in parts]
