"""Refine: a click on a wrong or a missed match corrects the selected node's locator."""

from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.exclusions import excluded_by, exclusion, exclusions_in
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.signatures import exact_signature, full_signature
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.model import ByPath, Link, Node
from wiccap_scrapy.rule.tree import EditError, Place, node_at
from wiccap_scrapy.wizard.editing.assistants.context import (
    Done,
    Holder,
    Pick,
    ToolContext,
    is_unlocated,
    link_at,
    scope_around,
    steps_to_page,
)
from wiccap_scrapy.wizard.editing.assistants.correcting import check_meant_for_item, corrected_item
from wiccap_scrapy.wizard.editing.assistants.items import single_item
from wiccap_scrapy.wizard.editing.assistants.lists import pick_record, pick_region, record_to_map
from wiccap_scrapy.wizard.editing.assistants.selecting import by_all_classes, selector_for_list
from wiccap_scrapy.wizard.editing.assistants.verdicts import item_verdict, quoted

_NAMED = 3
_UNION_COST = 3.5  # A list of two selectors is a last resort.


def refine(context: ToolContext, pick: Pick) -> Done:
    """Change the selected node's locator to leave out a match that was clicked, or to take in what it missed."""
    element, node = context.element(pick), context.node
    is_on_its_page = context.page in context.trial.pages_of(context.selected)
    if is_on_its_page and node.kind == "Region":
        if context.is_lost(context.selected):
            return pick_record(context, pick) if record_to_map(context) else pick_region(context, pick)
        if record := _record_meant(context, element):
            return refine(replace(context, selected=record), pick)
    if node.repetitive and record_to_map(context) == context.selected:
        return pick_record(context, pick)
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
    if node.kind == "Item":
        check_meant_for_item(local, holder, element, is_match=bool(hit))
    refined = _refined(local, holder, element, pick, [match[0] for match in matches], hit)
    return _checked(context, context.changed(replace(refined, steps=way + refined.steps), ""))


def _record_meant(context: ToolContext, element: Element) -> Place | None:
    """Return the selected Region's Record, if the click is inside the Region and so can only be about that."""
    region, place = context.node, context.selected
    records = [(*place, at) for at, child in enumerate(region.children) if child.repetitive]
    is_inside = scope_around(element, [each for each in context.trial.scopes(place) if each.page is context.page])
    is_area = not is_unlocated(region) and any(
        match[0] in element.select("*") for at in records for match in context.trial.elements_matched(at, context.page)
    )
    return records[0] if len(records) == 1 and is_inside and not is_area else None


def _checked(context: ToolContext, done: Done) -> Done:
    """Return the result with a message of what it changed, unless it leaves the node or its children with nothing."""
    node, place, before, after = context.node, context.selected, context.trial, context.trial_of(done.rule)
    for at, child in enumerate(node.children):
        if before.counts((*place, at))[0] and not after.counts((*place, at))[0]:
            raise EditError(
                f"{node.name} is selected, and there it would hold no {child.name}. "
                "Click the area round its content, or select the node that you want to correct."
            )
    if node.kind == "Item":
        return replace(done, message=f"{node.name} is changed.{item_verdict(after, place)}")
    if not node.repetitive:
        return replace(done, message=f"{node.name} is now this element.")
    old, new = ([match[0] for match in trial.elements_matched(place)] for trial in (before, after))
    changes = [
        f"{verb} {_listed(elements)}"
        for verb, elements in (("leaves out", _without(old, new)), ("takes in", _without(new, old)))
        if elements
    ]
    if not changes:
        raise EditError(f"That changes no match of {node.name}. Click inside a wrong match, or a missed one.")
    return replace(done, message=f"{node.name} now {' and '.join(changes)}, and has {len(new):,}.")


def _listed(matches: list[Element]) -> str:
    more = ["…"] if matches[_NAMED:] else []
    return f"{counted(len(matches), 'match', 'es')} ({', '.join([*map(quoted, matches[:_NAMED]), *more])})"


def _without(elements: list[Element], others: list[Element]) -> list[Element]:
    left_out = set(others)
    return [each for each in elements if each not in left_out]


def _search_around(context: ToolContext, element: Element) -> tuple[Holder, list[list[Element]]]:
    """Return where the selected node was looked for around the element, and the elements of each match there."""
    place, trial = context.selected, context.trial
    searches = trial.searches(place)
    scope = scope_around(element, [each for each, _ in searches if each.page is context.page])
    if scope is None or not place:
        raise EditError(f"{context.node.name} is not looked for there. Select the node that you want to correct.")
    results = next(found for each, found in searches if each is scope)
    peers = [each for each, _ in searches if each is not scope]
    holder = Holder(place[:-1], node_at(context.rule, place[:-1]), scope, peers)
    return holder, trial.elements_found(trial.nodes[place], scope, results) if results else []


def _refined(
    node: Node, holder: Holder, element: Element, pick: Pick, matches: list[Element], hit: Element | None
) -> Node:
    """Return the node, which has no links, after a click on `element`. `hit` is the match that was clicked."""
    is_second_value = node.kind == "Item" and not hit and not pick.text and _is_like_its_match(node, element, matches)
    if not (node.repetitive or node.multiple or is_second_value):
        if node.kind == "Item":
            return corrected_item(node, holder, element, pick, is_wrong=bool(hit) and not pick.text)
        return replace(node, steps=(holder.path_to(element),))
    if node.multiple and hit and len(matches) == 2 and not node.type:
        (kept,) = _without(matches, [hit])
        return replace(node, steps=single_item(holder, node.name, kept, Pick(pick.element)).steps, multiple=False)
    path = node.steps[0] if node.steps and isinstance(node.steps[0], ByPath) else ByPath()
    if hit:
        css = _leaving_out(node, path.css, holder, matches, hit)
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
    return next((each for each in line if exact_signature(each) == exact_signature(model)), None)


def _leaving_out(node: Node, css: str | None, holder: Holder, matches: list[Element], hit: Element) -> str:
    kept = _without(matches, [hit])
    if not kept:
        raise EditError(f"That is the only match of {node.name}. Click the right one instead.")
    if not css:
        return selector_for_list(holder.index, kept, [hit], required=kept)
    if found := exclusion(css, [holder.scope, *holder.peers], hit):
        return found.css
    raise EditError(
        f"Nothing sets that apart from the other matches of {node.name}, so they would go too. "
        "Leave it out when you run the rule, with a query."
    )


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
    own = [*((each.css, each.cost) for each in Selectors(index).for_element(missed)[:20]), by_all_classes(missed)]
    endings = dict.fromkeys(("", exclusions_in(css or "")))
    unions = [(f"{css}, {selector}{end}", _UNION_COST + cost) for selector, cost in own for end in endings if css]
    # What stands between the matches was left out on purpose, unless it is of the kind that was missed.
    parents = {match.parent for match in matches if match.parent}
    beside = {each for parent in parents for each in parent.children if isinstance(each, Element)}
    left_out = {each for each in beside - set(matches) if full_signature(each) != full_signature(missed)}
    if css and (excluded := excluded_by(css, index.scope)) and missed not in excluded:
        left_out |= (excluded & beside) - set(matches)
    return selector_for_list(index, [*matches, missed], left_out, unions, required=[*matches, missed])
