"""`wiccap discover`: writes a rule for a whole site, and a report on the site's pages."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from w3lib.url import file_uri_to_path

from wiccap_scrapy.cli import authoring, rendering
from wiccap_scrapy.cli.common import RuleOutput, SettingOptions, new_app, pairs, refuse, say
from wiccap_scrapy.cli.preview import on_its_page, preview
from wiccap_scrapy.direct.direct import DirectRule, direct_rule
from wiccap_scrapy.direct.rendered import RenderedSite
from wiccap_scrapy.discover import discover as discovery
from wiccap_scrapy.discover.discover import DEFAULT_MAX_PAGES, Discovery
from wiccap_scrapy.discover.report import MARK, report
from wiccap_scrapy.discover.sample import DiscoveryError
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.model import Link, Node, Rule
from wiccap_scrapy.rule.writer import write_rule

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
    source = authoring.page_source(url)
    authoring.check_output(output, [source])
    report_file = _report_path(report_file, output)
    try:
        found, direct = _discover(source, max_pages, authoring.rule_name(output), everything, render, pairs(setting))
        rule = direct.rule if direct else authoring.with_start(found.rule, found.wider_view or source, output)
        rule = authoring.as_written(rule, output)
    except (DiscoveryError, PageError) as error:
        authoring.fail(str(error))
    except RuleError as error:
        authoring.fail(f"The rule that was discovered does not load, so it was not written.\n{error}")
    pages = [page for each in found.classes for page in each.pages]
    authoring.check_output(output, [Path(file_uri_to_path(page.url)) for page in pages if page.site_root])
    if direct:
        rendering.report(direct)
    else:
        _preview(found, found.rule.root, ())
    if found.wider_view:
        say(f"The rule starts at {found.wider_view} , which lists more than the page that you gave.")
    for warning in found.warnings:
        say(f"warning: {warning}")
    authoring.save_rule(rule, output)
    if report_file:
        try:
            report_file.parent.mkdir(parents=True, exist_ok=True)
            report_file.write_text(report(found, write_rule(rule)), encoding="utf-8", errors="replace")
        except OSError as error:
            authoring.fail(f"Can't write the report {report_file}: {error.strerror}. Name another with --report.")
        say(f"Wrote {report_file}.")


def _report_path(given: Path | None, output: Path | None) -> Path | None:
    """Where the report goes. It replaces only an earlier report, as other HTML may be a page of a saved site."""
    path = given or (output and output.with_suffix(".html"))
    if path is None:
        return None
    if output and path.resolve() == output.resolve():
        refuse(f"The rule and the report would both be {path}. Name another file with --report.")
    try:
        if path.is_file():
            with path.open("rb") as file:
                is_free = file.read(len(MARK)) in (MARK.encode(), b"")
        else:
            is_free = not path.exists()
    except OSError as error:
        refuse(f"The report {path} can't be written: {error.strerror}. Name another file with --report.")
    if not is_free:
        refuse(f"The report would overwrite {path}, which is not an earlier report. Name another file with --report.")
    return path


def _discover(
    source: authoring.Source,
    max_pages: int,
    name: str,
    everything: bool,
    render: bool,
    settings: Sequence[tuple[str, str]],
) -> tuple[Discovery, DirectRule | None]:
    from wiccap_scrapy.crawl.live.fetcher import with_fetcher  # Scrapy is slow to import.

    plan = compile_rule(authoring.with_start(Rule(Node("Wiccap", name)), source, None))

    def in_browser(site: RenderedSite) -> tuple[Discovery, DirectRule]:
        found = discovery.discover(plan.start, site, max_pages, say, name, everything)
        rule = authoring.with_start(found.rule, found.wider_view or source, None)
        return found, direct_rule(rule, site, may_drop=True, on_progress=say)

    if render:
        return authoring.with_rendered_site([source], settings, in_browser)
    return with_fetcher(
        plan, lambda site: discovery.discover(plan.start, site, max_pages, say, name, everything), dict(settings)
    ), None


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
