"""Gives a chosen list its selector, and has the Aligner find the fields of its records."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.fitting import fit_selector
from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.segmentation import Segmentation
from wiccap_scrapy.infer.aligner import Aligner
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.grammar import Block, Instance
from wiccap_scrapy.infer.lists.candidates import Candidate, links_in
from wiccap_scrapy.infer.lists.columns import Found, values_of
from wiccap_scrapy.infer.lists.documents import take_documents
from wiccap_scrapy.infer.lists.facts import spread_facts
from wiccap_scrapy.infer.lists.glossaries import with_terms
from wiccap_scrapy.infer.lists.main_fields import with_prices, with_title
from wiccap_scrapy.infer.lists.prices import mark_prices
from wiccap_scrapy.infer.lists.tidying import (
    drop_rash_splits,
    drop_separators,
    join_prose,
    join_texts,
    mark_facts,
    share_in_sentences,
    template_texts,
)
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.infer.wrapper import Wrapper
from wiccap_scrapy.rule.model import ByPath, Node

_ALIGNED_RECORDS = 100
_FITTED_PAGES = 6
_FEW_SCRAPS = 3
_PROSE = 0.5
_ALIKE = 0.7
_GOOD_ENOUGH = 0.5  # A selector that is wrong more often than right does not give this list.


def read_list(candidate: Candidate, aligner: Aligner, pages: Scopes) -> tuple[FoundList, Scopes] | None:
    """Returns a list with all of its fields, and its records' scopes; or None if no selector gives it."""
    records = _without_copies(candidate)
    segmentation = _segmentation(records, candidate.has_siblings, pages)
    if segmentation is None:
        return None
    matches = {nodes_of(match)[0]: match for scope in pages.scopes.values() for match in segmentation.apply(scope)}
    records = spread([record for record in records if record.boxes[0].element in matches], _ALIGNED_RECORDS)
    scopes = Scopes({number: matches[boxes[0].nodes()[0]] for number, (_, boxes) in enumerate(records)})
    prices = {number: mark_prices(candidate.layouts[page].page, boxes) for number, (page, boxes) in enumerate(records)}
    numbered = [Instance(number, boxes) for number, (_, boxes) in enumerate(records)]
    documents = take_documents(numbered, scopes)
    content = [*spread_facts(_fields(numbered, aligner, scopes), scopes), *documents]
    content = with_terms(with_title(content, numbered, scopes), numbered, scopes)
    content = [_also_unlinked(found, scopes) for found in content]
    if _is_ragged(content, len(numbered)) and share_in_sentences(numbered) > _PROSE:
        content = _as_sections(content, scopes)
    elif _are_parts_of_a_page(candidate, content):
        return None
    if records[0].boxes[0].tag != "tr" or not any(found.labels for found in content):  # Else the header names them.
        content = with_prices(content, prices, scopes)
    is_everywhere = len({page for page, _ in records}) == len(pages.scopes)
    return FoundList(segmentation, content, records[0].boxes[0].element, (), candidate.bulk, is_everywhere), scopes


def _fields(records: Sequence[Instance], aligner: Aligner, scopes: Scopes) -> list[FoundItem | FoundList]:
    for _, boxes in records:
        drop_separators(boxes)
        join_texts(boxes)
        mark_facts(boxes)
    own = aligner.with_template(template_texts(records))
    parts = own.record_grammar(records)
    join_prose(parts, own)
    drop_rash_splits(parts)
    return Wrapper(own, [Block(None, parts, records, ())], scopes).found


def _also_unlinked(found: Found, scopes: Scopes) -> Found:
    """Returns a column that is sought inside a link as one that also has the same text in the records with no link."""
    if not isinstance(found, FoundItem) or found.node.type or len(found.values) == len(scopes.scopes):
        return found
    match found.node.steps:
        case [ByPath(css=str(css)) as path, *rest] if inner := re.fullmatch(r"a (?:> )?(\w*\.[\w-]+)", css):
            node = replace(found.node, steps=(replace(path, css=inner[1]), *rest))
            values = scopes.item(node, found.element).values
            if values.items() > found.values.items():
                found.node, found.values = node, values
    return found


def _is_ragged(content: Sequence[Found], count: int) -> bool:
    """Whether much of the text is in columns that few records have, or in lists within the records."""
    scraps = [found for found in content if isinstance(found, FoundList) or 2 * len(found.values) < count]
    lengths = [sum(len(value) for found in each for value in values_of(found)) for each in (scraps, content)]
    return _columns_in(scraps) > _FEW_SCRAPS and 3 * lengths[0] > lengths[1]


def _are_parts_of_a_page(candidate: Candidate, content: Sequence[Found]) -> bool:
    """Whether the records are unlike parts of a page, such as a banner and a gallery, with lists of their own."""
    return candidate.similarity < _ALIKE and sum(isinstance(found, FoundList) for found in content) > _FEW_SCRAPS


def _columns_in(content: Sequence[Found]) -> int:
    return sum(_columns_in(found.content) if isinstance(found, FoundList) else 1 for found in content)


def _as_sections(content: Sequence[Found], scopes: Scopes) -> list[Found]:
    """Returns the titles, addresses and whole texts of sections that somebody wrote, which have no other fields."""
    text = scopes.item(Node("Item", ""), None)
    text.role = "text"
    usual = [each for each in content if isinstance(each, FoundItem) and len(each.values) == len(text.values)]
    return [*(item for item in usual if item.role == "title" or item.node.type), text]


def _without_copies(candidate: Candidate) -> list[Instance]:
    """Returns each record once if most come twice, as in twin layouts. A few repeats are the site's own."""
    distinct: dict[object, Instance] = {}
    for record in candidate.records:
        texts = tuple(chunk.text for box in record.boxes for chunk in box.texts)
        distinct.setdefault((record.owner, texts, *links_in(record.boxes)), record)
    return list(distinct.values()) if 3 * len(distinct) <= 2 * len(candidate.records) else candidate.records


def _segmentation(records: Sequence[Instance], has_siblings: bool, pages: Scopes) -> Segmentation | None:
    counts = Counter(page for page, _ in records)
    wanted: dict[int, list[Element]] = {page: [] for page in spread(sorted(counts), _FITTED_PAGES)}
    for page, boxes in records:
        if page in wanted and boxes[0].element:
            wanted[page].append(boxes[0].element)
    fit = fit_selector({pages.text_index(page): elements for page, elements in wanted.items()}, exact=True)
    if fit is None or fit.accuracy < _GOOD_ENOUGH:
        return None
    return Segmentation(ByPath(css=fit.css), fit.cost, has_siblings)
