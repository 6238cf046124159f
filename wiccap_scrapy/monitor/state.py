"""Where a crawl keeps what it knows from run to run. Importing this does not import Scrapy."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from wiccap_scrapy.engine.work import digest
from wiccap_scrapy.rule.lookup import bundled_rules
from wiccap_scrapy.rule.model import Rule

DEFAULT_STATE_DIR = ".wiccap/state"

_IN_EGG = re.compile(r"(?:\.egg|/\.wiccap/eggs/[^/]+)/(.+)")  # Each deployment is unpacked in another folder.


def state_folder(rule: Rule, arguments: Mapping[str, str], state_dir: str | Path | None = None) -> Path:
    """One folder, not yet created, for each rule file, set of Params and start. `state_dir` is WDM_STATE_DIR.

    A Param at its Default counts as not given, so that a rule can gain one. Other arguments don't count.
    """
    base = Path(state_dir or DEFAULT_STATE_DIR).expanduser()
    label = re.sub(r"[^A-Za-z0-9_-]+", "_", rule.path.stem if rule.path else rule.name)[:40]
    return base / f"{label}-{digest([_identity(rule, base), *crawl_scope(rule, arguments)])}"


def crawl_scope(rule: Rule, arguments: Mapping[str, str]) -> tuple[list[tuple[str, str]], str]:
    """Returns what tells one crawl with a rule from another: the Params not at their Default, and the start."""
    given = {param.name: arguments.get(param.name, param.default or "") for param in rule.params}
    params = sorted(
        (param.name, given[param.name]) for param in rule.params if given[param.name] != (param.default or "")
    )
    start = arguments.get("start_url") or ""
    if "start_urls" in arguments and "start_urls" not in given:  # By its name, so that the list can be edited.
        start = f"start_urls={Path(arguments['start_urls'].strip()).expanduser()}"
    return params, start


def _identity(rule: Rule, base: Path) -> list[str]:
    project = os.environ.get("SCRAPY_PROJECT", "")  # Scrapyd sets it.
    if rule.path is None:
        return ["name", project, rule.name]
    if in_egg := _IN_EGG.search(rule.path.absolute().as_posix()):
        return ["egg", project, in_egg[1]]
    path = rule.path.parent.resolve() / rule.path.name  # A link may be pointed at each new version of the file.
    if path.parent == bundled_rules():
        return ["bundled", path.name]
    # Relative, so that a project can be moved together with its state.
    return ["file", Path(os.path.relpath(path, base.resolve())).as_posix()]
