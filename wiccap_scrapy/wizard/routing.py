"""Turns plain functions into /api routes that hold the session's lock."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import signature
from json import dumps
from typing import Any

from fastapi import APIRouter, Body, Response

from wiccap_scrapy.wizard.files import Conflict
from wiccap_scrapy.wizard.session import Session
from wiccap_scrapy.wizard.state import state_of

_Handler = Callable[..., dict[str, Any] | None]
Route = Callable[[str], Callable[[_Handler], None]]


def router(session: Session, *groups: Callable[[Session, Route, Route], None]) -> APIRouter:
    """Each group is given the session, and the decorators for GET and for POST."""
    routes = APIRouter(prefix="/api")

    def route(method: str, path: str) -> Callable[[_Handler], None]:
        """A handler's parameters are the keys of the JSON body. If it returns nothing, the answer is the state."""

        def add(handler: _Handler) -> None:
            @wraps(handler)
            def locked(**body: Any) -> Response:
                with session.lock:
                    try:
                        return _json(handler(**body) or _told(session))
                    except Conflict as error:
                        return _json({"error": str(error), "conflict": True}, 409)

            keys = [
                each.replace(default=Body(... if each.default is each.empty else each.default, embed=True))
                for each in signature(handler).parameters.values()
            ]
            vars(locked)["__signature__"] = signature(handler).replace(parameters=keys)
            routes.add_api_route(path, locked, methods=[method], response_model=None)

        return add

    get, post = partial(route, "GET"), partial(route, "POST")
    for add_routes in groups:
        add_routes(session, get, post)

    @routes.get("/progress")
    async def progress() -> Response:
        return _json({"text": session.progress})

    return routes


def _told(session: Session) -> dict[str, Any]:
    state = state_of(session)
    session.message, session.offers_rename = None, False
    return state


def _json(content: dict[str, Any], status: int = 200) -> Response:
    return Response(dumps(content, default=str), status, media_type="application/json")
