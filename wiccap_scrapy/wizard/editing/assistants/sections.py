"""Extract Sections and Copy Structure."""

from collections.abc import Sequence
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.learn.tools import structure_copier
from wiccap_scrapy.learn.tools.pattern_searching import Span
from wiccap_scrapy.learn.tools.section_extraction import anchors_in, extract_sections
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.tree import EditError, Place, node_at, places_in, with_child, with_node
from wiccap_scrapy.wizard.editing.assistants.context import Done, Pick, ToolContext, is_unlocated, link_at
from wiccap_scrapy.wizard.editing.trial import Trial, page_for

_MAX_SECTIONS = 300
_CHECKED_COPIES = 40


def pick_sections(context: ToolContext, pick: Pick) -> Done:
    element = context.element(pick)
    anchors = element.select("a[href]")
    return _with_sections(context, element, anchors if len(anchors) > 1 else _menu_of(link_at(element)), lasting=True)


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


def copy_structure(context: ToolContext, targets: Sequence[Place] | None) -> Done:
    if targets is None:
        targets = [
            place for place, node in places_in(context.rule.root) if node.kind == "Section" and not node.children
        ]
    if not targets:
        raise EditError("There is no empty Section to copy to. Use Extract Sections first.")
    source = _source(context, targets)
    context.pages.fetch([fetch for place in targets[:_CHECKED_COPIES] for fetch in context.trial.wanted(place)[:1]])
    trial = Trial(context.rule, context.pages, context.page)
    paths = {place: _names(context.rule, place) for place in targets}
    pages = {paths[place]: trial.scopes(place)[0].page for place in targets if trial.scopes(place)}
    copied = structure_copier.copy_structure(context.rule, _names(context.rule, source), list(paths.values()), pages)
    places = {_names(copied.rule, place): place for place, _ in places_in(copied.rule.root)}
    notes = {places[misfit.node]: misfit.reason for misfit in copied.misfits if misfit.node in places}
    for place in targets:
        if paths[place] not in pages:
            failure: NoPage | None = trial.failures.get(trial.nodes[place].id)
            notes[place] = f"Its page failed: {failure.reason}" if failure else "It has not been tried on its page."
    verdict = f"Look at the {counted(len(notes), 'marked node')}." if notes else "Every copy fits its page."
    name = node_at(context.rule, source).name
    return Done(copied.rule, source, f"Copied {name} to {counted(len(targets), 'Section')}. {verdict}", notes=notes)


def _source(context: ToolContext, targets: Sequence[Place]) -> Place:
    """Return the nearest Section at or above the selection that has something to give."""
    for place in (context.selected[:length] for length in range(len(context.selected), 0, -1)):
        node = node_at(context.rule, place)
        if node.kind == "Section" and any((*place, at) not in targets for at in range(len(node.children))):
            return place
    raise EditError("Select the Section whose structure is to be copied.")


def _names(rule: Rule, place: Place) -> tuple[str, ...]:
    return tuple(node_at(rule, place[: length + 1]).name for length in range(len(place)))


def _menu_of(link: Element) -> list[Element]:
    """Return the links that stand as this one does. A submenu's differ in class or depth."""
    route = [signature(link)]
    for above in list(link.ancestors)[:6]:
        if not isinstance(above, Element):
            break
        level = [above]
        for kind in reversed(route):
            level = [child for each in level for child in each.select(":scope > *") if signature(child) == kind]
        if len(level) > 1:
            return level
        route.append(signature(above))
    return [link]
