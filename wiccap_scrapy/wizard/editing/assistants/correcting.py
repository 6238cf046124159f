"""Refine, for an Item with one value."""

from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.adverts import adverts_among
from wiccap_scrapy.analysis.counterparts import Field, varied
from wiccap_scrapy.analysis.item_ranking import Ranked, Sample, rank_item
from wiccap_scrapy.analysis.item_values import locators_of, read_values
from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.analysis.shapes import broad_kind
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import FirstOf, Node
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.assistants.context import OTHER_SCOPES, Holder, Pick, link_at
from wiccap_scrapy.wizard.editing.assistants.items import occurrence_at, single_item
from wiccap_scrapy.wizard.editing.assistants.verdicts import quoted


def check_meant_for_item(item: Node, holder: Holder, element: Element, is_match: bool) -> None:
    """Question a click that is more likely about the whole Record, and would spoil the Item in the others."""
    if not holder.node.repetitive or not holder.peers:
        return
    advice = f"To leave out the whole entry, select {holder.node.name} in the tree, and click it again."
    firsts = [
        node for scope in (holder.scope, *holder.peers) for node in nodes_of(scope)[:1] if isinstance(node, Element)
    ]
    if firsts and firsts[0] in adverts_among(firsts):
        raise EditError(f"That entry is marked as an advert, and the Item {item.name} is selected. {advice}")
    if not is_match and not item.type and _is_another_field(item, holder, element):
        raise EditError(
            f"{quoted(element)} does not look like a value of {item.name}, which is selected. {advice} "
            f"To map {item.name} anew, delete it and use Extract Item."
        )


def _is_another_field(item: Node, holder: Holder, element: Element) -> bool:
    """Tell whether the element is the whole Record, another Item's value, or of another kind and in most Records."""
    text, entries = text_of(element.children), holder.other_entries
    values = [each[0] for each in read_values(item, [entry.index.scope for entry in entries]) if each]
    if not values:
        return False
    siblings = (each for each in holder.node.children if each.kind == "Item" and each.steps and each.name != item.name)
    if element == holder.index.root or any(text in next(read_values(each, [holder.scope])) for each in siblings):
        return True
    field = Field(holder.entry, element)
    is_everywhere = 2 * sum(bool(field.counterpart(entry).element) for entry in entries) > len(entries)
    has_value = bool(next(read_values(item, [holder.scope])))
    return (
        (is_everywhere or has_value)
        and "numbers" in (kinds := set(map(broad_kind, values)))
        and broad_kind(text) not in kinds
    )


def corrected_item(item: Node, holder: Holder, element: Element, pick: Pick, is_wrong: bool) -> Node:
    """Return an Item that obeys the click, and keeps what it gives elsewhere if it can."""
    if not is_wrong and item.type in ("Link", "Image"):
        return replace(item, steps=(holder.path_to(link_at(element) if item.type == "Link" else element),))
    at = None if is_wrong else occurrence_at(holder.index, element, pick)
    clicked = Sample(holder.index, (at.value,), (at,)) if at else Sample(holder.index, ())
    others = [entry.index for entry in varied(holder.other_entries, OTHER_SCOPES)]
    best = _best_obeying(item, holder.index, clicked, others)
    if is_wrong:
        if best is None or _loses_most(item, best.node, others):
            raise EditError(f"No locator tells {quoted(element)} from the other values. Click the right value instead.")
        return replace(item, steps=best.node.steps)
    if best and best.accuracy == 1 and not _loses_most(item, best.node, others):
        return replace(item, steps=best.node.steps)
    alone = single_item(holder, item.name, element, pick)
    is_found_elsewhere = item.steps and any(read_values(item, (other.scope for other in others)))
    if next(read_values(item, [holder.scope])) or not is_found_elsewhere:
        return replace(item, steps=alone.steps)
    # It was only missed, and is laid out in another way here.
    return replace(item, steps=(FirstOf((tuple(locators_of(item)), tuple(locators_of(alone)))),))


def _loses_most(old: Node, new: Node, others: list[TextIndex]) -> bool:
    scopes = [other.scope for other in others]
    pairs = [pair for pair in zip(read_values(old, scopes), read_values(new, scopes), strict=True) if pair[0]]
    return 2 * sum(before != after for before, after in pairs) > len(pairs)


def _best_obeying(item: Node, index: TextIndex, clicked: Sample, others: list[TextIndex]) -> Ranked | None:
    """Return the locator that best keeps the Item's other values, among those that give what was clicked."""
    given = read_values(item, (other.scope for other in others))
    kept = [Sample(other, values) for other, values in zip(others, given, strict=True) if values]
    ranked = rank_item(item.name, [clicked, clicked, *kept[:4]], others) if kept else []
    wanted = list(map(compact, clicked.values))
    for each in ranked:
        if list(map(compact, next(read_values(each.node, [index.scope])))) == wanted:
            return each
    return None
