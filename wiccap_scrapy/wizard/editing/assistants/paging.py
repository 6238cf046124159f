"""Next page, Load more and Scroll. Each tries its way to more Records before it puts that into the rule."""

import re
from collections.abc import Iterator
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.paging import path_to_next, paths_by_words
from wiccap_scrapy.direct.controls import more_caption, selector_for_control
from wiccap_scrapy.direct.shown_list import row_css_of
from wiccap_scrapy.engine.links import LinkPlan
from wiccap_scrapy.engine.paging.by_button import offers_button, with_turn
from wiccap_scrapy.engine.work import Fetch, NoPage, Rendering
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.pager import captions_of, is_switched_off, next_links
from wiccap_scrapy.page.scopes import WholePage, Within
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.model import Action, ByPath, Link, Next
from wiccap_scrapy.rule.tree import EditError, Place, node_at, places_in, with_node
from wiccap_scrapy.wizard.editing.assistants.context import Done, Pick, ToolContext, text_index_of
from wiccap_scrapy.wizard.editing.assistants.links import PageLink, closeness
from wiccap_scrapy.wizard.editing.assistants.selecting import selector_for_one
from wiccap_scrapy.wizard.editing.assistants.turning import Entry, Turned, entries_on, fetch_of_page, turn_pages

_CONTROLS = "a, area[href], button, [role=button], input[type=submit], input[type=button], input[type=image]"
_LIMITED = "The preview may hold only the start of the list. A run goes on to its end."


def mark_next(context: ToolContext, pick: Pick) -> Done:
    """Maps a link or a button by what it does: it leads to another page, replaces the rows, or adds to them."""
    place, control = _list_on_page(context), _control_at(context.element(pick))
    if not _has_address(context.page, control):
        return _by_button(context, place, control)
    region = node_at(context.rule, place)
    best: tuple[Done, Turned] | None = None
    for path in _paths_to(context, control):
        rule = with_node(context.rule, place, replace(region, next=Next(Link(locators=(path,)))))
        turned = turn_pages(context, rule, place, context.page)
        if turned.pages and not (turned.goes_on or turned.problem) and _has_twin(turned.pages[-1], control):
            turned.problem = "The last of them has such a link too, which Next misses. Mend Next in the properties."
        if best is None or _merit(turned) > _merit(best[1]):
            best = _paged(Done(rule, place, f"{region.name} is paged by that link."), turned), turned
        if not turned.problem:
            break
    assert best
    done, turned = best
    if turned.pages:
        other = more_caption(context.page)
        if other and other not in captions_of(control):
            return replace(done, message=f'{done.message} If "{other}" adds Records to a page, use Load more on it.')
        return done
    if turned.may_be_scripted and context.page.root.select_one("script") and not context.page.site_root:
        return _by_button(context, place, control)
    raise EditError(f"That link does not lead to more of {region.name}, so the rule is as it was. {turned.problem}")


def scroll(context: ToolContext) -> Done:
    """Makes the list's page scroll to its end, if that brings more Records."""
    browser = _InBrowser(context, _list_on_page(context), "Scroll")
    link = browser.link_with(Action("Scroll", row_css_of(browser.region)))
    page = browser.page(link)
    found = len(entries_on(page, browser.region))
    if found <= len(browser.entries):
        raise EditError(
            f"Scrolling brought no more than the {counted(found, 'Record')} that the page starts with, so the rule is "
            "as it was. If the list has a button or a link, use Load more or Next page."
        )
    message = f"Scrolling took {browser.region.name} from {len(browser.entries)} to {found:,} Records."
    return Done(browser.owner.rule_with(link), browser.place, f"{message} {_LIMITED}", page)


class _InBrowser:
    """The shown list as Chromium loads it, without the action of one kind that is to be replaced."""

    def __init__(self, context: ToolContext, place: Place, replaced: str) -> None:
        self.context, self.place = context, place
        self.region = node_at(context.rule, place)
        self.owner = PageLink.of(context)
        kept = tuple(action for action in self.owner.link.actions if action.kind != replaced)
        self.link = replace(self.owner.link, render=True, actions=kept)
        self._fetch = fetch_of_page(context)
        self.first = self.page(self.link)
        self.entries: list[Entry] = entries_on(self.first, self.region)
        if not self.entries:
            raise EditError(f"In a browser, this page has no Records of {self.region.name}. Use Render, and map again.")

    def link_with(self, action: Action) -> Link:
        return replace(self.link, actions=(*self.link.actions, action))

    def page(self, link: Link, button: str | None = None) -> Page:
        """Returns the page as this link loads it, or as it is after one press of a `button`."""
        rendering = LinkPlan(link, {}).rendering or Rendering()
        fetch = self._fetch._replace(rendering=with_turn(rendering, button, 2) if button else rendering)
        [page] = self.context.pages.fetch([fetch])
        if isinstance(page, NoPage):
            raise EditError(f"That was tried in a browser, and failed, so the rule is as it was. {page.reason}")
        return page


