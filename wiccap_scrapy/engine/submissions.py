"""Finds a rule's Form on a page, and fills it in once for each combination of its Inputs."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from math import prod
from urllib.parse import unquote

from turbohtml import Element

from wiccap_scrapy.engine.templates import fill
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.forms import HtmlForm, Submission, form_owning, is_submit_button
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import Scope, SiblingRange, WholePage, Within
from wiccap_scrapy.problems import Code, Problem
from wiccap_scrapy.rule.errors import suggest
from wiccap_scrapy.rule.model import Form

MAX_SUBMISSIONS = 10_000

_POSTBACK = re.compile(
    r"""(?:__doPostBack|WebForm_PostBackOptions)\(\s*\\?(['"])(.*?)\\?\1\s*,\s*\\?(['"])(.*?)\\?\3"""
)

Inputs = dict[str, list[str]]


class FormPlan:
    def __init__(self, form: Form) -> None:
        self.rule = form
        self.names = [entry.name for entry in form.inputs]
        self._css = Css(form.css or "form")
        self._click = Css(form.click) if form.click else None

    def find(self, scope: Scope) -> tuple[HtmlForm, Element | None] | None:
        """Returns the form, and the button if the rule picks one."""
        tree = scope.tree()
        forms = self._forms_in(tree)
        if self._click is None:
            fits = forms and (self.rule.css or not self.names or any(map(forms[0].named, self.names)))
            return (forms[0], None) if fits else None
        buttons = self._click.select(tree) or self._click.select(WholePage(tree.page))
        return next(((form, button) for form in forms for button in buttons if button in form.controls), None)

    def _forms_in(self, tree: Within | SiblingRange) -> list[HtmlForm]:
        """Returns the matching forms in or round the scope. Those that lack fewest of the Inputs come first."""
        matches = self._css.select(tree)
        if not matches and isinstance(tree, Within) and isinstance(tree.node, Element):
            around = tree.node.closest("form")
            matches = [around] if around and around in self._css.select(WholePage(tree.page)) else []
        elements = (match.closest("form") or match.select_one("form") for match in matches)
        forms = [HtmlForm(tree.page, element) for element in elements if element]
        return sorted(forms, key=lambda form: len([name for name in self.names if not form.named(name)]))

    def submissions(
        self, scope: Scope, values: Mapping[str, str], warn: Callable[[Problem], None]
    ) -> Iterator[tuple[Submission, Inputs]]:
        found = self.find(scope)
        if found is None:
            return
        form, clicked = found
        options = []
        for entry in self.rule.inputs:
            given = [fill(value, values) for value in entry.values]
            options.append([[value] for value in given or form.choices(entry.name)] if entry.each else [given])
            if not form.named(entry.name) and not entry.name.startswith("__"):
                names = filter(None, (control.attr("name") for control in form.controls))
                message = f"The form has no field {entry.name}; it was sent as well. {suggest(entry.name, names)}"
                warn(Problem(Code.UNKNOWN_FORM_FIELD, message))
        if (count := prod(map(len, options))) > MAX_SUBMISSIONS:
            raise PageError(f"The form would be sent {count:,} times; the limit is {MAX_SUBMISSIONS:,}.")
        for combination in product(*options):
            inputs = dict(zip(self.names, combination, strict=True))
            yield form.submit(inputs, clicked or form.default_button(inputs)), inputs


def submission_on_click(page: Page, element: Element, address: str | None) -> Submission | None:
    """Returns what a click sends, if the element is an ASP.NET postback link or a submit button."""
    postback = _POSTBACK.search(f"{unquote(address or '')} {element.attr('onclick') or ''}")
    is_button = address is None and is_submit_button(element)
    form = form_owning(page, element) if postback or is_button else None
    if form is None or element.matches(":disabled"):
        return None
    if postback:
        return form.submit({"__EVENTTARGET": [postback[2]], "__EVENTARGUMENT": [postback[4]]}, None)
    return form.submit({}, element)
