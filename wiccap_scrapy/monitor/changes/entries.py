"""One Record as it is stored, and what a new sight of it changes."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.monitor.changes.identity import STEP, field_node, is_same
from wiccap_scrapy.output.spool import encode_json

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Entry(NamedTuple):
    """One Record's values by field. A field is the names on the way to a value, joined by STEP."""

    keys: list[dict[str, Any]]  # Those of the keyed Records around it, then its own.
    values: dict[str, Any]
    unknown: list[str]
    extra: list[str]  # The fields that pipelines added.
    is_whole: bool  # Nothing failed that a pipeline could have worked from.
    is_duplicate: bool = False

    def packed(self) -> bytes:
        return encode_json(_encode(self))

    @classmethod
    def unpack(cls, packed: bytes) -> "Entry":
        return cls(*json.loads(packed))


def combine(node: NodePlan, first: Entry, second: Entry) -> Entry:
    """Merges two Records with one key. Where they disagree the value is unknown, whichever came first."""
    values, unknown = {}, []
    for field in first.values | second.values:
        known = [each.values.get(field) for each in (first, second) if field not in each.unknown]
        agree = len(known) == 2 and is_same(field_node(node, field), *known)
        values[field] = known[0] if agree else None
        if not agree:
            unknown.append(field)
    extra = list(dict.fromkeys(first.extra + second.extra))
    return Entry(first.keys, values, unknown, extra, first.is_whole and second.is_whole, True)


def advance(node: NodePlan, old: Entry, new: Entry, are_saved: bool) -> tuple[Entry, dict[str, Any]]:
    """What is now known of the Record, and each field that changed."""
    values, changed = {}, {}
    lost = [field for field in old.extra if field not in new.values]
    for field in [*new.values, *lost]:
        before, after = old.values.get(field), new.values.get(field)
        if field in new.unknown or (field in lost and not new.is_whole):
            if field in old.values:
                values[field] = before
            continue
        if field in new.values:
            values[field] = after
        if are_saved:
            is_comparable = field in old.values and field in new.values and field not in old.unknown
        else:  # A value that was reported as unknown is news. An Item that the rule has gained is not.
            is_comparable = field in old.values or field in new.extra
        if is_comparable and not is_same(field_node(node, field), before, after):
            changed[dotted(field, values | new.values)] = {"old": before, "new": after}
    unknown = [field for field in new.unknown if field in old.unknown]
    extra = [field for field in (*new.extra, *lost) if field in values]
    return Entry(new.keys, values, unknown, extra, new.is_whole, new.is_duplicate), changed


def dotted(field: str, others: Mapping[str, Any]) -> str:
    """A field's name in the feed: "a.b", or "a/b" if an Item is itself called "a.b"."""
    name = field.replace(STEP, ".")
    return field.replace(STEP, "/") if name in others else name


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for field, value in values.items():
        *outer, name = field.split(STEP)
        home = record
        for step in outer:
            home = home.setdefault(step, {})
        home[name] = value
    return record
