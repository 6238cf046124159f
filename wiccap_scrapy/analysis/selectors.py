"""Short CSS selectors for an element, each with a cost that says how easily it would break."""

import re
from collections.abc import Iterator
from itertools import combinations, islice
from typing import NamedTuple

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.class_names import echoes, is_generated, is_layout, is_state, lasting_stem, name_cost
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.rule.writer import NOT_IN_XML

_MEANINGFUL = ("itemprop", "itemtype", "property")
_HOOK = re.compile(r"data-(.+-)?(test|testing|qa|cy|e2e|autom|automation|field|label|component|slot|hook|ui)(-?id)?")
_CHANGING = re.compile(r"data-(v-|astro-|react|n-|nimg|state|selected|active|index|loaded|aos|src|lazy)")
_ROLES = ("name", "rel", "role")
_TEXT_STYLES = ("size", "color", "face")
_LAYOUTS = ("width", "align", "valign", "bgcolor", "colspan", "target", "cellpadding", "border", "style")
_TAG_COSTS = {"h1": 0.9, "h2": 1.5, "h3": 1.5, "h4": 1.6, "title": 1.8}
_TAG_COSTS |= {"main": 1.2, "article": 1.4, "time": 1.2, "address": 1.2}
_TAG_COSTS |= {"div": 2.4, "span": 2.3, "font": 2.2, "tbody": 2.2}
_MOST_NAMES = 8


class _Cost:
    """How easily each part of a selector breaks. It orders the search, where 1 is about a meaningful class."""

    MICRODATA = 0.5
    HOOK = 1.0  # Sites keep these for their own tests, through restylings.
    ROLE = 1.2
    CUSTOM_TAG = 1.3
    END_OF_ID = 1.5
    NAMED = 1.85  # An element with a selector below this says what it is.
    TAG = 1.9
    NUMBERED = 1.9
    DATA_ATTRIBUTE = 2.0
    LINK_TARGET = 2.3
    WEAK = 2.5
    LOOKS = 2.7
    # These are added to the cost of another part.
    ID = -0.1
    ECHO = -0.7
    STEM = 0.3
    LEVEL = 0.04
    CHILD = 0.3
    NEIGHBOUR = 0.6
    SECOND_ANCESTOR = 1.2
    FIRST = 1.7
    HOLDING = 1.8
    POSITION = 2.2
    PINNED = 0.1
    CONTEXT_SHARE = 0.35  # The share of a selector's cost that it adds as the context of another.


class Selector(NamedTuple):
    css: str
    cost: float
    reason: str


def hook_of(element: Element) -> str:
    """Return the name that the site gives an element for its own tests or scripts, as in data-testid, if any."""
    return next((element.attr(name) or "" for name in element.attrs if _HOOK.fullmatch(name)), "")


def css_string(text: str) -> str:
    if re.fullmatch(r"[A-Za-z][A-Za-z\d_-]*", text):
        return text
    escaped = re.sub(r"(['\\])", r"\\\1", text)
    return "'" + NOT_IN_XML.sub(lambda match: rf"\{ord(match[0]):x} ", escaped) + "'"


