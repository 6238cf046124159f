"""The channel between a process and its child that runs Scrapy."""

import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from threading import Lock
from typing import IO, Any, Self


class Pipe:
    """Carries pickled values between the two processes, which alone can write to it."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._lock = Lock()

    @classmethod
    def to_parent(cls) -> Self:
        """The child's end, on its standard input and output."""
        pipe = cls(sys.stdin.buffer, os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A component's print() must not pass for an answer.
        return pipe

    def __iter__(self) -> Iterator[Any]:
        with self._incoming, suppress(EOFError, pickle.UnpicklingError):  # A killed process may leave half a value.
            while True:
                yield pickle.load(self._incoming)

    def send(self, value: object) -> None:
        with self._lock, suppress(OSError, ValueError):  # If the other process has gone, the reader finds out.
            self._outgoing.write(pickle.dumps(value))
            self._outgoing.flush()

    def close(self) -> None:
        with suppress(OSError):
            self._outgoing.close()
