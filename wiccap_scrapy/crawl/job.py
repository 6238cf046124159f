"""What one run is asked to do: the spider's arguments and settings, read and checked once."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from wiccap_scrapy.crawl.config import BrowserConfig, Config, DriftConfig
from wiccap_scrapy.crawl.database.address import DatabaseAddress, read_address
from wiccap_scrapy.crawl.feeds.formats import check_typed_feeds
from wiccap_scrapy.crawl.item_classes import compile_item_classes
from wiccap_scrapy.crawl.later_arguments import is_declared, prefixed_arguments
from wiccap_scrapy.crawl.live.supervised import HANDS_BACK
from wiccap_scrapy.crawl.loaders import compile_loaders
from wiccap_scrapy.crawl.starts import StartList, compile_for_starts
from wiccap_scrapy.engine.checks import LATER_ARGUMENTS, SPIDER_ARGUMENTS
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.own_converters import REGISTRY
from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import Task
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.saved_site import saved_file
from wiccap_scrapy.fetch.secrets import Secrets
from wiccap_scrapy.monitor.changes.identity import check_keys, is_keyed
from wiccap_scrapy.monitor.state import state_folder
from wiccap_scrapy.output.builder import Loader
from wiccap_scrapy.output.layout import ItemLayout, choose_rows
from wiccap_scrapy.output.writers import FORMATS, partial_path
from wiccap_scrapy.rule.errors import suggest
from wiccap_scrapy.rule.lookup import find_rule
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.reader import read_rule_file

NO_SAVED_SITE = "A saved site can't be rendered. Crawl the live site with start_url, or serve the folder over HTTP."
_URI_SCHEME = re.compile(r"[A-Za-z][\w+.-]+:")


@dataclass(frozen=True)
class Job:
    plan: Plan
    config: Config
    secrets: Secrets
    browser: BrowserConfig | None
    arguments: Mapping[str, str] = field(default_factory=dict)  # Those that were given, and every Param.
    loaders: Mapping[int, Loader] = field(default_factory=dict)
    item_classes: Mapping[NodePlan, type] = field(default_factory=dict)
    outputs: tuple[Path, ...] = ()
    changes: Path | None = None
    drift: DriftConfig | None = None
    is_inspection: bool = False  # A command such as `scrapy parse` only looks at pages, and is no run.
    hands_back: bool = False  # A program waits for the tree.
    rows: str | None = None
    starts: StartList | None = None
    database: DatabaseAddress | None = None

    @property
    def is_incremental(self) -> bool:
        return "incremental" in self.arguments and all(param.name != "incremental" for param in self.plan.rule.params)

    @cached_property
    def layout(self) -> ItemLayout:
        return choose_rows(self.plan, self.rows) if self.rows else ItemLayout(self.plan)

    @property
    def needs_tree(self) -> bool:
        return self.hands_back or bool(self.outputs or self.database or self.changes)

    def first_task(self) -> Task:
        return self.starts.task(self.plan, 0) if self.starts else self.plan.first_task()

    @property
    def state_folder(self) -> Path:
        return state_folder(self.plan.rule, self.arguments, self.config.state_dir)


def rule_of(spider_class: type[Spider], arguments: Mapping[str, Any], settings: BaseSettings) -> Rule:
    """Returns the rule that the arguments or the class name. Raises RuleError or BadUsage."""
    if not (rule := arguments.get("rule", getattr(spider_class, "rule", None))):
        raise BadUsage("Name a rule, as in: scrapy crawl wdm -a rule=bbc.xml")
    if isinstance(rule, Rule):
        return rule
    return read_rule_file(find_rule(rule, Config.from_settings(settings).rules_dirs))


def read_job(
    spider_class: type[Spider], arguments: Mapping[str, Any], settings: BaseSettings, own_starts: Any = None
) -> Job:
    """Returns the job, or raises RuleError or BadUsage. It opens no store and changes no setting.

    `own_starts` is the spider's `start_urls`, which its constructor may have set.
    """
    config = Config.from_settings(settings)
    REGISTRY.references.update(config.converters)
    rule = rule_of(spider_class, arguments, settings)
    given = _given(spider_class, rule, arguments, own_starts)
    given |= prefixed_arguments(spider_class, rule, arguments, config.feeds)
    params = {param.name: str(arguments[param.name]) for param in rule.params if param.name in arguments}
    rows, listed = given.pop("rows"), given.pop("start_urls")
    database = given.pop("db")  # It may hold a password, so it stays out of the arguments that are stored.
    starts = None if listed is None else StartList.of(listed, f"{spider_class.__name__}.start_urls")
    plan = compile_for_starts(rule, params, given, starts)
    _check_arguments(spider_class, rule, arguments, config.feeds)
    _check_feeds(rule, config.feeds)
    check_typed_feeds(settings)
    given["incremental"] = _incremental(given["incremental"], plan, given["run"])
    secrets = secrets_for(plan, config, starts)  # It knows better why a Url that is a secret won't do.
    _check_start(plan, "start_url" if given["start_url"] else f"The Url of {rule.origin}")
    texts = {param.name: param.default or "" for param in rule.params} | params
    texts |= {name: str(value) for name, value in given.items() if value is not None}
    if starts:
        texts["start_urls"] = starts.name
    hands_back = settings.getbool(HANDS_BACK)
    job = Job(
        plan,
        config,
        secrets,
        browser_for(plan, settings),
        arguments=texts,
        loaders=compile_loaders(plan, config.loaders),
        item_classes=compile_item_classes(plan, config.item_classes),
        outputs=() if hands_back and not given["out"] else _outputs(given["out"], rule, config.feeds),
        changes=_changes_file(texts["changes"].strip(), plan, config.feeds) if "changes" in texts else None,
        drift=DriftConfig.from_settings(settings),
        hands_back=hands_back,
        rows=rows,
        starts=starts,
        database=None if database is None else _database(database, plan),
    )
    _ = job.layout  # An unknown name is refused now.
    return job


def secrets_for(plan: Plan, config: Config, starts: StartList | None) -> Secrets:
    secrets = Secrets(plan, os.environ, config.secret_hosts)
    if starts:
        secrets.mask_in_urls(starts.credentials)
    return secrets


def _given(spider_class: type[Spider], rule: Rule, arguments: Mapping[str, Any], own_starts: Any) -> dict[str, Any]:
    """Returns the spider's own arguments but the rule, with None for those that it was not given."""
    given = {
        name: arguments.get(name, getattr(spider_class, name, None)) for name in SPIDER_ARGUMENTS if name != "rule"
    }
    if "start_urls" not in arguments:
        given["start_urls"] = None if given["start_url"] else own_starts or None
    given |= {param.name: None for param in rule.params if param.name in LATER_ARGUMENTS}
    if given["start_urls"] is not None and arguments.get("start_url"):
        raise BadUsage("Give start_url or start_urls, and not both.")
    return given


