"""For each node: what it searched, what it found, and why it may have missed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from turbohtml import Element

from wiccap_scrapy.engine.items import Unreadable
from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.locators.json_entries import general_path, json_entries
from wiccap_scrapy.output.causes import likely_cause
from wiccap_scrapy.page.scopes import Data, Scope, WholePage, Within
from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.rule.model import ByJson, ByLabel, ByPath, Link, Step
from wiccap_scrapy.rule.writer import short_form

_SAMPLES = 3
_SEARCHED_ENTRIES = 50_000


@dataclass
class _Searches:
    first_scope: Scope
    times: int = 0
    found: int = 0
    samples: list[str] = field(default_factory=list)
    missed: int = 0
    first_miss: Scope | None = None


class Explanation:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.searches: dict[int, _Searches] = {}

    def observe(self, node: NodePlan, scope: Scope, found: Sequence[Any]) -> None:
        searches = self.searches.setdefault(node.id, _Searches(scope))
        searches.times += 1
        searches.found += len(found)
        searches.samples += map(_show, found[: _SAMPLES - len(searches.samples)])
        if not found:
            searches.missed += 1
            searches.first_miss = searches.first_miss or scope

    def __str__(self) -> str:
        return "\n".join(line for node in self.plan.root.walk() for line in self._lines(node))

    def _lines(self, node: NodePlan) -> Iterator[str]:
        indent = "  " * len(list(node.ancestors()))
        steps = node.node.steps
        if node.parent is None and steps and isinstance(steps[0], Link) and steps[0].type == "Static":
            steps = steps[1:]
        yield f"{indent}{node.name} (line {node.node.layout.line})  {', then '.join(map(_written, steps))}".rstrip()
        searches = self.searches.get(node.id)
        if searches is None:
            is_linked = any(len(above.stages) > (1 if above.parent else 2) for above in node.ancestors())
            yield f"{indent}  not tried: {'it lies behind a link' if is_linked else 'its parent found nothing'}"
        elif steps or node.is_item:
            scopes = _show(searches.first_scope) + (f" and {searches.times - 1:,} more" if searches.times > 1 else "")
            yield f"{indent}  searched {scopes}"
            if searches.found:
                yield f"{indent}  matched {searches.found:,}: {', '.join(searches.samples)}"
            if searches.first_miss:
                where = f" {searches.missed:,} of {searches.times:,}, first in {_show(searches.first_miss)}"
                cause = likely_cause(steps, searches.first_miss, matched_elsewhere=bool(searches.found))
                yield f"{indent}  missed{where if searches.found else ''}: {cause}"
                if not searches.found:
                    yield from (f"{indent}  {line}" for line in _places_in_data(node, searches.first_miss))


def _places_in_data(node: NodePlan, scope: Scope) -> list[str]:
    """Says where the JSON in a scope, or else the page's, has a key that is named like what a node seeks."""
    names = [name for name in map(_folded, _sought_names(node)) if len(name) > 2]
    areas = {"this scope's data": scope} if isinstance(scope, Data) else {}
    for whose, area in (areas | {"the page's data": WholePage(scope.page)}).items():
        entries = [
            entry
            for entry in islice(json_entries(area, ("*",)), _SEARCHED_ENTRIES)
            if entry.keys and entry.value is not None and not entry.path.endswith("]")
            if node.is_item or isinstance(entry.value, dict | list)
        ]
        for name in names:
            alike = [entry for entry in entries if _folded(entry.keys[-1]).startswith(name)]
            alike.sort(key=lambda entry: _folded(entry.keys[-1]) != name)
            if places := {general_path(entry).replace("[*]", "[]"): entry.value for entry in alike[:2]}:
                return [f"{whose} has {_show(Data(area.page, places[path]))} at Json={path!r}" for path in places]
    return []


def _sought_names(node: NodePlan) -> Iterator[str]:
    for step in reversed(node.node.steps):
        if isinstance(step, ByJson):
            yield from re.findall(r"[^\W\d]\w*", step.json)[-1:]
        elif isinstance(step, ByLabel):
            yield step.label
        elif isinstance(step, ByPath):
            yield from re.findall(r"[.#]([\w-]+)", step.css or "")[-1:]
    yield node.name


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _written(step: Step) -> str:
    attributes = short_form((step,))
    if attributes:
        return " ".join(f'{name}="{value}"' for name, value in attributes.items())
    return f"a {step.type} link" if isinstance(step, Link) else type(step).__name__


def _show(found: Any) -> str:
    if isinstance(found, WholePage):
        return "the whole page"
    if isinstance(found, Fetch):
        return f"a link to {found.url}"
    if isinstance(found, Unreadable):
        return f"an unreadable value ({found.reason})"
    if isinstance(found, Within) and isinstance(element := found.node, Element):
        return f"<{'.'.join([element.tag, *(element.attr('class') or '').split()[:2]])}> {_show(found.text())}"
    text = found.text() if isinstance(found, Scope) else found
    return repr(clipped(text, 51) if isinstance(text, str) else text)
