"""A rule file's bytes as a tree of elements that keep their lines, CDATA and comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from w3lib.encoding import read_bom

from wiccap_scrapy.problems import Code
from wiccap_scrapy.rule.errors import RuleError, RuleProblem

MAX_RULE_BYTES = 2 * 1024 * 1024
MAX_NESTING = 64

_DECLARATION = re.compile(r"\A((?:\s|<!--.*?-->)*+)<\?xml\s[^>]*\?>", re.DOTALL)
_DECLARED_ENCODING = re.compile(rb"(?:\s|<!--.*?-->)*+<\?xml\s[^>]*encoding\s*=\s*[\"']([\w.-]+)", re.DOTALL)
LINE_END = re.compile(r"\r\n?|\n")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_XML_FIXES = {
    expat.errors.XML_ERROR_INVALID_TOKEN: (
        "Write & as &amp; and < as &lt; (or put a pattern in <![CDATA[...]]>), and use straight quotes."
    ),
    expat.errors.XML_ERROR_UNDEFINED_ENTITY: "Write its & as &amp;, or put the text in <![CDATA[...]]>.",
    expat.errors.XML_ERROR_DUPLICATE_ATTRIBUTE: "Give each attribute once.",
    expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: "A rule is one <Wiccap> element, with nothing after it.",
}


@dataclass(eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[tuple[list[str], bool]] = field(default_factory=list)  # Runs of text, and whether each is CDATA.
    comments_before: list[str] = field(default_factory=list)
    comments_beside: list[str] = field(default_factory=list)
    comments_inside: list[str] = field(default_factory=list)
    end_line: int = 0

    @property
    def text(self) -> str:
        """The element's own text, stripped outside CDATA. CDATA can't hold a CR, so a lone &#13; is kept."""
        runs = (("".join(run), in_cdata) for run, in_cdata in self.pieces)
        return "".join(run if in_cdata or not run.strip("\r") else run.strip() for run, in_cdata in runs)

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def walk(self) -> Iterator["Element"]:
        yield self
        for child in self.children:
            yield from child.walk()


def parse_source(data: bytes | str, origin: str) -> Element:
    if len(data) > MAX_RULE_BYTES:
        message = f"The rule is larger than the limit of {MAX_RULE_BYTES >> 20} MB. Share parts with Like."
        raise RuleError(origin, [RuleProblem(0, message, Code.RULE_UNREADABLE)])
    text = data if isinstance(data, str) else decode_rule(data, origin)
    if odd := _NOT_TEXT.search(text):
        message = f"The character U+{ord(odd[0]):04X} is not text. Remove it, or save the file as UTF-8."
        raise RuleError(origin, [RuleProblem(_lines(text[: odd.start()]), message, Code.MALFORMED_XML)])
    # The declaration has done its work. Blanking it lets a comment stand before it, on the same lines.
    text = _DECLARATION.sub(lambda m: m[1] + "\n" * (_lines(m[0][len(m[1]) :]) - 1), text.removeprefix("\ufeff"))
    return _Builder(origin).build(text)


def decode_rule(data: bytes, origin: str) -> str:
    declared = _DECLARED_ENCODING.match(data)
    encoding = read_bom(data)[0] or (declared[1].decode() if declared else "utf-8")
    if declared and encoding.lower().startswith(("utf-16", "utf-32")):
        encoding = "utf-8"  # The declaration was readable as ASCII, so an editor has converted the file.
    try:
        if declared and b"<?xml".decode(encoding) != "<?xml":
            raise LookupError
        return data.decode(encoding)
    except (UnicodeError, LookupError) as error:
        line = _lines(data[: getattr(error, "start", 0)].decode("latin-1"))
        message = f"The file is not {encoding} text. Save it as UTF-8, or declare its real encoding."
        raise RuleError(origin, [RuleProblem(line, message, Code.MALFORMED_XML)]) from None


def _lines(text: str) -> int:
    return len(LINE_END.findall(text)) + 1


class _Builder:
    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.open = [Element("", {}, 0)]
        self.comments: list[str] = []
        self.parser = parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.CommentHandler = self._comment
        parser.StartCdataSectionHandler = lambda: self.open[-1].pieces.append(([], True))
        parser.EndCdataSectionHandler = lambda: self.open[-1].pieces.append(([], False))
        parser.StartDoctypeDeclHandler = lambda *_: self._refuse("A rule has no DTD. Remove the <!DOCTYPE>.")

    def build(self, text: str) -> Element:
        try:
            self.parser.Parse(text, True)
        except expat.ExpatError as error:
            cause, last = expat.errors.messages[error.code], self.open[-1]
            otherwise = f"Close the <{last.tag}> of line {last.line}." if last.tag else "Start with <Wiccap>."
            fix = _XML_FIXES.get(cause, otherwise)
            self._refuse(f"Not well-formed XML at column {error.offset + 1}: {cause}. {fix}")
        root = self.open[0].children[0]
        root.comments_beside += self.comments
        return root

    def _refuse(self, message: str) -> NoReturn:
        raise RuleError(
            self.origin, [RuleProblem(self.parser.CurrentLineNumber, message, Code.MALFORMED_XML)]
        ) from None

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self.open) > MAX_NESTING:
            self._refuse(f"Elements are nested deeper than the limit of {MAX_NESTING}. Use Like to recurse.")
        own = {
            name: value
            for name, value in attributes.items()
            if not name.startswith(("xmlns", "xsi:")) and not name.endswith("chemaLocation")
        }
        element = Element(tag, own, self.parser.CurrentLineNumber, comments_before=self.comments)
        self.comments = []
        self.open[-1].children.append(element)
        self.open.append(element)

    def _end(self, _tag: str) -> None:
        element = self.open.pop()
        element.end_line = self.parser.CurrentLineNumber
        element.comments_inside, self.comments = self.comments, []

    def _text(self, text: str) -> None:
        pieces = self.open[-1].pieces
        if not pieces:
            pieces.append(([], False))
        pieces[-1][0].append(text)

    def _comment(self, text: str) -> None:
        siblings = self.open[-1].children
        if siblings and siblings[-1].end_line == self.parser.CurrentLineNumber:
            siblings[-1].comments_beside.append(text)
        else:
            self.comments.append(text)
