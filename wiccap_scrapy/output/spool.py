"""Lists of Records that are kept on disk until the tree is written."""

import json
import re
import tempfile
from collections.abc import Callable, Iterator
from secrets import token_hex
from typing import Any

_BLOCK_BYTES = 8192


class Spool:
    """One temporary file that holds the Records of many lists, a line each.

    A line holds a short nested list itself. In place of a long one it says where that lies in the file.
    """

    def __init__(self, to_json: Callable[[Any], Any]) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        self.is_broken = False  # A write has failed, so its lists can't be read.
        self.encode = json.JSONEncoder(ensure_ascii=False, default=to_json, allow_nan=False).encode
        self._to_json = to_json
        self._encode_line = json.JSONEncoder(ensure_ascii=False, default=self._hold_place, allow_nan=False).encode
        self._size = 0
        self._nested: list[SpooledList] = []
        self._token = token_hex(8)  # Random, so that no site's data can pass for a reference.
        self._reference = re.compile(rb'\{"%s": ([^}]*)\}' % self._token.encode())

    def __str__(self) -> str:
        return f"the tree's temporary file in {tempfile.gettempdir()}"

    def new_list(self) -> "SpooledList":
        return SpooledList(self, [])

    def write(self, block: bytes) -> tuple[int, int]:
        """Adds the bytes to the file, and returns where they begin and end."""
        start = self.file.seek(self._size)
        self._size += self.file.write(block)
        return start, self._size

    def read(self, position: int, end: int) -> Iterator[bytes]:
        """Yields the lines between two positions. Several readers may take turns."""
        while position < end:
            self.file.seek(position)
            for line in self.file.readlines(_BLOCK_BYTES):
                if position < end:
                    position += len(line)
                    yield line[:-1]

    def line_of(self, record: dict[str, Any]) -> bytes:
        self._nested.clear()
        line = encode_json(self._encode_line(record))
        for inner in self._nested:
            line = line.replace(f'"{self._token} list"'.encode(), inner.as_json(self._token), 1)
        return line

    def record_in(self, line: bytes) -> Any:
        return json.loads(line, object_hook=self._follow) if self._token.encode() in line else json.loads(line)

    def expanded(self, line: bytes) -> Iterator[bytes]:
        """Yields a line's JSON in pieces, with the lists that it refers to."""
        first, *rest = self._reference.split(line)
        yield first
        for stretches, after in zip(rest[::2], rest[1::2], strict=True):
            yield b"["
            yield from SpooledList(self, json.loads(stretches)).joined(b", ")
            yield b"]" + after

    def _hold_place(self, value: Any) -> Any:
        if not isinstance(value, SpooledList):
            return self._to_json(value)
        self._nested.append(value)
        return f"{self._token} list"

    def _follow(self, value: dict[str, Any]) -> Any:
        return SpooledList(self, value[self._token]) if self._token in value else value


class SpooledList:
    """Records that are read back one at a time. Their own long lists are SpooledLists too."""

    def __init__(self, spool: Spool, stretches: list[list[int]]) -> None:
        self._spool = spool
        self._stretches = stretches
        self._unwritten: list[bytes] = []
        self._unwritten_bytes = 0

    def append(self, record: dict[str, Any]) -> None:
        line = self._spool.line_of(record)
        self._unwritten.append(line)
        self._unwritten_bytes += len(line)
        if self._unwritten_bytes > _BLOCK_BYTES:
            self._write()

    def __iter__(self) -> Iterator[Any]:
        return map(self._spool.record_in, self._lines())

    def joined(self, separator: bytes) -> Iterator[bytes]:
        """Yields the JSON of its Records in pieces, with the separator between them."""
        for index, line in enumerate(self._lines()):
            if index:
                yield separator
            yield from self._spool.expanded(line)

    def as_json(self, token: str) -> bytes:
        """Returns the list if it is short, and else a reference to it, under the token."""
        if not self._stretches:
            return b"[%s]" % b", ".join(self._unwritten)
        if self._unwritten:
            self._write()
        return json.dumps({token: self._stretches}).encode()

    def _lines(self) -> Iterator[bytes]:
        for start, end in self._stretches:
            yield from self._spool.read(start, end)
        yield from self._unwritten

    def _write(self) -> None:
        start, end = self._spool.write(b"\n".join(self._unwritten) + b"\n")
        self._unwritten, self._unwritten_bytes = [], 0
        if self._stretches and self._stretches[-1][1] == start:
            self._stretches[-1][1] = end
        else:
            self._stretches.append([start, end])


def is_record_list(value: Any) -> bool:
    return isinstance(value, SpooledList) or (isinstance(value, list) and all(isinstance(each, dict) for each in value))


def roots_in(content: Any) -> Iterator[Any]:
    """Yields the root's object for each start address. `content` is what the tree has under the rule's name."""
    return iter([content] if isinstance(content, dict) else content)


def encode_json(text: str) -> bytes:
    # Half of a surrogate pair, which a site's JSON can hold, becomes the escape that JSON has for it.
    return text.encode("utf-8", "backslashreplace")
