"""Refine: a click on a wrong or a missed match corrects the selected node's locator."""

from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.item_ranking import Sample, rank_item
from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.signatures import full_signature
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import ByPath, FirstOf, Link, Locator, Node
from wiccap_scrapy.rule.tree import EditError, with_node
from wiccap_scrapy.wizard.editing.assistants.context import (
    Done,
    Pick,
    ToolContext,
    is_unlocated,
    link_at,
    scope_around,
    text_index_of,
)
from wiccap_scrapy.wizard.editing.assistants.items import occurrence_at
from wiccap_scrapy.wizard.editing.assistants.selecting import selector_for_list, selector_for_one


def refine(context: ToolContext, pick: Pick) -> Done:
    element, node = context.element(pick), context.node
    is_bare_list = node.kind == "Region" and [child.kind for child in node.children] == ["Record"]
    if is_bare_list and context.page in context.trial.pages_of(context.selected) and is_unlocated(node):
        return refine(replace(context, selected=(*context.selected, 0)), pick)
    searches = context.trial.searches(context.selected)
    scope = scope_around(element, [each for each, _ in searches if each.page is context.page])
    if scope is None or not context.selected:
        raise EditError(f"{node.name} is not looked for there. Select the node that you want to correct.")
    results = next(found for each, found in searches if each is scope)
    matches = context.trial.elements_found(context.trial.nodes[context.selected], scope, results) if results else []
    hit = next((match for match in matches if set(match) & {element, *element.ancestors}), None)
    others = [each for each, _ in searches if each is not scope]
    links = [at for at, step in enumerate(node.steps) if isinstance(step, Link)]
    if links and context.page not in context.trial.pages_of(context.selected):
        link = node.steps[links[0]]
        assert isinstance(link, Link)
        css = selector_for_one(text_index_of(scope), link_at(element), spread(others, 12))
        followed = replace(link, url=None, form=None, locators=(ByPath(css=css),))
        refined = replace(node, steps=(followed, *node.steps[links[0] + 1 :]))
        return Done(
            with_node(context.rule, context.selected, refined), context.selected, f"{node.name} now follows this link."
        )
    way = node.steps[: links[-1] + 1] if links else ()
    local = replace(node, steps=node.steps[len(way) :])
    index = text_index_of(scope)
    is_like = bool(matches) and not hit and node.kind == "Item" and _counterpart(element, matches[0][0]) is not None
    if node.repetitive or node.multiple or (is_like and not pick.text and _is_plain(local, matches[0][0])):
        refined = _list(local, index, element, [match[0] for match in matches], hit[0] if hit else None)
    elif node.kind == "Item":
        refined = _item(local, index, element, pick.text, bool(hit) and not pick.text, others)
    else:
        refined = replace(local, steps=(ByPath(css=selector_for_one(index, element, spread(others, 12))),))
    message = f"{node.name} now {'leaves this out' if hit and not pick.text else 'takes this in'}."
    return Done(
        with_node(context.rule, context.selected, replace(refined, steps=way + refined.steps)),
        context.selected,
        message,
    )


def _counterpart(element: Element, model: Element) -> Element | None:
    return next(
        (
            e
            for e in (element, *element.ancestors)
            if isinstance(e, Element) and full_signature(e) == full_signature(model)
        ),
        None,
    )


def _is_plain(item: Node, match: Element) -> bool:
    """A second element like its match makes it a list, but another cell of the row is a correction."""
    return bool(item.steps) and isinstance(item.steps[0], ByPath) and match.tag not in ("td", "th", "dd")


def _list(node: Node, index: TextIndex, element: Element, kept: list[Element], hit: Element | None) -> Node:
    first = node.steps[0] if node.steps else None
    css = first.css if isinstance(first, ByPath) and first.css else None
    if hit:
        kept = [each for each in kept if each != hit]
        if not kept:
            raise EditError(f"That is the only match of {node.name}. Click the right one instead.")
        chosen = selector_for_list(index, kept, [hit], [(css, 0)] if css else ())
    else:
        around = [each for each in (element, *index.ancestors(element)) if not set(kept) & set(each.select("*"))]
        if not around:
            raise EditError(f"That holds a match of {node.name}. Click inside the one that was missed.")
        alike = (each for each in around if kept and each.tag == kept[0].tag and _depth(each) == _depth(kept[0]))
        missed = next(alike, _counterpart(element, kept[0]) if kept else None) or around[-1 if node.repetitive else 0]
        own = Selectors(index).for_element(missed)[:20]
        unions = [(f"{css}, {each.css}", 3.5 + each.cost) for each in own] if css else []
        # What stands between the matches was left out on purpose, unless it is of the kind that was missed.
        beside = {
            each
            for home in {match.parent for match in kept}
            if home
            for each in home.select("*")
            if each.parent == home
        }
        left_out = {each for each in beside - {*kept} if full_signature(each) != full_signature(missed)}
        chosen = selector_for_list(index, [*kept, missed], left_out, unions, required=[*kept, missed])
    rest = node.steps[1:] if css else ()
    attribute = first.attr if isinstance(first, ByPath) else None
    return replace(node, steps=(ByPath(css=chosen, attr=attribute), *rest), multiple=node.kind == "Item")


def _depth(element: Element) -> int:
    return len(list(element.ancestors))


def _item(
    node: Node, index: TextIndex, element: Element, text: str | None, is_wrong: bool, others: list[Scope]
) -> Node:
    """It keeps what it gives elsewhere if it can, and obeys the click in any case."""
    indexes = [text_index_of(scope) for scope in spread(others, 12)]
    now = list(read_values(node, [index, *indexes]))
    kept = [Sample(other, values) for other, values in zip(indexes, now[1:], strict=True) if values][:4]
    if is_wrong:
        clicked = Sample(index, ())
    elif node.type in ("Link", "Image"):
        target = link_at(element) if node.type == "Link" else element
        return replace(node, steps=(ByPath(css=selector_for_one(index, target, spread(others, 12))),))
    else:
        occurrence = occurrence_at(index, element, text)
        clicked = Sample(index, (occurrence.value,), (occurrence,))
    wanted = [compact(value) for value in clicked.values]
    ranked = rank_item(node.name, [clicked, clicked, *kept], indexes) if kept or not is_wrong else []
    obeying = [each for each in ranked if list(map(compact, next(read_values(each.node, [index])))) == wanted]
    if obeying and (obeying[0].accuracy == 1 or is_wrong):
        return replace(node, steps=obeying[0].node.steps)
    alone = [] if is_wrong else rank_item(node.name, [clicked], indexes)
    if not alone:
        shown = text or text_of(element.children)
        raise EditError(f"No locator tells {shown[:40]!r} from the other values. Click the right value instead.")
    if now[0] or not node.steps:
        return replace(node, steps=alone[0].node.steps)
    # It was only missed, and is laid out in another way here.
    choices: list[tuple[Locator, ...]] = [
        tuple(step for step in each.steps if not isinstance(step, Link)) for each in (node, alone[0].node)
    ]
    return replace(node, steps=(FirstOf(tuple(choices)),))
