"""Finds the paths to a text in a page's JSON, or in the JSON that it embeds."""

from collections.abc import Iterator

from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.locators.by_json import Json
from wiccap_scrapy.locators.json_entries import JsonEntry, general_path, json_entries
from wiccap_scrapy.page.scopes import Scope


def json_paths_to(scope: Scope, text: str) -> Iterator[str]:
    """Yield the paths to the leaves that equal a text, shortest first."""
    wanted = compact(text)
    for entry in json_entries(scope, subscripts=(0, "*", 1, 2)):
        if entry.path != "@" and not isinstance(entry.value, dict | list | None) and compact(entry.value) == wanted:
            yield lasting_path(scope, entry)


def lasting_path(scope: Scope, entry: JsonEntry) -> str:
    """Return a leaf's path without the keys that another page won't have, if it then still finds only that leaf."""
    general = general_path(entry)
    if general == entry.path or "[*]" in entry.path:
        return entry.path
    found = [getattr(match, "value", None) for match in Json(general).find(scope, True)]
    return f"{general} | [0]" if found == [entry.value] else entry.path
