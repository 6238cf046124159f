"""Tries a login in Scrapy processes of its own, and gives the rule its Login only once that has worked."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from wiccap_scrapy.crawl.live.fetch_process import Reach
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.templates import literal
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import Form, Login, Rule
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.connection import Connection
from wiccap_scrapy.wizard.editing.assistants import Done, ToolContext
from wiccap_scrapy.wizard.editing.assistants.context import text_index_of
from wiccap_scrapy.wizard.editing.assistants.forms import Filled
from wiccap_scrapy.wizard.editing.assistants.links import started_at
from wiccap_scrapy.wizard.editing.assistants.selecting import selector_for_one
from wiccap_scrapy.wizard.editing.form_fields import fields_of, forms_on, passwords_of
from wiccap_scrapy.wizard.editing.login_check import Refused, Unproven, Verdict, Views, judge_login
from wiccap_scrapy.wizard.editing.login_signs import complaint_on
from wiccap_scrapy.wizard.editing.notes import Notes
from wiccap_scrapy.wizard.session import Session

_NO_PAGE = ":not(*)"  # As a LoggedOut, it leaves the judging to the wizard.
_MAX_STEPS = 5
_ALIKE = "The start page looks the same when logged out, so a run can't tell there if the login is lost."


@dataclass(frozen=True)
class Attempt:
    """The forms of a login that have been filled in so far."""

    url: str  # The address that was asked for. The page that it led to may have one that works only once.
    steps: tuple[Filled, ...] = ()
    passwords: Mapping[str, str] = field(default_factory=dict, repr=False)  # By their variables.

    def with_step(self, step: Filled, passwords: Mapping[str, str]) -> "Attempt":
        return Attempt(self.url, (*self.steps, step), {**self.passwords, **passwords})

    @property
    def needs_browser(self) -> bool:
        """A password form that is not posted is sent by a script."""
        return any(
            step.html.page.is_rendered or (passwords_of(step.html) and not _is_posted(step)) for step in self.steps
        )

    @property
    def further_hosts(self) -> list[str]:
        """The hosts beside the Login's own that get a password."""
        asking = [step for step in self.steps if passwords_of(step.html)]
        return sorted(_hosts_of(asking) - {host_of(self.url)})

    def in_rule(self, rule: Rule, logged_out: str) -> Rule:
        first, *later = map(_form_of, self.steps)
        rule = replace(rule, login=Login(first, self.url, logged_out, self.needs_browser, later_forms=tuple(later)))
        boundary = compile_rule(rule).boundary
        barred = [host for host in sorted(_hosts_of(self.steps)) if boundary.refusal(f"http://{host}/")]
        return replace(rule, hosts=(*rule.hosts, *barred))


def try_login(session: Session, attempt: Attempt, is_trusted: bool) -> Page | None:
    """Gives the rule its Login, or returns the page that asks for the password next. Raises EditError if it fails."""
    context = session.tool_context()
    plan = compile_rule(attempt.in_rule(context.rule, _NO_PAGE))
    with closing(_connection(session, plan, attempt)) as member:
        session.progress = "Logging in…"
        answer = member.process(attempt.needs_browser).log_in(_reach(session, plan))
        if isinstance(answer, NoPage):
            raise EditError(member.masked(answer.reason or "The login failed."))
        if not any(passwords_of(step.html) for step in attempt.steps) and any(map(passwords_of, forms_on(answer))):
            return answer
        if (relay := _relay_on(answer)) and len(attempt.steps) < _MAX_STEPS:
            return try_login(session, attempt.with_step(relay, {}), is_trusted)
        verdict = _verdict(session, member, plan, attempt, answer, is_trusted)
        done = _done(context, member, attempt, verdict)
    final = compile_rule(done.rule)
    for name, value in attempt.passwords.items():
        session.store.set_secret(name, value, final, attempt.further_hosts)
    session.browser.show(verdict.start.logged_in, final.start)  # Or the login page would be fetched as the new user.
    session.assist(lambda _: done)
    session.browser.pages.changes += 1  # The store has dropped the pages from before.
    if session.browser.page is None:
        session.message = "The login worked once, but not when the rule repeated it. Undo takes the Login out again."
    return None


