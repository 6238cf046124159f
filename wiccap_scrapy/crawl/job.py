"""What one run is asked to do: the spider's arguments and settings, read and checked once."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.settings import BaseSettings

from wiccap_scrapy.crawl.browser.options import BrowserOptions, browser_options
from wiccap_scrapy.crawl.cache_folder import place_cache
from wiccap_scrapy.crawl.change_feed import ChangeFeed
from wiccap_scrapy.crawl.drift_options import DriftOptions, drift_options
from wiccap_scrapy.crawl.loaders import compile_loaders
from wiccap_scrapy.engine.checks import SPIDER_ARGUMENTS
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.saved_files import saved_file
from wiccap_scrapy.fetch.secrets import Secrets
from wiccap_scrapy.monitor.state import state_folder
from wiccap_scrapy.output.assembler import Loader
from wiccap_scrapy.output.writers import FORMATS, partial_path
from wiccap_scrapy.rule.errors import suggest
from wiccap_scrapy.rule.lookup import find_rule
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.reader import read_rule_file

_URI_SCHEME = re.compile(r"[A-Za-z][\w+.-]+:")


@dataclass(frozen=True)
class Job:
    plan: Plan
    outputs: tuple[Path, ...]
    loaders: Mapping[int, Loader]
    secrets: Secrets
    max_errors: int
    browser: BrowserOptions | None
    arguments: Mapping[str, str] = field(default_factory=dict)  # Those that were given, and every Param.
    changes: ChangeFeed | None = None
    drift: DriftOptions | None = None


def read_job(spider_class: type[Spider], arguments: Mapping[str, Any], settings: BaseSettings) -> Job:
    given = {name: arguments.get(name, getattr(spider_class, name, None)) for name in SPIDER_ARGUMENTS}
    if not given["rule"]:
        raise BadUsage("Name a rule, as in: scrapy crawl wdm -a rule=bbc.xml")
    rule = given["rule"]
    if not isinstance(rule, Rule):
        rule = read_rule_file(find_rule(rule, settings.getlist("WDM_RULES_DIRS")))
    params = {param.name: str(arguments[param.name]) for param in rule.params if param.name in arguments}
    plan = compile_rule(rule, params, given["start_url"], given["select"], given["where"])
    _check_arguments(spider_class, rule, arguments, settings)
    _check_feeds(rule, settings)
    if not plan.start.url:
        raise BadUsage(f"{rule.origin} has no start page. Give <Wiccap> a Url, or pass -a start_url=URL.")
    if refusal := plan.boundary.refusal(plan.start.url):
        raise BadUsage(f"Can't start at {plan.start.url}. {refusal}")
    try:
        loaders = compile_loaders(plan, settings.getdict("WDM_LOADERS"))
        secrets = Secrets(plan, os.environ, settings.getlist("WDM_SECRET_HOSTS"))
        browser = browser_options(plan, settings)
    except ValueError as error:
        raise BadUsage(str(error)) from None
    if plan.boundary.site_root and not os.path.isfile(path := saved_file(plan.start.url)[0]):  # noqa: PTH113
        raise BadUsage(
            f"{'start_url' if given['start_url'] else f'The Url of {rule.origin}'} was taken for a saved page, "
            f"and there is no file {path} . For a live site, start the address with https://."
        )
    max_errors = str(settings.get("WDM_MAX_ERRORS", 0)).strip()
    if not max_errors.isdecimal():
        raise BadUsage(f"WDM_MAX_ERRORS is {max_errors!r}. Give a whole number from 0.")
    texts = {param.name: param.default or "" for param in rule.params} | params
    texts |= {name: str(value) for name, value in given.items() if value is not None and name != "rule"}
    place_cache(settings)
    outputs = _outputs(given["out"], rule, settings)
    changes = None if given["changes"] is None else _change_feed(plan, texts, settings)
    try:
        drift = drift_options(plan, texts, settings)
    except ValueError as error:
        raise BadUsage(str(error)) from None
    return Job(plan, outputs, loaders, secrets, int(max_errors), browser, texts, changes, drift)


def _change_feed(plan: Plan, arguments: Mapping[str, str], settings: BaseSettings) -> ChangeFeed:
    name = arguments["changes"].strip()
    path = Path(name).expanduser()
    if path.suffix.lower() not in (".jsonl", ".jl", ".ndjson") or "://" in name:
        raise BadUsage(
            f"changes={name}: changes are written to a local file of JSON lines. Name one that ends in .jsonl."
        )
    feeds = {Path(str(uri).removeprefix("file://")).resolve() for uri in settings.getdict("FEEDS")}
    if feeds & {path.resolve(), partial_path(path).resolve()}:
        raise BadUsage(f"changes={name} would overwrite a feed. Choose another name.")
    if not _can_create(path):
        raise BadUsage(f"changes={name} can't be written. Name a file in a folder that you can write to.")
    try:
        return ChangeFeed.open(path, state_folder(plan.rule, arguments, settings.get("WDM_STATE_DIR")), plan)
    except ValueError as error:
        raise BadUsage(str(error)) from None


def _check_arguments(
    spider_class: type[Spider], rule: Rule, arguments: Mapping[str, Any], settings: BaseSettings
) -> None:
    """A mistyped argument would otherwise give a clean run of the wrong crawl."""
    known = [*SPIDER_ARGUMENTS, *(param.name for param in rule.params)]
    feed_uris = " ".join(map(str, settings.getdict("FEEDS")))
    for name in arguments:
        is_declared = hasattr(spider_class, name) and not callable(getattr(spider_class, name))
        is_own = is_declared and name != "name" and not hasattr(Spider, name)
        if not (name in known or name.startswith("_") or is_own or f"%({name})" in feed_uris):
            raise BadUsage(f"-a {name} is not an argument of the spider or a Param of the rule. {suggest(name, known)}")
    for param in rule.params:
        if param.default is None and param.name not in arguments:
            raise BadUsage(
                f"{rule.origin}:{param.layout.line}: Param {param.name} has no Default. Pass -a {param.name}=VALUE."
            )


def _check_feeds(rule: Rule, settings: BaseSettings) -> None:
    """Scrapy would find out only with the first item."""
    for uri in map(str, settings.getdict("FEEDS")):
        if _URI_SCHEME.match(uri):
            continue
        path = Path(uri)
        if rule.path and path.resolve() == rule.path.resolve():
            raise BadUsage(f"The feed {uri} would overwrite the rule. Choose another name.")
        if not (_can_create(path) or (os.access(path, os.W_OK) and not path.is_dir())):
            raise BadUsage(f"The feed {uri} can't be written. Name a file in a folder that you can write to.")


def _can_create(path: Path) -> bool:
    folder = next((parent for parent in path.resolve().parents if parent.exists()), path)
    return not path.is_dir() and folder.is_dir() and os.access(folder, os.W_OK)


def _outputs(out: str | Path | None, rule: Rule, settings: BaseSettings) -> tuple[Path, ...]:
    feeds = [str(uri) for uri in settings.getdict("FEEDS")]
    paths = [Path(name.strip()).expanduser() for name in str(out or "").split(",") if name.strip()]
    if not paths and not feeds:
        paths = [Path("output", f"{rule.path.stem if rule.path else rule.name.replace('/', '-')}.json")]
    taken = {Path(uri).resolve(): "a feed" for uri in feeds} | ({rule.path.resolve(): "the rule"} if rule.path else {})
    for path in paths:
        if path.suffix.lower() not in FORMATS:
            raise BadUsage(f"out={path}: the tree is written as .json or .xml. For other formats use -O {path}.")
        if path.resolve() in taken:
            raise BadUsage(f"out={path} would overwrite {taken[path.resolve()]}. Choose another name.")
        if not _can_create(path):
            raise BadUsage(f"out={path} can't be written. Name a file in a folder that you can write to.")
    return tuple(dict.fromkeys(paths))
