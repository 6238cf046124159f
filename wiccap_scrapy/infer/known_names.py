"""Values that already have names: in a page's structured data, on other sites' pages, or in earlier output."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from wiccap_scrapy.analysis.structured_data import StructuredData
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.infer.words import slug
from wiccap_scrapy.locators.by_label import Label
from wiccap_scrapy.page.labels import split_at_colon
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.page.text import collapse, text_of

Named = Iterator[tuple[str, str]]


def known_names(sources: Iterable[tuple[str, Named]]) -> dict[str, tuple[str, str]]:
    """Maps each value, in compact form, to its name and the source of that name. Earlier sources win."""
    known: dict[str, tuple[str, str]] = {}
    for source, pairs in sources:
        for name, value in pairs:
            if name and compact(value):
                known.setdefault(compact(value), (name, source))
    return known


def names_in_data(data: Any) -> Named:
    """Yields each value in JSON data, after its key."""
    pending = [("", "", data)]
    for outer, name, value in pending:
        if isinstance(value, dict):
            pending += ((name, str(key), inner) for key, inner in value.items() if not str(key).startswith(("_", "@")))
        elif isinstance(value, list):
            pending += ((outer, name, inner) for inner in value)
        elif value is not None and not isinstance(value, bool):
            # In schema.org, an author's "name" is the author.
            is_name_of_outer = name == "name" and outer in ("author", "brand", "publisher", "director")
            yield outer if is_name_of_outer else name, str(value)


def structured_names(page: Page) -> Named:
    """Yields the names and values in a page's JSON-LD, microdata and meta tags."""
    for named in StructuredData(page).declared:
        # Breadcrumbs and cards for other sites have names for their own parts, and not for the values.
        if named.path[0] not in ("BreadcrumbList", "twitter", "ImageObject") and named.name != "position":
            yield from ((named.name, value) for value in named.values)


def names_on_page(page: Page) -> Named:
    """Yields the names and values that a page's labels, microdata and structured data give."""
    texts = (collapse(chunk.data) for chunk in TextIndex(WholePage(page)).chunks)
    labels = [parts.label for parts in map(split_at_colon, texts) if parts and 0 < len(parts.label) < 40]
    labels += (text_of(cell.children) for cell in page.root.select("th, dt"))
    for label in list(dict.fromkeys(labels))[:300]:
        with suppress(PageError):
            yield from (
                (slug(label), value.text()) for value in Label(label).find(WholePage(page), True) if slug(label)
            )
    yield from structured_names(page)
