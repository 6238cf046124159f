"""The routes that fill in forms, log in, and take the passwords of a rule that was opened."""

from typing import Any

from wiccap_scrapy.wizard.asking import enter_secrets
from wiccap_scrapy.wizard.filling import Filling
from wiccap_scrapy.wizard.routing import Route
from wiccap_scrapy.wizard.session import Session


def form_routes(session: Session, get: Route, post: Route) -> None:
    filling = Filling(session)

    @post("/form/fields")
    def fields(element: int) -> dict[str, Any]:
        return filling.fields(element)

    @post("/form/fill")
    def fill(
        element: int,
        values: dict[str, str | list[str]],
        login: bool = False,
        button: int | None = None,
        trusted: bool = False,
    ) -> None:
        if login:
            filling.log_in(element, values, button, trusted)
        else:
            filling.fill(element, values, button)

    @get("/login")
    def login_so_far() -> dict[str, Any]:
        return {"next_form": filling.next_form(), "unproven": filling.is_unproven}

    @post("/secrets")
    def secrets(values: dict[str, str]) -> None:
        enter_secrets(session, values)
