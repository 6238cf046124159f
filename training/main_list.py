"""Which lists are a page's main data? Those of which many records have a text in the main content."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from training import Example
from training.list_pages import Site, sites
from wiccap_scrapy.infer.lists.candidates import Candidate, find_candidates
from wiccap_scrapy.infer.lists.choosing import list_features
from wiccap_scrapy.infer.lists.layout import CHROME, Layout

PENALTY = 10.0
SIGNS = {f"in_{zone}": -1 for zone in (*CHROME, "advert")} | {"chrome_text": -1, "has_price": 1}
_MANY = 0.4  # The marked content often stops before the list does.


def examples(folder: Path) -> Iterator[Example]:
    """Yields every possible list of the pages, which are laid out as `list_pages.py` says."""
    for site in sites(folder, ("listings", "lists", "results")):
        layouts = [Layout(page, root) for page, root in zip(site.pages, site.samples.roots, strict=True)]
        candidates = find_candidates(layouts, site.samples.recurring)
        for each, features in zip(candidates, list_features(candidates, site.samples.recurring), strict=True):
            yield Example(site.name, features, is_main(each, site), "main", each.length**0.5)


def is_main(candidate: Candidate, site: Site) -> bool:
    """Returns whether a list is main content, by the three longest texts of each record."""
    records = [[chunk.text for box in boxes for chunk in box.texts] for _, boxes in candidate.sample]
    return fmean(any(map(site.holds, sorted(texts, key=len)[-3:])) for texts in records) >= _MANY
