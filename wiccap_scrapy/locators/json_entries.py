"""Walks a page's JSON, or the JSON that it embeds, and gives the JMESPath of each value."""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from wiccap_scrapy.locators.by_json import documents_in
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import Scope

_PASSING_KEY = re.compile(r"\d.*\d|[-_: ]\d|^\d|\d[A-Z]|[/({?=]|^\$f|[a-z][A-Z]{2,}[a-z]|[A-Z][a-z][A-Z][a-z]?[A-Z]")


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


def general_path(entry: JsonEntry) -> str:
    """Returns an entry's path with a wildcard for each passing key on the way to it."""
    path, position = f".{entry.path}", 0
    for key in entry.keys[:-1]:
        step = f".{quoted_key(key)}"
        start = path.index(step, position)
        general = ".*[]" if is_passing_key(key) else step
        path, position = path[:start] + general + path[start + len(step) :], start + len(general)
    return path[1:]


def is_passing_key(key: str) -> bool:
    """Tells whether a key is an id, a hash or a query, as caches have. The next page or build has another."""
    return bool(_PASSING_KEY.search(key))


@lru_cache(maxsize=4096)
def quoted_key(key: str) -> str:
    """Returns an object's key as JMESPath spells it."""
    return key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key, ensure_ascii=False)
