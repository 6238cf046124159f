"""The text from which a typed value is read: what a reader sees, with the meaning of its styling written out."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from wiccap_scrapy.page.looks import Look
from wiccap_scrapy.page.pieces import (
    BREAK,
    SUPERSCRIPT,
    Piece,
    pieces_of,
    shown_pieces,
    split_superscripts,
)
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.page.text import collapse
from wiccap_scrapy.patterns import lazy_pattern

CURRENCY_SIGN = "[$£¤¥֏؋৳฿៛₠-₿﷼＄￡￥円元원]"
CURRENCY_WORD = "(?i:kr|zł|lei|kč|rs|руб|грн|лв)"
MINOR_UNIT = re.compile(r" ?(?:[¢￠]|(?i:cents?|pence|centimes?|centavos?|paise|öre|øre)\b)|[pcP]\b(?![/.]\w)")
APART = "|"  # Stands between the digits of two elements, where a space would group them as thousands.
POWER = "^"  # Stands before raised digits that may be an exponent, cents or a footnote.

_CURRENCY = lazy_pattern(rf"{CURRENCY_SIGN}|\b(?:[A-Z]{{3}}|{CURRENCY_WORD})\b")
_LAST_NUMBER = lazy_pattern(rf"(?P<number>\d(?:[\d.,'’]*\d)?)(?P<point> ?[.,])? ?(?P<sign>{CURRENCY_SIGN})? ?\Z")
_CENTS = lazy_pattern(rf"({CURRENCY_SIGN})? ?([.,])? ?(\d\d)((?: ?(?:{_CURRENCY.pattern}|[*†¢]+|/ ?\w+|ea|each))*\.?)")
_HOLDS_VALUE = re.compile(r"\d|^\W*(?:now\W+)?free\W*$", re.IGNORECASE)
_HOLDS_YEAR = re.compile(r"\d{4}|\d\W\w+\W\d\d")
_DIGIT = lazy_pattern(r"\d")
_HAS_FRACTION = lazy_pattern(r"[.,]\d\d?\Z")
_FOOTNOTE = lazy_pattern(r"\[[^\]]*\]|\(\w{1,3}\)|\d{1,2}\)|[*†‡§]+\d?")
_RAISED_DIGITS = lazy_pattern(r"[-−+]?\d{1,3}(?:, ?\d{1,2})*")
_TIMES_TEN = lazy_pattern(r"(?<=\d) ?[×x·⋅*] ?10\Z")
_NOT_A_PRICE = lazy_pattern(r"\d[\d.,]{0,12}(?: ?%|\W{0,3}\boff\b)|\bsav(?:e|ings?)\b\D{0,6}\d[\d.,]*", re.IGNORECASE)
_NO_VALUE = lazy_pattern(
    r"\b(?:sold out|sold$|out of stock|unavailable|not available|discontinued|call|on request|none|n/a|tb[acd]"
    r"|cancel+ed|postponed|ausverkauft|épuisé|agotado|esaurito|esgotado|uitverkocht)\b",
    re.IGNORECASE,
)
_NEAR = 60  # How far back a piece's meaning depends on the text.
_RAISED, _STRUCK = int(Look.RAISED), int(Look.STRUCK)  # Flags are slow to combine.
_SET_APART = int(Look.RAISED | Look.SMALL)


@dataclass
class Shown:
    """A line of text, and where in it the styling said something that the characters don't."""

    text: str = ""
    struck: list[range] = field(default_factory=list)
    cents: dict[int, int] = field(default_factory=dict)  # From the end of a whole number to the end of its cents.

    def is_struck(self, position: int) -> bool:
        after = bisect_right(self.struck, position, key=lambda span: span.start)
        return after > 0 and position in self.struck[after - 1]

    def current(self) -> str:
        """Returns the text without what is struck out, if another value has taken its place."""
        if not self.struck:
            return self.text
        starts, stops = [0, *(span.stop for span in self.struck)], [*(span.start for span in self.struck), None]
        rest = collapse(" ".join(self.text[start:stop] for start, stop in zip(starts, stops, strict=True)))
        if _NO_VALUE.search(rest[-_NEAR:]) and not _HOLDS_VALUE.search(rest):
            return rest
        worded_as_price = _CURRENCY.search(rest) or not _CURRENCY.search(self.text) or not re.search(r"\d \w\w", rest)
        return rest if worded_as_price and _HOLDS_VALUE.search(_NOT_A_PRICE.sub("", rest)) else self.text


