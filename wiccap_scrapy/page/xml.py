"""Parses XML, with the entities that it declares and those of HTML. Nothing outside the document is ever read."""

import re
from html.entities import html5

import turbohtml
from turbohtml import Document

from wiccap_scrapy.patterns import lazy_pattern

MAX_ENTITY_CHARACTERS = 10_000_000
MAX_ENTITY_DEPTH = 20

_QUOTED = r""""[^"]*+"|'[^']*+'"""
_COMMENT = r"<!--.*?(?:-->|\Z)"
_DOCTYPE = lazy_pattern(
    rf"""(?:\s|<\?[^>]*+>|{_COMMENT})*+
    (<!DOCTYPE(?:{_QUOTED}|[^"'\[>])*+(?:\[(?:{_COMMENT}|{_QUOTED}|[^"'\]])*+\])?\s*>)""",
    re.DOTALL | re.VERBOSE,
)
_DECLARATION = lazy_pattern(rf"{_COMMENT}|<!ENTITY\s++([^\s%]++)\s++({_QUOTED})?|{_QUOTED}", re.DOTALL)
_REFERENCE = lazy_pattern(rf"{_COMMENT}|<!\[CDATA\[.*?(?:\]\]>|\Z)|&([^\W\d][\w.:-]*+);", re.DOTALL)
_PREDEFINED = frozenset({"amp", "lt", "gt", "quot", "apos"})
_QUOTE_ESCAPES = str.maketrans({'"': "&quot;", "'": "&apos;"})


def parse_xml(source: str) -> Document:
    """Returns the document's tree. Raises ValueError, with a message for people, if it has none."""
    source = source.lstrip()
    try:
        try:
            return turbohtml.parse_xml(source)
        except turbohtml.HTMLParseError as error:
            if error.error.code != "xml-undefined-entity":
                raise
        return turbohtml.parse_xml(_without_entities(source))
    except turbohtml.HTMLParseError as error:
        raise ValueError(f"The page is not well-formed XML: {error}") from None


def is_well_formed(source: str) -> bool:
    try:
        parse_xml(source)
    except ValueError:
        return False
    return True


def _without_entities(source: str) -> str:
    doctype = _DOCTYPE.match(source)
    end = doctype.end() if doctype else 0
    return source[:end] + _Entities(doctype[1] if doctype else "").expand(source[end:])


class _Entities:
    def __init__(self, doctype: str) -> None:
        # The first declaration of a name counts. One with no quoted value names a file or an address.
        self.declared = {name: value for name, value in reversed(_DECLARATION.findall(doctype)) if name}
        self.expanded: dict[str, str] = {}
        self.characters = 0

    def expand(self, text: str, depth: int = 0) -> str:
        return _REFERENCE.sub(lambda reference: self._replacement(reference, depth), text)

    def _replacement(self, reference: re.Match[str], depth: int) -> str:
        name = reference[1]
        if name is None or name in _PREDEFINED:
            return reference[0]
        if name not in self.declared:
            return "".join(f"&#{ord(character)};" for character in html5.get(f"{name};", "")) or reference[0]
        if name not in self.expanded:
            self.expanded[name] = self._value(name, depth)
        self.characters += len(self.expanded[name])
        if self.characters > MAX_ENTITY_CHARACTERS:
            raise ValueError(
                f"The XML's entities expand to more than the limit of {MAX_ENTITY_CHARACTERS:,} characters."
            )
        return self.expanded[name]

    def _value(self, name: str, depth: int) -> str:
        if not self.declared[name]:
            raise ValueError(f"The XML takes &{name}; from outside the page, and such entities are never read.")
        if depth == MAX_ENTITY_DEPTH:
            raise ValueError(f"The XML's entities nest deeper than the limit of {MAX_ENTITY_DEPTH} levels.")
        value = re.sub("&#(?:38|x26);(?=#?\\w+;)", "&", self.declared[name][1:-1])  # A declaration is unescaped once.
        return self.expand(value if "<" in value else value.translate(_QUOTE_ESCAPES), depth + 1)
