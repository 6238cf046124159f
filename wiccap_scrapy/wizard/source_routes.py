"""The routes of the source viewer."""

from typing import Any

from wiccap_scrapy.wizard import source_view
from wiccap_scrapy.wizard.editing import assistants
from wiccap_scrapy.wizard.routing import Route
from wiccap_scrapy.wizard.session import Session


def source_routes(session: Session, get: Route, post: Route) -> None:
    @get("/source")
    def source() -> dict[str, Any]:
        page = session.browser.shown()
        return {"page": session.store.id_of(page), "source": page.source}

    @post("/source/span")
    def span(element: int, text: str | None = None) -> dict[str, Any]:
        return source_view.span_of(session.browser.shown(), element, text)

    @post("/source/element")
    def element(start: int, end: int) -> dict[str, Any]:
        pick = source_view.pick_at(session.browser.shown(), (start, end))
        return {"element": pick.element, "text": pick.text}

    @post("/source/search")
    def search(pattern: str, marked: tuple[int, int] | None = None, forward: bool = True) -> dict[str, Any]:
        return source_view.search(session.browser.shown(), pattern, marked, forward)

    @post("/source/patterns")
    def patterns(start: int, end: int, sections: bool = False) -> None:
        marked = source_view.in_characters(session.browser.shown(), (start, end))
        tool = assistants.sections_by_pattern if sections else assistants.induce_patterns
        session.assist(lambda context: tool(context, marked))
