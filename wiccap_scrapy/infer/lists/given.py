"""Infers the fields of records that the caller has already found, as discovery does by their links."""

from collections.abc import Sequence

from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.infer.aligner import Aligner
from wiccap_scrapy.infer.boxes import Box, SampleTrees
from wiccap_scrapy.infer.grammar import Instance
from wiccap_scrapy.infer.labeler import Labeler
from wiccap_scrapy.infer.lists.candidates import Candidate
from wiccap_scrapy.infer.lists.columns import data_columns
from wiccap_scrapy.infer.lists.distinct import distinct_columns
from wiccap_scrapy.infer.lists.layout import Layout, descendants
from wiccap_scrapy.infer.lists.records import read_list
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.rule.model import Node


def fields_of(records: Sequence[Scope], everything: bool = False) -> tuple[Node, ...]:
    """Returns the named fields that are data in these records or, with `everything`, all of them."""
    pages = list(dict.fromkeys(record.page for record in records))
    samples = SampleTrees(pages)
    boxes = {box.node: box for box in descendants(samples.roots)}
    candidate = Candidate([Layout(page, root) for page, root in zip(pages, samples.roots, strict=True)])
    for record in records:
        own: list[Box] = [boxes[node] for node in nodes_of(record) if node in boxes]
        if own:
            candidate.records.append(Instance(pages.index(record.page), own))
    scopes = Scopes(dict(enumerate(map(WholePage, pages))), are_pages=True)
    read = read_list(candidate, Aligner(samples), scopes) if candidate.records else None
    if read is None:
        return ()
    found, cut = read
    return Labeler({}).nodes(data_columns(distinct_columns(found.content, cut), len(cut.scopes), everything), True)
