"""Compiles a rule into a plan, and reports all of its problems at once."""

import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from stat import S_ISDIR
from urllib.parse import urljoin, urlsplit

from wiccap_scrapy.engine.boundary import Boundary, host_of
from wiccap_scrapy.engine.checks import check_node, check_params
from wiccap_scrapy.engine.derived import bind_values
from wiccap_scrapy.engine.expansion import Expansion, select_branches
from wiccap_scrapy.engine.items import ItemProcessor
from wiccap_scrapy.engine.links import LinkPlan, fill_headers
from wiccap_scrapy.engine.plan import LoginPlan, NodePlan, Plan, Stage
from wiccap_scrapy.engine.query import bind_query
from wiccap_scrapy.engine.rewriting import rewrites_of
from wiccap_scrapy.engine.templates import TOKEN, fill_url, names_in, unknown_names
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.locators.base import Finder
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.locators.combined import DepthGuard, Outermost, Siblings
from wiccap_scrapy.page.shown import View
from wiccap_scrapy.rule.errors import RuleError, RuleProblems
from wiccap_scrapy.rule.model import ByLabel, ByPath, FirstOf, Link, Locator, Login, Node, Rule


def compile_rule(
    rule: Rule,
    params: Mapping[str, str] | None = None,
    start_url: str | None = None,
    select: str | None = None,
    where: str | None = None,
    stand_ins: Mapping[str, str] | None = None,
) -> Plan:
    """Returns the plan that runs a rule, or raises RuleError with all of the rule's problems.

    `stand_ins` are the `secrets` of the plan that began a run, for another process that takes it up.
    """
    return _Compiler(rule, params or {}, stand_ins or {}).compile(start_url, select, where)


