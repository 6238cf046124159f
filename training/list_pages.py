"""Reads the labelled pages from which the models of list pages are fitted.

A folder has suites, each with a folder for every site, which holds pages and a `truth.json` that is keyed by page.
In `listings` a page's truth is the text of its main content, in `results` a text for each record, and in `lists` a
row of values for each record. `details` holds pages that are no list pages.
"""

import html
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wiccap_scrapy.infer.boxes import SampleTrees
from wiccap_scrapy.page.page import Page

_MOST_PAGES = 5
_PHRASE = 3  # Words. A shorter text turns up in any long one by chance.


@dataclass
class Site:
    """A site's pages, with the text of their main content."""

    name: str
    suite: str
    pages: list[Page]
    samples: SampleTrees
    lines: set[str]
    text: str

    def holds(self, text: str, is_strict: bool = True) -> bool:
        """Returns whether a text is main content. If `is_strict`, a short one must be a whole line of it."""
        words = _words(text)
        if is_strict and len(words.split()) < _PHRASE:
            return words in self.lines
        return bool(words) and f" {words[:80].rpartition(' ')[0] if len(words) > 80 else words} " in self.text


def sites(folder: Path, suites: Iterable[str]) -> Iterator[Site]:
    """Yields the sites of those suites that the folder has."""
    for path in (path for suite in suites for path in sorted((folder / suite).glob("*/truth.json"))):
        truth = json.loads(path.read_bytes())
        names = sorted(truth)[:_MOST_PAGES]
        pages = [
            Page.from_bytes((path.parent / name).resolve().as_uri(), (path.parent / name).read_bytes())
            for name in names
        ]
        lines = [_words(line) for text in _texts([truth[name] for name in names]) for line in text.splitlines()]
        suite = path.parents[1].name
        yield Site(path.parent.name, suite, pages, SampleTrees(pages), set(lines) - {""}, f" {' '.join(lines)} ")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for inner in value:
            yield from _texts(inner)
    elif isinstance(value, str):
        yield html.unescape(re.sub(r"<[^>]*>", " ", value))


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