class Selectors:
    """Makes selectors for the elements of one scope.

    `field` is the name of what is sought. Nothing is built on `value`, which other pages won't have.
    """

    def __init__(self, index: TextIndex, field: str = "", value: str = "") -> None:
        self.index = index
        self.field = field
        self.value = re.sub(r"\W", "", compact(value))
        self._described: dict[Element, list[Selector]] = {}

    def for_element(self, element: Element) -> list[Selector]:
        """Return every selector for an element, cheapest first. Each may match other elements too."""
        cheapest: dict[str, Selector] = {}
        for selector in sorted(self._all(element), key=lambda selector: selector.cost):
            cheapest.setdefault(selector.css, selector)
        return list(cheapest.values())

    def describe(self, element: Element) -> list[Selector]:
        """Return the selectors that use only the element's own tag and attributes, cheapest first."""
        if element not in self._described:
            self._described[element] = sorted(self._descriptions(element), key=lambda selector: selector.cost)
        return self._described[element]

    def _descriptions(self, element: Element) -> Iterator[Selector]:
        tag = escape_identifier(element.tag)
        yield _by_tag(element)
        for kind in ("id", "class"):
            names = sorted((element.attr(kind) or "").split(), key=is_layout)
            usable = (self._by_name(tag, kind, name) for name in names if not self._is_value(name))
            yield from islice(filter(None, usable), _MOST_NAMES)
        yield from _by_utilities(tag, element)
        yield from self._by_attributes(tag, element)
        yield from self._by_data_attributes(tag, element)
        for stem in _link_stems(element.attr("href") or ""):
            if not self._is_value(stem):
                yield Selector(f"{tag}[href*={css_string(stem)}]", _Cost.LINK_TARGET, "where it links to")

    def _by_name(self, tag: str, kind: str, name: str) -> Selector | None:
        """Select by an id or a class, or by the lasting part of a generated one."""
        if (cost := name_cost(name, self.field)) is not None:
            if kind == "id":
                return Selector(f"#{escape_identifier(name)}", cost + _Cost.ID, f"the id {name}")
            return Selector(f"{tag}.{escape_identifier(name)}", cost, f"the class {name}")
        if stem := lasting_stem(name):
            is_numbered = name.removeprefix(stem).isdigit()
            cost = (name_cost(stem.strip("-_"), self.field) or 0) + _Cost.STEM
            css = f"{tag}[{kind}*={css_string(stem)}]"
            return Selector(css, max(cost, _Cost.NUMBERED) if is_numbered else cost, f"the stem of the {kind}")
        if kind == "id" and (end := re.search(r"_[A-Za-z]{4,}$", name)) and not is_generated(end[0][1:]):
            return Selector(f"{tag}[id$={css_string(end[0])}]", _Cost.END_OF_ID, "the end of the id")
        return None

    def _by_attributes(self, tag: str, element: Element) -> Iterator[Selector]:
        for name in (*_MEANINGFUL, *_ROLES, *_TEXT_STYLES, *_LAYOUTS):
            text = element.attr(name)
            if not text or not self._may_quote(text):
                continue
            css = f"{tag}[{name}={css_string(text)}]"
            if name in _TEXT_STYLES or name in _LAYOUTS:
                yield Selector(css, _Cost.LOOKS + len(text) / 50, f"its {name}")
            elif not re.search(r"\d{2}", text) or name == "itemprop":
                yield Selector(css, _Cost.MICRODATA if name == "itemprop" else _Cost.ROLE, f"its {name} {text}")

    def _by_data_attributes(self, tag: str, element: Element) -> Iterator[Selector]:
        names = [name for name in element.attrs if re.fullmatch(r"data-[a-z\d-]+", name) and not _CHANGING.match(name)]
        for name in sorted(names, key=lambda name: not (_HOOK.fullmatch(name) or echoes(name, self.field)))[:3]:
            text = element.attr(name) or ""
            if _HOOK.fullmatch(name) and text and self._may_quote(text):
                cost = _Cost.HOOK + _Cost.ECHO if echoes(text, self.field) else _Cost.HOOK
                if numbered := re.match(r"([A-Za-z][A-Za-z_.:-]{2,}[-_:])[a-f]*\d", text):
                    css = f"{tag}[{name}^={css_string(numbered[1])}]"
                    yield Selector(css, cost + _Cost.STEM, f"the start of its {name}")
                if not re.search(r"\d{2}", text):
                    css = f"{tag}[{name}={css_string(text)}]"
                    yield Selector(css, _Cost.NUMBERED if numbered else cost, f"its {name} {text}")
            elif not is_generated(name):
                cost = _Cost.DATA_ATTRIBUTE + _Cost.ECHO if echoes(name, self.field) else _Cost.DATA_ATTRIBUTE
                yield Selector(f"{tag}[{name}]", cost, f"its {name}")

    def _may_quote(self, text: str) -> bool:
        return len(text) < 48 and text.isprintable() and not self._is_value(text)

    def _is_value(self, name: str) -> bool:
        bare = re.sub(r"[\W_]", "", name.casefold())
        return (
            len(self.value) > 2
            and len(bare) > 2
            and (self.value in bare or (bare in self.value and 2 * len(bare) > len(self.value)))
        )

    def _all(self, element: Element) -> Iterator[Selector]:
        own = self.describe(element)
        related = list(self._by_relatives(element, own[0]))
        yield from (*own, *related)
        ends = [*dict.fromkeys([*own[:3], _by_tag(element)]), *related]
        ancestors = self.index.ancestors(element)
        named = [level for level, above in enumerate(ancestors) if self.describe(above)[0].cost < _Cost.NAMED][:6]
        styled = [level for level, above in enumerate(ancestors[:8]) if len(self.describe(above)) > 1][:4]
        for level in sorted({*named, *styled, *range(min(3, len(ancestors)))}):
            for anchor in self.describe(ancestors[level])[:3]:
                yield from _under(anchor, [*reversed(ancestors[:level]), element], ends)
        for lower, upper in combinations(named[:4], 2):
            far, near = self.describe(ancestors[upper])[0], self.describe(ancestors[lower])[0]
            cost = _Cost.SECOND_ANCESTOR + _Cost.CONTEXT_SHARE * (far.cost + near.cost + own[0].cost)
            yield Selector(f"{far.css} {near.css} {own[0].css}", cost, far.reason)
        if isinstance(self.index.root, Element):
            yield from _under(Selector("", 1, "its place"), [*reversed(ancestors), element], ends)

    def _by_relatives(self, element: Element, own: Selector) -> Iterator[Selector]:
        """Narrow an element's own selector by its first children, or by the sibling before it."""
        children = (child for child in element.children if isinstance(child, Element))
        for child in islice(children, 2):
            for inner in self.describe(child)[:2]:
                yield Selector(f"{own.css}:has(> {inner.css})", own.cost + _Cost.HOLDING, "what it holds")
        before = next((node for node in element.previous_siblings if isinstance(node, Element)), None)
        for neighbour in self.describe(before)[:2] if before else ():
            cost = own.cost + _Cost.NEIGHBOUR + _Cost.CONTEXT_SHARE * neighbour.cost
            yield Selector(f"{neighbour.css} + {own.css}", cost, "its neighbour")


