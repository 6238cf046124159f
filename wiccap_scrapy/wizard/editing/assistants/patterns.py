"""Induce patterns: the paper's Pattern Induction, from a span of the page's source."""

from dataclasses import replace

from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.similar import completed, find_similar
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.learn.tools.pattern_generalisation import fitted_to_records, fitted_to_scopes, records_covered
from wiccap_scrapy.learn.tools.pattern_induction import induce_exact, induce_rough
from wiccap_scrapy.learn.tools.pattern_searching import Span
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.locators.by_pattern import Between
from wiccap_scrapy.locators.combined import Siblings
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.assistants.context import Done, ToolContext, steps_to_page, text_index_of
from wiccap_scrapy.wizard.editing.assistants.entries import selector_for_entries
from wiccap_scrapy.wizard.editing.assistants.verdicts import item_verdict
from wiccap_scrapy.wizard.editing.cuts import elements_in, span_of

_COMPARED = 40


def induce_patterns(context: ToolContext, span: Span) -> Done:
    """Put patterns for the span in place of the selected node's locators. Its links stay."""
    node, source = context.node, context.page.source
    if not context.selected:
        raise EditError("Select the Section, Region, Record or Item that the patterns are for.")
    if span[0] == span[1]:
        raise EditError("Nothing is marked. Drag over the source that you want.")
    way = steps_to_page(node)
    kind, induce = ("exact", induce_exact) if node.kind == "Item" else ("rough", induce_rough)
    scopes = _scopes_searched(context, is_linked=bool(way))
    scope, (start, end) = _scope_around(context, scopes, span)
    locator, part = induce(source, span, (start, end)), source[start:end]
    entries = (
        [(low - start, high - start) for low, high in _entries_at(context, span) if start <= low < end]
        if node.repetitive or node.multiple
        else []
    )
    if len(entries) > 1:
        locator = fitted_to_records(part, locator, entries)
    else:
        others = spread([each for each in scopes if each is not scope], _COMPARED)
        locator = fitted_to_scopes(part, locator, [each.source() for each in others])
    done = context.changed(replace(node, steps=(*way, locator), siblings=False), "")
    message = f"{node.name} now has {kind} patterns."
    if node.repetitive or node.multiple:
        message += _list_verdict(Between(locator).spans(part, True), entries)
    else:
        message += item_verdict(context.trial_of(done.rule), context.selected)
    return replace(done, message=message)


def _list_verdict(spans: list[Span], entries: list[Span]) -> str:
    verdict = f" They have {counted(len(spans), 'match', 'es')} here."
    if len(entries) > 1 and (missed := len(entries) - records_covered(spans, entries)):
        verdict += f" They miss {missed} of the {len(entries)} like entries. Mark all that is inside the first one."
    return verdict


def _scopes_searched(context: ToolContext, is_linked: bool) -> list[Scope]:
    """Return the scopes in which the node's locators run, which for a node with a link are the pages behind it."""
    return [
        scope
        for scope, results in context.trial.searches(context.selected)
        if not is_linked or (isinstance(scope, WholePage) and not any(isinstance(each, Fetch) for each in results))
    ]


def _scope_around(context: ToolContext, scopes: list[Scope], span: Span) -> tuple[Scope, Span]:
    """Return the scope in which the node is looked for there, and its span, since Repeat counts from its start."""
    for scope in scopes:
        if scope.page.url == context.page.url:
            part = scope.source()
            # A scope knows its source, but not its offset.
            start = context.page.source.find(part, max(span[1] - len(part), 0), span[0] + len(part))
            if start >= 0:
                return scope, (start, start + len(part))
    raise EditError(f"{context.node.name} is not looked for there. Mark source inside a match of its parent.")


def _entries_at(context: ToolContext, span: Span) -> list[Span]:
    """Return the spans of the entries of the list that the marked source is in, as the page's tree shows them."""
    page = context.page
    inside = elements_in(page, span) if page.kind == "html" else []
    if not inside:
        return []
    index = text_index_of(WholePage(page))
    line = [inside[0], *index.ancestors(inside[0])]
    # An entry holds all that is marked, unless it goes on in its siblings.
    holding = [each for each in line if page.spans.outer(each)[1] >= span[1]]
    found = (find_similar(each[0], each[1:]) for each in (holding, line) if each)
    similar = next(filter(None, found), None)
    if similar is None:
        return []
    entries = completed(similar)
    finder, boxes = Css(selector_for_entries(index, entries.members)), {each.parent for each in entries.members}
    matches = (Siblings(finder) if entries.siblings else finder).find(index.scope, True)
    return [span_of(each) for each in matches if nodes_of(each)[0].parent in boxes]
