"""The paths to a value in a page's JSON, or in the JSON that it embeds."""

import re
from collections.abc import Iterator
from typing import Any

from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.locators.by_json import documents_in
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import WholePage


def json_paths(surface: TextIndex, value: str) -> Iterator[str]:
    if not isinstance(surface.scope, WholePage):
        return
    try:
        pending: list[tuple[str, Any]] = [("", document) for document in documents_in(surface.scope)]
    except PageError:
        return
    key = compact(value)
    for path, entry in pending:
        if isinstance(entry, dict):
            names = {name: name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else f'"{name}"' for name in entry}
            pending += [
                (f"{path}.{names[name]}", inner) for name, inner in entry.items() if not re.search(r'["\\]', name)
            ]
        elif isinstance(entry, list):
            pending += [
                (f"{path}[{place}]", inner)
                for index, inner in enumerate(entry[:3])
                for place in (index, "*")[: 2 - bool(index)]
            ]
        elif path and entry is not None and compact(entry) == key:
            yield path.lstrip(".")
