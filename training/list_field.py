"""Which fields of a main list are data? Those of which many values are in the main content."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from training import Example
from training.list_pages import sites
from training.main_list import is_main
from wiccap_scrapy.infer.aligner import Aligner
from wiccap_scrapy.infer.lists.choosing import choose
from wiccap_scrapy.infer.lists.columns import text_features, values_of
from wiccap_scrapy.infer.lists.distinct import distinct_columns
from wiccap_scrapy.infer.lists.listing import Listing
from wiccap_scrapy.infer.lists.records import read_list

PENALTY = 30.0
_MANY = 0.4


def examples(folder: Path) -> Iterator[Example]:
    """Yields the fields of each main list. The pages are laid out as `list_pages.py` says."""
    for site in sites(folder, ("listings", "results")):
        listing = Listing(site.pages, site.samples)
        for candidate, _ in choose(listing.judged):
            if is_main(candidate, site) and (read := read_list(candidate, Aligner(site.samples), listing.pages)):
                found, records = read
                for column, features in text_features(distinct_columns(found.content, records), len(records.scopes)):
                    share = fmean(site.holds(value, is_strict=False) for value in values_of(column))
                    yield Example(site.name, features, share >= _MANY)
