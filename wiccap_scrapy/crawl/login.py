"""Logs in before the crawl, and once more each time that the login expires."""

from collections.abc import Callable
from urllib.parse import urlsplit

from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.engine.templates import fill
from wiccap_scrapy.engine.work import Fetch, NoPage, Rendering
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import WholePage


class LoginFailed(Exception):
    pass


class LoginFlow:
    """The steps of logging in, with no I/O: the login page, then its form, then the answer."""

    def __init__(self, job: Job) -> None:
        plan = job.plan
        assert plan.rule.login and plan.login
        self.rule = plan.rule.login
        self.form_link = plan.login
        self.secrets = job.secrets
        self.rendering = Rendering(self.rule.wait_for) if self.rule.render else None
        self.first_fetch = Fetch(plan.login_url or plan.start.url, rendering=self.rendering)
        self.logged_out = Css(self.rule.logged_out) if self.rule.logged_out else None
        self.has_sent_form = False
        self.has_ever_worked = False

    def begin(self) -> Fetch:
        self.has_sent_form = False
        return self.first_fetch

    def advance(self, page: Page | NoPage, warn: Callable[[str], None]) -> Fetch | None:
        """The next fetch, or None once we are logged in."""
        if isinstance(page, NoPage):
            raise LoginFailed(f"{'The form was refused' if self.has_sent_form else 'No login page'}: {page.reason}")
        if self.has_sent_form:
            if self.is_logged_out(page):
                raise LoginFailed(f"The login form came back, on {page.url} . Check the user name and password.")
            self.has_ever_worked = True
            return None
        try:
            fetches = self.form_link.fetches(WholePage(page), False, warn)
        except PageError as error:
            raise LoginFailed(str(error)) from None
        if not fetches and self.has_ever_worked and not self.is_logged_out(page):
            return None  # The site sent us past its login page, so the session is still good.
        if not fetches or isinstance(fetches[0], PageError):
            raise LoginFailed(f"There is no such form on {page.url} . Check the Login's Url and the Form's Css.")
        self._note_user_names(page)
        self.has_sent_form = True
        return fetches[0]._replace(inputs=(), rendering=self.rendering and Rendering())

    def is_logged_out(self, page: Page | NoPage) -> bool:
        if isinstance(page, NoPage):
            return page.status == 401
        if page.kind != "html":
            return False
        if self.logged_out:
            return bool(self.logged_out.find(WholePage(page), False))
        found = self.form_link.find_form(WholePage(page))
        is_login_page = urlsplit(page.url).path == urlsplit(self.first_fetch.url).path
        return found is not None and (
            is_login_page or all(found[0].named(entry.name) for entry in self.rule.form.inputs)
        )

    def _note_user_names(self, page: Page) -> None:
        found = self.form_link.find_form(WholePage(page))
        if found and any(control.matches("[type=password]") for control in found[0].controls):
            for entry in self.rule.form.inputs:
                controls = found[0].named(entry.name)
                if controls and not any(control.matches("[type=password], [type=hidden]") for control in controls):
                    self.secrets.treat_as_user_name(fill("".join(entry.values), self.form_link.values))
