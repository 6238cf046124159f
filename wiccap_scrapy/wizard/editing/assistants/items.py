"""Extract Item."""

from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.checked_items import checked_item
from wiccap_scrapy.analysis.fitting import fit_selector
from wiccap_scrapy.analysis.item_ranking import Sample, rank_item
from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.occurrences import Occurrence, element_occurrence, selected_occurrence
from wiccap_scrapy.analysis.series import series_of
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.rule.model import ByPath, Node
from wiccap_scrapy.rule.tree import EditError, Place, node_at, places_in, with_child, with_node
from wiccap_scrapy.wizard.editing.assistants.context import (
    Done,
    Holder,
    Pick,
    ToolContext,
    steps_to_page,
    text_index_of,
)
from wiccap_scrapy.wizard.editing.assistants.embedded import check_not_embedded
from wiccap_scrapy.wizard.editing.assistants.meaning import (
    address_meant,
    own_link,
    own_text,
    prose_around,
    whole_value,
    without_permalink,
)
from wiccap_scrapy.wizard.editing.assistants.naming import item_name
from wiccap_scrapy.wizard.editing.assistants.selecting import by_all_classes
from wiccap_scrapy.wizard.editing.assistants.verdicts import item_verdict
from wiccap_scrapy.wizard.editing.cuts import is_cut

_FITTED_RECORDS = 30


def pick_item(context: ToolContext, pick: Pick) -> Done:
    element = context.element(pick)
    is_planned = context.node.kind == "Item" and not context.node.steps
    if cut := _in_cut(context, element, context.selected[:-1] if is_planned else None):
        holder, element = cut
    elif is_planned:
        holder = context.holder_at(context.selected[:-1], element)
    else:
        holder = context.holder(element, lambda _place, node: _takes_items(node))
        check_not_embedded(context, holder, element)
    item = _item_for(holder, element, pick, context.node if is_planned else None)
    item = replace(item, steps=item.steps or (ByPath(css=":scope"),))
    if not is_planned:
        return _added(context, holder, item, element, pick)
    defined = replace(context.node, steps=item.steps, multiple=item.multiple)
    rule = with_node(context.rule, context.selected, replace(defined, type=item.type or defined.type))
    siblings = enumerate(node_at(rule, holder.place).children)
    following = next(((at, each) for at, each in siblings if each.kind == "Item" and not each.steps), None)
    if following is None:
        return Done(rule, context.selected, f"Every Item of {holder.node.name} is defined.")
    return Done(rule, (*holder.place, following[0]), f"Now click the {following[1].name}.")


def _added(context: ToolContext, holder: Holder, item: Node, element: Element, pick: Pick) -> Done:
    for other in holder.node.children:
        if (other.kind, other.steps, other.type, other.convert_to) == ("Item", item.steps, item.type, None):
            raise EditError(f"That is the Item {other.name} already. Click another value, or drag over a part of it.")
    values = next(read_values(item, [holder.scope]))
    named = replace(item, name=item_name(holder, item, element, values))
    rule, place = with_child(context.rule, holder.place, named)
    hint, text = "", text_of(element.children)
    if not (item.type or pick.text) and own_link(element):
        hint = " Click it again for its link."
    elif element.tag == "p" and not item.multiple and any(text in each and text != each for each in values):
        hint = " It takes all of that text. Click again for the paragraph alone."
    verdict = item_verdict(context.trial_of(rule), place)
    return Done(rule, place, f"Added an Item to {holder.node.name}.{verdict}{hint}", rename=True)


def occurrence_at(index: TextIndex, element: Element, pick: Pick) -> Occurrence:
    """Return the element's text, or the selected part of it."""
    if not pick.text or collapse(pick.text) == text_of(element.children):
        return element_occurrence(index, element)
    if occurrence := selected_occurrence(index, element, pick.text, pick.earlier):
        return occurrence
    raise EditError("The selection begins or ends inside a word. Select whole words.")


