"""Rule files, and drafts of unsaved work. All of them lie under the working folder."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import islice
from pathlib import Path
from secrets import token_hex

from wiccap_scrapy.atomic import replacing
from wiccap_scrapy.rule.source import MAX_RULE_BYTES, decode_rule
from wiccap_scrapy.rule.tree import EditError, Place, node_at
from wiccap_scrapy.wizard.editing.draft import Draft
from wiccap_scrapy.wizard.editing.start_url import relocated

DRAFT_VERSION = 1

_MAX_FOLDERS = 2000
_MAX_DRAFTS = 20


class Conflict(EditError):
    """Saving would overwrite something that the user has not seen."""


@dataclass(eq=False)
class Document:
    """What all versions of one rule share."""

    saved_xml: str
    path: Path | None = None
    on_disk: str | None = None  # The file's digest when it was last read or written.
    id: str = field(default_factory=lambda: token_hex(6))

    def has_changed_on_disk(self) -> bool:
        return self.path is not None and digest_of(self.path) != self.on_disk


@dataclass(frozen=True)
class Version:
    document: Document
    draft: Draft
    selected: Place = ()
    notes: dict[Place, str] = field(default_factory=dict)

    @property
    def is_dirty(self) -> bool:
        return self.draft.xml != self.document.saved_xml


class Files:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.untitled = self.folder / "untitled.xml"

    def rule_path(self, name: str) -> Path:
        path = self._inside(name.strip())
        if path.suffix.lower() != ".xml":
            raise EditError(f"{name} is not a rule file. Give a name that ends in .xml.")
        return path

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def rules(self) -> list[str]:
        found = []
        for parent, folders, names in islice(os.walk(self.folder), _MAX_FOLDERS):
            folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
            for path in (Path(parent, name) for name in names if name.lower().endswith(".xml")):
                with suppress(EditError):
                    if str(path).isprintable() and b"<Wiccap" in _read(self.rule_path(str(path)), 65536).replace(
                        b"\0", b""
                    ):
                        found.append(self.name_of(path))
        return sorted(found)

    def blank(self, xml: str, path: Path | None = None) -> Version:
        draft = Draft.of_xml(xml, path or self.untitled)
        return Version(Document(draft.xml, path), draft)

    def save(self, version: Version, name: str | None, overwrite: bool) -> Version:
        document = version.document
        if not (name := (name or "").strip()) and document.path is None:
            raise EditError("The rule has no file yet. Give it a name.")
        path = (
            self.rule_path(name if Path(name).suffix else f"{name}.xml") if name else self.rule_path(str(document.path))
        )
        draft, found = moved(version.draft, path), digest_of(path)
        if found is not None and not overwrite and (path, found) != (document.path, document.on_disk):
            cause = "has changed on disk" if path == document.path else "already exists"
            raise Conflict(f"{self.name_of(path)} {cause}. Overwrite it, or save under another name.")
        # A file that was only looked at keeps its own layout.
        if version.is_dirty or found is None or (path, found) != (document.path, document.on_disk):
            _write(path, draft.xml.encode())
            document.on_disk = sha256(draft.xml.encode()).hexdigest()
        document.path, document.saved_xml = path, draft.xml
        return replace(version, draft=draft)

    def keep_draft(self, version: Version, is_open: bool = True) -> None:
        document = version.document
        path = self._inside(f".wiccap/draft-{document.id}.json")
        if not version.is_dirty:
            with suppress(OSError):
                path.unlink()
            return
        content = {
            "version": DRAFT_VERSION,
            "path": document.path and self.name_of(document.path),
            "on_disk": document.on_disk,
            "xml": version.draft.xml,
            "selected": version.selected,
            "open": is_open,
        }
        _write(path, json.dumps(content).encode())

    def drafts(self) -> list[tuple[Version, bool]]:
        """Oldest first, each with whether it was open. One that can't be read is left as it is."""
        found = []
        for path in self.folder.glob(".wiccap/draft-*.json"):
            with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
                content = json.loads(_read(self._inside(str(path)), 8 * MAX_RULE_BYTES))
                if content["version"] == DRAFT_VERSION:
                    file = self.rule_path(content["path"]) if content["path"] else None
                    document = Document("", file, content["on_disk"], path.stem.removeprefix("draft-"))
                    draft = Draft.of_xml(content["xml"], file or self.untitled)
                    node_at(draft.rule, selected := tuple(content["selected"]))
                    found.append((path.stat().st_mtime_ns, Version(document, draft, selected), bool(content["open"])))
        return [entry[1:] for entry in sorted(found, key=lambda entry: entry[0])[-_MAX_DRAFTS:]]

    def _inside(self, name: str) -> Path:
        try:
            path = (self.folder / name).resolve()
            name.encode()
        except (OSError, ValueError, RuntimeError):
            raise EditError(f"{name!r} can't be a file's name. Choose another.") from None
        if not path.is_relative_to(self.folder):
            raise EditError(f"{name} is outside the working folder. Start the wizard in a folder that holds it.")
        return path


def opened(path: Path) -> Version:
    data = _read(path, MAX_RULE_BYTES + 1)
    if len(data) > MAX_RULE_BYTES:
        raise EditError(f"{path.name} is larger than a rule's limit of {MAX_RULE_BYTES >> 20} MB.")
    draft = Draft.of_xml(decode_rule(data, str(path)), path)
    return Version(Document(draft.xml, path, sha256(data).hexdigest()), draft)


def moved(draft: Draft, path: Path) -> Draft:
    """The rule as it must read at `path`, to start at the same saved page."""
    if draft.rule.path in (None, path):
        return draft
    if relocated(draft.rule, path) is draft.rule:
        return Draft.of_xml(draft.xml, path)
    return Draft.of_rule(relocated(draft.editable(), path), path)


def digest_of(path: Path) -> str | None:
    try:
        return sha256(_read(path, MAX_RULE_BYTES + 1)).hexdigest()
    except EditError:
        return "unreadable" if os.path.lexists(path) else None


def _read(path: Path, limit: int) -> bytes:
    try:
        if not path.is_file():
            raise EditError(f"There is no file {path.name} in {path.parent}. Check the name.")
        with path.open("rb") as file:
            return file.read(limit)
    except OSError as error:
        raise EditError(f"Can't read {path.name}: {error.strerror}.") from None


def _write(path: Path, content: bytes) -> None:
    try:
        with replacing(path) as file:
            file.write(content)
    except OSError as error:
        raise EditError(f"Can't write {path}: {error.strerror}. Save the rule in another place.") from None
