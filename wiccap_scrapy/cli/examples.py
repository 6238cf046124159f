"""Reads and checks the examples that `wiccap learn` is given."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wiccap_scrapy.cli.authoring import Source, page_source
from wiccap_scrapy.cli.common import refuse
from wiccap_scrapy.learn.learn import Values
from wiccap_scrapy.rule.errors import suggest

_KEYS = ("page", "values", "records")
_SHAPE = '[{"page": "a.html", "values": {"title": "Emma"}}]'
_MAX_BYTES = 8 * 1024 * 1024


@dataclass(frozen=True)
class Example:
    source: Source
    values: Values = field(default_factory=dict)
    records: Sequence[Values] = ()


def read_examples(path: Path) -> list[Example]:
    entries = _load(path)
    if not isinstance(entries, list) or not entries:
        refuse(f"{path} should hold a list of pages, as in {_SHAPE}.")
    examples = [_example(entry, path, f"{path}, entry {number}") for number, entry in enumerate(entries, 1)]
    if not any(example.values or example.records for example in examples):
        refuse(f'{path} has no example. Give a page "values" or "records", as in {_SHAPE}.')
    named = {name for example in examples for name in example.values}
    if empty := named - {name for example in examples for name, given in example.values.items() if given}:
        refuse(f"{path} has no example of {', '.join(sorted(empty))}. Give its text on at least one page.")
    if "records" in named and any(example.records for example in examples):
        refuse(f'{path}: "records" is the name of the list. Give the value another name.')
    return examples


def checked_values(given: object, place: str) -> Values:
    """Checks the names and texts of one example. A null or empty text is left out."""
    if not isinstance(given, Mapping):
        refuse(f'{place} should be an object of names and texts, as in {{"title": "Emma"}}.')
    values: dict[str, str | list[str]] = {}
    for written, value in given.items():
        name = written.strip()
        if not name or name.startswith("_") or not name.isprintable():
            refuse(f"{place}: {written!r} can't name an Item. Give a name that doesn't start with _.")
        if name in values:
            refuse(f"{place}: {name} is given twice. Put its texts in one list.")
        texts = value if isinstance(value, list) else [] if value is None else [value]
        if not all(isinstance(text, str) for text in texts):
            refuse(f"{place}: {name} should be a text or a list of texts, as the page shows them.")
        texts = [text for text in texts if text.strip()]
        if texts or isinstance(value, list):
            values[name] = texts if isinstance(value, list) else texts[0]
    return values


def _load(path: Path) -> object:
    def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        for name, times in Counter(name for name, _ in pairs).items():
            if times > 1:
                refuse(f'{path}: an object has "{name}" twice. Keep one, or put its texts in one list.')
        return dict(pairs)

    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            refuse(f"{path} is larger than the limit of {_MAX_BYTES:,} bytes. A few examples are enough.")
        # A number keeps its spelling: the page shows 9.50, not 9.5.
        return json.loads(data, parse_int=str, parse_float=str, object_pairs_hook=without_repeats)
    except OSError as error:
        refuse(f"Can't read the examples {path}: {error.strerror}.")
    except json.JSONDecodeError as error:
        refuse(f"{path}:{error.lineno}:{error.colno}: This is not valid JSON: {error.msg}. Write it as in {_SHAPE}.")
    except UnicodeDecodeError:
        refuse(f"{path} is not UTF-8 text. Save it as UTF-8.")
    except RecursionError:
        refuse(f"{path} is nested too deeply. Write it as in {_SHAPE}.")


def _example(entry: object, path: Path, place: str) -> Example:
    if not isinstance(entry, dict):
        refuse(f'{place} should be an object, as in {{"page": "a.html"}}.')
    for key in entry:
        if key not in _KEYS:
            refuse(f'{place} has the unknown key "{key}". {suggest(key, _KEYS)}')
    if not isinstance(page := entry.get("page"), str) or not page:
        refuse(f'{place} needs a "page": the path of a saved page, or a URL.')
    values, listed = entry.get("values"), entry.get("records")
    if not isinstance(listed, list | None):
        refuse(f'{place}: "records" should be a list, as in [{{"title": "Emma"}}].')
    records = [checked_values(record, f"{place}, record {number}") for number, record in enumerate(listed or (), 1)]
    for number, record in enumerate(records, 1):
        if not any(record.values()):
            refuse(f"{place}, record {number} has no text. Give it a value, or remove it.")
    source = page_source(page, (path.parent, Path()))
    return Example(source, {} if values is None else checked_values(values, f'{place}, "values"'), records)
