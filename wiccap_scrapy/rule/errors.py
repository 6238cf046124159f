"""What can be wrong with a rule, and how it is told to the user."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from wiccap_scrapy.errors import WiccapError
from wiccap_scrapy.problems import Code


@dataclass(frozen=True)
class RuleProblem:
    """An error or a warning about a rule. Line 0 stands for the whole file."""

    line: int
    message: str
    code: Code = Code.INVALID_RULE

    @property
    def is_warning(self) -> bool:
        return self.code == Code.SUSPECT_RULE

    def describe(self, origin: str) -> str:
        place = f"{origin}:{self.line}" if self.line else origin
        return f"{place}: {'warning' if self.is_warning else 'error'}: {self.message}"


class RuleError(WiccapError, ValueError):
    """A rule that can't be used. The message has one line for each problem."""

    def __init__(self, origin: str, problems: Iterable[RuleProblem]) -> None:
        self.origin = origin
        self.problems = tuple(sorted(dict.fromkeys(problems), key=lambda problem: problem.line))
        super().__init__("\n".join(problem.describe(origin) for problem in self.problems))

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.origin, self.problems), {"args": self.args}


class RuleProblems(list[RuleProblem]):
    def error(self, line: int, message: str, code: Code = Code.INVALID_RULE) -> None:
        self.append(RuleProblem(line, message, code))

    def warn(self, line: int, message: str) -> None:
        self.append(RuleProblem(line, message, Code.SUSPECT_RULE))


def nearest(name: str, valid: Iterable[str]) -> str | None:
    """The valid name that `name` is most likely a slip for, if any is close."""
    by_folded = {option.casefold(): option for option in valid}
    matches = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.55)
    return by_folded[matches[0]] if matches else None


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or else lists them all."""
    options = sorted({option.casefold(): option for option in valid}.values())
    if match := nearest(name, options):
        return f"Did you mean {match}?"
    return f"Use one of: {', '.join(options[:40])}." if options else "Remove it."
