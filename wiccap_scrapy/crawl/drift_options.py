"""The drift checks' settings, and the profile that a run is held to."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from pathlib import Path

from scrapy.settings import BaseSettings

from wiccap_scrapy.crawl.live.supervised import PAGE_LIMIT
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.monitor.drift.keeping import Normal, read_normal
from wiccap_scrapy.monitor.drift.odds import Limits
from wiccap_scrapy.monitor.drift.store import store_path
from wiccap_scrapy.monitor.state import state_folder


@dataclass(frozen=True)
class DriftOptions:
    folder: Path
    limits: Limits
    ignored: frozenset[str]
    normal: Normal | None
    command_line: str  # What `wiccap repair` and `wiccap accept` need in order to find this state.
    trouble: str | None  # Why the state can't be read.


def drift_options(plan: Plan, arguments: Mapping[str, str], settings: BaseSettings) -> DriftOptions | None:
    """Raises ValueError now, rather than after the crawl."""
    try:
        is_enabled = settings.getbool("WDM_DRIFT_ENABLED", True)
    except ValueError:
        raise ValueError(f"WDM_DRIFT_ENABLED is {settings['WDM_DRIFT_ENABLED']!r}. Give True or False.") from None
    if not is_enabled or PAGE_LIMIT in settings:
        return None
    limits = Limits(*(_share(settings, f"WDM_DRIFT_{each.name.upper()}", each.default) for each in fields(Limits)))
    folder, normal, trouble = state_folder(plan.rule, arguments, settings.get("WDM_STATE_DIR")), None, None
    try:
        normal = read_normal(folder)
    except OSError as error:
        trouble = f"Can't read {store_path(folder)}: {error.strerror or error}."
    return DriftOptions(
        folder, limits, _ignored(plan, settings), normal, _command_line(plan, arguments, settings), trouble
    )


def _share(settings: BaseSettings, name: str, default: object) -> float:
    given = settings.get(name, default)
    try:
        if 0 < float(given) <= 1:
            return float(given)
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{name} is {given!r}. Give a number above 0 and up to 1, such as {default}.")


def _ignored(plan: Plan, settings: BaseSettings) -> frozenset[str]:
    """A pattern may match nothing here, as one project's settings serve many rules."""
    patterns = [pattern.strip() for pattern in settings.getlist("WDM_DRIFT_IGNORE")]
    paths = (node.path for node in plan.nodes)
    return frozenset(path for path in paths if any(fnmatchcase(path, pattern) for pattern in patterns))


def _command_line(plan: Plan, arguments: Mapping[str, str], settings: BaseSettings) -> str:
    defaults = {param.name: param.default or "" for param in plan.rule.params} | {"start_url": ""}
    words = [plan.rule.origin]
    for name, default in defaults.items():
        words += ["-a", f"{name}={arguments[name]}"] if arguments.get(name, default) != default else []
    if state_dir := settings.get("WDM_STATE_DIR"):
        words += ["-s", f"WDM_STATE_DIR={state_dir}"]
    return shlex.join(words)