def single_item(holder: Holder, name: str, element: Element, pick: Pick) -> Node:
    """Return an Item with one value for the element, or for the text that was selected in it."""
    at = occurrence_at(holder.index, element, pick)
    if holder.is_page:
        others = [text_index_of(scope) for scope in holder.others]
        item = next((each.node for each in rank_item(name, [Sample(holder.index, (at.value,), (at,))], others)), None)
    else:
        item = checked_item(name, holder.entry, element, at, holder.other_entries)
    if item is None:
        raise EditError("No locator gives just this. Click the element round it, or select a part of its text.")
    return item


def _in_cut(context: ToolContext, element: Element, only: Place | None) -> tuple[Holder, Element] | None:
    """Return the Record that patterns cut from the source round the element, and the element in that Record's tree."""
    line = {element, *element.ancestors}
    for place, node in reversed(list(places_in(context.rule.root))):
        scopes = context.trial.scopes(place) if node.repetitive and only in (None, place) else []
        for scope in (each for each in scopes if is_cut(each) and each.page is context.page):
            if not line.isdisjoint(tops := context.trial.elements_of(scope)):
                holder = Holder(place, node, scope, [each for each in scopes if each is not scope])
                shown = [each for top in tops for each in (top, *top.select("*")) if each.tag == element.tag]
                parsed = [each for each in holder.index.elements if each.tag == element.tag]
                if twin := dict(zip(shown, parsed, strict=False)).get(element):
                    return holder, twin
    return None


def _takes_items(node: Node) -> bool:
    """Tell whether the node may have an Item. One beside a list's Record would turn the list into an object."""
    return node.kind != "Region" or not node.children or bool(steps_to_page(node))


def _address_item(holder: Holder, item_type: str, target: Element) -> Node:
    is_around = holder.index.root in target.select("*")
    return Node("Item", "", (ByPath(xpath="ancestor::a[1]") if is_around else holder.path_to(target),), type=item_type)


def _item_for(holder: Holder, element: Element, pick: Pick, planned: Node | None) -> Node:
    """Return an Item for a click, or for the text that was selected in the element."""
    items = [each for each in holder.node.children if each.kind == "Item" and each.steps and not each.type]
    taken = {value for each in items for values in read_values(each, [holder.scope]) for value in values}
    if address := address_meant(holder, element, pick.text, planned, taken):
        return _address_item(holder, *address)
    if not text_of(element.children):
        raise EditError("That has no text, link or image. Click a value.")
    # A class that has a word of the name is the likeliest to be on this value in every Record.
    name = (
        planned.name
        if planned
        else item_name(holder, Node("Item", ""), element, [pick.text or text_of(element.children)])
    )
    if not pick.text and (prose := prose_around(holder, element, taken)):
        if text_of(prose.children) not in taken:
            return Node("Item", "", (holder.path_to(prose),))
        return single_item(holder, name, element, pick)
    if not pick.text:
        element = whole_value(holder, element)
        pick = Pick(pick.element, without_permalink(element) or own_text(element, taken, element == holder.index.root))
    if not pick.text and (several := _as_several(holder, element)):
        return several
    item = single_item(holder, name, element, pick)
    return replace(item, multiple=bool(planned and planned.multiple))


def _as_several(holder: Holder, element: Element) -> Node | None:
    """Return an Item with several values, if the element is one of a series here or in other Records."""
    index = holder.index
    wrappers = [above for above in index.ancestors(element)[:2] if above.text.strip() == element.text.strip()]
    for each in (element, *wrappers):
        if (index.root is None and each in index.tops) or not (
            runs := series_of(holder.entry, each, holder.other_entries)
        ):
            continue
        entries = [holder.entry, *holder.other_entries]
        wanted = {
            entry.index: run
            for entry, run in list(zip(entries, runs, strict=True))[:_FITTED_RECORDS]
            if run or not holder.is_page
        }
        if fit := fit_selector(wanted, required=runs[0], proposals=[by_all_classes(each)], exact=True):
            return Node("Item", "", (ByPath(css=fit.css),), multiple=True)
    return None