class _Compiler:
    def __init__(self, rule: Rule, params: Mapping[str, str], stand_ins: Mapping[str, str]) -> None:
        self.rule = rule
        self.stand_ins = stand_ins
        self.problems = RuleProblems(rule.problems)
        self.values = {param.name: params.get(param.name, param.default or "") for param in rule.params}
        self.params = {param.name: params.get(param.name, param.default) for param in rule.params}
        self.param_names = set(self.values)
        self.secrets: dict[str, str] = {}

    def compile(self, start_url: str | None, select: str | None, where: str | None) -> Plan:
        rule = self.rule
        check_params(rule, self.problems)
        login = self._login(rule.login) if rule.login else None
        nodes = Expansion(rule, self.problems).nodes
        for plan in nodes:
            check_node(plan, self.problems)
            self._compile_node(plan)
        bind_values(nodes, self.params, self.problems)
        self._note_placeholders([value for _, value in rule.headers], rule.root.layout.line)
        if select:
            select_branches(nodes[0], select, self.problems)
        query = () if where is None else bind_query(nodes[0], where, self.problems)
        first = nodes[0].stages[0].link or LinkPlan(Link(), {})
        url, login_url = "", None
        with self._reporting(0 if start_url else rule.root.layout.line):
            folder = Path() if start_url else (rule.path or Path("_")).parent
            url = _start_url(start_url or self._url(first.link), folder)
        if rule.login and host_of(url):
            try:
                login_url = urljoin(url, fill_url(rule.login.url or "", self.values))
            except ValueError:
                self.problems.error(rule.login.layout.line, "The Login's Url is not valid. Write it as in /signin.")
        own_hosts, further_hosts = self._own_hosts(nodes, url, login_url), self._further_hosts()
        boundary = Boundary(own_hosts | further_hosts, urljoin(url, ".") if url.startswith("file:") else None)
        if any(not problem.is_warning for problem in self.problems):
            raise RuleError(rule.origin, self.problems)
        warnings = tuple(dict.fromkeys(self.problems))
        compiled = Plan(rule, nodes, first.start(url), boundary, login, login_url, self.secrets, warnings, query)
        headers = fill_headers(rule.headers, self.values)
        return replace(compiled, headers=headers, own_hosts=own_hosts, further_hosts=further_hosts)

    def _login(self, login: Login) -> LoginPlan | None:
        """Compiles the Login, and then makes {token} known to the rest of the rule."""
        line = login.layout.line
        self._check_selectors([login.logged_out], line)
        in_browser = [css for form in login.forms for css in (form.css, form.click) if login.render]
        self._check_selectors([login.wait_for, *in_browser], line, for_browser=True)
        self._note_placeholders([login.url], line)
        opening = self._link(Link(login.url, headers=login.headers, body=login.body), line, "nonce")
        forms = [self._link(Link(form=form, headers=login.headers), line) for form in login.forms]
        if login.token:
            if "token" in self.param_names:
                self.problems.error(line, "{token} stands for the Login's Token. Give the Param another name.")
            self.param_names.add("token")
            self.values["token"] = self.secrets[TOKEN] = self.stand_ins.get(TOKEN) or _stand_in(TOKEN)
            if "{token}" not in repr([self.rule.headers, self.rule.root]):
                example = '<Header Name="Authorization">Bearer {token}</Header>'
                self.problems.warn(line, f"The Token is never sent. Add {example} to <Wiccap>.")
        token = self._finder(login.token, line, False, is_scope=False)
        return LoginPlan(opening, tuple(filter(None, forms)), token) if opening else None

    @contextmanager
    def _reporting(self, line: int) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.problems.error(line, str(error))

    def _compile_node(self, plan: NodePlan) -> None:
        node, line = plan.node, plan.node.layout.line
        locators = self._compile_links(plan)
        view = _view_of(node)
        finder = self._finder(locators, line, not (plan.is_item and node.tag_filter), not plan.is_item, view)
        if finder and plan.is_record and plan.in_cycle:
            finder = Outermost(finder)
        if finder and node.siblings:
            finder = Siblings(finder)
        plan.stages.append(Stage(finder))
        if plan.is_item:
            self._compile_item(plan, finder, view)
        if node.next:
            plan.next_link = self._link(node.next.link, line, "page")
            plan.next_page_finder = self._finder(_locators_on_page(plan), line, True)
        if node.no_results:
            with self._reporting(line):
                plan.no_results = Css(node.no_results)

    def _compile_links(self, plan: NodePlan) -> list[Locator]:
        """Gives the node a stage for each of its links, and returns the locators that come after the last."""
        steps, line = plan.node.steps, plan.node.layout.line
        if plan.parent is None and not (steps and isinstance(steps[0], Link) and steps[0].type == "Static"):
            steps = (Link(url=""), *steps)  # The start page is to be given with start_url, or as a saved page.
        locators: list[Locator] = []
        is_located = False
        for position, step in enumerate(steps, start=1):
            if not isinstance(step, Link):
                locators.append(step)
                is_located = True
                continue
            link = self._link(step, line)
            is_last = position == len(steps)
            follows_every = plan.repeats and is_last and not is_located and step.type == "Dynamic"
            is_per_match = plan.repeats and (is_located or is_last)
            plan.stages.append(Stage(self._finder(locators, line, True), link, follows_every, is_per_match))
            locators = []
        return locators

    def _compile_item(self, plan: NodePlan, finder: Finder | None, view: View | None) -> None:
        node = plan.node
        convert, plan.default = None, node.default
        rewrites = []
        with self._reporting(node.layout.line):
            rewrites = rewrites_of(node)
            if node.convert_to:
                from wiccap_scrapy.engine.values import converter  # Babel is slow to import.

                convert = converter(node.convert_to, node.locale, node.format)
                plan.default = convert(node.default) if node.default else None
        plan.processor = ItemProcessor(node, finder, convert, view, rewrites)

    def _finder(
        self,
        locators: Sequence[Locator],
        line: int,
        wants_markup: bool,
        is_scope: bool = True,
        view: View | None = None,
    ) -> Finder | None:
        try:
            finder = compile_locators(locators, wants_markup, is_scope, view) if locators else None
            needs_tree = any(isinstance(locator, ByPath | ByLabel | FirstOf) for locator in locators)
            return DepthGuard(finder) if finder and needs_tree else finder
        except ValueError:
            for locator in locators:
                with self._reporting(line):
                    compile_locators([locator])
            return None

    def _link(self, link: Link, line: int, *variables: str) -> LinkPlan | None:
        inputs = [value for entry in link.form.inputs for value in entry.values] if link.form else []
        texts = [link.url, link.body, *(value for _, value in link.headers), *inputs]
        self._note_placeholders(texts, line, *variables, *(["value"] if link.locators and link.url else []))
        if re.match(r"https?:[^{]*$", link.url or "", re.IGNORECASE) and not host_of(link.url or ""):
            self.problems.error(line, f"{link.url} is not a valid URL. Write it as in https://shop.example/.")
        self._check_selectors([link.wait_for, *(action.css for action in link.actions)], line, for_browser=True)
        self._check_selectors([link.expect], line)
        if link.body is not None and not _content_type(link.headers):  # It says how values are escaped in the Body.
            link = replace(link, headers=link.headers + _content_type(self.rule.headers))
        with self._reporting(line):
            return LinkPlan(link, self.values)
        return None

    def _check_selectors(self, selectors: list[str | None], line: int, for_browser: bool = False) -> None:
        for selector in filter(None, selectors):
            with self._reporting(line):
                Css(selector, for_browser)

    def _note_placeholders(self, texts: list[str | None], line: int, *variables: str) -> None:
        for text in filter(None, texts):
            for message in unknown_names(text, {*self.param_names, *variables}):
                self.problems.error(line, message)
            for name in names_in(text):
                if name.startswith("env:") and name not in self.values:
                    self.values[name] = self.secrets[name[4:]] = self.stand_ins.get(name[4:]) or _stand_in(name)

    def _url(self, link: Link) -> str:
        return fill_url(link.url or "", self.values)

    def _own_hosts(self, nodes: list[NodePlan], start: str, login_url: str | None) -> frozenset[str]:
        links = [stage.link for plan in nodes for stage in plan.stages][1:] + [plan.next_link for plan in nodes]
        urls = [start, login_url or "", *(self._url(link.link) for link in links if link)]
        return frozenset(filter(None, map(host_of, urls)))

    def _further_hosts(self) -> frozenset[str]:
        hosts = set()
        for entry in self.rule.hosts:
            host = host_of(entry if "//" in entry else f"//{entry.lstrip('*.')}")
            if not host or not re.fullmatch(r"[\w.:-]+", host):
                self.problems.error(
                    self.rule.root.layout.line, f"Hosts has {entry!r}. Give names such as shop.example."
                )
            hosts.add(host)
        return frozenset(filter(None, hosts))


