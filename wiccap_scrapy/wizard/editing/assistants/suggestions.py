"""Suggest: RoadRunner's rule for this page or the whole site, for the user to prune."""

from collections.abc import Callable, Sequence

from wiccap_scrapy.discover.discover import discover
from wiccap_scrapy.infer.infer import infer
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.model import Link, Node
from wiccap_scrapy.rule.tree import EditError, Place, node_at, with_child
from wiccap_scrapy.wizard.editing.assistants.context import Done, ToolContext


def suggest_page(context: ToolContext) -> Done:
    """Add the nodes that infer finds on this page, compared with the other fetched pages behind the same link."""
    body = context.page.root.select_one("body") if context.page.kind == "html" else None
    if body is None:
        raise EditError("Suggest works on HTML pages. For this one, type a Json or XPath locator in the properties.")
    holder = context.holder(body, lambda _place, node: bool(node.steps) and isinstance(node.steps[-1], Link))
    inferred = infer([context.page, *(scope.page for scope in holder.others[:4])])
    return _added(context, holder.place, inferred.rule.root.children, inferred.warnings)


def suggest_site(context: ToolContext, on_progress: Callable[[str], None]) -> Done:
    """Add the nodes that discovery finds for the whole site."""
    found = discover(context.trial.plan.start, context.pages, on_progress=on_progress)
    return _added(context, (), found.rule.root.children, found.warnings)


def _added(context: ToolContext, place: Place, nodes: Sequence[Node], warnings: Sequence[str]) -> Done:
    own = [(child.steps, child.type) for child in node_at(context.rule, place).children if child.kind == "Item"]
    new = [node for node in nodes if (node.steps, node.type) not in own]
    if not new:
        raise EditError("There is nothing more to suggest here. Pick the values by hand.")
    rule = context.rule
    for node in new:
        rule, _ = with_child(rule, place, node)
    count = counted(sum(1 for node in new for _ in node.walk()), "node")
    return Done(rule, place, " ".join([f"Suggested {count}. Delete those that you don't need.", *warnings[:2]]))
