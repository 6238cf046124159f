"""The routes that edit the rule, browse, and read and write files."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from inspect import signature
from json import dumps
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Body, Response

from wiccap_scrapy.editing import assistants, structure
from wiccap_scrapy.editing.draft import Draft
from wiccap_scrapy.editing.tree import EditError, node_at, place_of
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.lookup import bundled_rules
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.wizard import filling, source_view
from wiccap_scrapy.wizard.files import Conflict, Version, opened
from wiccap_scrapy.wizard.repairing import Proposal
from wiccap_scrapy.wizard.session import EMPTY_RULE, Session
from wiccap_scrapy.wizard.state import state_of

_Handler = Callable[..., dict[str, Any] | None]
_Route = Callable[[str], Callable[[_Handler], None]]


def router(session: Session) -> APIRouter:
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
    for add_routes in (_browsing, _editing, _assisting, _repairing, _source, _files):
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


def _browsing(session: Session, get: _Route, post: _Route) -> None:
    @get("/state")
    def state() -> None:
        pass

    @post("/go")
    def go(address: str) -> None:
        session.go(address)

    @post("/click")
    def click(element: int) -> None:
        session.browser.click(element)

    @post("/history")
    def history(step: Literal[-1, 1]) -> None:
        session.browser.step(forward=step > 0)

    @post("/reload")
    def reload() -> None:
        if session.browser.fetch:
            session.browser.reload()
        else:
            session.show(session.now.selected)

    @post("/select")
    def select(node: str, show: bool = False) -> None:
        session.select(place_of(node), show)


def _editing(session: Session, _get: _Route, post: _Route) -> None:
    @post("/node/add")
    def add(parent: str, kind: Literal["Section", "Region", "Record", "Item"], name: str = "") -> None:
        session.edit(*structure.add(session.editable(), place_of(parent), kind, name))
        session.offers_rename = not name.strip()

    @post("/node/rename")
    def rename(node: str, name: str) -> None:
        session.edit(structure.rename(session.editable(), place_of(node), name))

    @post("/node/delete")
    def delete(node: str) -> None:
        session.edit(*structure.delete(session.editable(), place_of(node)))

    @post("/node/move")
    def move(node: str, parent: str, position: int | None = None) -> None:
        session.edit(*structure.move(session.editable(), place_of(node), place_of(parent), position))

    @post("/node/copy")
    def copy(node: str) -> None:
        session.clipboard = node_at(session.editable(), place_of(node))
        session.say(f"Copied {session.clipboard.name}.")

    @post("/node/paste")
    def paste(parent: str) -> None:
        if session.clipboard is None:
            raise EditError("Nothing has been copied. Copy a node first.")
        session.edit(*structure.paste(session.editable(), place_of(parent), session.clipboard))

    @post("/node/set")
    def set_property(node: str, property: str, value: str | bool) -> None:
        session.set_property(place_of(node), property, value)

    @post("/undo")
    def undo() -> None:
        session.step(forward=False)

    @post("/redo")
    def redo() -> None:
        session.step(forward=True)


def _assisting(session: Session, _get: _Route, post: _Route) -> None:
    @post("/pick")
    def pick(
        tool: str, element: int | None = None, text: str | None = None, span: tuple[int, int] | None = None
    ) -> None:
        if tool not in assistants.PICKS:
            raise EditError(f"There is no tool {tool}. Use one of: {', '.join(assistants.PICKS)}.")
        if span:
            picked = source_view.pick_at(session.browser.shown(), span)
        elif element is not None:
            picked = assistants.Pick(element, text or None)
        else:
            raise EditError("Give the element that was clicked, or a span of the source.")
        session.assist(lambda desk: assistants.PICKS[tool](desk, picked))

    @post("/copy-structure")
    def copy_structure(targets: list[str] | None = None) -> None:
        places = None if targets is None else [place_of(target) for target in targets]
        session.assist(lambda desk: assistants.copy_structure(desk, places))

    @post("/form/fields")
    def form_fields(element: int) -> dict[str, Any]:
        return assistants.form_fields(session.browser.shown(), element)

    @post("/form/fill")
    def fill_form(element: int, values: dict[str, str], login: bool = False) -> None:
        filling.fill(session, element, values, login)

    @post("/render")
    def render(on: bool) -> None:
        session.assist(lambda desk: assistants.render(desk, on))

    @post("/suggest")
    def suggest(scope: Literal["page", "site"]) -> None:
        def on_progress(text: str) -> None:
            session.progress = text

        session.assist(
            assistants.suggest_page if scope == "page" else lambda desk: assistants.suggest_site(desk, on_progress)
        )


def _repairing(session: Session, _get: _Route, post: _Route) -> None:
    latest: Proposal | None = None

    def proposal(id: str) -> Proposal:
        if latest is None or latest.id != id:
            raise EditError("That repair is no longer held. Press Repair again.")
        return latest

    @post("/repair")
    def propose() -> dict[str, Any]:
        nonlocal latest
        latest = Proposal(session)
        return latest.describe()

    @post("/repair/diff")
    def diff(id: str, accepted: list[int]) -> dict[str, Any]:
        return {"diff": proposal(id).diff(accepted)}

    @post("/repair/apply")
    def apply(id: str, accepted: list[int]) -> None:
        proposal(id).apply(session, accepted)


def _source(session: Session, get: _Route, post: _Route) -> None:
    @get("/source")
    def source() -> dict[str, Any]:
        page = session.browser.shown()
        return {"page": session.store.id_of(page), "source": page.source}

    @post("/source/span")
    def span(element: int) -> dict[str, Any]:
        return source_view.span_of(session.browser.shown(), element)

    @post("/source/element")
    def element(start: int, end: int) -> dict[str, Any]:
        return source_view.pick_at(session.browser.shown(), (start, end))._asdict()

    @post("/source/search")
    def search(pattern: str) -> dict[str, Any]:
        return source_view.search(session.browser.shown(), pattern)


def _files(session: Session, get: _Route, post: _Route) -> None:
    files = session.files

    def bundled() -> dict[str, Path]:
        return {path.stem: path for path in sorted(bundled_rules().glob("*.xml"))}

    def start_afresh(rule: Rule) -> None:
        blank = files.blank(EMPTY_RULE)
        session.switch_to(Version(blank.document, Draft.of_rule(rule, files.untitled)))

    @get("/files")
    def listing() -> dict[str, Any]:
        return {"folder": str(files.folder), "rules": files.rules(), "bundled": list(bundled())}

    @post("/new")
    def new() -> None:
        session.switch_to(files.blank(EMPTY_RULE))

    @post("/open")
    def open_rule(path: str) -> None:
        session.switch_to(opened(files.rule_path(path)))

    @post("/skeleton")
    def skeleton(path: str) -> None:
        """Keeps the site that a rule with no nodes has been pointed at."""
        root = structure.skeleton(opened(bundled().get(path) or files.rule_path(path)).draft.rule.root)
        if session.rule.root.children:
            start_afresh(Rule(root))
        else:
            session.edit(replace(session.rule, root=replace(session.rule.root, children=root.children)), ())

    @post("/save")
    def save(path: str | None = None, overwrite: bool = False) -> None:
        session.save(path, overwrite)

    @get("/xml")
    def xml() -> dict[str, Any]:
        return {"xml": session.now.draft.xml}

    @post("/xml")
    def set_xml(xml: str) -> None:
        draft = Draft.of_xml(xml, session.rule.path)
        if draft.rule.problems:
            raise RuleError((session.rule.path or files.untitled).name, draft.rule.problems)
        session.take(draft)
        session.show(session.now.selected)

    @get("/file-status")
    def file_status() -> dict[str, Any]:
        return {"changed_on_disk": session.now.document.has_changed_on_disk()}
