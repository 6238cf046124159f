"""Tells several values of one field, such as tags, from neighbouring fields that are built alike."""

import re
from collections.abc import Sequence

from turbohtml import Element

from wiccap_scrapy.analysis.counterparts import Entry
from wiccap_scrapy.analysis.shapes import rough_shape
from wiccap_scrapy.analysis.signatures import exact_signature, overlap
from wiccap_scrapy.page.labels import split_at_colon
from wiccap_scrapy.page.text import BLOCKS, collapse

_SEPARATOR = re.compile(r"\W*(and|or)?\W*")
_ENOUGH = 4  # Records. In fewer, the number of values may be the same by chance.
_SENTENCE = 8  # Words. A text of this length is prose, however it ends.
_SHADES = 0.5  # The share of their classes that tags of several colours have in common.


def series_of(entry: Entry, element: Element, others: Sequence[Entry]) -> list[list[Element]]:
    """Return the values in this Record and then in each other one, if the element is one of a series."""
    if element.tag in ("td", "th") or not isinstance(parent := element.parent, Element) or element not in entry.routes:
        return []
    boxes = [parent, *(_same_box(entry, parent, other) for other in others)]
    for are_kin in (_are_twins, _are_shades):
        runs = [
            [each for each in box.select(":scope > *") if are_kin(each, element)] if isinstance(box, Element) else []
            for box in boxes
        ]
        if _are_series([run for run in runs if run], element, is_plain=are_kin is _are_twins):
            return runs
    return []


def _same_box(entry: Entry, box: Element, other: Entry) -> Element | None:
    """Return the other Record's element at this one's route, or else its only one with the same classes.

    A page's outer elements often have classes of its own, such as `postid-12`, which change every route.
    """
    if (route := entry.routes.get(box)) is None:
        return other.index.root if isinstance(other.index.root, Element) else None
    if route in other.at:
        return other.at[route][0]
    kind = exact_signature(box)
    alike = [each for each in other.routes if each.tag == box.tag and exact_signature(each) == kind] if kind[1:] else []
    return alike[0] if len(alike) == 1 else None


def is_paragraph(element: Element) -> bool:
    """Tell whether the element is a paragraph of prose, rather than a field that is marked up as one."""
    text = collapse(element.text)
    is_sentence = len(text.split()) >= _SENTENCE or bool(re.search(r" .*[.!?]$|。$", text))
    return element.tag == "p" and is_sentence and not split_at_colon(text)


def _are_twins(one: Element, other: Element) -> bool:
    return exact_signature(one) == exact_signature(other)


def _are_shades(one: Element, other: Element) -> bool:
    classes = [set(exact_signature(each)[1:]) for each in (one, other)]
    return one.tag == other.tag and one.tag not in BLOCKS and overlap(*classes) >= _SHADES


def _are_series(runs: Sequence[Sequence[Element]], element: Element, is_plain: bool) -> bool:
    several = [run for run in runs if len(run) > 1]
    counts = set(map(len, runs))
    if len(counts) > 1 and all(is_paragraph(each) for run in runs for each in run[:2]):
        return True
    if not several or 2 * sum(map(_is_joined, several)) <= len(several):
        return False
    # Fields keep their order, so a year is always followed by a length.
    if 2 * sum(rough_shape(collapse(run[0].text)) != rough_shape(collapse(run[1].text)) for run in several) > len(
        several
    ):
        return False
    if not is_plain:
        return len(counts) > 2
    if element.tag == "li":
        return True
    if len(exact_signature(element)) < 2:
        return len(counts) > 2 or (element.tag == "a" and len(counts) > 1)
    return element.tag == "a" or len(counts) > 1 or len(runs) < _ENOUGH


def _is_joined(run: Sequence[Element]) -> bool:
    """Tell whether nothing but separators stands between the elements, and none has a label."""
    nodes = list(run[0].parent.children) if run[0].parent else []
    between = [node for node in nodes[nodes.index(run[0]) : nodes.index(run[-1])] if node not in run]
    is_joined = all(_SEPARATOR.fullmatch(collapse(node.text)) for node in between)
    return is_joined and not any(split_at_colon(node.text) for node in (*run, *between))
