"""A rule's text as an editor shows it, and as its file holds it."""

import re
from contextlib import suppress

from w3lib.encoding import read_bom

from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.reader import read_rule
from wiccap_scrapy.rule.source import LINE_END, decode_rule
from wiccap_scrapy.rule.text.lines import usual_line_end

_BOM = "\ufeff"
_DECLARED = re.compile(r"""\A((?:\s|<!--.*?-->)*+<\?xml\s[^>]*encoding\s*=\s*["'])([\w.-]+)""", re.DOTALL)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def as_shown(text: str) -> str:
    """Returns the text with no byte order mark, and with line feeds for line ends."""
    return LINE_END.sub("\n", text.removeprefix(_BOM))


def as_kept(shown: str, former: str) -> str:
    """Returns an edit of `as_shown(former)` with the mark and the line ends that `former` had."""
    old, new = _LINE.findall(former.removeprefix(_BOM)), _LINE.findall(as_shown(shown))
    line_end = usual_line_end(former)
    lines = [line.replace("\n", line_end) for line in new]
    shared = min(len(old), len(new))
    for positions in (range(shared), range(-1, -shared - 1, -1)):
        for at in positions:
            if as_shown(old[at]) != new[at]:
                break
            lines[at] = old[at]
    return (_BOM if former.startswith(_BOM) else "") + "".join(lines)


def encode_rule(text: str, former: bytes = b"") -> bytes:
    """Returns the text in the encoding that it declares or, if it has a byte order mark, in that of its former file.

    A character that the encoding lacks is written as a reference. Where that would change the rule, it becomes UTF-8.
    """
    if text.startswith(_BOM):
        return text.encode(read_bom(former)[0] or "utf-8")
    declared = _DECLARED.match(text)
    if not declared or declared[2].lower().startswith(("utf-16", "utf-32")):  # With no mark, these are read as UTF-8.
        return text.encode()
    with suppress(LookupError, UnicodeError, RuleError):
        data = text.encode(declared[2], "xmlcharrefreplace")
        if decode_rule(data, "") == text or read_rule(data) == read_rule(text):
            return data
    return _DECLARED.sub(r"\1UTF-8", text).encode()
