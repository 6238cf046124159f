"""Keeps a Scrapy process running that suits the rule's Login, its secrets and its need for a browser."""

import os
from collections import ChainMap
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from threading import RLock

from wiccap_scrapy.crawl.live.fetch_process import FetchProcess, Setup
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.templates import TOKEN
from wiccap_scrapy.rule.model import ByPath, Link, Node, Rule
from wiccap_scrapy.rule.tree import EditError, with_child
from wiccap_scrapy.rule.writer import write_rule
from wiccap_scrapy.wizard.masking import masked
from wiccap_scrapy.wizard.typed_secrets import TypedSecrets

_PLAIN = Rule(Node("Wiccap", "Pages"))
_RENDERED = Node("Section", "Rendered", (Link(locators=(ByPath(css="a"),), render=True),))


class Connection:
    def __init__(self, settings: Mapping[str, str]) -> None:
        self.settings = settings
        self.secrets = TypedSecrets()
        self._lock = RLock()
        self.plan: Plan | None = None  # Only one that logs in, or has secrets or headers.
        self._stand_ins: dict[str, str] = {}  # Of earlier rules too, whose pages are still in the history.
        self._identity: object = None
        self._process: FetchProcess | None = None
        self._lent: FetchProcess | None = None
        self._has_browser = self._is_closed = False

    def follow(self, plan: Plan | None) -> bool:
        """Takes up a changed plan or, with None, changed secrets. Returns whether the site now sees another user."""
        with self._lock:
            plan = plan or self.plan
            self.plan = plan if plan and (plan.login or plan.secrets or plan.headers) else None
            self._stand_ins = self._stand_ins | dict(plan.secrets if plan else {})
            identity, self._identity = self._identity, self.plan and self._identity_of(self.plan)
            if identity != self._identity:
                self._stop()
            return identity != self._identity

    def twin(self) -> "Connection":
        """Returns a connection with these settings and secrets but cookies of its own, which the caller closes."""
        twin = Connection({**self.settings, "HTTPCACHE_ENABLED": "False"})
        twin.secrets = deepcopy(self.secrets)
        return twin

    def settings_for(self, plan: Plan | None) -> Mapping[str, str]:
        """Returns the settings, which let a typed password go on to the host whose form asked for it."""
        if not (plan and (hosts := self.secrets.further_hosts(plan))):
            return self.settings
        given = self.settings.get("WDM_SECRET_HOSTS")
        return {**self.settings, "WDM_SECRET_HOSTS": ",".join(filter(None, [given, *hosts]))}

    def masked(self, text: str) -> str:
        return masked(text, self._stand_ins, ChainMap(self.secrets.latest, os.environ)) if self._stand_ins else text

    def process(self, needs_browser: bool = False) -> FetchProcess:
        with self._lock:
            if self._is_closed:
                raise EditError("The wizard is closing.")
            if self._process and (self._process.has_ended or (needs_browser and not self._has_browser)):
                self._stop()
            if self._process is None:
                setup = self._setup(needs_browser)
                self._process, self._has_browser = FetchProcess(setup), setup.has_browser
            return self._process

    def own_process(self) -> FetchProcess:
        """Starts a further process with a browser and no HTTP cache, which the caller closes."""
        with self._lock:
            setup = self._setup(needs_browser=True)
            self._lent = FetchProcess(setup._replace(settings={**setup.settings, "HTTPCACHE_ENABLED": "False"}))
            return self._lent

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._lent:  # Its caller must not keep the wizard from stopping.
                self._lent.close()
            self._stop()

    def _stop(self) -> None:
        if self._process:
            self._process.close()
        self._process = None

    def _setup(self, needs_browser: bool) -> Setup:
        rule = replace(self.plan.rule, path=None) if self.plan else _PLAIN
        if needs_browser:
            rule = with_child(rule, (), _RENDERED)[0]
        may_render = any(link.render for link in _links(rule)) or bool(rule.login and rule.login.render)
        stand_ins = self.plan.secrets if self.plan else {}
        values = self.secrets.for_plan(self.plan) if self.plan else {}
        return Setup(write_rule(rule), stand_ins, values, self.settings_for(self.plan), may_render)

    def _identity_of(self, plan: Plan) -> object:
        sent = {repr(link) for link in _links(plan.rule) if "{env:" in repr(link)}
        values = self.secrets.for_plan(plan), self.secrets.further_hosts(plan)
        params = {param.name: param.default for param in plan.rule.params}
        hosts = (plan.own_hosts, plan.further_hosts) if plan.headers or TOKEN in plan.secrets else None
        return plan.rule.login, plan.login_url, host_of(plan.start.url), sent, values, params, plan.headers, hosts


def _links(rule: Rule) -> list[Link]:
    steps = (step for node in rule.root.walk() for step in (*node.steps, node.next and node.next.link))
    return [step for step in steps if isinstance(step, Link)]
