"""Puts elements into a text and takes them out, in the text's own indents and line ends."""

import re
from dataclasses import dataclass

from wiccap_scrapy.rule.source import LINE_END
from wiccap_scrapy.rule.text.tags import Part, Tag, is_comment, is_space

_LAST_LINE = re.compile(r"(?:\r\n?|\n)([ \t]*)\Z")
_INDENTED_TAG = re.compile(r"[\r\n]([ \t]+)<\w")


@dataclass(frozen=True)
class Style:
    line_end: str
    indent: str  # Of one level.

    @classmethod
    def of(cls, text: str) -> "Style":
        indented = _INDENTED_TAG.search(text)
        return cls(usual_line_end(text), indented[1] if indented else "  ")

    def insert(self, parent: Tag, indent: str, after: Tag | None, parts: list[Part]) -> None:
        """Puts the parts on a new line below a child, or else at the top of the parent, whose indent is given."""
        inner = self.indent_inside(parent, indent)
        self._lay_out(parts, inner)
        if not parent.parts:
            parent.parts = [self.line_end + inner, *parts, self.line_end + indent]
            return
        at = _end_of_line(parent.parts, parent.parts.index(after) + 1 if after else 0)
        is_on_one_line = not any(map(_breaks_line, parent.parts))
        parent.parts[at:at] = parts if is_on_one_line else [self.line_end + inner, *parts]

    def indent_inside(self, parent: Tag, indent: str) -> str:
        """Returns the indent of an element's children, given its own."""
        for space, part in zip(parent.parts, parent.parts[1:], strict=False):
            if isinstance(part, Tag) and (found := _indent_after(space)) is not None:
                return found
        return indent + self.indent

    def _lay_out(self, parts: list[Part], indent: str) -> None:
        """Starts each line among the parts at this indent, and shifts the lines inside their elements to match."""
        for at, part in enumerate(parts):
            if _breaks_line(part):
                parts[at] = self.line_end + indent
            elif isinstance(part, Tag):
                _shift(part, _indent_after(part.parts[-1]) if part.parts else None, indent)


def usual_line_end(text: str) -> str:
    ends = LINE_END.findall(text)
    return max(("\n", "\r\n", "\r"), key=ends.count)


def remove(parent: Tag, first: Part, last: Part = "") -> list[Part]:
    """Takes out a run of parts, and their line if nothing else stands on it. Returns the run."""
    parts = parent.parts
    start, end = _position(parts, first), _position(parts, last or first) + 1
    removed = parts[start:end]
    before = str(parts[start - 1]) if start and is_space(parts[start - 1]) else ""
    after = str(parts[end]) if end < len(parts) and is_space(parts[end]) else ""
    ends_line = _breaks_line(after) or end == len(parts)
    space = _LAST_LINE.sub("", before).rstrip(" \t") + after if ends_line else before
    parts[start - 1 if before else start : end + 1 if after else end] = [space] if space else []
    if all(map(is_space, parts)):
        parent.parts, parent.closing = [], ""
    return removed


def remove_with_remark(parent: Tag, tag: Tag) -> None:
    """Takes out an element. If it has a line to itself, a comment after it goes too, unless that is markup."""
    parts = parent.parts
    at = parts.index(tag)
    end = _end_of_line(parts, at + 1)
    is_alone = at > 0 and _breaks_line(parts[at - 1]) and end < len(parts) and _breaks_line(parts[end])
    is_remark = is_alone and not any(map(_is_markup, parts[at + 1 : end]))
    remove(parent, tag, parts[end - 1] if is_remark else tag)


def remove_with_comments(parent: Tag, tag: Tag) -> list[Part]:
    """Takes out an element with the comments beside it, and with those just above it that are not markup."""
    parts = parent.parts
    start = parts.index(tag)
    end = _end_of_line(parts, start + 1) - 1
    while start >= 3 and _is_note_above(*parts[start - 3 : start]):
        start -= 2
    return remove(parent, parts[start], parts[end])


def put_above(parent: Tag, tag: Tag, comment: str) -> None:
    at = parent.parts.index(tag)
    line = _LAST_LINE.search(str(parent.parts[at - 1])) if at and is_space(parent.parts[at - 1]) else None
    parent.parts[at:at] = [comment, line[0]] if line else [comment]


def _is_note_above(before: Part, comment: Part, after: Part) -> bool:
    if not (_breaks_line(before) and is_comment(comment) and is_space(after)):
        return False
    return not _is_markup(comment) and len(LINE_END.findall(str(after))) <= 1


def _is_markup(comment: Part) -> bool:
    return "<" in str(comment)[1:]


def _end_of_line(parts: list[Part], start: int) -> int:
    """Returns the position after the comments and text that follow on this line."""
    end = start
    for at in range(start, len(parts)):
        if isinstance(parts[at], Tag) or _breaks_line(parts[at]):
            break
        if not is_space(parts[at]):
            end = at + 1
    return end


def _shift(tag: Tag, old: str | None, new: str) -> None:
    for inner in tag.walk():
        for at, part in enumerate(inner.parts):
            if old is not None and (indent := _indent_after(part)) is not None and indent.startswith(old):
                inner.parts[at] = str(part).rstrip(" \t") + new + indent.removeprefix(old)


def _position(parts: list[Part], wanted: Part) -> int:
    return next(at for at, part in enumerate(parts) if part is wanted)  # Two comments may read the same.


def _breaks_line(part: Part) -> bool:
    return is_space(part) and bool(LINE_END.search(str(part)))


def _indent_after(part: Part) -> str | None:
    line = _LAST_LINE.search(str(part)) if is_space(part) else None
    return line[1] if line else None
