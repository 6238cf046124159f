"""Turns a program's spider arguments and settings into what `-a` and `-s` would give."""

import os
from collections.abc import Collection, Iterable, Mapping
from pkgutil import resolve_name
from typing import Any

from wiccap_scrapy.errors import BadUsage

_JOINED = ("out", "select")


def spider_arguments(given: Mapping[str, Any], own: Collection[str] = ()) -> dict[str, Any]:
    """Returns texts, but a list for many `start_urls`. None counts as not given, and the `own` keep their values."""
    return {name: value if name in own else _spelled(name, value) for name, value in given.items() if value is not None}


def settings_of(given: Mapping[str, Any] | None) -> dict[str, Any]:
    """Returns the settings as a dict. Of Scrapy's own Settings, the defaults are left out, as they would undo ours."""
    was_set = getattr(given, "getpriority", lambda _: True)
    return {name: _with_main_objects(value) for name, value in (given or {}).items() if was_set(name)}


def _with_main_objects(value: Any) -> Any:
    """Returns settings with the object in place of each path such as "__main__.Pipeline", which no child can import."""
    if isinstance(value, Mapping):
        return {_with_main_objects(key): _with_main_objects(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_with_main_objects, value))
    if not (isinstance(value, str) and value.startswith("__main__.")):
        return value
    try:
        return resolve_name(value)
    except (AttributeError, ValueError):
        raise BadUsage(f"The settings name {value}, which does not exist. Define it before the call.") from None


def _spelled(name: str, value: Any) -> str | list[str]:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, str) or not isinstance(value, Iterable):
        return str(value)
    if isinstance(value, bytes | Mapping) or name not in (*_JOINED, "start_urls"):
        raise BadUsage(f"{name} is of type {type(value).__name__}. Give one text, number, Boolean or path.")
    texts = [str(each) for each in value]
    if not texts:
        raise BadUsage(f"{name} is empty. Give it at least one entry.")
    return ",".join(texts) if name in _JOINED else texts
