"""The spider's own settings and components. Whatever the user sets comes first."""

import logging
from importlib.metadata import version
from pathlib import Path
from typing import Any

from scrapy import logformatter
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings
from scrapy.utils.conf import closest_scrapy_cfg
from scrapy.utils.misc import load_object

from wiccap_scrapy.crawl._compat import waiting_downloader
from wiccap_scrapy.crawl.feeds.formats import TYPED_EXPORTERS
from wiccap_scrapy.page.page import MAX_PAGE_BYTES

logger = logging.getLogger("wdm")

LOG_LEVEL = "WARNING"
ADDON = SETTINGS_PRIORITIES["addon"]
PRODUCT_TOKEN = "wiccap-scrapy"  # Our name in a robots.txt.
SCRAPY_ROBOTS = "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware"

_HERE = "wiccap_scrapy.crawl"
_PACER = f"{_HERE}.politeness.pacer.Pacer"
DEFAULTS = {
    "ROBOTSTXT_OBEY": True,
    "AUTOTHROTTLE_ENABLED": True,
    "AUTOTHROTTLE_START_DELAY": 0.25,
    "AUTOTHROTTLE_TARGET_CONCURRENCY": 2.0,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "DOWNLOAD_MAXSIZE": MAX_PAGE_BYTES,
    "DOWNLOAD_WARNSIZE": 0,
    "DOWNLOAD_TIMEOUT": 60,
    "FEED_EXPORT_ENCODING": "utf-8",
    "CONCURRENT_ITEMS": 1,
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",  # Too few wait there to choose among hosts.
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",  # Rows wait less for those before them.
    "WARN_ON_GENERATOR_RETURN_VALUE": False,  # Scrapy would parse the callback's source to tell.
    "LOG_LEVEL": LOG_LEVEL,
    "LOG_FORMATTER": f"{_HERE}.defaults.LogFormatter",
    "STATS_CLASS": f"{_HERE}._compat.Stats",
    "RETRY_GIVE_UP_LOG_LEVEL": "INFO",  # The failure is reported with its node.
}
# Scrapy imports an extension before it looks at its switch, and these two bring a web and a telnet server along.
_SWITCHES = {
    "scrapy.extensions.remote_control.RemoteControl": "REMOTE_CONTROL_ENABLED",
    "scrapy.extensions.telnet.TelnetConsole": "TELNETCONSOLE_ENABLED",
}
# They go into the *_BASE settings. An add-on or `update_settings` that assigns an ordinary one would drop the guards.
_COMPONENTS: dict[str, dict[str, int | str]] = {
    "DOWNLOADER_MIDDLEWARES_BASE": {
        f"{_HERE}.middlewares.guard.Guard": 60,
        f"{_HERE}.middlewares.rule_headers.AddRuleHeaders": 70,  # The rule's overrule Scrapy's default headers.
        f"{_HERE}.middlewares.verdict.PageVerdict": 535,  # It sees a response after the browser does.
        _PACER: 560,  # It sees a response before RetryMiddleware does.
        f"{_HERE}.middlewares.verdict.PromptRefresh": 585,
        f"{_HERE}.middlewares.verdict.WholeBody": 595,
        f"{_HERE}.addresses.AbsoluteLocation": 605,
        f"{_HERE}.middlewares.link_cookies.LinkCookies": 710,
        f"{_HERE}.middlewares.guard.ProxyPasswords": 749,
        f"{_HERE}.middlewares.verdict.CacheGuard": 905,
        f"{_HERE}.middlewares.saved_site.SavedSite": 990,
    },
    "DOWNLOAD_HANDLERS_BASE": {"https": f"{_HERE}.tls.HttpsHandler"},
    "SPIDER_MIDDLEWARES_BASE": {f"{_HERE}.pipeline.ItemsInOrder": -1},
    "EXTENSIONS_BASE": {f"{_HERE}.scrapyd_log.KeptLog": 0},
    "ITEM_PIPELINES_BASE": {f"{_HERE}.pipeline.TreePipeline": 1_000_000},
    "FEED_EXPORTERS_BASE": {
        "csv": f"{_HERE}.feeds.exporters.CsvExporter",
        "xml": f"{_HERE}.feeds.exporters.XmlExporter",
        "json": f"{_HERE}.feeds.exporters.JsonExporter",
        **dict.fromkeys(("jsonl", "jsonlines", "jl"), f"{_HERE}.feeds.exporters.JsonLinesExporter"),
        **TYPED_EXPORTERS,
    },
    "FEED_STORAGES_BASE": {"": f"{_HERE}.feeds.storage.FileStorage", "file": f"{_HERE}.feeds.storage.FileStorage"},
}


