"""Extract Region and Extract Record."""

from dataclasses import replace

from wiccap_scrapy.rule.model import ByPath, Link, Node, Rule
from wiccap_scrapy.rule.tree import EditError, Place, node_at, with_child, with_node
from wiccap_scrapy.wizard.editing.assistants.context import Done, Holder, Pick, ToolContext, steps_to_page
from wiccap_scrapy.wizard.editing.assistants.entries import entries_at, is_list, selector_for_entries
from wiccap_scrapy.wizard.editing.assistants.naming import list_names, own_name
from wiccap_scrapy.wizard.editing.assistants.verdicts import record_verdict


def pick_region(context: ToolContext, pick: Pick) -> Done:
    element = context.element(pick)
    if context.node.kind == "Region" and context.is_lost(context.selected):
        context = _unlocated(context, context.selected)
    is_planned = context.node.kind == "Region" and all(isinstance(step, Link) for step in context.node.steps)
    holder = context.holder_at(context.selected, element) if is_planned else context.holder(element)
    similar = entries_at(holder, element)
    if similar and any(member in (element, *element.ancestors) for member in similar.members) and not is_list(element):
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
    planned = record_to_map(context)
    if planned and node_at(context.rule, planned[:-1]).kind == "Region" and context.is_lost(planned[:-1]):
        context = _unlocated(context, planned[:-1])
    holder = context.holder_at(planned[:-1], element) if planned else context.holder(element)
    similar = entries_at(holder, element)
    if similar is None:
        where = f" inside this {holder.node.name}" if holder.node.repetitive else ""
        has_twins = holder.is_page and holder.peers
        advice = " If this page has only one, browse to a page like it that has several." if has_twins else ""
        raise EditError(f"Nothing like this repeats{where}. Click one entry of a list, or use Extract Item.{advice}")
    locator = ByPath(css=selector_for_entries(holder.index, similar.members))
    if planned:
        record = node_at(context.rule, planned)
        record = replace(record, steps=(locator,), repetitive=True, siblings=similar.siblings)
        blank = (at for at, child in enumerate(record.children) if child.kind == "Item" and not child.steps)
        return _found(context, with_node(context.rule, planned, record), planned, (*planned, *list(blank)[:1]))
    outer, name = list_names(similar.members)
    record = Node("Record", name, (locator,), repetitive=True, siblings=similar.siblings)
    if region := _as_region(context.rule, holder):
        rule, place = with_child(with_node(context.rule, holder.place, region), holder.place, record)
        return _found(context, rule, place, place)
    rule, place = with_child(context.rule, holder.place, Node("Region", outer, children=(record,)))
    return replace(_found(context, rule, (*place, 0), place), rename=True)


def record_to_map(context: ToolContext) -> Place | None:
    """Return the selected node, its parent or its child, if that is a Record with no mapping or no match."""
    place, node = context.selected, context.node
    nearby = [place[:-1]] if node.kind == "Item" else [place, *((*place, at) for at in range(len(node.children)))]
    for each in nearby:
        record = node_at(context.rule, each)
        is_lost = (context.is_lost(each) or context.is_lost(each[:-1])) and not steps_to_page(record)
        if record.kind == "Record" and (is_lost or not record.steps):
            return each
    return None


def _found(context: ToolContext, rule: Rule, record: Place, selected: Place) -> Done:
    has_items = any(child.steps for child in node_at(rule, record).children)
    advice = "" if has_items else " Click each value that you want in one of them."
    return Done(rule, selected, record_verdict(context.trial_of(rule), record) + advice)


def _unlocated(context: ToolContext, place: Place) -> ToolContext:
    """Return the context with a node's locators taken away. Its links stay."""
    node = node_at(context.rule, place)
    return replace(context, rule=with_node(context.rule, place, replace(node, steps=steps_to_page(node))))


def _as_region(rule: Rule, holder: Holder) -> Node | None:
    """Return the holder as a Region, if it is to be the list itself, as a Record's bare link to a list is."""
    if any(child.kind == "Record" for child in holder.node.children):
        return None
    is_link_only = holder.node.kind == "Section" and not holder.node.children
    if is_link_only and node_at(rule, holder.place[:-1]).kind == "Record":
        return replace(holder.node, kind="Region")
    return holder.node if holder.node.kind == "Region" else None
