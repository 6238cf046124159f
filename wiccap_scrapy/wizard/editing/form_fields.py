"""A form as its dialog shows it: the fields under their labels and legends, and the buttons."""

from typing import Any

from turbohtml import Element

from wiccap_scrapy.page.controls import initial_values, name_of, type_of
from wiccap_scrapy.page.forms import HtmlForm, form_owning, is_submit_button
from wiccap_scrapy.page.labels import strip_colons
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.elements import element_of

_NOT_FILLED = ("hidden", "submit", "image", "reset", "button", "file")
_OWN_KINDS = ("password", "select", "checkbox", "radio", "textarea")


def form_fields(page: Page, element: int) -> dict[str, Any]:
    clicked = element_of(page, element)
    form = form_at(page, clicked)
    fields, buttons = fields_of(form), buttons_of(form)
    is_login = bool(passwords_of(form))
    button = button_for(form, clicked, is_login)
    return {
        "element": element,
        "login": is_login,
        "fields": fields,
        "buttons": [_caption(each) for each in buttons],
        "button": buttons.index(button) if button in buttons else None,
    }


def form_at(page: Page, element: Element) -> HtmlForm:
    inside = element.select("form")
    form = HtmlForm(page, inside[0]) if len(inside) == 1 else form_owning(page, element)
    if form is None:
        raise EditError("That is not in a <form>. Click one of the form's fields.")
    return form


def forms_on(page: Page) -> list[HtmlForm]:
    return [HtmlForm(page, element) for element in page.root.select("form")] if page.kind == "html" else []


def passwords_of(form: HtmlForm) -> list[Element]:
    return [control for control in form.controls if type_of(control) == "password"]


def buttons_of(form: HtmlForm) -> list[Element]:
    return list(filter(is_submit_button, form.controls))


def button_for(form: HtmlForm, clicked: Element, is_login: bool) -> Element | None:
    """Returns the button that was clicked, or else the first after a login's password, or else that of Enter."""
    if (button := clicked.closest("button, input")) and button in buttons_of(form):
        return button
    passwords = passwords_of(form) if is_login else []
    following = form.controls[form.controls.index(passwords[0]) :] if passwords else []
    # One that shows the password often lacks its type="button".
    sending = (each for each in following if is_submit_button(each) and "aria-pressed" not in each.attrs)
    return next(sending, None) or form.default_button({})


def fields_of(form: HtmlForm) -> list[dict[str, Any]]:
    """Returns a field for each name. One that takes several values has a list as its `value`."""
    groups: dict[str, list[Element]] = {}
    for control in form.controls:
        if name_of(control) and type_of(control) not in _NOT_FILLED:
            groups.setdefault(name_of(control), []).append(control)
    return [_field(form, name, controls) for name, controls in groups.items()]


def _field(form: HtmlForm, name: str, controls: list[Element]) -> dict[str, Any]:
    first = controls[0]
    kind = type_of(first) if type_of(first) in _OWN_KINDS else "text"
    options = [{"value": value, "text": text} for value, text in form.offered(controls)]
    initial = [value for control in controls for value in initial_values(control)]
    value: str | list[str] = next(iter(initial[::-1] if kind == "radio" else initial), "")
    if kind == "checkbox" and len(controls) == 1:
        value, options = str(bool(initial)), []
    elif kind == "checkbox" or (kind == "select" and "multiple" in first.attrs):
        value = initial
    legend = _legend(form.page, first)
    label = legend if options and kind != "select" else _label(form.page, first)
    return {"name": name, "label": label or name, "legend": legend, "type": kind, "value": value, "options": options}


def _label(page: Page, control: Element) -> str | None:
    labels = (label for label in page.root.select("label[for]") if label.attr("for") == control.attr("id"))
    label = next(labels, None) or control.closest("label")
    own = [node for node in label.children if not isinstance(node, Element) or node.tag != "select"] if label else []
    return strip_colons(text_of(own)) or _aria_label(page, control) or control.attr("placeholder")


def _legend(page: Page, control: Element) -> str | None:
    if (group := control.closest("fieldset, [role=group], [role=radiogroup]")) is None:
        return None
    return strip_colons(text_of(group.select(":scope > legend")[:1])) or _aria_label(page, group)


def _aria_label(page: Page, element: Element) -> str | None:
    ids = (element.attr("aria-labelledby") or "").split()
    labels = [each for each in page.root.select("[id]") if each.attr("id") in ids] if ids else []
    return strip_colons(text_of(labels)) or element.attr("aria-label")


def _caption(button: Element) -> str:
    described = (button.attr(name) for name in ("aria-label", "value", "alt", "title"))
    return text_of([button]) or next(filter(None, described), "Submit")
