"""`wiccap test --record`: crawls, proves that the recording replays, and only then stores it."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit
from urllib.request import url2pathname

import typer

from wiccap_scrapy.cli.common import refuse, say
from wiccap_scrapy.engine.checks import LATER_ARGUMENTS
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.monitor.recording import folder as stored
from wiccap_scrapy.monitor.recording.differences import differences
from wiccap_scrapy.monitor.recording.model import RecordedPage, Recording, masked
from wiccap_scrapy.monitor.recording.replay import given_arguments, replay
from wiccap_scrapy.monitor.recording.walk import plain
from wiccap_scrapy.output.summary import printable
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.model import Rule

_MAX_REPORTED = 20


def record(
    rule: Rule, folder: Path, arguments: dict[str, str], settings: dict[str, str], max_pages: int | None
) -> None:
    from wiccap_scrapy.crawl.live.recorder import crawl  # A replay has no need of Scrapy, which is slow to import.

    old = _old_recording(folder)
    if old and not arguments and old.arguments:
        arguments = given_arguments(rule, old.arguments)
        say(f"As in the old recording: {' '.join(f'-a {name}={value}' for name, value in arguments.items())}")
    max_pages = (old.max_pages if old else 0) if max_pages is None else max_pages
    kept = _stored_arguments(rule, arguments)
    sys.path.append(os.curdir)  # Lets -s name a middleware in the working folder.
    crawled = crawl(rule, arguments, settings, max_pages)
    if crawled.failures:
        _give_up(crawled.failures)
    new = Recording(
        crawled.start, {name: crawled.hide(kept[name]) for name in sorted(kept)}, max_pages, crawled.exchanges
    )
    result = replay(rule, new)
    if result.unrecorded:
        _give_up([*result.unrecorded, "The value of a secret or a cookie is also a part of the rule's own links."])
    if result.tally.start_failed or result.tally.failed_checks():
        _give_up([str(problem) for problem in (*result.tally.errors(), *result.tally.failed_checks())])
    if old and (lost := _lost_pages(old, new)):
        _give_up([*lost, f"The old recording has these pages. Try again, or delete {folder} to record the failures."])
    if changed := differences(result.plan.root, crawled.tree, result.located, new.start):
        say("warning: Hiding secrets and cookies in the pages changed what the rule gives. The test will expect that:")
        report(changed)
    for problem in (*result.tally.errors(), *result.tally.warnings()):
        say(f"warning: {masked(str(problem))}")
    new.expected = plain(result.located)
    try:
        stored.save(folder, new)
    except OSError as error:
        _give_up([f"Can't write {folder}: {error}. Make room, or name another place with --dir."])
    say(f"Recorded {summary(new)} in {folder}. Read {stored.EXPECTED} there before you rely on it.")


def report(findings: Sequence[object]) -> None:
    for finding in findings[:_MAX_REPORTED]:
        sys.stdout.buffer.write(printable(masked(str(finding))).encode("utf-8", "backslashreplace") + b"\n")
    sys.stdout.buffer.flush()
    if len(findings) > _MAX_REPORTED:
        say(f"And {len(findings) - _MAX_REPORTED:,} more.")


def summary(recording: Recording) -> str:
    answers = [exchange.answer for exchange in recording.exchanges.values()]
    pages, left_out = sum(isinstance(answer, RecordedPage) for answer in answers), answers.count(NoPage())
    notes = {"failed": len(answers) - pages - left_out, "left out by --max-pages": left_out}
    noted = ", ".join(f"{count:,} {note}" for note, count in notes.items() if count)
    return f"{counted(pages, 'page')} ({noted})" if noted else counted(pages, "page")


def _old_recording(folder: Path) -> Recording | None:
    if folder.exists() and not (folder / stored.INDEX).exists() and (folder.is_file() or any(folder.iterdir())):
        refuse(f"{folder} is not a recording. Move it, or name another place with --dir.")
    try:
        with suppress(stored.Damaged):
            return stored.load(folder)
    except stored.Unusable as error:
        refuse(str(error))
    return None


def _stored_arguments(rule: Rule, arguments: dict[str, str]) -> dict[str, str]:
    assert rule.path
    given = arguments.keys() - {param.name for param in rule.params}
    if unused := [name for name in ("rule", "out", "changes", "run", *LATER_ARGUMENTS) if name in given]:
        refuse(f"-a {unused[0]} has no meaning for a recording. Leave it out.")
    start = arguments.get("start_url", "")
    if "://" in start and "@" in start.split("/")[2]:
        refuse("The password in start_url would be stored. Send it in a <Header>, as {env:NAME}.")
    if start.lower().startswith("file:"):
        start = url2pathname(urlsplit(start).path)
    elif not start or "://" in start:
        return arguments
    relative = os.path.relpath(Path(start).expanduser().resolve(), rule.path.parent.resolve())
    return arguments | {"start_url": Path(relative).as_posix()}


def _lost_pages(old: Recording, new: Recording) -> list[str]:
    """The pages that the old recording has and the new one could not fetch, unless the site has removed them."""
    had = {name for name, exchange in old.exchanges.items() if isinstance(exchange.answer, RecordedPage)}
    return [
        f"Can't fetch {exchange.url} : {answer.reason}"
        for name, exchange in new.exchanges.items()
        if name in had and isinstance(answer := exchange.answer, NoPage) and answer.reason
        if answer.status not in (404, 410)
    ]


def _give_up(reasons: list[str]) -> NoReturn:
    for reason in reasons if len(reasons) <= _MAX_REPORTED else [*reasons[: _MAX_REPORTED - 1], "…", reasons[-1]]:
        say(masked(reason))
    say("Nothing was recorded.")
    raise typer.Exit(1)