def as_inspection(job: Job, settings: BaseSettings) -> Job:
    """Returns the job with no output and no state."""
    disable_outputs(settings)
    config = replace(job.config, feeds=[], result_file=None)
    arguments = {name: value for name, value in job.arguments.items() if name != "run"}
    job = replace(job, database=None)
    return replace(job, config=config, arguments=arguments, outputs=(), changes=None, drift=None, is_inspection=True)


def disable_outputs(settings: BaseSettings) -> None:
    """Keeps Scrapy from writing a JOBDIR, or any feed that the command line does not name."""
    settings.set("FEEDS", {}, SETTINGS_PRIORITIES["cmdline"] - 1)
    settings.setdict({"JOBDIR": None, "FEED_URI": None}, settings.maxpriority())


def browser_for(plan: Plan, settings: BaseSettings) -> BrowserConfig | None:
    """Returns None if the selected branches render nothing."""
    links = (link for node in plan.root.walk() for link in (node.next_link, *(stage.link for stage in node.stages)))
    renders_login = plan.login_url and plan.rule.login and plan.rule.login.render
    if not (renders_login or any(link and link.rendering for link in links)):
        return None
    if plan.start.rendering and plan.start.url.startswith("file:"):
        raise BadUsage(f"{plan.rule.origin} renders its start page. {NO_SAVED_SITE}")
    return BrowserConfig.from_settings(settings, plan.rule.origin)


def _check_start(plan: Plan, named_by: str) -> None:
    if not plan.start.url:
        raise BadUsage(f"{plan.rule.origin} has no start page. Give <Wiccap> a Url, or pass -a start_url=URL.")
    if refusal := plan.boundary.refusal(plan.start.url):
        raise BadUsage(f"Can't start at {plan.start.url}. {refusal}")
    if plan.boundary.site_root and not os.path.isfile(path := saved_file(plan.start.url)[0]):  # noqa: PTH113
        raise BadUsage(
            f"{named_by} was taken for a saved page, and there is no file {path} . "
            "For a live site, start the address with https://."
        )


