"""Finds the lists of objects in a page's JSON or embedded state, each with a path that lasts from page to page."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from wiccap_scrapy.analysis.json_values import cell_name, is_row_of_cells
from wiccap_scrapy.analysis.segmentation import Segmentation
from wiccap_scrapy.locators.by_json import documents_in
from wiccap_scrapy.locators.json_entries import is_passing_key, quoted_key
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.rule.model import ByJson

Entry = dict[str, Any]

_IDENTIFYING = ("id", "sku", "slug", "url", "name", "title")
_TRIED_TESTS = 4


class _Batch(NamedTuple):
    """The objects under one key of one holder: those of an array, or a single one."""

    entries: list[Entry]
    is_array: bool
    holder: Entry
    holder_path: str
    step: str
    keys: tuple[str, ...]  # The lasting keys that lead to it.
    is_apart: bool  # Its path also leads into other documents or cache entries, which may be of another list.

    @property
    def path(self) -> str:
        return self.holder_path + self.step

    @property
    def shape(self) -> set[str]:
        return {key for entry in self.entries for key in entry}


@dataclass(eq=False)
class JsonList:
    """Objects of one kind that one path leads to: an array's, a store's values, or the props of like components."""

    page: Page
    batches: list[_Batch]
    others: list[_Batch]  # What else that path leads to.

    @cached_property
    def entries(self) -> list[Entry]:
        return [entry for batch in self.batches for entry in batch.entries]

    @property
    def keys(self) -> tuple[str, ...]:
        return self.batches[0].keys

    @property
    def path(self) -> str:
        return self.batches[0].path

    @cached_property
    def segmentation(self) -> Segmentation:
        """The plainest way to find just these entries or, if there is none, to find them among the others."""
        ways = [Segmentation(ByJson(_tidied(path)), 0) for path in self._paths()]
        return next((way for way in ways if len(way.apply(WholePage(self.page))) == len(self.entries)), ways[0])

    @cached_property
    def records(self) -> Sequence[Scope]:
        return self.segmentation.apply(WholePage(self.page))

    def warnings(self) -> list[str]:
        """Says where it is not clear which arrays under the path are parts of this list."""
        arrays = [batch for batch in self.batches if batch.is_array and batch.is_apart]
        if len(arrays) > 1 or len(self.records) > len(self.entries):
            return ["The Records come from several lists in the page's data. Check that all of them are wanted."]
        own = {identity for batch in self.batches for identity in _identities(batch)}
        like = [each for each in self.others if each.is_array and each.shape == self.batches[0].shape]
        if count := sum(len(each.entries) for each in like if own.isdisjoint(_identities(each))):
            return [f"The page's data has {count} more entries like the Records, in another list that is left out."]
        return []

    def _paths(self) -> Iterator[str]:
        first = self.batches[0]
        yield first.path
        if first.holder:
            for test in _tests([each.holder for each in self.batches], [each.holder for each in self.others]):
                yield _filtered(first.holder_path, test) + first.step
        for test in _tests(self.entries, [entry for batch in self.others for entry in batch.entries]):
            yield _filtered(first.path, test)


@lru_cache(maxsize=4)
def json_lists(page: Page) -> list[JsonList]:
    """Returns the page's lists, the shallowest first. Broken JSON has none."""
    try:
        documents = list(documents_in(WholePage(page))) if page.kind != "xml" else []
    except PageError:
        return []
    by_path = defaultdict(list)
    for batch in _batches([_with_named_cells(each) for each in documents] if page.kind == "json" else documents):
        by_path[batch.path].append(batch)
    lists = []
    for batches in by_path.values():
        for own in _by_kind(batches):
            if len(own) > 1 or own[0].is_array:
                taken = set(map(id, own))
                lists.append(JsonList(page, own, [batch for batch in batches if id(batch) not in taken]))
    return lists


def _with_named_cells(value: Any, depth: int = 3) -> Any:
    """Returns a response with an object in the place of each table row that is an array of cells."""
    if isinstance(value, dict) and depth:
        return {key: _with_named_cells(inner, depth - 1) for key, inner in value.items()}
    if isinstance(value, list) and value and all(map(is_row_of_cells, value)) and len(set(map(len, value))) == 1:
        return [{cell_name(place): cell for place, cell in enumerate(row)} for row in value]
    return value


