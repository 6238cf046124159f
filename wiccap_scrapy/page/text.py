"""Text as a reader sees it."""

from collections.abc import Sequence
from functools import lru_cache

from turbohtml import Element, Node, Text, Token, TokenType, tokenize

from wiccap_scrapy.page.looks import UNSHOWN, look_of_tag

_BLOCK_NAMES = """address article aside blockquote body br caption center dd details dialog dir div dl dt
fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li main menu nav ol
optgroup option p pre section select summary table tbody td textarea tfoot th thead title tr ul"""
BLOCKS = frozenset(_BLOCK_NAMES.split())
UNSEEN = frozenset({"script", "style", "template", "noscript", "noframes", "iframe", "head", "title"})
_EMPTY = frozenset({"img", "input", "wbr", "meta", "link", "source", "area"})

_OpenTag = tuple[str | None, int | None]  # Its name and, if it hides its text, the piece at which that starts.


def collapse(text: str) -> str:
    return " ".join(text.split())


def text_of(nodes: Sequence[Node]) -> str:
    """Returns the text of nodes on one line. Hidden text is kept, as "read more" is hidden too, but set apart."""
    if len(nodes) == 1 and isinstance(only := nodes[0], Text):
        return collapse(only.data)
    pieces = []
    pending: list[Node | None] = list(reversed(nodes))
    while pending:
        node = pending.pop()
        if isinstance(node, Text):
            pieces.append(node.data)
        elif isinstance(node, Element):
            if (tag := node.tag) not in UNSEEN:
                if tag in BLOCKS or (_is_hidden(node) and _has_words(node.text)):
                    pieces.append(" ")
                    pending.append(None)
                pending.extend(node.children[::-1])
        elif node is None:
            pieces.append(" ")
    return collapse("".join(pieces))


def text_of_markup(markup: str) -> str:
    """Returns the visible text of markup. It reads tokens, since a piece cut from a page has no tree."""
    if "<" not in markup and "&" not in markup:
        return collapse(markup)
    pieces = []
    unseen = None
    opened: list[_OpenTag] = []
    for token in tokenize(markup):
        if unseen:
            unseen = None if token.type is TokenType.END_TAG and token.tag == unseen else unseen
        elif token.type is TokenType.TEXT:
            pieces.append(token.data or "")
        elif token.type is TokenType.START_TAG and token.tag in UNSEEN and token.tag != "head":
            unseen = token.tag
        elif token.tag in BLOCKS:
            pieces.append(" ")
        else:
            _follow_inline_tag(token, opened, pieces)
    return collapse("".join(pieces))


def _follow_inline_tag(token: Token, opened: list[_OpenTag], pieces: list[str]) -> None:
    """Keeps track of the open tags, and sets the text of a hidden element apart when it ends."""
    if token.type is TokenType.START_TAG and token.tag not in _EMPTY:
        opened.append((token.tag, len(pieces) if _is_hidden(token) else None))
    elif token.type is TokenType.END_TAG and opened and opened[-1][0] == token.tag:
        start = opened.pop()[1]
        if start is not None and _has_words(hidden := "".join(pieces[start:])):
            pieces[start:] = [f" {hidden} "]


def _is_hidden(tag: Element | Token) -> bool:
    return _hides(tag.attr("class"), tag.attr("style"), tag.attr("hidden") is not None)


@lru_cache(maxsize=8192)
def _hides(classes: str | None, style: str | None, is_hidden: bool) -> bool:
    return bool(look_of_tag("span", classes, style, is_hidden) & UNSHOWN)


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
