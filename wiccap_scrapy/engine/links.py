"""Turns a Link, in a scope, into the fetches that it stands for."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product
from math import prod
from urllib.parse import quote_plus, unquote
from xml.sax.saxutils import escape

from turbohtml import Element

from wiccap_scrapy.engine.templates import fill, fill_url
from wiccap_scrapy.engine.work import Fetch, Rendering
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.forms import HtmlForm, Submission, form_owning, is_submit_button
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import Data, Scope, WholePage, Within
from wiccap_scrapy.rule.errors import suggest
from wiccap_scrapy.rule.model import Link

MAX_SUBMISSIONS = 10_000

_POSTBACK = re.compile(
    r"""(?:__doPostBack|WebForm_PostBackOptions)\(\s*\\?(['"])(.*?)\\?\1\s*,\s*\\?(['"])(.*?)\\?\3"""
)

Warn = Callable[[str], None]


class LinkPlan:
    def __init__(self, link: Link, values: Mapping[str, str]) -> None:
        self.link = link
        self.values = values
        self.finder = compile_locators(link.locators, wants_markup=link.url is None) if link.locators else None
        self.form_css = Css(link.form.css or "form") if link.form else None
        self.click_css = Css(link.form.click) if link.form and link.form.click else None
        self.submits_each = bool(link.form and any(entry.each for entry in link.form.inputs))
        actions = tuple((action.kind, action.css, action.max_times) for action in link.actions)
        self.rendering = Rendering(link.wait_for, actions) if link.render else None

    def start(self, url: str) -> Fetch:
        return self._fetch(None, url, self.values)

    def fetches(self, scope: Scope, every: bool, warn: Warn, **extra: str) -> Sequence[Fetch | PageError]:
        """None if the link isn't there. One bad address among many spoils only itself."""
        values = {**self.values, **extra} if extra else self.values
        if self.link.form:
            return self._submissions(scope, values, warn)
        if self.finder is None:
            return [self._fetch(scope.page, scope.page.absolute(fill_url(self.link.url or "", values)), values)]
        found: list[Fetch | PageError] = []
        for target in self.finder.find(scope, every):
            try:
                found += filter(None, [self._dynamic(target, values)])
            except PageError as error:
                found.append(error)
        return found

    def _dynamic(self, target: Scope, values: Mapping[str, str]) -> Fetch | None:
        page = target.page
        if (template := self.link.url) is not None:
            value = target.source() if isinstance(target, Data) else target.text()
            if not value or (isinstance(target, Data) and target.value is False):
                return None
            values = {**values, "value": value}
            return self._fetch(page, page.absolute(fill_url(template, values)), values)
        address = target.address(image=False)
        if isinstance(target, Within) and isinstance(element := target.node, Element):
            script = f"{unquote(address or '')} {element.attr('onclick') or ''}"
            if (postback := _POSTBACK.search(script)) and (form := form_owning(page, element)):
                event = {"__EVENTTARGET": [postback[2]], "__EVENTARGUMENT": [postback[4]]}
                return self._submitted(page, form.submit(event, None), values, {})
            if address is None and is_submit_button(element) and (form := form_owning(page, element)):
                is_live = element in form.controls
                return self._submitted(page, form.submit({}, element), values, {}) if is_live else None
        return None if address is None else self._fetch(page, page.absolute(address), values)

    def _submissions(self, scope: Scope, values: Mapping[str, str], warn: Warn) -> list[Fetch]:
        assert self.link.form
        found = self.find_form(scope)
        if found is None:
            return []
        form, clicked = found
        options: dict[str, list[Sequence[str]]] = {}
        for entry in self.link.form.inputs:
            given = [fill(value, values) for value in entry.values]
            options[entry.name] = [[value] for value in given or form.choices(entry.name)] if entry.each else [given]
            if not form.named(entry.name) and not entry.name.startswith("__"):
                names = filter(None, (control.attr("name") for control in form.controls))
                warn(f"The form has no field {entry.name}; it was sent as well. {suggest(entry.name, names)}")
        if (count := prod(map(len, options.values()))) > MAX_SUBMISSIONS:
            raise PageError(f"The form would be sent {count:,} times; the limit is {MAX_SUBMISSIONS:,}.")
        fetches = []
        for combination in product(*options.values()):
            inputs = dict(zip(options, combination, strict=True))
            submission = form.submit(inputs, clicked or form.default_button(inputs))
            fetches.append(self._submitted(form.page, submission, values, inputs))
        return fetches

    def find_form(self, scope: Scope) -> tuple[HtmlForm, Element | None] | None:
        assert self.link.form and self.form_css
        tree = scope.tree()
        own = tree.node.closest("form") if isinstance(tree, Within) and isinstance(tree.node, Element) else None
        matches = self.form_css.select(tree) or [
            form for form in [own] if form and form.matches(self.form_css.selector)
        ]
        elements = (match.closest("form") or match.select_one("form") for match in matches)
        forms = [HtmlForm(tree.page, element) for element in elements if element]
        names = [entry.name for entry in self.link.form.inputs]
        forms.sort(key=lambda form: sum(not form.named(name) for name in names))
        if self.click_css is None:
            fits = forms and (self.link.form.css or not names or any(map(forms[0].named, names)))
            return (forms[0], None) if fits else None
        buttons = self.click_css.select(tree) or self.click_css.select(WholePage(tree.page))
        return next(((form, button) for form in forms for button in buttons if button in form.controls), None)

    def _submitted(
        self,
        page: Page,
        submission: Submission,
        values: Mapping[str, str],
        inputs: Mapping[str, Sequence[str]],
    ) -> Fetch:
        fetch = self._fetch(page, submission.url, values)
        sent = tuple((name, tuple(given)) for name, given in {**page.inputs, **inputs}.items())
        fetch = fetch._replace(encoding=submission.encoding, inputs=sent)
        if submission.body is None:
            return fetch
        headers = (("Content-Type", submission.content_type or ""), *fetch.headers)
        return fetch._replace(body=submission.body.decode("latin-1"), headers=headers)

    def _fetch(self, page: Page | None, url: str, values: Mapping[str, str]) -> Fetch:
        headers = tuple((name, fill(text, values, _one_line)) for name, text in self.link.headers)
        body = self.link.body
        if body is not None:
            declared = next((value for name, value in headers if name.lower() == "content-type"), None)
            content_type = declared or "application/json"
            headers += () if declared else (("Content-Type", content_type),)
            body = fill(body, values, body_escape(content_type)).encode("utf-8", "replace").decode("latin-1")
        if page is None:
            return Fetch(url, body, headers, self.rendering)
        inputs = tuple((name, tuple(sent)) for name, sent in page.inputs.items())
        encoding = "utf-8" if page.encoding.startswith(("utf", "ascii")) else page.encoding
        return Fetch(
            url.partition("#")[0] if not self.rendering else url,
            body,
            headers,
            self.rendering,
            encoding,
            page.url,
            inputs,
        )


def body_escape(content_type: str) -> Callable[[str], str]:
    if "json" in content_type:
        return lambda text: json.dumps(text)[1:-1]
    if "xml" in content_type:
        return partial(escape, entities={'"': "&quot;", "'": "&apos;"})
    return quote_plus if "urlencoded" in content_type else str


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
