"""Gives each value once, where a list's Record and the page behind it show it several times."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from statistics import fmean

from wiccap_scrapy.analysis.text_index import compact, letters_of
from wiccap_scrapy.discover.content import records_of, texts_of, values_of
from wiccap_scrapy.discover.links import LinkList
from wiccap_scrapy.discover.sample import SiteSample
from wiccap_scrapy.page.labels import split_at_colon
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.rule.model import ByLabel, ByPath, Node

_FEW = 3  # Columns with fewer different values than this may agree by chance.
_EXCERPT = 40  # Characters. A shorter start of another value may be a field of its own, as a brand starts a title.
_SUBHEADING = re.compile(r"\bh[2-6]\b\S*$")
_ELLIPSIS = re.compile(r"…|\.\.\.")


@dataclass(eq=False)
class _Column:
    node: Node
    is_listed: bool  # Otherwise it is on the Record's page.
    values: list[list[str]]  # For each sampled Record.

    @property
    def texts(self) -> list[str]:
        return ["".join(sorted(map(letters_of, each))) for each in self.values]


def without_repeats(
    sample: SiteSample, links: LinkList, listed: Sequence[Node], behind: Sequence[Node]
) -> tuple[list[Node], list[Node]]:
    """Return the Record's Items and its page's nodes. The Record keeps a value, unless its page has more of it."""
    found = [sample.page_at(urls[0]) if urls else None for urls in values_of(links.url, links.records)]
    records = [record for record, page in zip(links.records, found, strict=True) if page]
    pages = [WholePage(page) for page in found if page]
    if len(records) < _FEW:
        return list(listed), list(behind)
    columns = [*_columns(listed, records, True), *_columns(behind, pages, False)]
    names = {links.url, *takewhile(lambda node: node != links.url, listed)}
    for column in columns[::-1]:
        if not (column.is_listed and column.node in names) and _is_needless(column, columns, links.is_all_followed):
            columns.remove(column)
    behind = [node for node in behind if node.kind != "Region" or not _adds_nothing(node, pages, columns)]
    for region in (node for node in behind if node.kind == "Region"):
        columns = _with_one_count(columns, region, pages)
    return _kept(listed, columns, True), _kept(behind, columns, False)


def _adds_nothing(region: Node, pages: Sequence[Scope], columns: Sequence[_Column]) -> bool:
    """Tell whether a list is the same on every page, as a toolbar is, or has only values that columns give."""
    texts = [frozenset(texts_of([region], [page])) for page in pages]
    if len(set(texts)) == 1:
        return bool(texts[0])
    given = ({compact(value) for column in columns for value in column.values[at]} for at in range(len(pages)))
    return all(map(frozenset.issubset, texts, given))


def _kept(nodes: Sequence[Node], columns: Sequence[_Column], is_listed: bool) -> list[Node]:
    items = [column.node for column in columns if column.is_listed == is_listed]
    return [*items, *(node for node in nodes if node.kind != "Item")]


def _columns(nodes: Sequence[Node], scopes: Sequence[Scope], is_listed: bool) -> list[_Column]:
    return [_Column(node, is_listed, values_of(node, scopes)) for node in nodes if node.kind == "Item"]


def _is_needless(column: _Column, columns: Sequence[_Column], is_all_followed: bool) -> bool:
    if column.node.name == "date_text" and sum(other.node.name == "date" for other in columns) > 1:
        return True  # Both the list and the page give the date.
    others = [other for other in columns if _may_stand_for(other, column)]
    if column.is_listed and not is_all_followed:  # A Record with no page has only what the list shows.
        others = [other for other in others if other.is_listed]
    is_repeat = any(_repeats(column, other) for other in others)
    return is_repeat or _is_made_of(column, others) or _is_from_the_body(column, others)


def _may_stand_for(other: _Column, column: _Column) -> bool:
    if other.is_listed == column.is_listed:
        # A typed value has its text beside it on purpose.
        return (other.node.steps, other.node.type) != (column.node.steps, column.node.type)
    # A list often shows the date of a thing's last event, which only looks like its page's date in a small sample.
    return not (other.is_listed and column.node.name in ("date", "date_text"))


def _repeats(column: _Column, other: _Column) -> bool:
    """Tell whether the other column has all these values, or the whole texts of which they are excerpts."""
    if other.node.type != column.node.type:
        return False
    if len(counts := Counter(column.texts)) < _FEW:
        is_no_chance = column.node.name == other.node.name or (len(counts) > 1 and min(counts.values()) >= _FEW)
        return is_no_chance and column.texts == other.texts
    if all(own in ("", theirs) for own, theirs in zip(column.texts, other.texts, strict=True)):
        return True
    if column.node.multiple and other.node.multiple and _is_part_of(column, other):
        return True
    if column.node.name == other.node.name == "date" and _selectors(column) == _selectors(other):
        return True
    return _is_excerpt(column, other)


def _is_excerpt(column: _Column, other: _Column) -> bool:
    """Tell whether the column has the start of the other's texts or, on a list, any passage of a page's body."""
    texts = [" ".join(each) for each in column.values]
    if column.node.type or not (fmean(map(len, texts)) > _EXCERPT or any(map(_ELLIPSIS.search, texts))):
        return False
    wholes = [letters_of(" ".join(each)) for each in other.values]
    starts = [letters_of(_ELLIPSIS.split(text)[0])[:_EXCERPT] for text in texts]
    if column.is_listed and not other.is_listed and other.node.name in ("body", "text"):
        return all(map(str.__contains__, wholes, starts))
    is_shorter = sum(map(len, column.texts)) < sum(map(len, wholes)) or "meta" in "".join(_selectors(column))
    return is_shorter and all(map(str.startswith, wholes, starts))


def _is_from_the_body(column: _Column, others: Sequence[_Column]) -> bool:
    """Tell whether the column has only the body's subheadings, or its passages and other columns' labelled values."""
    body = next((other for other in others if other.node.name == "body" and not other.is_listed), None)
    if body is None or column.node.type or not _selectors(column) or not any(column.values):
        return False
    if any(isinstance(step, ByLabel) for step in column.node.steps):
        return False
    is_heading = bool(_SUBHEADING.search(_selectors(column)[-1]))

    def is_given(at: int, value: str) -> bool:
        is_passage = is_heading or len(value) > _EXCERPT or value in body.values[at]
        if is_passage and letters_of(value) in letters_of(" ".join(body.values[at])):
            return True
        parts = split_at_colon(value)
        return parts is not None and letters_of(parts.value) in (
            letters_of(" ".join(other.values[at])) for other in others
        )

    given = [is_given(at, values[0]) and not values[1:] for at, values in enumerate(column.values) if values]
    # Where a body has no subheading, the selector strays to one of the template's.
    return all(given) or (is_heading and sum(given) >= _FEW and len(set(column.texts)) < _FEW)


def _is_part_of(column: _Column, whole: _Column) -> bool:
    """Tell whether the column has some of the other's values, as all tags but the first are."""
    return all(set(own) <= set(theirs) for own, theirs in zip(column.values, whole.values, strict=True))


