"""The routes that decide how the rule gets its pages, and what it makes of a value."""

from typing import Any

from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.tree import EditError, places_in
from wiccap_scrapy.wizard.browserless import without_browser
from wiccap_scrapy.wizard.editing.assistants import Done, ToolContext, links, paging, value_types
from wiccap_scrapy.wizard.routing import Route
from wiccap_scrapy.wizard.session import Session


def page_routes(session: Session, _get: Route, post: Route) -> None:
    shelf: links.Shelf = {}

    @post("/render")
    def render(on: bool) -> None:
        session.assist(lambda context: links.render(context, on, shelf))

    @post("/scroll")
    def scroll() -> None:
        session.assist(paging.scroll)

    @post("/start-here")
    def start_here() -> None:
        page, fetch = session.browser.shown(), session.browser.fetch
        if fetch is None or fetch.body is not None or session.browser.address != page.url:
            raise EditError("This page came from a form or needs a secret, so a rule can't start at its address.")
        session.edit(links.started_at(session.editable(), session.root_url(fetch.url), page.is_rendered))
        session.show(())
        session.say(f"The rule now starts at {fetch.url} .")

    @post("/type/choices")
    def type_choices() -> dict[str, Any]:
        return value_types.type_choices(session.tool_context())

    @post("/type/set")
    def set_type(convert_to: str | None = None, locale: str | None = None, format: str | None = None) -> None:
        session.assist(lambda context: value_types.set_type(context, value_types.ValueType(convert_to, locale, format)))


def browserless_routes(session: Session, _get: Route, post: Route) -> None:
    offer: tuple[Rule, Done] | None = None  # The rule that it was made for, and what it makes of that.

    @post("/browserless")
    def look() -> dict[str, Any]:
        nonlocal offer
        context = session.tool_context()
        try:
            found = without_browser(context.rule, session.store, context.pages, lambda text: _tell(session, text))
        finally:
            session.progress = None
        keys = [
            f"Set the environment variable {name} to the key that the page sends in {place}, and restart the wizard."
            for name, place in found.variables.items()
        ]
        lists = (place for place, node in places_in(found.rule.root) if node.repetitive)
        offer = context.rule, Done(found.rule, next(lists, ()), " ".join(["The rule now needs no browser.", *keys]))
        masked = session.store.connection.masked
        return {"notes": list(map(masked, found.notes)), "warnings": list(map(masked, (*found.warnings, *keys)))}

    def apply(context: ToolContext) -> Done:
        if offer is None or offer[0] != context.rule:
            raise EditError("The rule has changed since that offer was made. Look for one again.")
        return offer[1]

    @post("/browserless/apply")
    def take() -> None:
        session.assist(apply)
        session.show(session.now.selected)  # The rule no longer leads to the rendered page.


def _tell(session: Session, text: str) -> None:
    session.progress = session.store.connection.masked(text)
