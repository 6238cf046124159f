"""Shows what a new rule extracts from the pages that it was made from."""

import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from wiccap_scrapy.api import extract_page
from wiccap_scrapy.api.drafts import doubt_about, first_few, keys_of
from wiccap_scrapy.cli.common import say
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.output.summary import printable
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.rule.model import Rule, Step
from wiccap_scrapy.rule.writer import short_form

_SAMPLES = 3
_SAMPLE_WIDTH = 60


def preview(
    rule: Rule, pages: Sequence[Page], reasons: Mapping[str, str], confidences: Mapping[str, float] | None = None
) -> None:
    """Prints a table of what each node finds on the first few pages, and points out the doubtful nodes.

    `reasons` and `confidences` are by a node's name, or by its path below the root, such as `books/book/price`.
    """
    plan = compile_rule(rule)
    found: dict[int, list[Any]] = defaultdict(list)
    tried: Counter[int] = Counter()
    filled: Counter[int] = Counter()

    def observe(node: NodePlan, _scope: Scope, results: Sequence[Any]) -> None:
        found[node.id] += results
        tried[node.id] += 1
        if results:
            filled[node.id] += 1

    problems = [problem for page in first_few(pages) for problem in extract_page(plan, page, observe).problems]
    rows = []
    for node in list(plan.root.walk())[1:]:
        name = "  " * (len(list(node.ancestors())) - 1) + node.name
        reason = _note(node, reasons, confidences or {})
        if node.is_item:
            count = f"{filled[node.id]} of {tried[node.id]}"
            rows.append((name, count, _locator(node), reason, _samples(found[node.id])))
        else:
            rows.append((name, str(len(found[node.id])) if node.repeats else "", _locator(node), reason, ""))
    _draw([[printable(cell) for cell in row] for row in rows])
    for problem in problems:
        say(f"warning: {problem}")


def _note(node: NodePlan, reasons: Mapping[str, str], confidences: Mapping[str, float]) -> str:
    """Returns why an Item was located as it was, and a warning if the node is doubtful."""
    reason = next((reasons[key] for key in keys_of(node) if key in reasons and node.is_item), "")
    return "; ".join(filter(None, (reason, doubt_about(node, confidences))))


def _locator(plan: NodePlan) -> str:
    def spelled(steps: tuple[Step, ...]) -> str:
        short = short_form(steps)
        return "(long form)" if short is None else " ".join(f'{name}="{text}"' for name, text in short.items())

    node = plan.node
    paging = f"next page: {spelled((node.next.link,))}" if node.next else ""
    return " ".join(f"{spelled(node.steps)} {paging}".split())


def _samples(values: list[Any]) -> str:
    texts = list(dict.fromkeys(" ".join(str(value).split()) for value in values))[:_SAMPLES]
    return "\n".join(clipped(text, _SAMPLE_WIDTH) for text in texts)


def _draw(rows: list[list[str]]) -> None:
    if sys.stderr.isatty():
        _draw_on_terminal(rows)
        return
    lines = [("Node", "Found", "Locator", "", ""), *rows]
    names, counts = (max(len(line[column]) for line in lines) for column in (0, 1))
    for name, count, locator, reason, samples in lines:
        say(f"{name:<{names}}  {count:<{counts}}  {locator}".rstrip())
        for note in filter(None, (reason, samples and "= " + " | ".join(samples.splitlines()))):
            say(" " * (names + counts + 4) + note)


def _draw_on_terminal(rows: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    headings = ("Node", "Found", "Locator", "Values")
    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=box.SIMPLE_HEAD)
    for name, count, locator, reason, samples in rows:
        explained = Text.assemble(locator, (f"\n{reason}" if reason else "", "dim"))
        table.add_row(Text(name, "bold"), Text(count), explained, Text(samples))
    Console(stderr=True).print(table)
