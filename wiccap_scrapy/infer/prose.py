"""Keeps running text in one piece, whatever inline markup it has."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from wiccap_scrapy.analysis.signatures import Signature
from wiccap_scrapy.infer.boxes import EMPHASIS, INLINE, TEXT, TEXT_SHAPE, Box, group
from wiccap_scrapy.infer.grammar import Instance
from wiccap_scrapy.page.labels import COLONS
from wiccap_scrapy.page.text import BLOCKS

_PROSE_BLOCKS = frozenset({"p", "br", "ul", "ol", "blockquote", "pre", "h2", "h3", "h4", TEXT}) | INLINE
_WORDS = re.compile(r"\w+\W+\w")


def join_phrases(instances: Sequence[Instance]) -> list[Instance]:
    """The instances with one text box for each run of words and of the inline markup that is loose among them."""
    loose = {signature for signature, uses in _inline_uses(instances).items() if uses.is_loose(len(instances))}
    joined = []
    for owner, boxes in instances:
        merged: list[Box] = []
        for is_phrase, run in groupby(
            boxes, lambda box: box.tag == TEXT or (box.signature in loose and _is_markup(box))
        ):
            members = list(run)
            if is_phrase and any(box.tag != TEXT for box in members):
                merged.append(group(TEXT, members))
                merged[-1].shape = TEXT_SHAPE
            else:
                merged += members
        joined.append(Instance(owner, merged))
    return joined


def is_free_text(instances: Sequence[Instance], recurring: frozenset[str]) -> bool:
    """Whether these are paragraphs or lines that somebody wrote, rather than parts that a template laid out."""
    boxes = [box for instance in instances for box in instance.boxes]
    if len(instances) < 2 or any(box.tag not in _PROSE_BLOCKS for box in boxes) or _is_laid_out(instances, boxes):
        return False
    texts = [chunk.text for box in boxes for chunk in box.texts]
    with_text = [box for box in boxes if box.size]
    mean_length = sum(map(len, texts)) / len(texts)
    labels = sum(text in recurring and text.endswith(COLONS) for text in texts)
    links = sum(("a",) in box.shape or box.tag == "a" for box in boxes)
    is_wordy = mean_length > (12 if all(box.tag == TEXT for box in with_text) else 45)
    return is_wordy and labels <= 0.1 * len(texts) and links <= 0.12 * len(with_text)


def _is_laid_out(instances: Sequence[Instance], boxes: list[Box]) -> bool:
    """Whether the instances are short, mostly have one outline, or are made of few parts with classes."""
    outlines = Counter(tuple(box.signature for box in instance.boxes if box.size) for instance in instances)
    usual, count = outlines.most_common(1)[0]
    is_many_lines = len(usual) > 6 and set(usual) == {(TEXT,)}
    if (count > 0.6 * len(instances) and not is_many_lines) or max(map(len, outlines)) < 3:
        return True
    return any(box.has_class and box.tag != "a" for box in boxes) and len(set().union(*outlines)) < 3


def _is_markup(box: Box) -> bool:
    """Whether a box is a few words in an inline tag, and not a label."""
    is_label = box.size and box.texts[-1].text.endswith(COLONS)
    return (
        box.tag in INLINE
        and not is_label
        and all(
            child.tag == TEXT or (child.tag != "a" and len(child.children) < 2 and child.tag in INLINE)
            for child in box.children
        )
    )


@dataclass
class _InlineUses:
    """How inline markup of one signature stands in the lines that have it."""

    tag: str
    patterns: Counter[str] = field(default_factory=Counter)  # Such as "txt", with x for it and t for text.
    texts: list[str] = field(default_factory=list)  # Those beside it.

    def is_loose(self, instances: int) -> bool:
        """Whether it turns up at no fixed place among the words."""
        phrases = len({text for text in self.texts if _WORDS.search(text)})
        is_varied = phrases > (0.3 if self.tag in EMPHASIS else 0.45) * len(self.texts)
        is_irregular = max(self.patterns.values()) < 0.75 * self.patterns.total()
        is_mid_sentence = all("txt" in pattern for pattern in self.patterns) and phrases == len(self.texts)
        return is_varied and (is_irregular or (is_mid_sentence and self.patterns.total() < instances))


def _inline_uses(instances: Sequence[Instance]) -> dict[Signature, _InlineUses]:
    uses: dict[Signature, _InlineUses] = {}
    lines = (list(line) for _, boxes in instances for _, line in groupby(boxes, lambda box: box.tag in BLOCKS))
    for line in lines:
        texts = [box.text for box in line if box.tag == TEXT]
        if not re.search(r"\w", "".join(texts)):
            continue
        marks = [box.signature for box in line if box.tag == TEXT or _is_markup(box)]
        for signature in set(marks) - {(TEXT,)}:
            letters = {signature: "x", (TEXT,): "t"}
            own = uses.setdefault(signature, _InlineUses(signature[0]))
            own.patterns[re.sub("t+", "t", "".join(letters.get(mark, "") for mark in marks))] += 1
            own.texts += texts
    return uses
