"""`wiccap learn`: writes a rule from example values."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from wiccap_scrapy.cli import authoring
from wiccap_scrapy.cli.common import RuleOutput, SettingOptions, new_app, pairs, refuse, say
from wiccap_scrapy.cli.examples import Example, checked_values, read_examples
from wiccap_scrapy.cli.preview import preview
from wiccap_scrapy.learn import learn as induction
from wiccap_scrapy.learn.learn import Learned, LearnError, PageExample, Values, is_one_of_a_list
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.rule.errors import RuleError

app = new_app()


@app.command()
def learn(
    page: Annotated[str | None, typer.Argument(metavar="PAGE", help="A saved page, or a URL.")] = None,
    values: Annotated[list[str] | None, typer.Argument(metavar="NAME=VALUE", help="As the page shows them.")] = None,
    file: Annotated[
        Path | None, typer.Option("--examples", metavar="FILE", help="A JSON list of pages and their examples.")
    ] = None,
    output: RuleOutput = None,
    as_list: Annotated[
        bool | None,
        typer.Option("--list/--single", help="The values are a Record of a list, or facts of the page."),
    ] = None,
    setting: SettingOptions = [],
) -> None:
    """Write a rule from example values, and preview it. Exits 1 if no rule gives them, and 2 for bad usage."""
    if file and (page or as_list is not None):
        refuse("With --examples, the pages and their values go in that file. Leave out PAGE, --list and --single.")
    examples = read_examples(file) if file else [_typed_example(page, values or [])]
    sources = [example.source for example in examples]
    authoring.check_output(output, [*sources, *filter(None, [file])])
    pages = authoring.read_pages(sources, pairs(setting))
    name = authoring.rule_name(output)
    start = max(examples, key=lambda example: (bool(example.records), bool(example.values)))
    try:
        if file:
            given = [PageExample(read, each.values, each.records) for read, each in zip(pages, examples, strict=True)]
            learned = induction.learn(given, name)
        else:
            learned = _learn_typed(pages[0], start.values, as_list, name)
        rule = authoring.as_written(authoring.with_start(learned.rule, start.source, output), output)
    except (LearnError, PageError) as error:
        authoring.fail(str(error))
    except RuleError as error:
        authoring.fail(f"The rule that was learned does not load, so it was not written. Try other examples.\n{error}")
    preview(rule, pages, learned.reasons)
    for warning in learned.warnings:
        say(f"warning: {warning}")
    authoring.save_rule(rule, output)


def _typed_example(page: str | None, arguments: list[str]) -> Example:
    if page is None or not arguments:
        refuse('Give a page and its values, as in: wiccap learn page.html title="Emma". Or use --examples FILE.')
    texts: dict[str, list[str]] = {}
    for name, value in pairs(arguments):
        if not value.strip():
            refuse(f"{name}= has no value. Give its text as the page shows it.")
        texts.setdefault(name.strip(), []).append(value)
    values = {name: given if len(given) > 1 else given[0] for name, given in texts.items()}
    return Example(authoring.page_source(page), checked_values(values, "NAME=VALUE"))


def _learn_typed(page: Page, values: Values, as_list: bool | None, name: str) -> Learned:
    counts = {1 if isinstance(given, str) else len(given) for given in values.values()}
    if as_list is not False and len(counts) == 1 and counts != {1}:
        rows = [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
        # One name given twice is a list of values, unless Records are asked for.
        if as_list or (len(values) > 1 and is_one_of_a_list(page, rows[0])):
            with suppress(LearnError):
                return induction.learn([PageExample(page, records=rows)], name)
    if as_list is None and is_one_of_a_list(page, values):
        say("The values were taken as one Record of a list. For facts of the page, add --single.")
        as_list = True
    return induction.learn([PageExample(page, records=[values]) if as_list else PageExample(page, values)], name)