@dataclass(frozen=True)
class View:
    """Reads scopes for one kind of value. `point` and `group` are the separators of its Locale, if it has one."""

    kind: str
    point: str | None = None
    group: str | None = None

    def text(self, scope: Scope) -> str:
        """Returns the text to convert."""
        pieces = pieces_of(scope)
        if pieces is None:
            text = scope.text()
            if text.isascii() or not SUPERSCRIPT.search(text):
                return text
            pieces = split_superscripts(Piece(text))
        if not any(piece.look for piece in pieces) and sum(bool(_DIGIT.search(piece.text)) for piece in pieces) < 2:
            return collapse("".join(piece.text for piece in pieces))  # As with a currency sign in its own element.
        return self._seen(pieces).current()

    def readings(self, scope: Scope) -> Iterator[Shown]:
        """Yields the texts for a Regex to try: what is shown, and then all that is there, which it may ask for."""
        pieces = pieces_of(scope, skims=True)
        yield self._seen(pieces or split_superscripts(Piece(scope.text())))
        if pieces:
            yield self._write([piece._replace(look=piece.look & ~_SET_APART) for piece in pieces])
        text = scope.text()
        if not pieces or SUPERSCRIPT.search(text):
            yield Shown(text)

    def pick(self, shown: Shown, spans: Sequence[tuple[int, int]]) -> list[str]:
        """Returns the texts of a Regex's matches: current ones before struck ones, each with its cents or unit."""
        is_replaced = shown.current() != shown.text
        current = [span for span in spans if is_replaced and not shown.is_struck(span[0])]
        picked = []
        for start, end in current or spans:
            end = shown.cents.get(end, end)
            unit = MINOR_UNIT.match(shown.text, end) if self.kind == "Price" else None
            has_sign = re.search(rf"{CURRENCY_SIGN} ?\Z", shown.text[max(start - 2, 0) : start])
            picked.append(shown.text[start : unit.end() if unit and not has_sign else end])
        return picked

    def _seen(self, pieces: list[Piece]) -> Shown:
        return self._write(shown_pieces(pieces, _HOLDS_YEAR if self.kind in ("Date", "DateTime") else _HOLDS_VALUE))

    def _write(self, pieces: list[Piece]) -> Shown:
        pieces = _raised_runs_joined(pieces)
        has_level_digits = any(_DIGIT.search(piece.text) for piece in pieces if not piece.look & _RAISED)
        line = _Line(self, has_level_digits)
        for piece, after in zip(pieces, [*pieces[1:], Piece("")], strict=False):
            line.add(piece, after.text)
        return Shown(("".join(line.settled) + line.tail).rstrip(), line.struck, line.cents)


