"""`wiccap infer`: writes a rule from pages of one kind, with no examples."""

from typing import Annotated

import typer

from wiccap_scrapy.api.fetching import Fetching
from wiccap_scrapy.api.inferring import check_page_count, infer_draft
from wiccap_scrapy.api.pages import page_source
from wiccap_scrapy.cli import authoring, rendering
from wiccap_scrapy.cli.common import RuleOutput, SettingOptions, new_app, pairs, say, tell
from wiccap_scrapy.cli.preview import preview
from wiccap_scrapy.output.summary import printable

app = new_app()


@app.command()
def infer(
    page: Annotated[
        list[str], typer.Argument(metavar="PAGE", help="Saved pages or URLs: three to six, or one with a list.")
    ],
    output: RuleOutput = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Give every list and field, and not only the main data.")
    ] = False,
    grammar: Annotated[
        bool, typer.Option("--grammar", help="Print the pages' grammar. The rule is then written only with -o.")
    ] = False,
    names: Annotated[
        list[str],
        typer.Option(metavar="FILE", help="A page, or a .json or .jsonl file, in which the same values have names."),
    ] = [],
    render: rendering.RenderOption = False,
    setting: SettingOptions = [],
) -> None:
    """Write a rule from pages of one kind, and preview it. Exits 1 if they hold no data, and 2 for bad usage."""
    check_page_count(len(page))
    sources, name_sources = ([page_source(each) for each in given] for given in (page, names))
    authoring.check_output(output, [*sources, *name_sources])
    fetching, name = Fetching(dict(pairs(setting)), render), authoring.rule_name(output)
    draft = infer_draft(sources, name_sources, everything, fetching, name, output, tell, _print if grammar else None)
    if output or not grammar:
        if draft.direct:
            rendering.report(draft.direct)
        else:
            preview(draft.rule, draft.pages, {}, draft.confidences)
        authoring.save_rule(draft.rule, output)
    for warning in draft.warnings:
        say(f"warning: {warning}")


def _print(grammar: str) -> None:
    print(printable(grammar))
