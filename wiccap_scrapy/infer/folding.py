"""Folds repeated siblings, or repeated runs of siblings, into lists."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from turbohtml import Element

from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.signatures import Signature, overlap
from wiccap_scrapy.infer.boxes import Box, Shape, group
from wiccap_scrapy.infer.grammar import Instance
from wiccap_scrapy.infer.list_features import ListFeatures, Record

LIST = "#list"
_MAX_FOLDS = 6
_MAX_STARTS = 20
_MAX_CLUSTERS = 12
_JUDGED_INSTANCES = 60
_FITS = 0.42
_SEPARATORS = frozenset({",", ";", "/", "|", "·", "•", "&", ">", "»", "›", "and", ", and", "or"})

_overlap = lru_cache(maxsize=100_000)(overlap)


def fold_repeats(instances: Sequence[Instance], recurring: frozenset[str], are_records: bool) -> Sequence[Instance]:
    """The instances with one box in place of each list. The most convincing list is folded first."""
    for number in range(_MAX_FOLDS):
        sample = _sample(instances)
        scores: dict[_Fold, float] = {}
        for starts in _possible_starts(instances):
            # A list that began with a record's own first box would be that same list again.
            if not (are_records and instances[0].boxes[0] in starts):
                fold = _Fold(starts, sample, recurring)
                if (score := fold.score()) is not None:
                    scores[fold] = score
        if not scores:
            break
        best = max(scores, key=scores.__getitem__)
        instances = [Instance(owner, best.apply(boxes, number)) for owner, boxes in instances]
    return instances


def _sample(instances: Sequence[Instance]) -> list[list[Box]]:
    """The boxes of some of the instances, the longest among them."""
    sample = [boxes for _, boxes in spread(instances, _JUDGED_INSTANCES)]
    longest = max((boxes for _, boxes in instances), key=len)
    return sample if longest in sample else [*sample, longest]


def _possible_starts(instances: Sequence[Instance]) -> list[set[Box]]:
    """Sets of boxes that might each begin a record: those of one tag, of one class, or of one shape."""
    sets: dict[object, list[Box]] = defaultdict(list)
    most: Counter[object] = Counter()
    clusters: dict[str, list[Shape]] = defaultdict(list)
    for _, boxes in instances:
        here: Counter[object] = Counter()
        for box in boxes:
            if isinstance(box.node, Element):
                link_form = "".join(re.findall(r"^\w+:|\?\w+=", box.node.attr("href") or ""))
                for key in (box.tag, box.signature, (box.tag, _cluster(box, clusters[box.tag]), link_form)):
                    sets[key].append(box)
                    here[key] += 1
        most |= here
    distinct = {(sets[key][0], len(sets[key])): sets[key] for key, count in most.most_common() if count > 1}
    return [set(boxes) for boxes in list(distinct.values())[:_MAX_STARTS]]


def _cluster(box: Box, clusters: list[Shape]) -> int:
    """The number of the shape that a box is most like. If it is like none, its own is added."""
    scores = [_overlap(box.shape, shape) for shape in clusters]
    if max(scores, default=0) < 0.62 and len(clusters) < _MAX_CLUSTERS:
        clusters.append(box.shape)
        return len(clusters) - 1
    return scores.index(max(scores))


class _Span(NamedTuple):
    start: int
    end: int


class _Fold:
    """A possible list, whose records begin at `starts`. It learns what they look like from a sample of instances."""

    def __init__(self, starts: set[Box], sample: list[list[Box]], recurring: frozenset[str]) -> None:
        self.starts, self.sample, self.recurring = starts, sample, recurring
        closed = [boxes[start:end] for boxes in sample for start, end in pairwise(self._positions(boxes))][:400]
        closed = [record for record in closed if not _holds_list(record)]
        features = Counter(feature for record in closed for feature in self._features(record))
        self.typical = frozenset(feature for feature, count in features.items() if count >= 0.5 * len(closed))
        signatures = [Counter(box.signature for box in record) for record in closed]
        self.most: dict[Signature, int] = {}  # How many boxes of each usual signature a record holds, at most.
        for signature, count in Counter(signature for each in signatures for signature in each).items():
            if count >= 0.15 * len(closed):
                self.most[signature] = max(each[signature] for each in signatures)
        self._has_records = bool(closed)

    def score(self) -> float | None:
        """How convincing a list it makes, or None if it makes none."""
        if not self._has_records:
            return None
        runs = [[boxes[start:end] for start, end in self._longest_run(boxes)] for boxes in self.sample]
        similarities = [self._similarity(*pair) for run in runs for pair in pairwise(run)]
        if not similarities:
            return None
        features = ListFeatures([run for run in runs if run], fmean(similarities))
        return features.score() if features.is_list() else None

    def apply(self, boxes: list[Box], key: int) -> list[Box]:
        """The boxes with their records folded into a list."""
        run = self._longest_run(boxes)
        if not run:
            return boxes
        folded = group(LIST, boxes[run[0].start : run[-1].end], key)
        folded.records = [boxes[start:end] for start, end in run]
        rest = boxes[run[-1].end :]
        return [*boxes[: run[0].start], folded, *(self.apply(rest, key) if len(run) > 2 else rest)]

    def _positions(self, boxes: list[Box]) -> list[int]:
        return [index for index, box in enumerate(boxes) if box in self.starts]

    def _features(self, record: Record) -> Shape:
        if len(record) == 1 or (len(record) == 2 and record[1].text in _SEPARATORS):
            return record[0].features(self.recurring)
        return frozenset().union(*{box.features(self.recurring) for box in record})

    def _similarity(self, first: Record, second: Record) -> float:
        """How alike two records are. Both must be typical to count as such, as one alone may have set the type."""
        one, other = self._features(first), self._features(second)
        return max(_overlap(one, other), min(_overlap(one, self.typical), _overlap(other, self.typical)))

    def _fits(self, record: Record) -> bool:
        """Whether a record is like the typical one, and is not a header row."""
        first, features = record[0], self._features(record)
        if first.tag == "tr" and len(first.children) > 1 and all(cell.tag == "th" for cell in first.children):
            return False
        shared, containment = len(features & self.typical), 0.0
        if shared > 1 or len(self.typical) < 3:
            containment = shared / max(min(len(features), len(self.typical)), 1)
        return (_overlap(features, self.typical) + containment) / 2 >= _FITS

    def _longest_run(self, boxes: list[Box]) -> list[_Span]:
        """Where each record of the longest run lies. Misfits at either end, such as a header row, are left out."""
        best: list[_Span] = []
        current: list[_Span] = []
        misfits: list[_Span] = []
        for span in map(_Span._make, pairwise([*self._positions(boxes), len(boxes)])):
            if span.end == len(boxes) or _holds_list(boxes[span.start : span.end]):
                span = self._trimmed(boxes, span)
            if not self._fits(boxes[span.start : span.end]):
                misfits.append(span)
                continue
            previous = (misfits or current or [span])[-1]
            # A subheading or an advert may stand between two records, but not the page's main content.
            is_gap_small = _size(boxes, misfits) <= 4 * _size(boxes, [span]) + 4
            if len(misfits) > 2 or not is_gap_small or previous.end < span.start:
                current = []
            current.append(span)
            best, misfits = max(best, current, key=len), []
        if best:
            best[-1] = self._trimmed(boxes, best[-1])
        return best

    def _trimmed(self, boxes: list[Box], span: _Span) -> _Span:
        """Ends a record where it stops looking like the others. The last one has no next one to end it."""
        seen = Counter([boxes[span.start].signature])
        for index in range(span.start + 1, span.end):
            signature = boxes[index].signature
            seen[signature] += 1
            most = self.most.get(signature, 0)
            if seen[signature] > (max(most, 50) if most > 2 else most):
                return _Span(span.start, index)
        return span


def _holds_list(record: Record) -> bool:
    return any(box.tag == LIST for box in record)


def _size(boxes: list[Box], spans: list[_Span]) -> int:
    return sum(box.size for start, end in spans for box in boxes[start:end])
