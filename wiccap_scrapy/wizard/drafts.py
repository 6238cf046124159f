"""Keeps in .wiccap/ what no rule file holds: unsaved work, and the flags on a saved rule's nodes."""

import json
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from time import time
from typing import Any, NamedTuple

from wiccap_scrapy.output.drafts import locked
from wiccap_scrapy.rule.reader import read_rule
from wiccap_scrapy.rule.source import MAX_RULE_BYTES
from wiccap_scrapy.rule.tree import EditError, id_of, node_at, place_of
from wiccap_scrapy.wizard.editing.draft import EMPTY_RULE, Draft
from wiccap_scrapy.wizard.editing.notes import Notes, carried_over
from wiccap_scrapy.wizard.files import Document, Files, Version, digest_of, opened, read_file, write_file

DRAFT_VERSION = 2
FLAGS_VERSION = 1

_LOCK_SECONDS = 1  # Another wizard holds a free draft's lock only while it reads that draft.
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError)


class KeptDraft(NamedTuple):
    version: Version
    written: float
    was_open: bool
    is_outdated: bool  # Its rule file was saved after it.


class Drafts:
    """Each document has a draft file while it has unsaved changes. The wizard that has it open holds its lock."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self._locks: dict[str, ExitStack] = {}
        self._unwritten: dict[str, KeptDraft] = {}  # Those that were put aside while .wiccap/ could not be written.

    def keep(self, version: Version, is_open: bool = True) -> None:
        document = version.document
        if version.is_dirty:
            self._claim(document.id)
            write_file(self._path_of(document.id), json.dumps(self._content(version, is_open)).encode())
        else:
            self._delete(document.id)
            self._keep_flags(version)

    def put_aside(self, version: Version) -> None:
        """Lets go of unsaved work, which is listed from now on."""
        try:
            self.keep(version, is_open=False)
        except EditError:
            self._unwritten[version.document.id] = KeptDraft(version, time(), False, False)
        self._release(version.document.id)

    def listed(self) -> list[KeptDraft]:
        """Returns those that no wizard has open, newest first. One that can't be read is left as it is."""
        found = {}
        for path in self.files.folder.glob(".wiccap/draft-*.json"):
            id = path.stem.removeprefix("draft-")
            with suppress(*_UNREADABLE), locked(path.with_suffix(".lock"), timeout=0):
                found[id] = self._read(id)
        return sorted((found | self._unwritten).values(), key=lambda kept: kept.written, reverse=True)

    def take(self, id: str) -> Version:
        """Returns a listed draft, which is this wizard's from now on."""
        if kept := self._unwritten.pop(id, None):
            return kept.version
        if any(kept.version.document.id == id for kept in self.listed()):
            self._claim(id)
            with suppress(*_UNREADABLE):
                return self._read(id).version
            self._release(id)
        raise EditError("That unsaved work is gone, or open in another wizard. Choose again.")

    def discard(self, id: str) -> None:
        self._delete(self.take(id).document.id)

    def resumed(self, fits: Callable[[Version], bool]) -> Version | None:
        """Returns the last fitting work that was open when its wizard ended or, if that is outdated, its saved file."""
        for kept in self.listed():
            if kept.was_open and fits(kept.version):
                path, id = kept.version.document.path, kept.version.document.id
                with suppress(EditError):
                    return self.open_file(path) if path and kept.is_outdated else self.take(id)
        return None

    def open_file(self, path: Path) -> Version:
        """Returns a saved rule, with the flags that still hold."""
        version = opened(path)
        with suppress(*_UNREADABLE):
            content = self._json(self._flags_of(path))
            if content["version"] == FLAGS_VERSION:
                notes = carried_over(_notes_in(content), read_rule(content["xml"]), version.draft.rule)
                return replace(version, notes=notes)
        return version

    def _content(self, version: Version, is_open: bool) -> dict[str, Any]:
        document, draft = version.document, version.draft
        return {
            "version": DRAFT_VERSION,
            "path": document.path and self.files.name_of(document.path),
            "on_disk": document.on_disk,
            "last_seen": document.path and digest_of(document.path),
            "xml": draft.xml,
            "last_readable": None if draft.is_readable else draft.rule.source,
            "selected": version.selected,
            "notes": _notes_of(version),
            "open": is_open,
        }

    def _read(self, id: str) -> KeptDraft:
        path = self._path_of(id)
        content = self._json(path)
        if content["version"] not in range(1, DRAFT_VERSION + 1):
            raise ValueError(content["version"])
        content = {"last_seen": content["on_disk"], "last_readable": None, "notes": {}} | content  # Version 1 has none.
        file = self.files.rule_path(content["path"]) if content["path"] else None
        last = read_rule(content["last_readable"]) if content["last_readable"] else EMPTY_RULE
        draft = Draft.of_xml(content["xml"], file or self.files.untitled, last)
        node_at(draft.rule, selected := tuple(content["selected"]))
        version = Version(Document(None, file, content["on_disk"], id), draft, selected, _notes_in(content))
        is_outdated = file is not None and digest_of(file) not in (None, content["last_seen"])
        return KeptDraft(version, path.stat().st_mtime, bool(content["open"]), is_outdated)

    def _keep_flags(self, version: Version) -> None:
        if version.document.path is None or not version.draft.is_readable:
            return
        path = self._flags_of(version.document.path)
        if version.notes:
            content = {"version": FLAGS_VERSION, "xml": version.draft.xml, "notes": _notes_of(version)}
            write_file(path, json.dumps(content).encode())
        else:
            with suppress(OSError):
                path.unlink()

    def _claim(self, id: str) -> None:
        if id in self._locks:
            return
        path, lock = self._path_of(id).with_suffix(".lock"), ExitStack()
        try:
            lock.enter_context(locked(path, _LOCK_SECONDS))
        except OSError as error:
            raise EditError(f"Can't lock {path}: {error.strerror or 'another wizard has it open'}.") from None
        self._locks[id] = lock

    def _release(self, id: str) -> None:
        if lock := self._locks.pop(id, None):
            lock.close()

    def _delete(self, id: str) -> None:
        if id in self._locks:
            with suppress(OSError):
                self._path_of(id).unlink()
        self._release(id)

    def _json(self, path: Path) -> Any:
        return json.loads(read_file(path, 16 * MAX_RULE_BYTES))

    def _path_of(self, id: str) -> Path:
        return self.files.inside(f".wiccap/draft-{id}.json")

    def _flags_of(self, rule: Path) -> Path:
        return self.files.inside(f".wiccap/flags-{sha256(self.files.name_of(rule).encode()).hexdigest()[:12]}.json")


def _notes_of(version: Version) -> dict[str, str]:
    return {id_of(place): note for place, note in version.notes.items()}


def _notes_in(content: Any) -> Notes:
    return {place_of(node): str(note) for node, note in content["notes"].items()}
