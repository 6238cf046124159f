"""The Classifier: groups pages by their template. It clusters them by their features, then confirms each class."""

import heapq
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from itertools import combinations
from statistics import fmean
from typing import TypeAlias

from wiccap_scrapy.infer.page_features import Features, coverage, features_of, similarity
from wiccap_scrapy.page.page import Page

_Class: TypeAlias = list[Features]
_ALIKE = 0.72  # The similarity that makes a cluster.
_RELATED = 0.45  # The similarity that is enough for a page that also fits a class's grammar.
_FITS = 0.7  # To join a class.
_CONFIRMED = 0.5  # To stay in one.
_BATCH = 150  # Pages that are compared pair by pair.
_SAMPLES = 12


class Classifier:
    """Finds the classes of some pages. `depths` has each page's distance from the home page."""

    def __init__(self, pages: Sequence[Page], depths: Sequence[int] | None = None) -> None:
        if depths is not None and len(depths) != len(pages):
            raise ValueError(f"There are {len(pages)} pages but {len(depths)} depths. Give one depth for each page.")
        copies: dict[bytes, list[int]] = {}
        for index in sorted(range(len(pages)), key=lambda index: (depths[index] if depths else 0, pages[index].url)):
            copies.setdefault(sha256(pages[index].source.encode(errors="replace")).digest(), []).append(index)
        # In the order of their digests, any run of pages is a fair sample, and the caller's order plays no part.
        distinct = [copies[digest] for digest in sorted(copies)]
        firsts = [same[0] for same in distinct]
        features = features_of([pages[at] for at in firsts], [depths[at] for at in firsts] if depths else None)
        self._indices = dict(zip(features, distinct, strict=True))

    def classes(self) -> list[list[int]]:
        """Each class as indices into the pages, the largest first."""
        found = _classes(list(self._indices))
        classes = [sorted(index for page in members for index in self._indices[page]) for members in found]
        return sorted(classes, key=len, reverse=True)


class _Grammar:
    """The paths that sample pages allow, and those that they all have. A path may repeat any number of times."""

    def __init__(self, members: _Class) -> None:
        self.samples = members[:_SAMPLES]
        seen = Counter(path for page in self.samples for path in page.paths)
        self.allowed = frozenset(seen)
        weights: dict[int, float] = {}
        for page in self.samples:
            for path, weight in page.data.items():
                if seen[path] >= 0.8 * len(self.samples):
                    weights[path] = weights.get(path, 0) + weight
        total = sum(weights.values())
        self.required = {path: weight / total for path, weight in weights.items()}

    def fit(self, page: Features) -> float:
        """The share of the page's data that parses, or of the required data that it has, whichever is less."""
        return min(coverage(page.data, self.allowed), coverage(self.required, page.paths))

    def affinity(self, page: Features) -> float:
        """How like the samples a page is, or 0 if it can't join them."""
        if self.fit(page) < _FITS:
            return 0
        score = fmean(similarity(page, sample) for sample in self.samples[:4])
        return score if score >= _RELATED else 0


def _classes(pages: _Class) -> list[_Class]:
    """Classifies batch by batch. A batch's classes take their pages out of the rest, which keeps the work linear."""
    if len(pages) <= _BATCH:
        return _batch_classes(pages)
    classes: list[_Class] = []
    strays: _Class = []
    while pages:
        found = _batch_classes(pages[:_BATCH])
        strays += [members[0] for members in found if len(members) == 1]
        found = [members for members in found if len(members) > 1]
        pages = _adopt(found, pages[_BATCH:])
        classes += found
    # The pages of a rare class may each have been alone in their batch.
    strays = _adopt(classes[:_BATCH], strays)
    for start in range(0, len(strays), _BATCH):
        classes += _batch_classes(strays[start : start + _BATCH])
    return _joined(classes[:_BATCH]) + classes[_BATCH:]


def _batch_classes(pages: _Class) -> list[_Class]:
    return _joined([part for members in _clusters(pages) for part in _confirmed(members)])


def _clusters(pages: _Class) -> list[_Class]:
    """Clusters pages by average linkage, until no two clusters are alike."""
    clusters = {number: [number] for number in range(len(pages))}
    scores = {(a, b): similarity(pages[a], pages[b]) for a, b in combinations(clusters, 2)}
    queue = sorted((-score, pair) for pair, score in scores.items() if score >= _ALIKE)
    new = len(pages)
    while queue:
        _, pair = heapq.heappop(queue)
        if not all(number in clusters for number in pair):
            continue
        parts = {number: clusters.pop(number) for number in pair}
        members = sorted(member for part in parts.values() for member in part)
        for other in clusters:
            total = sum(len(part) * scores[min(old, other), max(old, other)] for old, part in parts.items())
            scores[other, new] = total / len(members)
            if scores[other, new] >= _ALIKE:
                heapq.heappush(queue, (-scores[other, new], (other, new)))
        clusters[new] = members
        new += 1
    return [[pages[number] for number in members] for members in clusters.values()]


def _confirmed(members: _Class) -> list[_Class]:
    """Parses each page with a grammar that was inferred without it, and splits off those that don't fit."""
    if len(members) == 1:
        return [members]
    misfits = [page for page in members if _Grammar([m for m in members if m is not page]).fit(page) < _CONFIRMED]
    if len(misfits) == len(members):
        return [[page] for page in members]
    rest = [part for cluster in _clusters(misfits) for part in _confirmed(cluster)]
    return [[page for page in members if page not in misfits], *rest]


def _joined(classes: list[_Class]) -> list[_Class]:
    """Joins each cluster to a larger one whose grammar parses its pages, as optional parts can scatter a class."""
    grammars: dict[_Grammar, _Class] = {}
    for members in sorted(classes, key=len, reverse=True):
        scores = {grammar: [grammar.affinity(page) for page in members[:_SAMPLES]] for grammar in grammars}
        able = [grammar for grammar, each in scores.items() if sum(map(bool, each)) > len(each) / 2]
        if able:
            members = grammars.pop(max(able, key=lambda grammar: sum(scores[grammar]))) + members
        grammars[_Grammar(members)] = members
    return list(grammars.values())


def _adopt(classes: list[_Class], pages: _Class) -> _Class:
    """Adds each page to the class that suits it best, and returns the pages that suit none."""
    grammars = [_Grammar(members) for members in classes]
    left: _Class = []
    for page in pages:
        scores = [grammar.affinity(page) for grammar in grammars]
        (classes[scores.index(max(scores))] if any(scores) else left).append(page)
    return left
