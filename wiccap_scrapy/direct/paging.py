"""Proposes how an API is paged, from the requests that a page made. A replay tells which proposal is right."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from wiccap_scrapy.direct.access import Access
from wiccap_scrapy.direct.requests import Parameter, parameters, spelled, with_value, without
from wiccap_scrapy.fetch.source import Exchange
from wiccap_scrapy.locators.by_json import documents_in
from wiccap_scrapy.locators.json_entries import quoted_key
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.pager_json import offers_in_json
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByJson, Link, Next

_PAGE = re.compile(r"p|pg|(?:current_?)?paged?(?:[_-]?(?:n[or]|num|number|index))?|number|seite|pagina", re.IGNORECASE)
_OFFSET = re.compile(r"\w*offset|[_$]?(?:start|skip|from)(?:_?(?:index|row|at))?", re.IGNORECASE)
_CURSOR = re.compile(r"cursor|after|before|since|last|max_?id|continu|next|page_?token|marker|scroll", re.IGNORECASE)
_ONWARD = re.compile(r"next|end_?cursor|after|continu|(?:^|\.)cursor$", re.IGNORECASE)
_TOTAL = re.compile(
    r"(?:^|\.)\"?(?:(?:total|num|nb)_?(?:count|items|results|records|elements|entries|hits|found|rows|products)?"
    r"(?:_?count)?|(?:items?|results?|records?|products?|@odata\.)?_?count|found|recordsFiltered|total\.value)\"?$",
    re.IGNORECASE,
)
_SECOND_PAGE = 2


def first_requests(later: Exchange) -> Iterator[str]:
    """Yields what the request for the first page may be, given that for a later one."""
    text = spelled(later.request)
    for parameter in parameters(text):
        if parameter.value.isdecimal() and _counts(parameter):
            for first in ("1", "0") if _PAGE.fullmatch(parameter.name) else ("0", "1"):
                yield with_value(text, parameter, first)
        if _CURSOR.search(parameter.name):
            yield without(text, parameter)


def seen_pagings(series: Sequence[Exchange], size: int, access: Access) -> Iterator[Next]:
    """Yields the ways in which the second of these exchanges may follow from the first, which gave `size` rows."""
    first, second = series[:2]
    fields = list(_fields(first.answer))
    yield from _next_urls(first.answer)
    text = spelled(second.request)
    earlier = {(each.name, each.value) for each in parameters(spelled(first.request))}
    changed = [each for each in parameters(text) if (each.name, each.value) not in earlier]
    # A cursor may be a number, and an offset may equal an id, so the parameter's name says which is likelier.
    for parameter in sorted(changed, key=lambda each: not (_counts(each) or _CURSOR.search(each.name))):
        paths = [path for path, value in fields if str(value) in (parameter.value, unquote(parameter.value))]
        paths.sort(key=lambda path: (not _ONWARD.search(path), "[" in path))
        if _counts(parameter) and parameter.value.isdecimal():
            paths = [path for path in paths if _ONWARD.search(path)]
        yield from (_by_cursor(text, parameter, path, access) for path in paths[:2])
        if parameter.value.isdecimal() and not _CURSOR.search(parameter.name):
            for step in _steps(parameter, series, size):
                yield Next(access.link(with_value(text, parameter, "{page}"), is_next=True), int(parameter.value), step)


def guessed_pagings(only: Exchange, size: int, access: Access) -> Iterator[Next]:
    """Yields the ways in which an API may be paged, by the names in the one request that the page made."""
    yield from _next_urls(only.answer)
    text = spelled(only.request)
    for parameter in parameters(text):
        if parameter.value.isdecimal() and _counts(parameter):
            step = 1 if _PAGE.fullmatch(parameter.name) else size
            link = access.link(with_value(text, parameter, "{page}"), is_next=True)
            yield Next(link, int(parameter.value) + step, step)


def offers_more(answer: Page) -> bool:
    return answer.kind == "json" and bool(offers_in_json(next(documents_in(WholePage(answer)), None)))


def counts_in(answer: Page) -> dict[str, Any]:
    """Returns the fields that are named like a count of the answer's list, by their paths."""
    return {path: value for path, value in _fields(answer) if "[-1]" not in path and _TOTAL.search(path)}


def total_path(answers: Sequence[Page], rows: int, is_whole: bool) -> str | None:
    """Returns the path to the API's count of a list, of which these answers gave so many rows."""
    counts = [counts_in(answer) for answer in answers]
    for path, count in sorted(counts[0].items(), key=lambda field: "total" not in field[0].lower()):
        is_steady = all(each.get(path, count) == count for each in counts)
        if is_steady and isinstance(count, int) and (count == rows if is_whole else count >= rows):
            return path
    return None


def _counts(parameter: Parameter) -> bool:
    return bool(_PAGE.fullmatch(parameter.name) or _OFFSET.fullmatch(parameter.name))


def _steps(parameter: Parameter, series: Sequence[Exchange], size: int) -> list[int]:
    """Returns by how much a number may grow from page to page."""
    value = int(parameter.value)
    others = (each for exchange in series[2::-2] for each in parameters(spelled(exchange.request)))
    steps = [abs(int(each.value) - value) for each in others if each.name == parameter.name and each.value.isdecimal()]
    steps.append(1 if value <= _SECOND_PAGE else size)
    return [step for step in dict.fromkeys(steps) if 0 < step <= 100 * size]


def _by_cursor(text: str, parameter: Parameter, path: str, access: Access) -> Next:
    link = access.link(with_value(text, parameter, "{value}"), is_next=True)
    return Next(replace(link, locators=(ByJson(path),)))


def _next_urls(answer: Page) -> Iterator[Next]:
    for path, value in _fields(answer):
        if "next" in path.lower() and "[-1]" not in path and str(value).startswith(("http:", "https:", "/", "?")):
            yield Next(Link(locators=(ByJson(path),)))


def _fields(answer: Page) -> Iterator[tuple[str, Any]]:
    """Yields the paths and values of an answer's texts and numbers. Of an array, only the last entry is entered."""
    if answer.kind == "json":
        for document in documents_in(WholePage(answer)):
            yield from _fields_below(document, "")


def _fields_below(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields_below(inner, f"{path}.{quoted_key(key)}")
    elif isinstance(value, list):
        if value and isinstance(value[0], dict) and "hits" in value[0]:  # A batch of searches begins with the list's.
            yield from _fields_below(value[0], f"{path}[0]")
        for inner in value[-1:]:
            yield from _fields_below(inner, f"{path}[-1]")
    elif value is not None and not isinstance(value, bool):
        yield path.lstrip("."), value
