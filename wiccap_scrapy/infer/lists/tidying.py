"""Prepares records for the Aligner, and its grammar for the Wrapper, so that a value that is shown as one stays one."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from turbohtml import Element

from wiccap_scrapy.analysis.labels import column_header
from wiccap_scrapy.infer.aligner import Aligner
from wiccap_scrapy.infer.boxes import INLINE, TEXT, TEXT_SHAPE, Box, group
from wiccap_scrapy.infer.grammar import Block, Field, Instance, Part, Repeat, leaves
from wiccap_scrapy.infer.lists.layout import descendants
from wiccap_scrapy.infer.lists.prices import PRICE
from wiccap_scrapy.page.labels import COLONS

_DATE = re.compile(r"\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|[AP]M\b)")
_DAY = re.compile(rf"{_DATE.pattern}\w*\.? \d")
_QUANTITY = re.compile(r"\W{0,3}\d\S*( \S+){0,2}")
_TIME_OF_DAY = re.compile(r"(?i)(\d\d?(:\d\d)? ?([ap]\.?m\.?)|\d\d?:\d\d)( ?(-|–|to) ?[\d:]+ ?([ap]\.?m\.?)?)?")
_PLACE_CLASS = re.compile(r"(?i)(\b|_)(venue|location|address)(\s|$)")
_POSTAL = re.compile(r"\d{5} [A-ZÄÖÜ][a-zäöü]")
_SEPARATORS = frozenset(",;|·•")
_NEARLY_ALL = 0.9
_SENTENCE = 60  # Characters.
_MOSTLY = 0.6
_ENOUGH_RECORDS = 5  # Fewer may share a value by chance.


def join_texts(record: Sequence[Box]) -> None:
    """Makes one text of those that only comments divide, as React writes them, and of a heading's plain parts."""
    for box in descendants(record):
        if box.tag == TEXT or box.size < 2:
            continue
        if _is_plain_title(box):
            box.children = [_one_text(box.children)]
        else:
            runs = [list(run) for _, run in groupby(box.children, lambda child: _is_words(child) or child)]
            box.children = [_one_text(run) if len(run) > 1 else run[0] for run in runs]


def drop_separators(record: Sequence[Box]) -> None:
    """Removes the elements that only divide other elements, which would pass for a list and hide what they divide."""
    for box in descendants(record):
        if box.size > 1 and not any(child.tag == TEXT and child.text.strip() for child in box.children):
            box.children = [child for child in box.children if not _is_separator(child)] or box.children


def mark_facts(record: Sequence[Box]) -> None:
    """Marks the texts that are data even if all records share them."""
    for box in descendants(record):
        if box.size == 1 and isinstance(box.node, Element) and is_fact(box.node, box.first_text.text):
            box.first_text.is_data = True


def is_fact(element: Element, text: str) -> bool:
    """Whether an element's whole text is a time of day, a place, a linked heading or a cell under a header."""
    if _TIME_OF_DAY.fullmatch(text) or _PLACE_CLASS.search(element.attr("class") or ""):
        return not text.endswith(COLONS) and not _PLACE_CLASS.fullmatch(text)
    if element.closest("a") or element.select_one("a, button"):
        return element.closest("h2, h3, h4") is not None
    return element.tag == "td" and bool(re.search(r"\w", text)) and column_header(element) is not None


def _is_separator(box: Box) -> bool:
    is_lone_text = box.tag in INLINE - {"a"} and len(box.children) == 1 and box.children[0].tag == TEXT
    return is_lone_text and box.children[0].text in _SEPARATORS


def _is_words(box: Box) -> bool:
    """Whether a box is a text, or the dash of a range."""
    return box.tag == TEXT or (box.tag in INLINE - {"a"} and box.size == 1 and box.first_text.text in "-–")


def _one_text(boxes: list[Box]) -> Box:
    joined = group(TEXT, boxes)
    joined.shape = TEXT_SHAPE
    return joined


def _is_plain_title(box: Box) -> bool:
    is_title = box.element is not None and box.element.closest("h2, h3, h4, h5") is not None
    return is_title and all(
        each.tag in (TEXT, "br") or (each.tag in INLINE - {"a"} and not each.has_class)
        for each in descendants(box.children)
    )


