"""Fills in a form, and keeps its passwords out of the rule."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from wiccap_scrapy.engine.templates import literal
from wiccap_scrapy.rule.writer import write_rule
from wiccap_scrapy.wizard.editing.assistants import fill_form, form_fields
from wiccap_scrapy.wizard.session import Session
from wiccap_scrapy.wizard.typed_secrets import password_variable

_PLACEHOLDER = re.compile(r"\{env:[\w-]+\}")


def fill(session: Session, element: int, values: Mapping[str, str], login: bool) -> None:
    fields = form_fields(session.browser.shown(), element)["fields"]
    typed = {field["name"]: values.get(field["name"], "") for field in fields if field["type"] == "password"}
    passwords = [name for name, value in typed.items() if value and not _PLACEHOLDER.fullmatch(value)]
    page_url = session.browser.shown().url
    kept = write_rule(replace(session.editable(), login=None) if login else session.editable())
    names = (password_variable(page_url) + (f"_{n}" if n > 1 else "") for n in count(1))
    variables = dict(zip(passwords, (name for name in names if f"{{env:{name}}}" not in kept), strict=False))
    for name, variable in variables.items():
        session.store.set_secret(variable, values[name], page_url)
    masked = {**values, **{name: f"{{env:{variable}}}" for name, variable in variables.items()}}
    url = session.store.connection.masked(literal(page_url))
    session.assist(lambda context: fill_form(context, element, masked, url if login else None))
    if login:
        session.browser.pages.changes += 1  # The store has dropped the pages from before.
        session.show(session.now.selected)
    if variables:
        session.say(f"The password is not saved. To run the rule, set {' and '.join(variables.values())} to it.")
