"""`wiccap repair`: proposes a mended rule after a redesign."""

from pathlib import Path
from typing import Annotated

import typer

from wiccap_scrapy.api.drafts import as_written
from wiccap_scrapy.api.fetching import Fetching
from wiccap_scrapy.api.pages import page_source
from wiccap_scrapy.api.repairing import check_pairs, find_repair
from wiccap_scrapy.api.rules import named_rule
from wiccap_scrapy.cli.authoring import check_output, moved_to, save_rule
from wiccap_scrapy.cli.common import new_app, pairs, run_arguments, say, tell
from wiccap_scrapy.crawl.result import write_json
from wiccap_scrapy.repair.report import describe, verdict_counts

app = new_app()
_LISTS = ("--old", "--new")


class _ManyPages(typer.core.TyperCommand):
    """--old and --new each take all the words that follow, as a shell's wildcard gives them."""

    def parse_args(self, ctx: typer.Context, args: list[str]) -> list[str]:  # type: ignore[override]
        spread: list[str] = []
        option = None
        for word in args:
            if word.startswith("-"):
                option = word if word in _LISTS else None
            elif option and spread[-1] != option:
                spread.append(option)
            spread.append(word)
        return super().parse_args(ctx, spread)


@app.command(cls=_ManyPages)
def repair(
    rule: Annotated[str, typer.Argument(metavar="RULE", help="The rule that no longer fits its site.")],
    old: Annotated[list[str], typer.Option(metavar="PAGE...", help="Saved pages on which the rule worked.")] = [],
    new: Annotated[list[str], typer.Option(metavar="PAGE...", help="The same pages now, in the same order.")] = [],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="RULE", help="Where to write the proposed rule. Default: print it."),
    ] = None,
    argument: Annotated[
        list[str], typer.Option("-a", metavar="NAME=VALUE", help="A Param, start_url or start_urls of the run.")
    ] = [],
    setting: Annotated[list[str], typer.Option("-s", "--set", metavar="NAME=VALUE", help="A Scrapy setting.")] = [],
    counts_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each verdict's count as JSON.")
    ] = None,
) -> None:
    """Find each broken node again. With no pages given, those kept by the last good run are fetched afresh."""
    original = named_rule(rule)
    check_pairs(old, new)
    before, after = ([page_source(page) for page in side] for side in (old, new))
    check_output(output, [*before, *after])
    arguments, fetching = run_arguments(original, argument), Fetching(dict(pairs(setting)))
    found = find_repair(original, arguments, before, after, fetching, tell)
    say(describe(found))
    proposed = moved_to(found.rule(), output)
    as_written(proposed, output)
    save_rule(proposed, output, original)
    if counts_file:
        write_json(counts_file, verdict_counts(found))
    raise typer.Exit(0 if found.is_whole else 1)
