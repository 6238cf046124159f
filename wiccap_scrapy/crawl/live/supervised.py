"""How the wizard and the Python API start a process that runs Scrapy. Importing this does not import Scrapy."""

import json
import sys
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.problems import Problem

# These settings pass between our own processes, and are not for users.
ENTERED = "_WDM_ENTERED"
HANDS_BACK = "_WDM_HANDS_BACK"  # The tree goes to the program that called, and needs no file.
PAGE_LIMIT = "_WDM_PAGE_LIMIT"

_PORTS = {"http": 80, "https": 443}


class Counts(NamedTuple):
    """How far a test crawl has come."""

    pages: int = 0
    records: int = 0
    errors: int = 0


class Ending(NamedTuple):
    """How a test crawl ended."""

    is_cancelled: bool
    is_at_limit: bool
    problems: Mapping[str, list[Problem]]  # As `Report.groups` gives them.
    table: str  # The summary's counts for each node.


def endpoint_of(url: str) -> str | None:
    """The host and port of an http(s) URL."""
    try:
        parts = urlsplit(url)
        port = _PORTS.get(parts.scheme) if parts.port is None else parts.port
    except ValueError:
        return None
    host = host_of(url)
    return f"{host}:{port}" if host and parts.scheme in _PORTS else None


def python_calling(module: str) -> list[str]:
    """Returns a command that runs the module's `main`. With -P, no file in the working folder can stand in for it."""
    return [sys.executable, "-P", "-c", f"from wiccap_scrapy.{module} import main; main()"]


def guarded(settings: Mapping[str, str], entered: Iterable[str]) -> dict[str, str]:
    """The settings, with all private addresses barred but the `entered` endpoints."""
    # It comes after the proxy is chosen, and after a saved site has answered.
    added = with_component(settings, "DOWNLOADER_MIDDLEWARES", "middlewares.guard.PrivateGuard", 995)
    return added | {ENTERED: ",".join(entered), "DNSCACHE_ENABLED": "True"}


def with_component(settings: Mapping[str, str], kind: str, name: str, order: int) -> dict[str, str]:
    try:
        components = {**json.loads(settings.get(kind, "{}")), f"wiccap_scrapy.crawl.{name}": order}
    except (ValueError, TypeError):
        raise ValueError(f'{kind} must be a JSON object, as in {{"shop.Component": 500}}.') from None
    return {**settings, kind: json.dumps(components)}
