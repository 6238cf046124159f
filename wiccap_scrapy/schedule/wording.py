"""A run's record in words."""

from collections.abc import Mapping
from typing import Any

from wiccap_scrapy.phrases import counted


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, rest = divmod(round(seconds), 60)
    return f"{seconds:.1f} s" if seconds < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def changes(counts: Mapping[str, int]) -> str:
    signs = {"changes/added": "+", "changes/changed": "~", "changes/removed": "-"}
    return " ".join(f"{sign}{counts[name]:,}" for name, sign in signs.items() if name in counts)


def first_cause(record: Mapping[str, Any]) -> str:
    return " ".join(next(iter(record["failures"] + record["errors"]), "").split())


def repair(record: Mapping[str, Any]) -> str:
    if not (proposal := record["repair"]):
        return ""
    if proposal["error"]:
        return f"No repair: {proposal['error']}"
    counts = ", ".join(f"{count} {verdict}" for verdict, count in proposal["counts"].items() if count)
    return f"Proposed repair ({counts}): {proposal['rule']}"


def describe(record: Mapping[str, Any]) -> str:
    counts = record["counts"]
    facts = [counted(counts[f"{noun}s"], noun) for noun in ("page", "item", "error") if f"{noun}s" in counts]
    line = ", ".join(filter(None, [record["status"], *facts, changes(counts), duration(record["seconds"])]))
    log = f"Log: {record['log']}" if record["log"] and record["status"] != "complete" else ""
    return " ".join(filter(None, [f"{record['job']}: {line}.", first_cause(record), log, repair(record)]))
