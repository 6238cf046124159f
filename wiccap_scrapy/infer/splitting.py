"""Tells the template's words from the data inside one text node."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wiccap_scrapy.analysis.regexes import literal
from wiccap_scrapy.analysis.value_kinds import kind_of
from wiccap_scrapy.page.labels import COLONS

_Pieces = tuple[str | None, ...]  # Fixed text, or None for a field.
_TOKEN = re.compile(r"[([]|[^\s([]*[^\s()[\],;:]|\S")
STRONG_EVIDENCE = 8
_MAX_PARTS = 8
_SPACE_BEFORE = dict.fromkeys(",;:)]", "") | dict.fromkeys("([", " ?")
_SPACE_AFTER = dict.fromkeys("([", "") | {":": " ?"}


@dataclass(frozen=True)
class Split:
    pieces: _Pieces
    is_sure: bool  # Otherwise the fixed text may be data that the samples happen to share.
    samples: int

    @property
    def fields(self) -> int:
        return self.pieces.count(None)

    def texts_beside(self) -> list[list[str]]:
        """For each field, the fixed texts before and after it."""
        fields = (at for at, piece in enumerate(self.pieces) if piece is None)
        return [list(filter(None, self.pieces[max(at - 1, 0) : at + 2])) for at in fields]

    def regex(self, wanted: int | None = None) -> str:
        """A regex that captures one field, or with no number all of them. A lone field survives other wording."""
        regex, last = "^", len(self.pieces) - 1
        for index, piece in enumerate(self.pieces):
            if piece is None:
                value = ".+" if index == last else ".+?"
                regex += f"({value})" if wanted in (None, self.pieces[:index].count(None)) else value
                continue
            before = "" if index == 0 else _SPACE_BEFORE.get(piece[0], " ")
            after = "" if index == last else _SPACE_AFTER.get(piece[-1], " ")
            text = before + literal(piece) + after
            regex += f"(?:{text})?" if self.fields == 1 and wanted is not None else text
        return regex if self.pieces[-1] is None else regex + "$"


def split_values(values: Sequence[str]) -> Split | None:
    """The fixed words and the fields in a text's values, or None if they are best left whole."""
    distinct = list(dict.fromkeys(values))[:60]
    if len(distinct) < 2 or sum(map(len, distinct)) > 160 * len(distinct):
        return None
    if (kind := kind_of(distinct)) and kind.is_telling:
        return None
    needed = len(distinct) if len(distinct) < 10 else 0.9 * len(distinct)
    split = Split(_shared_outline(distinct, needed), False, len(distinct))
    if not 0 < split.fields <= _MAX_PARTS or len(split.pieces) == 1:
        return None
    matches = list(filter(None, map(re.compile(split.regex()).match, distinct)))
    return replace(split, is_sure=_is_sure(split, matches)) if len(matches) >= needed else None


def _is_sure(split: Split, matches: list[re.Match[str]]) -> bool:
    has_words = any(piece and re.search(r"\w", piece) and not piece.endswith(COLONS) for piece in split.pieces)
    # Words round a number, as in "23 reviews", are hardly ever data.
    is_one_number = split.fields == 1 and all(re.fullmatch(r"\W?[\d.,]+%?", match[1]) for match in matches)
    return split.samples >= STRONG_EVIDENCE or not has_words or (is_one_number and split.samples > 2)


def _shared_outline(values: list[str], needed: float) -> _Pieces:
    """The pieces that at least `needed` of the values have."""
    rows = [_TOKEN.findall(value) for value in values]
    counts = Counter(token for row in rows for token in set(row))
    fixed = {token for token, count in counts.items() if count >= needed and not re.search(r"\d", token)}
    pieces, support = Counter(_outline(row, fixed) for row in rows).most_common(1)[0]
    if support < needed:
        pieces = _common_ends(rows, needed, fixed)
    has_label = pieces[0] is not None and pieces[0].endswith(COLONS)
    return (pieces[0], None) if has_label and len(rows) < 3 else pieces


def _outline(row: list[str], fixed: set[str]) -> _Pieces:
    pieces: list[str | None] = []
    for token in row:
        last = pieces[-1] if pieces else ""
        if token in fixed and last:
            space = "" if token in ",;:)]" or last[-1] in "([" else " "
            pieces[-1] = last + space + token
        elif token in fixed:
            pieces.append(token)
        elif last is not None:
            pieces.append(None)
    return tuple(pieces)


def _common_ends(rows: list[list[str]], needed: float, fixed: set[str]) -> _Pieces:
    """One field, between the fixed words that most rows start and end with."""

    def common(ends: list[list[str]]) -> list[str]:
        shared: list[str] = []
        while True:
            following = Counter(
                row[len(shared)] for row in ends if len(row) > len(shared) + 1 and row[: len(shared)] == shared
            )
            token, count = following.most_common(1)[0] if following else ("", 0)
            if count < needed or token not in fixed:
                return shared
            shared.append(token)

    head, tail = common(rows), common([row[::-1] for row in rows])[::-1]
    if tail[-1:] in ([")"], ["]"]) and not set(head + tail) & set("(["):
        tail = []
    return (*_outline(head, fixed), None, *_outline(tail, fixed))
