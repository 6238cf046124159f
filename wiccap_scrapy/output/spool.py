"""Lists of Records that are kept on disk until the tree is written."""

import json
import tempfile
from collections.abc import Callable, Iterator
from typing import Any


class Spool:
    """One temporary file that holds the Records of many lists, a line each."""

    def __init__(self, to_json: Callable[[Any], Any]) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        self.size = 0
        self.is_broken = False  # A write has failed, so its lists can't be read.
        self.encode = json.JSONEncoder(ensure_ascii=False, default=to_json, allow_nan=False).encode

    def __str__(self) -> str:
        return f"the tree's temporary file in {tempfile.gettempdir()}"

    def new_list(self) -> "SpooledList":
        return SpooledList(self)


class SpooledList:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._stretches: list[list[int]] = []

    def append(self, record: dict[str, Any]) -> None:
        spool = self._spool
        start = spool.size
        spool.size += spool.file.write(encode_json(spool.encode(record)) + b"\n")
        if self._stretches and self._stretches[-1][1] == start:
            self._stretches[-1][1] = spool.size
        else:
            self._stretches.append([start, spool.size])

    def lines(self) -> Iterator[bytes]:
        """Each Record as JSON. Nothing is appended once reading has begun."""
        for position, end in self._stretches:
            self._spool.file.seek(position)
            while position < end:
                line = self._spool.file.readline()
                position += len(line)
                yield line[:-1]

    def __iter__(self) -> Iterator[Any]:
        return map(json.loads, self.lines())


def is_record_list(value: Any) -> bool:
    return isinstance(value, SpooledList) or (isinstance(value, list) and all(isinstance(each, dict) for each in value))


def encode_json(text: str) -> bytes:
    # Half of a surrogate pair, which a site's JSON can hold, becomes the escape that JSON has for it.
    return text.encode("utf-8", "backslashreplace")
