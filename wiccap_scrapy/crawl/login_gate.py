"""Holds the crawl back while a login is under way, so that one expiry costs one login."""

from wiccap_scrapy.crawl.login import LoginFailed, LoginFlow
from wiccap_scrapy.engine.links import Warn
from wiccap_scrapy.engine.work import Fetch, NoPage, Task
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import Code

_MAX_FUTILE_LOGINS = 3
_STILL_LOGGED_OUT = NoPage(
    "The page shows as logged out even after a new login. Check LoggedOut, and the user's rights.", code=Code.LOGGED_OUT
)


class LoginGate:
    """The first task to meet the login page is the probe. After the login it is sent again, alone."""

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
            self.logins += self._fetch is None and self._flow.has_sent_form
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
        self._futile_logins += is_probe
        if is_probe or self._futile_logins >= _MAX_FUTILE_LOGINS:
            return _STILL_LOGGED_OUT
        if self._probe:
            self._held.append(task)
        else:
            self._probe, self._fetch = task, self._flow.begin()
        return None
