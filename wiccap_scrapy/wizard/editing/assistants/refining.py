"""Refine: a click on a wrong or a missed match corrects the selected node's locator."""

from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.item_ranking import Ranked, Sample, rank_item
from wiccap_scrapy.analysis.item_values import locators_of, read_values
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.signatures import full_signature
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import ByPath, FirstOf, Link, Node
from wiccap_scrapy.rule.tree import EditError, node_at
from wiccap_scrapy.wizard.editing.assistants.context import (
    OTHER_SCOPES,
    Done,
    Holder,
    Pick,
    ToolContext,
    is_unlocated,
    link_at,
    scope_around,
    steps_to_page,
    text_index_of,
)
from wiccap_scrapy.wizard.editing.assistants.items import example_at
from wiccap_scrapy.wizard.editing.assistants.selecting import selector_for_list

_UNION_COST = 3.5  # A list of two selectors is a last resort.


def refine(context: ToolContext, pick: Pick) -> Done:
    """Change the selected node's locator to leave out a match that was clicked, or to take in what it missed."""
    element, node = context.element(pick), context.node
    is_on_its_page = context.page in context.trial.pages_of(context.selected)
    is_bare_list = node.kind == "Region" and [child.kind for child in node.children] == ["Record"]
    if is_bare_list and is_on_its_page and is_unlocated(node):
        return refine(replace(context, selected=(*context.selected, 0)), pick)
    holder, matches = _search_around(context, element)
    way = steps_to_page(node)
    if way and not is_on_its_page:
        at, link = next((at, step) for at, step in enumerate(node.steps) if isinstance(step, Link))
        link = replace(link, url=None, form=None, locators=(holder.path_to(link_at(element)),))
        return context.changed(
            replace(node, steps=(link, *node.steps[at + 1 :])), f"{node.name} now follows this link."
        )
    hit = next((match[0] for match in matches if set(match) & {element, *element.ancestors}), None)
    local = replace(node, steps=node.steps[len(way) :])
    refined = _refined(local, holder, element, pick.text, [match[0] for match in matches], hit)
    message = f"{node.name} now {'leaves this out' if hit and not pick.text else 'takes this in'}."
    return context.changed(replace(refined, steps=way + refined.steps), message)


def _search_around(context: ToolContext, element: Element) -> tuple[Holder, list[list[Element]]]:
    """Return where the selected node was looked for around the element, and the elements of each match there."""
    place, trial = context.selected, context.trial
    searches = trial.searches(place)
    scope = scope_around(element, [each for each, _ in searches if each.page is context.page])
    if scope is None or not place:
        raise EditError(f"{context.node.name} is not looked for there. Select the node that you want to correct.")
    results = next(found for each, found in searches if each is scope)
    others = spread([each for each, _ in searches if each is not scope], OTHER_SCOPES)
    holder = Holder(place[:-1], node_at(context.rule, place[:-1]), scope, others)
    return holder, trial.elements_found(trial.nodes[place], scope, results) if results else []


def _refined(
    node: Node, holder: Holder, element: Element, text: str | None, matches: list[Element], hit: Element | None
) -> Node:
    """Return the node, which has no links, after a click on `element`. `hit` is the match that was clicked."""
    is_second_value = node.kind == "Item" and not hit and not text and _is_like_its_match(node, element, matches)
    if not (node.repetitive or node.multiple or is_second_value):
        if node.kind == "Item":
            return _corrected_item(node, holder, element, text, is_wrong=bool(hit) and not text)
        return replace(node, steps=(holder.path_to(element),))
    path = node.steps[0] if node.steps and isinstance(node.steps[0], ByPath) else ByPath()
    if hit:
        css = _leaving_out(node, path.css, holder.index, matches, hit)
    else:
        css = _taking_in(path.css, holder.index, matches, _missed(node, holder.index, element, matches))
    rest = node.steps[1:] if path.css else ()
    return replace(node, steps=(ByPath(css=css, attr=path.attr), *rest), multiple=node.kind == "Item")


