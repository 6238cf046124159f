"""Tells a webhook of a run."""

from threading import Event
from typing import Any

from wiccap_scrapy.schedule.endpoints import NoAnswer
from wiccap_scrapy.schedule.history import JobRun
from wiccap_scrapy.schedule.job import ScheduledJob

_PAUSES = (1, 4)
_CHANGES = ("changes/added", "changes/changed", "changes/removed")


def notify(job: ScheduledJob, run: JobRun, stopping: Event) -> dict[str, Any] | None:
    """Calls the job's webhook. Returns how the call went, or None if there was nothing to tell."""
    happened = {
        "failure": run.status not in ("complete", "skipped"),
        "change": any(run.record["counts"].get(name) for name in _CHANGES),
        "skip": run.status == "skipped",
    }
    events = [event for event, has_happened in happened.items() if has_happened and event in job.notify]
    if not (job.webhook and events):
        return None
    body = {"events": events, **run.shown()}
    del body["webhook"]
    attempts = 0
    for pause in (*_PAUSES, None):
        attempts += 1
        try:
            with job.webhook.call("POST", json=body, stream=True) as response:
                status = response.status_code
            error = None if 200 <= status < 300 else f"HTTP {status}"
            may_pass = status >= 500 or status in (408, 429)
        except NoAnswer as failure:
            error, may_pass = str(failure), True
        if not may_pass or pause is None or stopping.wait(pause):
            break
    return {"events": events, "attempts": attempts, "error": error}
