"""Where a tree departs from the expected one."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, NamedTuple

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.monitor.recording.walk import ITEM_URLS, PAGE_URL, plain

_ABSENT: Any = object()
_SHOWN = 300


class Difference(NamedTuple):
    node: str
    url: str
    expected: Any
    got: Any

    def __str__(self) -> str:
        expected, got = ("nothing" if value is _ABSENT else _text(value) for value in (self.expected, self.got))
        # Long values are cut round the place where they part.
        parting = next((at for at, pair in enumerate(zip(expected, got, strict=False)) if pair[0] != pair[1]), None)
        start = max((min(len(expected), len(got)) if parting is None else parting) - _SHOWN // 2, 0)
        expected, got = _excerpt(expected, start), _excerpt(got, start)
        return f"{self.node} on {self.url}\n  expected: {expected}\n  got:      {got}"


def differences(root: NodePlan, expected: Any, located: Any, start_url: str) -> list[Difference]:
    if not isinstance(expected, dict) or list(expected) != [root.name]:
        return [Difference(root.name, start_url, expected, plain(located))]
    return list(_compare(root, root.name, start_url, expected[root.name], located[root.name]))


def _compare(node: NodePlan | None, path: str, url: str, expected: Any, got: Any) -> Iterator[Difference]:
    if isinstance(got, dict):
        url = got.get(PAGE_URL, url)
    if node and not node.is_item and isinstance(expected, dict) and isinstance(got, dict):
        children = {child.name: child for child in node.children}
        for name in (name for name in got | expected if isinstance(name, str)):
            old, new = expected.get(name, _ABSENT), got.get(name, _ABSENT)
            if _canonical({name: old}) != _canonical({name: new}):
                own_url = got.get(ITEM_URLS, {}).get(name, url)
                yield from _compare(children.get(name), f"{path}/{name}", own_url, old, new)
    elif node and not node.is_item and isinstance(expected, list) and isinstance(got, list):
        if node.is_list:
            node = node.children[0]
            path = f"{path}/{node.name}"
        yield from _compare_records(node, path, url, expected, got)
    elif _canonical(expected) != _canonical(got):
        yield Difference(path, url, expected, plain(got))


def _compare_records(node: NodePlan, path: str, url: str, expected: list[Any], got: list[Any]) -> Iterator[Difference]:
    """Compares two lists. Equal Records are lined up first, so that one lost doesn't make all after it differ."""
    matcher = SequenceMatcher(None, list(map(_canonical, expected)), list(map(_canonical, got)))
    for change, old_start, old_end, start, end in matcher.get_opcodes():
        pairs = zip_longest(expected[old_start:old_end], got[start:end], fillvalue=_ABSENT)
        for offset, (old, new) in enumerate(() if change == "equal" else pairs):
            neighbour = got[min(start + offset, len(got)) - 1 if start + offset else 0] if got else {}
            number = (old_start if new is _ABSENT else start) + offset + 1
            yield from _compare(node, f"{path}[{number}]", neighbour.get(PAGE_URL, url), old, new)


def _canonical(value: Any) -> str:
    """Returns a text to compare by. It tells 1 from true, and leaves out errors' reasons, which may be reworded."""

    def stripped(entry: Any, is_error: bool) -> Any:
        if isinstance(entry, dict):
            names = (name for name in entry if isinstance(name, str) and not (is_error and name == "reason"))
            return {name: stripped(entry[name], name == "_errors") for name in names}
        if isinstance(entry, list):
            return [stripped(each, is_error) for each in entry]
        return int(entry) if isinstance(entry, float) and entry.is_integer() else entry

    return json.dumps(stripped(value, False), sort_keys=True, default=lambda _: float("nan"))


def _excerpt(text: str, start: int) -> str:
    before = "…" if start else ""
    after = "…" if len(text) > start + _SHOWN else ""
    return before + text[start : start + _SHOWN] + after


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
