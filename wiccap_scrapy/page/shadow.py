"""Puts shadow DOM into the tree, where a person sees it."""

from collections import defaultdict

from turbohtml import Element, Node

_ROOTS = "template[shadowrootmode]"
_DATA_TAGS = ("script", "meta", "link", "template")  # Never shown anyway, so they stay though no slot takes them.


def with_shadows_flattened(root: Node) -> Node:
    """Gives each shadow host its shadow tree as children, with its own children in the places of the slots."""
    # Outer hosts come first, so a slot that is passed on to an inner host is filled by the time that one is reached.
    for template in root.select(_ROOTS):
        if isinstance(host := template.parent, Element):
            _flatten(host, template)
    return root


def _flatten(host: Element, template: Element) -> None:
    own = [each for each in template.select("slot, style") if each.closest(_ROOTS) == template]
    assigned: dict[str, list[Node]] = defaultdict(list)
    for child in host.children:
        if child != template:
            assigned[(child.attr("slot") if isinstance(child, Element) else None) or ""].append(child)
    for element in own:
        if element.tag == "style":
            element.extract()  # It would seem to style the whole page.
        else:
            _fill(element, assigned.pop(element.attr("name") or "", []))
    for nodes in assigned.values():
        for node in nodes:
            if not (isinstance(node, Element) and node.tag in _DATA_TAGS):
                node.extract()
    for content in template.children:
        for node in content.children:
            template.insert_before(node)
    template.extract()


def _fill(slot: Element, assigned: list[Node]) -> None:
    """Replaces a slot with what is assigned to it, or else with its own fallback content."""
    if assigned:
        for fallback in slot.children:
            fallback.extract()
        slot.extend(assigned)
    if isinstance(slot.parent, Element) and slot.parent.select_one(f":scope > {_ROOTS}"):
        slot.tag = "span"  # An inner host sorts it into a slot as one node, by its own attributes.
    else:
        slot.unwrap()
