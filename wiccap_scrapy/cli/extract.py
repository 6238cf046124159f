"""`wiccap extract`: applies a rule to saved pages."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wiccap_scrapy.api import extract_page
from wiccap_scrapy.api.pages import read_page
from wiccap_scrapy.api.rules import named_rule
from wiccap_scrapy.cli.common import new_app, refuse, run_arguments, say
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.output.explain import Explanation
from wiccap_scrapy.output.writers import json_line
from wiccap_scrapy.page.page import Page, PageError

app = new_app()


@app.command()
def extract(
    rule: Annotated[str, typer.Argument(metavar="RULE", help="A rule's path or name.")],
    pages: Annotated[list[Path], typer.Argument(metavar="PAGE", help="Saved pages, each taken as the start page.")],
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="Where the pages were saved from. Default: the rule's Url."),
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show what each node searched and found.")] = False,
    argument: Annotated[list[str], typer.Option("-a", metavar="NAME=VALUE", help="A Param, or select.")] = [],
) -> None:
    """Print each saved page's JSON tree on one line. Nothing is fetched, so what lies behind a link is null."""
    parsed = named_rule(rule)
    arguments = run_arguments(parsed, argument)
    plan = compile_rule(parsed, arguments, arguments.get("start_url"), arguments.get("select"))
    for warning in plan.warnings:
        say(warning.describe(plan.rule.origin))
    for path in pages:
        if not path.exists() or path.is_dir():
            refuse(f"There is no page {path}. Give the path of a saved page; `wiccap run` is what fetches.")
    url = url or (plan.start.url if plan.start.url.startswith("http") else None)
    exit_code = 0
    for path in pages:
        page: Page | NoPage
        try:
            page = read_page(path, url)
        except PageError as error:
            page = NoPage(str(error), code=error.code)
        explanation = Explanation(plan)
        result = extract_page(plan, page, explanation.observe if explain else None)
        sys.stdout.buffer.write(json_line(result.tree))
        sys.stdout.buffer.flush()
        if explain:
            say(f"{path}\n{explanation}")
        for label, messages in (("warning", result.warnings), ("failed", result.problems)):
            for message in messages:
                say(f"{path}: {label}: {message}")
        if not result.ok:
            exit_code = 1
    raise typer.Exit(exit_code)
