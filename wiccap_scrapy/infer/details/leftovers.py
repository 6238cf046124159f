"""Proposes the labelled values that nothing else gives, as the Aligner loses some where pages differ much."""

from collections.abc import Iterator, Sequence
from itertools import islice

from turbohtml import Element

from wiccap_scrapy.analysis.labels import could_be_label
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.infer.details.pages import DetailPage, DetailPages
from wiccap_scrapy.infer.details.repeats import LONGEST_FACT
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.page.labels import strip_colons
from wiccap_scrapy.page.text import collapse
from wiccap_scrapy.rule.model import ByLabel, Node

_SEARCHED_PAGES = 2
_MOST_TRIED = 20  # On each page.


def leftover_fields(pages: DetailPages, proposed: Sequence[FoundItem]) -> Iterator[FoundItem]:
    """Yields a field for each short text that follows a fixed one on most pages, and differs between them."""
    tried = set()
    for number, page in enumerate(pages.each[:_SEARCHED_PAGES]):
        given = {compact(value) for each in proposed for value in each.values.get(number, ())}
        left = (each for each in _labelled_texts(pages, page) if each[0] not in tried and each[1] not in given)
        for label, text, holder in islice(sorted(left, key=lambda each: abs(page.distance(each[2]))), _MOST_TRIED):
            tried.add(label)
            found = pages.read(Node("Item", "", (ByLabel(label),)), holder)
            is_usual = 2 * len(found.values) > len(pages) and len(set(found.values.values())) > 1
            if is_usual and list(map(compact, found.values.get(number, ()))) == [text]:
                found.labels = (label,)
                yield found


def _labelled_texts(pages: DetailPages, page: DetailPage) -> Iterator[tuple[str, str, Element]]:
    """Yields each short own text, in compact form, with the template's words before it and with its element."""
    chunks = page.index.chunks
    for before, chunk, text in zip(chunks, chunks[1:], page.index.pieces[1:], strict=False):
        holder, words = chunk.parent, collapse(before.data)
        if not (isinstance(holder, Element) and holder in page.direct and isinstance(before.parent, Element)):
            continue
        is_fact = len(text) <= LONGEST_FACT and collapse(chunk.data) not in pages.recurring
        is_label = words in pages.recurring and could_be_label(words) and not before.parent.closest("a, button, option")
        if is_fact and is_label and pages.has_once(strip_colons(words)):
            yield strip_colons(words), text, holder
