"""The steps of logging in, and the gate that holds the crawl back meanwhile."""

from itertools import takewhile
from urllib.parse import urlsplit

from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.links import Warn
from wiccap_scrapy.engine.templates import fill
from wiccap_scrapy.engine.work import Fetch, NoPage, Rendering, Task
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.forms import HtmlForm
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.problems import Code

SUBMIT_LOGIN = "Sending the login form"  # An action of the browser.
_TYPED = "input:not([type=hidden], [type=checkbox], [type=radio], [type=submit])"
_MAX_FUTILE_LOGINS = 3
_STILL_LOGGED_OUT = NoPage(
    "The page shows as logged out even after a new login. Check LoggedOut, and the user's rights.", code=Code.LOGGED_OUT
)


class LoginFailed(Exception):
    pass


class LoginFlow:
    """The steps of logging in, with no I/O: the login page, then its form, then the answer."""

    def __init__(self, job: Job) -> None:
        plan = job.plan
        assert plan.rule.login and plan.login and plan.login.form
        self.rule = plan.rule.login
        self.form_link = plan.login
        self.form = plan.login.form
        self.secrets = job.secrets
        self.rendering = Rendering(self.rule.wait_for) if self.rule.render else None
        self.first_fetch = Fetch(plan.login_url or plan.start.url, rendering=self.rendering)
        self.logged_out = Css(self.rule.logged_out) if self.rule.logged_out else None
        self.has_sent_form = False
        self.has_ever_worked = False

    def begin(self) -> Fetch:
        self.has_sent_form = False
        return self.first_fetch

    def advance(self, page: Page | NoPage, warn: Warn) -> Fetch | None:
        """The next fetch, or None once we are logged in."""
        if isinstance(page, NoPage):
            raise LoginFailed(f"{'The form was refused' if self.has_sent_form else 'No login page'}: {page.reason}")
        if self.has_sent_form:
            if self.is_logged_out(page):
                raise LoginFailed(f"The login form came back, on {page.url} . Check the user name and password.")
            self.has_ever_worked = True
            return None
        form = self._form_on(page)
        if form is None:
            if self.has_ever_worked and not self.is_logged_out(page):
                return None  # The site sent us past its login page, so the session is still good.
            raise LoginFailed(f"There is no such form on {page.url} . Check the Login's Url, Form and Input names.")
        try:
            fetches = self.form_link.fetches(WholePage(page), False, warn)
        except PageError as error:
            raise LoginFailed(str(error)) from None
        if len(fetches) != 1 or isinstance(fetches[0], PageError):
            raise LoginFailed("A login is sent once. Take Each off its Inputs.")
        self._note_user_names(form)
        self.has_sent_form = True
        sent = fetches[0]
        if not self.rendering:
            return sent._replace(inputs=())
        if host_of(sent.url) and (refusal := self.secrets.refusal(self.secrets.carried_by(sent), sent.url)):
            raise LoginFailed(refusal)
        return self.first_fetch._replace(rendering=Rendering(self.rule.wait_for, ((SUBMIT_LOGIN, None, None),)))

    def is_logged_out(self, page: Page | NoPage) -> bool:
        if isinstance(page, NoPage):
            return page.status == 401
        if page.kind != "html":
            return False
        if self.logged_out:
            return bool(self.logged_out.find(WholePage(page), False))
        form = self._form_on(page)
        is_login_page = urlsplit(page.url).path == urlsplit(self.first_fetch.url).path
        return form is not None and (is_login_page or all(map(form.named, self.form.names)))

    def _form_on(self, page: Page) -> HtmlForm | None:
        """Returns the login form. A loose selector may match a search form, which must never get the password."""
        found = self.form.find(WholePage(page)) if page.kind == "html" else None
        return found[0] if found and (not self.form.names or any(map(found[0].named, self.form.names))) else None

    def _note_user_names(self, form: HtmlForm) -> None:
        """Takes the field just before the password for the user name. Another may hold a key or a one-time code."""
        typed = [c for c in form.controls if c.matches(_TYPED) and c.attr("name") in self.form.names]
        before = list(takewhile(lambda control: not control.matches("[type=password]"), typed))
        for entry in self.rule.form.inputs:
            if 0 < len(before) < len(typed) and entry.name == before[-1].attr("name"):
                self.secrets.treat_as_user_name(fill("".join(entry.values), self.form_link.values))


class LoginGate:
    """Holds tasks back during a login, so that one expiry costs one login.

    The first task to meet the login page is the probe. After the login it is sent again, alone.
    """

    def __init__(self, flow: LoginFlow) -> None:
        self.logins = 0
        self.failure: str | None = None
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
        task = Task(self._fetch, ()) if self._fetch else self._probe
        assert task
        return task

    def release(self) -> list[Task]:
        held, self._held = self._held, []
        return held

    def advance(self, page: Page | NoPage, warn: Warn) -> None:
        try:
            self._fetch = self._flow.advance(page, warn)
            if self._fetch is None and self._flow.has_sent_form:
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