class _Line:
    """Joins pieces into one text, in which digits touch only if they are one number."""

    def __init__(self, view: View, has_level_digits: bool) -> None:
        self.view = view
        self.is_number = view.kind in ("Integer", "Decimal", "Price")
        self.has_level_digits = has_level_digits
        self.is_money = False  # Of the place where the next piece goes.
        self.settled: list[str] = []
        self.offset = 0  # The length of what is settled.
        self.tail = ""  # The end of the text, which a piece may still change.
        self.struck: list[range] = []
        self.cents: dict[int, int] = {}
        self.last = Piece("")  # The last piece with more than blanks.
        self.digits_look = 0  # Of the last piece with a digit near its end.
        self.gap = ""  # The blanks since then.

    @property
    def end(self) -> int:
        return self.offset + len(self.tail)

    def add(self, piece: Piece, following: str) -> None:
        text = collapse(piece.text)
        self.gap += piece.text[: len(piece.text) - len(piece.text.lstrip())]
        if not text:
            if not piece.text:
                self.last = self.last._replace(holder=piece.holder)
            return
        start = self.end
        if start and (piece.look ^ self.last.look) & _STRUCK:
            self.gap = self.gap or " "
            self.last = Piece("")
        if piece.look & _SET_APART or self.tail[-1:].isdecimal() or text[0] in "0123456789.,":
            self.is_money = self.view.kind == "Price" or bool(
                _CURRENCY.search(self.tail[-16:] + text[:8] + following[:5])
            )
            is_added = self._add_cents(piece, text) or self._add_mark(piece, text, following)
        else:
            is_added = False
        if not is_added:
            self.tail += self._joint(piece, text) + text
        if piece.look & _STRUCK:
            self.struck.append(range(start, self.end))
        self.last, self.gap = piece, piece.text[len(piece.text.rstrip()) :]
        if any(map(str.isdecimal, text[-3:])):
            self.digits_look = piece.look
        if len(self.tail) > _NEAR:
            self.settled.append(self.tail[:-_NEAR])
            self.offset, self.tail = self.end - _NEAR, self.tail[-_NEAR:]

    def _add_cents(self, piece: Piece, text: str) -> bool:
        """Joins cents to the whole number before them. Tells whether the text was such."""
        cents = _CENTS.fullmatch(text) if self.is_number and self.last.text else None
        whole = _LAST_NUMBER.search(self.tail) if cents else None
        if not (cents and whole) or _HAS_FRACTION.search(whole["number"]) or piece.holder == self.last.holder:
            return False
        point = cents[2] or (whole["point"] or "").strip()
        if not self._are_cents(piece, cents, whole):
            return False
        end = whole.end("number")
        written = point or self.view.point or ("," if "." in whole["number"] else ".")
        self.tail = f"{self.tail[:end]}{written}{cents[3]}{whole['sign'] or cents[1] or ''}{cents[4]}"
        if not point:
            self.cents[self.offset + end] = self.offset + end + 3
        return True

    def _are_cents(self, piece: Piece, cents: re.Match[str], whole: re.Match[str]) -> bool:
        if cents[2] or self.last.text.strip() in (".", ","):
            return True
        if cents[1] and (self.gap or _CURRENCY.search(self.tail[-16:])):
            return False  # It is a second price.
        return bool(piece.look & _SET_APART & ~self.digits_look and (whole["point"] or self.is_money))

    def _add_mark(self, piece: Piece, text: str, following: str) -> bool:
        """Leaves out a footnote mark, or writes raised digits as a power. Tells whether the text was either."""
        if not piece.look & _RAISED or following.startswith(("/", "⁄")):
            return False
        if _FOOTNOTE.fullmatch(text):
            return self.has_level_digits or not self.is_number
        if not _RAISED_DIGITS.fullmatch(text):
            return False
        base = _LAST_NUMBER.search(self.tail)
        if text in ("2", "3") and re.search(r"\dm\Z", self.tail) and not _CURRENCY.search(self.tail[-16:]):
            self.tail += "²" if text == "2" else "³"  # It shows that the "m" is metres.
            return True
        if not base:
            is_amount = re.search(rf"{CURRENCY_SIGN}\Z", self.tail) or MINOR_UNIT.match(following)
            return not is_amount and (self.has_level_digits or (len(text) == 1 and bool(self.tail)))
        if times_ten := _TIMES_TEN.search(self.tail):
            self.tail = self.tail.removesuffix(times_ten[0]) + "e" + text.replace("−", "-")
        elif not self._is_footnote(base, text):
            self.cents[self.end] = self.end + len(POWER + text)
            self.tail += POWER + text
        return True

    def _is_footnote(self, base: re.Match[str], mark: str) -> bool:
        number = base["number"]
        if not self.is_number:
            return len(mark) != 2 or len(number) > 2  # Else they may be minutes.
        if _HAS_FRACTION.search(number) and self.is_money:
            return mark != "9"  # Fuel is priced in tenths of a cent.
        is_short = (len(mark) == 1 or "," in mark) and not base["point"]
        return is_short and (self.is_money or len(number) > 2)

    def _joint(self, piece: Piece, text: str) -> str:
        space = " " if self.gap and self.tail else ""
        if not (self.tail[-1:].isdecimal() and text[0].isdecimal()):
            return space
        if piece.holder == self.last.holder and self.last.text and BREAK not in self.gap:
            return space
        if not self.is_number or re.search(r"[.,]\d\d\Z", self.tail):
            return " "
        if not space:
            if self.is_money and re.match(r"\d\d(?![\w.,%])", text):  # They may be cents, so a Regex takes both.
                self.cents[self.end] = self.end + 3
            return APART
        is_inline = BREAK not in self.gap and bool(self.last.text)
        groups = self.gap in ("\xa0", "\u202f", "\u2009") or ((self.view.group or "").isspace() and is_inline)
        return APART if re.match(r"\d{3}(?!\d)", text) and not groups else " "


def _raised_runs_joined(pieces: list[Piece]) -> list[Piece]:
    """Returns the pieces with each raised element as one, since a mark such as [1] is often three."""
    joined = []
    for is_raised, grouped in groupby(pieces, lambda piece: piece.look & _RAISED):
        run = list(grouped)
        text = "".join(piece.text for piece in run) if is_raised else ""
        holders = {piece.holder for piece in run if _DIGIT.search(piece.text)} if is_raised else ()
        if is_raised and (len(holders) <= 1 or re.fullmatch(r"\d\d", text)):
            joined.append(run[0]._replace(text=text))
        else:
            joined += run
    return joined
