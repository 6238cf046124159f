"""Items with a Value: binds the names in their templates, and gives those names their texts during a run."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import Lineage, Row, RowKind
from wiccap_scrapy.locators.by_value import placeholders_in
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.errors import RuleProblems, suggest
from wiccap_scrapy.rule.model import ByValue, FirstOf, Link, Step

_PAGE_FACTS = ("page:url", "page:fetched")


def bind_values(nodes: list[NodePlan], params: Mapping[str, str | None], problems: RuleProblems) -> None:
    """Marks the Items that have a Value and those that one quotes, and reports each name that nothing fills."""
    for plan in nodes:
        steps = plan.node.steps
        after_links = max((position for position, step in enumerate(steps, 1) if isinstance(step, Link)), default=0)
        misplaced = [*steps[:after_links], plan.node.next.link] if plan.node.next else steps[:after_links]
        templates = list(_templates(steps[after_links:]))
        if list(_templates(misplaced)) or (templates and not plan.is_item):
            problems.error(plan.node.layout.line, "Value gives an Item its text. Put it on an Item, after any link.")
        elif templates:
            plan.params = params
            for name in (name for template in templates for name in placeholders_in(template)):
                if mistake := _bind(plan, name, params):
                    problems.error(plan.node.layout.line, mistake)
    _mark_incidental(nodes)


def _mark_incidental(nodes: list[NodePlan]) -> None:
    """Marks each Item with a Value in a Record that also has Items from the page."""
    for plan in filter(_is_derived, nodes):
        record = next((each for each in plan.ancestors() if each.is_record), None)
        if plan.parent and record and any(each.is_item and not _is_derived(each) for each in record.walk()):
            plan.parent.incidental |= {plan.name}


def _is_derived(plan: NodePlan) -> bool:
    return bool(plan.node.steps) and isinstance(plan.node.steps[0], ByValue)


def _templates(steps: Iterable[Step]) -> Iterator[str]:
    for step in steps:
        if isinstance(step, ByValue):
            yield step.value
        elif isinstance(step, FirstOf):
            yield from _templates(locator for choice in step.choices for locator in choice)
        elif isinstance(step, Link):
            yield from _templates(step.locators)


def _bind(plan: NodePlan, name: str, params: Mapping[str, str | None]) -> str | None:
    """Binds one placeholder of an Item's Value. Returns a message if it can't."""
    if name.startswith("env:"):
        return f"{{{name}}} is a secret, so it can't be a Value. Use a Param."
    if not name.startswith("item:"):
        plan.is_timestamp |= name == "page:fetched"
        known = [*params, *_PAGE_FACTS]
        return None if name in known else f"Nothing fills {{{name}}}. {suggest(name, known)} Plain braces are doubled."
    earlier = _earlier_items(plan)
    quoted = earlier.get(name.removeprefix("item:"))
    if quoted is None:
        advice = suggest(name.removeprefix("item:"), earlier) if earlier else "Move that Item above this one."
        return f"{{{name}}} is not an earlier Item of this Record or of one around it. {advice}"
    if quoted.repeats or any(isinstance(step, Link) for step in quoted.node.steps):
        return (
            f"{{{name}}} is Multiple, or has a link of its own. Name an Item that has one value on its parent's page."
        )
    quoted.is_quoted = True
    plan.is_timestamp |= quoted.is_timestamp
    return None


def _earlier_items(plan: NodePlan) -> dict[str, NodePlan]:
    """Returns the Items that stand before this node or before an ancestor. The nearest of a name counts."""
    if plan.parent is None:
        return {}
    siblings = plan.parent.children
    before = siblings[: siblings.index(plan)] if plan in siblings else []
    return _earlier_items(plan.parent) | {each.name: each for each in before if each.is_item}


def with_quoted(lineage: Lineage, item: NodePlan, value: Any) -> Lineage:
    """Returns the lineage with the value of an Item that a later Value names."""
    text = value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return lineage._replace(quoted=tuple((dict(lineage.quoted) | {f"item:{item.name}": text}).items()))


def fill_placeholders(page: Page, item: NodePlan, lineage: Lineage) -> None:
    """Gives the page the texts that this Item's Value may ask for."""
    fetched = datetime.fromtimestamp(page.fetched, UTC).isoformat(timespec="seconds")
    page.placeholders.clear()
    page.placeholders.update(
        {**(item.params or {}), "page:url": page.url, "page:fetched": fetched}, **dict(lineage.quoted)
    )


def without_incidental(plan: Plan, rows: list[Row]) -> list[Row]:
    """Returns the rows without the Items that have a Value, as {page:url} would make a repeated page look new."""
    kept = list(rows)
    for position, row in enumerate(rows):
        if (names := plan.nodes[row.node].incidental) and row.kind == RowKind.OPEN:
            url, values = row.data
            kept[position] = row._replace(data=[url, {name: values[name] for name in values if name not in names}])
    return kept
