"""Tells whether two runs are the same crawl."""

from dataclasses import fields, is_dataclass
from typing import Any

from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.engine.work import digest

_OUTPUT_ARGUMENTS = ("out", "changes", "run")
_NOTES = ("description", "group")


def fingerprint(job: Job) -> str:
    """Of what the rule means and of its arguments. Comments, layout and the file's place don't count."""
    arguments = {name: value for name, value in job.arguments.items() if name not in _OUTPUT_ARGUMENTS}
    return digest([_meaning(job.plan.rule), sorted(arguments.items())])


def _meaning(value: Any) -> Any:
    """Defaults are left out, so that a later release can add an attribute and still know an old run."""
    if is_dataclass(value):
        own = ((each.name, getattr(value, each.name), each) for each in fields(value) if each.compare)
        given = {name: _meaning(inner) for name, inner, each in own if inner != each.default and name not in _NOTES}
        return [type(value).__name__, sorted(given.items())]
    return [_meaning(entry) for entry in value] if isinstance(value, tuple) else value
