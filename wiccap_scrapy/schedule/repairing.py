"""Proposes a repair of the rule after a run that has failed its checks. The rule itself is never touched."""

import json
from typing import Any

from wiccap_scrapy.problems import RULE_MISFITS, Code
from wiccap_scrapy.schedule.history import JobRun
from wiccap_scrapy.schedule.job import ScheduledJob
from wiccap_scrapy.schedule.process import LocalProcess, flags

MAX_SECONDS = 600


def calls_for_repair(run: JobRun) -> bool:
    """Whether the run read the site to its end, and failed because the rule no longer fits."""
    codes = set(run.record.get("_failure_codes", ()))
    if run.status != "failed" or codes & {Code.STOPPED, Code.START_FAILED}:
        return False
    return bool(codes & RULE_MISFITS)


class LocalRepair(LocalProcess):
    def start(self, job: ScheduledJob) -> None:
        self.rule, self.report = self.run.folder / "repair.xml", self.run.folder / "repair.txt"
        self.counts = self.run.folder / "repair.json"
        settings = {name: value for name, value in job.settings.items() if name != "LOG_FILE"}  # It is the crawl's.
        files = [f"-o{self.rule}", f"--counts-file={self.counts}"]
        self.launch(["repair", *flags(job.arguments, settings), *files, "--", job.rule], self.report)

    def collect(self, error: str | None) -> dict[str, Any]:
        """The record's `repair`. Exit code 1 is also that of a crash, so the files tell whether there is a proposal."""
        has_rule = self.counts.is_file()  # It is written last.
        return {
            "rule": str(self.rule) if has_rule else None,
            "report": str(self.report) if self.report.is_file() else None,
            "counts": json.loads(self.counts.read_bytes()) if has_rule else {},
            "error": None if has_rule else error or "It ended with no proposal. See its report.",
        }
