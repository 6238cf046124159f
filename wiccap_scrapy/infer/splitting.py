"""Tells the template's words from the data inside one text node."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wiccap_scrapy.analysis.regexes import literal
from wiccap_scrapy.infer.kinds import kind_of

_TOKEN = re.compile(r"[([]|[^\s([]*[^\s()[\],;:]|\S")
STRONG_EVIDENCE = 8
_MAX_PARTS = 8


@dataclass(frozen=True)
class Split:
    pieces: tuple[str | None, ...]  # Fixed text, or None for a field.
    is_sure: bool  # Otherwise the fixed text may be data that the samples happen to share.
    samples: int

    @property
    def fields(self) -> int:
        return self.pieces.count(None)

    def regex(self, wanted: int | None = None) -> str:
        """It captures one field, or with no number all of them. A lone field survives other words round it."""
        parts, number = [], -1
        for index, piece in enumerate(self.pieces):
            if piece is not None:
                before = "" if index == 0 or piece[0] in ",;:)]" else " ?" if piece[0] in "([" else " "
                after = "" if index == len(self.pieces) - 1 or piece[-1] in "([" else " ?" if piece[-1] == ":" else " "
                text = before + literal(piece) + after
                parts.append(f"(?:{text})?" if self.fields == 1 and wanted is not None else text)
                continue
            number += 1
            lazy = "?" * (index < len(self.pieces) - 1)
            parts.append(f"(.+{lazy})" if wanted in (None, number) else f".+{lazy}")
        return "^" + "".join(parts) + "$" * (self.pieces[-1] is not None)


def split_values(values: Sequence[str]) -> Split | None:
    distinct = list(dict.fromkeys(values))[:60]
    if len(distinct) < 2 or sum(map(len, distinct)) > 160 * len(distinct):
        return None
    if (kind := kind_of(distinct)) and kind.is_telling:
        return None
    rows = [_TOKEN.findall(value) for value in distinct]
    counts = Counter(token for row in rows for token in set(row))
    needed = len(rows) if len(rows) < 10 else 0.9 * len(rows)
    fixed = {token for token, count in counts.items() if count >= needed and not re.search(r"\d", token)}
    if not fixed:
        return None
    outlines = Counter(_outline(row, fixed) for row in rows)
    pieces, support = outlines.most_common(1)[0]
    if support < needed:
        pieces = _common_ends(rows, needed, fixed)
    has_label = pieces[0] is not None and pieces[0].endswith(":")
    if has_label and len(rows) < 3:
        pieces = (pieces[0], None)
    split = Split(
        pieces,
        len(rows) >= STRONG_EVIDENCE
        or all(piece is None or not re.search(r"\w", piece) or piece.endswith(":") for piece in pieces),
        len(rows),
    )
    if not 0 < split.fields <= _MAX_PARTS or len(pieces) == 1:
        return None
    expression = re.compile(split.regex())
    matches = list(filter(None, map(expression.match, distinct)))
    if len(matches) < needed:
        return None
    # Words round a number, as in "23 reviews", are hardly ever data.
    are_numbers = all(re.fullmatch(r"\W?[\d.,]+%?", part) for match in matches for part in match.groups())
    return replace(split, is_sure=split.is_sure or (are_numbers and split.fields == 1 and len(rows) > 2))


def _outline(row: list[str], fixed: set[str]) -> tuple[str | None, ...]:
    pieces: list[str | None] = []
    for token in row:
        last = pieces[-1] if pieces else ""
        if token not in fixed:
            pieces += [None] * (last is not None)
        elif last:
            pieces[-1] = last + " " * (token not in ",;:)]" and last[-1] not in "([") + token
        else:
            pieces.append(token)
    return tuple(pieces)


def _common_ends(rows: list[list[str]], needed: float, fixed: set[str]) -> tuple[str | None, ...]:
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
