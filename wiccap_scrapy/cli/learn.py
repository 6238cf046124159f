"""`wiccap learn`: writes a rule from example values."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from wiccap_scrapy.api.drafts import on_its_page
from wiccap_scrapy.api.examples import Example, checked_values, read_examples
from wiccap_scrapy.api.fetching import Fetching
from wiccap_scrapy.api.learning import learn_draft
from wiccap_scrapy.api.pages import page_source
from wiccap_scrapy.cli import authoring, rendering
from wiccap_scrapy.cli.common import RuleOutput, SettingOptions, new_app, pairs, refuse, say, tell
from wiccap_scrapy.cli.preview import preview
from wiccap_scrapy.learn.learn import Learned
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.phrases import counted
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
    authoring.check_output(output, [*(example.source for example in examples), *filter(None, [file])])
    fetching = Fetching(dict(pairs(setting)), render, follow)
    name = authoring.rule_name(output)
    draft, learned = learn_draft(examples, False if file else as_list, fetching, name, output, tell)
    authoring.check_output(output, authoring.saved_files(page for each in learned.followed.values() for page in each))
    if draft.direct:
        rendering.report(draft.direct)
    else:
        _preview(learned, draft.rule, draft.pages)
    for warning in learned.warnings:
        say(f"warning: {warning}")
    authoring.save_rule(draft.rule, output)
    if learned.left_out:
        authoring.fail(f"The rule lacks {', '.join(learned.left_out)}. The warnings say why.")


def _preview(learned: Learned, rule: Rule, pages: Sequence[Page]) -> None:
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
    return Example(page_source(page), checked_values(values, "NAME=VALUE"))
