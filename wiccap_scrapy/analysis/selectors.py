"""Short CSS selectors for an element, each with a cost that says how easily it would break."""

import re
from collections.abc import Iterator
from itertools import combinations, islice
from typing import NamedTuple

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.class_names import is_generated, name_cost
from wiccap_scrapy.analysis.text_index import TextIndex, compact

_MEANINGFUL = (
    "itemprop",
    "itemtype",
    "property",
    "data-testid",
    "data-test",
    "data-qa",
    "data-field",
    "data-label",
    "name",
    "rel",
    "role",
)
_PRESENTATIONAL = (
    "size",
    "color",
    "face",
    "width",
    "align",
    "valign",
    "bgcolor",
    "colspan",
    "target",
    "cellpadding",
    "border",
    "style",
)
_TAG_COSTS = {
    "h1": 0.9,
    "title": 1.8,
    "main": 1.2,
    "article": 1.4,
    "time": 1.2,
    "address": 1.2,
    "h2": 1.5,
    "h3": 1.5,
    "h4": 1.6,
}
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
    """`field` is the name of what is sought. Nothing is built on `value`, which other pages won't have."""

    def __init__(self, surface: TextIndex, field: str = "", value: str = "") -> None:
        self.surface = surface
        self.field = field
        self.value = re.sub(r"\W", "", compact(value))
        self._described: dict[Element, list[Selector]] = {}

    def for_element(self, element: Element) -> list[Selector]:
        cheapest: dict[str, Selector] = {}
        for selector in sorted(self._all(element), key=lambda selector: selector.cost):
            cheapest.setdefault(selector.css, selector)
        return list(cheapest.values())

    def describe(self, element: Element) -> list[Selector]:
        if element not in self._described:
            self._described[element] = sorted(self._descriptions(element), key=lambda selector: selector.cost)
        return self._described[element]

    def _descriptions(self, element: Element) -> Iterator[Selector]:
        tag = escape_identifier(element.tag)
        yield Selector(tag, _TAG_COSTS.get(tag, 1.9), f"the tag {tag}")
        for mark, kind, names in (("#", "id", element.attr("id")), (".", "class", element.attr("class"))):
            for name in (names or "").split()[:8]:
                if self._is_value(name):
                    continue
                if (cost := name_cost(name, self.field)) is not None:
                    css = f"{tag * (mark == '.')}{mark}{escape_identifier(name)}"
                    yield Selector(css, cost - 0.1 * (mark == "#"), f"the {kind} {name}")
                elif stem := re.match(r"[A-Za-z][A-Za-z_-]{2,}[-_](?=[\dA-Za-z]+$)", name):
                    if name_cost(stem[0].strip("-_")) and not stem[0].startswith(("css-", "jsx-", "svelte-")):
                        yield Selector(f"{tag}[{kind}*={css_string(stem[0])}]", 1.9, f"the stem of the {kind}")
                elif (end := re.search(r"_[A-Za-z]{4,}$", name)) and mark == "#" and not is_generated(end[0][1:]):
                    yield Selector(f"{tag}[id$={css_string(end[0])}]", 1.5, "the end of the id")
        for name in (*_MEANINGFUL, *_PRESENTATIONAL):
            text = element.attr(name)
            if text and len(text) < 48 and "\n" not in text and not self._is_value(text):
                if name in _PRESENTATIONAL:
                    yield Selector(f"{tag}[{name}={css_string(text)}]", 2.7 + len(text) / 50, f"its {name}")
                elif not re.search(r"\d{2}", text):
                    cost = 0.5 if name == "itemprop" else 1.2
                    yield Selector(f"{tag}[{name}={css_string(text)}]", cost, f"its {name} {text}")
        for stem_of_link in _link_stems(element.attr("href") or ""):
            if not self._is_value(stem_of_link):
                yield Selector(f"{tag}[href*={css_string(stem_of_link)}]", 2.3, "where it links to")

    def _is_value(self, name: str) -> bool:
        bare = re.sub(r"[\W_]", "", name.casefold())
        return (
            len(self.value) > 2
            and len(bare) > 2
            and (self.value in bare or (bare in self.value and 2 * len(bare) > len(self.value)))
        )

    def _all(self, element: Element) -> Iterator[Selector]:
        own = self.describe(element)
        tag = next(selector for selector in own if selector.reason.startswith("the tag"))
        ends = list(dict.fromkeys([*own[:3], tag]))
        yield from own
        children = (child for child in element.children if isinstance(child, Element))
        for child in islice(children, 2):
            for inner in self.describe(child)[:2]:
                ends.append(Selector(f"{own[0].css}:has(> {inner.css})", own[0].cost + 1.8, "what it holds"))
                yield ends[-1]
        before = next((node for node in element.previous_siblings if isinstance(node, Element)), None)
        for neighbour in self.describe(before)[:2] if before else ():
            ends.append(
                Selector(f"{neighbour.css} + {own[0].css}", own[0].cost + 0.6 + _STEP * neighbour.cost, "its neighbour")
            )
            yield ends[-1]
        ancestors = self.surface.ancestors(element)
        named = [index for index, above in enumerate(ancestors) if self.describe(above)[0].cost < 1.85][:6]
        styled = [index for index, above in enumerate(ancestors[:8]) if len(self.describe(above)) > 1][:4]
        for index in sorted({*named, *styled, *range(min(3, len(ancestors)))}):
            for anchor in self.describe(ancestors[index])[:3]:
                yield from self._under(anchor, [*reversed(ancestors[:index]), element], ends)
        for lower, upper in combinations(named[:4], 2):
            far, near = self.describe(ancestors[upper])[0], self.describe(ancestors[lower])[0]
            yield Selector(
                f"{far.css} {near.css} {own[0].css}", 1.2 + _STEP * (far.cost + near.cost + own[0].cost), far.reason
            )
        if isinstance(self.surface.root, Element):
            yield from self._under(Selector("", 1.0, "its place"), [*reversed(ancestors), element], ends)

    def _under(self, anchor: Selector, path: list[Element], ends: list[Selector]) -> Iterator[Selector]:
        def joined(css: str, end: Selector, extra: float) -> Selector:
            best, other = sorted((anchor, end), key=lambda selector: selector.cost)
            return Selector(
                css.strip(),
                best.cost + _STEP * other.cost + 0.5 * max(other.cost - 2.5, 0) + 0.04 * len(path) + extra,
                best.reason,
            )

        tags = [escape_identifier(step.tag) for step in path]
        for end in ends:
            if anchor.css:
                yield joined(f"{anchor.css} {end.css}", end, 0)
            if len(path) <= 4:
                yield joined(" > ".join([anchor.css or ":scope", *tags[:-1], end.css]), end, 0.3 * len(path))
        positions = [(index, place) for index, step in enumerate(path[:8]) for place in _places(step)]
        for chosen in (*combinations(positions, 1), *combinations(positions[-4:], 2)):
            if len({index for index, _ in chosen}) == len(chosen):
                steps = [tags[index] + place for index, place in chosen] + [ends[0].css] * (
                    chosen[-1][0] < len(path) - 1
                )
                extra = sum(_POSITION - 0.5 * (place == ":first-of-type") for _, place in chosen)
                start = f"{anchor.css or ':scope'} >" if chosen[0][0] == 0 else anchor.css
                for lead in {start, anchor.css}:
                    selector = joined(" ".join([lead, *steps]), ends[0], extra + 0.1 * (lead != anchor.css))
                    yield selector._replace(
                        reason=f"its position under {anchor.reason}" if anchor.css else "its position"
                    )


def _places(element: Element) -> list[str]:
    def alike(nodes: Iterator[object]) -> int:
        return sum(isinstance(node, Element) and node.tag == element.tag for node in islice(nodes, 60))

    before, after = alike(element.previous_siblings), alike(element.next_siblings)
    if not before:
        return [":first-of-type"] * bool(after)
    return [f":nth-of-type({before + 1})"] * (before < 20) + [":last-of-type"] * (not after)


def _link_stems(href: str) -> list[str]:
    """The parts of an address that say what kind of page it is."""
    if href.startswith(("mailto:", "tel:")):
        return [href.partition(":")[0] + ":"]
    path = re.sub(r"^(\w+:)?//[^/]*", "", href)
    folders = re.findall(r"(?=(/[A-Za-z_-]{1,20}/))", path.partition("?")[0])[:2]
    return folders + re.findall(r"[\w.-]*\?[A-Za-z_]+=?", path)[:1]