class Addon:
    """Adds the `wdm` spider to a Scrapy project. Other spiders run as before, as `wdm` brings its own settings."""

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        settings.add_to_list("SPIDER_MODULES", f"{_HERE}.spider")


def apply_defaults(settings: BaseSettings) -> None:
    settings.setdict(
        {**DEFAULTS, "USER_AGENT": f"{PRODUCT_TOKEN}/{version('wiccap-scrapy')} (a Scrapy crawler)"}, "addon"
    )
    for name, components in _COMPONENTS.items():
        _add(settings, name, components)
    _replace_middleware(settings, SCRAPY_ROBOTS, f"{_HERE}.politeness.robots.RobotsTxt")
    downloader = waiting_downloader(settings["DOWNLOADER"])
    settings.set("DOWNLOADER", downloader, max(settings.getpriority("DOWNLOADER") or 0, ADDON))
    switched_off = {name for name, switch in _SWITCHES.items() if not settings.getbool(switch)}
    wanted = {name: place for name, place in settings["EXTENSIONS_BASE"].items() if name not in switched_off}
    settings.set("EXTENSIONS_BASE", wanted, max(settings.getpriority("EXTENSIONS_BASE") or 0, ADDON))


def enable_rendering(settings: BaseSettings) -> None:
    # Responses reach it after retries, redirects and decompression.
    _add(settings, "DOWNLOADER_MIDDLEWARES_BASE", {f"{_HERE}.browser.middleware.Renderer": 540})


def enable_sharing(settings: BaseSettings) -> None:
    """Schedules through Redis. It overrules a project's own scrapy-redis, which would lose or pickle requests."""
    fixed = {
        "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
        "SCHEDULER_QUEUE_CLASS": f"{_HERE}.cluster.queue.LeasingQueue",
        "SCHEDULER_SERIALIZER": "json",
        "SCHEDULER_PERSIST": True,
        "SCHEDULER_FLUSH_ON_START": False,
        "DUPEFILTER_CLASS": f"{_HERE}.cluster.queue.OwnDupeFilter",
    }
    settings.setdict(fixed, settings.maxpriority())
    _replace_middleware(settings, _PACER, f"{_HERE}.cluster.pacing.SharedPacer")


def disable_sharing(settings: BaseSettings) -> None:
    """Undoes a project's own scrapy-redis, which would pickle our requests, secrets and all, and mix all rules'."""
    for name in ("SCHEDULER", "DUPEFILTER_CLASS"):
        ancestors = getattr(load_object(settings[name]), "__mro__", ())
        if any(ancestor.__module__.startswith("scrapy_redis.") for ancestor in ancestors):
            settings.set(name, getattr(default_settings, name), settings.maxpriority())
    if settings.get("REDIS_URL") and settings.getpriority("REDIS_URL") == SETTINGS_PRIORITIES["cmdline"]:
        logger.warning("This crawl runs alone. To share it through REDIS_URL, add -a run=NAME.")


def place_cache(settings: BaseSettings) -> None:
    """Gives the HTTP cache an absolute folder. With no scrapy.cfg, Scrapy would silently turn the cache off."""
    if settings.getbool("HTTPCACHE_ENABLED") and not closest_scrapy_cfg():
        folder = Path(".scrapy", settings["HTTPCACHE_DIR"]).absolute()
        settings.set("HTTPCACHE_DIR", str(folder), settings.getpriority("HTTPCACHE_DIR") or 0)


def _add(settings: BaseSettings, name: str, components: dict[str, int | str]) -> None:
    settings.set(name, {**settings[name], **components}, max(settings.getpriority(name) or 0, ADDON))


def _replace_middleware(settings: BaseSettings, old: str, new: str) -> None:
    if (place := settings["DOWNLOADER_MIDDLEWARES_BASE"].pop(old, None)) is not None:
        _add(settings, "DOWNLOADER_MIDDLEWARES_BASE", {new: place})


class LogFormatter(logformatter.LogFormatter):
    """Skips the DEBUG record that Scrapy builds for each page and item, unless a handler will take it."""

    def crawled(self, *arguments: Any, **named: Any) -> Any:
        return super().crawled(*arguments, **named) if _is_debugging() else None

    def scraped(self, *arguments: Any, **named: Any) -> Any:
        return super().scraped(*arguments, **named) if _is_debugging() else None


def _is_debugging() -> bool:
    return any(handler.level <= logging.DEBUG for handler in logging.root.handlers)
