"""Tells the next page of a list from the next chapter or category, by looking at it, and how long the list is."""

import re
from collections.abc import Collection, Sequence

from wiccap_scrapy.analysis.paging import find_next
from wiccap_scrapy.discover.groups import GroupKey, link_groups
from wiccap_scrapy.discover.sample import SiteSample, page_key
from wiccap_scrapy.engine.links import LinkPlan
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.page_numbers import page_number_in
from wiccap_scrapy.page.pager import offers_in_html
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import Next

_PAGE_OF = re.compile(r"\b(?:page|seite|p[aá]gina) 1 ?(?:of|von|sur|de|di|van|/) ?(\d{1,6})\b", re.IGNORECASE)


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
            return find_next(sample.index(page), sample.beyond(page)) or paging
    return None


def page_count(page: Page) -> int:
    """Return how many pages a list has at least, by what the pager on its first page states or links to."""
    numbers = sorted({page_number_in(offer.url) or 2 for offer in offers_in_html(page, (), 1)})
    if not numbers:
        return 1
    if stated := _PAGE_OF.search(text_of(page.root.children)):
        return int(stated[1])
    # The second page's number is 2, or else it is the step of an offset.
    return numbers[-1] if numbers[0] == 2 else numbers[-1] // max(numbers[0], 1) + 1
