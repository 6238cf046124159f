"""Reads and checks the settings. Each group is read once, and only by a run that uses it."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from scrapy.settings import BaseSettings, default_settings

from wiccap_scrapy.crawl.browser.program import find_chromium
from wiccap_scrapy.crawl.live.supervised import PAGE_LIMIT
from wiccap_scrapy.crawl.tls import own_authorities
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.extras import require_extra
from wiccap_scrapy.monitor.drift.odds import Limits
from wiccap_scrapy.page.page import MAX_ELEMENTS

_Number = TypeVar("_Number", int, float)

_YEAR = 365 * 24 * 3600
_REACTOR = "twisted.internet.asyncioreactor.AsyncioSelectorReactor"
_GET_CHROMIUM = "Install it, as with `apt install chromium` or `playwright install chromium`, or set WDM_CHROMIUM."


class _Range(NamedTuple):
    holds: Callable[[float], bool]
    wording: str


_FROM_0 = _Range(lambda number: number >= 0, "a whole number from 0")
_FROM_1 = _Range(lambda number: number >= 1, "a whole number from 1")
_SHARE = _Range(lambda number: 0 < number <= 1, "a number above 0 and up to 1, such as {default}")
_DAYS = _Range(lambda number: number >= 0, "a number of days from 0, such as {default}")
_WAIT = _Range(lambda number: 0 <= number <= _YEAR, f"a number of seconds from 0 to {_YEAR:,}")
_SECONDS = _Range(lambda number: 1 <= number <= _YEAR, f"a number of seconds from 1 to {_YEAR:,}")


@dataclass(frozen=True)
class PolitenessConfig:
    """How far a site's wishes are followed. Times are in seconds."""

    max_crawl_delay: float
    max_retry_after: float
    is_robots_txt_required: bool

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        return cls(
            max_crawl_delay=_number(settings, "WDM_MAX_CRAWL_DELAY", 60.0, _WAIT),
            max_retry_after=_number(settings, "WDM_MAX_RETRY_AFTER", 600.0, _WAIT),
            is_robots_txt_required=_switch(settings, "WDM_ROBOTSTXT_REQUIRED", True),
        )


@dataclass(frozen=True)
class Config:
    """The settings of every run."""

    rules_dirs: list[str]
    loaders: Mapping[str, Any]
    item_classes: Mapping[str, Any]
    converters: Mapping[str, Any]
    secret_hosts: list[str]
    state_dir: str | None
    feeds: list[str]  # Their URIs.
    max_errors: int
    max_elements: int
    result_file: Path | None
    detects_error_pages: bool
    max_age_days: float
    politeness: PolitenessConfig

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        return cls(
            rules_dirs=settings.getlist("WDM_RULES_DIRS"),
            loaders=settings.getdict("WDM_LOADERS"),
            item_classes=settings.getdict("WDM_ITEM_CLASSES"),
            converters=settings.getdict("WDM_CONVERTERS"),
            secret_hosts=settings.getlist("WDM_SECRET_HOSTS"),
            state_dir=settings.get("WDM_STATE_DIR"),
            feeds=[str(uri) for uri in settings.getdict("FEEDS")],
            max_errors=_number(settings, "WDM_MAX_ERRORS", 0, _FROM_0),
            max_elements=_number(settings, "WDM_MAX_ELEMENTS", MAX_ELEMENTS, _FROM_0),
            result_file=Path(name) if (name := settings.get("WDM_RESULT_FILE")) else None,
            detects_error_pages=_switch(settings, "WDM_DETECT_ERROR_PAGES", True),
            max_age_days=_number(settings, "WDM_INCREMENTAL_MAX_AGE_DAYS", 7.0, _DAYS),
            politeness=PolitenessConfig.from_settings(settings),
        )


@dataclass(frozen=True)
class BrowserConfig:
    program: str
    max_pages: int
    timeout: int
    max_times: int

    @classmethod
    def from_settings(cls, settings: BaseSettings, rule_origin: str) -> Self:
        """Raises BadUsage if the rule can't have a browser."""
        needs = f"{rule_origin} renders pages, which needs"
        require_extra("browser", f"{rule_origin} renders pages, which", "scrapy_playwright")
        if settings["TWISTED_REACTOR"] != _REACTOR or not settings.getbool("TWISTED_REACTOR_ENABLED"):
            raise BadUsage(f"{needs} Scrapy's default reactor. Unset TWISTED_REACTOR and TWISTED_REACTOR_ENABLED.")
        named = settings["WDM_CHROMIUM"]
        program = find_chromium(named)
        if not program:
            missing = f"WDM_CHROMIUM={named} is not a program" if named else "none was found"
            raise BadUsage(f"{needs} Chromium, and {missing}. {_GET_CHROMIUM}")
        return cls(
            program,
            max_pages=_number(settings, "WDM_BROWSER_PAGES", 4, _FROM_1),
            timeout=_number(settings, "WDM_BROWSER_TIMEOUT", 30, _FROM_1),
            max_times=_number(settings, "WDM_BROWSER_MAX_TIMES", 100, _FROM_1),
        )


