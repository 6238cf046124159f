"""Rule files, which all lie under the working folder."""

import os
from codecs import BOM_UTF32
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import islice
from pathlib import Path
from secrets import token_hex

from wiccap_scrapy.atomic import replacing
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.source import MAX_RULE_BYTES, decode_rule
from wiccap_scrapy.rule.start_url import relocated
from wiccap_scrapy.rule.text.encoding import encode_rule
from wiccap_scrapy.rule.tree import EditError, Place
from wiccap_scrapy.wizard.editing.draft import EMPTY_RULE, Draft
from wiccap_scrapy.wizard.editing.notes import Notes

_MAX_FOLDERS = 2000


class Conflict(EditError):
    """Saving would overwrite something that the user has not seen."""


@dataclass(eq=False)
class Document:
    """What all versions of one rule share."""

    saved_xml: str | None  # None for work that was taken up from a draft.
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
    notes: Notes = field(default_factory=dict)

    @property
    def is_dirty(self) -> bool:
        return self.draft.xml != self.document.saved_xml


class Files:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.untitled = self.folder / "untitled.xml"

    def rule_path(self, name: str) -> Path:
        path = self.inside(name.strip())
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
                    if str(path).isprintable() and b"<Wiccap" in read_file(self.rule_path(str(path)), 65536).replace(
                        b"\0", b""
                    ):
                        found.append(self.name_of(path))
        return sorted(found)

    def blank(self, path: Path | None = None) -> Version:
        draft = Draft.of_rule(EMPTY_RULE, path or self.untitled)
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
        if version.is_dirty or found is None or (path, found) != (document.path, document.on_disk):
            content = encode_rule(draft.xml, _start_of(document.path))
            write_file(path, content)
            document.on_disk = sha256(content).hexdigest()
        document.path, document.saved_xml = path, draft.xml
        return replace(version, draft=draft)

    def inside(self, name: str) -> Path:
        try:
            path = (self.folder / name).resolve()
            name.encode()
        except (OSError, ValueError, RuntimeError):
            raise EditError(f"{name!r} can't be a file's name. Choose another.") from None
        if not path.is_relative_to(self.folder):
            raise EditError(f"{name} is outside the working folder. Start the wizard in a folder that holds it.")
        return path


def opened(path: Path) -> Version:
    data = read_file(path, MAX_RULE_BYTES + 1)
    if len(data) > MAX_RULE_BYTES:
        raise EditError(f"{path.name} is larger than a rule's limit of {MAX_RULE_BYTES >> 20} MB.")
    try:
        draft = Draft.of_xml(decode_rule(data, path.name), path)
    except RuleError as error:
        raise EditError(str(error)) from None
    if not draft.is_readable and draft.xml.strip() and "wiccap" not in draft.xml.lower():
        raise EditError(f"{path.name} is not a rule. {draft.rule.problems[0].message}")
    return Version(Document(draft.xml, path, sha256(data).hexdigest()), draft)


def moved(draft: Draft, path: Path) -> Draft:
    """The rule as it must read at `path`, to start at the same saved page."""
    if draft.rule.path in (None, path):
        return draft
    if (changed := relocated(draft.rule, path)) is not draft.rule:
        draft = draft.edited(changed)
    return Draft.of_xml(draft.xml, path, draft.rule)


def digest_of(path: Path) -> str | None:
    try:
        return sha256(read_file(path, MAX_RULE_BYTES + 1)).hexdigest()
    except EditError:
        return "unreadable" if os.path.lexists(path) else None


def _start_of(path: Path | None) -> bytes:
    """Returns as much of a file as a byte order mark takes."""
    with suppress(EditError):
        return read_file(path, len(BOM_UTF32)) if path else b""
    return b""


def read_file(path: Path, limit: int) -> bytes:
    try:
        if not path.is_file():
            raise EditError(f"There is no file {path.name} in {path.parent}. Check the name.")
        with path.open("rb") as file:
            return file.read(limit)
    except OSError as error:
        raise EditError(f"Can't read {path.name}: {error.strerror}.") from None


def write_file(path: Path, content: bytes) -> None:
    try:
        with replacing(path) as file:
            file.write(content)
    except OSError as error:
        raise EditError(f"Can't write {path}: {error.strerror}. Save the rule in another place.") from None
