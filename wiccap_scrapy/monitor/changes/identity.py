"""What makes a Record the same one in two trees, and two values the same."""

import json
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.errors import BadUsage

# An id is the names on the way from the root, each keyed Record's followed by its key. XML can hold neither sign.
STEP, KEY = "\x1f", "\x1e"


def is_keyed(node: NodePlan) -> bool:
    """Whether a node's Records have ids. A single Record inside a keyed one is just some of its fields."""
    return bool(node.node.key) and (node.repeats or not any(above.node.key for above in node.ancestors()))


def key_step(key: Mapping[str, Any]) -> str:
    return f"{STEP}{KEY}{json.dumps([[name, _plain(key[name])] for name in sorted(key)], separators=(',', ':'))}"


def nodes_on(root: NodePlan, record_id: str) -> list[NodePlan] | None:
    """The nodes that an id passes. None if the rule no longer has them, or has another Key."""
    nodes, steps = [root], iter(record_id.split(STEP)[1:])
    for name in steps:
        node = next((child for child in nodes[-1].children if child.name == name and not child.is_item), None)
        if node is None:
            return None
        if is_keyed(node):
            key = next(steps, "")
            if not key.startswith(KEY) or [name for name, _ in json.loads(key[1:])] != sorted(set(node.node.key)):
                return None
        nodes.append(node)
    return nodes


def check_keys(whole: Plan, selection: Plan) -> None:
    """Raises ValueError if nothing could be compared."""
    if not any(map(is_keyed, whole.nodes)):
        record = next((node for node in whole.nodes if node.is_record and node.repeats), None)
        items = [child.name for child in record.children if child.is_item] if record else []
        example = f', as in <Record Name="{record.name}" Key="{items[0]}">' if record and items else ""
        raise BadUsage(
            f"Changes are found by Key, and no Record of {whole.rule.origin} has one. "
            f"Name the Item that identifies each Record{example}."
        )
    for node in filter(is_keyed, selection.root.walk()):
        selected = {each.path[len(node.path) + 1 :].replace("/", ".") for each in node.walk()}
        selected |= {child.name for child in node.children}
        for name in node.node.key:
            if name not in selected and not node.is_recursive:
                raise BadUsage(f"select leaves out {name}, the Key of {node.path}. Select it too.")


def untracked(root: NodePlan) -> Iterator[NodePlan]:
    """The repeating Records whose own Items belong to nothing that has an identity."""
    for child in root.children:
        if child.parent is root and not is_keyed(child):
            if child.is_record and child.repeats and any(each.is_item for each in child.children):
                yield child
            yield from untracked(child)


def field_node(node: NodePlan, field: str) -> NodePlan | None:
    """A field's node, or None if a pipeline added the field or the rule has lost it."""
    for name in field.split(STEP):
        if (child := next((child for child in node.children if child.name == name), None)) is None:
            return None
        node = child
    return node


def is_same(node: NodePlan | None, old: Any, new: Any) -> bool:
    """Whether two values agree, apart from the order of lists and from Items that only one side has."""
    ignored = set(_names(node, old)) ^ set(_names(node, new))
    return bool(_comparable(node, old, ignored) == _comparable(node, new, ignored))


def _names(node: NodePlan | None, value: Any) -> Iterator[tuple[int, str]]:
    if node is None or node.is_item:
        return
    if isinstance(value, list):
        for entry in value:
            yield from _names(node.children[0] if node.is_list else node, entry)
    elif isinstance(value, dict):
        for name, entry in value.items():
            yield node.id, name
            yield from _names(field_node(node, name), entry)


def _comparable(node: NodePlan | None, value: Any, ignored: set[tuple[int, str]]) -> Any:
    if node and isinstance(value, list) and (node.repeats or node.is_list):
        member = None if node.is_item else node.children[0] if node.is_list else node
        return sorted(json.dumps(_comparable(member, entry, ignored)) for entry in value)
    if node and isinstance(value, dict) and not node.is_item:
        names = sorted(name for name in value if (node.id, name) not in ignored)
        return {name: _comparable(field_node(node, name), value[name], ignored) for name in names}
    return _plain(value)


def _plain(value: Any) -> Any:
    """Numbers as text, since that is all that XML keeps of them."""
    if value is None or isinstance(value, str):
        return value and unicodedata.normalize("NFC", value)
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {name: _plain(value[name]) for name in sorted(value)}
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)
