"""Runs a rule over a recording's pages."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from w3lib.url import file_uri_to_path

from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.templates import placeholder_name
from wiccap_scrapy.engine.work import NoPage, Task
from wiccap_scrapy.monitor.recording.model import (
    SAVED_SITE,
    Recording,
    masked,
    method_of,
    placeholder,
    request_id,
    with_texts,
)
from wiccap_scrapy.monitor.recording.walk import located_tree
from wiccap_scrapy.output.tally import Tally
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.model import Rule


@dataclass(frozen=True)
class Replay:
    plan: Plan
    located: Any
    tally: Tally
    unrecorded: list[str]  # A message for each request that the recording doesn't have.


def replay(rule: Rule, recording: Recording) -> Replay:
    plan = _compiled(rule, recording.arguments)
    urls = {exchange.url for exchange in recording.exchanges.values()}
    unrecorded: list[str] = []

    def answer(task: Task) -> Page | NoPage:
        fetch = task.fetch
        if request_id(fetch) not in recording.exchanges:
            node = plan.locate(plan.nodes[task.slots[0].node])
            message = f"{node} asks for {method_of(fetch)} {fetch.url} , which is not recorded."
            if fetch.url in urls:
                message += " The URL was recorded with another body, other headers or other rendering."
            unrecorded.append(masked(message))
        return recording.fetch([fetch])[0]

    start = portable_start(plan)
    is_saved = plan.boundary.site_root and recording.start.startswith(SAVED_SITE)
    if is_saved and not Path(file_uri_to_path(plan.start.url)).exists():
        start = recording.start  # The saved site need not be kept.
    tree, tally = located_tree(plan, start, lambda tasks: map(answer, tasks))
    return Replay(plan, with_texts(tree, masked), tally, unrecorded)


def portable_start(plan: Plan) -> str:
    """Returns the start URL, with a saved site's folder named as it is in a recording."""
    root = plan.boundary.site_root
    return SAVED_SITE + plan.start.url.removeprefix(root) if root else plan.start.url


def given_arguments(rule: Rule, stored: dict[str, str]) -> dict[str, str]:
    """Returns the arguments as a run takes them. A start_url that is a path is stored relative to the rule."""
    start = stored.get("start_url")
    if start and rule.path and "://" not in start:
        return stored | {"start_url": str(rule.path.parent / start)}
    return stored


def _compiled(rule: Rule, stored: dict[str, str]) -> Plan:
    arguments = given_arguments(rule, stored)
    start_url, select, where = map(arguments.get, ("start_url", "select", "where"))
    plan = compile_rule(rule, arguments, start_url, select, where)
    stand_ins = {name: placeholder(placeholder_name(name)) for name in plan.secrets}
    return compile_rule(rule, arguments, start_url, select, where, stand_ins) if stand_ins else plan
