"""Local feed files, which change only when the run has earned it."""

import shutil
import sqlite3
from pathlib import Path
from typing import IO

from scrapy import Spider
from scrapy.extensions.feedexport import FileFeedStorage

from wiccap_scrapy.crawl.run import Run
from wiccap_scrapy.crawl.spider import run_of
from wiccap_scrapy.journal.sqlite import Journal
from wiccap_scrapy.output.writers import partial_path
from wiccap_scrapy.output.written import FileStatus, WrittenFile
from wiccap_scrapy.problems import Code, Problem


class FileStorage(FileFeedStorage):
    """With -O, an existing file is replaced only when the run has proved sound.

    A resumed run gives all its items again, so with JOBDIR -o adds them only when the run is over.
    """

    def open(self, spider: Spider) -> IO[bytes]:
        path, run = Path(self.path), run_of(spider.crawler)
        # /dev/stdout can lead to a file, which the shell holds open.
        if path.parts[:2] in (("/", "dev"), ("/", "proc")) or (path.exists() and not path.is_file()):
            return super().open(spider)
        path = path.resolve() if path.is_symlink() else path
        if self.write_mode != "wb" and isinstance(run.journal, Journal) and run.journal.path:
            held = run.journal.path.with_name(f"feed-{len(run.held_feeds) + 1}{path.suffix}")
            run.held_feeds[held] = path
            return held.open("wb")
        if self.write_mode != "wb" or not path.exists():
            return super().open(spider)
        draft = partial_path(path)
        draft.unlink(missing_ok=True)
        file = draft.open("wb")
        draft.chmod(path.stat().st_mode)
        run.feed_drafts[draft] = path
        return file


def commit_feeds(run: Run) -> list[WrittenFile]:
    """Puts the drafts and the held feeds in their places, if the run allows it. Returns those that are left."""
    left = []
    for draft, target in run.feed_drafts.items():
        if run.failures:
            left.append(WrittenFile(draft, FileStatus.DRAFT, target))
        else:
            draft.replace(target)
    if isinstance(run.journal, Journal) and run.is_over:
        for held, target in run.held_feeds.items():
            try:
                _add_to(target, held, run.journal)
            except (OSError, sqlite3.Error) as error:
                message = f"Can't add to {target}: {error}. Make room and run again."
                run.failures.append(Problem(Code.WRITE_FAILED, message))
    return left + [WrittenFile(held, FileStatus.HELD, path) for held, path in run.held_feeds.items() if held.exists()]


def _add_to(target: Path, held: Path, journal: Journal) -> None:
    """Appends a held feed to its file. A crash leaves neither half of the items there, nor two copies."""
    if target.exists() and _identity(target, target) in journal:
        held.unlink()
        return
    draft = target.with_name(f".{target.name}.tmp")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        if target.exists():
            shutil.copy(target, draft)
        with draft.open("ab" if target.exists() else "wb") as whole, held.open("rb") as items:
            shutil.copyfileobj(items, whole)
        journal.mark(_identity(target, draft))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    held.unlink()


def _identity(target: Path, file: Path) -> str:
    status = file.stat()
    return f"feed {target} {status.st_ino} {status.st_size}"
