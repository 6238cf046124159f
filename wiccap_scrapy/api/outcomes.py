"""How the Python API tells what went wrong: problems, errors and warnings."""

from collections.abc import Callable, Iterable
from typing import Self, TypeAlias

from wiccap_scrapy.errors import WiccapError
from wiccap_scrapy.problems import Code, Problem
from wiccap_scrapy.rule.model import Rule

Listener: TypeAlias = Callable[[str | Problem], None]  # Hears a line of progress, or a warning.


class ProblemLine(str):
    """A problem as the line that people read. It is a text, and has the problem's data as attributes."""

    code: Code
    node: str | None  # The node's path. A problem of the whole run has none.
    url: str | None  # The first page on which it occurred.
    times: int

    @classmethod
    def of(cls, problem: Problem) -> Self:
        line = cls(problem)
        line.code, line.node, line.url, line.times = problem.code, problem.node, problem.url, problem.count
        return line


def lines_of(problems: Iterable[Problem]) -> tuple[ProblemLine, ...]:
    return tuple(map(ProblemLine.of, problems))


class FetchError(WiccapError):
    """A page that was named by its URL can't be had. `problems` has one entry for each such page."""

    def __init__(self, message: str, problems: tuple[ProblemLine, ...] = ()) -> None:
        super().__init__(message)
        self.problems = problems


class AuthoringError(WiccapError):
    """The pages give no rule, or only one that lacks a field that was asked for. That one is then `rule`."""

    def __init__(self, message: str, rule: Rule | None = None) -> None:
        super().__init__(message)
        self.rule = rule


class RuleWarning(UserWarning):
    """A doubt about a rule that was just written, or about the pages that it was made from."""

    def __init__(self, problem: ProblemLine) -> None:
        super().__init__(problem)
        self.problem = problem