def _is_like_its_match(item: Node, element: Element, matches: list[Element]) -> bool:
    """Tell whether the element is a second value for the Item. Another cell of the row is a correction instead."""
    if not matches or not item.steps or not isinstance(item.steps[0], ByPath):
        return False
    return matches[0].tag not in ("td", "th", "dd") and _counterpart(element, matches[0]) is not None


def _counterpart(element: Element, model: Element) -> Element | None:
    """Return the element, or its nearest ancestor, that has the model's tag and classes."""
    line = (each for each in (element, *element.ancestors) if isinstance(each, Element))
    return next((each for each in line if full_signature(each) == full_signature(model)), None)


def _leaving_out(node: Node, css: str | None, index: TextIndex, matches: list[Element], hit: Element) -> str:
    kept = [each for each in matches if each != hit]
    if not kept:
        raise EditError(f"That is the only match of {node.name}. Click the right one instead.")
    return selector_for_list(index, kept, [hit], [(css, 0)] if css else ())


def _missed(node: Node, index: TextIndex, element: Element, matches: list[Element]) -> Element:
    """Return the element at or around the click that should have been a match."""
    around = [each for each in (element, *index.ancestors(element)) if set(matches).isdisjoint(each.select("*"))]
    if not around:
        raise EditError(f"That holds a match of {node.name}. Click inside the one that was missed.")
    fallback = around[-1] if node.repetitive else around[0]
    if not matches:
        return fallback
    depth = len(list(matches[0].ancestors))
    level = (each for each in around if each.tag == matches[0].tag and len(list(each.ancestors)) == depth)
    return next(level, None) or _counterpart(element, matches[0]) or fallback


def _taking_in(css: str | None, index: TextIndex, matches: list[Element], missed: Element) -> str:
    unions = [
        (f"{css}, {each.css}", _UNION_COST + each.cost) for each in Selectors(index).for_element(missed)[:20] if css
    ]
    # What stands between the matches was left out on purpose, unless it is of the kind that was missed.
    parents = {match.parent for match in matches if match.parent}
    beside = {each for parent in parents for each in parent.children if isinstance(each, Element)}
    left_out = {each for each in beside - set(matches) if full_signature(each) != full_signature(missed)}
    return selector_for_list(index, [*matches, missed], left_out, unions, required=[*matches, missed])


def _corrected_item(item: Node, holder: Holder, element: Element, text: str | None, is_wrong: bool) -> Node:
    """Return an Item that obeys the click, and keeps what it gives elsewhere if it can."""
    if not is_wrong and item.type in ("Link", "Image"):
        return replace(item, steps=(holder.path_to(link_at(element) if item.type == "Link" else element),))
    clicked = Sample(holder.index, ()) if is_wrong else example_at(holder.index, element, text)
    others = [text_index_of(scope) for scope in holder.others]
    if (best := _best_obeying(item, holder.index, clicked, others)) and (best.accuracy == 1 or is_wrong):
        return replace(item, steps=best.node.steps)
    alone = [] if is_wrong else rank_item(item.name, [clicked], others)
    if not alone:
        shown = text or text_of(element.children)
        raise EditError(f"No locator tells {shown[:40]!r} from the other values. Click the right value instead.")
    if next(read_values(item, [holder.index.scope])) or not item.steps:
        return replace(item, steps=alone[0].node.steps)
    # It was only missed, and is laid out in another way here.
    return replace(item, steps=(FirstOf((tuple(locators_of(item)), tuple(locators_of(alone[0].node)))),))


def _best_obeying(item: Node, index: TextIndex, clicked: Sample, others: list[TextIndex]) -> Ranked | None:
    """Return the locator that best keeps the Item's other values, among those that give what was clicked."""
    given = read_values(item, (other.scope for other in others))
    kept = [Sample(other, values) for other, values in zip(others, given, strict=True) if values]
    ranked = rank_item(item.name, [clicked, clicked, *kept[:4]], others) if kept or clicked.values else []
    wanted = list(map(compact, clicked.values))
    for each in ranked:
        if list(map(compact, next(read_values(each.node, [index.scope])))) == wanted:
            return each
    return None
