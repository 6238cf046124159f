"""Follow link, and Render with JavaScript."""

from dataclasses import dataclass, replace
from os.path import commonprefix
from typing import NamedTuple, Self, TypeAlias

from turbohtml import Element

from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.learn.tools.section_extraction import extract_sections
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import Action, ByPath, Link, Next, Node, Rule
from wiccap_scrapy.rule.start_url import start_of, with_start_url
from wiccap_scrapy.rule.tree import EditError, Place, node_at, places_in, with_child, with_node
from wiccap_scrapy.wizard.editing.assistants.context import (
    Done,
    Holder,
    Pick,
    ToolContext,
    link_at,
    steps_to_page,
)
from wiccap_scrapy.wizard.editing.assistants.embedded import check_not_embedded, embedded_link
from wiccap_scrapy.wizard.editing.assistants.selecting import selector_for_one
from wiccap_scrapy.wizard.editing.trial import SAMPLE_PAGES, Trial


def follow(context: ToolContext, pick: Pick) -> Done:
    anchor = link_at(context.element(pick))
    if embedded := embedded_link(context, anchor):
        return add_link(context, *embedded)
    holder = holder_for_link(context, anchor)
    check_not_embedded(context, holder, anchor)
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


@dataclass(frozen=True)
class PageLink:
    """The link by which the rule comes to the shown page."""

    rule: Rule
    place: Place

    @classmethod
    def of(cls, context: ToolContext) -> Self:
        owners = [
            place
            for place, node in places_in(context.rule.root)
            if steps_to_page(node) and context.page in context.trial.pages_of(place)
        ]
        # The further pages of a list come by its Next, and are loaded as its first page is.
        owners = owners or [
            place[:end]
            for place, node in places_in(context.rule.root)
            if node.next and context.page in context.trial.pages_of(place)
            for end in range(len(place) + 1)
            if steps_to_page(node_at(context.rule, place[:end]))
        ]
        if not owners:
            raise EditError("The rule does not lead to this page yet. Use Follow link on the link that leads here.")
        return cls(context.rule, max(owners, key=lambda each: closeness(each, context.selected)))

    @property
    def node(self) -> Node:
        return node_at(self.rule, self.place)

    @property
    def link(self) -> Link:
        link = steps_to_page(self.node)[-1]
        assert isinstance(link, Link)
        return link

    def rule_with(self, link: Link) -> Rule:
        steps, end = self.node.steps, len(steps_to_page(self.node))
        return with_node(self.rule, self.place, replace(self.node, steps=(*steps[: end - 1], link, *steps[end:])))

    def regions(self) -> dict[Place, Node]:
        """Returns the Regions that read the page behind this link."""
        below = dict(places_in(self.node))
        linked = [place for place, node in below.items() if place and steps_to_page(node)]
        return {
            (*self.place, *place): node
            for place, node in below.items()
            if node.kind == "Region" and not any(place[: len(each)] == each for each in linked)
        }


class _Shelved(NamedTuple):
    """What a link did in the browser, and the buttons that turned its lists, by each Region's name."""

    wait_for: str | None
    actions: tuple[Action, ...]
    buttons: dict[str, Next]


Shelf: TypeAlias = dict[tuple[object, ...], _Shelved]


def render(context: ToolContext, on: bool, shelf: Shelf | None = None) -> Done:
    """Turns rendering on or off for the link that leads to the shown page.

    A rule can't hold a WaitFor or an action with no rendering, so those wait on the `shelf` until it is on again.
    """
    owner, shelf = PageLink.of(context), {} if shelf is None else shelf
    link, regions = owner.link, owner.regions()
    plain = replace(link, render=False, wait_for=None, actions=())
    name = (start_of(context.rule), plain)
    if on:
        kept = shelf.pop(name, None) if not link.render else None
        rule = owner.rule_with(replace(link, render=True))
        if kept:
            rule = owner.rule_with(replace(link, render=True, wait_for=kept.wait_for, actions=kept.actions))
            for place, node in regions.items():
                rule = _with_next(rule, place, node.next or kept.buttons.get(node.name))
        restored = f" It has its {_listed(kept)} back." if kept else ""
        return Done(rule, owner.place, f"{owner.node.name} is now loaded in a browser.{restored}")
    rule, buttons = owner.rule_with(plain), {}
    for place, node in regions.items():
        if node.next and node.next.button:
            rule, buttons[node.name] = _with_next(rule, place, None), node.next
    message = f"{owner.node.name} is no longer loaded in a browser."
    if parts := _listed(kept := _Shelved(link.wait_for, link.actions, buttons)):
        shelf[name] = kept
        message += f" Switch Render on again to get its {parts} back."
    return Done(rule, owner.place, message)


def started_at(rule: Rule, url: str, is_rendered: bool) -> Rule:
    """Returns the rule with another first page. What its link sent or did was meant for the page before."""
    first, *rest = with_start_url(rule, url).root.steps
    assert isinstance(first, Link)
    link = Link(url=url, headers=first.headers, render=is_rendered, own_session=first.own_session)
    return replace(rule, root=replace(rule.root, steps=(link, *rest)))


def _with_next(rule: Rule, place: Place, paging: Next | None) -> Rule:
    return with_node(rule, place, replace(node_at(rule, place), next=paging))


def _listed(shelved: _Shelved) -> str:
    kinds = [shelved.wait_for and "WaitFor", *(action.kind for action in shelved.actions), shelved.buttons and "Next"]
    return " and ".join(dict.fromkeys(str(kind) for kind in kinds if kind))


def _is_planned(context: ToolContext) -> bool:
    node = context.node
    is_empty = not any(each.steps for each in node.walk())
    return bool(context.selected) and node.kind in ("Section", "Region") and is_empty


def _takes_links(_place: Place, node: Node) -> bool:
    return node.kind != "Region" or bool(steps_to_page(node))


def closeness(first: Place, second: Place) -> int:
    """Returns how many levels two places have in common."""
    return len(commonprefix([first, second]))
