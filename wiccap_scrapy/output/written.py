"""The files that a run has written."""

from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple


class FileStatus(Enum):
    WRITTEN = auto()
    DRAFT = auto()  # The run failed, so the target keeps what it held.
    HELD = auto()  # It is added to the target once the run is finished.
    LAST_GOOD = auto()  # What the target held when it was last complete.


class WrittenFile(NamedTuple):
    """A file that a run wrote. `str` gives its name as the summary shows it."""

    path: Path
    status: FileStatus = FileStatus.WRITTEN
    target: Path | None = None  # The file that was asked for, if this one stands in for it.

    @classmethod
    def instead_of(cls, target: Path, path: Path) -> "WrittenFile":
        """The file `path`, which is a draft if it spares an existing `target`."""
        return cls(path, FileStatus.DRAFT, target) if path != target and target.exists() else cls(path)

    def __str__(self) -> str:
        if self.status is FileStatus.DRAFT:
            return f"{self.path} ({self.target} is unchanged)"
        if self.status is FileStatus.HELD:
            return f"{self.path} (for {self.target}, once the run is finished)"
        return str(self.path)
