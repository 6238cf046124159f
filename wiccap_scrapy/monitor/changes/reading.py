"""Takes a tree apart into entries, and notes the gaps: the places where it may lack something."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.monitor.changes.coverage import Coverage, own_errors
from wiccap_scrapy.monitor.changes.entries import Entry, nested
from wiccap_scrapy.monitor.changes.identity import STEP, is_keyed, key_step
from wiccap_scrapy.output.spool import SpooledList


class Sink(Protocol):
    def add(self, node: NodePlan, record_id: str, entry: Entry) -> None: ...
    def add_gap(self, place: str) -> None: ...
    def add_nameless(self, node: NodePlan, has_failed: bool) -> None: ...


class _Part(NamedTuple):
    node: NodePlan
    value: Any
    trail: str  # The id's steps from the object that is being read.
    failed: frozenset[int] = frozenset()  # The nodes that the errors of the objects around it name.
    is_unsure: bool = False


@dataclass
class _Fields:
    is_keyed: bool
    values: dict[str, Any] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)
    extra: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    inside: list[_Part] = field(default_factory=list)  # What has entries of its own.


class TreeReader:
    def __init__(self, whole: Plan, coverage: Coverage, sink: Sink) -> None:
        self.root = whole.root
        self.coverage = coverage
        self.sink = sink
        self._keyed = {node.id for node in whole.nodes if is_keyed(node)}
        self._ids = {node.path.partition("/")[2]: node.id for node in whole.nodes}

    def read(self, content: Any) -> None:
        self._read(_Part(self.root, content, ""), "", [], True)

    def _read(self, part: _Part, place: str, keys: list[dict[str, Any]], has_identity: bool) -> None:
        node, fields = part.node, _Fields(part.node.id in self._keyed)
        self._gather(part._replace(trail=""), "", fields)
        if fields.is_keyed:
            named = {name.replace(STEP, "."): name for name in fields.values}
            key = {name: fields.values.get(named.get(name, name)) for name in node.node.key}
            has_failed = any(named.get(name) in fields.unknown for name in key)
            if has_failed or any(value in (None, "", []) for value in key.values()):
                self.sink.add_nameless(node, has_failed)
                self.sink.add_gap(place)  # It could be any of those that seem to be gone.
                return
            place, keys = place + key_step(key), [*keys, key]
        has_identity = fields.is_keyed or (has_identity and not node.repeats)
        if has_identity and fields.values:
            is_whole = not fields.unknown
            unknown = fields.unknown if is_whole else fields.unknown + fields.extra
            self.sink.add(node, place, Entry(keys, fields.values, unknown, fields.extra, is_whole))
        for trail in fields.gaps:
            self.sink.add_gap(place + trail)
        for inner in fields.inside:
            for member in _members(inner):
                self._read(member, place + inner.trail, keys, has_identity)

    def _gather(self, part: _Part, prefix: str, fields: _Fields) -> None:
        node, coverage = part.node, self.coverage
        content = part.value if isinstance(part.value, dict) else {}
        failed = part.failed | coverage.failed
        if "_errors" in content:
            failed |= {self._ids.get(str(e.get("node")).partition("/")[2], node.id) for e in own_errors(content)}
        is_unsure = part.is_unsure or node.id in failed or content is not part.value
        for child in node.children:
            member = child.children[0] if child.is_list else child
            value = content.get(child.name)
            is_doubted = (
                is_unsure
                or child.id in failed
                or member.id in failed
                or member.id not in coverage.selected
                or member.id in coverage.short
                or (coverage.is_saved if child.name not in content else member.repeats and value is None)
            )
            if child.is_item:
                self._put(fields, prefix + child.name, value, is_doubted)
                continue
            trail = part.trail + STEP + child.name + (STEP + member.name if child.is_list else "")
            if is_doubted or (member.repeats and not _is_list(value)):
                fields.gaps.append(trail)
            # A single Record that is `short` may be missing, but what it holds is sound.
            inner = _Part(member, value, trail, failed, is_doubted and (is_unsure or member.id not in coverage.short))
            if member.id in self._keyed or not fields.is_keyed:
                fields.inside.append(inner)
            elif member.repeats or child.is_recursive:
                self._gather_as_one(inner, prefix + child.name, is_doubted, fields)
            elif isinstance(value, dict) or value is None:
                self._gather(inner._replace(value=value or {}), prefix + child.name + STEP, fields)
            else:
                self._put(fields, prefix + child.name, value, is_doubted)
        own = {child.name for child in node.children}
        for name, value in content.items():
            if name not in own and not name.startswith("_"):
                fields.values[prefix + name] = value
                fields.extra.append(prefix + name)

    def _gather_as_one(self, part: _Part, name: str, is_doubted: bool, fields: _Fields) -> None:
        """Records with no Key are one field of the keyed Record around them."""
        records = []
        for member in _members(part):
            own = _Fields(True, gaps=fields.gaps, inside=fields.inside)
            self._gather(member, "", own)
            records.append(nested(own.values))
            is_doubted |= bool(own.unknown)
        if not (isinstance(part.value, dict) or _is_list(part.value)):
            self._put(fields, name, part.value, is_doubted)  # Null, or reshaped by a pipeline.
        else:
            self._put(fields, name, records if part.node.repeats else records[0] if records else None, is_doubted)

    def _put(self, fields: _Fields, name: str, value: Any, is_doubted: bool) -> None:
        fields.values[name] = value
        if is_doubted:
            fields.unknown.append(name)


def _is_list(value: Any) -> bool:
    return isinstance(value, SpooledList) or (isinstance(value, list) and all(isinstance(each, dict) for each in value))


def _members(part: _Part) -> Iterable[_Part]:
    """A list's members answer for themselves: that its second page failed says nothing against the first."""
    if not part.node.repeats:
        return [] if part.value is None else [part]
    return (_Part(part.node, each, part.trail) for each in part.value) if _is_list(part.value) else []
