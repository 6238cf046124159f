"""Are these list pages, or the pages of one thing each?"""

from collections.abc import Iterator
from pathlib import Path

from training import Example
from training.list_pages import sites
from wiccap_scrapy.infer.boxes import SampleTrees
from wiccap_scrapy.infer.lists.listing import Listing

PENALTY = 10.0
SIGNS = {"share_of_own_text": 1, "share_of_own_texts": 1, "records": 1, "has_pager": 1, "filter_texts": 1}
SIGNS |= {"is_paged_index": 1, "texts_before_list": -1, "labelled_values": -1}
_LISTS = ("listings", "lists", "results")


def examples(folder: Path) -> Iterator[Example]:
    """Yields each site's pages together, and its first alone. They are laid out as `list_pages.py` says."""
    for site in sites(folder, (*_LISTS, "details")):
        listings = [Listing(site.pages, site.samples)]
        if len(site.pages) > 1:
            listings.append(Listing(site.pages[:1], SampleTrees(site.pages[:1])))
        for listing in listings:
            if listing.judged:
                yield Example(site.name, listing.features(), site.suite in _LISTS)
