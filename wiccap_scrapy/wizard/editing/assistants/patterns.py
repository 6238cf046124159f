"""Induce patterns: the paper's Pattern Induction, from a span of the page's source."""

from dataclasses import replace

from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.learn.tools.pattern_induction import induce_exact, induce_rough
from wiccap_scrapy.learn.tools.pattern_searching import Span
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.assistants.context import Done, ToolContext, steps_to_page


def induce_patterns(context: ToolContext, span: Span) -> Done:
    """Put patterns for the span in place of the selected node's locators. Its links stay."""
    node = context.node
    if not context.selected:
        raise EditError("Select the Section, Region, Record or Item that the patterns are for.")
    if span[0] == span[1]:
        raise EditError("Nothing is marked. Drag over the source that you want.")
    way = steps_to_page(node)
    kind, induce = ("exact", induce_exact) if node.kind == "Item" else ("rough", induce_rough)
    scope = _scope_around(context, span, is_linked=bool(way))
    locator = induce(context.page.source, span, scope)
    changed = replace(node, steps=(*way, locator), siblings=False)
    message = f"{node.name} now has {kind} patterns. Check in the preview what else they match."
    if (node.repetitive or node.multiple) and locator.begin.repeat > 1:
        message += " They skip all that comes before the marked source, so mark the first match."
    return context.changed(changed, message)


def _scope_around(context: ToolContext, span: Span, is_linked: bool) -> Span:
    """Return the span in which the node is looked for, since Repeat counts from there."""
    for scope, results in context.trial.searches(context.selected):
        is_before_link = is_linked and (not isinstance(scope, WholePage) or any(isinstance(r, Fetch) for r in results))
        if scope.page.url == context.page.url and not is_before_link:
            part = scope.source()
            # A scope knows its source, but not its offset.
            start = context.page.source.find(part, max(span[1] - len(part), 0), span[0] + len(part))
            if start >= 0:
                return start, start + len(part)
    raise EditError(f"{context.node.name} is not looked for there. Mark source inside a match of its parent.")
