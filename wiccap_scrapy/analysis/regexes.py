"""Regular expressions that cut a value out of a longer text."""

import re
from collections.abc import Iterator

from wiccap_scrapy.page.labels import COLONS
from wiccap_scrapy.rule.writer import NOT_IN_XML

_TOKEN = re.compile(r"\d+|[^\W\d]+|\s+|.", re.DOTALL)
_NUMBER = r"\d+(?:[.,]\d+)*"
_SPACED_NUMBER = r"\d+(?:[.,]\d+|\s\d{3}\b)*"  # Where the currency follows, thousands are often parted by a space.


class _Cost:
    """What each part of an expression adds, on the scale of `Selector.cost`."""

    OWN_FORM = -0.1
    OWN_FORM_ALONE = 0.7
    ANCHOR = 0.25
    WORD = 0.3
    TOKEN = -0.02
    LAST_OF_MANY = 0.3
    GUESSED_EDGE = 1.2


def literal(text: str) -> str:
    """Return an expression for a text, with any number in place of its own, since those are data too."""
    tokens = _TOKEN.findall(text)
    escaped = "".join(r"\d+" if each.isdigit() else re.sub(r"([][(){}.*+?^$|\\])", r"\\\1", each) for each in tokens)
    return NOT_IN_XML.sub(lambda match: rf"\u{ord(match[0]):04x}", escaped)


def regexes_for(text: str, value: str, start: int | None = None) -> Iterator[tuple[str, float]]:
    """Yield expressions that may give `value` from `text`, each with its cost. With `start`, they find it there."""
    if start is None:
        whole_word = re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text)
        yield from _regexes_at(text, value, whole_word.start() if whole_word else text.find(value))
        return
    for expression, cost in _regexes_at(text, value, start):
        if (match := re.search(expression, text)) and match.start(match.lastindex or 0) == start:
            yield expression, cost


def _regexes_at(text: str, value: str, start: int) -> Iterator[tuple[str, float]]:
    if start < 0:
        return
    before, after = text[:start], text[start + len(value) :]
    lefts, rights = _anchors(before, at_end=True), _anchors(after, at_end=False)
    shape = _own_pattern(value)
    for left, left_cost in lefts:
        for right, right_cost in rights:
            yield f"{left}(.+)" if right == "$" else f"{left}(.+?){right}", left_cost + right_cost
            if left != "^" and before and not left[:-1].strip("\\ ").isalnum() and right == "$":
                yield f".*{left}(.+)", left_cost + _Cost.LAST_OF_MANY
        if shape:
            yield f"{left}({shape})", left_cost + _Cost.OWN_FORM
    if shape:
        yield from ((f"({shape}){right}", cost) for right, cost in rights)
        yield shape, _Cost.OWN_FORM_ALONE
    yield from _after_separators(before, rights)
    if " " not in value:
        yield from ((rf"{left}(\S+)", cost + _Cost.GUESSED_EDGE) for left, cost in lefts)
        yield from ((rf"(\S+){right}", cost + _Cost.GUESSED_EDGE) for right, cost in rights)


def splitting_regexes(text: str, value: str) -> Iterator[str]:
    """Yield expressions that part a text such as "red, green, blue" into values, of which `value` is one."""
    for separator in ",;|/·•":
        if separator in text and value in map(str.strip, text.split(separator)):
            yield rf"[^{separator}\s](?:[^{separator}]*[^{separator}\s])?"


def _after_separators(before: str, rights: list[tuple[str, float]]) -> Iterator[tuple[str, float]]:
    """Yield expressions that count separators, as for the third part of "a | b | c"."""
    separator = before.rstrip()[-1:]
    if separator and not separator.isalnum() and 1 < (count := before.count(separator)) < 9:
        inside = f"[^{re.escape(separator)}]"
        skipped = f"^(?:{inside}*{literal(separator)}){{{count}}} ?"
        yield f"{skipped}({inside}+)", _Cost.GUESSED_EDGE
        yield from ((f"{skipped}({inside}+?){right}", _Cost.GUESSED_EDGE + cost) for right, cost in rights)


def _anchors(side: str, at_end: bool) -> list[tuple[str, float]]:
    if not side:
        return [("^" if at_end else "$", 0)]
    tokens = _TOKEN.findall(side[-60:] if at_end else side[:60])
    anchors = []
    for count in range(1, min(len(tokens), 6) + 1):
        piece = "".join(tokens[-count:] if at_end else tokens[:count])
        outermost = piece[0] if at_end else piece[-1]
        words = len(re.findall(r"[^\W\d]+", piece))
        if not piece.strip() or words > 2 or (outermost == " " and words):
            continue
        if at_end and piece.rstrip().endswith(COLONS):
            anchors.append((literal(piece), 0 if words else _Cost.ANCHOR))
        else:
            anchors.append((literal(piece), _Cost.ANCHOR + _Cost.WORD * words + _Cost.TOKEN * count))
    return anchors


def _own_pattern(value: str) -> str | None:
    """Return an expression for a value whose own form tells where it starts and ends."""
    if re.fullmatch(r"\d+", value):
        return _NUMBER
    if number := re.fullmatch(r"([^\w\s]{0,2} ?)\d[\d.,]*(?<=\d)(%?)", value):
        return f"{literal(number[1])}{_NUMBER}{number[2]}"
    if amount := re.fullmatch(r"\d[\d.,\s]*(?<=\d)(\s?[^\d\s.,]{1,3})", value):
        return _SPACED_NUMBER + literal(amount[1])
    tokens = _TOKEN.findall(value)
    if len(tokens) <= 12 and any(token.isdigit() for token in tokens):
        return "".join(r"[^\W\d]+" if token.isalpha() else literal(token) for token in tokens)
    return None
