"""Lets Scrapy's HTTP cache work where there is no scrapy.cfg."""

from pathlib import Path

from scrapy.settings import BaseSettings
from scrapy.utils.conf import closest_scrapy_cfg


def place_cache(settings: BaseSettings) -> None:
    """Under `wiccap run` and Scrapyd, Scrapy finds no home for a relative folder, and silently turns the cache off."""
    if settings.getbool("HTTPCACHE_ENABLED") and not closest_scrapy_cfg():
        folder = Path(".scrapy", settings["HTTPCACHE_DIR"]).absolute()
        settings.set("HTTPCACHE_DIR", str(folder), settings.getpriority("HTTPCACHE_DIR") or 0)
