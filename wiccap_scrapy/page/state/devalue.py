"""Reads devalue, the payload of Nuxt 3 and SvelteKit: a table of values that name their parts by position."""

from collections.abc import Callable
from typing import Any

from wiccap_scrapy.page.javascript import Literal, load_json
from wiccap_scrapy.page.state.graph import (
    DAMAGE,
    INFINITY,
    MAX_VALUES,
    TOO_DEEP,
    State,
    documents_of,
    empty_map,
    fill_map,
    refusal,
    unresolved,
)

# They are undefined, a hole in an array, NaN, both infinities, and -0.
_CONSTANTS = {-1: None, -2: None, -3: None, -4: INFINITY, -5: INFINITY, -6: 0}
_SPARSE = -7
_WRAPPERS = ("Reactive", "ShallowReactive", "Ref", "ShallowRef", "NuxtError", "Island", "Object")
_TEXTS = ("Date", "URL", "URLSearchParams")
_BROKEN = unresolved("refers to a part of the page's embedded state that is missing or damaged")
_CUT_OFF = refusal("is cut off or damaged")


def nuxt_state(text: str) -> State:
    """Reads Nuxt's __NUXT_DATA__ script or _payload.json."""
    try:
        table = _Table(load_json(text))
        return State(documents_of([table.value_at(0)]), table.as_written)
    except ValueError:
        return State([_CUT_OFF])
    except RecursionError:
        return State([TOO_DEEP])


def fetched_state(text: str) -> State | None:
    """Reads the script in which SvelteKit keeps an answer that a page's `load` fetched, with its JSON as a string."""
    try:
        return State(documents_of([load_json(load_json(text)["body"])]), form="strings")
    except (*DAMAGE, RecursionError):
        return None


def sveltekit_state(text: str) -> State | None:
    """Reads SvelteKit's __data.json. Each line after its first settles a promise."""
    try:
        answer, chunks = _lines(text)
        nodes = [node for node in answer["nodes"] if isinstance(node, dict) and node.get("type") == "data"]
        if not nodes or not all(isinstance(node.get("data"), list | int) for node in nodes):
            return None
        settled: dict[int, _Table] = {}
        room = [MAX_VALUES]

        def promised(number: int) -> Any:
            return settled[number].value_at(0)

        settled.update((each["id"], _Table(each["data"], promised, room)) for each in chunks if "data" in each)
        tables = [_Table(node["data"], promised, room) for node in nodes]
        written = {id(node): (node.copy(), table) for node, table in zip(nodes, tables, strict=True)}
        for node, table in zip(nodes, tables, strict=True):
            node["data"] = table.value_at(0)
    except DAMAGE:
        return State([_CUT_OFF])
    except RecursionError:
        return State([TOO_DEEP])

    def as_written() -> list[Literal]:
        laid_out = [written.get(id(node)) for node in answer["nodes"]]
        return documents_of([{"nodes": [each and each[0] | {"data": each[1].resolved()} for each in laid_out]}])

    return State(documents_of([answer, *reversed(nodes)]), as_written)  # The page's node overrules its layouts'.


def _lines(text: str) -> tuple[Any, list[Any]]:
    try:
        return load_json(text), []
    except ValueError:
        first, *others = (load_json(line) for line in text.split("\n") if line.strip())
        return first, others


class _Table:
    def __init__(self, rows: Any, promised: Callable[[int], Any] | None = None, room: list[int] | None = None) -> None:
        """`room` holds the number of entries that sparse arrays may still take, as they only state their length."""
        self.rows = rows if isinstance(rows, list) else []
        self.promised = promised
        self.room = room or [MAX_VALUES]
        self.values: dict[int, Any] = dict(_CONSTANTS)
        if isinstance(rows, int) and rows in _CONSTANTS:
            self.values[0] = _CONSTANTS[rows]

    def value_at(self, index: Any) -> Any:
        if type(index) is not int:
            return _BROKEN
        if index not in self.values:
            self.values[index] = _BROKEN
            try:
                if index >= 0:
                    self.values[index] = self._read(index, self.rows[index])
            except DAMAGE:
                self.values[index] = _BROKEN
        return self.values[index]

    def resolved(self) -> list[Any]:
        """Returns the rows in their places, each with values where it had positions."""
        rows = []
        for index, row in enumerate(self.rows):
            tag = row[0] if isinstance(row, list) and row else None
            if tag in (*_TEXTS, "BigInt"):
                rows.append(row)
            else:
                rows.append([tag, self.value_at(index)] if tag in _WRAPPERS else self.value_at(index))
        return rows

    def as_written(self) -> list[Literal]:
        return documents_of([self.resolved()])

    def _read(self, index: int, row: Any) -> Any:
        if isinstance(row, dict):
            entries = self.values[index] = {}
            for key, inner in row.items():
                entries[key] = self.value_at(inner)
            return entries
        if not isinstance(row, list):
            return row
        if row and isinstance(row[0], str):
            return self._tagged(index, row[0], row[1:])
        if row and row[0] == _SPARSE:
            return self._sparse(index, row[1], row[2:])
        array = self.values[index] = []
        array.extend(map(self.value_at, row))
        return array

    def _sparse(self, index: int, length: int, parts: list[Any]) -> Any:
        if not 0 <= length <= self.room[0]:
            return unresolved(f"is an array that passes the limit of {MAX_VALUES:,} values")
        self.room[0] -= length
        array = self.values[index] = [None] * length
        for position, inner in zip(parts[::2], parts[1::2], strict=True):
            array[position] = self.value_at(inner)
        return array

    def _tagged(self, index: int, tag: str, parts: list[Any]) -> Any:
        if tag in _WRAPPERS:
            return self._wrapped(index, parts[0])
        if tag in _TEXTS or tag.startswith("Temporal."):
            return (self.value_at(parts[0]) if type(parts[0]) is int else parts[0]) or None
        match tag:
            case "EmptyRef" | "EmptyShallowRef":
                text = self.value_at(parts[0])
                return None if text == "_" else load_json(text.removesuffix("n"))
            case "BigInt":
                return int(parts[0])
            case "RegExp":
                return f"/{parts[0]}/{''.join(parts[1:])}"
            case "Set":
                return self._read(index, parts)
            case "null":
                return self._read(index, dict(zip(map(str, parts[::2]), parts[1::2], strict=True)))
            case "Map":
                keys = [self.value_at(key) for key in parts[::2]]
                entries = self.values[index] = empty_map(keys)
                return fill_map(entries, zip(keys, map(self.value_at, parts[1::2]), strict=True))
            case "Promise" if self.promised:
                return self.promised(self.value_at(parts[0]))
        return unresolved(f"is of the type {tag[:40]!r}, which only the site's own code can read")

    def _wrapped(self, index: int, inner: int) -> Any:
        del self.values[index]  # What it wraps may refer back to it, and is then known already.
        return self.value_at(inner)