def _changes_file(name: str, plan: Plan, feeds: list[str]) -> Path:
    path = Path(name).expanduser()
    if path.suffix.lower() not in (".jsonl", ".jl", ".ndjson") or "://" in name:
        raise BadUsage(
            f"changes={name}: changes are written to a local file of JSON lines. Name one that ends in .jsonl."
        )
    if {Path(uri.removeprefix("file://")).resolve() for uri in feeds} & {path.resolve(), partial_path(path).resolve()}:
        raise BadUsage(f"changes={name} would overwrite a feed. Choose another name.")
    _check_writable(path, f"changes={name}")
    check_keys(compile_rule(plan.rule), plan)
    return path


def _database(given: Any, plan: Plan) -> DatabaseAddress:
    address = read_address(str(given))
    if address.file:
        _check_writable(address.file, f"The database {address.label}")
    if any(map(is_keyed, plan.root.walk())):
        check_keys(compile_rule(plan.rule), plan)
    return address


def _incremental(given: Any, plan: Plan, shared_run: str | None) -> bool | None:
    """Returns True, or None as for any argument that is not given."""
    text = str(given).strip().lower()
    if given is None or text in ("false", "0"):
        return None
    if text not in ("true", "1"):
        raise BadUsage(f"incremental is {given!r}. Give True or False.")
    if shared_run is not None:
        raise BadUsage(
            "An incremental run can't be shared, as its state is on one machine. Leave run or incremental out."
        )
    if not any(node.node.key for node in plan.root.walk()):
        raise BadUsage(
            f"incremental=True knows Records by their Key, and this run of {plan.rule.origin} has no Record with one. "
            'Give a Record a Key, as in Key="url".'
        )
    return True


def _check_arguments(spider_class: type[Spider], rule: Rule, arguments: Mapping[str, Any], feeds: list[str]) -> None:
    """Refuses a mistyped argument, which would otherwise give a clean run of the wrong crawl."""
    known = [*SPIDER_ARGUMENTS, *(param.name for param in rule.params)]
    feed_uris = " ".join(feeds)
    for name in arguments:
        is_own = is_declared(spider_class, name) and name != "name" and not hasattr(Spider, name)
        if not (name in known or name.startswith("_") or is_own or f"%({name})" in feed_uris):
            raise BadUsage(f"-a {name} is not an argument of the spider or a Param of the rule. {suggest(name, known)}")
    for param in rule.params:
        if param.default is None and param.name not in arguments:
            raise BadUsage(
                f"{rule.origin}:{param.layout.line}: Param {param.name} has no Default. Pass -a {param.name}=VALUE."
            )


def _check_feeds(rule: Rule, feeds: list[str]) -> None:
    """Refuses a feed that can't be written. Scrapy would find out only with the first item."""
    for uri in feeds:
        if _URI_SCHEME.match(uri):
            continue
        path = Path(uri)
        if rule.path and path.resolve() == rule.path.resolve():
            raise BadUsage(f"The feed {uri} would overwrite the rule. Choose another name.")
        if path.is_dir() or not os.access(path, os.W_OK):
            _check_writable(path, f"The feed {uri}")


def _check_writable(path: Path, label: str) -> None:
    folder = next((parent for parent in path.resolve().parents if parent.exists()), path)
    if path.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise BadUsage(f"{label} can't be written. Name a file in a folder that you can write to.")


def _outputs(out: str | Path | None, rule: Rule, feeds: list[str]) -> tuple[Path, ...]:
    paths = [Path(name.strip()).expanduser() for name in str(out or "").split(",") if name.strip()]
    if not paths and not feeds:
        paths = [Path("output", f"{rule.path.stem if rule.path else rule.name.replace('/', '-')}.json")]
    taken = {Path(uri).resolve(): "a feed" for uri in feeds} | ({rule.path.resolve(): "the rule"} if rule.path else {})
    for path in paths:
        if path.suffix.lower() not in FORMATS:
            raise BadUsage(f"out={path}: the tree is written as .json or .xml. For other formats use -O {path}.")
        if path.resolve() in taken:
            raise BadUsage(f"out={path} would overwrite {taken[path.resolve()]}. Choose another name.")
        _check_writable(path, f"out={path}")
    return tuple(dict.fromkeys(paths))
