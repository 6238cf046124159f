"""Keeps a complete file as NAME.last-good.EXT for as long as incomplete ones stand in its place."""

import hashlib
import json
import mmap
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from wiccap_scrapy.output.drafts import Drafts

NOTES_VERSION = 1

_NOTES = ".wiccap.notes"
# An `_errors` entry in JSON, in a CSV cell, in an XML tree and in an XML feed.
_ERROR_ENTRY = re.compile(rb'"node""?: ""?[^"]*""?,\s+""?url"|<Error Node=|</node>\s*<url>')


def last_good_path(path: Path) -> Path:
    return path.with_suffix(f".last-good{path.suffix}")


class Note(NamedTuple):
    """What a run knew of a file, and the file doesn't say."""

    is_complete: bool
    doubted_lists: Sequence[str] = ()  # The paths of those that may go on.


def doubted_lists(path: Path) -> Sequence[str]:
    """Returns the paths of the lists in a tree that may go on, if it is still where its run wrote it."""
    real = path.resolve()
    notes = _read_notes(real.parent).get(real.name, {})
    note = notes.get(_digest(real)) if notes else None
    return note.doubted_lists if note else ()


class LastGood:
    """Knows which files are complete.

    A run that had errors, failed, or doubted the end of a list leaves its verdict in the folder's notes, by each file's
    digest. A file with no note is from a flawless run or from the first release, and its errors tell which.
    """

    def __init__(self, drafts: Drafts, max_errors: int, note: Note, has_errors: bool) -> None:
        self._drafts = drafts
        self._max_errors = max_errors
        self._note = note
        self._is_complete = note.is_complete
        self._needs_note = has_errors or not note.is_complete or bool(note.doubted_lists)

    def replace(self, target: Path, draft: Path) -> Path | None:
        """Puts a draft in place. Returns the copy of the last complete file, if there is one to keep."""
        drafts, copy, real = self._drafts, last_good_path(target), target.resolve()
        notes = _read_notes(real.parent)
        verdicts = notes.get(real.name, {})
        if self._needs_note:
            old = {}
            if real.exists():
                digest = _digest(real)
                before = verdicts.get(digest) or Note(self._has_few_errors(real))
                old = {digest: before}  # It still holds if the run is killed before the file is replaced.
                if before.is_complete and not self._is_complete:
                    drafts.replace(copy, drafts.copy_of(real))
            self._write_notes(real.parent, notes | {real.name: old | {_digest(draft): self._note}})
        drafts.replace(real, draft)
        if verdicts and not self._needs_note:
            del notes[real.name]
            self._write_notes(real.parent, notes)
        if self._is_complete:
            drafts.remove(copy)
        return copy if copy.exists() else None

    def _has_few_errors(self, path: Path) -> bool:
        if not path.stat().st_size:
            return True
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return not any(islice(_ERROR_ENTRY.finditer(content), self._max_errors, None))

    def _write_notes(self, folder: Path, notes: dict[str, dict[str, Note]]) -> None:
        if not notes:
            self._drafts.remove(folder / _NOTES)
            return
        draft = self._drafts.new(folder / _NOTES)
        draft.write_text(json.dumps({"version": NOTES_VERSION, "files": notes}), encoding="utf-8")
        self._drafts.replace(folder / _NOTES, draft)


def _read_notes(folder: Path) -> dict[str, dict[str, Note]]:
    """Returns the notes on the files that are still there. Notes that can't be read count as none."""
    try:
        stored = json.loads((folder / _NOTES).read_bytes())
        files = stored["files"] if stored["version"] == NOTES_VERSION else {}
        present = (name for name in files if (folder / name).exists())
        return {name: {digest: Note(*note) for digest, note in files[name].items()} for name in present}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
