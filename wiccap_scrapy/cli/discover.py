"""`wiccap discover`: writes a rule for a whole site, and a report on the site's pages."""

from pathlib import Path
from typing import Annotated

import typer

from wiccap_scrapy.api.discovering import discover_draft, report_path, write_report
from wiccap_scrapy.api.drafts import on_its_page
from wiccap_scrapy.api.fetching import Fetching
from wiccap_scrapy.api.pages import page_source
from wiccap_scrapy.cli import authoring, rendering
from wiccap_scrapy.cli.common import RuleOutput, SettingOptions, new_app, pairs, say, tell
from wiccap_scrapy.cli.preview import preview
from wiccap_scrapy.discover.discover import DEFAULT_MAX_PAGES, Discovery
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.model import Link, Node, Rule

app = new_app()


@app.command()
def discover(
    url: Annotated[str, typer.Argument(metavar="URL", help="The start page, or the path of a saved site.")],
    output: RuleOutput = None,
    max_pages: Annotated[
        int, typer.Option("--max-pages", metavar="N", min=1, help="The most pages to fetch.")
    ] = DEFAULT_MAX_PAGES,
    report_file: Annotated[
        Path | None, typer.Option("--report", metavar="FILE", help="The HTML report. Default: beside RULE, as .html.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also take the lists and fields that are not the site's main data.")
    ] = False,
    render: rendering.RenderOption = False,
    setting: SettingOptions = [],
) -> None:
    """Write a rule for a whole site from a sample of its pages. Exits 1 if it finds no data, and 2 for bad usage."""
    source = page_source(url)
    authoring.check_output(output, [source])
    report_file = report_path(report_file, output)
    fetching, name = Fetching(dict(pairs(setting)), render), authoring.rule_name(output)
    draft, found = discover_draft(source, max_pages, everything, fetching, name, output, tell)
    authoring.check_output(output, authoring.saved_files(page for each in found.classes for page in each.pages))
    if draft.direct:
        rendering.report(draft.direct)
    else:
        _preview(found, found.rule.root, ())
    for warning in draft.warnings:
        say(f"warning: {warning}")
    authoring.save_rule(draft.rule, output)
    if report_file:
        write_report(report_file, found, draft.rule)
        say(f"Wrote {report_file}.")


def _preview(found: Discovery, node: Node, path: tuple[str, ...]) -> None:
    """A table for the start page, and one for what lies behind each link."""
    if node.children and (not path or _has_link(node)):
        own = on_its_page(node).children
        findings = (found.findings.get((*path, child.name)) for child in own)
        pages = list(dict.fromkeys(page for finding in findings if finding for page, _ in finding.values))
        if pages:
            say("")
            say(f"{'/'.join(path) or 'The start page'}, on {counted(len(pages), 'sampled page')}:")
            preview(Rule(Node("Wiccap", found.rule.name, children=own)), pages, {})
    for child in node.children:
        _preview(found, child, (*path, child.name))


def _has_link(node: Node) -> bool:
    return any(isinstance(step, Link) for step in node.steps)
