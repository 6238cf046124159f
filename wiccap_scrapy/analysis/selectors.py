"""Short CSS selectors for an element, each with a cost that says how easily it would break."""

import re
from collections.abc import Iterator
from itertools import combinations, islice
from typing import NamedTuple

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.class_names import is_generated, name_cost
from wiccap_scrapy.analysis.text_index import TextIndex, compact

_MEANINGFUL = ("itemprop", "itemtype", "property")
_TEST_HOOKS = ("data-testid", "data-test", "data-qa", "data-field", "data-label")
_ROLES = ("name", "rel", "role")
_TEXT_STYLES = ("size", "color", "face")
_LAYOUTS = ("width", "align", "valign", "bgcolor", "colspan", "target", "cellpadding", "border", "style")
_TAG_COSTS = {"h1": 0.9, "h2": 1.5, "h3": 1.5, "h4": 1.6, "title": 1.8}
_TAG_COSTS |= {"main": 1.2, "article": 1.4, "time": 1.2, "address": 1.2}
_TAG_COSTS |= {"div": 2.4, "span": 2.3, "font": 2.2, "tbody": 2.2}
_POSITION = 2.2
_STEP = 0.35  # The share of a selector's cost that it adds as the context of another.


class Selector(NamedTuple):
    css: str
    cost: float
    reason: str


def css_string(text: str) -> str:
    return text if re.fullmatch(r"[A-Za-z][A-Za-z\d_-]*", text) else "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"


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
            for name in (element.attr(kind) or "").split()[:8]:
                if not self._is_value(name) and (selector := self._by_name(tag, kind, name)):
                    yield selector
        yield from self._by_attributes(tag, element)
        for stem in _link_stems(element.attr("href") or ""):
            if not self._is_value(stem):
                yield Selector(f"{tag}[href*={css_string(stem)}]", 2.3, "where it links to")

    def _by_name(self, tag: str, kind: str, name: str) -> Selector | None:
        """Select by an id or a class, or by the lasting part of a generated one."""
        if (cost := name_cost(name, self.field)) is not None:
            if kind == "id":
                return Selector(f"#{escape_identifier(name)}", cost - 0.1, f"the id {name}")
            return Selector(f"{tag}.{escape_identifier(name)}", cost, f"the class {name}")
        if stem := re.match(r"[A-Za-z][A-Za-z_-]{2,}[-_](?=[\dA-Za-z]+$)", name):
            if name_cost(stem[0].strip("-_")) and not stem[0].startswith(("css-", "jsx-", "svelte-")):
                return Selector(f"{tag}[{kind}*={css_string(stem[0])}]", 1.9, f"the stem of the {kind}")
        elif kind == "id" and (end := re.search(r"_[A-Za-z]{4,}$", name)) and not is_generated(end[0][1:]):
            return Selector(f"{tag}[id$={css_string(end[0])}]", 1.5, "the end of the id")
        return None

    def _by_attributes(self, tag: str, element: Element) -> Iterator[Selector]:
        for name in (*_MEANINGFUL, *_TEST_HOOKS, *_ROLES, *_TEXT_STYLES, *_LAYOUTS):
            text = element.attr(name)
            if not text or len(text) >= 48 or "\n" in text or self._is_value(text):
                continue
            css = f"{tag}[{name}={css_string(text)}]"
            if name in _TEXT_STYLES or name in _LAYOUTS:
                yield Selector(css, 2.7 + len(text) / 50, f"its {name}")
            elif not re.search(r"\d{2}", text):
                yield Selector(css, 0.5 if name == "itemprop" else 1.2, f"its {name} {text}")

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
        named = [level for level, above in enumerate(ancestors) if self.describe(above)[0].cost < 1.85][:6]
        styled = [level for level, above in enumerate(ancestors[:8]) if len(self.describe(above)) > 1][:4]
        for level in sorted({*named, *styled, *range(min(3, len(ancestors)))}):
            for anchor in self.describe(ancestors[level])[:3]:
                yield from _under(anchor, [*reversed(ancestors[:level]), element], ends)
        for lower, upper in combinations(named[:4], 2):
            far, near = self.describe(ancestors[upper])[0], self.describe(ancestors[lower])[0]
            yield Selector(
                f"{far.css} {near.css} {own[0].css}", 1.2 + _STEP * (far.cost + near.cost + own[0].cost), far.reason
            )
        if isinstance(self.index.root, Element):
            yield from _under(Selector("", 1.0, "its place"), [*reversed(ancestors), element], ends)

    def _by_relatives(self, element: Element, own: Selector) -> Iterator[Selector]:
        """Narrow an element's own selector by its first children, or by the sibling before it."""
        children = (child for child in element.children if isinstance(child, Element))
        for child in islice(children, 2):
            for inner in self.describe(child)[:2]:
                yield Selector(f"{own.css}:has(> {inner.css})", own.cost + 1.8, "what it holds")
        before = next((node for node in element.previous_siblings if isinstance(node, Element)), None)
        for neighbour in self.describe(before)[:2] if before else ():
            yield Selector(f"{neighbour.css} + {own.css}", own.cost + 0.6 + _STEP * neighbour.cost, "its neighbour")


def _by_tag(element: Element) -> Selector:
    tag = escape_identifier(element.tag)
    return Selector(tag, _TAG_COSTS.get(tag, 1.9), f"the tag {tag}")


def _under(anchor: Selector, path: list[Element], ends: list[Selector]) -> Iterator[Selector]:
    """Yield selectors that lead from an ancestor down a path of elements, and finish with one of `ends`."""

    def joined(css: str, end: Selector, extra: float) -> Selector:
        best, other = sorted((anchor, end), key=lambda selector: selector.cost)
        cost = best.cost + _STEP * other.cost + 0.5 * max(other.cost - 2.5, 0) + 0.04 * len(path) + extra
        return Selector(css.strip(), cost, best.reason)

    tags = [escape_identifier(step.tag) for step in path]
    for end in ends:
        if anchor.css:
            yield joined(f"{anchor.css} {end.css}", end, 0)
        if len(path) <= 4:
            yield joined(" > ".join([anchor.css or ":scope", *tags[:-1], end.css]), end, 0.3 * len(path))
    reason = f"its position under {anchor.reason}" if anchor.css else "its position"
    for chosen in _position_choices(path):
        steps = " ".join(tags[level] + position for level, position in chosen.items())
        if len(path) - 1 not in chosen:
            steps += f" {ends[0].css}"
        extra = sum(_POSITION - 0.5 if position == ":first-of-type" else _POSITION for position in chosen.values())
        yield joined(f"{anchor.css} {steps}", ends[0], extra)._replace(reason=reason)
        if 0 in chosen:
            yield joined(f"{anchor.css or ':scope'} > {steps}", ends[0], extra + 0.1)._replace(reason=reason)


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
