"""Walks a page's JSON, or the JSON that it embeds, and gives the JMESPath of each value."""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.locators.by_json import documents_in
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import Scope


class JsonEntry(NamedTuple):
    keys: tuple[str, ...]  # The object keys that lead to it.
    path: str
    value: Any


def json_entries(scope: Scope, subscripts: Sequence[int | Literal["*"]] = (0,)) -> Iterator[JsonEntry]:
    """Yield each object, array and leaf, shallowest first. Broken JSON yields nothing.

    An array is entered once for each of `subscripts`. Under "*", its first element stands for all.
    """
    try:
        pending = deque(JsonEntry((), "", document) for document in documents_in(scope))
    except PageError:
        return
    while pending:
        keys, path, value = pending.popleft()
        yield JsonEntry(keys, path.lstrip(".") or "@", value)
        if isinstance(value, dict):
            pending.extend(JsonEntry((*keys, key), f"{path}.{quoted_key(key)}", inner) for key, inner in value.items())
        elif isinstance(value, list):
            for subscript in subscripts:
                position = 0 if subscript == "*" else subscript
                if position < len(value):
                    pending.append(JsonEntry(keys, f"{path}[{subscript}]", value[position]))


def json_paths_to(scope: Scope, text: str) -> Iterator[str]:
    """Yield the paths to the leaves that equal a text, shortest first."""
    wanted = compact(text)
    for _, path, value in json_entries(scope, subscripts=(0, "*", 1, 2)):
        if path != "@" and not isinstance(value, dict | list | None) and compact(value) == wanted:
            yield path


def quoted_key(key: str) -> str:
    """Returns an object's key as JMESPath spells it."""
    return key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key, ensure_ascii=False)
