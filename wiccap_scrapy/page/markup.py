"""Tells a string that is HTML from one that only speaks of tags."""

import html
import re

from wiccap_scrapy.page.kinds import HTML_TAGS
from wiccap_scrapy.patterns import lazy_pattern

_SIGN_OF_TAGS = lazy_pattern(r"</[a-z][a-z0-9]*\s*>|<(?:br|hr|img|p)\b[^<>]*>", re.IGNORECASE)
_ENTITY = lazy_pattern(r"&#?\w+;")
_TAG = lazy_pattern(r"<(?P<end>/?)(?P<name>[a-zA-Z][^\s/<>]*+)(?P<rest>[^<>]*+)>")
_MARKDOWN_CODE = lazy_pattern(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
# A line break may stand between any two words, so only these make it a word itself.
_BEFORE_NAMED_BREAK = lazy_pattern(
    r"\b(?:use|using|replace|remove|insert|vs\.?|html|alternative to|instead of|(?:why|what|how) (?:is|does|do)) \Z",
    re.IGNORECASE,
)
_AFTER_NAMED_BREAK = lazy_pattern(
    r" (?:tags?|elements?|vs|not working|doesn't|does not|is ignored)\b|\?", re.IGNORECASE
)
_BEFORE_WORD = frozenset(["", " ", "\n", "(", '"', "'"])
_AFTER_WORD = frozenset(["", " ", "\n", ")", '"', "'", ".", ",", "?", "!", ":", ";"])


def holds_markup(text: str) -> bool:
    """Whether a text has an end tag, a tag that needs none, or a character reference."""
    if "<" in text and _SIGN_OF_TAGS.search(text):
        return True
    return "&" in text and any(html.unescape(entity) != entity for entity in _ENTITY.findall(text))


def is_html(text: str) -> bool:
    """Whether a text holds markup and means it, unlike "Why is <br> ignored in <textarea>" or code in Markdown."""
    if not holds_markup(text):
        return False
    prose = text if text.lstrip().startswith("<") else _MARKDOWN_CODE.sub("code", text)
    tags = list(_TAG.finditer(prose))
    opened = {tag["name"].lower() for tag in tags if not tag["end"]}
    if any(tag["end"] and tag["name"].lower() in opened for tag in tags):
        return True
    return holds_markup(prose) and not any(map(_is_mentioned, tags))


def _is_mentioned(tag: re.Match[str]) -> bool:
    """Whether a tag with no partner is a word of the sentence, or no tag at all, as in List<String>."""
    name, text = tag["name"].lower(), tag.string
    if "=" in tag["rest"]:
        return False
    if name in ("br", "hr", "wbr"):
        words = text[max(tag.start() - 16, 0) : tag.start()]
        is_apart = words[-1:] in _BEFORE_WORD and text[tag.end() : tag.end() + 1] in _AFTER_WORD
        follows_verb = _BEFORE_NAMED_BREAK.search(words) and not text[tag.end() + 1 : tag.end() + 2].isupper()
        return is_apart and bool(follows_verb or _AFTER_NAMED_BREAK.match(text, tag.end()))
    if name not in HTML_TAGS:
        return True
    before, after = text[max(tag.start() - 2, 0) : tag.start()], text[tag.end() : tag.end() + 1]
    if name in ("p", "li") and not before[:1].isalnum():
        return False  # It starts a paragraph, and needs no end tag.
    return before[-1:] in _BEFORE_WORD and after in _AFTER_WORD
