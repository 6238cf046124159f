"""A scope's text in pieces, each with the look of the elements round it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple
from unicodedata import category

from turbohtml import Element, Node, Text

from wiccap_scrapy.page.looks import UNSHOWN, Look, Looks
from wiccap_scrapy.page.page import Fragment
from wiccap_scrapy.page.scopes import Plain, Scope, SiblingRange, Within
from wiccap_scrapy.page.text import BLOCKS, UNSEEN, collapse, text_of
from wiccap_scrapy.patterns import lazy_pattern

SUPERSCRIPT = re.compile("(⁻?[⁰¹²³⁴-⁹]+)")
BREAK = "\f"  # The text of the piece at the edge of a block.

_LOWERED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_TAG = lazy_pattern(r"<(/?)([a-zA-Z][\w-]*)")
_NUMBER = lazy_pattern(r"\d+(?:[.,]\d+|[\xa0\u202f]\d{3})*")
_WITHIN_A_WORD = frozenset({"wbr", "mark"})
_RAISED, _UNSHOWN = int(Look.RAISED), int(UNSHOWN)  # Flags are slow to combine.


class Piece(NamedTuple):
    text: str
    look: int = 0
    holder: object = None  # Equal for pieces of one element.


def pieces_of(scope: Scope, skims: bool = False) -> list[Piece] | None:
    """Returns a scope's pieces, or None if it is plain text with nothing set apart, as most values are.

    With `skims`, a block of words with no digit is taken whole, which makes a large scope cheaper.
    """
    if isinstance(scope, Within) and scope.page.kind != "xml":
        if scope.node.select_one("*") is not None:
            return _walk(scope.node.children, scope.page.looks, skims)
    elif isinstance(scope, SiblingRange):
        if any(isinstance(node, Element) for node in scope.nodes):
            return _walk(scope.nodes, scope.page.looks, skims)
    elif _is_markup(scope):
        fragment = Fragment(scope.page, _with_cuts_marked(scope.source()))
        return _walk(fragment.root.children, fragment.looks, skims)
    return None


def split_superscripts(piece: Piece) -> list[Piece]:
    """Returns a piece with the likes of ² as raised pieces of their own."""
    if piece.text.isascii():
        return [piece]
    parts = SUPERSCRIPT.split(piece.text)
    return [
        Piece(part.translate(_LOWERED), piece.look | _RAISED, object()) if number % 2 else piece._replace(text=part)
        for number, part in enumerate(parts)
        if part
    ]


def shown_pieces(pieces: list[Piece], value: re.Pattern[str]) -> list[Piece]:
    """Returns the pieces that a reader sees. Where they hold no `value`, what a screen reader says is added."""
    if not any(piece.look for piece in pieces):
        return pieces
    pieces = _without_twins([piece for piece in pieces if not _is_note(piece)])
    seen = "".join(piece.text for piece in pieces if not piece.look & _UNSHOWN)
    if not seen.strip():
        return [piece for piece in pieces if not piece.look & Look.HIDDEN] if _has_spoken(pieces) else pieces
    spoken = "".join(piece.text for piece in pieces if piece.look & _UNSHOWN == Look.SPOKEN)
    left_out = int(Look.HIDDEN) if value.search(spoken) and not value.search(seen) else _UNSHOWN
    pairs = zip(pieces, [*pieces[1:], Piece("")], strict=True)
    return [piece for piece, after in pairs if not piece.look & left_out or _is_part_of_number(piece, after)]


def _is_part_of_number(unshown: Piece, after: Piece) -> bool:
    """A page may hide the point before raised cents, the minus of a number in red, or the currency."""
    mark = unshown.text.strip()
    if mark in (".", ","):
        return bool(re.match(r"\s*\d\d\b", after.text))
    is_sign = unshown.text in ("-", "−") or (len(mark) == 1 and category(mark) == "Sc")
    return is_sign and not unshown.look & Look.HIDDEN


def _is_markup(scope: Scope) -> bool:
    if isinstance(scope, Plain | Within) or "<" not in scope.source():
        return False
    return collapse(scope.text()) != collapse(scope.source())  # A JSON string may only look like it.


def _with_cuts_marked(markup: str) -> str:
    """Puts an element before each end tag whose start was cut off, as the parser would join the texts round it."""
    opened: Counter[str] = Counter()

    def marked(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        if tag[1] and not opened[name]:
            return ("<br>" if name in BLOCKS else "<x></x>") + tag[0]
        opened[name] += -1 if tag[1] else 1
        return tag[0]

    return _TAG.sub(marked, markup)


def _walk(nodes: Sequence[Node], looks: Looks, skims: bool) -> list[Piece]:
    pieces = []
    pending: list[tuple[Node | None, int, object]] = [(node, 0, None) for node in reversed(nodes)]
    while pending:
        node, look, holder = pending.pop()
        if isinstance(node, Text):
            pieces += split_superscripts(Piece(node.data, look, holder))
        elif node is None:
            pieces.append(Piece(BREAK, look))
        elif isinstance(node, Element) and (tag := node.tag) not in UNSEEN:
            if skims and tag in BLOCKS and _is_prose(node):
                pieces.append(Piece(f"{BREAK}{text_of([node])}{BREAK}", look, node))
                continue
            own = int(looks.of(node))
            is_in_raised, look = look & _RAISED and not own & _RAISED, look | own
            if look & _RAISED and tag == "a":
                look |= int(Look.NOTE)
            if tag in BLOCKS:
                pieces.append(Piece(BREAK, look))
                pending.append((None, look, None))
            if tag not in _WITHIN_A_WORD and not is_in_raised:
                holder = node
                if not node.children:
                    pieces.append(Piece("", look, node))  # An icon, or a mark that CSS draws.
            pending += [(child, look, holder) for child in node.children[::-1]]
    return pieces


def _is_prose(element: Element) -> bool:
    text = element.text
    return len(text.strip()) > 3 and not re.search(r"[\d⁰¹²³⁴-⁹]", text)


def _is_note(piece: Piece) -> bool:
    """A class such as "footnote" also stands on whole notes, whose text may be the value."""
    return bool(piece.look & Look.NOTE and (piece.look & (_UNSHOWN | _RAISED) or len(piece.text.strip()) <= 1))


def _has_spoken(pieces: list[Piece]) -> bool:
    return any(piece.text.strip() and not piece.look & Look.HIDDEN for piece in pieces)


def _without_twins(pieces: list[Piece]) -> list[Piece]:
    """Returns the pieces with each number once that a page gives both to the eye and to screen readers."""
    if not any(piece.look & Look.UNSPOKEN for piece in pieces):
        return pieces
    copies = {
        re.sub(r"\D", "", number): (number, piece)
        for piece in pieces
        if not piece.look & (Look.UNSPOKEN | Look.HIDDEN)
        for number in _NUMBER.findall(piece.text)
    }
    kept = []
    filled = _with_gaps_filled(pieces)
    for look, grouped in groupby(filled, lambda piece: piece.look & (Look.UNSPOKEN | Look.STRUCK | UNSHOWN)):
        group = list(grouped)
        text = "".join(piece.text for piece in group)
        digits = re.sub(r"\D", "", text)
        if look & ~Look.STRUCK != Look.UNSPOKEN or digits not in copies:
            kept += group
        elif copies[digits][1].look & Look.SPOKEN:  # The copy has the separators that styling stands in for.
            kept.append(Piece(re.sub(r"(?s)\d(.*\d)?", copies[digits][0], text), look, group[0].holder))
        elif look & Look.STRUCK:
            kept += group
    return kept


def _with_gaps_filled(pieces: list[Piece]) -> list[Piece]:
    """Returns the pieces with the blanks after an unspoken piece unspoken too, so that a twin is one run."""
    filled: list[Piece] = []
    for piece in pieces:
        is_gap = filled and filled[-1].look & Look.UNSPOKEN and not filled[-1].look & _UNSHOWN and piece.text.isspace()
        filled.append(piece._replace(look=filled[-1].look) if is_gap else piece)
    return filled