def template_texts(records: Sequence[Instance]) -> frozenset[str]:
    """Returns the texts that nearly all records have, which may be labels."""
    counts = Counter(text for _, boxes in records for text in {chunk.text for box in boxes for chunk in box.texts})
    needed = max(_NEARLY_ALL * len(records), _ENOUGH_RECORDS)
    return frozenset(text for text, count in counts.items() if count >= needed)


def join_prose(parts: Sequence[Part], aligner: Aligner) -> None:
    """Makes one field of each block of running text that the Aligner has cut up at its links and paragraphs."""
    for part in parts:
        if isinstance(part, Block) and part.tag not in (None, "a") and _is_cut_up_prose(part):
            part.content = [aligner.as_one_field(part.instances, part.labels)]
        elif isinstance(part, Block | Repeat):
            join_prose(part.content, aligner)


def _is_cut_up_prose(block: Block) -> bool:
    """Whether a block is mostly sentences, in several pieces, with no short field that nearly all instances have."""
    pieces = [part for part in leaves(block.content) if isinstance(part, Field | Repeat)]
    texts = [part for part in pieces if isinstance(part, Field) and not part.attribute]
    if len(texts) < 2 and not any(isinstance(part, Repeat) for part in pieces):
        return False
    usual = [part for part in pieces if isinstance(part, Field) and len(part.members) >= _MOSTLY * len(block.instances)]
    if (len(usual) > 1 and not _holds_only_paragraphs(block)) or any(
        field.attribute or _is_terse(field) for field in usual
    ):
        return False
    return not _has_heading(block) and share_in_sentences(block.instances) > _MOSTLY


def _holds_only_paragraphs(block: Block) -> bool:
    return all(box.signature == ("p",) for _, boxes in block.instances for box in boxes)


def _has_heading(block: Block) -> bool:
    return any(box.tag in ("h2", "h3") for _, boxes in block.instances for box in descendants(boxes))


def _is_terse(field: Field) -> bool:
    return 2 * sum(len(member.value) < _SENTENCE for member in field.members) > len(field.members)


def share_in_sentences(instances: Sequence[Instance]) -> float:
    """Returns the share of their text that is in long stretches."""
    lengths = [len(chunk.text) for _, boxes in instances for box in boxes for chunk in box.texts]
    return sum(length for length in lengths if length >= _SENTENCE) / max(sum(lengths), 1)


def drop_rash_splits(parts: Sequence[Part]) -> None:
    """Leaves a text whole unless cutting it only takes off a label or a unit, or parts every sample alike."""
    for part in leaves(parts):
        if isinstance(part, Repeat):
            drop_rash_splits(part.content)
        elif isinstance(part, Field) and part.split and not _is_plain_split(part):
            part.split = None


def _is_plain_split(field: Field) -> bool:
    assert field.split is not None
    values = [member.value for member in field.members]
    fixed = [piece for piece in field.split.pieces if piece]
    words = [piece for piece in fixed if re.search(r"\w", piece) and not piece.endswith(COLONS)]
    matches = [re.match(field.split.regex(), value) for value in values]
    if field.split.fields > 1:
        if not all(matches) or fixed == [","] or any(map(_DATE.search, words)) or all(map(_DAY.search, values)):
            return False
        # Words that part other words are more often a habit of the writer than the template's.
        return not words or _has_quantity(matches)
    is_number = all(match and re.fullmatch(r"\W?[\d.,]+\w?\W?", match[1]) for match in matches)
    return (is_number or not words) and not _is_more_than_a_unit(values, words)


def _has_quantity(matches: Sequence[re.Match[str] | None]) -> bool:
    return any(all(match and _QUANTITY.fullmatch(match[at]) for match in matches) for at in (1, 2))


def _is_more_than_a_unit(values: Sequence[str], words: Sequence[str]) -> bool:
    """Whether the words beside a number belong to it, as in a price, an address or `Room 12, City Hall`."""
    if any(PRICE.fullmatch(value) or _POSTAL.match(value) for value in values):
        return True
    return any(re.search(r"(^|\w), \w", piece) for piece in words)
