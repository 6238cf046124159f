"""Folds repeated siblings, or repeated runs of siblings, into lists."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from statistics import fmean

from turbohtml import Element

from wiccap_scrapy.analysis.shapes import skeleton
from wiccap_scrapy.infer.boxes import TEXT, Box, group, overlap
from wiccap_scrapy.infer.grammar import Instance

LIST = "#list"
_MAX_FOLDS = 6
_MAX_STARTS = 10
_MAX_CLUSTERS = 12
_JUDGED_INSTANCES = 40
_FITS = 0.42
_SEPARATORS = frozenset({",", ";", "/", "|", "·", "•", "&", ">", "»", "›", "and", ", and", "or"})

Features = frozenset[object]


@dataclass
class _Fold:
    score: float
    starts: set[Box]
    typical: Features
    usual: dict[tuple[str, ...], int]  # How many of each kind of box a record holds, at most.


def fold_repeats(instances: Sequence[Instance], recurring: frozenset[str], are_records: bool) -> list[Instance]:
    folder = _Folder(recurring)
    folded = list(instances)
    for number in range(_MAX_FOLDS):
        # A list that began with a record's own first box would be that same list again.
        possible = [
            starts for starts in folder.possible_starts(folded) if not (are_records and folded[0].boxes[0] in starts)
        ]
        folds = (folder.judge(folded, starts) for starts in possible)
        best = max(filter(None, folds), key=lambda fold: fold.score, default=None)
        if best is None:
            break
        folded = [Instance(owner, folder.apply(boxes, best, number)) for owner, boxes in folded]
    return folded


_overlap = lru_cache(maxsize=100_000)(overlap)


class _Folder:
    def __init__(self, recurring: frozenset[str]) -> None:
        self.recurring = recurring

    def possible_starts(self, instances: Sequence[Instance]) -> list[set[Box]]:
        """Sets of boxes that might each begin a record: those of one tag, of one class, or of one shape."""
        sets: dict[object, list[Box]] = defaultdict(list)
        most: Counter[object] = Counter()
        clusters: dict[str, list[Features]] = defaultdict(list)
        for _, boxes in instances:
            here: Counter[object] = Counter()
            for box in boxes:
                if isinstance(box.node, Element):
                    for key in (box.tag, box.kind, (box.tag, self._cluster(box, clusters[box.tag]), _link_kind(box))):
                        sets[key].append(box)
                        here[key] += 1
            most |= here
        distinct = {(sets[key][0], len(sets[key])): sets[key] for key, count in most.most_common() if count > 1}
        return [set(boxes) for boxes in list(distinct.values())[: 2 * _MAX_STARTS]]

    def _cluster(self, box: Box, clusters: list[Features]) -> int:
        scores = [_overlap(box.shape, shape) for shape in clusters]
        if max(scores, default=0) < 0.62 and len(clusters) < _MAX_CLUSTERS:
            clusters.append(box.shape)
            return len(clusters) - 1
        return scores.index(max(scores))

    def _features(self, record: Sequence[Box]) -> Features:
        if len(record) == 1 or (len(record) == 2 and record[1].text in _SEPARATORS):
            return record[0].features(self.recurring)
        return frozenset().union(*{box.features(self.recurring) for box in record})

    def judge(self, instances: Sequence[Instance], starts: set[Box]) -> _Fold | None:
        sample = instances[:: max(len(instances) // _JUDGED_INSTANCES, 1)]
        sample = [*sample, *filter(lambda each: each not in sample, [max(instances, key=lambda each: len(each.boxes))])]
        closed = [boxes[a:b] for _, boxes in sample for a, b in pairwise(_positions(boxes, starts))][:400]
        closed = [record for record in closed if not any(box.tag == LIST for box in record)]
        if not closed:
            return None
        counts = Counter(feature for record in closed for feature in self._features(record))
        kinds = [Counter(box.kind for box in record) for record in closed]
        spread = Counter(kind for each in kinds for kind in each)
        usual = {
            kind: max(each[kind] for each in kinds) for kind, count in spread.items() if count >= 0.15 * len(closed)
        }
        fold = _Fold(
            0, starts, frozenset(feature for feature, count in counts.items() if count >= 0.5 * len(closed)), usual
        )
        runs = [[boxes[a:b] for a, b in self._run(boxes, fold)] for _, boxes in sample]
        records = [record for run in runs for record in run]
        if max(map(len, runs)) < 2:
            return None
        # Against the record before, as one that alone set the type would be sure to fit it.
        pairs = [(self._features(a), self._features(b)) for run in runs for a, b in pairwise(run)]
        alike = fmean(max(_overlap(a, b), min(_overlap(a, fold.typical), _overlap(b, fold.typical))) for a, b in pairs)
        if not _is_list([run for run in runs if run], alike) or self._are_sections(runs):
            return None
        covered = sum(box.size + 0.3 for record in records for box in record)
        opens_with_content = fmean(bool(record[0].size) for record in records)
        is_uneven = (
            fmean(len(record) for record in records) > 1 and max(map(len, records)) > 4 * min(map(len, records)) + 4
        )
        # Siblings of one class are each a record, however their content differs.
        twins = fmean(len(first.kind) > 1 and first.kind in (box.kind for box in rest) for first, *rest in records)
        fold.score = (
            covered
            * (1 - twins)
            * alike**1.5
            * (1 - 0.6 / max(map(len, runs)))
            * (1 + 0.01 * opens_with_content)
            * (0.9 if is_uneven else 1)
        )
        return fold

    def _are_sections(self, runs: list[list[list[Box]]]) -> bool:
        """Records share their labels. Parts of a page each have their own, however alike they look."""
        shares: list[float] = []
        for run in runs[:8]:
            labels = (
                {chunk.text for box in record for chunk in box.texts[:60] if chunk.text in self.recurring}
                for record in run[:30]
            )
            marked = [each for texts in labels if (each := frozenset(text for text in texts if text.endswith(":")))]
            if len(marked) > 0.5 * len(run[:30]):
                shares += (len(a & b) / min(len(a), len(b)) for a, b in pairwise(marked))
        return bool(shares) and fmean(shares) < 0.4

    def _run(self, boxes: list[Box], fold: _Fold) -> list[tuple[int, int]]:
        """Where each record starts and ends. Misfits at either end, such as a header row, are left out."""
        positions = _positions(boxes, fold.starts)
        spans = []
        for start, limit in pairwise([*positions, len(boxes)]):
            if any(box.tag == LIST for box in boxes[start:limit]) or limit == len(boxes):
                limit = _trimmed(boxes, start, limit, fold)
            spans.append((start, limit))
        fits = [_fit(self._features(boxes[a:b]), fold.typical) >= _FITS and not _is_header(boxes[a]) for a, b in spans]
        best: list[tuple[int, int]] = []
        current: list[tuple[int, int]] = []
        misfits: list[tuple[int, int]] = []
        for span, does_fit in zip(spans, fits, strict=True):
            if not does_fit:
                misfits.append(span)
                continue
            previous = (misfits or current or [span])[-1]
            # A subheading or an advert may stand between two records, but not the page's main content.
            between = sum(box.size for start, limit in misfits for box in boxes[start:limit])
            is_small = not between or between <= 4 * sum(box.size for box in boxes[span[0] : span[1]]) + 4
            if len(misfits) > 2 or not is_small or previous[1] < span[0]:
                current = []
            current.append(span)
            best, misfits = max(best, current, key=len), []
        if best:
            best[-1] = (best[-1][0], _trimmed(boxes, *best[-1], fold))
        return best

    def apply(self, boxes: list[Box], fold: _Fold, number: int) -> list[Box]:
        run = self._run(boxes, fold)
        if not run:
            return boxes
        start, end = run[0][0], run[-1][1]
        folded = group(LIST, boxes[start:end], number)
        folded.records = [boxes[a:b] for a, b in run]
        return (
            [*boxes[:start], folded, *self.apply(boxes[end:], fold, number)]
            if len(run) > 2
            else [*boxes[:start], folded, *boxes[end:]]
        )


def _positions(boxes: list[Box], starts: set[Box]) -> list[int]:
    return [index for index, box in enumerate(boxes) if box in starts]


def _trimmed(boxes: list[Box], start: int, limit: int, fold: _Fold) -> int:
    """The last record has no next one to end it, so it ends where it stops looking like the others."""
    seen = Counter([boxes[start].kind])
    for index in range(start + 1, limit):
        box = boxes[index]
        seen[box.kind] += 1
        if box.kind not in fold.usual or seen[box.kind] > max(fold.usual[box.kind], 50 * (fold.usual[box.kind] > 2)):
            return index
    return limit


def _fit(features: Features, typical: Features) -> float:
    shared = len(features & typical)
    return 0.5 * _overlap(features, typical) + 0.5 * shared / max(min(len(features), len(typical)), 1) * (
        shared > 1 or len(typical) < 3
    )


def _is_header(box: Box) -> bool:
    return box.tag == "tr" and len(box.kids) > 1 and all(kid.tag == "th" for kid in box.kids)


def _link_kind(box: Box) -> str:
    href = box.node.attr("href") if isinstance(box.node, Element) else None
    return "" if href is None else "".join(re.findall(r"^\w+:|\?\w+=", href))


def _is_list(runs: list[list[list[Box]]], alike: float) -> bool:
    """Rather than the fixed parts of a layout, or the cells of a row."""
    records = [record for run in runs for record in run]
    first, longest = records[0][0], max(map(len, runs))
    varies = len(set(map(len, runs))) > 1
    links = fmean(
        any(box.tag == "a" or any(isinstance(f, tuple) and f[0] == "a" for f in box.shape) for box in record)
        for record in records
    )
    texts = fmean(sum(box.size for box in record) for record in records)
    is_rich = texts >= 1.8
    is_named = len(first.kind) > 1 and all(record[0].kind == first.kind for record in records)
    if texts < 0.5 and not any(("img",) in box.shape or box.tag == "img" for box in records[0]):
        return False
    if first.tag in ("td", "th"):
        return alike >= 0.8 and (
            texts >= 2.5
            or (links > 0.9 and len({skeleton(r[0].texts[0].text) for r in records if r[0].size}) == 1 and longest > 2)
        )
    if first.tag == "br" and not (links > 0.8 or longest > 6):
        return False
    if longest == 2:
        return alike >= 0.8 and (
            (varies and (is_named or links > 0.9 or first.tag in ("li", "tr", "dd", "dt")))
            or (is_rich and (is_named or first.tag == "li"))
        )
    if varies or longest > 6 or len(runs) == 1:
        return alike >= (0.45 if is_named or first.tag == "li" else 0.58)
    if is_rich or links > 0.9:
        return alike >= (0.55 if is_named or first.tag == "li" else 0.8)
    # The same few texts on every page: a list only if their places don't each have a form of their own.
    forms = [
        {skeleton(chunk.text) for record in place for box in record for chunk in box.texts}
        for place in zip(*runs, strict=True)
    ]
    return (is_named or first.tag == "li") and all(form == forms[0] for form in forms) and TEXT not in first.kind
