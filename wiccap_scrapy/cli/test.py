"""`wiccap test`: replays rules over their recordings."""

from pathlib import Path
from typing import Annotated

import typer

from wiccap_scrapy.api.rules import named_rule
from wiccap_scrapy.cli.common import new_app, pairs, refuse, say
from wiccap_scrapy.cli.record import record, report, summary
from wiccap_scrapy.monitor.recording import folder as stored
from wiccap_scrapy.monitor.recording.differences import differences
from wiccap_scrapy.monitor.recording.replay import replay
from wiccap_scrapy.monitor.recording.walk import plain
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.model import Rule

app = new_app()


@app.command()
def test(
    rules: Annotated[list[str], typer.Argument(metavar="RULE", help="Paths or names of rules.")],
    records: Annotated[bool, typer.Option("--record", help="Crawl the site, and keep its pages and the tree.")] = False,
    accept: Annotated[bool, typer.Option("--accept", help="Expect what the rule now gives on these pages.")] = False,
    max_pages: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Record about N pages, over all levels. 0 is no limit.")
    ] = None,
    home: Annotated[
        Path | None, typer.Option("--dir", metavar="FOLDER", help="Where recordings are. Default: beside each rule.")
    ] = None,
    argument: Annotated[
        list[str], typer.Option("-a", metavar="NAME=VALUE", help="To record: start_url, select, where or a Param.")
    ] = [],
    setting: Annotated[
        list[str], typer.Option("-s", "--set", metavar="NAME=VALUE", help="To record: a Scrapy setting.")
    ] = [],
) -> None:
    """Replay recorded pages against recorded output, with no network. Exits 1 on a difference, 2 with no recording."""
    if records:
        if accept or rules[1:]:
            refuse("--record takes one rule at a time, and no --accept.")
        rule = named_rule(rules[0])
        record(rule, _folder(rule, home), dict(pairs(argument)), dict(pairs(setting)), max_pages)
        return
    if argument or setting or max_pages is not None:
        refuse("-a, -s and --max-pages go with --record. A replay has the arguments that it was recorded with.")
    exit_code = 0
    for name in rules:
        try:
            rule = named_rule(name)
            exit_code = max(exit_code, _replay(name, rule, _folder(rule, home), accept))
        except (RuleError, stored.Unusable) as error:
            say(str(error))
            exit_code = 2
    raise typer.Exit(exit_code)


def _folder(rule: Rule, home: Path | None) -> Path:
    assert rule.path
    return (home or rule.path.parent) / f"{rule.path.stem}.recording"


def _replay(name: str, rule: Rule, folder: Path, accept: bool) -> int:
    if not (folder / stored.INDEX).exists():
        raise stored.Unusable(f"{name} has no recording in {folder}. Make one with: wiccap test {name} --record")
    recording = stored.load(folder)
    try:
        expected = stored.load_expected(folder)
    except stored.Damaged:
        if not accept:
            raise
        expected = None  # After a merge conflict, say.
    result = replay(rule, recording)
    if result.unrecorded:
        report(result.unrecorded)
        say(f"{name}: failed. If the rule is right to ask for other pages, record again with --record.")
        return 1
    found, checks = (
        differences(result.plan.root, expected, result.located, recording.start),
        result.tally.failed_checks(),
    )
    report(found)
    report(checks)
    count = counted(len(found), "difference")
    if checks:
        say(f"{name}: failed a check, with {count}." + (" Nothing was accepted." if accept else ""))
    elif not found:
        say(f"{name}: passed, {summary(recording)}.")
    elif not accept:
        say(f"{name}: failed, with {count}. If the rule's new output is right, add --accept.")
    else:
        try:
            stored.save_expected(folder, plain(result.located))
        except OSError as error:
            raise stored.Unusable(f"Can't write {folder / stored.EXPECTED}: {error.strerror}.") from None
        say(f"{name}: accepted {count} into {folder / stored.EXPECTED}.")
    return 1 if checks or (found and not accept) else 0
