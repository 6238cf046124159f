"""What a repair has found out about each node, and the rule that follows from it."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from difflib import unified_diff
from typing import Literal, TypeAlias

from wiccap_scrapy.rule.model import Node, Rule
from wiccap_scrapy.rule.tree import Place, node_at, with_node
from wiccap_scrapy.rule.writer import write_rule

Verdict: TypeAlias = Literal["unchanged", "mended", "gone", "unsure"]


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    evidence: str = ""
    before: Sequence[str | None] = ()  # Side by side with `after`, where the pages are paired.
    after: Sequence[str | None] = ()

    @property
    def is_lost(self) -> bool:
        return self.verdict in ("gone", "unsure")


UNCHANGED = Result("unchanged")


@dataclass(frozen=True)
class Finding:
    path: str
    result: Result
    change: Callable[[Rule], Rule] | None = None


def node_change(place: Place, edit: Callable[[Node], Node]) -> Callable[[Rule], Rule]:
    return lambda rule: with_node(rule, place, edit(node_at(rule, place)))


@dataclass(frozen=True)
class Repair:
    original: Rule
    findings: Sequence[Finding]
    notes: Sequence[str] = ()  # About the pages, rather than a node.

    @property
    def is_whole(self) -> bool:
        return not any(finding.result.is_lost for finding in self.findings)

    def masked(self, mask: Callable[[str], str]) -> "Repair":
        """The new pages came as the site sent them, and may echo a secret."""

        def hidden(result: Result) -> Result:
            before, after = ([value and mask(value) for value in values] for values in (result.before, result.after))
            return Result(result.verdict, mask(result.evidence), before, after)

        findings = [replace(finding, result=hidden(finding.result)) for finding in self.findings]
        return Repair(self.original, findings, list(map(mask, self.notes)))

    def rule(self, accepted: Container[int] | None = None) -> Rule:
        """With all changes, or with those of the findings at these positions."""
        rule = self.original
        for position, finding in enumerate(self.findings):
            if finding.change and (accepted is None or position in accepted):
                rule = finding.change(rule)
        return rule

    def diff(self, accepted: Container[int] | None = None) -> list[str]:
        old, new = (write_rule(rule).splitlines() for rule in (self.original, self.rule(accepted)))
        return list(unified_diff(old, new, "now", "proposed", n=0, lineterm=""))
