"""Follow link, Next page, and Render with JavaScript."""

from dataclasses import replace
from os.path import commonprefix

from turbohtml import Element

from wiccap_scrapy.analysis.paging import path_to_next
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.engine.links import LinkPlan
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.learn.tools.section_extraction import extract_sections
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByPath, Link, Next, Node
from wiccap_scrapy.rule.tree import EditError, Place, node_at, places_in, with_child, with_node
from wiccap_scrapy.wizard.editing.assistants.context import (
    Done,
    Holder,
    Pick,
    ToolContext,
    link_at,
    steps_to_page,
    text_index_of,
)
from wiccap_scrapy.wizard.editing.assistants.selecting import selector_for_one
from wiccap_scrapy.wizard.editing.trial import SAMPLE_PAGES, Trial


def follow(context: ToolContext, pick: Pick) -> Done:
    anchor = link_at(context.element(pick))
    holder = holder_for_link(context, anchor)
    if isinstance(holder.scope, WholePage) and not holder.others and anchor.attr("href"):
        try:
            section = extract_sections(context.page, [anchor], lasting=True)[0]
        except ValueError:
            raise EditError("That link leads to no other page. Click one that does.") from None
    else:
        address = anchor.attr("href")
        same_target = [link for link in holder.index.elements if address and link.attr("href") == address]
        css = selector_for_one(holder.index, anchor, holder.others, same_target)
        section = Node("Section", "details", (Link(locators=(ByPath(css=css),)),))
    return add_link(context, holder, section)


def holder_for_link(context: ToolContext, element: Element) -> Holder:
    return (
        context.holder_at(context.selected[:-1], element)
        if _is_planned(context)
        else context.holder(element, _takes_links)
    )


def add_link(context: ToolContext, holder: Holder, section: Node) -> Done:
    """Add the Section and show its page. A few more pages are fetched, so that locators can be tried on them."""
    if _is_planned(context):
        rule, place = (
            with_node(context.rule, context.selected, replace(context.node, steps=section.steps)),
            context.selected,
        )
    else:
        rule, place = with_child(context.rule, holder.place, section)
    trial = Trial(rule, context.pages, context.page)
    link = trial.nodes[place].stages[0].link
    assert link
    clicked = link.fetches(holder.scope, False, lambda _warning: None)
    if not clicked or not isinstance(clicked[0], Fetch):
        raise EditError(str(clicked[0]) if clicked else "That leads to no page. If a script follows it, use Render.")
    page = context.pages.fetch([clicked[0], *spread(trial.wanted(place), SAMPLE_PAGES)])[0]
    if isinstance(page, NoPage):
        raise EditError(f"{clicked[0].url} could not be fetched: {page.reason}")
    return Done(rule, place, "Now pick what you want from this page.", page, rename=not _is_planned(context))


def mark_next(context: ToolContext, pick: Pick) -> Done:
    anchor, page = link_at(context.element(pick)), WholePage(context.page)
    regions = [
        place
        for place, node in places_in(context.rule.root)
        if node.kind == "Region" and context.trial.searches(place) and context.page in context.trial.pages_of(place)
    ]
    if not regions:
        raise EditError("This page has no list yet. Use Extract Record first, then mark its next-page link.")
    place = max(regions, key=lambda each: (_shared(each, context.selected), -len(each)))
    index = text_index_of(page)
    path = path_to_next(index, anchor, context.pages) if anchor.tag == "a" else None
    link = Link(locators=(path or ByPath(css=selector_for_one(index, anchor, ())),))
    if not LinkPlan(link, {}).fetches(page, False, lambda _warning: None):
        raise EditError("That leads to no page. If it loads more with a script, see LoadMore in the manual.")
    region = replace(node_at(context.rule, place), next=Next(link))
    rule = with_node(context.rule, place, region)
    trial = Trial(rule, context.pages, context.page)
    paged = [task.fetch for task in trial.unfetched if task.slots[0].node == trial.nodes[place].id]
    context.pages.fetch([fetch for fetch in paged if fetch.referer == context.page.url][:1])
    return Done(rule, place, f"{region.name} now goes on through its pages. The preview shows the first two.")


def render(context: ToolContext, on: bool) -> Done:
    """Turn rendering on or off for the link that leads to the page that is shown."""
    owners = [
        place
        for place, node in places_in(context.rule.root)
        if steps_to_page(node) and context.page in context.trial.pages_of(place)
    ]
    if not owners:
        raise EditError("The rule does not lead to this page yet. Use Follow link on the link that leads here.")
    place = max(owners, key=lambda each: _shared(each, context.selected))
    node = node_at(context.rule, place)
    at = len(steps_to_page(node)) - 1
    link = node.steps[at]
    assert isinstance(link, Link)
    changed = replace(link, render=True) if on else replace(link, render=False, wait_for=None, actions=())
    rule = with_node(context.rule, place, replace(node, steps=(*node.steps[:at], changed, *node.steps[at + 1 :])))
    return Done(rule, place, f"{node.name} is {'now' if on else 'no longer'} loaded in a browser.")


def _is_planned(context: ToolContext) -> bool:
    node = context.node
    is_empty = not any(each.steps for each in node.walk())
    return bool(context.selected) and node.kind in ("Section", "Region") and is_empty


def _takes_links(_place: Place, node: Node) -> bool:
    return node.kind != "Region" or bool(steps_to_page(node))


def _shared(first: Place, second: Place) -> int:
    return len(commonprefix([first, second]))