@dataclass(frozen=True)
class DriftConfig:
    limits: Limits
    ignored: list[str]  # Patterns of node paths.

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self | None:
        """Returns None if drift checks are off, as they are in the wizard's test crawl."""
        if not _switch(settings, "WDM_DRIFT_ENABLED", True) or PAGE_LIMIT in settings:
            return None
        limits = {
            name: _number(settings, f"WDM_DRIFT_{name.upper()}", default, _SHARE)
            for name, default in asdict(Limits()).items()
        }
        return cls(Limits(**limits), [pattern.strip() for pattern in settings.getlist("WDM_DRIFT_IGNORE")])


@dataclass(frozen=True)
class ClusterConfig:
    """The times of a shared run, in seconds."""

    lease: float
    patience: float
    expiry: float

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        """Raises BadUsage if the run can't be shared."""
        if not settings.get("REDIS_URL"):
            raise BadUsage("-a run shares a crawl through Redis. Add -s REDIS_URL=redis://HOST:6379, or leave run out.")
        if settings.get("JOBDIR"):
            raise BadUsage(
                "A shared run is kept in Redis, and resumes from there. Leave JOBDIR out, or pass -s JOBDIR=."
            )
        require_extra("cluster", "A shared run", "scrapy_redis", "redis")
        lease = _number(settings, "WDM_LEASE_SECONDS", 30.0, _SECONDS)
        patience = _number(settings, "WDM_REDIS_WAIT_SECONDS", 120.0, _SECONDS)
        expiry = _number(settings, "WDM_RUN_EXPIRY_SECONDS", 12 * 3600.0, _SECONDS)
        if expiry <= lease:
            raise BadUsage("WDM_RUN_EXPIRY_SECONDS must be more than WDM_LEASE_SECONDS, or a run could expire in use.")
        return cls(lease, patience, expiry)


def check_scrapy_settings(settings: BaseSettings) -> None:
    """Raises BadUsage with a line for each mistake that Scrapy would answer with a bare traceback."""
    if mistakes := "\n".join(setting_mistakes(settings)):
        raise BadUsage(mistakes)


def setting_mistakes(settings: BaseSettings) -> Iterator[str]:
    for name, value in settings.items():
        default = getattr(default_settings, str(name), None)
        if isinstance(value, str) and isinstance(default, bool | int | float):
            is_switch = isinstance(default, bool) or str(name).endswith("_ENABLED")  # One defaults to 1.
            try:
                (settings.getbool if is_switch else settings.getfloat)(name)
            except ValueError:
                yield _mistake(str(name), value, "True or False" if is_switch else "a number")
    try:
        own_authorities(settings)
    except BadUsage as error:
        yield str(error)
    level = settings["LOG_LEVEL"]
    if isinstance(level, str) and level not in logging.getLevelNamesMapping():
        yield _mistake("The log level", level, "DEBUG, INFO, WARNING, ERROR or CRITICAL")
    if file := settings["LOG_FILE"]:
        path = Path(file)
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            yield f"LOG_FILE={file} can't be written. Name a file in an existing folder that you can write to."


def _number(settings: BaseSettings, name: str, default: _Number, allowed: _Range) -> _Number:
    """Reads a number of the same type as its default."""
    given = settings.get(name, default)
    with suppress(ValueError):
        if allowed.holds(number := type(default)(str(given))):
            return number
    raise BadUsage(_mistake(name, given, allowed.wording.format(default=default)))


def _switch(settings: BaseSettings, name: str, default: bool) -> bool:
    try:
        return settings.getbool(name, default)
    except ValueError:
        raise BadUsage(_mistake(name, settings[name], "True or False")) from None


def _mistake(name: str, given: object, wanted: str) -> str:
    return f"{name} is {given!r}. Give {wanted}."
