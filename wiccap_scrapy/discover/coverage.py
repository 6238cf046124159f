"""Looks for pages that are like those which the rule reads, and that it does not reach."""

from collections.abc import Iterator, Sequence
from os.path import commonprefix
from urllib.parse import parse_qsl, urljoin, urlsplit

from wiccap_scrapy.analysis.signatures import Signature, signature
from wiccap_scrapy.discover.sample import SiteSample, distinct_pages, folder_of, page_key
from wiccap_scrapy.discover.trial import SampleRun
from wiccap_scrapy.page.page import Page

_CHECKED = 4


def unreached(sample: SiteSample, trial: SampleRun) -> list[str]:
    """Return the addresses that the sample's links or the sitemap have, and the rule's lists lack.

    This can be known only if all pages of the lists were read. Pages outside the start page's folder don't count.
    """
    read = list(filter(None, map(sample.page_at, trial.ends)))
    if not (trial.has_whole_lists and read):
        return []
    # Where the path alone names a page, a query only says which list the reader came from.
    has_own_paths = 2 * len(set(map(_path, trial.ends))) > len(set(trial.ends))
    key = _path if has_own_paths else page_key
    reached = {key(url) for _, url in trial.links} | {key(page.url) for page in (sample.start, *read)}
    folder = folder_of(commonprefix(trial.ends))
    forms = set(map(_form, trial.ends))
    others = [
        url
        for url in distinct_pages([*_linked(sample), *_in_sitemap(sample)])
        if url.startswith(folder_of(sample.start.url))
        and url.startswith(folder)
        and key(url) not in reached
        and _form(url) in forms
    ]
    # The sample's classes are coarse, so a page must also have the markup that all of the rule's pages share.
    shared = _shared_markup(read)
    pages = sample.take(others, min(_CHECKED, sample.room), sample.start)
    like = [
        page
        for page in pages
        if key(page.url) not in reached and sample.are_alike([page], read) and shared <= _markup(page)
    ]
    if like and len(like) == len(pages):
        return list(dict.fromkeys([*(url for url in others if sample.page_at(url)), *others]))
    return [page.url for page in like]


def _linked(sample: SiteSample) -> Iterator[str]:
    for page in sample.pages:
        yield from filter(None, (sample.target(page, anchor) for anchor in page.root.select("a[href]")))


def _in_sitemap(sample: SiteSample) -> list[str]:
    if sample.start.site_root or not sample.room:
        return []
    url = urljoin(sample.start.url, "/sitemap.xml")
    sample.take([url], 1, sample.start)
    sitemap = sample.answers.get(page_key(url))
    return [each.text.strip() for each in sitemap.root.select("url > loc")] if isinstance(sitemap, Page) else []


def _path(url: str) -> str:
    return page_key(url.partition("?")[0])


def _form(url: str) -> tuple[int, bool, tuple[str, ...]]:
    """Return the depth of an address, whether it ends in a number, and the names of its parameters."""
    parts = urlsplit(page_key(url))
    return (
        parts.path.count("/"),
        parts.path.rpartition("/")[2].isdigit(),
        tuple(name for name, _ in parse_qsl(parts.query)),
    )


def _markup(page: Page) -> set[Signature]:
    return set(map(signature, page.root.select("body *")))


def _shared_markup(pages: Sequence[Page]) -> set[Signature]:
    return set.intersection(*map(_markup, pages))
