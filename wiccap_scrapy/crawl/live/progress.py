"""An extension that limits the wizard's test crawl, and reports on it in JSON lines."""

import json

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider

from wiccap_scrapy.crawl.live.supervised import PAGE_LIMIT
from wiccap_scrapy.crawl.spider import Component, run_of


class Progress(Component):
    def __init__(self, crawler: Crawler) -> None:
        self.run = run_of(crawler)
        self.run.dispatcher.tasks_left = crawler.settings.getint(PAGE_LIMIT)
        self.is_cut_short = False
        crawler.signals.connect(self._report, signals.response_received)
        crawler.signals.connect(self._report, signals.spider_closed)
        crawler.signals.connect(self._stop_at_limit, signals.spider_idle)

    def _stop_at_limit(self) -> None:
        self.is_cut_short = not self.run.dispatcher.tasks_left and self.run.journal.pending > 0
        if self.is_cut_short:
            raise CloseSpider("the test crawl's page limit")

    def _report(self) -> None:
        run = self.run
        counts = {
            "pages": run.dispatcher.pages,
            "records": sum(run.assembler.tally.kept[node.id] for node in run.job.plan.nodes if node.is_record),
            "errors": run.errors,
            # Being cut short is itself noted as a failure.
            "has_failed": len(run.failures) > (1 if self.is_cut_short else 0),
        }
        print(json.dumps(counts), flush=True)