def _connection(session: Session, plan: Plan, attempt: Attempt) -> Connection:
    connection = session.store.connection.twin()
    for name, value in attempt.passwords.items():
        connection.secrets.add(name, value, plan, attempt.further_hosts)
    connection.follow(plan)
    return connection


def _reach(session: Session, plan: Plan) -> Reach:
    """Allows only the hosts that a run would, and not all that were typed in the address bar."""
    return session.store.reach._replace(hosts=plan.boundary.hosts)


def _verdict(
    session: Session, member: Connection, plan: Plan, attempt: Attempt, answer: Page, is_trusted: bool
) -> Verdict:
    needs_browser, reach = attempt.needs_browser or bool(plan.start.rendering), _reach(session, plan)
    public = compile_rule(replace(plan.rule, login=None))
    session.progress = "Comparing pages before and after the login…"
    with closing(_connection(session, public, Attempt(attempt.url))) as visitor:

        def view(fetch: Fetch) -> Views:
            return Views(fetch, *(each.process(needs_browser).pages([fetch], reach)[0] for each in (visitor, member)))

        said = f"The site answered: “{complaint_on(answer, member.masked)}”"
        try:
            return judge_login(attempt.steps, answer, plan.start, view, is_trusted)
        except Refused:
            raise EditError(f"The login failed: the site still asks for it. {said}") from None
        except Unproven:
            raise Unproven(f"The login seems to have failed: the pages look as they do logged out. {said}") from None


def _done(context: ToolContext, member: Connection, attempt: Attempt, verdict: Verdict) -> Done:
    start, rule = verdict.start, attempt.in_rule(context.rule, verdict.logged_out)
    if isinstance(start.logged_in, NoPage):
        raise EditError(member.masked(f"After the login, {start.fetch.url} failed: {start.logged_in.reason}"))
    said = ["The Login was kept unchecked."]
    if verdict.evidence:
        said = [f"The rule now logs in. That was checked on {verdict.evidence.fetch.url} ."]
    if start.fetch != compile_rule(rule).start:
        rule = started_at(rule, member.masked(literal(start.fetch.url)), bool(start.fetch.rendering))
        said.append("The rule starts there, and no longer at the login page.")
    if attempt.passwords:
        hosts = ",".join(attempt.further_hosts)
        setting = f", and give -s WDM_SECRET_HOSTS={hosts}" if hosts else ""
        said.append(
            f"The password is not saved. To run the rule, set {' and '.join(attempt.passwords)} to it{setting}."
        )
    notes: Notes = {} if verdict.evidence is start else {(): _ALIKE}
    return Done(rule, context.selected, member.masked(" ".join([*said, *notes.values()])), notes=notes)


def _form_of(step: Filled) -> Form:
    index = text_index_of(WholePage(step.html.page))
    return step.as_form(lambda part: selector_for_one(index, part, ()))


def _is_posted(step: Filled) -> bool:
    method = (step.button and step.button.attr("formmethod")) or step.html.element.attr("method")
    return (method or "").lower() == "post"


def _hosts_of(steps: Sequence[Filled]) -> set[str]:
    """Returns the hosts that show these forms, and those to which they are sent."""
    urls = (url for step in steps for url in (step.html.page.url, step.html.submit({}, step.button).url))
    return set(filter(None, map(host_of, urls)))


def _relay_on(page: Page) -> Filled | None:
    """Returns a form with no fields that carries the login on to another host, as a script would send it at once."""
    forms = [] if page.is_rendered else forms_on(page)
    if len(forms) != 1 or fields_of(forms[0]):
        return None
    step = Filled(forms[0], (), forms[0].default_button({}))
    return step if _is_posted(step) and len(_hosts_of([step])) > 1 else None
