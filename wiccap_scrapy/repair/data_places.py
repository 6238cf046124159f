"""The places in JSON: each leaf, labelled by its key."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.locators.by_json import documents_in
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import Data, Scope
from wiccap_scrapy.repair.places import Label, Place

_MAX_ENTRIES = 5000


def entries_in(scope: Scope) -> Iterator[tuple[tuple[str, ...], str, Any]]:
    """Each value with the keys that lead to it, and its JMESPath. Of an array, only the first is entered."""
    pending: list[tuple[tuple[str, ...], str, Any]] = []
    with suppress(PageError):
        pending += [((), "", document) for document in documents_in(scope)]
    for keys, path, value in islice(pending, _MAX_ENTRIES):
        yield keys, path.lstrip(".") or "@", value
        if isinstance(value, dict):
            pending += [((*keys, key), f"{path}.{_quoted(key)}", inner) for key, inner in value.items()]
        elif isinstance(value, list) and value:
            pending.append((keys, f"{path}[0]", value[0]))


def data_places(scope: Scope) -> list[Place]:
    places: list[Place] = []
    for keys, path, value in entries_in(scope):
        if keys and not isinstance(value, dict | list | None) and (text := Data(scope.page, value).text()):
            spoken = [" ".join(words_in(key)) or key for key in keys]
            label = Label(
                spoken[-1], True, " ".join(spoken[-2:-1]), is_repeated=len(keys) > 1, is_first=True, is_certain=True
            )
            names, before = frozenset(" ".join(spoken).split()), places[-1].label.text if places else ""
            places.append(Place({"value": text}, label, keys, names, before, after=path, json=path))
    return places


def _quoted(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key)
