"""Runs an authoring tool for a program: in a child process if it needs Scrapy, with its doubts as Python warnings."""

import logging
import warnings
from collections.abc import Callable
from typing import TypeVar

from wiccap_scrapy.api.drafts import Draft
from wiccap_scrapy.api.outcomes import Listener, ProblemLine, RuleWarning
from wiccap_scrapy.crawl.live.child import call_in_child
from wiccap_scrapy.problems import Problem
from wiccap_scrapy.rule.model import Rule

T = TypeVar("T")
logger = logging.getLogger("wdm")


def call_tool(work: Callable[[Listener], T], needs_scrapy: bool) -> T:
    """Returns what `work` does. Call it from the public function itself, so that warnings name its caller's line."""
    doubts: list[Problem] = []

    def hear(message: str | Problem) -> None:
        if isinstance(message, Problem):
            doubts.append(message)
        else:
            logger.info("%s", message)

    try:
        return call_in_child(work, hear) if needs_scrapy else work(hear)
    finally:
        for doubt in dict.fromkeys(doubts):
            warnings.warn(RuleWarning(ProblemLine.of(doubt)), stacklevel=3)


def rule_of(draft: Draft, tell: Listener) -> Rule:
    """Returns the draft's rule, and tells all else that it holds."""
    for note in draft.direct.notes if draft.direct else ():
        tell(note)
    for doubt in draft.doubts():
        tell(doubt)
    return draft.rule
