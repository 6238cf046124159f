"""What the commands that write a rule share: their PAGE arguments, the root Url, and saving."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn, TypeAlias, TypeVar
from urllib.parse import urlsplit
from urllib.request import url2pathname

import typer

from wiccap_scrapy.atomic import replacing
from wiccap_scrapy.cli.common import read_page, refuse, say
from wiccap_scrapy.direct.rendered import RenderedSite
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.templates import literal
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.fetch.saved_site import SavedSites
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.verdict import VERDICTS, judge
from wiccap_scrapy.rule.model import Link, Node, Rule
from wiccap_scrapy.rule.reader import read_rule
from wiccap_scrapy.rule.text.editing import edited_file
from wiccap_scrapy.rule.writer import write_rule
from wiccap_scrapy.wizard.editing.start_url import relocated, url_of_file

T = TypeVar("T")
Source: TypeAlias = Path | str  # A saved page, or an http(s) URL.
RENDER_NEEDS_URL = "--render needs a URL, as a saved page's scripts can't reach their site."


def fail(message: str) -> NoReturn:
    say(message)
    raise typer.Exit(1)


def page_source(argument: str, folders: Sequence[Path] = (Path(),)) -> Source:
    """The URL or the saved page that an argument names. A relative path is looked for in each of `folders`."""
    if argument.lower().startswith(("http://", "https://")):
        if not host_of(argument):
            refuse(f"{argument} is not a valid URL. Write it as in https://shop.example/.")
        return argument
    name = url2pathname(urlsplit(argument).path) if argument.lower().startswith("file://") else argument
    # Unlike Path's methods, those of os.path don't raise for an over-long name.
    paths = (folder / name for folder in folders)
    pages = (path / "index.html" if os.path.isdir(path) else path for path in paths)  # noqa: PTH112
    page = next(filter(os.path.exists, pages), None)
    if page is None:
        refuse(f"There is no page {argument}. Give the path of a saved page, or a URL that starts with http(s)://.")
    return page


def read_pages(sources: Sequence[Source], settings: Sequence[tuple[str, str]] = ()) -> list[Page]:
    """Reads or fetches the pages, and exits if any can't be had. URLs can be fetched only once in a process."""
    return with_pages(sources, settings, lambda pages, _: pages)


def with_pages(
    sources: Sequence[Source],
    settings: Sequence[tuple[str, str]],
    work: Callable[[list[Page], PageSource], T],
    render: bool = False,
) -> T:
    """Gives `work` the pages, as `read_pages` does, and a source of further pages from the same sites.

    With `render`, that source is a RenderedSite.
    """
    pages: dict[Source, Page | NoPage] = {}
    for path in (source for source in sources if isinstance(source, Path)):
        try:
            pages[path] = saved = read_page(path)
        except PageError as error:
            refuse(f"Can't read the page {path}: {error}")
        if verdict := judge(saved):
            say(f"warning: {path} may not be the page that you meant to save. {verdict.cause}")
    urls = list(dict.fromkeys(source for source in sources if isinstance(source, str)))

    def fetch_and_work(site: PageSource) -> T:
        pages.update(zip(urls, site.fetch([Fetch(url) for url in urls]), strict=True))
        if failures := [
            f"Can't fetch {url} : {page.reason}" for url, page in pages.items() if isinstance(page, NoPage)
        ]:
            if any(isinstance(page, NoPage) and page.code in VERDICTS for page in pages.values()):
                failures.append("To use it all the same, add -s WDM_DETECT_ERROR_PAGES=False.")
            fail("\n".join(failures))
        return work([page for source in sources if isinstance(page := pages[source], Page)], site)

    if render:
        return with_rendered_site(sources, settings, fetch_and_work)
    if not urls:
        roots = {page.site_root for page in pages.values() if isinstance(page, Page) and page.site_root}
        return fetch_and_work(SavedSites(roots))
    from wiccap_scrapy.crawl.live.fetcher import with_fetcher  # Scrapy is slow to import.

    plan = compile_rule(Rule(Node("Wiccap", "Pages"), hosts=tuple(urls)), start_url=urls[0])
    # There is no rule yet to add a host to.
    plan = replace(plan, boundary=replace(plan.boundary, advice="Give that URL instead."))
    return with_fetcher(plan, fetch_and_work, dict(settings))


def with_rendered_site(
    sources: Sequence[Source], settings: Sequence[tuple[str, str]], work: Callable[[RenderedSite], T]
) -> T:
    if not isinstance(sources[0], str):
        refuse(RENDER_NEEDS_URL)
    from wiccap_scrapy.crawl.live.browsing import with_browser  # Scrapy is slow to import.

    urls = [source for source in sources if isinstance(source, str)]
    return with_browser(urls, lambda source: work(RenderedSite(source)), dict(settings))


def check_output(output: Path | None, inputs: Sequence[Source]) -> None:
    """Refuses an output that can't be written or is an input. Call it before the work, so that none is wasted."""
    if output is None:
        return
    try:
        if output.exists() and any(isinstance(path, Path) and output.samefile(path) for path in inputs):
            refuse(f"-o {output} would overwrite one of the inputs. Choose another name.")
        folder = next(parent for parent in (*output.resolve().parents, output) if parent.exists())
        is_special = output.exists() and not (output.is_file() and os.access(output, os.W_OK))
        if is_special or not folder.is_dir() or not os.access(folder, os.W_OK):
            refuse(f"-o {output} can't be written. Name a file in a folder that you can write to.")
    except OSError as error:
        refuse(f"-o {output} can't be written: {error.strerror}. Choose another name.")


def rule_name(output: Path | None) -> str:
    stem = "".join(filter(str.isprintable, output.stem)) if output else ""
    return stem.lstrip("_ ").strip() or "Site"


def with_start(rule: Rule, source: Source, output: Path | None) -> Rule:
    """Gives the root its Url. With no `output`, where the rule will be kept is unknown, so a path is absolute."""
    url = literal(source if isinstance(source, str) else url_of_file(source, output))
    return replace(rule, root=replace(rule.root, steps=(Link(url=url), *rule.root.steps)))


def moved_to(rule: Rule, output: Path | None) -> Rule:
    return relocated(rule, output) if output else rule


def as_written(rule: Rule, output: Path | None) -> Rule:
    """The rule as it will be read back. Raises RuleError if it would not load."""
    return compile_rule(read_rule(write_rule(rule), output)).rule


def save_rule(rule: Rule, output: Path | None, original: Rule | None = None) -> None:
    """Writes or prints the rule. If it is a change of `original`, that one's text is edited."""
    content = edited_file(original, rule) if original else write_rule(rule).encode()
    if output is None:
        sys.stdout.buffer.write(content)
        return
    try:
        with replacing(output) as file:
            file.write(content)
    except OSError as error:
        fail(f"Can't write {output}: {error.strerror}. Leave out -o to have the rule printed.")
    say(f"Wrote {output}.")
