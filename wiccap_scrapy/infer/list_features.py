"""Judges whether repeated siblings are a list, rather than the fixed parts of a layout or the cells of a row."""

from statistics import fmean

from wiccap_scrapy.analysis.shapes import skeleton
from wiccap_scrapy.infer.boxes import Box

Record = list[Box]

# How alike neighbouring records must be. The weaker the other signs of a list, the more it takes.
_ALIKE_IF_LONG_AND_MARKED = 0.45
_ALIKE_IF_MARKED = 0.55
_ALIKE_IF_LONG = 0.58
_NEARLY_SAME = 0.8
_ALL_LINKED = 0.9  # The share of records with a link, allowing for the current entry.
_RICH = 1.8  # Texts in a record: two, with a few missing.
_RICH_CELL = 2.5  # A table's cell with fewer texts is a field of its row.


class ListFeatures:
    """The measurements of a possible list. `runs` has its records in each instance that has any."""

    def __init__(self, runs: list[list[Record]], similarity: float) -> None:
        self.runs = runs
        self.records = records = [record for run in runs for record in run]
        first = records[0][0]
        self.tag = first.tag
        self.similarity = similarity  # Of neighbouring records, from 0 to 1.
        self.longest_run = max(map(len, runs))
        self.lengths_vary = len(set(map(len, runs))) > 1
        self.texts_per_record = fmean(sum(box.size for box in record) for record in records)
        self.is_rich = self.texts_per_record >= _RICH
        self.has_image = any(("img",) in box.shape or box.tag == "img" for box in records[0])
        self.linked_share = fmean(any(map(_has_link, record)) for record in records)
        shares_class = first.has_class and all(record[0].signature == first.signature for record in records)
        self.is_marked_up = shares_class or first.tag == "li"

    def is_list(self) -> bool:
        if self.texts_per_record < 0.5 and not self.has_image:
            return False
        if self.tag in ("td", "th"):
            return self.similarity >= _NEARLY_SAME and (self.texts_per_record >= _RICH_CELL or self._is_grid_of_links())
        if self.tag == "br" and self.linked_share <= 0.8 and self.longest_run <= 6:
            return False
        if self.longest_run == 2:
            return self.similarity >= _NEARLY_SAME and self._is_list_of_two()
        if self.lengths_vary or self.longest_run > 6 or len(self.runs) == 1:
            return self.similarity >= (_ALIKE_IF_LONG_AND_MARKED if self.is_marked_up else _ALIKE_IF_LONG)
        if self.is_rich or self.linked_share > _ALL_LINKED:
            return self.similarity >= (_ALIKE_IF_MARKED if self.is_marked_up else _NEARLY_SAME)
        # The same number of single texts on every page are fields if each place has a form of its own.
        forms = {_forms(place) for place in zip(*self.runs, strict=True)}
        return self.is_marked_up and len(forms) == 1

    def score(self) -> float:
        """Ranks the possible lists among the same siblings. The highest is the best."""
        coverage = sum(box.size + 0.3 for record in self.records for box in record)
        # Siblings of one class are each a record, however their content differs.
        merged_share = fmean(
            first.has_class and any(box.signature == first.signature for box in rest) for first, *rest in self.records
        )
        score: float = coverage * (1 - merged_share) * self.similarity**1.5
        return score * (1 - 0.6 / self.longest_run)

    def _is_grid_of_links(self) -> bool:
        forms = {skeleton(record[0].first_text.text) for record in self.records if record[0].size}
        return self.linked_share > _ALL_LINKED and len(forms) == 1 and self.longest_run > 2

    def _is_list_of_two(self) -> bool:
        if self.is_marked_up:
            return self.lengths_vary or self.is_rich
        return self.lengths_vary and (self.linked_share > _ALL_LINKED or self.tag in ("tr", "dd", "dt"))


def _has_link(box: Box) -> bool:
    return any(isinstance(feature, tuple) and feature[0] == "a" for feature in box.shape)


def _forms(records: tuple[Record, ...]) -> frozenset[str]:
    return frozenset(skeleton(chunk.text) for record in records for box in record for chunk in box.texts)
