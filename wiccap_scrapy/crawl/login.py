"""The steps of logging in, and the gate that holds the crawl back meanwhile."""

from itertools import takewhile
from secrets import token_hex
from urllib.parse import urlsplit

from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.links import Warn
from wiccap_scrapy.engine.submissions import FormPlan
from wiccap_scrapy.engine.templates import fill
from wiccap_scrapy.engine.work import Fetch, NoPage, Rendering, Task
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.forms import HtmlForm
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import Data, Scope, WholePage
from wiccap_scrapy.problems import Code

SUBMIT_LOGIN = "Sending the login form"  # An action of the browser, with the form's number.
_CHECK_PASSWORD = "Check the user name and password."
_TYPED = "input:not([type=hidden], [type=checkbox], [type=radio], [type=submit])"
_MAX_FUTILE_LOGINS = 3
_STILL_LOGGED_OUT = NoPage(
    "The page shows as logged out even after a new login. Check LoggedOut, and the user's rights.", code=Code.LOGGED_OUT
)


class LoginFailed(Exception):
    pass


class LoginFlow:
    """The steps of logging in, with no I/O: the first request, then each form, and the token from the last answer."""

    def __init__(self, job: Job) -> None:
        plan = job.plan
        assert plan.rule.login and plan.login
        self.rule = plan.rule.login
        self.plan = plan.login
        self.forms = [link.form for link in self.plan.forms if link.form]
        self.secrets = job.secrets
        self.url = plan.login_url or plan.start.url
        self.logged_out = Css(self.rule.logged_out) if self.rule.logged_out else None
        self.forms_sent = 0
        self.has_ever_worked = False
        self._start_path = urlsplit(plan.start.url).path
        self._actions: set[tuple[FormPlan, str]] = set()  # Where each form has been seen to lead.

    @property
    def has_sent_all(self) -> bool:
        return self.forms_sent == len(self.forms)

    def begin(self) -> Fetch:
        self.forms_sent = 0
        return self._opening()

    def _opening(self, *actions: tuple[str, None, int]) -> Fetch:
        nonce = {} if "nonce" in self.plan.opening.values else {"nonce": token_hex(8)}
        rendering = Rendering(self.rule.wait_for, actions) if self.rule.render else None
        return self.plan.opening.start(self.url, **nonce)._replace(rendering=rendering)

    def advance(self, page: Page | NoPage, warn: Warn) -> Fetch | None:
        """The next fetch, or None once we are logged in."""
        if isinstance(page, NoPage):
            raise LoginFailed(self._refusal(page))
        if self.has_sent_all:
            if self.is_logged_out(page):
                raise LoginFailed(f"The login form came back, on {page.url} . {_CHECK_PASSWORD}")
            self._take_token(page)
            self.has_ever_worked = True
            return None
        if self.has_ever_worked and not self.forms_sent and not self.is_logged_out(page) and not self._asks_on(page):
            self._take_token(page)
            return None  # The site sent us past its login page, so the session is still good.
        # A site that remembers the user begins with a later page.
        for number in range(self.forms_sent, len(self.forms)):
            if form := _form_on(page, self.forms[number]):
                return self._send(number, form, warn)
        if self.forms_sent:
            raise LoginFailed(
                f"The Login's Form {self.forms_sent + 1} is not on {page.url} . "
                "Check the user name, and that Form's Css and Input names."
            )
        raise LoginFailed(f"There is no such form on {page.url} . Check the Login's Url, Form and Input names.")

    def _asks_on(self, page: Page) -> bool:
        """Whether the page has the login form. One of several may look like any form, so it needs a known action."""
        if len(self.forms) > 1 and self._actions:
            return self._has_login_form(page)
        return any(_form_on(page, form) for form in self.forms)

    def _refusal(self, page: NoPage) -> str:
        if self.forms:
            return f"{'The form was refused' if self.forms_sent else 'No login page'}: {page.reason}"
        advice = _CHECK_PASSWORD if page.status in (400, 401, 403) else "Check the Login's Url, Headers and Body."
        return f"The request was refused: {str(page.reason).rstrip('.')}. {advice}"

    def _send(self, number: int, form: HtmlForm, warn: Warn) -> Fetch:
        try:
            fetches = self.plan.forms[number].fetches(WholePage(form.page), False, warn)
        except PageError as error:
            raise LoginFailed(str(error)) from None
        if len(fetches) != 1 or isinstance(fetches[0], PageError):
            raise LoginFailed("A login is sent once. Take Each off its Inputs.")
        self._note_user_name(number, form)
        self._actions.add((self.forms[number], _action_of(form)))
        sent = fetches[0]
        if not self.rule.render:
            self.forms_sent = number + 1
            return sent._replace(inputs=())
        if host_of(sent.url) and (refusal := self.secrets.refusal(self.secrets.carried_by(sent), sent.url)):
            raise LoginFailed(refusal)
        self.forms_sent = len(self.forms)
        return self._opening(*((SUBMIT_LOGIN, None, each) for each in range(number, len(self.forms))))

    def _take_token(self, page: Page) -> None:
        if not self.plan.token:
            return
        try:
            found = self.plan.token.find(WholePage(page), False)
            token = _text_of(found[0]) if found else ""
        except PageError as error:
            raise LoginFailed(f"The Token can't be read on {page.url} . {error}") from None
        if not token or not token.isprintable():
            raise LoginFailed(f"There is no token in the answer from {page.url} . Check the password, and the Token.")
        self.secrets.set_token(token)

    def is_logged_out(self, page: Page | NoPage) -> bool:
        if isinstance(page, NoPage):
            return page.status == 401
        if page.kind != "html":
            return False
        if self.logged_out:
            return bool(self.logged_out.find(WholePage(page), False))
        return self._has_login_form(page)

    def _has_login_form(self, page: Page) -> bool:
        return any(self._is_login_form(plan, form) for plan in self.forms if (form := _form_on(page, plan)))

    def _is_login_form(self, plan: FormPlan, form: HtmlForm) -> bool:
        path = urlsplit(form.page.url).path
        is_login_page = path == urlsplit(self.url).path
        has_fields = all(map(form.named, plan.names))
        if len(self.forms) == 1:
            return is_login_page or has_fields
        # A lone field for an e-mail address may as well be a newsletter's.
        return (is_login_page and path != self._start_path) or (
            has_fields and (plan, _action_of(form)) in self._actions
        )

    def _note_user_name(self, number: int, form: HtmlForm) -> None:
        """Takes the field just before the password for the user name. Another may hold a key or a one-time code."""
        plan = self.forms[number]
        typed = [c for c in form.controls if c.matches(_TYPED) and c.attr("name") in plan.names]
        before = list(takewhile(lambda control: not control.matches("[type=password]"), typed))
        has_password_after = len(before) < len(typed) or (number == 0 and len(self.forms) > 1)
        for entry in plan.rule.inputs:
            if before and has_password_after and entry.name == before[-1].attr("name"):
                self.secrets.treat_as_user_name(fill("".join(entry.values), self.plan.opening.values))


