"""Suggest: RoadRunner's rule for this page or the whole site, for the user to prune."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce

from wiccap_scrapy.discover.discover import discover
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.infer.infer import infer
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.model import Link, Node
from wiccap_scrapy.rule.tree import EditError, Place, node_at, with_child
from wiccap_scrapy.wizard.editing.assistants.context import Done, ToolContext, steps_to_page
from wiccap_scrapy.wizard.editing.trial import Trial


def suggest_page(context: ToolContext) -> Done:
    """Add the nodes that infer finds on this page, compared with the other fetched pages behind the same link."""
    body = context.page.root.select_one("body") if context.page.kind == "html" else None
    if body is None:
        raise EditError("Suggest works on HTML pages. For this one, type a Json or XPath locator in the properties.")
    holder = context.holder(body, lambda _place, node: bool(node.steps) and isinstance(node.steps[-1], Link))
    inferred = infer([context.page, *(scope.page for scope in holder.others[:4])], source=context.pages)
    return _added(context, holder.place, inferred.rule.root.children, inferred.warnings)


def suggest_site(context: ToolContext, on_progress: Callable[[str], None]) -> Done:
    """Add the nodes that discovery finds for the whole site."""
    found = discover(context.trial.plan.start, context.pages, on_progress=on_progress)
    return _added(context, (), found.rule.root.children, found.warnings)


def _added(context: ToolContext, place: Place, nodes: Sequence[Node], warnings: Sequence[str]) -> Done:
    new = _not_yet_there(context, place, nodes)
    if not new:
        raise EditError("There is nothing more to suggest here. Pick the values by hand.")
    rule = context.rule
    for node in new:
        rule, _ = with_child(rule, place, node)
    count = counted(sum(1 for node in new for _ in node.walk()), "node")
    return Done(rule, place, " ".join([f"Suggested {count}. Delete those that you don't need.", *warnings[:2]]))


def _not_yet_there(context: ToolContext, place: Place, nodes: Sequence[Node]) -> list[Node]:
    """Return the nodes that find something which no child of the place finds yet, however that is written."""
    holder = node_at(context.rule, place)
    trial = None
    with suppress(RuleError):  # A Like may name a node that is there twice for this trial.
        trial = context.trial_of(reduce(lambda rule, node: with_child(rule, place, node)[0], nodes, context.rule))
    children = [*holder.children, *nodes]
    finds = [_finds(trial, (*place, at), child) for at, child in enumerate(children)]
    known = set().union(*finds[: len(holder.children)])
    return [
        node
        for node, found in zip(nodes, finds[len(holder.children) :], strict=True)
        if 2 * len(found & known) < len(found)
    ]


def _finds(trial: Trial | None, place: Place, node: Node) -> set[object]:
    """Return what tells a node from others: its link, its Records' elements, its values, or else its locators."""
    if node.kind == "Region" and not steps_to_page(node) and node.children:
        return _finds(trial, (*place, 0), node.children[0])
    searches = trial.searches(place) if trial else []
    found: set[object] = {each.url for _, results in searches for each in results if isinstance(each, Fetch)}
    if trial and node.kind == "Item":
        found |= {str(each) for _, results in searches for each in results}
    elif trial and node.repetitive and not found:
        found |= {match[0] for match in trial.elements_matched(place)}
    return found or {(node.kind, node.steps, node.type, None if node.steps else node.name)}
