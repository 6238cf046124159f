"""Extract Region and Extract Record."""

from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.similar import SimilarElements, find_similar
from wiccap_scrapy.infer.words import plural
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.model import ByPath, Link, Node, Rule, Step
from wiccap_scrapy.rule.tree import EditError, Place, node_at, with_child, with_node
from wiccap_scrapy.wizard.editing.assistants.context import Done, Holder, Pick, ToolContext
from wiccap_scrapy.wizard.editing.assistants.naming import own_name
from wiccap_scrapy.wizard.editing.assistants.selecting import selector_for_list


def pick_region(context: ToolContext, pick: Pick) -> Done:
    element = context.element(pick)
    is_planned = context.node.kind == "Region" and all(isinstance(step, Link) for step in context.node.steps)
    holder = context.holder_at(context.selected, element) if is_planned else context.holder(element)
    similar = _list_in(holder, element)
    if similar and any(member in (element, *element.ancestors) for member in similar.members) and not _is_list(element):
        above = (each for each in holder.index.ancestors(similar.members[0]) if each in similar.members[-1].ancestors)
        element = next((each for each in above if each.tag != "tbody"), element)
    locator = holder.path_to(element)
    message = "Now use Extract Record on one of its entries."
    if is_planned:
        return context.changed(replace(context.node, steps=(*context.node.steps, locator)), message)
    rule, place = with_child(context.rule, holder.place, Node("Region", own_name(element, "records"), (locator,)))
    return Done(rule, place, message, rename=True)


def pick_record(context: ToolContext, pick: Pick) -> Done:
    element = context.element(pick)
    planned = _planned_record(context)
    holder = context.holder_at(planned[:-1], element) if planned else context.holder(element)
    similar = _list_in(holder, element)
    if similar is None:
        where = f" inside this {holder.node.name}" if holder.node.repetitive else ""
        raise EditError(f"Nothing like this repeats{where}. Click one entry of a list, or use Extract Item.")
    css = selector_for_list(holder.index, similar.members)
    found = counted(len(Css(css).select(holder.index.tree)), "Record")
    message = f"Found {found}. Click each value that you want in one of them."
    steps: tuple[Step, ...] = (ByPath(css=css),)
    if planned:
        record = replace(node_at(context.rule, planned), steps=steps, siblings=similar.siblings)
        blank = (at for at, child in enumerate(record.children) if child.kind == "Item" and not child.steps)
        return Done(with_node(context.rule, planned, record), (*planned, *list(blank)[:1]), message)
    first = similar.members[0]
    name = own_name(first, "record") if len({each.attr("class") for each in similar.members}) < 3 else "record"
    record = Node("Record", name, steps, repetitive=True, siblings=similar.siblings)
    if region := _as_region(context.rule, holder):
        rule, place = with_child(with_node(context.rule, holder.place, region), holder.place, record)
        return Done(rule, place, message)
    outer = own_name(first.parent, plural(name)) if isinstance(first.parent, Element) else plural(name)
    rule, place = with_child(context.rule, holder.place, Node("Region", outer, children=(record,)))
    return Done(rule, place, message, rename=True)


def _planned_record(context: ToolContext) -> Place | None:
    """Return the place of a Record with no mapping yet: the selected node, the one that holds it, or its child."""
    place, node = context.selected, context.node
    nearby = [place[:-1]] if node.kind == "Item" else [place, *((*place, at) for at in range(len(node.children)))]
    return next((each for each in nearby if (n := node_at(context.rule, each)).kind == "Record" and not n.steps), None)


def _as_region(rule: Rule, holder: Holder) -> Node | None:
    """Return the holder as a Region, if it is to be the list itself, as a Record's bare link to a list is."""
    if any(child.kind == "Record" for child in holder.node.children):
        return None
    is_link_only = holder.node.kind == "Section" and not holder.node.children
    if is_link_only and node_at(rule, holder.place[:-1]).kind == "Record":
        return replace(holder.node, kind="Region")
    return holder.node if holder.node.kind == "Region" else None


def _list_in(holder: Holder, element: Element) -> SimilarElements | None:
    start = element
    if _is_list(element):
        start = element.select_one("li, dt, tr:has(> td)") or element
    return None if start == holder.index.root else find_similar(start, holder.index.ancestors(start))


def _is_list(element: Element) -> bool:
    return element.tag in ("ul", "ol", "dl", "table", "tbody")
