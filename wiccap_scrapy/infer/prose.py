"""Keeps running text in one piece, whatever inline markup it has."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from wiccap_scrapy.infer.boxes import EMPHASIS, TEXT, Box, group
from wiccap_scrapy.infer.grammar import Instance
from wiccap_scrapy.page.text import BLOCKS

_INLINE = EMPHASIS | {"a", "span", "font", "abbr", "cite", "small", "q", "tt"}
_PROSE_BLOCKS = frozenset({"p", "br", "ul", "ol", "blockquote", "pre", "h2", "h3", "h4", TEXT}) | _INLINE
_WORDS = re.compile(r"\w+\W+\w")


def join_phrases(instances: Sequence[Instance]) -> list[Instance]:
    loose = _loose_kinds(instances)
    if not loose:
        return list(instances)
    joined = []
    for owner, boxes in instances:
        merged: list[Box] = []
        for is_phrase, run in groupby(boxes, lambda box: box.tag == TEXT or (box.kind in loose and _is_markup(box))):
            members = list(run)
            if is_phrase and any(box.tag != TEXT for box in members):
                merged.append(group(TEXT, members))
                merged[-1].shape = frozenset([TEXT])
            else:
                merged += members
        joined.append(Instance(owner, merged))
    return joined


def is_free_text(instances: Sequence[Instance], recurring: frozenset[str]) -> bool:
    """Paragraphs or lines that somebody wrote, rather than parts that a template laid out."""
    if len(instances) < 2 or not all(box.tag in _PROSE_BLOCKS for _, boxes in instances for box in boxes):
        return False
    outlines = Counter(tuple(box.kind for box in boxes if box.size) for _, boxes in instances)
    usual, count = outlines.most_common(1)[0]
    is_many_lines = len(usual) > 6 and set(usual) == {(TEXT,)}
    if (count > 0.6 * len(instances) and not is_many_lines) or max(map(len, outlines)) < 3:
        return False
    boxes = [box for _, each in instances for box in each]
    if any(len(box.kind) > 1 and box.tag != "a" for box in boxes) and len({box.kind for box in boxes if box.size}) < 3:
        return False
    texts = [chunk.text for box in boxes for chunk in box.texts]
    linked = sum(("a",) in box.shape or box.tag == "a" for box in boxes)
    is_plain = all(box.tag in (TEXT, "br") or not box.size for box in boxes)
    is_wordy = sum(map(len, texts)) > (12 if is_plain else 45) * len(texts)
    is_labelled = sum(text in recurring and text.endswith(":") for text in texts) > 0.1 * len(texts)
    return is_wordy and not is_labelled and linked <= 0.12 * sum(bool(box.size) for box in boxes)


def _is_markup(box: Box) -> bool:
    is_label = box.size and box.texts[-1].text.endswith(":")
    return (
        box.tag in _INLINE
        and not is_label
        and all(kid.tag == TEXT or (kid.tag != "a" and len(kid.kids) < 2 and kid.tag in _INLINE) for kid in box.kids)
    )


def _lines(instances: Sequence[Instance]) -> Iterator[list[Box]]:
    for _, boxes in instances:
        yield from (list(line) for is_break, line in groupby(boxes, lambda box: box.tag in BLOCKS) if not is_break)


def _loose_kinds(instances: Sequence[Instance]) -> set[tuple[str, ...]]:
    """Inline tags that turn up at no fixed place among the words."""
    patterns: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    gaps: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for line in _lines(instances):
        if len(line) < 2 or not any(box.tag == TEXT and re.search(r"\w", box.text) for box in line):
            continue
        for kind in {box.kind for box in line if _is_markup(box)}:
            marks = ("x" if box.kind == kind and _is_markup(box) else "t" if box.tag == TEXT else "" for box in line)
            patterns[kind][re.sub("t+", "t", "".join(marks))] += 1
            gaps[kind] += (box.text for box in line if box.tag == TEXT)
    loose = set()
    for kind, seen in patterns.items():
        own_words = {text for text in gaps[kind] if _WORDS.search(text)}
        is_varied = len(own_words) > (0.3 if kind[0] in EMPHASIS else 0.45) * len(gaps[kind])
        is_irregular = seen.most_common(1)[0][1] < 0.75 * seen.total()
        is_mid_sentence = all("txt" in pattern for pattern in seen) and len(own_words) == len(gaps[kind])
        if is_varied and (is_irregular or (is_mid_sentence and seen.total() < len(instances))):
            loose.add(kind)
    return loose
