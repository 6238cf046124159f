"""Limits the wizard's test crawl, and reports on it in JSON lines."""

import json
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider

from wiccap_scrapy.crawl.live.supervised import PAGE_LIMIT
from wiccap_scrapy.crawl.spider import run_of


class Progress:
    """An extension."""

    def __init__(self, crawler: Crawler) -> None:
        self.run = run_of(crawler)
        self.run.tasks_left = crawler.settings.getint(PAGE_LIMIT)
        self.is_cut_short = False
        crawler.signals.connect(self._report, signals.response_received)
        crawler.signals.connect(self._report, signals.spider_closed)
        crawler.signals.connect(self._stop_at_limit, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _stop_at_limit(self) -> None:
        self.is_cut_short = not self.run.tasks_left and self.run.journal.pending > 0
        if self.is_cut_short:
            raise CloseSpider("the test crawl's page limit")

    def _report(self) -> None:
        run = self.run
        counts = {
            "pages": run.pages,
            "records": sum(run.assembler.tally.kept[node.id] for node in run.job.plan.nodes if node.is_record),
            "errors": run.errors,
            # Being cut short is itself noted as a failure.
            "has_failed": len(run.failures) > self.is_cut_short,
        }
        print(json.dumps(counts), flush=True)
