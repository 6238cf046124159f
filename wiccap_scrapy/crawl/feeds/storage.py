"""Local feed files, which change only when the run has earned it."""

import errno
import io
import os
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from scrapy import Spider
from scrapy.extensions.feedexport import FileFeedStorage

from wiccap_scrapy.crawl.feeds.formats import CANNOT_APPEND, has_content, is_typed
from wiccap_scrapy.crawl.run import Run
from wiccap_scrapy.crawl.spider import run_of
from wiccap_scrapy.journal.sqlite import Journal
from wiccap_scrapy.output.commit import CommitFailed, FileDraft, write_failure, writing

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_LINE_FORMATS = ("jsonl", "jsonlines", "jl", "csv")


class FileStorage(FileFeedStorage):
    """With -O, items go to a draft, which is committed with the run's other outputs.

    A resumed run gives all its items again, so with JOBDIR -o adds them only when the run is over.
    """

    def __init__(self, uri: str, *, feed_options: dict[str, Any] | None = None) -> None:
        super().__init__(uri, feed_options=feed_options)
        self._options = feed_options or {}
        self._draft: FileDraft | None = None

    def open(self, spider: Spider) -> IO[bytes]:
        path = Path(self.path)
        self._run = run = run_of(spider.crawler)
        # /dev/stdout can lead to a file, which the shell holds open.
        if path.parts[:2] in (("/", "dev"), ("/", "proc")) or (path.exists() and not path.is_file()):
            return io.BufferedWriter(_FeedFile(path, self.write_mode, path, run))
        path = path.resolve() if path.is_symlink() else path
        is_replaced = self.write_mode == "wb"
        if is_replaced or is_typed(self._options.get("format"), spider.settings):
            if not is_replaced and has_content(path):
                raise FileExistsError(errno.EEXIST, CANNOT_APPEND, str(path))
            # With -o, a failed run's file must not take the name, or the next run would be refused.
            self._draft = FileDraft(path, run.drafts.new(path), is_feed=is_replaced)
            self._file = _FeedFile(self._draft.draft, "wb", path, run)
            return io.BufferedWriter(self._file)
        opening = b"\n" if self._has_torn_line(path) else b""
        if isinstance(run.journal, Journal) and run.journal.path:
            held = run.journal.path.with_name(f"feed-{len(run.held_feeds) + 1}{path.suffix}")
            run.held_feeds[held] = path
            run.drafts.claim(path.parent)
            file = _FeedFile(held, "wb", held, run)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = _FeedFile(path, "ab", path, run)
        file.write(opening)
        return file  # With no buffer, so that an item is one write, and neither a kill nor another run can tear it.

    def store(self, file: IO[bytes]) -> None:
        file.close()
        draft, run = self._draft, self._run
        if draft is None or self.is_broken:
            return
        is_batch = bool(self._options.get("batch_item_count"))
        if is_batch and not draft.target.exists() and not run.feed_drafts:
            run.drafts.replace(draft.target, draft.draft)  # It mixes with no old batches, so it need not wait.
        else:
            run.feed_drafts.append(draft)

    @property
    def is_broken(self) -> bool:
        """Whether the draft could not be written, and so is dropped."""
        return self._draft is not None and self._file.is_broken

    @property
    def is_waiting(self) -> bool:
        """Whether the items reach their file only when the run is committed."""
        return self._draft in self._run.feed_drafts or Path(self.path) in self._run.held_feeds.values()

    def _has_torn_line(self, path: Path) -> bool:
        """Whether the file ends in the middle of a line, which would swallow the next item."""
        options = self._options
        if options.get("format") not in _LINE_FORMATS or options.get("postprocessing"):
            return False
        with suppress(OSError), path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            return file.read(1) not in b"\r\n\0"  # A line of UTF-16 ends in a zero.
        return False


class _FeedFile(io.FileIO):
    """Takes a write whole or not at all. The first that fails stops the run, and later ones are dropped."""

    def __init__(self, path: Path, mode: str, feed: Path, run: Run) -> None:
        super().__init__(path, mode)
        self._feed, self._run = feed, run
        self.is_broken = False

    def write(self, data: "ReadableBuffer", /) -> int:
        view, done = memoryview(data).cast("B"), 0
        try:
            while done < len(view) and not self.is_broken:
                done += super().write(view[done:])
        except OSError as error:
            self.is_broken = True
            self._run.fail_to_write(write_failure(self._feed, error))
            with suppress(OSError):
                if done:
                    self.truncate(self.tell() - done)
        return len(view)


class Addition:
    """The transaction that appends a held feed to its file. A crash leaves neither half its items, nor two copies."""

    def __init__(self, run: Run, held: Path, target: Path) -> None:
        assert isinstance(run.journal, Journal)
        self._drafts, self._journal = run.drafts, run.journal
        self._held, self._target = held, target
        self._draft: Path | None = None

    def prepare(self) -> None:
        target = self._target
        try:
            if target.exists() and self._identity(target) in self._journal:
                return
            self._draft = draft = self._drafts.new(target)
            if target.exists():
                shutil.copyfile(target, draft)
            with draft.open("ab") as whole, self._held.open("rb") as items:
                shutil.copyfileobj(items, whole)
            self._journal.mark(self._identity(draft))
        except (OSError, sqlite3.Error) as error:
            raise CommitFailed(write_failure(target, error)) from None

    def commit(self) -> None:
        with writing(self._target):
            if self._draft:
                self._drafts.replace(self._target, self._draft)
            self._drafts.remove(self._held)

    def close(self) -> None:
        pass

    def _identity(self, file: Path) -> str:
        status = file.stat()
        return f"feed {self._target} {status.st_ino} {status.st_size}"
