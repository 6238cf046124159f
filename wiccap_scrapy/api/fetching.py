"""Gets the pages that an authoring tool is given, and a source of further pages from the same sites."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from wiccap_scrapy.api.outcomes import FetchError, Listener, lines_of
from wiccap_scrapy.api.pages import Source, address_of, read_page
from wiccap_scrapy.direct.controls import scripted_caption
from wiccap_scrapy.direct.parts import is_list
from wiccap_scrapy.direct.rendered import RenderedSite, is_shell
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.masking import masked
from wiccap_scrapy.fetch.saved_site import SavedSites
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.verdict import VERDICTS, judge
from wiccap_scrapy.problems import Code, Problem
from wiccap_scrapy.rule.model import ByJson, Node, Rule

T = TypeVar("T")
RENDER_NEEDS_URL = "--render needs a URL, as a saved page's scripts can't reach their site."


@dataclass(frozen=True)
class Fetching:
    """How pages are had. Scrapy can start only once in a process, so a process can fetch only once."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    render: bool = False
    follow: bool = False  # Whether the site of a page that is at hand is asked for further pages.

    def urls(self, sources: Sequence[Source]) -> list[str]:
        """Returns the addresses whose sites are asked."""
        asked = (source for source in sources if self.follow or isinstance(source, str))
        return list(dict.fromkeys(filter(None, map(address_of, asked))))

    def pages(self, sources: Sequence[Source], tell: Listener) -> list[Page]:
        """Reads or fetches the pages. Raises BadUsage or FetchError if any can't be had."""
        return self.with_pages(sources, lambda pages, _: pages, tell)

    def with_pages(self, sources: Sequence[Source], work: Callable[[list[Page], PageSource], T], tell: Listener) -> T:
        """Gives `work` the pages, and a source of further ones. With `render`, that is a RenderedSite."""
        at_hand = {source: _at_hand(source, tell) for source in sources if not isinstance(source, str)}
        wanted = list(dict.fromkeys(source for source in sources if isinstance(source, str)))

        def fetch_and_work(site: PageSource) -> T:
            fetched = _fetched(site, wanted)
            return work([fetched[each] if isinstance(each, str) else at_hand[each] for each in sources], site)

        if self.render:
            return self.with_rendered_site(sources, fetch_and_work)
        if not (urls := self.urls(sources)):
            return fetch_and_work(SavedSites({page.site_root for page in at_hand.values() if page.site_root}))
        from wiccap_scrapy.crawl.live.fetcher import with_fetcher  # Scrapy is slow to import.

        plan = compile_rule(Rule(Node("Wiccap", "Pages"), hosts=tuple(urls)), start_url=urls[0])
        # There is no rule yet to add a host to.
        plan = replace(plan, boundary=replace(plan.boundary, advice="Give that URL instead."))
        return with_fetcher(plan, fetch_and_work, self.settings)

    def with_rendered_site(self, sources: Sequence[Source], work: Callable[[RenderedSite], T]) -> T:
        if not isinstance(sources[0], str):
            raise BadUsage(RENDER_NEEDS_URL)
        from wiccap_scrapy.crawl.live.browsing import with_browser  # Scrapy is slow to import.

        return with_browser(self.urls(sources), lambda source: work(RenderedSite(source)), self.settings)


def suggest_render(pages: Sequence[Page], tell: Listener, rule: Rule | None = None) -> None:
    """Points out a live page that is an empty shell, unless the rule found its data in the embedded state."""
    if rule and any(isinstance(step, ByJson) for node in rule.root.walk() for step in node.steps):
        return
    if url := next((page.url for page in pages if address_of(page) and is_shell(page)), None):
        message = f"{url} has next to no content until its scripts have run. Add --render to look at it in a browser."
        tell(Problem(Code.EMPTY_PAGE, message, url=url))


def suggest_render_for_more(page: Page, tell: Listener, rule: Rule) -> None:
    """Points out a button that brings more rows by script, if the rule reads only those that the page has at first."""
    nodes = list(rule.root.walk())
    if any(node.next or any(isinstance(step, ByJson) for step in node.steps) for node in nodes if node.kind != "Item"):
        return
    if address_of(page) and any(map(is_list, nodes)) and (caption := scripted_caption(page)):
        message = f'{page.url} has a button "{caption}", so its list may go on. Add --render to get the further rows.'
        tell(Problem(Code.LIST_END_UNPROVEN, message, url=page.url))


def _at_hand(source: Path | Page, tell: Listener) -> Page:
    try:
        page = read_page(source) if isinstance(source, Path) else source
    except PageError as error:
        raise BadUsage(f"Can't read the page {source}: {error}") from None
    if verdict := judge(page):
        name = source if isinstance(source, Path) else page.url
        tell(Problem(verdict.code, f"{name} may not be the page that you meant to save. {verdict.cause}", url=page.url))
    return page


def _fetched(site: PageSource, urls: Sequence[str]) -> dict[str, Page]:
    answers = dict(zip(urls, site.fetch([Fetch(url) for url in urls]), strict=True))
    if failures := {url: answer for url, answer in answers.items() if isinstance(answer, NoPage)}:
        raise fetch_error(failures)
    return {url: answer for url, answer in answers.items() if isinstance(answer, Page)}


def fetch_error(failures: Mapping[str, NoPage]) -> FetchError:
    problems = [
        Problem(page.code, masked(f"Can't fetch {url} : {page.reason}"), url=masked(url))
        for url, page in failures.items()
    ]
    lines = list(map(str, problems))
    if any(problem.code in VERDICTS for problem in problems):
        lines.append("To use it all the same, add -s WDM_DETECT_ERROR_PAGES=False.")
    return FetchError("\n".join(lines), lines_of(problems))
