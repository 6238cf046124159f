"""A repair in words."""

from collections import Counter
from itertools import zip_longest

from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.repair.findings import Repair

_SHOWN = 3
_WIDTH = 60


def describe(repair: Repair) -> str:
    lines = [f"note: {note}" for note in repair.notes]
    for finding in repair.findings:
        result = finding.result
        lines.append(f"{result.verdict:<10}{finding.path}" + f": {result.evidence}" * bool(result.evidence))
        if result.verdict != "unchanged":
            shown = list(zip_longest(result.before, result.after))[:_SHOWN]
            lines += [f"{'':<12}{_short(before)} -> {_short(after)}" for before, after in shown]
    if diff := repair.diff():
        lines += ["", *diff]
    lines += ["", summary(repair)]
    if not repair.is_whole:
        lines.append(
            'Nodes that are gone or unsure give null. Mend them by hand, mark them Optional="True", or delete them.'
        )
    return "\n".join(lines)


def summary(repair: Repair) -> str:
    counts = Counter(finding.result.verdict for finding in repair.findings)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in ("unchanged", "mended", "gone", "unsure")) + "."


def _short(value: str | None) -> str:
    return "null" if value is None else repr(clipped(value, _WIDTH))
