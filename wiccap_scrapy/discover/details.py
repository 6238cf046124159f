"""The nodes for the pages at the end of a route: what inference finds there, and the readers' comments."""

from collections.abc import Sequence
from statistics import fmean

from wiccap_scrapy.discover.content import aligned, records_of, values_of
from wiccap_scrapy.discover.documents import Documents
from wiccap_scrapy.discover.fallbacks import with_fallback
from wiccap_scrapy.discover.remarks import find_remarks, with_remarks
from wiccap_scrapy.discover.sample import SiteSample
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import Node

_MOST = 0.8
_TEASER_FIELDS = 4  # A list with more fields than this is data, even if it links to like pages.


def details(sample: SiteSample, pages: Sequence[Page], everything: bool, is_list: bool | None) -> list[Node]:
    """Return the nodes for pages at the end of a route. `is_list` is None if inference must tell what they are."""
    remarks, documents = find_remarks(sample, pages), Documents(sample, pages)
    if documents.are_long and not remarks:
        return documents.completed([])
    found, _ = aligned(pages, everything, is_list=False if remarks else is_list)
    nodes = [node for node in found if everything or not _is_a_needless_list(sample, node, pages)]
    nodes = [with_fallback(node, list(map(sample.index, pages))) for node in nodes]
    return with_remarks(sample, nodes, remarks) if remarks else documents.completed(nodes)


def _is_a_needless_list(sample: SiteSample, node: Node, pages: Sequence[Page]) -> bool:
    """Tell whether the node is a list of related pages, or one that a single page happens to have."""
    if node.kind != "Region":
        return False
    is_rare = len(pages) > 3 and sum(bool(records_of(node, [WholePage(page)])) for page in pages) < 2
    return is_rare or _is_more_links(sample, node, pages)


def _is_more_links(sample: SiteSample, node: Node, pages: Sequence[Page]) -> bool:
    """Tell whether the list is a box of related pages, whose data the rule gets from those pages themselves."""
    records = records_of(node, [WholePage(page) for page in pages])
    folders = {page.url.rstrip("/").rpartition("/")[0] for page in pages}
    for link in (child for child in node.children[0].children if child.type == "Link"):
        urls = [url for values in values_of(link, records) for url in values[:1]]
        seen = list(filter(None, map(sample.page_at, urls)))
        beside = bool(urls) and fmean(url.rstrip("/").rpartition("/")[0] in folders for url in urls) > _MOST
        if len(urls) > _MOST * len(records) and (sample.are_alike(seen, pages) if seen else beside):
            return len({c.steps for c in node.children[0].children if not c.type}) <= _TEASER_FIELDS and (
                beside or len(seen) > 1
            )
    return False
