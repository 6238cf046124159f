"""Turns a form that was filled in into a rule's Form."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from turbohtml import Element

from wiccap_scrapy.engine.templates import literal, names_in
from wiccap_scrapy.page.forms import HtmlForm
from wiccap_scrapy.rule.model import Form, Input, Link, Node, Rule
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.assistants.context import Done, ToolContext
from wiccap_scrapy.wizard.editing.assistants.links import add_link, holder_for_link
from wiccap_scrapy.wizard.editing.elements import element_of
from wiccap_scrapy.wizard.editing.form_fields import button_for, buttons_of, fields_of, form_at

Values: TypeAlias = Mapping[str, str | Sequence[str]]


class Filled(NamedTuple):
    """A form of the page, with what the user entered and pressed."""

    html: HtmlForm
    inputs: tuple[Input, ...]
    button: Element | None

    def as_form(self, selector_for: Callable[[Element], str | None]) -> Form:
        is_chosen = self.button != self.html.default_button({})
        click = selector_for(self.button) if self.button and is_chosen else None
        return Form(selector_for(self.html.element), click, self.inputs)


def filled(context: ToolContext, element: int, values: Values, button: int | None, is_login: bool) -> Filled:
    """`button` is a position among the form's buttons. A field that is left as it was gets no Input."""
    clicked = element_of(context.page, element)
    html = form_at(context.page, clicked)
    fields, buttons = {field["name"]: field for field in fields_of(html)}, buttons_of(html)
    if button is not None and not 0 <= button < len(buttons):
        raise EditError("The form has no such button. Click the form again.")
    inputs = tuple(
        Input(name, _templates(context.rule, fields.get(name), [value] if isinstance(value, str) else value))
        for name, value in values.items()
        if name not in fields or value != fields[name]["value"]
    )
    return Filled(html, inputs, button_for(html, clicked, is_login) if button is None else buttons[button])


def fill_form(context: ToolContext, element: int, values: Values, button: int | None = None) -> Done:
    """Adds a Section behind the form."""
    entered = filled(context, element, values, button, is_login=False)
    holder = holder_for_link(context, entered.html.element)
    form = entered.as_form(lambda part: holder.path_to(part).css)
    return add_link(context, holder, Node("Section", "results", (Link(form=form),)))


def _templates(rule: Rule, field: Mapping[str, Any] | None, texts: Sequence[str]) -> tuple[str, ...]:
    """Braces stay text, unless the user typed them round one of the rule's Params or as {env:NAME}."""
    sites_own = [str(field["value"]), *(option["value"] for option in field["options"])] if field else []
    typed = {name for text in texts for name in names_in(text)}.difference(*map(names_in, sites_own))
    params = {param.name for param in rule.params}
    live = [name for name in typed if name in params or name.startswith("env:")]
    return tuple(_literal_but(text, live) for text in texts) or ("",)


def _literal_but(text: str, names: Collection[str]) -> str:
    text = literal(text)
    for name in names:
        text = text.replace(f"{{{{{name}}}}}", f"{{{name}}}")
    return text
