"""Makes a recording with a real crawl, and hides the secrets and cookies that its pages echo."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

from scrapy.settings import Settings
from w3lib.url import file_uri_to_path

from wiccap_scrapy.crawl._compat import cookie_jars
from wiccap_scrapy.crawl.config import check_scrapy_settings
from wiccap_scrapy.crawl.job import read_job
from wiccap_scrapy.crawl.live.fetcher import Fetcher, with_fetcher
from wiccap_scrapy.crawl.spider import WdmSpider
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.templates import placeholder_name
from wiccap_scrapy.engine.work import Fetch, NoPage, Task
from wiccap_scrapy.fetch.masking import MIN_MASKED_LENGTH
from wiccap_scrapy.fetch.spellings import any_spelling
from wiccap_scrapy.monitor.recording.model import (
    SAVED_SITE,
    Exchange,
    RecordedPage,
    masked,
    method_of,
    page_of,
    placeholder,
    request_id,
    with_texts,
)
from wiccap_scrapy.monitor.recording.replay import portable_start
from wiccap_scrapy.monitor.recording.sampling import PageBudget
from wiccap_scrapy.monitor.recording.walk import located_tree, plain
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.model import Rule

# A cookie that could be a session's key. Hiding "en" or "true" would only spoil the pages.
_KEY_LIKE = re.compile(r"(?!/|.*://)(?=.*\d.*[A-Za-z]|.*[A-Za-z].*\d|.{16})\S{6,}")


@dataclass(frozen=True)
class Crawled:
    start: str
    exchanges: dict[str, Exchange]
    tree: Any  # What the pages gave before anything in them was hidden, itself masked.
    failures: list[str]
    hide: Callable[[str], str]


def crawl(rule: Rule, arguments: Mapping[str, str], settings: Mapping[str, str], max_pages: int) -> Crawled:
    """Crawls a sample of the site, and returns its pages and their tree. Raises BadUsage, as a run would."""
    chosen = Settings(dict(settings), "cmdline")
    check_scrapy_settings(chosen)
    plan = read_job(WdmSpider, {**arguments, "rule": rule}, chosen).plan
    return with_fetcher(plan, lambda fetcher: _Recorder(plan, arguments, fetcher, max_pages).crawl(), settings)


class _Recorder:
    def __init__(self, plan: Plan, arguments: Mapping[str, str], fetcher: Fetcher, max_pages: int) -> None:
        self.plan = plan
        self.fetcher = fetcher
        self.budget = PageBudget(max_pages)
        self.answers: dict[str, tuple[Fetch, RecordedPage | NoPage]] = {}
        self.cookies: dict[str, str] = {}  # The name of each value that was ever in the jar
        self.written = f"{plan.rule!r} {plan.start.url} {dict(arguments)}"

    def crawl(self) -> Crawled:
        start = portable_start(self.plan)
        tree, _ = located_tree(self.plan, start, self._answer)
        hide = self._hider()
        exchanges = {}
        for fetch, answer in self.answers.values():
            headers = tuple((name, hide(value)) for name, value in fetch.headers)
            fetch = fetch._replace(url=hide(fetch.url), body=fetch.body and hide(fetch.body), headers=headers)
            if isinstance(answer, RecordedPage):
                answer = replace(answer, url=hide(answer.url), text=hide(answer.text))
            else:
                answer = replace(answer, reason=answer.reason and hide(answer.reason))
            exchanges[request_id(fetch)] = Exchange(fetch.url, method_of(fetch), answer)
        failures = [*map(str, self.fetcher.failures), *filter(None, [self.fetcher.ending.reason])]
        tree, *failures = with_texts([plain(tree), *failures], lambda text: masked(hide(text)))
        return Crawled(hide(start), exchanges, tree, failures, hide)

    def _answer(self, tasks: list[Task]) -> Iterator[Page | NoPage | None]:
        """Yields the answers that we have. With none, it first fetches those that the budget allows."""
        names = [request_id(task.fetch) for task in tasks]
        if not any(name in self.answers for name in names):
            at_once = 1 if self.plan.has_own_sessions else None  # As a run does, it finishes one before the next.
            if chosen := {request_id(task.fetch): task for task in self.budget.choose(tasks)[:at_once]}:
                self._fetch(chosen)
            else:
                self.answers |= {name: (task.fetch, NoPage()) for name, task in zip(names, tasks, strict=True)}
        for name, task in zip(names, tasks, strict=True):
            page = page_of(self.answers[name][1]) if name in self.answers else None
            if page:
                self.budget.note(task, isinstance(page, Page))
            yield page

    def _fetch(self, tasks: dict[str, Task]) -> None:
        fetches = {name: task.fetch for name, task in tasks.items()}
        root = self.plan.boundary.site_root or SAVED_SITE
        real = [
            fetch._replace(url=root + fetch.url.removeprefix(SAVED_SITE)) if fetch.url.startswith(SAVED_SITE) else fetch
            for fetch in fetches.values()
        ]
        self.budget.spent += len(real)
        asked = [task._replace(fetch=fetch) for task, fetch in zip(tasks.values(), real, strict=True)]
        for (name, fetch), page in zip(fetches.items(), self.fetcher.answer(asked), strict=True):
            answer: RecordedPage | NoPage
            if isinstance(page, Page):
                answer = RecordedPage(page.url.replace(root, SAVED_SITE), page.source, page.kind, page.encoding)
            else:
                folder = file_uri_to_path(root).rstrip("/")
                answer = replace(page, reason=(page.reason or "").replace(f", {folder}", ""))
            self.answers[name] = (fetch, answer)
        for jar in list(cookie_jars(self.fetcher.crawler).values()):
            self.cookies |= {unquote((cookie.value or "").strip('"')): cookie.name for cookie in jar}

    def _hider(self) -> Callable[[str], str]:
        secrets = self.fetcher.job.secrets
        names = {
            value: f"cookie:{name}"
            for value, name in self.cookies.items()
            if _KEY_LIKE.fullmatch(value) and value not in self.written
        }
        for name, stand_in in self.plan.secrets.items():
            names[stand_in] = placeholder_name(name)
        names |= {token: "token" for token in secrets.tokens if len(token) >= MIN_MASKED_LENGTH}
        for name, stand_in in self.plan.variables.items():
            if stand_in in secrets.found_in(os.environ[name], ()):  # As in a run, not a user name or a short value.
                names[os.environ[name]] = placeholder_name(name)
        values = sorted(names, key=len, reverse=True)
        pattern = re.compile("|".join(f"({any_spelling(value)})" for value in values) or "(?!)")
        return lambda text: pattern.sub(lambda match: placeholder(names[values[(match.lastindex or 0) - 1]]), text)