def _by_tag(element: Element) -> Selector:
    tag = escape_identifier(element.tag)
    return Selector(tag, _TAG_COSTS.get(tag, _Cost.CUSTOM_TAG if "-" in tag else _Cost.TAG), f"the tag {tag}")


def _by_utilities(tag: str, element: Element) -> Iterator[Selector]:
    """Yield selectors by two utility classes, for an element that has no others, since one alone is seldom its own."""
    names = [name for name in (element.attr("class") or "").split() if not is_generated(name) and not is_state(name)]
    if all(map(is_layout, names)):
        names.sort(key=lambda name: not name.startswith(("text-", "font-")))
        for pair in combinations(map(escape_identifier, names[:3]), 2):
            yield Selector(".".join((tag, *pair)), _Cost.LOOKS, "its looks")


def _under(anchor: Selector, path: list[Element], ends: list[Selector]) -> Iterator[Selector]:
    """Yield selectors that lead from an ancestor down a path of elements, and finish with one of `ends`."""

    def joined(css: str, end: Selector, extra: float) -> Selector:
        best, other = sorted((anchor, end), key=lambda selector: selector.cost)
        cost = best.cost + _Cost.CONTEXT_SHARE * other.cost + max(other.cost - _Cost.WEAK, 0) / 2
        cost += _Cost.LEVEL * len(path) + extra
        return Selector(css.strip(), cost, best.reason)

    tags = [escape_identifier(step.tag) for step in path]
    for end in ends:
        if anchor.css:
            yield joined(f"{anchor.css} {end.css}", end, 0)
        if len(path) <= 4:
            yield joined(" > ".join([anchor.css or ":scope", *tags[:-1], end.css]), end, _Cost.CHILD * len(path))
    reason = f"its position under {anchor.reason}" if anchor.css else "its position"
    for chosen in _position_choices(path):
        steps = " ".join(tags[level] + position for level, position in chosen.items())
        if len(path) - 1 not in chosen:
            steps += f" {ends[0].css}"
        extra = sum(_Cost.FIRST if position == ":first-of-type" else _Cost.POSITION for position in chosen.values())
        yield joined(f"{anchor.css} {steps}", ends[0], extra)._replace(reason=reason)
        if 0 in chosen:
            yield joined(f"{anchor.css or ':scope'} > {steps}", ends[0], extra + _Cost.PINNED)._replace(reason=reason)


def _position_choices(path: list[Element]) -> list[dict[int, str]]:
    """Return the ways to pin one or two levels of a path by their position."""
    positions = [(level, position) for level, step in enumerate(path[:8]) for position in _positions(step)]
    pairs = (dict(pair) for pair in combinations(positions[-4:], 2))
    return [{level: position} for level, position in positions] + [pair for pair in pairs if len(pair) == 2]


def _positions(element: Element) -> Iterator[str]:
    def count_alike(nodes: Iterator[object]) -> int:
        return sum(isinstance(node, Element) and node.tag == element.tag for node in islice(nodes, 60))

    before, after = count_alike(element.previous_siblings), count_alike(element.next_siblings)
    if after and not before:
        yield ":first-of-type"
    if 0 < before < 20:
        yield f":nth-of-type({before + 1})"
    if before and not after:
        yield ":last-of-type"


def _link_stems(href: str) -> list[str]:
    """Return the parts of an address that say what kind of page it is."""
    if href.startswith(("mailto:", "tel:")):
        return [href.partition(":")[0] + ":"]
    path = re.sub(r"^(\w+:)?//[^/]*", "", href)
    folders = re.findall(r"(?=(/[A-Za-z_-]{1,20}/))", path.partition("?")[0])[:2]
    return folders + re.findall(r"[\w.-]*\?[A-Za-z_]+=?", path)[:1]