def _batches(documents: list[Any]) -> Iterator[_Batch]:
    pending: deque[_Batch] = deque()
    for document in documents:
        entries, levels = _objects_in(document)
        pending.append(_Batch(entries, levels > 0, {}, "", "[]" * levels, (), is_apart=True))
    while pending:
        batch = pending.popleft()
        if batch.entries:
            yield batch
        for holder in batch.entries:
            pending += (_under(key, holder, batch) for key in holder if isinstance(holder[key], dict | list))


def _under(key: str, holder: Entry, above: _Batch) -> _Batch:
    entries, levels = _objects_in(holder[key])
    is_own_id = any(holder[key].get(name) == key for name in _IDENTIFYING) if not levels else False
    if is_own_id or is_passing_key(key):
        step = ".*[][]" if "[" in above.path else ".*[]"
        return _Batch(entries, levels > 0, holder, above.path, step, above.keys, is_apart=True)
    step = f".{quoted_key(key)}{'[]' * levels}"
    is_apart = above.is_apart and not above.is_array
    return _Batch(entries, levels > 0, holder, above.path, step, (*above.keys, key), is_apart)


def _objects_in(value: Any) -> tuple[list[Entry], int]:
    """Returns the objects in a value, and how many levels of arrays are round them."""
    values, levels = [value], 0
    while values and all(isinstance(each, list) for each in values):
        values, levels = [inner for each in values for inner in each], levels + 1
    return [each for each in values if isinstance(each, dict) and each], levels


def _by_kind(batches: list[_Batch]) -> list[list[_Batch]]:
    """Sorts the batches of one path into lists."""
    lists: list[list[_Batch]] = []
    for batch in sorted(batches, key=lambda batch: -len(batch.entries)):
        if own := next((each for each in lists[:50] if _belong_together(each[0], batch)), None):
            if not (batch.is_array and batch.is_apart and batch.entries == own[0].entries):
                own.append(batch)
        else:
            lists.append([batch])
    order = {id(batch): place for place, batch in enumerate(batches)}
    return [sorted(own, key=lambda batch: order[id(batch)]) for own in lists]


def _belong_together(longest: _Batch, other: _Batch) -> bool:
    if not (other.is_array or other.is_apart):
        return True  # Each is the same part of an entry of one array, as a node is of its edge.
    if not other.is_array and longest.entries[0].get("__typename") != other.entries[0].get("__typename"):
        return False
    if other.is_array and other.is_apart and other.entries != longest.entries:
        # Another component or request has other props, and a selection repeats some of the entries.
        repeats = _identities(longest) & _identities(other)
        if repeats or longest.holder.keys() != other.holder.keys():
            return False
    return 2 * len(longest.shape & other.shape) > len(longest.shape | other.shape)


def _identities(batch: _Batch) -> set[str]:
    return {
        str(entry[key]) for key in _IDENTIFYING if key in batch.entries[0] for entry in batch.entries if key in entry
    }


def _tests(own: list[Entry], others: list[Entry]) -> Iterator[str]:
    """Yields filters that pass the first objects and not the others. They go by keys, as values may be null."""
    if not others:
        return
    kind = own[0].get("__typename")
    if isinstance(kind, str) and kind.isidentifier():
        yield f"__typename=='{kind}'"
    for having, lacking, sign in ((own, others, ""), (others, own, "!")):
        absent = {key for entry in lacking for key in entry}
        keys = [key for key in having[0] if key not in absent and all(key in entry for entry in having)]
        for key in [key for key in keys if key.isidentifier()][:_TRIED_TESTS]:
            yield f"type(@)=='object' && {sign}contains(keys(@), '{key}')"


def _filtered(path: str, test: str) -> str:
    path = path.lstrip(".") or "@"
    return f"{path} | [?{test}]" if "[" in path else f"[{path}][?{test}]"


def _tidied(path: str) -> str:
    """Returns a path as a person would write it. A Record takes each entry of the array that it ends at."""
    path = path.lstrip(".")
    return (path.removesuffix("[]") if path.count("[") == 1 and "*" not in path else path) or "@"
