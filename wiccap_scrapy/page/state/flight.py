"""Reads React's flight stream, the state of a Next.js App Router page: numbered rows that refer to one another."""

import re
from base64 import b64decode
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from turbohtml import Element

from wiccap_scrapy.page.javascript import Literal, load_json
from wiccap_scrapy.page.state.graph import (
    DAMAGE,
    INFINITY,
    TOO_DEEP,
    State,
    documents_of,
    empty_map,
    fill_map,
    refusal,
    unresolved,
)

_PUSH = re.compile(r'__next_f\b[^"\n]{0,30}?\.push\(\s*+(\[\s*+[13]\s*+,\s*+"(?:[^"\\]++|\\.)*+"?\s*+\]?)', re.DOTALL)
# Text and binary rows state their length in bytes. The others end with their line.
_ROW = re.compile(rb"\s*+([\da-f]*+):(?:([TAOoUSsLlGgMmVb])([\da-f]++),|([A-Z#rx]?)([^\n]*+)\n?)")
_ROW_START = re.compile(rb"\s*+(?:[\da-f]*+:|\Z)")
_REFERENCE = re.compile(r"\$([L@QW]?)([\da-f]+)((?::.*)?)", re.DOTALL)
_CONSTANTS = {"$undefined": None, "$NaN": None, "$-0": 0, "$Infinity": INFINITY, "$-Infinity": INFINITY}
_ELEMENT_PARTS = {"type": 1, "key": 2, "props": 3}
_MARKUP = unresolved("is markup that React renders. Read it from the page, with Css")
_NOT_DATA = unresolved("is code, binary data or a stream, and not JSON")
_FAILED = unresolved("is missing, as the site's server failed to make it")
_MISSING = unresolved("refers to a part of the page's embedded state that is missing or damaged")
_CUT_OFF = refusal("is cut off or damaged")


def script_states(scripts: Sequence[Element]) -> dict[Element, State]:
    """Returns the state of each script that adds to the stream. A row belongs to the script in which it starts."""
    stream = bytearray()
    starts, owners = [], []
    for script in scripts:
        text = script.text
        for push in _PUSH.finditer(text) if "__next_f" in text else ():
            starts.append(len(stream))
            owners.append(script)
            try:
                kind, part = load_json(push[1])
                stream += b64decode(part) if kind == 3 else part.encode("utf-8", "surrogatepass")
            except ValueError:
                return _states(bytes(stream), starts, owners, is_whole=False)
    return _states(bytes(stream), starts, owners, is_whole=True) if owners else {}


def response_state(text: str) -> State:
    """Reads a stream that is a response of its own."""
    stream = text.encode("utf-8", "surrogatepass")

    def as_written() -> list[Literal]:
        rows = _Rows(stream, keeps_elements=True)
        return documents_of([rows.resolve(row) for row in rows.written.values() if isinstance(row, dict | list)])

    return State(_states(stream, [0], [None], is_whole=True)[None].documents, as_written)


def _states(stream: bytes, starts: list[int], owners: list[Any], is_whole: bool) -> dict[Any, State]:
    states = {owner: State([], form="strings") for owner in owners}
    try:
        rows = _Rows(stream)
        tops = list(rows.tops())
    except RecursionError:
        states[owners[0]].documents.append(TOO_DEEP)
        return states
    for (start, _), document in zip(tops, documents_of([value for _, value in tops]), strict=True):
        states[owners[bisect(starts, start) - 1]].documents.append(document)
    if not (is_whole and rows.is_whole):
        states[owners[-1]].documents.append(_CUT_OFF)
    return states


def _is_element(value: Any) -> bool:
    return isinstance(value, list) and len(value) >= 4 and value[0] == "$"


