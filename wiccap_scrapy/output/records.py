"""Walks the Records of a finished tree as a stream, each with the Records around it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.output.spool import is_record_list


class TreeRecord(NamedTuple):
    node: NodePlan
    value: dict[str, Any]  # As the tree has it. A list of Records in it may be on disk, and can only be iterated.
    parent: "TreeRecord | None"  # The nearest Record around it.
    position: int  # In its list, from 0.
    start: int  # The place of its start address among the tree's roots.


def roots_in(content: Any) -> Iterator[Any]:
    """Yields the root's object for each start address. `content` is what the tree has under the rule's name."""
    return iter([content] if isinstance(content, dict) else content)


def records_in(root: NodePlan, tree: Mapping[str, Any]) -> Iterator[TreeRecord]:
    """Yields every Record in the site's order, each before those in it. What a pipeline reshaped is passed over."""
    for start, content in enumerate(roots_in(tree[root.name])):
        yield from _records_below(root, content, None, start)


def _records_below(node: NodePlan, value: Any, parent: TreeRecord | None, start: int) -> Iterator[TreeRecord]:
    content = {node.children[0].name: value} if node.is_list else value
    if not isinstance(content, dict):
        return
    for child in node.children:
        inner = content.get(child.name)
        if child.is_record:
            members: Any = inner if child.repeats else [inner]
            for position, member in enumerate(members if is_record_list(members) else ()):
                record = TreeRecord(child, member, parent, position, start)
                yield record
                yield from _records_below(child, member, record, start)
        elif not child.is_item:
            yield from _records_below(child, inner, parent, start)
