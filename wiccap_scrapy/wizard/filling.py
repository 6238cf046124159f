"""Fills in a form or a login, and keeps its passwords out of the rule."""

import re
from dataclasses import replace
from itertools import count
from typing import Any

from wiccap_scrapy.engine.templates import literal
from wiccap_scrapy.engine.work import Rendering
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.rule.writer import write_rule
from wiccap_scrapy.wizard.editing.assistants.forms import Values, fill_form, filled
from wiccap_scrapy.wizard.editing.elements import element_numbers
from wiccap_scrapy.wizard.editing.form_fields import form_fields, forms_on, passwords_of
from wiccap_scrapy.wizard.editing.login_check import Unproven
from wiccap_scrapy.wizard.logging_in import Attempt, try_login
from wiccap_scrapy.wizard.session import Session
from wiccap_scrapy.wizard.typed_secrets import password_variable

_PLACEHOLDER = re.compile(r"\{env:[\w-]+\}")


class Filling:
    """The Fill form tool. Between the pages of a login, it holds what was entered."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.is_unproven = False  # The last login was not refused, but nothing showed that it worked.
        self._begun: tuple[Attempt, Page] | None = None  # With the page that asks for more.

    def fields(self, element: int) -> dict[str, Any]:
        """Describes the form at an element. A page with no form is rendered, as a script may draw one."""
        browser = self.session.browser
        page, fetch = browser.shown(), browser.fetch
        if fetch and not (forms_on(page) or page.is_rendered or page.site_root) and fetch.body is None:
            drawing = fetch._replace(rendering=Rendering())
            [drawn] = browser.pages.fetch([drawing])
            if isinstance(drawn, Page) and (form := _login_form_on(drawn)):
                browser.show(drawn, drawing)
                return form | {"rendered": True}
        return form_fields(page, element)

    def next_form(self) -> dict[str, Any] | None:
        return _login_form_on(self.session.browser.shown()) if self._attempt() else None

    def fill(self, element: int, values: Values, button: int | None) -> None:
        session = self.session
        values, passwords = self._without_passwords(element, values, write_rule(session.editable()))
        for name, value in passwords.items():
            session.store.set_secret(name, value, session.browser.shown().url)
        session.assist(lambda context: fill_form(context, element, values, button))
        if passwords:
            session.say(f"The password is not saved. To run the rule, set {' and '.join(passwords)} to it.")

    def log_in(self, element: int, values: Values, button: int | None, is_trusted: bool) -> None:
        session, self.is_unproven = self.session, False
        values, passwords = self._without_passwords(
            element, values, write_rule(replace(session.editable(), login=None))
        )
        step = filled(session.tool_context(), element, values, button, is_login=True)
        asked = [control.attr("name") for control in passwords_of(step.html)]
        if asked and not any(asked):
            raise EditError("The password field has no name attribute, which a Login needs to fill it in.")
        if not any(any(entry.values) for entry in step.inputs if entry.name in asked or not asked):
            raise EditError("Type the password." if asked else "Fill in the form first.")
        attempt = (self._attempt() or Attempt(self._way_in())).with_step(step, passwords)
        try:
            page = try_login(session, attempt, is_trusted)
        except Unproven:
            self.is_unproven = True
            raise
        finally:
            session.progress = None
        self._begun = (attempt, page) if page else None
        if page:
            session.browser.show(page)
            session.say("The login goes on with this page. Fill in its form too.")

    def _attempt(self) -> Attempt | None:
        return self._begun[0] if self._begun and self._begun[1] is self.session.browser.page else None

    def _way_in(self) -> str:
        browser = self.session.browser
        page, fetch = browser.shown(), browser.fetch
        if page.site_root:
            raise EditError("A saved page can't log in. Open the live site.")
        url = fetch.url if fetch and fetch.body is None else page.url
        return self.session.store.connection.masked(literal(url))

    def _without_passwords(self, element: int, values: Values, kept_xml: str) -> tuple[Values, dict[str, str]]:
        """Returns the values with {env:NAME} for each password, and the passwords by these names."""
        page = self.session.browser.shown()
        fields = form_fields(page, element)["fields"]
        typed = {field["name"]: values.get(field["name"], "") for field in fields if field["type"] == "password"}
        names = (password_variable(page.url) + (f"_{n}" if n > 1 else "") for n in count(1))
        unused = (name for name in names if f"{{env:{name}}}" not in kept_xml)
        masked, passwords = dict(values), {}
        for field, value in typed.items():
            if not isinstance(value, str):
                raise EditError(f"{field} takes one value.")
            if value and not _PLACEHOLDER.fullmatch(value):
                passwords[name := next(unused)] = value
                masked[field] = f"{{env:{name}}}"
        return masked, passwords


def _login_form_on(page: Page) -> dict[str, Any] | None:
    """Describes the page's form with a password, or else its first."""
    forms = sorted(forms_on(page), key=lambda form: not passwords_of(form))
    return form_fields(page, element_numbers(page)[forms[0].element]) if forms else None
