"""Finds the title of each record, by the cues that agree on it: its markup, its link's address and its picture."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.selectors import hook_of
from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.infer.boxes import EMPHASIS, TEXT, Box
from wiccap_scrapy.infer.grammar import Instance
from wiccap_scrapy.infer.lists.candidates import links_in
from wiccap_scrapy.infer.lists.layout import descendants
from wiccap_scrapy.infer.lists.prices import PRICE
from wiccap_scrapy.page.looks import UNSHOWN, own_look

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_TITLE_WORDS = frozenset({"title", "name", "headline", "titel", "titre"})
_MOST_WORDS_AGREE = 0.6
_ENOUGH_CUES = 1.5  # On average, for a text that is no heading.
_LONGEST = 200  # Characters.


class _Option(NamedTuple):
    element: Element
    text: str
    cues: frozenset[str]

    @property
    def place(self) -> object:
        parent = self.element.parent
        return signature(self.element), signature(parent) if isinstance(parent, Element) else None


def titles_of(records: Sequence[Instance]) -> dict[int, Element]:
    """Returns the element of each record's title. Texts at one place in their records are judged together."""
    options = {owner: list(_options(boxes)) for owner, boxes in records}
    places: dict[object, list[_Option]] = defaultdict(list)
    for option in (option for each in options.values() for option in each):
        places[option.place].append(option)
    cues = {place: sum(len(option.cues) for option in each) / len(each) for place, each in places.items()}
    # A text that repeats is a brand or a button, and a place that few records have may owe its cues to chance.
    worth = {
        place: cues[place] * len({option.text for option in each}) / (max(len(each), len(records) / 2) + 1)
        for place, each in places.items()
    }
    titles = {}
    for owner, each in options.items():
        likely = [option for option in each if "heading" in option.cues or cues[option.place] >= _ENOUGH_CUES]
        if likely:
            titles[owner] = max(likely, key=lambda option: worth[option.place] / _copies(option, each)).element
    return titles


def _copies(option: _Option, options: Sequence[_Option]) -> int:
    """Returns how many texts the record has at this place. Several are the entries of a list within it."""
    return len({other.text for other in options if other.place == option.place})


def _options(boxes: Sequence[Box]) -> Iterator[_Option]:
    """Yields the headings and the plain texts of a record, each with its cues."""
    images = [box.node for box in descendants(boxes) if box.tag == "img" and isinstance(box.node, Element)]
    echoes = {
        "address": [_words(unquote(address)) for address in set(links_in(boxes))],
        "picture": [_words(image.attr("alt") or "") for image in images[:3]],
    }
    pictured = {link.attr("href") for image in images if (link := image.closest("a"))}
    for text, holders in _held_texts(boxes):
        words = _words(text)
        cues = {name for name, each in echoes.items() if _is_echoed(words, each)}
        cues.update(_markup_cues(holders, pictured))
        heading = next((each for each in holders if each.tag in _HEADINGS), None)
        if heading or not any(own_look(each) & UNSHOWN for each in holders):
            yield _Option(heading or holders[-1], text, frozenset(cues))


def _held_texts(boxes: Sequence[Box]) -> list[tuple[str, list[Element]]]:
    """Returns each heading or plain text with the elements that hold it and nothing else, the outermost first."""
    by_extent: dict[tuple[int, int], list[Element]] = defaultdict(list)
    texts = {}
    for box in descendants(boxes):
        if isinstance(box.node, Element) and box.size and (box.tag in _HEADINGS or _is_plain(box)):
            by_extent[box.start, box.end].append(box.node)
            texts[box.start, box.end] = " ".join(chunk.text for chunk in box.texts)
    return [(texts[extent], holders) for extent, holders in by_extent.items() if _may_be_title(texts[extent])]


def _may_be_title(text: str) -> bool:
    return len(text) <= _LONGEST and bool(_words(text)) and not PRICE.fullmatch(text)


def _is_plain(box: Box) -> bool:
    return box.size == 1 or all(child.tag == TEXT or child.tag in EMPHASIS for child in box.children)


def _markup_cues(holders: Sequence[Element], pictured: set[str | None]) -> Iterator[str]:
    """Yields the cues in the elements that hold a text and nothing else, the outermost first."""
    if any(each.tag in _HEADINGS for each in holders):
        yield "heading"
    if link := holders[-1].closest("a") or holders[-1].select_one("a"):
        yield "link"
        if link in holders and link.attr("href") in pictured:
            yield "link of the picture"
    names = (f"{each.attr('class') or ''} {hook_of(each) or ''} {each.attr('itemprop') or ''}" for each in holders)
    if any(_TITLE_WORDS.intersection(words_in(name)) for name in names):
        yield "name"


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]*[^\W\d_][^\W_]+", text.casefold()))


def _is_echoed(words: set[str], echoes: Sequence[set[str]]) -> bool:
    return any(len(words & echo) >= max(2, _MOST_WORDS_AGREE * len(words)) for echo in echoes)
