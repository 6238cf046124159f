"""What the Classifier measures on a page: the paper's four features, and where in the tree the page's data lies."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar
from urllib.parse import parse_qsl, urlsplit

from wiccap_scrapy.infer.page_paths import Outline, outline_of
from wiccap_scrapy.page.page import Page

Weights: TypeAlias = Mapping[int, float]  # By path. They add up to 1, unless there are none.
_Key = TypeVar("_Key")
_LONGEST_PERIOD = 32
_LINK_LENGTH = 40  # A link counts as this many more characters, as lists of links have little text.
_URL_WEIGHT = 0.16
_DEPTH_WEIGHT = 0.06


@dataclass(frozen=True, eq=False)
class Features:
    paths: frozenset[int]
    data: Weights
    shared_texts: frozenset[str]  # Its texts that other pages have too.
    tags: Mapping[str, float]
    periods: Mapping[tuple[str, int], float]
    url: frozenset[object] | None
    depth: int | None


def features_of(pages: Sequence[Page], depths: Sequence[int] | None) -> list[Features]:
    path_numbers: dict[object, int] = {}
    outlines = [outline_of(page, path_numbers) for page in pages]
    seen = Counter(text for outline in outlines for text in {text for _, text in outline.texts})
    return [
        Features(
            outline.paths,
            data,
            frozenset(text for _, text in outline.texts if seen[text] > 2),
            _shares(Counter(outline.tags)),
            _spectrum(outline.tags),
            # The names of saved files say nothing, unless they were reached by following links.
            _url_pattern(page.url) if depths is not None or not page.url.startswith("file:") else None,
            None if depths is None else depths[number],
        )
        for number, (page, outline, data) in enumerate(zip(pages, outlines, _data(outlines), strict=True))
    ]


def similarity(first: Features, second: Features) -> float:
    """About 1 for pages of one template, and about 0 for pages that have nothing in common."""
    covered = sorted([coverage(first.data, second.paths), coverage(second.data, first.paths)])
    score = (
        0.45 * covered[0]
        + 0.2 * covered[1]
        + 0.15 * _dice(first.paths, second.paths)
        + 0.1 * _shared(first.tags, second.tags)
        + 0.1 * _shared(first.periods, second.periods)
    )
    if first.url is not None and second.url is not None:
        score += _URL_WEIGHT * (_dice(first.url, second.url) - 0.75)
    if first.depth is not None:
        score += _DEPTH_WEIGHT * (0.5 if first.depth == second.depth else -0.5)
    if (fewer := min(len(first.shared_texts), len(second.shared_texts))) > 1:
        # Plain markup looks the same on any site, but two sites share no wording.
        score *= min(1, 0.4 + 3 * len(first.shared_texts & second.shared_texts) / fewer)
    return score


def coverage(data: Weights, paths: frozenset[int]) -> float:
    return 1 - sum(weight for path, weight in data.items() if path not in paths)


def _data(outlines: Sequence[Outline]) -> list[Weights]:
    """Each page's share of text by path. Boilerplate has none, as it would make all of a site's pages alike."""
    with_path = Counter(path for outline in outlines for path in outline.paths)
    with_text = Counter(placed for outline in outlines for placed in outline.texts)
    found: list[Weights] = []
    for outline in outlines:
        own = [(path, text) for path, text in outline.texts if with_text[path, text] < max(2, with_path[path] / 2)]
        lengths: Counter[int] = Counter()
        for path, text in own or outline.texts:
            lengths[path] += len(text) + (_LINK_LENGTH if path in outline.links else 0)
        found.append(_shares(lengths))
    return found


def _shares(counts: Mapping[_Key, int]) -> dict[_Key, float]:
    """Each count's share of the whole, by square roots, so that a long list does not drown the rest of its page."""
    roots = {key: math.sqrt(count) for key, count in counts.items()}
    total = math.fsum(roots.values())
    return {key: root / total for key, root in roots.items()}


def _spectrum(tags: Sequence[str]) -> dict[tuple[str, int], float]:
    """How often each tag comes back after each distance."""
    last: dict[str, int] = {}
    counts: Counter[tuple[str, int]] = Counter()
    for position, tag in enumerate(tags):
        counts[tag, min(position - last.get(tag, position), _LONGEST_PERIOD)] += 1
        last[tag] = position
    return _shares(counts)


def _url_pattern(url: str) -> frozenset[object]:
    parts = urlsplit(url)
    *folders, name = re.sub(r"\d+", "0", parts.path).split("/")
    folders = folders[-2:]
    form = re.sub(r"[^.]*[^\W\d][^.]*", "a", name, count=1)
    keys = frozenset(key for key, _ in parse_qsl(parts.query, keep_blank_values=True))
    return frozenset([(parts.netloc, parts.path.count("/")), tuple(folders), form, (name if keys else "", keys)])


def _dice(first: frozenset[object], second: frozenset[object]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _shared(first: Mapping[_Key, float], second: Mapping[_Key, float]) -> float:
    return math.fsum(min(first[key], second[key]) for key in first.keys() & second.keys())
