"""The routes of what the wizard does unasked: fetching more sample pages, and offering a page's main list.

Both let go of the session's lock while they fetch and infer, so that the user's clicks don't wait for them.
"""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter

from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.assistants import Done, ToolContext, offering
from wiccap_scrapy.wizard.editing.preview import table_for
from wiccap_scrapy.wizard.editing.samples import further_samples
from wiccap_scrapy.wizard.routing import Route, json_response
from wiccap_scrapy.wizard.session import Session
from wiccap_scrapy.wizard.state import preview_of, state_of

_ROUNDS = 4  # Two further pages of a list, the pages behind its rows, and those behind them.


class Background:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._offer: tuple[Rule, Page, Done] | None = None  # What it was made for, and what it makes of that.

    def router(self) -> APIRouter:
        routes = APIRouter(prefix="/api")
        routes.add_api_route("/sample", lambda: json_response(self.sample()), methods=["POST"], response_model=None)
        routes.add_api_route("/offer", lambda: json_response(self.offer()), methods=["POST"], response_model=None)
        return routes

    def routes(self, session: Session, _get: Route, post: Route) -> None:
        @post("/offer/accept")
        def accept() -> None:
            session.assist(self._accepted)

    def sample(self) -> dict[str, Any]:
        """Fetches a few more pages for the table in the preview, and gives the parts of the state that they change."""
        session = self.session
        for _ in range(_ROUNDS):
            with session.lock:
                trial = session.trial()
                fetches = further_samples(trial, table_for(trial, session.now.selected)) if trial else []
            if not fetches:
                break
            session.browser.pages.fetch(fetches)
        with session.lock:
            state = state_of(session)
            return {key: state[key] for key in ("preview", "tree", "selected")} | {"xml": state["text"]["xml"]}

    def offer(self) -> dict[str, Any]:
        session = self.session
        with session.lock:
            context = session.tool_context() if session.browser.page and session.trial() else None
            if context is None or not offering.wants_offer(context):
                return {"offer": None}
        try:
            done = offering.main_list(context)
        except (EditError, PageError):  # Nobody asked, and Suggest gives the reason.
            done = None
        if done is None:
            return {"offer": None}
        with session.lock:
            self._offer = context.rule, context.page, done
            shown = preview_of(session, context.trial_of(done.rule), done.selected)
            return {"offer": {"message": session.store.connection.masked(done.message), "preview": shown}}

    def _accepted(self, context: ToolContext) -> Done:
        if self._offer is None or self._offer[:2] != (context.rule, context.page):
            raise EditError("The rule or the page has changed since that list was offered. Use Suggest.")
        done = self._offer[2]
        # The rule is the same, but its text may have been laid out anew.
        rule = replace(context.rule, root=replace(context.rule.root, children=done.rule.root.children))
        return replace(done, rule=rule, message=f"{done.message} Delete the Items that you don't need.")
