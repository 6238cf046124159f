"""Adds the `wdm` spider to a Scrapy project."""

from scrapy.settings import BaseSettings

_SPIDER_MODULE = "wiccap_scrapy.crawl.spider"


class Addon:
    """Changes nothing for the project's other spiders: `wdm` brings its own settings."""

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        settings.add_to_list("SPIDER_MODULES", _SPIDER_MODULE)
