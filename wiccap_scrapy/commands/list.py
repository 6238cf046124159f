"""`scrapy list`, which Scrapyd also asks. Scrapy's own runs no add-ons, so it would not show `wdm`."""

import argparse

from scrapy.addons import AddonManager
from scrapy.commands import list as list_spiders


class Command(list_spiders.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        AddonManager.load_pre_crawler_settings(self.settings)
        super().run(args, opts)
