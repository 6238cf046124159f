"""A rule for a whole site, with no examples."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from wiccap_scrapy.discover.coverage import unreached
from wiccap_scrapy.discover.expander import Expander
from wiccap_scrapy.discover.groups import link_groups
from wiccap_scrapy.discover.sample import DiscoveryError, Progress, SiteSample, page_key
from wiccap_scrapy.discover.survey import Survey
from wiccap_scrapy.discover.trial import Finding, SampleRun, settled, try_out
from wiccap_scrapy.discover.views import widest_view
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.model import Node, Rule

DEFAULT_MAX_PAGES = 60


@dataclass(frozen=True)
class PageClass:
    pages: list[Page]
    depth: int  # In links from the start page.
    links: Mapping[int, int]  # How many pages of each class in the sample its pages link to.
    followed: frozenset[int]  # The classes to which the rule goes from here.


@dataclass(frozen=True)
class Discovery:
    rule: Rule  # Its root has no link yet.
    classes: list[PageClass]  # The start page's comes first.
    findings: Mapping[tuple[str, ...], Finding]  # What each node gave on the sample, by its names below the root.
    warnings: tuple[str, ...]
    wider_view: str | None  # Where the rule should start, if the given page hides a part of its list.


def discover(
    start: Fetch,
    source: PageSource,
    max_pages: int = DEFAULT_MAX_PAGES,
    on_progress: Progress = lambda _message: None,
    name: str = "Site",
    everything: bool = False,
) -> Discovery:
    """Return a rule for the site, after asking `source` for at most `max_pages` pages. Raises DiscoveryError.

    It gives the site's main data or, with `everything`, also its other lists and fields.
    """
    sample = SiteSample(start, source, max_pages, on_progress)
    given = sample.start
    sample.start_from(widest_view(sample))
    routes = Survey(sample, everything).routes()
    expander = Expander(sample, everything)
    on_progress(f"Wrapping {sample.start.url}")
    children = expander.content([sample.start], routes, {page_key(sample.start.url)})
    if all(child.kind == "Item" for child in children):
        advice = "Raise --max-pages, or start" if sample.is_cut_short else "Start"
        raise DiscoveryError(
            f"Found no list on {start.url} or behind its links. {advice} from a page that lists the data. "
            "If scripts build the page, add --render."
        )
    on_progress("Trying the rule on the sample")
    draft = Rule(Node("Wiccap", name, children=children))
    rule = settled(draft, try_out(draft, sample))
    trial = try_out(rule, sample)
    warnings = expander.warnings + [finding.errors[0] for finding in trial.findings.values() if finding.errors]
    for url in dict.fromkeys(url for _, url in trial.links):
        if isinstance(answer := sample.answers.get(page_key(url)), NoPage):
            warnings.append(f"The rule follows a link to {url} , which failed: {answer.reason}")
    if sample.is_cut_short:
        warnings.append(f"The sample stopped at {max_pages} pages, so parts may be missing. Raise --max-pages.")
    if missed := unreached(sample, trial):
        warnings.append(
            f"The rule's lists lack {counted(len(missed), 'page')} like those that they lead to, such as {missed[0]} . "
            "If you need them, start from a page that lists more, such as an archive."
        )
    wider_view = None if sample.start is given else sample.start.url
    return Discovery(rule, _classes(sample, trial), dict(trial.findings), tuple(warnings), wider_view)


def _classes(sample: SiteSample, trial: SampleRun) -> list[PageClass]:
    """Return the sample's classes. Pages that look alike are of two if the rule reads them in different ways."""
    roles = {page: len(path) for path in sorted(trial.findings, key=len) for page, _ in trial.findings[path].values}
    usual = {
        (sample.class_of(page), page.url.rpartition("/")[0]): role
        for page, role in roles.items()
        if page is not sample.start
    }
    members: dict[object, list[Page]] = defaultdict(list)
    for page in sorted(sample.pages, key=sample.depths.__getitem__):
        look = sample.class_of(page)
        beside = (
            usual.get((look, page.url.rpartition("/")[0])) if sample.depths[page] and page.url.count("/") > 3 else None
        )
        members[look, roles.get(page, beside)].append(page)
    numbers = {page: number for number, pages in enumerate(members.values()) for page in pages}
    classes = []
    for pages in members.values():
        linked = {sample.page_at(url) for group in link_groups(sample, pages) for url in group.urls}
        taken = {sample.page_at(url) for page, url in trial.links if page in pages}
        links = Counter(numbers[page] for page in linked | taken if page)
        classes.append(PageClass(pages, sample.depths[pages[0]], links, frozenset(numbers[p] for p in taken if p)))
    return classes
