"""Commits all of a run's outputs, or none: first its files, then its transactions."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from wiccap_scrapy.output.drafts import Drafts
from wiccap_scrapy.output.last_good import LastGood
from wiccap_scrapy.output.writers import partial_path
from wiccap_scrapy.output.written import FileStatus, WrittenFile
from wiccap_scrapy.problems import Code, Problem


class CommitFailed(Exception):
    def __init__(self, problem: Problem) -> None:
        super().__init__(str(problem))
        self.problem = problem


class Transaction(Protocol):
    """An output that is not a whole file, such as a database. Its methods raise CommitFailed, and never await."""

    def prepare(self) -> None:
        """Does all the work that can fail, and makes none of it visible."""

    def commit(self) -> None:
        """Makes it visible. Files that it replaces through the run's Drafts go back if this or a later one fails."""

    def close(self) -> None:
        """Rolls back what is not committed. It is called in any case, and does not raise."""


class FileDraft(NamedTuple):
    """The whole new content of a tree or of a feed."""

    target: Path
    draft: Path
    is_feed: bool = False


def write_failure(path: object, error: Exception) -> Problem:
    reason = getattr(error, "strerror", None) or error
    return Problem(Code.WRITE_FAILED, f"Can't write {path}: {reason}. If the disk is full, make room and run again.")


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Turns an OSError into a CommitFailed that names this file."""
    try:
        yield
    except OSError as error:
        raise CommitFailed(write_failure(path, error)) from None


def commit(
    drafts: Drafts, last_good: LastGood, files: Sequence[FileDraft], transactions: Sequence[Transaction]
) -> list[WrittenFile]:
    """Returns what to tell of the files. If it raises CommitFailed, they are as they were, and the drafts are whole."""
    written = []
    with ExitStack() as stack:
        for transaction in transactions:
            stack.callback(transaction.close)
            transaction.prepare()
        with drafts.all_or_none():
            for target, draft, is_feed in files:
                with writing(target):
                    copy = last_good.replace(target, drafts.copy_of(draft))
                    drafts.remove(partial_path(target))
                if not is_feed:
                    written.append(WrittenFile(target))
                if copy:
                    written.append(WrittenFile(copy, FileStatus.LAST_GOOD, target))
            for transaction in transactions:
                transaction.commit()
    return written


def set_aside(drafts: Drafts, last_good: LastGood, file: FileDraft) -> WrittenFile | None:
    """Keeps a failed run's draft as NAME.partial.EXT. A feed that replaces nothing gets its name, as in Scrapy."""
    if file.is_feed and not file.target.exists():
        with writing(file.target):
            last_good.replace(file.target, file.draft)
        return None
    partial = partial_path(file.target)
    with writing(partial):
        drafts.replace(partial, file.draft)
    return WrittenFile.instead_of(file.target, partial)
