"""Turns a Link, in a scope, into the fetches that it stands for."""

from collections.abc import Callable, Mapping, Sequence

from turbohtml import Element

from wiccap_scrapy.engine.submissions import FormPlan, Inputs, submission_on_click
from wiccap_scrapy.engine.templates import body_escape, fill, fill_url
from wiccap_scrapy.engine.work import Fetch, Rendering, SessionPlace
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.page.charsets import request_encoding
from wiccap_scrapy.page.forms import Submission
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import Data, Scope, Within
from wiccap_scrapy.page.urls import is_hash_route
from wiccap_scrapy.problems import Problem
from wiccap_scrapy.rule.model import Link

Warn = Callable[[Problem], None]


class LinkPlan:
    def __init__(self, link: Link, values: Mapping[str, str]) -> None:
        self.link = link
        self.values = values
        self.finder = compile_locators(link.locators, wants_markup=link.url is None) if link.locators else None
        self.form = FormPlan(link.form) if link.form else None
        actions = tuple((action.kind, action.css, action.max_times) for action in link.actions)
        self.rendering = Rendering(link.wait_for, actions) if link.render else None

    def start(self, url: str, **extra: str) -> Fetch:
        session = SessionPlace(("",), "", None, opens=True) if self.link.own_session else None
        return self._fetch(None, url, {**self.values, **extra})._replace(session=session)

    def fetches(self, scope: Scope, every: bool, warn: Warn, **extra: str) -> Sequence[Fetch | PageError]:
        """Returns a fetch for each link found, and an error in place of each one whose address is bad."""
        values = {**self.values, **extra} if extra else self.values
        if self.form:
            submissions = self.form.submissions(scope, values, warn)
            return [self._submitted(scope.page, submission, values, inputs) for submission, inputs in submissions]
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
        element = target.node if isinstance(target, Within) else None
        if isinstance(element, Element) and (submission := submission_on_click(page, element, address)):
            return self._submitted(page, submission, values, {})
        return None if address is None else self._fetch(page, page.absolute(address), values)

    def _submitted(self, page: Page, submission: Submission, values: Mapping[str, str], inputs: Inputs) -> Fetch:
        fetch = self._fetch(page, submission.url, values)
        sent = tuple((name, tuple(given)) for name, given in {**page.inputs, **inputs}.items())
        fetch = fetch._replace(encoding=submission.encoding, inputs=sent)
        if submission.body is None:
            return fetch
        headers = (("Content-Type", submission.content_type or ""), *fetch.headers)
        return fetch._replace(body=submission.body.decode("latin-1"), headers=headers)

    def _fetch(self, page: Page | None, url: str, values: Mapping[str, str]) -> Fetch:
        headers = fill_headers(self.link.headers, values)
        body = self.link.body
        if body is not None:
            declared = next((value for name, value in headers if name.lower() == "content-type"), None)
            content_type = declared or "application/json"
            if not declared:
                headers += (("Content-Type", content_type),)
            body = fill(body, values, body_escape(content_type)).encode("utf-8", "replace").decode("latin-1")
        if page is None:
            return Fetch(url, body, headers, self.rendering)
        inputs = tuple((name, tuple(sent)) for name, sent in page.inputs.items())
        rendering = self.rendering
        if not rendering and page.is_rendered and is_hash_route(page.url, url):
            rendering = Rendering()  # Only a script can follow it.
        if not rendering:
            url = url.partition("#")[0]
        return Fetch(url, body, headers, rendering, request_encoding(page.encoding), page.url, inputs)


def fill_headers(headers: Sequence[tuple[str, str]], values: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    return tuple((name, fill(text, values, _one_line)) for name, text in headers)


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
