"""Writes a rule for a whole site, and a report on the site's pages."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from wiccap_scrapy.api.arguments import settings_of
from wiccap_scrapy.api.calling import call_tool, rule_of
from wiccap_scrapy.api.drafts import Draft, loadable, with_start
from wiccap_scrapy.api.fetching import Fetching, fetch_error
from wiccap_scrapy.api.outcomes import AuthoringError, Listener
from wiccap_scrapy.api.pages import Response, page_source
from wiccap_scrapy.direct.direct import DirectRule, direct_rule
from wiccap_scrapy.direct.rendered import RenderedSite
from wiccap_scrapy.discover import discover as discovery
from wiccap_scrapy.discover.discover import DEFAULT_MAX_PAGES, Discovery
from wiccap_scrapy.discover.report import MARK, report
from wiccap_scrapy.discover.sample import DiscoveryError, UnreachableStart
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.errors import BadUsage, WiccapError
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.rule.model import Node, Rule
from wiccap_scrapy.rule.writer import write_rule


def discover(
    url: str | os.PathLike[str] | Response,
    *,
    max_pages: int = DEFAULT_MAX_PAGES,
    all: bool = False,
    render: bool = False,
    report: str | os.PathLike[str] | None = None,
    name: str = "Site",
    settings: Mapping[str, Any] | None = None,
) -> Rule:
    """Returns a rule for the site at `url`, or for a saved site, after fetching at most `max_pages` of its pages.

    `all` also takes the lists and fields that are not the site's main data. `render` looks at the pages in a browser,
    and `report` names a file for an HTML report on them.

    Doubts come as RuleWarnings. Raises AuthoringError if no data is found, and FetchError or BadUsage.
    """
    start = url.url if isinstance(url, Response) else url
    if not isinstance(start, str | os.PathLike) or "<" in os.fspath(start):
        raise BadUsage("discover follows a site's links. Give its URL or the path of a saved site, or use infer.")
    if max_pages < 1:
        raise BadUsage(f"max_pages is {max_pages}. Give a whole number from 1.")
    report_file = report_path(Path(report) if report else None, None)
    fetching = Fetching(settings_of(settings), render)
    work = partial(_rule, page_source(os.fspath(start).strip()), max_pages, all, fetching, name, report_file)
    return call_tool(work, needs_scrapy=True)


def _rule(
    source: Path | str,
    max_pages: int,
    everything: bool,
    fetching: Fetching,
    name: str,
    report_file: Path | None,
    tell: Listener,
) -> Rule:
    draft, found = discover_draft(source, max_pages, everything, fetching, name, None, tell)
    if report_file:
        write_report(report_file, found, draft.rule)
    return rule_of(draft, tell)


def discover_draft(
    source: Path | str,
    max_pages: int,
    everything: bool,
    fetching: Fetching,
    name: str,
    output: Path | None,
    tell: Listener,
) -> tuple[Draft, Discovery]:
    """Discovers a rule that is to be kept at `output`."""
    from wiccap_scrapy.crawl.live.fetcher import with_fetcher  # Scrapy is slow to import.

    plan = compile_rule(with_start(Rule(Node("Wiccap", name)), source, None))

    def work(site: PageSource) -> tuple[Discovery, Rule, DirectRule | None]:
        found = discovery.discover(plan.start, site, max_pages, tell, name, everything)
        rule = with_start(found.rule, found.wider_view or source, output)
        direct = direct_rule(rule, site, may_drop=True, on_progress=tell) if isinstance(site, RenderedSite) else None
        return found, direct.rule if direct else rule, direct

    try:
        if fetching.render:
            found, rule, direct = fetching.with_rendered_site([source], work)
        else:
            found, rule, direct = with_fetcher(plan, work, fetching.settings)
    except UnreachableStart as error:
        raise fetch_error({error.url: error.answer}) from None
    except (DiscoveryError, PageError) as error:
        raise AuthoringError(str(error)) from None
    if found.wider_view:
        tell(f"The rule starts at {found.wider_view} , which lists more than the page that you gave.")
    rule = loadable(rule, output, "The rule that was discovered does not load, so it was not written.")
    return Draft(rule, found.warnings, direct=direct), found


def report_path(given: Path | None, output: Path | None) -> Path | None:
    """Where the report goes. It replaces only an earlier report, as other HTML may be a page of a saved site."""
    path = given or (output and output.with_suffix(".html"))
    if path is None:
        return None
    advice = "Name another file with --report."
    if output and path.resolve() == output.resolve():
        raise BadUsage(f"The rule and the report would both be {path}. {advice}")
    try:
        if path.is_file():
            with path.open("rb") as file:
                is_free = file.read(len(MARK)) in (MARK.encode(), b"")
        else:
            is_free = not path.exists()
    except OSError as error:
        raise BadUsage(f"The report {path} can't be written: {error.strerror}. {advice}") from None
    if not is_free:
        raise BadUsage(f"The report would overwrite {path}, which is not an earlier report. {advice}")
    return path


def write_report(path: Path, found: Discovery, rule: Rule) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(report(found, write_rule(rule)), encoding="utf-8", errors="replace")
    except OSError as error:
        raise WiccapError(f"Can't write the report {path}: {error.strerror}. Name another with --report.") from None
