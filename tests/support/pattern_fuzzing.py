"""Random patterns and pages, and a slow, plain matcher that follows docs/rules.md to judge the real one."""

import re
import string

from wiccap_scrapy.locators.by_pattern import Between
from wiccap_scrapy.rule.model import ByPattern, Pattern

SPACE = " \t\n\r\f\v"
LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
VALUES = ['"x"', '"a>b"', "'a>b'", '"?q="', '"a<b"', '"it\'s"', "x", "x='", '""', '"a b"']
TEXTS = ["a", "A", "b", " ", "  ", "\r\n", "é", "É", "\u212a", "k", "\xa0", "*", "***", "\\", ">", "<", '"', "=", "(."]

# A begin pattern, an end pattern, and the unit that the page repeats. Most never match.
HOSTILE = [
    (" x", "", " "),
    ("a *** b", "", "a" + " " * 50),
    ("<a***", "", "<a "),
    ("a***b", "", "a"),
    ("***b", "", "a"),
    ("<a ***a***a***a***b>", "", "<a " + "a" * 50 + ">"),
    ('href="***x', "", "href=\"'"),
    ("a***", "", "a= "),
    ("<a>", "</a>", "<a>"),
    ("<a***", "</a***", "<a x='>'>b</a>"),
    ("", "a***b>", "<ab>"),
]


def symbols(pattern):
    """Single characters, " " for a run of white space, and None for a wildcard."""
    found = []
    while pattern:
        size = 3 if pattern.startswith("***") else 2 if pattern.startswith("\\*") else 1
        symbol = None if size == 3 else " " if pattern[0] in SPACE else pattern[size - 1]
        if symbol != " " or found[-1:] != [" "]:
            found.append(symbol)
        pattern = pattern[size:]
    return found


def brackets(page, start):
    """Where tags open and close, read from the last < up to `start`. A bracket in a quoted value is neither."""
    found, state = set(), "tag"
    for place in range(max(page.rfind("<", 0, start + 1), 0), len(page)):
        character = page[place]
        if state in ('"', "'"):
            state = "tag" if character == state else state
        elif character in "<>":
            found.add(place)
            state = "tag" if character == "<" else "text"
        elif state == "tag" and character == "=":
            state = "equals"
        elif state == "equals" and character not in SPACE:
            state = character if character in "\"'" and character in page[place + 1 :] else "bare"
        elif state == "bare" and character in SPACE:
            state = "tag"
    return found


def match_end(wanted, page, place, edges):
    if not wanted:
        return place
    symbol, *rest = wanted
    if symbol is None and not any(rest):
        return min((edge + 1 for edge in edges if edge >= place and page[edge] == ">"), default=None)
    if symbol is None:
        reach = min((edge for edge in edges if edge >= place), default=len(page))
        ends = (match_end(rest, page, onward, edges) for onward in range(place, reach + 1))
        return next((end for end in ends if end is not None), None)
    if symbol == " ":
        after = len(page) - len(page[place:].lstrip(SPACE))
        return match_end(rest, page, after, edges) if after > place else None
    return match_end(rest, page, place + 1, edges) if page[place : place + 1] == symbol else None


def occurrences(pattern, page, place):
    text, page = (each if pattern.case_sensitive else each.translate(LOWER) for each in (pattern.text, page))
    wanted, found = symbols(text), []
    while place < len(page):
        end = match_end(wanted, page, place, brackets(page, place) if None in wanted else ())
        found += [(place, end)] if end else []
        place = end or place + 1
    return found[pattern.repeat - 1 :]


def expected_spans(locator, page):
    begin, end = locator.begin, locator.end
    spans, place = [], 0
    if not begin.text and not end.text:
        return [(0, len(page))]
    if not begin.text:
        while ends := occurrences(end, page, place):
            spans.append((place, ends[0][0]))
            place = ends[0][1]
        return spans
    begins = occurrences(begin, page, 0)
    for number, (opening, start) in enumerate(begins, 1):
        if not end.text:
            spans.append((start, begins[number][0] if begins[number:] else len(page)))
        elif opening >= place:
            if not (ends := occurrences(end, page, start)):
                break
            place = ends[0][0]
            spans.append((start, place))
    return spans


def random_page(rng):
    def tag():
        pairs = (
            f" {rng.choice('ab')}{rng.choice(['=', '=', ' = '])}{rng.choice(VALUES)}" for _ in range(rng.randrange(3))
        )
        return f"<{rng.choice(['a', 'A', 'b', '/a'])}{''.join(pairs)}>"

    return "".join(tag() if rng.random() < 0.5 else rng.choice(TEXTS) for _ in range(rng.randint(1, 9)))


def random_pattern(rng, page):
    """A piece of the page with parts left open, so that it often matches."""
    start = rng.choice([0, rng.randrange(len(page)), *(tag.start() for tag in re.finditer("<", page))])
    text = page[start : start + rng.choice([0, 1, 2, 4, 8, 16, 24])]
    for _ in range(rng.randrange(3)):
        cut = rng.randint(0, len(text))
        text = text[:cut] + rng.choice(["***"] * 6 + [" ", r"\*"]) + text[cut + rng.randrange(8) :]
    return Pattern(text.swapcase() if rng.random() < 0.2 else text, rng.choice([1, 1, 1, 2]), rng.random() < 0.2)


def try_patterns(rng):
    """Raises if the matchers differ. Otherwise says whether they found something."""
    page = random_page(rng)
    locator = ByPattern(random_pattern(rng, page), random_pattern(rng, page))
    expected, between = expected_spans(locator, page), Between(locator)
    found = between.spans(page, True)
    assert found == expected, f"{locator} on {page!r}: {found}, not {expected}"
    if locator.end.text:  # With none, a single match runs on to the end of the scope.
        assert between.spans(page, False) == expected[:1], f"{locator} on {page!r}: the first match differs"
    return "pattern matched" if found else "pattern missed"
