"""Extract Item."""

from collections.abc import Sequence
from dataclasses import replace

from turbohtml import Element, Text

from wiccap_scrapy.analysis.item_ranking import Sample, rank_item
from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.occurrences import element_occurrence, find_occurrences
from wiccap_scrapy.analysis.signatures import full_signature
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.labels import split_at_colon
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.rule.model import ByPath, Node
from wiccap_scrapy.rule.tree import EditError, node_at, with_child, with_node
from wiccap_scrapy.wizard.editing.assistants.context import (
    Done,
    Holder,
    Pick,
    ToolContext,
    steps_to_page,
    text_index_of,
)
from wiccap_scrapy.wizard.editing.assistants.naming import item_name
from wiccap_scrapy.wizard.editing.assistants.selecting import selector_for_list

_TEMPLATE_SHARE = 0.8  # Words that more of the values have than this are the template's.


def pick_item(context: ToolContext, pick: Pick) -> Done:
    element = context.element(pick)
    is_planned = context.node.kind == "Item" and not context.node.steps
    if is_planned:
        holder = context.holder_at(context.selected[:-1], element)
    else:
        holder = context.holder(element, lambda _place, node: _takes_items(node))
    item = _item_for(holder, element, pick.text, context.node if is_planned else None)
    if not is_planned:
        name = item_name(item, element, pick.text or text_of(element.children))
        rule, place = with_child(context.rule, holder.place, replace(item, name=name))
        hint = " Click it again for its link." if not item.type and element.closest("a[href]") else ""
        return Done(rule, place, f"Added an Item to {holder.node.name}.{hint}", rename=True)
    defined = replace(context.node, steps=item.steps or (ByPath(css=":scope"),), multiple=item.multiple)
    rule = with_node(context.rule, context.selected, replace(defined, type=item.type or defined.type))
    siblings = enumerate(node_at(rule, holder.place).children)
    following = next(((at, each) for at, each in siblings if each.kind == "Item" and not each.steps), None)
    if following is None:
        return Done(rule, context.selected, f"Every Item of {holder.node.name} is defined.")
    return Done(rule, (*holder.place, following[0]), f"Now click the {following[1].name}.")


def example_at(index: TextIndex, element: Element, text: str | None) -> Sample:
    """Return the element's text, or the selected part of it, as an example for ranking Items."""
    if not text or collapse(text) == text_of(element.children):
        occurrence = element_occurrence(index, element)
        return Sample(index, (occurrence.value,), (occurrence,))
    for occurrence in find_occurrences(index, text):
        holders = (occurrence.holder, *occurrence.holder.ancestors) if occurrence.holder else ()
        if not occurrence.attribute and (element == index.root or element in holders):
            return Sample(index, (occurrence.value,), (occurrence,))
    raise EditError("The selection begins or ends inside a word. Select whole words.")


def _takes_items(node: Node) -> bool:
    """Tell whether the node may have an Item. One beside a list's Record would turn the list into an object."""
    return node.kind != "Region" or not node.children or bool(steps_to_page(node))


def _item_for(holder: Holder, element: Element, text: str | None, planned: Node | None) -> Node:
    """Return an Item for a click, or for the `text` that was selected in the element."""
    index = holder.index
    items = [each for each in holder.node.children if each.kind == "Item" and each.steps and not each.type]
    taken = {value for each in items for values in read_values(each, [index.scope]) for value in values}
    if address := _address_meant(holder, element, text, planned, taken):
        item_type, target = address
        if index.root in target.select("*"):
            raise EditError("This link stands round the whole Record. Use Extract Record on the link itself.")
        return Node("Item", "", (holder.path_to(target),), type=item_type)
    if not text_of(element.children):
        raise EditError("That has no text, link or image. Click a value.")
    text = text or _own_text(element, taken, element == index.root)
    if not text and element != index.root and (several := _as_several(holder, element)):
        return several
    others = [text_index_of(scope) for scope in holder.others]
    ranked = rank_item(planned.name if planned else "", [example_at(index, element, text)], others)
    if not ranked:
        raise EditError("No locator gives just this. Click the element round it, or select a part of its text.")
    return replace(ranked[0].node, multiple=bool(planned and planned.multiple))


def _address_meant(
    holder: Holder, element: Element, text: str | None, planned: Node | None, taken: set[str]
) -> tuple[str, Element] | None:
    """Return the Item's type and its element, if the click is for the address of an image or a link."""
    wanted = (planned.type or "").capitalize() if planned else ""
    shown = text_of(element.children)
    image = element if element.tag == "img" else element.select_one("img")
    if image and (wanted == "Image" or (not shown and wanted != "Link")):
        return "Image", image
    link = element.closest("a[href]")
    if wanted == "Link":
        link = link or element.select_one("a[href]")
    elif planned or not link or not (shown in taken or _is_button(link, holder)):
        return None
    return ("Link", link) if link and not text else None


def _is_button(link: Element, holder: Holder) -> bool:
    """Tell whether the link says the same in every Record, so that only its address is data."""
    label, kind = text_of(link.children), full_signature(link)
    found = (Css("a[href]").select(scope.tree()) for scope in holder.others if scope.page is holder.scope.page)
    texts = [[text_of(each.children) for each in links if full_signature(each) == kind] for links in found]
    return not label or sum(label in each for each in texts) > max(1, _TEMPLATE_SHARE * sum(map(bool, texts)))


def _own_text(element: Element, taken: set[str], is_record: bool) -> str | None:
    """Return the element's bare text, if that alone is meant, as it is beside a title that is an Item already."""
    own = [collapse(node.data) for node in element.children if isinstance(node, Text)]
    inner = {text_of(each.children) for each in element.select("*")[:50]} - {""}
    longest = max(own, key=len, default="")
    return longest if inner and any(map(str.isalnum, longest)) and (is_record or inner & taken) else None


def _as_several(holder: Holder, element: Element) -> Node | None:
    """Return an Item with several values, if the element has siblings of its class here or in another Record."""
    index = holder.index
    wrappers = [above for above in index.ancestors(element)[:2] if above.text.strip() == element.text.strip()]
    for each in (element, *wrappers):
        kind = full_signature(each)
        if (len(kind) < 2 and each.tag != "li") or (index.root is None and each in index.tops):
            continue
        css = selector_for_list(index, _twins(each), required=[each])
        elsewhere = (Css(css).select(scope.tree()) for scope in holder.others)
        if _is_series(_twins(each)) or any(found and _is_series(_twins(found[0])) for found in elsewhere):
            return Node("Item", "", (ByPath(css=css),), multiple=True)
    return None


def _twins(element: Element) -> list[Element]:
    siblings = element.parent.children if element.parent else ()
    return [each for each in siblings if isinstance(each, Element) and full_signature(each) == full_signature(element)]


def _is_series(twins: Sequence[Element]) -> bool:
    """Tell whether the elements are values of one Item, rather than cells of a row or values with labels."""
    if len(twins) < 2 or twins[0].tag in ("td", "th") or twins[0].parent is None:
        return False
    nodes = list(twins[0].parent.children)
    between = [node for node in nodes[nodes.index(twins[0]) : nodes.index(twins[-1])] if node not in twins]
    is_joined = all(len(collapse(node.text)) < 6 for node in between)
    return is_joined and not any(split_at_colon(node.text) for node in (*twins, *between))
