"""Takes a tree apart into entries, and notes the gaps: the places where it may lack something."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.monitor.changes.coverage import Coverage, own_errors
from wiccap_scrapy.monitor.changes.entries import Entry, nested
from wiccap_scrapy.monitor.changes.identity import STEP, is_keyed, key_step
from wiccap_scrapy.monitor.changes.sighting import Sighting
from wiccap_scrapy.output.spool import is_record_list, roots_in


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

    def put(self, name: str, value: Any, is_doubted: bool) -> None:
        self.values[name] = value
        if is_doubted:
            self.unknown.append(name)


class TreeReader:
    def __init__(self, whole: Plan, coverage: Coverage, sighting: Sighting) -> None:
        self.root = whole.root
        self.coverage = coverage
        self.sighting = sighting
        self._keyed = {node.id for node in whole.nodes if is_keyed(node)}
        self._ids = {node.path.partition("/")[2]: node.id for node in whole.nodes}

    def read(self, content: Any) -> None:
        is_only_root = isinstance(content, dict)  # Many roots are like Records with no Key.
        for root in roots_in(content):
            self._read(_Part(self.root, root, ""), "", [], is_only_root)

    def _read(self, part: _Part, place: str, keys: list[dict[str, Any]], has_identity: bool) -> None:
        node, fields = part.node, _Fields(part.node.id in self._keyed)
        self._gather(part._replace(trail=""), "", fields)
        list_place = place
        if fields.is_keyed:
            named = {name.replace(STEP, "."): name for name in fields.values}
            key = {name: fields.values.get(named.get(name, name)) for name in node.node.key}
            has_failed = any(named.get(name) in fields.unknown for name in key)
            if has_failed or any(value in (None, "", []) for value in key.values()):
                self.sighting.add_nameless(node, has_failed)
                self.sighting.add_gap(place)  # It could be any of those that seem to be gone.
                return
            place, keys = place + key_step(key), [*keys, key]
        has_identity = fields.is_keyed or (has_identity and not node.repeats)
        if has_identity and fields.values:
            is_whole = not fields.unknown
            unknown = fields.unknown if is_whole else fields.unknown + fields.extra
            is_new = self.sighting.add(node, place, Entry(keys, fields.values, unknown, fields.extra, is_whole))
            if not is_new and self.coverage.is_saved and node.parent and node.parent.next_link:
                self.sighting.add_gap(list_place)  # The pages may have shifted, and a tree doesn't show their borders.
        for trail in fields.gaps:
            self.sighting.add_gap(place + trail)
        for inner in fields.inside:
            for member in _members(inner):
                self._read(member, place + inner.trail, keys, has_identity)

    def _gather(self, part: _Part, prefix: str, fields: _Fields) -> None:
        """Adds an object's values to `fields`, each under its name with the prefix."""
        node = part.node
        content = part.value if isinstance(part.value, dict) else {}
        failed = part.failed | self.coverage.failed
        if "_errors" in content:
            failed |= {self._ids.get(str(e.get("node")).partition("/")[2], node.id) for e in own_errors(content)}
        is_unsure = part.is_unsure or node.id in failed or content is not part.value
        for child in node.children:
            if child.is_timestamp:
                continue
            is_doubted = is_unsure or self._is_doubted(child, content, failed)
            if child.is_item:
                fields.put(prefix + child.name, content.get(child.name), is_doubted)
            else:
                owner = _Part(node, content, part.trail, failed, is_unsure)
                self._gather_container(owner, child, prefix + child.name, is_doubted, fields)
        own = {child.name for child in node.children}
        for name, value in content.items():
            if name not in own and not name.startswith("_"):
                fields.values[prefix + name] = value
                fields.extra.append(prefix + name)

    def _is_doubted(self, child: NodePlan, content: dict[str, Any], failed: frozenset[int]) -> bool:
        """Whether the site may have more of this child than the content shows."""
        member, coverage = child.children[0] if child.is_list else child, self.coverage
        if child.id in failed or member.id in failed:
            return True
        if member.id not in coverage.selected or member.id in coverage.short:
            return True
        if child.name not in content:
            return coverage.is_saved
        return member.repeats and content[child.name] is None

    def _gather_container(self, owner: _Part, child: NodePlan, name: str, is_doubted: bool, fields: _Fields) -> None:
        member, value = child.children[0] if child.is_list else child, owner.value.get(child.name)
        trail = owner.trail + STEP + child.name + (STEP + member.name if child.is_list else "")
        if is_doubted or (member.repeats and not is_record_list(value)):
            fields.gaps.append(trail)
        # A single Record that is `short` may be missing, but what it holds is sound.
        is_unsure = is_doubted and (owner.is_unsure or member.id not in self.coverage.short)
        inner = _Part(member, value, trail, owner.failed, is_unsure)
        if member.id in self._keyed or not fields.is_keyed:
            fields.inside.append(inner)
        elif member.repeats or child.is_recursive:
            self._gather_as_one(inner, name, is_doubted, fields)
        elif isinstance(value, dict) or value is None:
            self._gather(inner._replace(value=value or {}), name + STEP, fields)
        else:
            fields.put(name, value, is_doubted)

    def _gather_as_one(self, part: _Part, name: str, is_doubted: bool, fields: _Fields) -> None:
        """Adds Records that have no Key as one field of the keyed Record around them."""
        records = []
        for member in _members(part):
            own = _Fields(True, gaps=fields.gaps, inside=fields.inside)
            self._gather(member, "", own)
            records.append(nested(own.values))
            is_doubted |= bool(own.unknown)
        if not (isinstance(part.value, dict) or is_record_list(part.value)):
            fields.put(name, part.value, is_doubted)  # Null, or reshaped by a pipeline.
        else:
            fields.put(name, records if part.node.repeats else records[0] if records else None, is_doubted)


def _members(part: _Part) -> Iterable[_Part]:
    """A part's objects. A list's members are not doubted with it: its second page may fail and its first be sound."""
    if not part.node.repeats:
        return [] if part.value is None else [part]
    return (_Part(part.node, each, part.trail) for each in part.value) if is_record_list(part.value) else []
