"""The paper's locator: the source between a begin pattern and an end pattern."""

from collections.abc import Iterator, Sequence
from itertools import islice

import regex

from wiccap_scrapy.locators.by_regex import MATCH_SECONDS, RunawayError
from wiccap_scrapy.page.scopes import Markup, Plain, Scope
from wiccap_scrapy.rule.model import ByPattern, Pattern

_PIECE = regex.compile(r"\\\*|\*\*\*|\s+|.", regex.DOTALL | regex.ASCII)
_OPEN_QUOTE = regex.compile(r"""(?:=\s*"[^"]*"|=\s*'[^']*'|(?!=\s*["']).)*+=\s*(["'])""", regex.DOTALL)
# A quoted attribute value may hold ">", which does not end the tag.
_IN_TAG = r"""(?:[^<>]|=\s*+(?:"[^"<>]*+[<>][^"]*+"|'[^'<>]*+[<>][^']*+'))*?"""
_REST_OF_TAG = r"""(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^>])*+>"""


def escape_pattern(source: str) -> str:
    """The pattern that matches this source literally."""
    return source.replace("*", r"\*") if "**" in source or r"\*" in source else source


class Delimiter:
    def __init__(self, pattern: Pattern) -> None:
        self.pattern = pattern
        flags = regex.ASCII | (0 if pattern.case_sensitive else regex.IGNORECASE)
        self.compiled = regex.compile(_translate(pattern.text), flags)

    def occurrences(self, source: str, start: int = 0) -> Iterator[tuple[int, int]]:
        """Every occurrence from the one that Repeat names."""
        try:
            for match in islice(
                self.compiled.finditer(source, start, timeout=MATCH_SECONDS), self.pattern.repeat - 1, None
            ):
                yield match.span()
        except TimeoutError:
            raise RunawayError(self.pattern.text) from None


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


def _translate(text: str) -> str:
    parts = []
    for piece in _PIECE.finditer(text):
        if piece[0] == "***":
            opened = _OPEN_QUOTE.match(text, text.rfind("<", 0, piece.start()) + 1, piece.start())
            rest_of_value = f"[^{opened[1]}]*+{opened[1]}" if opened else ""
            if piece.end() == len(text):
                parts.append(rest_of_value + _REST_OF_TAG)
            else:
                parts.append(f"(?:[^{opened[1]}]*?|{rest_of_value}{_IN_TAG})" if opened else _IN_TAG)
        elif piece[0][0] in " \t\n\r\f\v":
            parts.append(r"\s+")
        else:
            parts.append(regex.escape(piece[0][-1]))
    return "".join(parts)
