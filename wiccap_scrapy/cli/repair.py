"""`wiccap repair`: proposes a mended rule after a redesign."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from wiccap_scrapy.cli.authoring import as_written, check_output, moved_to, page_source, read_pages, save_rule
from wiccap_scrapy.cli.common import named_rule, new_app, pairs, refuse, run_arguments, say
from wiccap_scrapy.crawl.result import write_json
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.repair.findings import Repair
from wiccap_scrapy.repair.pages import kept_samples, repair_from_pages, repair_from_samples
from wiccap_scrapy.repair.report import describe, verdict_counts
from wiccap_scrapy.rule.model import Rule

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
    if len(old) != len(new):
        refuse(
            f"--old has {len(old)} pages and --new has {len(new)}. They are paired in order, so give as many of each."
        )
    sources = [page_source(page) for page in (*old, *new)]
    check_output(output, sources)
    arguments, settings = run_arguments(original, argument), pairs(setting)
    try:
        if sources:
            pages = read_pages(sources, settings)
            found = repair_from_pages(original, arguments, list(zip(pages[: len(old)], pages[len(old) :], strict=True)))
        else:
            found = repair_from_state(original, arguments, dict(settings))
    except BadUsage as error:
        refuse(str(error))
    say(describe(found))
    proposed = moved_to(found.rule(), output)
    as_written(proposed, output)
    save_rule(proposed, output, original)
    if counts_file:
        write_json(counts_file, verdict_counts(found))
    raise typer.Exit(0 if found.is_whole else 1)


def repair_from_state(rule: Rule, arguments: Mapping[str, str], settings: Mapping[str, Any]) -> Repair:
    """Repairs a rule from its kept samples and the live site. It starts Scrapy, so a process can call it once."""
    from wiccap_scrapy.crawl.live.fetcher import with_fetcher  # Scrapy is slow to import.
    from wiccap_scrapy.crawl.starts import StartList, compile_for_starts

    samples = kept_samples(rule, arguments, settings)
    is_listed = "start_urls" in arguments.keys() - {param.name for param in rule.params}
    starts = StartList.of(arguments["start_urls"], "") if is_listed else None
    plan = compile_for_starts(rule, arguments, {"start_url": arguments.get("start_url")}, starts, samples.stand_ins)
    return with_fetcher(plan, lambda fetcher: repair_from_samples(plan, samples, fetcher), settings)
