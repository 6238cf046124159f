"""Extract Sections."""

from collections import Counter
from dataclasses import replace

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.learn.tools.pattern_searching import Span
from wiccap_scrapy.learn.tools.section_extraction import anchors_in, extract_sections, target_of
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.tree import EditError, node_at, with_child, with_node
from wiccap_scrapy.wizard.editing.assistants.context import Done, Pick, ToolContext, is_unlocated, link_at
from wiccap_scrapy.wizard.editing.trial import page_for

_MAX_SECTIONS = 300
_MENU_DEPTH = 7


def pick_sections(context: ToolContext, pick: Pick) -> Done:
    element = context.element(pick)
    anchors = element.select("a[href]")
    return _with_sections(
        context, element, anchors if len(anchors) > 1 else _menu_of(link_at(element), context.page), lasting=True
    )


def sections_by_pattern(context: ToolContext, span: Span) -> Done:
    """Add a Section for each link in a span of source, with patterns for the links, as the paper does."""
    anchors = anchors_in(context.page, span)
    if not anchors:
        raise EditError("The marked source has no link. Mark the whole menu.")
    return _with_sections(context, anchors[0], anchors, lasting=False)


def _with_sections(context: ToolContext, element: Element, anchors: list[Element], lasting: bool) -> Done:
    holder = context.holder(element, lambda _place, node: node.kind in ("Wiccap", "Section") and is_unlocated(node))
    if len(anchors) > _MAX_SECTIONS:
        raise EditError(f"That is {len(anchors)} links, a list rather than a menu. Use Extract Record.")
    planned = {child.name.casefold(): at for at, child in enumerate(holder.node.children) if not child.steps}
    sections = extract_sections(context.page, anchors, lasting)
    rule, places = context.rule, []
    for section in sections:
        if section.name.casefold() in planned:
            place = (*holder.place, planned[section.name.casefold()])
            rule = with_node(rule, place, replace(node_at(rule, place), steps=section.steps))
        elif any(child.steps == section.steps for child in holder.node.children):
            continue
        else:
            rule, place = with_child(rule, holder.place, section)
        places.append(place)
    if not places:
        raise EditError(f"{holder.node.name} has these Sections already. Click another menu.")
    page = page_for(rule, places[0], context.pages, context.page)
    message = f"Made {counted(len(places), 'Section')}. Build the first, then use Copy Structure for the others."
    return Done(rule, places[0], message, page if isinstance(page, Page) else None)


def _menu_of(link: Element, page: Page) -> list[Element]:
    """Return the links that stand as this one does. A submenu's are deeper, and a logo has other classes."""
    line = _line_of(link)
    for depth, above in enumerate(line[1:], 1):
        level = above.select(" > ".join([":scope", *(escape_identifier(each.tag) for each in reversed(line[:depth]))]))
        kinds = {each: tuple(map(signature, _line_of(each)[:depth])) for each in level}
        plain = Counter(kinds[each] for each in level if not _is_current(each, page))
        wanted = kinds[link] if kinds[link] in plain or not plain else plain.most_common(1)[0][0]
        is_list = line[depth - 1].tag == "li"
        # A kind that no plain entry has is the current entry's own look.
        if len(menu := [each for each in level if is_list or kinds[each] == wanted or kinds[each] not in plain]) > 1:
            return menu
    return [link]


def _line_of(link: Element) -> list[Element]:
    return [each for each in (link, *link.ancestors) if isinstance(each, Element)][:_MENU_DEPTH]


def _is_current(link: Element, page: Page) -> bool:
    """Tell whether the link is the menu's entry for the page that is shown, which sites style in another way."""
    if link.attr("aria-current") not in (None, "false"):
        return True
    is_logo = not link.text.strip() or any(word in (link.attr("class") or "").lower() for word in ("logo", "brand"))
    return not is_logo and target_of(page, link) == page.url.partition("#")[0]