def _form_on(page: Page, plan: FormPlan) -> HtmlForm | None:
    """Returns a login form. A loose selector may match a search form, which must never get the password."""
    found = plan.find(WholePage(page)) if page.kind == "html" else None
    return found[0] if found and (not plan.names or any(map(found[0].named, plan.names))) else None


def _action_of(form: HtmlForm) -> str:
    return (form.element.attr("action") or "").partition("?")[0]


def _text_of(token: Scope) -> str:
    """Returns what the Token found. A JSON value such as `false` or an object is no token."""
    if isinstance(token, Data):
        return token.source().strip() if type(token.value) in (str, int) else ""
    return token.text()


class LoginGate:
    """Holds tasks back during a login, so that one expiry costs one login.

    The first task to meet the login page is the probe. After the login it is sent again, alone.
    """

    def __init__(self, flow: LoginFlow) -> None:
        self.logins = 0
        self.failure: str | None = None
        self.answer: Page | NoPage = NoPage()  # The site's, to the latest step.
        self._flow = flow
        self._fetch: Fetch | None = flow.begin()
        self._probe: Task | None = None
        self._held: list[Task] = []
        self._futile_logins = 0

    @property
    def is_closed(self) -> bool:
        return self._fetch is not None or self._probe is not None

    @property
    def is_renewing(self) -> bool:
        """Whether a page has shown as logged out, and waits for a new login."""
        return self._probe is not None

    def expect_session(self) -> None:
        """Notes that stored cookies were taken up, so the site may send us past its login page."""
        self._flow.has_ever_worked = True

    def is_logged_out(self, page: Page | NoPage) -> bool:
        return self._flow.is_logged_out(page)

    def next_task(self) -> Task:
        """While the gate is closed: a step of the login, which has no slots, or else the probe."""
        if self._fetch:
            # Not at the 401: a request that still waited would go with no token, and might get the public's page.
            self._flow.secrets.suspend_token()
        task = Task(self._fetch, ()) if self._fetch else self._probe
        assert task
        return task

    def release(self) -> list[Task]:
        held, self._held = self._held, []
        return held

    def advance(self, page: Page | NoPage, warn: Warn) -> None:
        self.answer = page
        try:
            self._fetch = self._flow.advance(page, warn)
            if self._fetch is None and self._flow.has_sent_all:
                self.logins += 1
        except LoginFailed as error:
            self.failure = f"The login failed. {error}"
            self._held += filter(None, [self._probe])
            self._fetch = self._probe = None

    def admit(self, task: Task, page: Page | NoPage) -> Page | NoPage | None:
        """What to settle the task with, or None if it is to be sent again."""
        is_probe = task is self._probe
        if is_probe:
            self._probe = None
        if not self._flow.is_logged_out(page):
            if isinstance(page, Page):
                self._futile_logins = 0
            return page
        if is_probe:
            self._futile_logins += 1
        if is_probe or self._futile_logins >= _MAX_FUTILE_LOGINS:
            return _STILL_LOGGED_OUT
        if self._probe:
            self._held.append(task)
        else:
            self._probe, self._fetch = task, self._flow.begin()
        return None
