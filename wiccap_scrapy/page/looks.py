"""How an element's text is shown: hidden, struck out, raised, or as usual."""

import re
from collections.abc import Mapping
from enum import IntFlag
from functools import cached_property, lru_cache
from typing import NamedTuple

from turbohtml import Element, Node
from turbohtml.cssom import StyleDeclaration, StyleSheet

from wiccap_scrapy.patterns import lazy_pattern


class Look(IntFlag):
    """The values are stored in recordings of rendered pages, and crawl/browser/scripts/dom.js uses the names."""

    USUAL = 0
    HIDDEN = 1
    SPOKEN = 2  # For screen readers only.
    STRUCK = 4
    RAISED = 8
    SMALL = 16  # Set as cents are, though not plainly raised.
    UNSPOKEN = 32  # Shown, but kept from screen readers, which often get a copy.
    NOTE = 64  # A footnote mark or a sort key: never the value.


UNSHOWN = Look.HIDDEN | Look.SPOKEN

_TAGS = dict.fromkeys(("s", "del", "strike"), Look.STRUCK) | {
    "sup": Look.RAISED,
    "sub": Look.SMALL,
    "small": Look.SMALL,
}
# Each is matched against one class name, written in lower case with hyphens between its words.
_CLASSES = {
    Look.HIDDEN: r"(u-|is-|a-|aok-)?(hidden|hide|invisible)|d(isplay)?-none|(sm|md|lg|xl):hidden",
    Look.HIDDEN | Look.NOTE: r"sort-?(key|value)",
    Look.SPOKEN: r"(?!not-)([\w-]+-)?(sr-only|visually-?hidden|screen-?reader(-text|-only)?|off-?screen|show-for-sr"
    r"|assistive-text|a11y-(text|hidden)|hidden-visually|element-invisible)(-[\w-]+)?",
    Look.STRUCK: r"(?!not?-)([\w-]+-)?(line-?through|strike(d|through|out)?|struck|crossed(-out)?)(-[\w-]+)?",
    Look.SMALL: r"[\w-]*\b(cents?|centavos|pence|penny|fraction(al)?|decimals?|mantissa|sup|super(script)?)\b[\w-]*",
    Look.NOTE: r"footnote(-?(ref|reference|mark|marker|link))?|fn-?ref|noteref",
}
_SHOWN_WHEN_WIDE = lazy_pattern(
    r"\b(sm|md|lg|xl):(inline|block|flex|grid|table|not-sr-only)|\bd-(sm|md|lg|xl)-(?!none)"
)
_PROPERTIES = frozenset(
    [
        "display",
        "visibility",
        "opacity",
        "font-size",
        "position",
        "clip",
        "clip-path",
        "left",
        "top",
        "width",
        "text-decoration",
        "text-decoration-line",
        "vertical-align",
    ]
)
_ZERO = lazy_pattern(r"0(\.0+)?[a-z%]*")
_SMALLER = lazy_pattern(r"smaller|(x+-)?small|0?\.[1-8]\d*em|[1-8]\d%|(\d|1[0-4])px")
_FAR_OFF = lazy_pattern(r"-\d{3,}")
_SELECTOR_KEY = lazy_pattern(r"([.#]?[\w-]+)(?:\[[^\]]*\]|:[\w-]+(?:\([^()]*\))?)*$")
_BROWSER_NOTE = "<!--wiccap-looks "


def own_look(element: Element) -> Look:
    """Returns the look that an element's own tag and attributes give it."""
    style, is_hidden = element.attr("style"), element.attr("hidden") is not None
    return look_of_tag(element.tag, element.attr("class"), style, is_hidden, bool(style) and _is_leaf(element))


@lru_cache(maxsize=8192)
def look_of_tag(tag: str, classes: str | None, style: str | None, is_hidden: bool, is_leaf: bool = False) -> Look:
    """Returns the look that a start tag gives. A leaf has no element inside."""
    look = _TAGS.get(tag, Look.USUAL) | _look_of_classes(classes or "")
    if is_hidden:
        look |= Look.HIDDEN
    if not style:
        return look
    declared = _declarations(StyleDeclaration.parse(style))
    return _styled(look & ~Look.HIDDEN if "display" in declared else look, declared, is_leaf)


def browser_note(looks: Mapping[int, int]) -> str:
    """Returns the comment that ends a rendered page. It holds the browser's looks, by each element's position."""
    return _BROWSER_NOTE + " ".join(f"{position}:{look}" for position, look in looks.items()) + "-->"


def split_browser_note(source: str) -> tuple[str, str | None]:
    """Returns a page's source without its browser note, and what the note holds."""
    if source.endswith("-->"):
        page, found, note = source[:-3].rpartition(_BROWSER_NOTE)
        if found and re.fullmatch(r"(?:\d{1,9}:\d\d?\b ?)*+", note):
            return page, note
    return source, None


class _StyleRule(NamedTuple):
    rank: tuple[bool, int, int]  # Whether it is important, and its counts of ids and of classes.
    selector: str
    declarations: dict[str, str]


