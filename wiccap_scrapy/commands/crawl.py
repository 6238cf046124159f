"""`scrapy crawl`, with an exit code that tells the truth about a rule's run. Other spiders run as before."""

import argparse
import sys

from scrapy.commands import crawl

from wiccap_scrapy.crawl.defaults import LOG_LEVEL
from wiccap_scrapy.crawl.job import BadUsage, read_job
from wiccap_scrapy.crawl.spider import WdmSpider
from wiccap_scrapy.rule.errors import RuleError


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        if self.settings is not None and args == [WdmSpider.name]:
            # Scrapy logs its banner before it asks the spider for settings.
            self.settings.set("LOG_LEVEL", LOG_LEVEL, priority="addon")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        process = self.crawler_process
        assert process
        if len(args) != 1 or not issubclass(spider_class := process.spider_loader.load(args[0]), WdmSpider):
            super().run(args, opts)
            return
        crawler = self._create_crawler(spider_class)
        try:
            read_job(spider_class, opts.spargs, crawler.settings)
        except (RuleError, BadUsage) as error:
            print(error, file=sys.stderr)
            self.exitcode = 2
            return
        process.crawl(crawler, **opts.spargs)
        process.start()
        self.exitcode = crawler.stats.get_value("wdm/exit_code", 1) if crawler.settings.frozen else 1
