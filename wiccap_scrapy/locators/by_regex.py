"""Regular expressions, with a time limit."""

from collections.abc import Sequence

from wiccap_scrapy.page.page import LimitError
from wiccap_scrapy.page.scopes import Markup, Plain, Scope, WholePage
from wiccap_scrapy.page.shown import View

MATCH_SECONDS = 2.0

_SPELLS_MARKUP = r"""(?<!\(\?P?|\\[gk])<\\?[a-zA-Z/!]|[\w-]=\\?["']"""
_HUGE_REPEAT = r"\{\d{5,}"
# The library takes cubic time to prepare such a literal, and its time limit doesn't apply to that.
_SPELLED_REPEAT = r"(.{1,4})\1{999}"


class RunawayError(LimitError):
    def __init__(self, expression: str) -> None:
        super().__init__(
            f"Searching for {expression!r} was stopped after {MATCH_SECONDS:g} s. "
            "Remove nested or overlapping repeats, or narrow the scope first."
        )


class Regex:
    """Searches the reader's text, unless markup is what the rule is after. `view` is that of a typed Item."""

    def __init__(self, expression: str, on_markup: bool, view: View | None = None) -> None:
        import regex  # Slow to import, and many rules have no Regex.

        if regex.search(_HUGE_REPEAT, expression):
            raise ValueError(f"{expression!r} repeats something over 9,999 times. Use * or +.")
        if regex.search(_SPELLED_REPEAT, expression):
            raise ValueError(f"{expression[:40]!r}... spells one thing out 1,000 times. Use a count, as in a{{9}}.")
        try:
            self.compiled = regex.compile(expression)
        except (regex.error, RecursionError, OverflowError, KeyError) as error:  # The last is (?V0) with (?V1).
            raise ValueError(f"{expression!r} is not a valid regular expression ({error}). Correct it.") from None
        self.view = view
        self.on_markup = on_markup or bool(regex.search(_SPELLS_MARKUP, expression))

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        if not self.on_markup:
            found = self._search_shown(scope, self.view, every) if self.view else self._search(scope.text(), every)
            # A whole page's scripts and head are part of it, though a reader sees neither.
            if found or not isinstance(scope, WholePage):
                return [Plain(scope.page, text) for text in found]
        kind = Plain if isinstance(scope, Plain) else Markup
        return [kind(scope.page, text) for text in self._search(scope.source(), every)]

    def replace(self, text: str, template: str) -> str:
        """Returns the text with the template in place of each match."""
        try:
            return self.compiled.sub(template, text, timeout=MATCH_SECONDS)
        except (TimeoutError, MemoryError):
            raise RunawayError(self.compiled.pattern) from None

    def _search_shown(self, scope: Scope, view: View, every: bool) -> list[str]:
        for shown in view.readings(scope):
            if spans := self._spans(shown.text, every or bool(shown.struck)):
                return view.pick(shown, spans)[: None if every else 1]
        return []

    def _search(self, text: str, every: bool) -> list[str]:
        return [text[start:end] for start, end in self._spans(text, every)]

    def _spans(self, text: str, every: bool) -> list[tuple[int, int]]:
        found = []
        group = min(self.compiled.groups, 1)
        try:
            for match in self.compiled.finditer(text, timeout=MATCH_SECONDS):
                if match[group]:
                    found.append(match.span(group))
                    if not every:
                        break
        except (TimeoutError, MemoryError):  # The second is the library's own limit, met by endless recursion.
            raise RunawayError(self.compiled.pattern) from None
        return found
