"""One run's unfinished files, and the changes that put them in place, which can all be undone."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from secrets import token_hex

from filelock import FileLock

from wiccap_scrapy.atomic import sync


class Drafts:
    """Hidden files beside their targets, under a name that no other run has.

    The run holds a lock in each folder, by which a later run knows a killed one's drafts, and deletes them.
    """

    def __init__(self) -> None:
        self._prefix = f".wiccap.{token_hex(6)}"
        self._numbers = count()
        self._folders: set[Path] = set()
        self._claims = ExitStack()
        self._changed: list[tuple[Path, Path | None]] = []  # Each file, with a copy of what it held.

    def claim(self, folder: Path) -> Path:
        """Readies a folder for drafts, and returns its real path."""
        folder = folder.resolve()
        if folder not in self._folders:
            folder.mkdir(parents=True, exist_ok=True)
            _delete_abandoned(folder)
            self._claims.enter_context(locked(folder / f"{self._prefix}.lock"))
            self._folders.add(folder)
        return folder

    def new(self, target: Path) -> Path:
        """Creates an empty draft of `target`, with that file's permissions."""
        if target.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(target))
        draft = self._name_beside(target.resolve())
        draft.touch(exist_ok=False)
        if target.exists():
            draft.chmod(target.stat().st_mode | 0o200)
        return draft

    def copy_of(self, path: Path) -> Path:
        """Returns a draft that holds what `path` holds now. Don't write to it, as it may be a hard link."""
        copy = self._name_beside(path.resolve())
        try:
            copy.hardlink_to(path.resolve())
        except OSError:  # Not every file system has them.
            shutil.copy2(path, copy)
        return copy

    @contextmanager
    def taking_turns(self) -> Iterator[None]:
        """Keeps other runs from changing files in the same folders. Don't await inside it: they may share a thread."""
        with ExitStack() as locks:
            for folder in sorted(self._folders):
                locks.enter_context(locked(folder / ".wiccap.lock"))
            yield

    @contextmanager
    def all_or_none(self) -> Iterator[None]:
        """If the block raises, every file that it replaced or removed is put back."""
        self._changed = []
        try:
            yield
        except BaseException:
            for path, old in reversed(self._changed):
                with suppress(OSError):
                    if old:
                        old.replace(path)
                    else:
                        path.unlink()
            raise

    def replace(self, target: Path, draft: Path) -> None:
        """Puts a draft in place, and on the disk. A link stays a link."""
        target = target.resolve()
        if draft.parent != target.parent:  # A link has led to another folder, and maybe to another disk.
            draft = Path(shutil.move(draft, self._name_beside(target)))
        sync(draft)
        with suppress(OSError):
            shutil.copymode(target, draft)
        self._changed.append((target, self.copy_of(target) if target.exists() else None))
        draft.replace(target)
        sync(target.parent)

    def remove(self, path: Path) -> None:
        if path.is_file():
            old = self._name_beside(path.absolute())
            path.replace(old)
            self._changed.append((path, old))

    def close(self) -> None:
        """Deletes what is left of the drafts."""
        for folder in self._folders:
            _delete_drafts(folder, self._prefix)
        self._claims.close()
        self._folders.clear()

    def _name_beside(self, path: Path) -> Path:
        return self.claim(path.parent) / f"{self._prefix}.{next(self._numbers)}.tmp"


@contextmanager
def locked(path: Path, timeout: float = -1) -> Iterator[None]:
    """Holds a lock file, and deletes it afterwards. A timeout is an OSError."""
    with FileLock(path, timeout=timeout, thread_local=False):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses, and there filelock deletes it.
                path.unlink()  # Whoever waits for it notices, and locks a new one.


def _delete_abandoned(folder: Path) -> None:
    for lock in folder.glob(".wiccap.*.lock"):
        with suppress(OSError), locked(lock, timeout=0):  # A timeout means that its run lives.
            _delete_drafts(folder, lock.stem)


def _delete_drafts(folder: Path, prefix: str) -> None:
    for draft in folder.glob(f"{prefix}.*.tmp"):
        with suppress(OSError):
            draft.unlink()
