"""`wiccap learn`: writes a rule from example values."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from w3lib.url import file_uri_to_path

from wiccap_scrapy.cli import authoring, rendering
from wiccap_scrapy.cli.common import RuleOutput, SettingOptions, new_app, pairs, refuse, say
from wiccap_scrapy.cli.examples import Example, checked_values, read_examples
from wiccap_scrapy.cli.preview import on_its_page, preview
from wiccap_scrapy.direct.direct import DirectRule, direct_rule
from wiccap_scrapy.direct.rendered import RenderedSite
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.learn import learn as induction
from wiccap_scrapy.learn.learn import Learned, LearnError, PageExample, Values, is_one_of_a_list
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.model import Node, Rule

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
    follow: Annotated[
        bool, typer.Option("--follow", help="Seek the values that the list lacks behind the example Record's links.")
    ] = False,
    render: rendering.RenderOption = False,
    setting: SettingOptions = [],
) -> None:
    """Write a rule from example values, and preview it. Exits 1 if a field is not found, and 2 for bad usage."""
    if file and (page or as_list is not None):
        refuse("With --examples, the pages and their values go in that file. Leave out PAGE, --list and --single.")
    examples = read_examples(file) if file else [_typed_example(page, values or [])]
    if follow and (as_list is False or (file and not any(example.records for example in examples))):
        refuse('--follow needs a Record of a list. Leave out --single, or give a page "records" in the examples.')
    sources = [example.source for example in examples]
    if render and not all(isinstance(source, str) for source in sources):
        refuse(authoring.RENDER_NEEDS_URL)
    authoring.check_output(output, [*sources, *filter(None, [file])])
    start = max(examples, key=lambda example: (bool(example.records), bool(example.values)))

    def work(pages: list[Page], site: PageSource) -> tuple[Learned, list[Page], DirectRule | None]:
        teach = partial(induction.learn, name=authoring.rule_name(output), source=site, follow=follow, on_progress=say)
        given = [PageExample(read, each.values, each.records) for read, each in zip(pages, examples, strict=True)]
        try:
            learned = teach(given) if file else _learn_typed(pages[0], start.values, follow or as_list, teach)
        except LearnError:
            if not render:
                rendering.suggest_render(pages)
            raise
        learned = replace(learned, rule=authoring.with_start(learned.rule, start.source, output))
        if isinstance(site, RenderedSite):
            return learned, pages, direct_rule(learned.rule, site, on_progress=say)
        if learned.left_out:
            rendering.suggest_render(pages)
        return learned, pages, None

    try:
        learned, pages, direct = authoring.with_pages(sources, pairs(setting), work, render)
        rule = authoring.as_written(direct.rule if direct else learned.rule, output)
    except (LearnError, PageError) as error:
        authoring.fail(str(error))
    except RuleError as error:
        authoring.fail(f"The rule that was learned does not load, so it was not written. Try other examples.\n{error}")
    followed = [page for each in learned.followed.values() for page in each]
    authoring.check_output(output, [Path(file_uri_to_path(page.url)) for page in followed if page.site_root])
    if direct:
        rendering.report(direct)
    else:
        _preview(learned, rule, pages)
    for warning in learned.warnings:
        say(f"warning: {warning}")
    authoring.save_rule(rule, output)
    if learned.left_out:
        authoring.fail(f"The rule lacks {', '.join(learned.left_out)}. The warnings say why.")


def _preview(learned: Learned, rule: Rule, pages: list[Page]) -> None:
    """A table for the given pages, and one for the pages behind each link."""
    preview(replace(rule, root=on_its_page(rule.root)), pages, learned.reasons, learned.confidences)
    for section in (node for node in rule.root.walk() if node.kind == "Section"):
        seen = learned.followed[section.name]
        say(f"\n{section.name}, on {counted(len(seen), 'page')} behind the Records' links:")
        preview(Rule(Node("Wiccap", rule.name, children=section.children)), seen, learned.reasons, learned.confidences)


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


def _learn_typed(
    page: Page, values: Values, as_list: bool | None, teach: Callable[[list[PageExample]], Learned]
) -> Learned:
    counts = {1 if isinstance(given, str) else len(given) for given in values.values()}
    if as_list is not False and len(counts) == 1 and counts != {1}:
        rows = [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
        # One name given twice is a list of values, unless Records are asked for.
        if as_list or (len(values) > 1 and is_one_of_a_list(page, rows[0])):
            with suppress(LearnError):
                return teach([PageExample(page, records=rows)])
    if as_list is None and is_one_of_a_list(page, values):
        say("The values were taken as one Record of a list. For facts of the page, add --single.")
        as_list = True
    return teach([PageExample(page, records=[values]) if as_list else PageExample(page, values)])
