"""Draws the logical tree, for a rule or for a run."""

import re
from collections.abc import Callable, Iterator

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.output.tally import Tally
from wiccap_scrapy.phrases import counted

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Escapes control characters, so that a site's text can't drive the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def draw_tree(root: NodePlan, note: Callable[[NodePlan], str]) -> str:
    lines = list(_lines(root, "", ""))
    width = min(max(len(text) for text, _ in lines), 48)
    return "\n".join(f"{text:<{width}}  {note(node)}".rstrip() for text, node in lines)


def describe(plan: NodePlan) -> str:
    node = plan.node
    traits = {
        "repeats": plan.repeats,
        "behind a link": len(plan.stages) > 1 and plan.parent is not None,
        "paged": node.next,
        f"like {node.like}": node.like,
        f"as {node.convert_to}": node.convert_to,
        f"key {', '.join(node.key)}": node.key,
        "required": node.required,
        "optional": node.optional,
    }
    return ", ".join([node.kind, *(trait for trait, applies in traits.items() if applies)])


def summarise(tally: Tally) -> str:
    """Draws a run's tree, with each node's counts."""

    def note(node: NodePlan) -> str:
        kept, left_out = tally.kept[node.id], tally.left_out[node.id]
        if node.is_item:
            filled = tally.filled[node.id]
            return f"{100 * filled // kept:>3}%  {filled:,} of {kept:,}" if kept else "not reached"
        if node.is_record:
            gone = {"empty left out": left_out, "left out by the query": tally.filtered[node.id]}
            gone["kept unread"] = tally.unread[node.id]
            return counted(kept, "record") + "".join(f", {count:,} {why}" for why, count in gone.items() if count)
        return f"{tally.matches[node.id]:,} pages" if node.next_link and tally.matches[node.id] > 1 else ""

    tree = draw_tree(tally.plan.root, note)
    return f"{tree}\n\nThe query left out {counted(tally.filtered.total(), 'record')}." if tally.plan.query else tree


def _lines(node: NodePlan, lead: str, indent: str) -> Iterator[tuple[str, NodePlan]]:
    yield lead + node.name, node
    own = [child for child in node.children if child.parent is node]
    for child in own:
        is_last = child is own[-1]
        yield from _lines(child, indent + ("└─ " if is_last else "├─ "), indent + ("   " if is_last else "│  "))
