"""Reads pages as list pages: judges whether they are, and gathers their content."""

from collections.abc import Sequence
from functools import cached_property

from wiccap_scrapy.analysis.model import Model
from wiccap_scrapy.analysis.structured_data import StructuredData
from wiccap_scrapy.infer.aligner import Aligner
from wiccap_scrapy.infer.boxes import SampleTrees
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.lists.candidates import Candidate, find_candidates
from wiccap_scrapy.infer.lists.choosing import LIKELY, Judged, choose, is_only_navigation, judge
from wiccap_scrapy.infer.lists.columns import Found, data_columns, values_of
from wiccap_scrapy.infer.lists.distinct import distinct_columns
from wiccap_scrapy.infer.lists.embedded import embedded_list
from wiccap_scrapy.infer.lists.layout import Layout
from wiccap_scrapy.infer.lists.page_kind import declared_kind, page_features
from wiccap_scrapy.infer.lists.page_text import page_items
from wiccap_scrapy.infer.lists.records import read_list
from wiccap_scrapy.infer.lists.state import state_list, whole_list
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage

_MOST_FAILURES = 3
_NEARLY_ALL = 0.9


class Listing:
    """Pages seen as list pages."""

    def __init__(self, pages: Sequence[Page], samples: SampleTrees) -> None:
        self.samples = samples
        self.pages = Scopes(dict(enumerate(map(WholePage, pages))), are_pages=True)
        self.layouts = [Layout(page, root) for page, root in zip(pages, samples.roots, strict=True)]
        self.structured = StructuredData(pages[0])
        self.judged = judge(find_candidates(self.layouts, samples.recurring), samples.recurring)

    def probability(self) -> float:
        """Returns the probability that they are list pages."""
        features = self.features() if self.judged else declared_kind(self.structured)
        if len(self.layouts) > 1 and features.get("share_of_own_texts") == 1:
            return 1  # They differ in nothing but the list.
        is_unseen = len(self.layouts) == 1 and all(each.confidence < LIKELY for each in self.judged)
        if is_unseen and not features["declares_one_thing"] and self.embedded:
            return 1
        if not self.judged:
            return 0
        probability = Model.load("list_page").probability(features)
        return max(probability, LIKELY) if _is_all_index(features) else probability

    def features(self) -> dict[str, float]:
        """Returns what tells list pages from others. There must be a possible list."""
        return declared_kind(self.structured) | page_features(self.layouts, choose(self.judged), self.samples)

    def content(self, aligner: Aligner, everything: bool = False) -> list[Found]:
        """Returns the heading and introduction, the lists in page order, and any notes after them."""
        lists = self.lists(aligner, everything)
        if not everything and all(is_only_navigation(each) for each in self.judged if each.candidate in lists):
            before, after = page_items(self.layouts, [], self.pages, self.samples.recurring, everything)
            prose = sum(len(value) for item in (*before, *after) if item.role != "title" for value in item.all_values)
            if prose > sum(each.length for each in lists):
                return [*before, *self._with_embedded([]), *after]
        before, after = page_items(self.layouts, list(lists), self.pages, self.samples.recurring, everything)
        in_order = sorted(lists, key=lambda each: (each.records[0].owner, each.records[0].boxes[0].start))
        return [*before, *self._with_embedded([lists[each] for each in in_order]), *after]

    def _with_embedded(self, shown: list[FoundList]) -> list[FoundList]:
        """Returns the list of the structured data in place of the shown ones, if those are unlikely or its start."""
        main = max(shown, key=lambda found: found.weight, default=None)
        if main is None or (main.confidence or 0) < LIKELY:
            if self.embedded is None:
                return shown
            if main is None or not _has_titles_of(main, self.embedded):
                return [self.embedded]
        declared = embedded_list(self.structured.declared, self.pages)
        if declared and self._is_start_of(main, declared):
            whole = [declared, main] if _has_prices(main) and not _has_prices(declared) else [declared]
        else:
            whole = whole_list(main, self.pages)
        return [each for found in shown for each in (whole if found is main else [found])]

    def _is_start_of(self, shown: FoundList, declared: FoundList) -> bool:
        """Whether the page shows at most half of a declared list, and leaves the rest to a script."""
        count, total = (len(each.segmentation.apply(self.pages.scopes[0])) for each in (shown, declared))
        return 2 * count <= total and _has_titles_of(shown, declared)

    @cached_property
    def embedded(self) -> FoundList | None:
        """The list in the first page's structured data."""
        return embedded_list(self.structured.declared, self.pages) or state_list(self.pages)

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


def _is_all_index(features: dict[str, float]) -> bool:
    """Whether the pages hold little but entries that link elsewhere, as a shop's categories do under any heading."""
    if features["declares_one_thing"] or features["price_follows_heading"] or features["confidence"] < LIKELY:
        return False
    return min(features[name] for name in ("share_of_own_text", "share_of_own_texts", "has_own_link")) >= _NEARLY_ALL


def _has_titles_of(shown: FoundList, embedded: FoundList) -> bool:
    """Whether a column that tells the shown records apart has only titles from an embedded list."""
    titles = set(values_of(embedded.content[0]))
    items = [found for found in shown.content if isinstance(found, FoundItem)]
    count = max((len(item.values) for item in items), default=0)
    return any(2 * len(values := set(item.all_values)) > count and values <= titles for item in items)


def _has_prices(found: FoundList) -> bool:
    return any(isinstance(each, FoundItem) and each.role == "price" for each in found.content)
