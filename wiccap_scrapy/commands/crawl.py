"""`scrapy crawl`, with an exit code that tells the truth about a rule's run. Other spiders run as before."""

import argparse
import asyncio
import gc
import sys

from scrapy.commands import crawl
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from scrapy.utils.conf import feed_process_params_from_cli
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from wiccap_scrapy.crawl.config import setting_mistakes
from wiccap_scrapy.crawl.defaults import LOG_LEVEL
from wiccap_scrapy.crawl.feeds.formats import TYPED_EXPORTERS
from wiccap_scrapy.crawl.run import logger
from wiccap_scrapy.crawl.spider import WdmSpider, as_keywords
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.masking import masked
from wiccap_scrapy.rule.errors import RuleError


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        exporters = self.settings["FEED_EXPORTERS_BASE"]
        added = {format_: exporter for format_, exporter in TYPED_EXPORTERS.items() if format_ not in exporters}
        exporters.update(added, "default")  # Scrapy checks -O before the spider has brought its settings.
        super().process_options(args, opts)
        for format_ in added:
            del exporters[format_]
        if args == [WdmSpider.name]:
            # Pages make many small objects and few cycles, and the modules loaded so far will never be garbage.
            gc.set_threshold(20_000)
            gc.freeze()
            # Scrapy logs its banner before it asks the spider for settings.
            self.settings.set("LOG_LEVEL", LOG_LEVEL, priority="addon")
            if mistakes := "\n".join(setting_mistakes(self.settings)):
                raise UsageError(mistakes, print_help=False)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        process = self.crawler_process
        assert process
        if len(args) != 1 or not issubclass(spider_class := process.spider_loader.load(args[0]), WdmSpider):
            # Another spider lacks our formats, and Scrapy refuses them here as it always would.
            feed_process_params_from_cli(process.settings, opts.output or opts.overwrite_output or [])
            super().run(args, opts)
            return
        crawler = process.create_crawler(spider_class)
        crawling = process.crawl(crawler, **as_keywords(opts.spargs))
        finished = Deferred.fromFuture(crawling) if isinstance(crawling, asyncio.Future) else crawling
        assert isinstance(finished, Deferred)
        finished.addErrback(self._explain_failed_start, crawler)
        process.start()
        self.exitcode = self.exitcode or _exit_code(crawler)

    def _explain_failed_start(self, failure: Failure, crawler: Crawler) -> None:
        if isinstance(error := failure.value, RuleError | BadUsage):
            print(masked(str(error)), file=sys.stderr)
            if crawler.settings.get("LOG_FILE"):  # Under Scrapyd, that is all that anyone reads.
                logger.error("%s", error)
            self.exitcode = 2
        elif isinstance(error, Exception):
            logger.debug("The crawl could not start.", exc_info=error)
            print(
                f"The crawl could not start: {type(error).__name__}: {masked(str(error))}\n"
                "Check the settings and the components that they name. -L DEBUG shows where it was raised.",
                file=sys.stderr,
            )
            self.exitcode = 2


def _exit_code(crawler: Crawler) -> int:
    return int(crawler.stats.get_value("wdm/exit_code", 1)) if crawler.settings.frozen else 1
