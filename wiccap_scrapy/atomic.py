"""Replaces a file whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import IO


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A reader of `path` sees the old file or the new one, never a part. Afterwards the new one is on the disk.

    A link stays a link, and permissions are kept.
    """
    path = path.resolve()
    draft = path.with_name(f".wiccap.{token_hex(6)}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
    sync(path.parent)


def sync(path: Path) -> None:
    """Returns when a file's content, or a folder's list of files, is on the disk."""
    try:
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        if not path.is_dir():  # Not every system can sync a folder.
            raise
