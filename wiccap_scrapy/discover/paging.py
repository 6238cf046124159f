"""Tells the next page of a list from the next chapter or category, by looking at it."""

from collections.abc import Collection, Sequence

from wiccap_scrapy.analysis.paging import find_next
from wiccap_scrapy.discover.groups import GroupKey, link_groups
from wiccap_scrapy.discover.sample import SiteSample, page_key
from wiccap_scrapy.engine.links import LinkPlan
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import Next


def paging_of(
    sample: SiteSample, pages: Sequence[Page], claimed: Collection[str], key: GroupKey | None = None
) -> Next | None:
    """Return the pages' link to a next page, if they have one that is not in `claimed`.

    The next page must have the group of links with this `key` or, with no key, be of the same class.
    """
    for page in pages:
        if (paging := find_next(sample.index(page))) is None:
            continue
        fetch = next(iter(LinkPlan(paging.link, {}).fetches(WholePage(page), False, lambda _message: None)), None)
        if not isinstance(fetch, Fetch) or fetch.body is not None:
            return paging
        if page_key(fetch.url) in claimed or page_key(fetch.url) == page_key(page.url):
            return None
        second = sample.take([fetch.url], 1, page)
        if key:
            has_list = any(group.key.tags == key.tags for group in link_groups(sample, second))
        else:
            has_list = sample.are_alike(second, pages)
        if has_list or not second:
            return paging
    return None
