"""The parts of a comment, review or answer: its title, author, date, rating and text."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from turbohtml import Element, Text

from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.discover.selecting import closest_selector
from wiccap_scrapy.page.looks import UNSHOWN, own_look
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import ByPath, ByRegex, Node

_AUTHOR = (
    "[rel~=author], [itemprop=author], .fn, cite, [class*=author i], [class*=username i], [class*=reviewer i], .user"
)
_DATE = "time, [datetime], [itemprop^=date], [class*=date i]"
_TEXT = "[itemprop=reviewBody], [itemprop=text]"
_RATING = "[itemprop=ratingValue], [class*=rating i], [class*=stars i]"
_SCORE = r"(?i)\b(one|two|three|four|five|\d(?:\.\d)?)\b"
DAY = (
    r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}|\d\d?\.? [^\W\d]{3,}\.? \d{4}|[^\W\d]{3,}\.? \d\d?, \d{4}"
    r"|\d+ [a-z]+ ago"
)
_BY = re.compile(r"\b(by|von|par|por)\s*$", re.IGNORECASE)
SENTENCE = 60  # Characters.
_LONGEST_NAME = 60
_NAME_TAGS = "a, b, strong, span, div, h3, h4, h5"


def remark_items(records: Sequence[TextIndex]) -> Iterator[Node]:
    finders: dict[str, Callable[[Element], Element | None]] = {
        "title": _title,
        "author": author_in,
        "date": date_in,
        "rating": rating_in,
        "text": text_in,
    }
    for name, finder in finders.items():
        found = {index: [each] for index in records if isinstance(index.root, Element) and (each := finder(index.root))}
        if 2 * len(found) > len(records):
            path = ByPath(css=closest_selector(found, first_only=True).css)
            yield Node("Item", name, _steps(name, path, next(iter(found.values()))[0]))


def _steps(name: str, path: ByPath, example: Element) -> tuple[ByPath | ByRegex, ...]:
    if name == "rating":
        return replace(path, attr=_score_attribute(example)), ByRegex(_SCORE)
    if name != "date":
        return (path,)
    if example.attr("datetime"):
        return (replace(path, attr="datetime"),)
    return (path,) if example.matches(_DATE) else (path, ByRegex(DAY))


def _title(remark: Element) -> Element | None:
    heading, author = remark.select_one("h2, h3, h4, h5"), author_in(remark)
    return None if heading is None or (author and heading in (author, *author.ancestors)) else heading


def author_in(remark: Element) -> Element | None:
    named = [each for each in remark.select(_AUTHOR) if 0 < len(text_of(each.children)) < _LONGEST_NAME]
    if named:
        return [each for each in named if named[0] in (each, *each.ancestors)][-1]
    after_by = (each for each in remark.select("a, b, strong, span") if isinstance(each.previous_sibling, Text))
    if signed := next((e for e in after_by if e.previous_sibling and _BY.search(e.previous_sibling.text)), None):
        return signed
    if (date := date_in(remark)) is None or remark.select_one(_RATING):
        return None
    # With no names to go by, it is the first short text apart from the date.
    short = (each for each in remark.select(_NAME_TAGS) if 0 < len(own_text(each)) < _LONGEST_NAME)
    return next((each for each in short if date not in (each, *each.ancestors)), None)


def date_in(remark: Element) -> Element | None:
    if marked := remark.select_one("[datetime]") or remark.select_one(_DATE):
        return marked
    lines = (each for each in remark.select("*") if len(text_of(each.children)) < 2 * SENTENCE)
    return next((each for each in lines if re.search(DAY, own_text(each))), None)


def rating_in(remark: Element) -> Element | None:
    scored = (each for each in remark.select(_RATING) if _score_attribute(each) or not each.select_one("*"))
    return next((each for each in scored if _score_attribute(each) or re.search(_SCORE, each.text)), None)


def _score_attribute(rating: Element) -> str | None:
    names = ("content", "data-rating", "aria-label", "title", "class")
    shown = {name: re.sub(r"(?<!star)(?<!stars)(?<!rating)-\d", "", rating.attr(name) or "") for name in names}
    return next((name for name in names if re.search(_SCORE, shown[name])), None)


def text_in(remark: Element) -> Element | None:
    """Return the block with the remark's own words: its paragraphs' wrapper, a lone paragraph, or the longest text."""
    if declared := remark.select_one(_TEXT):
        return declared
    meta = {each for each in (author_in(remark), date_in(remark)) if each}
    beside = meta.union(*(each.ancestors for each in meta))
    blocks = [each for each in remark.select("p, div, span, blockquote") if each not in beside and _is_written(each)]
    paragraph = next((each for each in blocks if each.tag == "p"), None)
    if paragraph is None:
        return max(blocks, key=lambda each: len(own_text(each)), default=None)
    holder = paragraph.parent
    return holder if isinstance(holder, Element) and holder not in beside and holder != remark else paragraph


def _is_written(element: Element) -> bool:
    is_shown = not own_look(element) & UNSHOWN and not element.closest("form, header, footer, button, a")
    return is_shown and bool(element.text.strip() if element.tag == "p" else own_text(element))


def own_text(element: Element) -> str:
    return " ".join(node.data.strip() for node in element.children if isinstance(node, Text)).strip()