class _Rows:
    def __init__(self, stream: bytes, keeps_elements: bool = False) -> None:
        self.keeps_elements = keeps_elements
        self.written: dict[str, Any] = {}
        self.starts: dict[str, int] = {}
        self.is_whole = True
        self._values: dict[int | str, Any] = {}  # By a container's identity, or a reference's text.
        self._places: dict[str, Any] = {}
        self._used: set[int] = set()  # The identities of the containers that a reference leads to.
        self._split(stream)

    def _split(self, stream: bytes) -> None:
        position = 0
        while row := _ROW.match(stream, position):
            name, position = row[1].decode(), row.end()
            try:
                if row[2]:
                    position += int(row[3], 16)
                    if position > len(stream) or not _ROW_START.match(stream, position):  # Its length is not true.
                        self.is_whole = False
                        return
                    value = _escaped(_text(stream[row.end() : position])) if row[2] == b"T" else _NOT_DATA
                elif row[4] in (b"", b"E", b"I", b"R", b"r", b"X", b"x"):
                    value = {b"E": _FAILED}.get(row[4], _NOT_DATA) if row[4] else load_json(_text(row[5]))
                else:
                    continue  # Hints and debugging notes, which may have the number of a real row.
            except ValueError:
                self.is_whole = False
                continue
            self.written.setdefault(name, value)
            self.starts.setdefault(name, row.start(1))
        self.is_whole = self.is_whole and not stream[position:].strip()

    def tops(self) -> Iterator[tuple[int, Any]]:
        """Yields the props of each component, and each row of data that nothing refers to, with its row's start."""
        found: list[tuple[int, Any, Any]] = []
        for name, row in self.written.items():
            if isinstance(row, dict | list) and not _is_element(row):
                found.append((self.starts[name], row, self.resolve(row)))
            found += ((self.starts[name], None, props) for props in self._props_in(row))
        for start, row, value in found:
            if value and (row is None or id(row) not in self._used):
                yield start, value

    def _props_in(self, row: Any) -> Iterator[dict[str, Any]]:
        pending = [row]
        while pending:
            value = pending.pop()
            if _is_element(value) and isinstance(props := self.resolve(value[3]), dict):
                if isinstance(value[1], str) and not value[1].startswith("$"):
                    # The attributes and text of an HTML element are not data: a meta tag's name is no product's.
                    names = (name for name in props if name not in ("children", "style"))
                    props = {name: props[name] for name in names if isinstance(props[name], dict | list)}
                yield props
            if isinstance(value, dict | list):
                pending += reversed(value.values() if isinstance(value, dict) else value)

    def resolve(self, written: Any) -> Any:
        """Returns the value that a part of a row stands for."""
        if isinstance(written, str):
            return self._special(written) if written.startswith("$") and written != "$" else written
        if not isinstance(written, dict | list):
            return written
        if _is_element(written) and not self.keeps_elements:
            return _MARKUP
        if id(written) not in self._values:
            if isinstance(written, dict):
                entries = self._values[id(written)] = {}
                for key, inner in written.items():
                    entries[key] = self.resolve(inner)
            else:
                array = self._values[id(written)] = []
                array.extend(map(self.resolve, written))
        return self._values[id(written)]

    def _special(self, text: str) -> Any:
        if text in _CONSTANTS:
            return _CONSTANTS[text]
        if text in self._values:
            return self._values[text]
        with suppress(*DAMAGE):
            if text[1] in "$D":
                self._values[text] = text[1:] if text[1] == "$" else text[2:]
                return self._values[text]
            if text[1] == "n":
                return int(text[2:])
            if not _REFERENCE.fullmatch(text):
                return _NOT_DATA
            place = self._place(text)
            self._used.add(id(place))
            if text[1] != "Q":
                return self.resolve(place)
            keys = [self.resolve(key) for key, _ in place]
            entries = self._values[text] = empty_map(keys)
            return fill_map(entries, zip(keys, (self.resolve(value) for _, value in place), strict=True))
        self._values[text] = _MISSING
        return _MISSING

    def _place(self, text: str) -> Any:
        """Returns the part of a row, as it is written, that a reference leads to."""
        if text not in self._places:
            self._places[text] = _MISSING  # It stays so if the reference leads to itself.
            name, *path = text.lstrip("$L@QW").split(":")
            place = self._followed(self.written[name])
            for step in path:
                if _is_element(place) and step in _ELEMENT_PARTS:
                    place = place[_ELEMENT_PARTS[step]]
                elif isinstance(place, dict | list):
                    place = place[step] if isinstance(place, dict) else place[int(step)]
                else:
                    return _MISSING
                place = self._followed(place)
            self._places[text] = place
        return self._places[text]

    def _followed(self, place: Any) -> Any:
        is_reference = isinstance(place, str) and _REFERENCE.fullmatch(place) and place[1] != "Q"
        return self._place(place) if is_reference else place


def _text(row: bytes) -> str:
    return row.decode("utf-8", "surrogatepass")


def _escaped(text: str) -> str:
    """Returns a text row as a JSON row would hold it."""
    return f"${text}" if text.startswith("$") else text