def _by_button(context: ToolContext, place: Place, control: Element) -> Done:
    if is_switched_off(control) and context.page.is_rendered:
        raise EditError("That button is switched off, so it leads to no more Records.")
    browser = _InBrowser(context, place, "LoadMore" if _loads_more(context, control) else "")
    # Scripts add buttons of their own, which the selector must not find.
    shown = _counterpart(control, context.page, browser.first)
    css = None if shown is None else selector_for_control(browser.first, shown)
    if shown is not None and not css:
        raise EditError("No selector finds just this button. Type its LoadMore or Next in the properties.")
    if not css or not offers_button(browser.first, css):
        raise EditError("In a browser, this page does not show that button. Use Render, and click it there.")
    pressed = entries_on(browser.page(browser.link, css), browser.region)
    if set(pressed) <= set(browser.entries):
        raise EditError(
            f"That was pressed in a browser, and brought no other Records of {browser.region.name}, so the rule is as "
            "it was. Click the link or button that brings more of the list."
        )
    return _load_more(browser, css) if len(pressed) > len(browser.entries) else _turn_by_button(browser, css)


def _counterpart(control: Element, page: Page, other: Page) -> Element | None:
    """Returns the same control on another copy of its page: the one with its words, as far from the last such."""
    captions = list(captions_of(control))
    here, there = (
        [e for e in each.root.select(control.tag) if list(captions_of(e)) == captions] for each in (page, other)
    )
    from_end = len(here) - here.index(control)
    return there[-from_end] if from_end <= len(there) else None


def _loads_more(context: ToolContext, control: Element) -> bool:
    """Tells whether the rule presses this button already."""
    actions = PageLink.of(context).link.actions
    return any(each.kind == "LoadMore" and control in context.page.root.select(each.css or "") for each in actions)


def _load_more(browser: _InBrowser, css: str) -> Done:
    link = browser.link_with(Action("LoadMore", css))
    page = browser.page(link)
    found = len(entries_on(page, browser.region))
    message = f"That button loads more: it took {browser.region.name} from {len(browser.entries)} to {found:,} Records."
    ending = f"It is still there. {_LIMITED}" if offers_button(page, css) else "Then it was gone."
    if not browser.region.next and next_links(page, 1):
        ending += " The page also has a next link. If that is this list's, use Next page on it."
    return Done(browser.owner.rule_with(link), browser.place, f"{message} {ending}", page)


def _turn_by_button(browser: _InBrowser, css: str) -> Done:
    rule, place = browser.owner.rule_with(browser.link), browser.place
    paging = Next(Link(render=True, actions=(Action("Click", css),)))
    rule = with_node(rule, place, replace(node_at(rule, place), next=paging))
    turned = turn_pages(browser.context, rule, place, browser.first)
    if not turned.pages:
        raise EditError(f"That button does not turn the list's page, so the rule is as it was. {turned.problem or ''}")
    return _paged(Done(rule, place, f"{browser.region.name} is paged by that button.", browser.first), turned)


def _paged(done: Done, turned: Turned) -> Done:
    notes = {done.selected: turned.problem} if turned.problem else {}
    return replace(done, message=f"{done.message} {turned}", notes=notes)


def _merit(turned: Turned) -> tuple[int, bool]:
    return len(turned.pages), not turned.problem


def _list_on_page(context: ToolContext) -> Place:
    """Returns the Region on the shown page that is nearest to the selected node."""
    trial = context.trial
    regions = [
        place
        for place, node in places_in(context.rule.root)
        if node.kind == "Region" and trial.searches(place) and context.page in trial.pages_of(place)
    ]
    if not regions:
        raise EditError("This page has no list yet. Use Extract Record first.")
    return max(regions, key=lambda place: (closeness(place, context.selected), -len(place)))


def _control_at(element: Element) -> Element:
    """Returns the link or button at the element, or the only one inside it. A script may handle any other element."""
    inside = element.select(_CONTROLS)
    return element.closest(_CONTROLS) or (inside[0] if len(inside) == 1 else element)


def _has_address(page: Page, control: Element) -> bool:
    """Tells whether a control leads to another page with no script's help."""
    if not control.matches(_CONTROLS):
        return False
    own = LinkPlan(Link(locators=(ByPath(css=":scope"),)), {})
    fetches = (each for each in own.fetches(Within(page, control), False, lambda _: None) if isinstance(each, Fetch))
    here = (page.url, page.url.partition("#")[0])
    return any(re.match("https?:|file:", each.url) and (each.body or each.url not in here) for each in fetches)


def _paths_to(context: ToolContext, control: Element) -> Iterator[ByPath]:
    index = text_index_of(WholePage(context.page))
    if control.tag == "a":
        yield from filter(None, [path_to_next(index, control, context.pages)])
        yield from paths_by_words(index, control)
    yield ByPath(css=selector_for_one(index, control, ()))


def _has_twin(page: Page, control: Element) -> bool:
    """Tells whether a page has a working link with the words of this one. A number means another page on each."""
    caption = next(captions_of(control), "")
    twins = (each for each in page.root.select(control.tag) if caption in captions_of(each))
    return not caption.isdigit() and any(_has_address(page, each) and not is_switched_off(each) for each in twins)
