"""Lists the ways to read example values from a page's structured data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from wiccap_scrapy.analysis.candidates import Candidate
from wiccap_scrapy.analysis.json_paths import json_paths_to
from wiccap_scrapy.analysis.regexes import splitting_regexes
from wiccap_scrapy.analysis.structured_data import NamedValue, StructuredData
from wiccap_scrapy.analysis.text_index import TextIndex, bare
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByJson, ByRegex, Locator

_MOST = 6
_MOST_VALUES = 4
# schema.org lets a list's entry be a text, a thing with a text, or a named section of further entries.
_ENTRY_TEXTS = "itemListElement[].text || text || @"
_WAYS_INTO_ENTRIES = (_ENTRY_TEXTS, f"itemListElement && name, {_ENTRY_TEXTS}", f"name, {_ENTRY_TEXTS}")


@lru_cache(maxsize=8)
def structured_data_of(index: TextIndex) -> StructuredData:
    """Return the structured data of the index's page, which is read once."""
    return StructuredData(index.scope.page, index)


def is_in_data(index: TextIndex, value: str) -> bool:
    """Tell whether the page declares a value, or has it in its scripts."""
    return any(declared_candidates(index, [value], multiple=True)) or any(embedded_candidates(index, value))


def declared_candidates(index: TextIndex, values: Sequence[str], multiple: bool) -> Iterator[Candidate]:
    """Yield candidates that read the values from JSON-LD, microdata or meta tags."""
    if not isinstance(index.scope, WholePage):
        return
    data = structured_data_of(index)
    matching = dict.fromkeys(named for value in values[:_MOST_VALUES] for named in data.naming(value))
    for named in islice(matching or _spelled_loosely(data, values[0]), _MOST):
        candidate = _reading(named, multiple)
        if multiple and is_text_of_entries(named):
            for extra, steps in enumerate(ways_through_sections(named)):
                yield replace(candidate, steps=steps, cost=candidate.cost + (extra - 1) / 10)
        yield candidate
    for named in data.declared if multiple else ():
        for expression in splitting_regexes(named.values[0], values[0]):
            yield _reading(named, multiple).then(ByRegex(expression), 1)


def embedded_candidates(index: TextIndex, value: str) -> Iterator[Candidate]:
    """Yield candidates that read the value from a JSON page, or from the data in a page's scripts."""
    if isinstance(index.scope, WholePage):
        for path in islice(json_paths_to(index.scope, value), _MOST):
            yield Candidate((ByJson(path),), 2 + path.count(".") / 3 + path.count("["), "the page's embedded data")


def _reading(named: NamedValue, multiple: bool) -> Candidate:
    reason = f"{'.'.join(named.path)} in the page's {named.source}"
    return Candidate(named.every if multiple else named.first, 1 + len(named.path) / 5, reason, named=named)


def _spelled_loosely(data: StructuredData, value: str) -> list[NamedValue]:
    key = bare(value)
    return [named for named in data.declared if key and key in map(bare, named.values)]


def is_text_of_entries(named: NamedValue) -> bool:
    """Tell whether the values are the texts of a JSON-LD list, such as a recipe's steps."""
    return named.source == "JSON-LD" and len(named.path) > 2 and named.path[-1] == "text"


def ways_through_sections(named: NamedValue) -> list[tuple[Locator, ...]]:
    """Return ways to read such a list where a page groups it into sections. The first gives the texts alone."""
    *before, last = named.every
    assert isinstance(last, ByJson)
    entries = last.json.removesuffix(".text[]").removesuffix(".itemListElement[]")
    return [(*before, ByJson(f"{entries}.[{way}][][]")) for way in _WAYS_INTO_ENTRIES]