def _content_type(headers: Sequence[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    return tuple((name, value) for name, value in headers if name.lower() == "content-type")


@cache
def _stand_in(_name: str) -> str:
    """Returns the text that tasks carry in place of a secret. It is random, so that no page can ask for one."""
    return f"secret{secrets.token_hex(10)}"


def _view_of(node: Node) -> View | None:
    if not node.convert_to:
        return None
    from wiccap_scrapy.engine.values import view_for  # Babel is slow to import.

    return view_for(node.convert_to, node.locale)


def _locators_on_page(plan: NodePlan) -> list[Locator]:
    """Returns the locators from the top of a page to this node, which run again on each further page."""
    locators: list[Locator] = []
    for owner in (plan, *plan.ancestors()):
        if owner.repeats:
            break
        for step in reversed(owner.node.steps):
            if isinstance(step, Link):
                return locators
            locators.insert(0, step)
    return locators


def _start_url(url: str, folder: Path) -> str:
    is_file = url.lower().startswith("file:")
    if not url or (not is_file and re.match(r"[a-zA-Z][\w+.-]+://", url)):
        return url
    from urllib.request import url2pathname  # Brings an HTTP client along, and most rules start at a live site.

    try:
        path = (folder / Path(url2pathname(urlsplit(url).path) if is_file else url).expanduser()).resolve()
        with suppress(FileNotFoundError, NotADirectoryError):  # From Python 3.14, is_dir hides every error.
            if S_ISDIR(path.stat().st_mode):
                path /= "index.html"
        return path.as_uri()
    except (ValueError, OSError, RuntimeError):  # The last is ~ with an unknown user.
        message = f"{url[:80]!r} is neither a URL nor a usable path. Write it as in https://shop.example/."
        raise ValueError(message) from None
