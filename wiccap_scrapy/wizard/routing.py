"""Turns plain functions into /api routes that hold the session's lock."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import Parameter, signature
from json import dumps
from typing import Any

from fastapi import APIRouter, Body, Header, Response

from wiccap_scrapy.wizard.files import Conflict
from wiccap_scrapy.wizard.session import Session
from wiccap_scrapy.wizard.state import state_of

_Handler = Callable[..., dict[str, Any] | None]
Route = Callable[[str], Callable[[_Handler], None]]

TYPING = "/xml/type"

_STALE = "Another tab has changed the rule, the selection or the page, so nothing was done. This tab is now up to date."
_SEEN = Parameter(
    "seen_revision", Parameter.KEYWORD_ONLY, default=Header(None, alias="X-Wiccap-Revision"), annotation=int | None
)


class _Revision:
    """Numbers the states that tabs are told. It moves on with all that an action's meaning depends on."""

    def __init__(self) -> None:
        self.number = 0
        self._basis: object = None

    def of(self, session: Session) -> int:
        now = session.now
        basis = (now.document, now.draft.xml, now.selected, session.browser.page)
        if basis != self._basis:
            self.number, self._basis = self.number + 1, basis
        return self.number


def router(session: Session, *groups: Callable[[Session, Route, Route], None]) -> APIRouter:
    """Each group is given the session, and the decorators for GET and for POST."""
    routes, revision = APIRouter(prefix="/api"), _Revision()

    def route(method: str, path: str) -> Callable[[_Handler], None]:
        """A handler's parameters are the keys of the JSON body. If it returns nothing, the answer is the state."""

        def add(handler: _Handler) -> None:
            @wraps(handler)
            def locked(seen_revision: int | None, **body: Any) -> Response:
                with session.lock:
                    if seen_revision not in (None, revision.number):
                        return json_response({"error": _STALE, "stale": True}, 409)
                    if path == "/state" or (method == "POST" and path != TYPING):
                        session.end_typing()
                    try:
                        return json_response(handler(**body) or {**_told(session), "revision": revision.of(session)})
                    except Conflict as error:
                        return json_response({"error": str(error), "conflict": True}, 409)

            keys = [
                each.replace(default=Body(... if each.default is each.empty else each.default, embed=True))
                for each in signature(handler).parameters.values()
            ]
            vars(locked)["__signature__"] = signature(handler).replace(parameters=[*keys, _SEEN])
            routes.add_api_route(path, locked, methods=[method], response_model=None)

        return add

    get, post = partial(route, "GET"), partial(route, "POST")
    for add_routes in groups:
        add_routes(session, get, post)

    @routes.get("/progress")
    async def progress() -> Response:
        return json_response({"text": session.progress})

    return routes


def _told(session: Session) -> dict[str, Any]:
    state = state_of(session)
    session.message, session.offers_rename = None, False
    return state


def json_response(content: dict[str, Any], status: int = 200) -> Response:
    return Response(dumps(content, default=str), status, media_type="application/json")
