"""A fetcher in a child process, for a program that outlives one Login or choice of browser."""

import json
import os
import subprocess
from base64 import b64decode
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from threading import Lock, Thread
from typing import Any, NamedTuple

from wiccap_scrapy.crawl.live.supervised import guarded, python_calling
from wiccap_scrapy.engine.work import Fetch, NoPage, Task
from wiccap_scrapy.fetch.saved_site import Asset
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import Code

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


class FetchProcess:
    """Fetches for any thread. Once the process has ended, every answer is a NoPage."""

    def __init__(self, setup: Setup) -> None:
        self._has_browser = setup.has_browser
        self._lock, self._writing = Lock(), Lock()
        self._numbers = count()
        self._waiting: dict[int, Future[dict[str, Any]]] = {}
        self._ending: dict[str, Any] | None = None
        settings = guarded(setup.settings, ())
        self._process = subprocess.Popen(
            python_calling("crawl.live.fetch_worker"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **setup.secrets},
            text=True,
            start_new_session=True,  # Ctrl-C is for the parent, which then closes this.
        )
        Thread(target=self._read, name="wiccap-answers", daemon=True).start()
        self._write({"rule": setup.rule, "stand_ins": dict(setup.stand_ins), "settings": settings})

    @property
    def has_ended(self) -> bool:
        return self._ending is not None

    def pages(self, fetches: Sequence[Fetch], reach: Reach) -> list[Page | NoPage]:
        answers = [self._order(reach, task=Task(fetch, ()).to_json()) for fetch in fetches]
        return [_page(answer.result()) for answer in answers]

    def asset(self, url: str, accept: str, referer: str | None, reach: Reach) -> Asset | NoPage:
        answer = self._order(reach, url=url, accept=accept, referer=referer).result()
        if "reason" in answer:
            return _failure(answer)
        return Asset(answer["url"], answer["type"], b64decode(answer["body"]))

    def close(self) -> None:
        self._end({"reason": "The fetch was interrupted. Reload the page."})
        if self._has_browser:
            with suppress(subprocess.TimeoutExpired):
                self._process.terminate()
                self._close_input()
                self._process.wait(_SECONDS_TO_CLOSE_BROWSER)
        self._process.kill()
        self._process.wait()
        self._close_input()

    def _close_input(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def _order(self, reach: Reach, **order: object) -> Future[dict[str, Any]]:
        answer: Future[dict[str, Any]] = Future()
        with self._lock:
            if self._ending:
                answer.set_result(self._ending)
                return answer
            self._waiting[number := next(self._numbers)] = answer
        self._write({**order, "id": number, "hosts": list(reach.hosts), "entered": list(reach.entered)})
        return answer

    def _write(self, message: Mapping[str, object]) -> None:
        with self._writing, suppress(OSError, ValueError):  # If the process has gone, the reader tells those who wait.
            print(json.dumps(message), file=self._process.stdin, flush=True)

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines, suppress(ValueError):  # A killed process may leave half a line.
            for line in lines:
                message = json.loads(line)
                if message["id"] is None:
                    self._end(message)
                with self._lock:
                    if answer := self._waiting.pop(message["id"], None):
                        answer.set_result(message)
        self._end({"reason": "Scrapy has stopped, and the wizard's terminal may say why. Reload the page."})

    def _end(self, ending: dict[str, Any]) -> None:
        with self._lock:
            self._ending = self._ending or ending
            while self._waiting:
                self._waiting.popitem()[1].set_result(self._ending)


def _page(answer: dict[str, Any]) -> Page | NoPage:
    if "reason" in answer:
        return _failure(answer)
    return Page(answer["url"], answer["source"], answer["kind"], answer["encoding"])


def _failure(answer: dict[str, Any]) -> NoPage:
    return NoPage(answer["reason"], answer.get("status"), Code(answer.get("code", Code.FETCH_FAILED)))
