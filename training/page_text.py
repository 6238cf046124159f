"""Which passages of a list page are its own? Those that are mostly in the main content."""

from collections.abc import Iterator
from pathlib import Path

from training import Example
from training.list_pages import sites
from wiccap_scrapy.infer.lists.choosing import choose
from wiccap_scrapy.infer.lists.listing import Listing
from wiccap_scrapy.infer.lists.page_text import passages

PENALTY = 30.0


def examples(folder: Path) -> Iterator[Example]:
    """Yields the passages outside the chosen lists. The pages are laid out as `list_pages.py` says."""
    for site in sites(folder, ("listings",)):
        listing = Listing(site.pages, site.samples)
        layout, lists = listing.layouts[0], [each.candidate for each in choose(listing.judged)]
        for box, features in passages(layout, lists, site.samples.recurring):
            held = sum(len(chunk.text) for chunk in box.texts if site.holds(chunk.text, is_strict=False))
            length = layout.length([box])
            yield Example(site.name, features, 2 * held >= length, weight=length**0.5)
