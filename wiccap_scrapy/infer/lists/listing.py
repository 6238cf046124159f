"""Reads pages as list pages: judges whether they are, and gathers their content."""

from collections.abc import Sequence

from wiccap_scrapy.analysis.model import Model
from wiccap_scrapy.infer.aligner import Aligner
from wiccap_scrapy.infer.boxes import SampleTrees
from wiccap_scrapy.infer.found import FoundList
from wiccap_scrapy.infer.lists.candidates import Candidate, find_candidates
from wiccap_scrapy.infer.lists.choosing import Judged, choose, judge
from wiccap_scrapy.infer.lists.columns import Found, data_columns, distinct_columns
from wiccap_scrapy.infer.lists.layout import Layout
from wiccap_scrapy.infer.lists.page_kind import page_features
from wiccap_scrapy.infer.lists.page_text import page_items
from wiccap_scrapy.infer.lists.records import read_list
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage

_MOST_FAILURES = 3


class Listing:
    """Pages seen as list pages."""

    def __init__(self, pages: Sequence[Page], samples: SampleTrees) -> None:
        self.samples = samples
        self.pages = Scopes(dict(enumerate(map(WholePage, pages))), are_pages=True)
        self.layouts = [Layout(page, root) for page, root in zip(pages, samples.roots, strict=True)]
        self.judged = judge(find_candidates(self.layouts, samples.recurring), samples.recurring)

    def probability(self) -> float:
        """Returns the probability that they are list pages."""
        return Model.load("list_page").probability(self.features()) if self.judged else 0

    def features(self) -> dict[str, float]:
        """Returns what tells list pages from others. There must be a possible list."""
        return page_features(self.layouts, choose(self.judged), self.samples)

    def content(self, aligner: Aligner, everything: bool = False) -> list[Found]:
        """Returns the heading and introduction, the lists in page order, and any notes after them."""
        lists = self.lists(aligner, everything)
        before, after = page_items(self.layouts, list(lists), self.pages, self.samples.recurring, everything)
        in_order = sorted(lists, key=lambda each: (each.records[0].owner, each.records[0].boxes[0].start))
        return [*before, *(lists[each] for each in in_order), *after]

    def lists(self, aligner: Aligner, everything: bool = False) -> dict[Candidate, FoundList]:
        """Returns the chosen lists, the main one first. One that can't be read gives way to the next best."""
        judged = list(self.judged)
        read: dict[Judged, FoundList | None] = {}
        for _ in range(_MOST_FAILURES):
            chosen = choose(judged, everything)
            read |= {each: self._read(each, aligner, everything) for each in chosen if each not in read}
            if all(read[each] for each in chosen):
                break
            judged = [each for each in judged if read.get(each, True)]
        return {each.candidate: found for each in chosen if (found := read[each])}

    def _read(self, judged: Judged, aligner: Aligner, everything: bool) -> FoundList | None:
        read = read_list(judged.candidate, aligner, self.pages)
        if read is None:
            return None
        found, records = read
        found.content = data_columns(distinct_columns(found.content, records), len(records.scopes), everything)
        found.confidence = judged.confidence
        return found if found.content else None
