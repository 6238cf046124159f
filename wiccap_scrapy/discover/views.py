"""Other views of the start page's list, which show the same kind of thing with another filter."""

from urllib.parse import parse_qsl, urlsplit

from wiccap_scrapy.discover.groups import group_on, link_groups
from wiccap_scrapy.discover.paging import page_count
from wiccap_scrapy.discover.sample import SiteSample, distinct_pages, rearranges
from wiccap_scrapy.page.page import Page

_UNFILTERED = frozenset({"all", "any", "*"})
_TRIED_VIEWS = 3


def widest_view(sample: SiteSample) -> Page:
    """Return the start page or, if it hides a part of its list as trackers hide closed issues, the view of it all.

    A start page with a query has the filter that the user chose.
    """
    start = sample.start
    targets = filter(None, (sample.harmless_target(start, anchor) for anchor in start.root.select("a[href*='=']")))
    views = [url for url in distinct_pages(targets) if url.startswith(f"{start.url}?") and _lifted_filters(url)]
    views = [url for url in views if not rearranges(url)] or views
    lists = [group for group in link_groups(sample, [start]) if len(group.urls) > 1] if views else []
    if not lists:
        return start
    main = max(lists, key=lambda group: group.prominence(sample, [start]))

    def length(page: Page) -> tuple[int, bool]:
        # A pager may not say how long its list is, but a view with no filter left has all that the start page has.
        is_unfiltered = 0 < _lifted_filters(page.url) == len(parse_qsl(urlsplit(page.url).query))
        count = page_count(page)
        return len(group_on(sample, [page], main.key).urls) * count, is_unfiltered and count > 1

    views.sort(key=lambda url: (-_lifted_filters(url), len(url)))
    return max([start, *sample.take(views[:_TRIED_VIEWS], _TRIED_VIEWS, start)], key=length)


def _lifted_filters(url: str) -> int:
    return sum(value.lower() in _UNFILTERED for _, value in parse_qsl(urlsplit(url).query))
