"""What a repair has found out about each node, and the rule that follows from it."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import unified_diff
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from wiccap_scrapy.rule.model import Node, Rule
from wiccap_scrapy.rule.text.editing import edited_text, text_of
from wiccap_scrapy.rule.tree import Place, node_at, with_node

Verdict: TypeAlias = Literal["unchanged", "mended", "gone", "unsure"]


class Example(NamedTuple):
    """A value that stands for its column in a report."""

    text: str
    label: str = ""
    tag: str = ""


class Grounds(NamedTuple):
    """The kinds of evidence for a match, as features.py names them."""

    kinds: tuple[str, ...]


class Reason(NamedTuple):
    """Why a node has its verdict. report.py has a sentence for each code, into which the details go."""

    code: str
    details: Mapping[str, str | int | Example | Grounds]


@dataclass(frozen=True)
class Result:
    """The verdict on a node, with some of the values, or counts of Records, that it gave before and gives now."""

    verdict: Verdict
    reasons: tuple[Reason, ...] = ()
    before: Sequence[str | int | None] = ()  # Side by side with `after`, where the pages are paired.
    after: Sequence[str | int | None] = ()

    @classmethod
    def of(cls, verdict: Verdict, code: str, **details: str | int | Example | Grounds) -> Self:
        return cls(verdict, (Reason(code, details),))

    def showing(self, before: Sequence[str | int | None], after: Sequence[str | int | None] = ()) -> Self:
        return replace(self, before=before, after=after)

    @property
    def is_lost(self) -> bool:
        return self.verdict in ("gone", "unsure")


UNCHANGED = Result("unchanged")
_GRAVITY = ("unchanged", "mended", "unsure", "gone")


def gravest(results: Sequence[Result]) -> Result:
    """Returns the verdict on a node from those on its parts: the last of the gravest, with the reasons of them all."""
    verdict = max((result.verdict for result in results), key=_GRAVITY.index)
    alike = [result for result in results if result.verdict == verdict]
    return replace(alike[-1], reasons=tuple(reason for result in alike for reason in result.reasons))


@dataclass(frozen=True)
class NodeFinding:
    path: str
    result: Result
    change: Callable[[Rule], Rule] | None = None


def node_change(place: Place, edit: Callable[[Node], Node]) -> Callable[[Rule], Rule]:
    return lambda rule: with_node(rule, place, edit(node_at(rule, place)))


@dataclass(frozen=True)
class Repair:
    original: Rule
    findings: Sequence[NodeFinding]
    left_out: Sequence[str] = ()  # The URLs of new pages that were empty, damaged, or block or error pages.

    @property
    def is_whole(self) -> bool:
        return not any(finding.result.is_lost for finding in self.findings)

    def masked(self, mask: Callable[[str], str]) -> "Repair":
        """Returns a copy with `mask` applied to all text from the new pages, which may echo a secret."""

        def hide(value: Any) -> Any:
            if isinstance(value, Example):
                return Example(*map(mask, value))
            return mask(value) if isinstance(value, str) else value

        def hidden(result: Result) -> Result:
            reasons = [Reason(code, {key: hide(details[key]) for key in details}) for code, details in result.reasons]
            return Result(result.verdict, tuple(reasons), list(map(hide, result.before)), list(map(hide, result.after)))

        findings = [replace(finding, result=hidden(finding.result)) for finding in self.findings]
        return Repair(self.original, findings, list(map(mask, self.left_out)))

    def rule(self, accepted: Container[int] | None = None) -> Rule:
        """Returns the rule with all changes, or with those of the findings at the `accepted` positions."""
        rule = self.original
        for position, finding in enumerate(self.findings):
            if finding.change and (accepted is None or position in accepted):
                rule = finding.change(rule)
        return rule

    def diff(self, accepted: Container[int] | None = None) -> list[str]:
        old, new = text_of(self.original).splitlines(), edited_text(self.original, self.rule(accepted)).splitlines()
        return list(unified_diff(old, new, "now", "proposed", n=0, lineterm=""))
