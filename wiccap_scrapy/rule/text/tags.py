"""Well-formed XML as a tree that keeps every character, and can be edited and joined again."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias
from xml.sax.saxutils import escape

from wiccap_scrapy.rule.source import Element, parse_source

Part: TypeAlias = "Tag | str"  # A string is white space, other text, a comment, a CDATA section or a declaration.

_SPACE = " \t\r\n"
_PART = re.compile(
    r"""<!--.*?-->|<!\[CDATA\[.*?]]>|<\?.*?\?>|<(?:[^>"']|"[^"]*"|'[^']*')*+>|[ \t\r\n]+|[^<]*[^< \t\r\n]""", re.DOTALL
)
_ATTRIBUTE = re.compile(r"""(\s+)([^\s=]+)(\s*=\s*)("[^"]*"|'[^']*')""")
_ESCAPES = {"\n": "&#10;", "\r": "&#13;", "\t": "&#9;", "&gt;": ">"}
_QUOTES = {'"': "&quot;", "'": "&apos;"}


@dataclass(eq=False)
class Tag:
    """An element as it is written. `element` holds what its attributes and its text stood for when it was read."""

    element: Element
    opening: str  # The start tag, without its > or />.
    closing: str = ""  # Empty if the start tag closes the element.
    parts: list[Part] = field(default_factory=list)

    def __str__(self) -> str:
        if not (self.parts or self.closing):
            return f"{self.opening}/>"
        return f"{self.opening}>{joined(self.parts)}{self.closing or f'</{self.name}>'}"

    @property
    def name(self) -> str:
        return self.element.tag

    @property
    def children(self) -> list["Tag"]:
        return [part for part in self.parts if isinstance(part, Tag)]

    def walk(self) -> Iterator["Tag"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def comments(self) -> list[str]:
        """Returns the comments at any depth inside the element."""
        return [str(part) for tag in self.walk() for part in tag.parts if is_comment(part)]

    def set_attribute(self, name: str, value: str | None, after: Container[str]) -> None:
        """Changes an attribute where it stands, adds it behind those named in `after` or, with None, removes it."""
        written = list(_ATTRIBUTE.finditer(self.opening))
        if old := next((each for each in written if each[2] == name), None):
            new = "" if value is None else f"{old[1]}{name}{old[3]}{_quoted(value, old[4][0])}"
            self.opening = self.opening[: old.start()] + new + self.opening[old.end() :]
        elif value is not None:
            end = max((each.end() for each in written if each[2] in after), default=len(f"<{self.name}"))
            quote = written[-1][4][0] if written else '"'
            self.opening = f"{self.opening[:end]} {name}={_quoted(value, quote)}{self.opening[end:]}"


def parse_tags(text: str) -> Tag:
    """Returns a tag with no name that holds the whole text. Raises RuleError unless the text is well-formed."""
    elements = parse_source(text, "<rule>").walk()
    opened = [Tag(Element("", {}, 0), "")]
    for part in _PART.findall(text):
        if not part.startswith("<") or part.startswith(("<!", "<?")):
            opened[-1].parts.append(part)
        elif part.startswith("</"):
            opened.pop().closing = part
        else:
            tag = Tag(next(elements), part.removesuffix(">").removesuffix("/"))
            opened[-1].parts.append(tag)
            if not part.endswith("/>"):
                opened.append(tag)
    return opened[0]


def joined(parts: list[Part]) -> str:
    return "".join(map(str, parts))


def is_comment(part: Part) -> bool:
    return isinstance(part, str) and part.startswith("<!--")


def is_space(part: Part) -> bool:
    return isinstance(part, str) and not part.strip(_SPACE)


def is_text(part: Part) -> bool:
    return isinstance(part, str) and not is_space(part) and not part.startswith(("<!--", "<?"))


def _quoted(value: str, quote: str) -> str:
    """Returns the value in these quotes, or in the other kind if that spares it an escape."""
    other = "'" if quote == '"' else '"'
    if quote in value and other not in value:
        quote = other
    return quote + escape(value, {**_ESCAPES, quote: _QUOTES[quote]}) + quote
