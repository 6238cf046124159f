"""`wiccap infer`: writes a rule from pages of one kind, with no examples."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from wiccap_scrapy.cli import authoring, rendering
from wiccap_scrapy.cli.common import RuleOutput, SettingOptions, new_app, pairs, refuse, say
from wiccap_scrapy.cli.preview import preview
from wiccap_scrapy.direct.direct import DirectRule, direct_rule
from wiccap_scrapy.direct.rendered import RenderedSite
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.infer import infer as roadrunner
from wiccap_scrapy.infer.known_names import Named, names_in_data, names_on_page
from wiccap_scrapy.output.summary import printable
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.rule.errors import RuleError

_MAX_PAGES = 200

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
    if len(page) > _MAX_PAGES:
        refuse(f"{len(page)} pages are more than the limit of {_MAX_PAGES}. Three to six varied ones are enough.")
    sources, name_sources = ([authoring.page_source(each) for each in given] for given in (page, names))
    authoring.check_output(output, [*sources, *name_sources])
    data_files = [each for each in name_sources if isinstance(each, Path) and each.suffix.lower() in _READERS]
    name_pages = [each for each in name_sources if each not in data_files]
    named = [(path.name, _names_in_file(path)) for path in data_files]

    def work(read: list[Page], site: PageSource) -> tuple[list[Page], roadrunner.Inferred, DirectRule | None]:
        own, others = read[: len(sources)], read[len(sources) :]
        for source, other in zip(name_pages, others, strict=True):
            named.append((source.name if isinstance(source, Path) else source, names_on_page(other)))
        live = site if isinstance(sources[0], str) else None
        inferred = roadrunner.infer(own, authoring.rule_name(output), named, everything=everything, source=live)
        inferred = replace(inferred, rule=authoring.with_start(inferred.rule, sources[0], output))
        if isinstance(site, RenderedSite) and inferred.rule.root.children:
            return own, inferred, direct_rule(inferred.rule, site, may_drop=True, on_progress=say)
        if not render:
            rendering.suggest_render(own, inferred.rule)
        return own, inferred, None

    try:
        pages, inferred, direct = authoring.with_pages([*sources, *name_pages], pairs(setting), work, render)
        if grammar:
            print(printable(roadrunner.grammar_of(pages)))
        if not inferred.rule.root.children:
            authoring.fail(
                "No data was found. Give pages of one kind that differ in their content, or one with a list."
            )
        rule = authoring.as_written(direct.rule if direct else inferred.rule, output)
    except PageError as error:
        authoring.fail(f"{error} A rule can be inferred only from HTML or XML pages.")
    except RuleError as error:
        authoring.fail(f"The rule that was inferred does not load, so it was not written. Try other pages.\n{error}")
    if output or not grammar:
        if direct:
            rendering.report(direct)
        else:
            preview(rule, pages, {}, inferred.confidences)
        authoring.save_rule(rule, output)
    for warning in inferred.warnings:
        say(f"warning: {warning}")


_READERS: dict[str, Callable[[bytes], Any]] = {
    ".json": json.loads,
    ".jsonl": lambda content: [json.loads(line) for line in content.splitlines() if line.strip()],
}


def _names_in_file(path: Path) -> Named:
    try:
        return names_in_data(_READERS[path.suffix.lower()](path.read_bytes()))
    except (OSError, ValueError, RecursionError) as error:
        refuse(f"Can't read names from {path}: {error}. Give the JSON or JSON Lines output of a crawl.")
