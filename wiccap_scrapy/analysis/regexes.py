"""Regular expressions that cut a value out of a longer text."""

import re
from collections.abc import Iterator

from wiccap_scrapy.page.labels import COLONS

_TOKEN = re.compile(r"\d+|[^\W\d]+|\s+|.", re.DOTALL)


def literal(text: str) -> str:
    """Return an expression for a text, with any number in place of its own, since those are data too."""
    return "".join(
        r"\d+" if token.isdigit() else re.sub(r"([][(){}.*+?^$|\\])", r"\\\1", token) for token in _TOKEN.findall(text)
    )


def regexes_for(text: str, value: str) -> Iterator[tuple[str, float]]:
    """Yield expressions that may give `value` from `text`, each with its cost."""
    whole_word = re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text)
    start = whole_word.start() if whole_word else text.find(value)
    if start < 0:
        return
    before, after = text[:start], text[start + len(value) :]
    lefts, rights = _anchors(before, at_end=True), _anchors(after, at_end=False)
    shape = _own_pattern(value)
    for left, left_cost in lefts:
        for right, right_cost in rights:
            yield f"{left}(.+)" if right == "$" else f"{left}(.+?){right}", left_cost + right_cost
            if left != "^" and before and not left[:-1].strip("\\ ").isalnum() and right == "$":
                yield f".*{left}(.+)", left_cost + 0.3
        if shape:
            yield f"{left}({shape})", left_cost - 0.1
    if shape:
        yield from ((f"({shape}){right}", cost) for right, cost in rights)
        yield shape, 0.7
    yield from _after_separators(before, rights)
    if " " not in value:
        yield from ((rf"{left}(\S+)", cost + 1.2) for left, cost in lefts)
        yield from ((rf"(\S+){right}", cost + 1.2) for right, cost in rights)


def _after_separators(before: str, rights: list[tuple[str, float]]) -> Iterator[tuple[str, float]]:
    """Yield expressions that count separators, as for the third part of "a | b | c"."""
    separator = before.rstrip()[-1:]
    if separator and not separator.isalnum() and 1 < (count := before.count(separator)) < 9:
        inside = f"[^{re.escape(separator)}]"
        skipped = f"^(?:{inside}*{literal(separator)}){{{count}}} ?"
        yield f"{skipped}({inside}+)", 1.2
        yield from ((f"{skipped}({inside}+?){right}", 1.2 + cost) for right, cost in rights)


def _anchors(side: str, at_end: bool) -> list[tuple[str, float]]:
    if not side:
        return [("^" if at_end else "$", 0.0)]
    tokens = _TOKEN.findall(side[-60:] if at_end else side[:60])
    anchors = []
    for count in range(1, min(len(tokens), 6) + 1):
        piece = "".join(tokens[-count:] if at_end else tokens[:count])
        outermost = piece[0] if at_end else piece[-1]
        words = len(re.findall(r"[^\W\d]+", piece))
        if not piece.strip() or words > 2 or (outermost == " " and words):
            continue
        if at_end and piece.rstrip().endswith(COLONS):
            anchors.append((literal(piece), 0.0 if words else 0.25))
        else:
            anchors.append((literal(piece), 0.25 + 0.3 * words - 0.02 * count))
    return anchors


def _own_pattern(value: str) -> str | None:
    """Return an expression for a value whose own form tells where it starts and ends."""
    if re.fullmatch(r"\d+", value):
        return r"\d+(?:[.,]\d+)*"
    if number := re.fullmatch(r"([^\w\s]{0,2} ?)\d[\d.,]*(?<=\d)(%?)", value):
        return rf"{literal(number[1])}\d+(?:[.,]\d+)*{number[2]}"
    tokens = _TOKEN.findall(value)
    if len(tokens) <= 12 and any(token.isdigit() for token in tokens):
        return "".join(r"[^\W\d]+" if token.isalpha() else literal(token) for token in tokens)
    return None
