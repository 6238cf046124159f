"""Takes a node with a link apart into the way to its page and what it reads there, and puts it together again."""

from collections.abc import Sequence
from dataclasses import replace

from wiccap_scrapy.direct.rows import first_link
from wiccap_scrapy.rule.model import Link, Node, Step


def reads_page_itself(node: Node) -> bool:
    """Tells whether a node does more on its page than hold its children."""
    return node.kind in ("Region", "Item") or not isinstance(node.steps[-1], Link)


def taken_apart(node: Node) -> tuple[tuple[Step, ...], tuple[Node, ...]]:
    """Returns the steps up to the node's last link, and the nodes that read the page behind it."""
    end = max(position for position, step in enumerate(node.steps, start=1) if isinstance(step, Link))
    if reads_page_itself(node):
        return node.steps[:end], (replace(node, steps=node.steps[end:]),)
    return node.steps, node.children


def put_together(node: Node, way: Sequence[Step], parts: Sequence[Node]) -> Node:
    if reads_page_itself(node):
        return replace(parts[0], steps=(*way, *parts[0].steps))
    return replace(node, steps=tuple(way), children=tuple(parts))


def is_list(part: Node) -> bool:
    """Tells whether a part is a Region of one repeating Record, both on this page."""
    if part.kind != "Region" or len(part.children) != 1 or first_link(part):
        return False
    return part.children[0].repetitive and not first_link(part.children[0])


def is_on_page(part: Node) -> bool:
    """Tells whether a part looks at the page, if only for the address of its link."""
    link = first_link(part)
    return link is None or bool(link.locators)
