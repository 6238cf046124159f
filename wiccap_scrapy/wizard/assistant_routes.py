"""The routes of Copy Structure, and those that show a row of the preview on its page."""

from typing import Any

from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.rule.tree import EditError, id_of, place_of
from wiccap_scrapy.wizard.editing import assistants
from wiccap_scrapy.wizard.editing.elements import element_numbers
from wiccap_scrapy.wizard.editing.preview import table_for
from wiccap_scrapy.wizard.editing.row_notes import scope_of_row
from wiccap_scrapy.wizard.editing.trial import Trial
from wiccap_scrapy.wizard.routing import Route
from wiccap_scrapy.wizard.session import Session


def copy_routes(session: Session, _get: Route, post: Route) -> None:
    @post("/copy-structure/choices")
    def choices() -> dict[str, Any]:
        rule = session.editable()
        sources = assistants.copy_sources(rule, session.now.selected)
        targets = (list(map(id_of, assistants.copy_targets(rule, source))) for source in sources)
        return {"sources": [{"id": id_of(each), "targets": ids} for each, ids in zip(sources, targets, strict=True)]}

    @post("/copy-structure")
    def copy_structure(targets: list[str] | None = None, source: str | None = None) -> None:
        places = None if targets is None else [place_of(target) for target in targets]
        origin = None if source is None else place_of(source)
        session.assist(lambda context: assistants.copy_structure(context, places, origin))


def row_routes(session: Session, _get: Route, post: Route) -> None:
    def find(address: str, node: str | None) -> tuple[Trial, Scope]:
        if trial := session.trial():
            column = None if node is None else trial.nodes.get(place_of(node))
            if scope := scope_of_row(trial, table_for(trial, session.now.selected), address, column):
                return trial, scope
        raise EditError("That row is no longer in the preview. Click another.")

    @post("/row/show")
    def show(address: str, node: str | None = None) -> None:
        trial, scope = find(address, node)
        session.browser.show(trial.page_of(scope))

    @post("/row/element")
    def element(address: str, node: str | None = None) -> dict[str, Any]:
        """The number of the element that holds the row's value of that node or, if it has none, the row."""
        trial, scope = find(address, node)
        column = None if node is None else trial.nodes.get(place_of(node))
        results = next((found for each, found in trial.searches_of(column) if each is scope), ()) if column else ()
        matches = trial.elements_found(column, scope, results) if column and results else []
        elements = matches[0] if matches else trial.elements_of(scope)
        page = trial.page_of(scope)
        return {"element": element_numbers(page).get(elements[0]) if elements and page.kind == "html" else None}
