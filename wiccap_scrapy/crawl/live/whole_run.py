"""Runs a whole crawl in this process, for a program that wants its data back and no files."""

import asyncio
import gc
import io
import json
import os
import signal
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler, CrawlerProcess
from scrapy.settings import SETTINGS_PRIORITIES, Settings, default_settings
from scrapy.utils.asyncio import create_looping_call
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.project import get_project_settings
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from wiccap_scrapy.crawl.config import check_scrapy_settings
from wiccap_scrapy.crawl.defaults import LOG_LEVEL
from wiccap_scrapy.crawl.finish import Finish
from wiccap_scrapy.crawl.live.supervised import HANDS_BACK
from wiccap_scrapy.crawl.pipeline import TreePipeline
from wiccap_scrapy.crawl.project import use_project_converters
from wiccap_scrapy.crawl.report import Report
from wiccap_scrapy.crawl.spider import WdmSpider, as_keywords
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.errors import BadUsage, WiccapError
from wiccap_scrapy.output.writers import write_tree
from wiccap_scrapy.problems import Problem

# In a project's settings, these are for its scheduled runs, whose files a call must not touch.
_PROJECTS_OWN: dict[str, Any] = {
    "FEEDS": {},
    "FEED_URI": None,
    "JOBDIR": None,
    "LOG_FILE": None,
    "WDM_RESULT_FILE": None,
}
SECONDS_BETWEEN_LOOKS = 0.1


class EndedRun(NamedTuple):
    plan: Plan
    tree: dict[str, Any]
    problems: list[Problem]
    warnings: list[Problem]
    stats: dict[str, Any]
    files: tuple[Path, ...]


def run_whole(
    spider: type[WdmSpider] | None,
    arguments: Mapping[str, Any],
    given: Mapping[str, Any],
    on_item: Callable[[Any], None],
    prepare: Callable[[Crawler], object] = lambda _crawler: None,
) -> EndedRun:
    """Crawls, with the `given` settings on top of the project's. Raises RuleError, BadUsage or KeyboardInterrupt."""
    if spider and not issubclass(spider, WdmSpider):
        raise BadUsage(f"{spider.__name__} is not a subclass of WdmSpider. Give one, or a rule.")
    gc.set_threshold(20_000)  # Pages make many small objects and few cycles.
    gc.freeze()
    failures: list[Failure] = []
    try:
        process = _process_for(_settings_with(given))
        crawler = process.create_crawler(spider or WdmSpider)
        watcher = _Watcher(crawler, on_item)
        prepare(crawler)
        crawling = process.crawl(crawler, **as_keywords(dict(arguments)))
        finished = Deferred.fromFuture(crawling) if isinstance(crawling, asyncio.Future) else crawling
        finished.addErrback(failures.append)
        process.start(install_signal_handlers=False)
        if failures:
            failures[0].raiseException()
    except WiccapError:
        raise
    except Exception as error:
        raise BadUsage(
            f"The crawl could not start: {type(error).__name__}: {error}\n"
            "Check the settings and the components that they name."
        ) from error
    if watcher.signal == signal.SIGINT:
        raise KeyboardInterrupt
    return watcher.ended_run()


def _settings_with(given: Mapping[str, Any]) -> Settings:
    use_project_converters()
    settings = get_project_settings()
    sys.path.append(os.curdir)  # As for `wiccap run`, a setting may name a module in the working folder.
    settings.setdict({"LOG_LEVEL": LOG_LEVEL, "WDM_RULES_DIRS": os.environ.get("WDM_RULES_DIRS")}, "addon")
    keeps_state = {} if "WDM_STATE_DIR" in given else {"WDM_DRIFT_ENABLED": False}
    settings.setdict(_PROJECTS_OWN | keeps_state, SETTINGS_PRIORITIES["project"] + 1)
    settings.setdict({**given, HANDS_BACK: True}, "cmdline")
    check_scrapy_settings(settings)
    return settings


def _process_for(settings: Settings) -> AsyncCrawlerProcess | CrawlerProcess:
    """Chooses as Scrapy's commands do."""
    is_usual = settings["TWISTED_REACTOR"] == default_settings.TWISTED_REACTOR
    if (is_usual and not settings.getbool("FORCE_CRAWLER_PROCESS")) or not settings.getbool("TWISTED_REACTOR_ENABLED"):
        return AsyncCrawlerProcess(settings)
    return CrawlerProcess(settings)


def finish_of(crawler: Crawler) -> Finish:
    pipeline = crawler.get_item_pipeline(TreePipeline)
    if pipeline is None:
        raise BadUsage("The pipeline that builds the tree is switched off. Leave ITEM_PIPELINES_BASE alone.")
    return pipeline.finish


def masked_problems(report: Report) -> dict[str, list[Problem]]:
    """Returns the run's failures, errors and warnings, with no secret in them."""
    mask = report.run.job.secrets.mask
    return {
        label: [replace(each, message=mask(each.message), url=each.url and mask(each.url)) for each in problems]
        for label, problems in report.groups().items()
    }


class _Watcher:
    """Collects what a crawl gives, and stops it on a signal.

    Scrapy's own handler would take a second signal for an order to drop everything. Here Ctrl-C comes twice: from the
    terminal, and from the parent.
    """

    def __init__(self, crawler: Crawler, on_item: Callable[[Any], None]) -> None:
        self.signal: int | None = None
        self._crawler = crawler
        self._on_item = on_item
        self._tree: dict[str, Any] = {}
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._note_signal)
        crawler.signals.connect(self._watch_for_signal, signals.engine_started)
        crawler.signals.connect(self._pass_on, signals.item_scraped)
        crawler.signals.connect(self._read_tree, signals.spider_closed)

    def ended_run(self) -> EndedRun:
        report = finish_of(self._crawler).report
        job, groups = report.run.job, masked_problems(report)
        files = tuple(map(Path, report.result()["files"]))
        problems = groups["failed"] + groups["error"]
        return EndedRun(job.plan, self._tree, problems, groups["warning"], self._crawler.stats.get_stats(), files)

    def _pass_on(self, item: Any) -> None:
        self._on_item(item)

    def _read_tree(self) -> None:
        finish = finish_of(self._crawler)
        if finish.tree:
            write_tree(file := io.BytesIO(), ".json", finish.run.job.plan.root, finish.tree, finish.run.spool.encode)
            self._tree = json.loads(file.getvalue())

    def _note_signal(self, number: int, _frame: object) -> None:
        self.signal = self.signal or number

    def _watch_for_signal(self) -> None:
        def look() -> None:
            if self.signal and self._crawler.crawling:
                deferred_from_coro(self._crawler.stop_async())

        self._looking = create_looping_call(look)
        self._looking.start(SECONDS_BETWEEN_LOOKS)
