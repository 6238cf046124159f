"""Proposes a repair of the rule after a run that has failed its checks. The rule itself is never touched."""

import re
from typing import Any

from wiccap_scrapy.problems import RULE_MISFITS, Code
from wiccap_scrapy.schedule.history import JobRun
from wiccap_scrapy.schedule.job import ScheduledJob
from wiccap_scrapy.schedule.process import LocalProcess, flags

MAX_SECONDS = 600

_SUMMARY = re.compile(
    r"^(?P<unchanged>\d+) unchanged, (?P<mended>\d+) mended, (?P<gone>\d+) gone, (?P<unsure>\d+) unsure\.$",
    re.MULTILINE,
)


def calls_for_repair(run: JobRun) -> bool:
    """Whether the run read the site to its end, and failed because the rule no longer fits."""
    codes = set(run.record.get("_failure_codes", ()))
    if run.status != "failed" or codes & {Code.STOPPED, Code.START_FAILED}:
        return False
    return bool(codes & RULE_MISFITS)


class LocalRepair(LocalProcess):
    def start(self, job: ScheduledJob) -> None:
        self.rule, self.report = self.run.folder / "repair.xml", self.run.folder / "repair.txt"
        settings = {name: value for name, value in job.settings.items() if name != "LOG_FILE"}  # It is the crawl's.
        self.launch(["repair", *flags(job.arguments, settings), f"-o{self.rule}", "--", job.rule], self.report)

    def collect(self, error: str | None) -> dict[str, Any]:
        """The record's `repair`. Exit code 1 is also that of a crash, so the files tell whether there is a proposal."""
        report = self.report.read_text("utf-8", "replace") if self.report.is_file() else None
        summaries = list(_SUMMARY.finditer(report or ""))
        has_rule = bool(summaries) and self.rule.is_file()
        return {
            "rule": str(self.rule) if has_rule else None,
            "report": None if report is None else str(self.report),
            "counts": {name: int(count) for name, count in summaries[-1].groupdict().items()} if has_rule else {},
            "error": None if has_rule else error or "It ended with no proposal. See its report.",
        }
