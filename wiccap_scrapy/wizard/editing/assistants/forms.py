"""Fill in a form or a login."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from turbohtml import Element

from wiccap_scrapy.engine.templates import literal
from wiccap_scrapy.page.forms import HtmlForm, form_owning, is_submit_button
from wiccap_scrapy.page.labels import strip_colons
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import Form, Input, Link, Login, Node
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.assistants.context import Done, ToolContext, text_index_of
from wiccap_scrapy.wizard.editing.assistants.links import add_link, holder_for_link
from wiccap_scrapy.wizard.editing.assistants.selecting import selector_for_one
from wiccap_scrapy.wizard.editing.elements import element_of

_NOT_FILLED = ("hidden", "submit", "image", "reset", "button", "file")


def form_fields(page: Page, element: int) -> dict[str, Any]:
    fields = _fields(_form_at(page, element_of(page, element)))
    return {"login": any(field["type"] == "password" for field in fields), "fields": fields}


def fill_form(context: ToolContext, element: int, values: Mapping[str, str], login_url: str | None) -> Done:
    """Add a Section behind the form or, given this page's address as `login_url`, make the form the rule's Login."""
    clicked = element_of(context.page, element)
    html = _form_at(context.page, clicked)
    fields = _fields(html)
    defaults = {field["name"]: field["value"] for field in fields}
    # What the user types may name a Param or a secret. What the site offers is only text.
    offered = {option["value"]: literal(option["value"]) for field in fields for option in field["options"]}
    # What is left as it was is read from the page on each run.
    inputs = tuple(
        Input(name, (offered.get(value, value),)) for name, value in values.items() if value != defaults.get(name)
    )
    if login_url:
        css = selector_for_one(text_index_of(WholePage(context.page)), html.element, ())
        signing_in = Login(Form(css, inputs=inputs), login_url, logged_out=f"{css} input[type=password]")
        return Done(replace(context.rule, login=signing_in), context.selected, "The rule now logs in before it starts.")
    holder = holder_for_link(context, html.element)
    button = clicked.closest("button, input")
    is_chosen = button and is_submit_button(button) and button != html.default_button({})
    click = holder.path_to(button).css if button and is_chosen else None
    form = Form(holder.path_to(html.element).css, click, inputs)
    return add_link(context, holder, Node("Section", "results", (Link(form=form),)))


def _form_at(page: Page, element: Element) -> HtmlForm:
    inside = element.select("form")
    form = HtmlForm(page, inside[0]) if len(inside) == 1 else form_owning(page, element)
    if form is None:
        raise EditError("That is not in a form. Click one of the form's fields.")
    return form


def _fields(form: HtmlForm) -> list[dict[str, Any]]:
    fields: dict[str, dict[str, Any]] = {}
    for control in form.controls:
        name, kind = control.attr("name"), (control.attr("type") or "text").lower()
        kind = kind if control.tag == "input" else control.tag
        if not name or kind in _NOT_FILLED or name in fields:
            continue
        group = form.named(name)
        options = [{"value": value, "text": text} for value, text in form.offered(group)]
        value = next(iter(form.initial_values(name)), "")
        if kind == "checkbox" and len(options) == 1:
            value, options = str("checked" in control.attrs), []
        elif kind == "checkbox":
            kind = "radio"
        shown = kind if kind in ("password", "select", "checkbox", "radio", "textarea") else "text"
        label = name if options and kind != "select" else _label(form.page, control) or name
        fields[name] = {"name": name, "label": label, "type": shown, "value": value, "options": options}
    return list(fields.values())


def _label(page: Page, control: Element) -> str | None:
    labels = (label for label in page.root.select("label[for]") if label.attr("for") == control.attr("id"))
    label = next(labels, None) or control.closest("label")
    own = [node for node in label.children if not isinstance(node, Element) or node.tag != "select"] if label else []
    return strip_colons(text_of(own)) or control.attr("aria-label") or control.attr("placeholder")
