"""Runs a rule over a recording's pages."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import Fetch, NoPage, Task
from wiccap_scrapy.monitor.recording.model import (
    SAVED_SITE,
    Recording,
    Source,
    masked,
    method_of,
    placeholder,
    request_id,
    with_texts,
)
from wiccap_scrapy.monitor.recording.walk import Walk
from wiccap_scrapy.output.tally import Tally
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

    def answer(task: Task) -> Source | NoPage:
        fetch = task.fetch
        if exchange := recording.exchanges.get(request_id(fetch)):
            return exchange.answer
        hint = " The URL was recorded with another body, other headers or other rendering." * (fetch.url in urls)
        node = plan.locate(plan.nodes[task.slots[0].node])
        unrecorded.append(masked(f"{node} asks for {method_of(fetch)} {fetch.url} , which is not recorded.{hint}"))
        return NoPage()

    start = portable_start(plan)
    if plan.boundary.site_root and recording.start.startswith(SAVED_SITE):
        is_here = Path(url2pathname(urlsplit(plan.start.url).path)).exists()
        start = start if is_here else start._replace(url=recording.start)  # The saved site need not be kept.
    tree, tally = Walk(plan, start).run(lambda tasks: list(map(answer, tasks)))
    return Replay(plan, with_texts(tree, masked), tally, unrecorded)


def portable_start(plan: Plan) -> Fetch:
    root = plan.boundary.site_root
    return plan.start._replace(url=SAVED_SITE + plan.start.url.removeprefix(root)) if root else plan.start


def given_arguments(rule: Rule, stored: dict[str, str]) -> dict[str, str]:
    """A start_url that is a path is stored relative to the rule."""
    start = stored.get("start_url")
    return (
        stored | {"start_url": str(rule.path.parent / start)} if start and rule.path and "://" not in start else stored
    )


def _compiled(rule: Rule, stored: dict[str, str]) -> Plan:
    arguments = given_arguments(rule, stored)
    start_url, select, where = map(arguments.get, ("start_url", "select", "where"))
    plan = compile_rule(rule, arguments, start_url, select, where)
    stand_ins = {name: placeholder(f"env:{name}") for name in plan.secrets}
    return compile_rule(rule, arguments, start_url, select, where, stand_ins) if stand_ins else plan
