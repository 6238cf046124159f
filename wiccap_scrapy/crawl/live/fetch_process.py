"""A fetcher in a child process, for a program that outlives one Login or choice of browser."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from threading import Lock, Thread
from typing import Any, NamedTuple, TypeAlias

from wiccap_scrapy.crawl.live.pipe import Pipe
from wiccap_scrapy.crawl.live.supervised import guarded, python_calling
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.fetch.saved_site import Asset
from wiccap_scrapy.fetch.source import Snapshot
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.model import Action

_SECONDS_TO_CLOSE_BROWSER = 3


class Setup(NamedTuple):
    """What is fixed for the life of the process."""

    rule: str  # XML, for its Login, the hosts of its secrets, and whether it renders.
    stand_ins: Mapping[str, str]  # Those that the caller's fetches carry.
    secrets: Mapping[str, str]
    settings: Mapping[str, str]
    has_browser: bool


class Reach(NamedTuple):
    hosts: frozenset[str]  # Where pages may come from.
    entered: frozenset[str]  # The private endpoints that are allowed.


class AssetOrder(NamedTuple):
    url: str
    accept: str
    referer: str | None


class WatchOrder(NamedTuple):
    fetch: Fetch
    action: Action | None


class ForgetOrder(NamedTuple):
    """Drops all cookies and storage."""


class LoginOrder(NamedTuple):
    """Logs in, and gives the site's last answer."""


Order: TypeAlias = Fetch | AssetOrder | WatchOrder | ForgetOrder | LoginOrder


class FetchProcess:
    """Fetches for any thread. Once the process has ended, every answer is a NoPage."""

    def __init__(self, setup: Setup) -> None:
        self._has_browser = setup.has_browser
        self._lock = Lock()
        self._numbers = count()
        self._waiting: dict[int, Future[Any]] = {}
        self._ending: NoPage | None = None
        settings = guarded(setup.settings, ())
        self._process = subprocess.Popen(
            python_calling("crawl.live.fetch_worker"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **setup.secrets},
            start_new_session=True,  # Ctrl-C is for the parent, which then closes this.
        )
        assert self._process.stdout and self._process.stdin
        self._pipe = Pipe(self._process.stdout, self._process.stdin)
        Thread(target=self._read, name="wiccap-answers", daemon=True).start()
        self._pipe.send((setup.rule, dict(setup.stand_ins), settings))

    @property
    def has_ended(self) -> bool:
        return self._ending is not None

    def pages(self, fetches: Sequence[Fetch], reach: Reach) -> list[Page | NoPage]:
        answers = [self._order(fetch, reach) for fetch in fetches]
        return [answer.result() for answer in answers]

    def watch(self, fetches: Sequence[Fetch], action: Action | None, reach: Reach) -> list[list[Snapshot] | NoPage]:
        answers = [self._order(WatchOrder(fetch, action), reach) for fetch in fetches]
        return [answer.result() for answer in answers]

    def forget(self, reach: Reach) -> None:
        self._order(ForgetOrder(), reach).result()

    def log_in(self, reach: Reach) -> Page | NoPage:
        answer: Future[Page | NoPage] = self._order(LoginOrder(), reach)
        return answer.result()

    def asset(self, url: str, accept: str, referer: str | None, reach: Reach) -> Asset | NoPage:
        answer: Future[Asset | NoPage] = self._order(AssetOrder(url, accept, referer), reach)
        return answer.result()

    def close(self) -> None:
        self._end(NoPage("The fetch was interrupted. Reload the page."))
        if self._has_browser:
            with suppress(subprocess.TimeoutExpired):
                self._process.terminate()
                self._pipe.close()
                self._process.wait(_SECONDS_TO_CLOSE_BROWSER)
        self._process.kill()
        self._process.wait()
        self._pipe.close()

    def _order(self, order: Order, reach: Reach) -> Future[Any]:
        answer: Future[Any] = Future()
        with self._lock:
            if self._ending:
                answer.set_result(self._ending)
                return answer
            self._waiting[number := next(self._numbers)] = answer
        self._pipe.send((number, order, reach))
        return answer

    def _read(self) -> None:
        for number, answer in self._pipe:
            if number is None:
                self._end(answer)
            with self._lock:
                if waiting := self._waiting.pop(number, None):
                    waiting.set_result(answer)
        self._end(NoPage("Scrapy has stopped, and the wizard's terminal may say why. Reload the page."))

    def _end(self, ending: NoPage) -> None:
        with self._lock:
            self._ending = self._ending or ending
            while self._waiting:
                self._waiting.popitem()[1].set_result(self._ending)
