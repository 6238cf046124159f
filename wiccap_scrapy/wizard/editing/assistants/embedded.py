"""Clicks in a list whose Records the rule reads from the page's embedded JSON, and not from what is shown."""

from collections.abc import Iterator
from contextlib import suppress

from turbohtml import Element

from wiccap_scrapy.analysis.item_values import locators_of, read_values
from wiccap_scrapy.analysis.similar import find_similar
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import Data
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import Link, Node
from wiccap_scrapy.rule.tree import EditError, places_in
from wiccap_scrapy.wizard.editing.assistants.context import Holder, ToolContext


def embedded_link(context: ToolContext, anchor: Element) -> tuple[Holder, Node] | None:
    """Return the embedded Record that has the link's address in an Item, and a Section that follows that Item."""
    with suppress(PageError):
        address = context.page.absolute(anchor.attr("href") or "")
        for holder, item, values in _embedded_values(context):
            if item.type == "Link" and address in values:
                return holder, Node("Section", "details", (Link(locators=tuple(locators_of(item))),))
    return None


def check_not_embedded(context: ToolContext, holder: Holder, element: Element) -> None:
    """Refuse a click in an entry of such a list, since it would give one value for the whole page."""
    owners = {value: each.node for each, _, values in _embedded_values(context) for value in values}
    if holder.node.repetitive or not owners:
        return
    around = holder.index.ancestors(element)
    similar = find_similar(element, around)
    members = similar.members if similar else []
    known = [owners.keys() & {text_of(part.children) for part in (each, *each.select("*"))} for each in members]
    if not {element, *around}.isdisjoint(members) and 2 * sum(map(bool, known)) > len(members):
        name = owners[min(set().union(*known))].name
        raise EditError(
            f"{name} is read from JSON that the page embeds, so a click can't add to it. Add a node to {name} in the "
            "tree and type its Json in the properties, or delete the list and use Extract Record."
        )


def _embedded_values(context: ToolContext) -> Iterator[tuple[Holder, Node, tuple[str, ...]]]:
    """Yield each embedded Record of the shown page with each of its Items, and that Item's values in it."""
    for place, node in places_in(context.rule.root):
        scopes = context.trial.scopes(place) if node.repetitive else []
        here = [each for each in scopes if isinstance(each, Data) and each.page is context.page]
        for item in (each for each in node.children if each.kind == "Item" and each.steps):
            for scope, values in zip(here, read_values(item, here), strict=True):
                yield Holder(place, node, scope, ()), item, values
