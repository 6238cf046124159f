"""Proposes the labelled values that nothing else gives, as the Aligner loses some where pages differ much."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from turbohtml import Element, Text

from wiccap_scrapy.analysis.labels import could_be_label
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.infer.details.pages import DetailPage, DetailPages
from wiccap_scrapy.infer.details.repeats import LONGEST_FACT
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.page.labels import fold_label, split_at_colon, strip_colons
from wiccap_scrapy.page.text import collapse
from wiccap_scrapy.rule.model import ByLabel, Node

_SEARCHED_PAGES = 2
_MOST_TRIED = 20  # On each page.


def leftover_fields(pages: DetailPages, proposed: Sequence[FoundItem]) -> Iterator[FoundItem]:
    """Yields a field for each short text that has a label on most pages, and differs between them."""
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
    """Yields the label, the compact form and the element of each short own text that may have a label."""
    for before, chunk in pairwise(page.index.chunks):
        holder, label, text = chunk.parent, collapse(before.data), collapse(chunk.data)
        if not isinstance(holder, Element) or holder not in page.direct or text in pages.recurring:
            continue
        if parts := split_at_colon(text):
            label, text = parts.label, parts.value
        elif label not in pages.recurring or _is_in_control(before):
            continue
        label, text = strip_colons(label), compact(text)
        if 0 < len(text) <= LONGEST_FACT and could_be_label(label) and page.labels[fold_label(label)] == 1:
            yield label, text, holder


def _is_in_control(chunk: Text) -> bool:
    return isinstance(chunk.parent, Element) and bool(chunk.parent.closest("a, button, option"))
