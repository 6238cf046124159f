"""The routes that browse, edit the rule, run the tools and repair."""

from typing import Any, Literal

from wiccap_scrapy.rule.tree import EditError, node_at, place_of
from wiccap_scrapy.wizard import source_view
from wiccap_scrapy.wizard.editing import assistants, structure
from wiccap_scrapy.wizard.editing.references import dropped_references
from wiccap_scrapy.wizard.repairing import Proposal
from wiccap_scrapy.wizard.routing import Route
from wiccap_scrapy.wizard.session import Session


def browsing(session: Session, get: Route, post: Route) -> None:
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


def editing(session: Session, _get: Route, post: Route) -> None:
    @post("/node/add")
    def add(parent: str, kind: Literal["Section", "Region", "Record", "Item"], name: str = "") -> None:
        session.edit(*structure.add(session.editable(), place_of(parent), kind, name))
        session.offers_rename = not name.strip()

    @post("/node/rename")
    def rename(node: str, name: str) -> None:
        session.edit(structure.rename(session.editable(), place_of(node), name))

    @post("/node/delete")
    def delete(node: str) -> None:
        before = session.editable()
        after, nearest = structure.delete(before, place_of(node))
        session.edit(after, nearest)
        for sentence in dropped_references(before, after):
            session.say(sentence)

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

    @post("/node/dismiss")
    def dismiss(node: str) -> None:
        session.dismiss_note(place_of(node))

    @post("/undo")
    def undo() -> None:
        session.step(forward=False)

    @post("/redo")
    def redo() -> None:
        session.step(forward=True)


def assisting(session: Session, _get: Route, post: Route) -> None:
    @post("/pick")
    def pick(
        tool: str,
        element: int | None = None,
        text: str | None = None,
        span: tuple[int, int] | None = None,
        earlier: int = 0,
    ) -> None:
        if tool not in assistants.PICKS:
            raise EditError(f"There is no tool {tool}. Use one of: {', '.join(assistants.PICKS)}.")
        if span:
            picked = source_view.pick_at(session.browser.shown(), span)
        elif element is not None:
            picked = assistants.Pick(element, text or None, max(earlier, 0))
        else:
            raise EditError("Give the element that was clicked, or a span of the source.")
        session.assist(lambda context: assistants.PICKS[tool](context, picked))

    @post("/suggest")
    def suggest(scope: Literal["page", "site"]) -> None:
        def on_progress(text: str) -> None:
            session.progress = text

        session.assist(
            assistants.suggest_page
            if scope == "page"
            else lambda context: assistants.suggest_site(context, on_progress)
        )


def repairing(session: Session, _get: Route, post: Route) -> None:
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
