"""Which part of a detail page is its data.

A folder holds a folder for each site, with pages of one template and `truth.json`: {page: {field: [value, ...]}}.
An article's truth is {page: main text}, and the pages of a redesign are in `new/`.
A proposal is right if it gives a labelled field, or a value that the pages' own structured data gives for their
subject. So is a labelled row of the same table as one that is right, since nobody labels every row.
"""

import json
import re
from collections.abc import Iterator
from html import unescape
from pathlib import Path

from training import Example
from wiccap_scrapy.analysis.signatures import overlap
from wiccap_scrapy.infer.aligner import BUDGET, Aligner
from wiccap_scrapy.infer.boxes import SampleTrees
from wiccap_scrapy.infer.details.content import Found, proposals
from wiccap_scrapy.infer.details.declared import declared_fields
from wiccap_scrapy.infer.details.features import features_of
from wiccap_scrapy.infer.details.pages import DetailPages
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.infer.wrapper import Wrapper
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage

PENALTY = 10.0
SIGNS = {"in_teaser": -1, "telling_kind": 1, "before_heading": -1, "list_items": 1}
_SAMPLES = 5
_GROUPS = 3
_HALF = 0.5

Column = dict[int, list[str]]


def examples(folder: Path) -> Iterator[Example]:
    """Yields every proposal on each site's first few pages."""
    for number, site in enumerate(sorted(folder.iterdir())):
        truth = json.loads((site / "truth.json").read_bytes())
        names = sorted(truth)[:_SAMPLES]
        home = site / "new" if (site / "new").is_dir() else site
        pages = [Page.from_bytes("http://site.test/", (home / name).read_bytes(), "text/html") for name in names]
        aligner = Aligner(SampleTrees(pages), BUDGET)
        scopes = Scopes(dict(enumerate(map(WholePage, pages))), are_pages=True)
        aligned = Wrapper(aligner, aligner.grammar(), scopes).found
        # Lone pages show little, so several count as one site.
        group = site.name if len(pages) > 1 else f"{folder.name} {number % _GROUPS}"
        rows = [_as_row(truth[name]) for name in names]
        yield from site_examples(group, DetailPages(scopes, aligner.samples.recurring), aligned, rows)


def _as_row(truth: str | dict[str, str | list[str] | None]) -> dict[str, list[str]]:
    fields = {"text": truth} if isinstance(truth, str) else truth
    return {name: [value] if isinstance(value, str) else value or [] for name, value in fields.items()}


def site_examples(
    site: str, pages: DetailPages, aligned: list[Found], rows: list[dict[str, list[str]]]
) -> Iterator[Example]:
    """Yields the proposals on one site's pages, whose labelled values are `rows`."""
    wanted = [{number: row.get(field) or [] for number, row in enumerate(rows)} for field in set().union(*rows)]
    wanted += [{number: list(each) for number, each in field.values.items()} for field in declared_fields(pages, False)]
    shown = proposals(pages, aligned)
    # The page's title repeats its heading, and is dropped without being judged.
    judged = [
        found
        for found in shown
        if not (isinstance(found, FoundItem) and found.element and found.element.tag == "title" and not found.part_of)
    ]
    right = set()
    for column in wanted:
        fits = {found: _fit(found, column) for found in judged}
        right |= {found for found, fit in fits.items() if fit == max(fits.values()) > _HALF}
    tables = {_table(found) for found in right} - {None}
    for found in judged:
        yield Example(site, features_of(found, pages), found in right or _table(found) in tables)


def _fit(found: Found, column: Column) -> float:
    """Returns how well a proposal gives a wanted field, from 0 to 1."""
    if not isinstance(found, FoundItem):
        wanted = [value for values in column.values() for value in values]
        return max(
            (_agreement(each.all_values, wanted) for each in found.content if isinstance(each, FoundItem)), default=0
        )
    agreement = sum(_agreement(list(values), column.get(number, [])) for number, values in found.values.items())
    return agreement / max(len(found.values), sum(map(bool, column.values())))


def _agreement(first: list[str], second: list[str]) -> float:
    """Returns the share of their words that two columns have in common. An address is one word."""
    one, other = (
        set(re.findall(r"\w+://[^\s?]+|\w+", unescape(" ".join(each)).casefold())) for each in (first, second)
    )
    return overlap(one, other)


def _table(found: Found) -> object:
    """Returns what a labelled value is a row of, as its tag and classes, which are the same on each page."""
    table = found.element.closest("table, dl, ul") if found.labels and found.element else None
    is_row = isinstance(found, FoundItem) and not found.node.type and not found.node.multiple
    return (table.tag, table.attr("class"), len(list(table.ancestors))) if table and is_row else None
