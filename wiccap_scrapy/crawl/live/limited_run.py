"""The child's side of the wizard's test crawl, which has a page limit and ends at once on SIGTERM."""

import os
import signal
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DontCloseSpider
from scrapy.utils.asyncio import create_looping_call
from scrapy.utils.defer import deferred_from_coro

from wiccap_scrapy import settings as own_project
from wiccap_scrapy.crawl._compat import is_closing
from wiccap_scrapy.crawl.live.supervised import PAGE_LIMIT, Counts, Ending
from wiccap_scrapy.crawl.live.whole_run import SECONDS_BETWEEN_LOOKS, finish_of, masked_problems, run_whole
from wiccap_scrapy.crawl.spider import run_of
from wiccap_scrapy.output.summary import summarise

_AT_LIMIT = "the test crawl's page limit"
_CANCELLED = "cancelled"


def run_limited(
    arguments: Mapping[str, Any], settings: Mapping[str, Any], send: Callable[[Counts | Ending], None]
) -> None:
    """Crawls as `wiccap run` does, with no project's pipelines. It sends Counts as it goes, and last an Ending."""
    os.environ["SCRAPY_SETTINGS_MODULE"] = own_project.__name__
    run_whole(None, arguments, settings, lambda _item: None, partial(_Supervisor, send))


class _Supervisor:
    def __init__(self, send: Callable[[Counts | Ending], None], crawler: Crawler) -> None:
        self._send = send
        self._crawler = crawler
        self._is_told_to_stop = False
        signal.signal(signal.SIGTERM, self._note_signal)  # This also keeps it alive: signals refer weakly.
        crawler.signals.connect(self._begin, signals.spider_opened)
        crawler.signals.connect(self._on_idle, signals.spider_idle)
        crawler.signals.connect(self._tell_ending, signals.spider_closed)

    def _begin(self) -> None:
        self._run = run_of(self._crawler)
        self._run.dispatcher.tasks_left = self._crawler.settings.getint(PAGE_LIMIT)
        self._looking = create_looping_call(self._look)
        self._looking.start(SECONDS_BETWEEN_LOOKS)

    def _note_signal(self, _number: int, _frame: object) -> None:
        self._is_told_to_stop = True

    def _look(self) -> None:
        run = self._run
        self._count()
        if not self._is_told_to_stop or run.is_releasing or run.dispatcher.stopped_because or is_closing(self._crawler):
            return
        if run.journal.pending:
            run.dispatcher.stopped_because = _CANCELLED
            deferred_from_coro(self._end_now())

    async def _end_now(self) -> None:
        """Finishes the run and its files. Scrapy's own stop would first wait for every request that is queued."""
        crawler = self._crawler
        await crawler.signals.send_catch_log_async(signals.spider_closed, spider=crawler.spider, reason=_CANCELLED)
        self._run.close()
        os._exit(0)

    def _on_idle(self) -> None:
        dispatcher = self._run.dispatcher
        if dispatcher.stopped_because == _CANCELLED:
            raise DontCloseSpider  # That would finish the run a second time.
        if not dispatcher.tasks_left and self._run.journal.pending:
            raise CloseSpider(_AT_LIMIT)

    def _count(self) -> None:
        run = self._run
        records = sum(run.assembler.tally.kept[node.id] for node in run.job.plan.nodes if node.is_record)
        self._send(Counts(run.dispatcher.pages, records, run.errors))

    def _tell_ending(self, reason: str) -> None:
        report = finish_of(self._crawler).report
        self._count()
        table = self._run.job.secrets.mask(summarise(report.tally))
        self._send(Ending(reason == _CANCELLED, reason == _AT_LIMIT, masked_problems(report), table))