def _selectors(column: _Column) -> list[str]:
    return [step.css or "" for step in column.node.steps if isinstance(step, ByPath)]


def _is_made_of(column: _Column, others: Sequence[_Column]) -> bool:
    """Tell whether the column only joins others' values with fixed words, as "opened {date} by {author}" does."""
    if column.node.name.endswith("_text") or any(isinstance(step, ByLabel) for step in column.node.steps):
        return False  # The wording is what such a column is for.
    rests = column.texts
    if column.node.type or column.node.convert_to or len(set(rests)) <= 2 * _FEW:
        return False
    for part in sorted((other.texts for other in others), key=lambda texts: -sum(map(len, texts))):
        if all(map(str.__contains__, rests, part)):
            rests = [rest.replace(text, "", 1) for rest, text in zip(rests, part, strict=True)]
    is_untouched = any(rest and rest == text for rest, text in zip(rests, column.texts, strict=True))
    return len(set(rests)) <= _FEW and not is_untouched


def _with_one_count(columns: list[_Column], region: Node, pages: Sequence[Scope]) -> list[_Column]:
    """Return the columns with only the plainest of those that count a list's Records, named for that."""
    sizes = [len(records_of(region, [page])) for page in pages]
    counts = [column for column in columns if list(map(_number_in, column.values)) == sizes]
    if len(set(sizes)) < _FEW or not counts:
        return columns
    best = next((column for column in counts if column.node.convert_to), counts[0])
    if not any(isinstance(step, ByLabel) for step in best.node.steps):
        name = f"{region.children[0].name}_count"
        best.node = replace(best.node, name=name, description=f"It equals the number of {region.name}")
    return [column for column in columns if column is best or column not in counts]


def _number_in(values: list[str]) -> int | None:
    numbers = re.findall(r"\d{1,9}", " ".join(values))
    return int(numbers[0]) if len(numbers) == 1 else None if values else 0