class Looks:
    """The looks of one page's elements: as the browser noted them, or else from the markup and <style> elements."""

    def __init__(self, root: Node, note: str | None) -> None:
        self._root = root
        self._note = note

    def of(self, element: Element) -> Look:
        look = own_look(element)
        if element in self._noted:
            look = look & (Look.RAISED | Look.SMALL | Look.NOTE) | self._noted[element]
        elif self._sheets and (declared := self._declared(element)):
            look = _styled(look, declared, _is_leaf(element))
            if _SHOWN_WHEN_WIDE.search(element.attr("class") or ""):  # By a rule in @media, which is not read.
                look &= ~UNSHOWN
        if element.attr("aria-hidden") == "true":
            look |= Look.UNSPOKEN
        return look

    @cached_property
    def _noted(self) -> dict[Element, Look]:
        if self._note is None:
            return {}
        looks = {int(position): int(look) for position, look in re.findall(r"(\d+):(\d+)", self._note)}
        return {element: Look(looks.get(position, 0)) for position, element in enumerate(self._root.select("*"))}

    @cached_property
    def _sheets(self) -> list[dict[str, list[tuple[int, _StyleRule]]]]:
        styles = (style for style in self._root.select("style") if not style.closest("noscript, template"))
        return [_rules_by_key(style.text) for style in styles if style.attr("media") in (None, "", "all", "screen")]

    def _declared(self, element: Element) -> dict[str, str]:
        keys = ["", element.tag, f"#{element.attr('id')}", *(f".{c}" for c in (element.attr("class") or "").split())]
        rules = [
            (rule.rank, number, position, rule.declarations)
            for number, sheet in enumerate(self._sheets)
            for key in keys
            for position, rule in sheet.get(key, ())
            if _matches(element, rule.selector)
        ]
        if not rules:
            return {}
        inline = _declarations(StyleDeclaration.parse(element.attr("style") or ""))
        rules.append(((False, 1000, 0), 0, 0, inline))
        return {name: value for rule in sorted(rules, key=lambda rule: rule[:3]) for name, value in rule[3].items()}


@lru_cache(maxsize=32)  # A site's pages share their styles.
def _rules_by_key(css: str) -> dict[str, list[tuple[int, _StyleRule]]]:
    """Returns the rules that bear on looks, with their positions, by the class, id or tag that ends the selector."""
    rules: dict[str, list[tuple[int, _StyleRule]]] = {}
    for position, rule in enumerate(StyleSheet(css).rules):
        if not (declarations := _declarations(rule.style)):
            continue
        is_important = any(map(rule.style.important, declarations))
        for selector in map(str.strip, re.split(r",(?![^()]*\))", rule.selector_text)):
            key = None if "\\" in selector else _SELECTOR_KEY.search(selector[-200:])
            if key or selector.endswith("]"):
                rank = (is_important, selector.count("#"), len(re.findall(r"[.\[:]", selector)))
                rules.setdefault(key[1] if key else "", []).append((position, _StyleRule(rank, selector, declarations)))
    return rules


def _is_leaf(element: Element) -> bool:
    return element.select_one("*") is None


def _matches(element: Element, selector: str) -> bool:
    try:
        return element.matches(selector)
    except ValueError:  # A browser too skips a selector that it doesn't know.
        return False


def _declarations(style: StyleDeclaration) -> dict[str, str]:
    return {name: style[name].lower() for name in style if name in _PROPERTIES}


def _look_of_classes(classes: str) -> Look:
    look = Look.USUAL
    for name in re.sub(r"(?<=[a-z])(?=[A-Z])|_+", "-", classes[:1000]).lower().split():
        for meaning, pattern in _CLASSES.items():
            if re.fullmatch(pattern, name):
                look |= meaning
    return look & ~UNSHOWN if _SHOWN_WHEN_WIDE.search(classes) else look


def _styled(look: Look, style: dict[str, str], is_leaf: bool) -> Look:
    """Returns a look as changed by CSS declarations."""
    display, size = style.get("display"), style.get("font-size", "")
    if display == "none" or style.get("visibility") in ("hidden", "collapse") or style.get("opacity") == "0":
        look |= Look.HIDDEN
    elif (is_leaf and _ZERO.fullmatch(size)) or _is_out_of_sight(style):  # An inner element may set a size again.
        look |= Look.SPOKEN
    if decoration := style.get("text-decoration-line") or style.get("text-decoration"):
        look = look | Look.STRUCK if "line-through" in decoration else look & ~Look.STRUCK
    if style.get("vertical-align") == "super":
        look |= Look.RAISED
    elif (
        style.get("vertical-align") in ("top", "text-top")
        or _SMALLER.fullmatch(size)
        or style.get("top", "")[:1] == "-"
    ):
        look |= Look.SMALL
    return look


def _is_out_of_sight(style: dict[str, str]) -> bool:
    if style.get("position") not in ("absolute", "fixed"):
        return False
    is_clipped = style.get("clip", "").startswith("rect") or style.get("clip-path") in ("inset(50%)", "inset(100%)")
    is_far_off = any(_FAR_OFF.match(style.get(side, "")) for side in ("left", "top"))
    return is_clipped or is_far_off or style.get("width") in ("0", "1px")
