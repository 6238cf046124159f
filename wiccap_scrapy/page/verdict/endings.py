"""Recognises a document that stops before its end."""

import json
import re
from collections import Counter

from turbohtml import TokenType, tokenize

from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import text_of_markup
from wiccap_scrapy.patterns import lazy_pattern

_END_TAG_NEEDED = frozenset(
    "article aside blockquote div dl footer form h1 h2 h3 h4 header main nav ol pre script section select style table "  # noqa: SIM905
    "textarea title ul".split()
)
_END_TAG_OPTIONAL = frozenset({"dd", "dt", "head", "li", "option", "p", "td", "th", "tr"})
_BEFORE_CONTENT = frozenset({"html", "head", "title", "meta", "link", "base", "style"})
_INLINE = frozenset({"a", "b", "button", "em", "i", "span", "strong"})
_IN_TAG = lazy_pattern(r"""<(?:/?[a-z][\w-]*+(?:\s[^<>]*+)?|/)\Z|<!--(?!.*-->)""", re.IGNORECASE | re.DOTALL)
_MARKUP_START = lazy_pattern(r"[^\w<{\[]*(?:ï»¿)?\s*<")
_HTML_START = lazy_pattern(r"<html[\s>]", re.IGNORECASE)
_JSON_START = lazy_pattern(r"""\s*(?:\{\s*(?:"|\Z)|\[\s*(?:[\[{"]|\Z|-?[\d.]+\s*,))""")
_XML_ROOT = lazy_pattern(r"<([^\s<>?!/]+)[^>]*?(/?)>")


def is_cut_off(page: Page) -> bool:
    """Whether a document plainly stops in the middle, though all that was announced has arrived."""
    source = page.source
    if _JSON_START.match(source):
        return _is_json_cut_off(source)
    if page.kind == "xml":
        root = _XML_ROOT.search(re.sub(r"<!--.*?-->", "", source[:5000], flags=re.DOTALL))
        return bool(root and not root[2] and source.rfind(f"</{root[1]}") < 0)
    # Many pages are merely careless with their last end tags, so this one must also stop inside a tag or a text.
    if source[-200:].rstrip().endswith(">") or not _HTML_START.search(source, 0, 2000):
        return False
    outline = _Outline(source)
    return not outline.has_ended and (outline.stops_in_tag or (outline.lacks_end_tag and outline.closed.total() > 3))


def may_be_cut_off(source: str) -> bool:
    """Whether HTML that came with no length fails to show that it is whole. A lost connection looks like its end."""
    if source[-200:].rstrip().lower().endswith("</html>") or not _MARKUP_START.match(source):
        return False
    outline = _Outline(source)
    if outline.has_ended:
        return False
    if outline.stops_in_tag or outline.lacks_end_tag or outline.stops_in_element:
        return True
    if outline.opened.keys() <= _BEFORE_CONTENT and not (
        text_of_markup(source.rstrip("</")) or "refresh" in source.lower()
    ):
        return True
    return bool(outline.opened["html"] or outline.opened["body"]) and not outline.omits_end_tags


class _Outline:
    """Which tags HTML opens and closes. Those inside scripts and comments don't count."""

    def __init__(self, source: str) -> None:
        self.opened: Counter[str] = Counter()
        self.closed: Counter[str] = Counter()
        self._open: list[str] = []
        for token in tokenize(source):
            tag = token.tag or ""
            if token.type is TokenType.START_TAG:
                self.opened[tag] += 1
                self._open.append(tag)
            elif token.type is TokenType.END_TAG:
                self.closed[tag] += 1
                if self.closed[tag] <= self.opened[tag] and tag in self._open[-200:]:
                    while self._open.pop() != tag:
                        pass
        self.has_ended = bool(self.closed["html"] or self.closed["body"])
        self.stops_in_tag = _IN_TAG.search(source[-2000:]) is not None

    @property
    def lacks_end_tag(self) -> bool:
        return not _END_TAG_NEEDED.isdisjoint(self._open)

    @property
    def stops_in_element(self) -> bool:
        """Whether the last element is left open, though it needs an end tag or all others like it have one."""
        last = self._open[-1] if self._open else ""
        return last in _INLINE or (last in _END_TAG_OPTIONAL and self.opened[last] - 1 == self.closed[last] > 0)

    @property
    def omits_end_tags(self) -> bool:
        """Whether its author leaves out the end tags that HTML lets one leave out."""
        has_open_head = self.opened["body"] and self.opened["head"] > self.closed["head"]
        unclosed = sum(self.opened[tag] - self.closed[tag] for tag in _END_TAG_OPTIONAL)
        return bool(has_open_head) or unclosed > 1 or (unclosed == 1 and self.closed.total() > self.closed["head"] == 0)


def _is_json_cut_off(source: str) -> bool:
    if source.count("{") == source.count("}") and source.count("[") == source.count("]"):
        return False
    text = source.rstrip()
    try:
        json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # One document to a line.
            last = text.rpartition("\n")[2]
            return last != text and _is_json_cut_off(last)
        return error.msg.startswith("Unterminated string") or len(text) - error.pos <= len(r"\u123")
    except (ValueError, RecursionError):
        pass
    return False
