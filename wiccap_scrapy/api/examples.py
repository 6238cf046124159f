"""Reads and checks the examples that a rule is learned from."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Number
from pathlib import Path
from typing import Any

from wiccap_scrapy.api.pages import Source, page_source
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.learn.learn import Values
from wiccap_scrapy.rule.errors import suggest

_KEYS = ("page", "values", "records")
_SHAPE = '[{"page": "a.html", "values": {"title": "Emma"}}]'
_NEEDS_PAGE = 'needs a "page": the path of a saved page, or a URL.'
_MAX_BYTES = 8 * 1024 * 1024


@dataclass(frozen=True)
class Example:
    source: Source
    values: Values = field(default_factory=dict)
    records: Sequence[Values] = ()


def read_examples(path: Path) -> list[Example]:
    def source(page: object, number: int) -> Source:
        if not isinstance(page, str):
            raise BadUsage(f"{path}, entry {number} {_NEEDS_PAGE}")
        return page_source(page, (path.parent, Path()))

    return checked_examples(_load(path), str(path), source)


def checked_examples(
    entries: object, origin: str, source: Callable[[Any, int], Source], is_numbered: bool = True
) -> list[Example]:
    """Checks a list of pages with their examples. `source` takes an entry's page and its number."""
    if not isinstance(entries, list | tuple) or not entries:
        raise BadUsage(f"{origin} should hold a list of pages, as in {_SHAPE}.")
    examples = [
        _example(entry, f"{origin}, entry {number}" if is_numbered else origin, source, number)
        for number, entry in enumerate(entries, 1)
    ]
    if not any(example.values or example.records for example in examples):
        raise BadUsage(f'{origin} has no example. Give a page "values" or "records", as in {_SHAPE}.')
    named = {name for example in examples for name in example.values}
    if empty := named - {name for example in examples for name, given in example.values.items() if given}:
        raise BadUsage(f"{origin} has no example of {', '.join(sorted(empty))}. Give its text on at least one page.")
    if "records" in named and any(example.records for example in examples):
        raise BadUsage(f'{origin}: "records" is the name of the list. Give the value another name.')
    return examples


def checked_values(given: object, place: str) -> Values:
    """Checks the names and texts of one example. A null or empty text is left out."""
    if not isinstance(given, Mapping):
        raise BadUsage(f'{place} should be an object of names and texts, as in {{"title": "Emma"}}.')
    values: dict[str, str | list[str]] = {}
    for written, value in given.items():
        name = str(written).strip()
        if not name or name.startswith("_") or not name.isprintable():
            raise BadUsage(f"{place}: {written!r} can't name an Item. Give a name that doesn't start with _.")
        if name in values:
            raise BadUsage(f"{place}: {name} is given twice. Put its texts in one list.")
        is_list = isinstance(value, list | tuple)
        texts = value if is_list else [] if value is None else [value]
        if not all(isinstance(text, str | Number) and not isinstance(text, bool) for text in texts):
            raise BadUsage(f"{place}: {name} should be a text or a list of texts, as the page shows them.")
        texts = [str(text) for text in texts if str(text).strip()]
        if texts or is_list:
            values[name] = texts if is_list else texts[0]
    return values


def _load(path: Path) -> object:
    def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        for name, times in Counter(name for name, _ in pairs).items():
            if times > 1:
                raise BadUsage(f'{path}: an object has "{name}" twice. Keep one, or put its texts in one list.')
        return dict(pairs)

    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise BadUsage(f"{path} is larger than the limit of {_MAX_BYTES:,} bytes. A few examples are enough.")
        # A number keeps its spelling: the page shows 9.50, not 9.5.
        return json.loads(data, parse_int=str, parse_float=str, object_pairs_hook=without_repeats)
    except OSError as error:
        raise BadUsage(f"Can't read the examples {path}: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise BadUsage(
            f"{path}:{error.lineno}:{error.colno}: This is not valid JSON: {error.msg}. Write it as in {_SHAPE}."
        ) from None
    except UnicodeDecodeError:
        raise BadUsage(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise BadUsage(f"{path} is nested too deeply. Write it as in {_SHAPE}.") from None


def _example(entry: object, place: str, source: Callable[[Any, int], Source], position: int) -> Example:
    if not isinstance(entry, Mapping):
        raise BadUsage(f'{place} should be an object, as in {{"page": "a.html"}}.')
    for key in entry:
        if key not in _KEYS:
            raise BadUsage(f'{place} has the unknown key "{key}". {suggest(key, _KEYS)}')
    if not (page := entry.get("page")):
        raise BadUsage(f"{place} {_NEEDS_PAGE}")
    values, listed = entry.get("values"), entry.get("records")
    if not isinstance(listed, list | tuple | None):
        raise BadUsage(f'{place}: "records" should be a list, as in [{{"title": "Emma"}}].')
    records = [checked_values(record, f"{place}, record {number}") for number, record in enumerate(listed or (), 1)]
    for number, record in enumerate(records, 1):
        if not any(record.values()):
            raise BadUsage(f"{place}, record {number} has no text. Give it a value, or remove it.")
    return Example(
        source(page, position), {} if values is None else checked_values(values, f'{place}, "values"'), records
    )
