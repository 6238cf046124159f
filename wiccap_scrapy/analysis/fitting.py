"""Fits a CSS selector to elements that it should match, and others that it should not."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.signatures import full_signature
from wiccap_scrapy.analysis.similar import similarity_test
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.locators.by_path import Css

_EXAMPLES = 3
_CANDIDATES = 120  # For each example.
_NARROWINGS = 3  # For each candidate.
_LUCK_COST = 1.5  # For a selector that may fit these pages only by luck.
_FLAW_COST = 3
_WORTH_NARROWING = 0.2  # The accuracy below which no one condition will mend a selector.


class _Cost:
    """What each way to widen or narrow a selector costs, on the scale of `Selector.cost`."""

    UNION = 3.5
    CHILD = 2.4
    DEMAND = 0.2  # Unlike an exclusion, it drops the elements of a new variant.
    LASTING_CLASS = 1.5
    PASSING_CLASS = 2.5
    LINK = 1.8
    LINK_TARGET = 2.2
    ANCESTOR = 2.5


class Fit(NamedTuple):
    css: str
    cost: float  # How easily the selector would break.
    accuracy: float  # From 0 to 1, which means all the wanted elements and no others.
    score: float  # The accuracy less the weighted cost, for comparing fits.


def fit_selector(
    wanted: Mapping[TextIndex, Sequence[Element]],
    unwanted: Collection[Element] = (),
    *,
    required: Collection[Element] = (),
    proposals: Iterable[tuple[str, float]] = (),
    first_only: bool = False,
    is_sample: bool = False,
    exact: bool = False,
    cost_weight: float = 0.004,
    stray_weight: float = 1,
) -> Fit | None:
    """Return the selector with the best score, or None if none matches a wanted element and keeps to the limits.

    `wanted` has the elements to match in each scope. Any other match is a stray, also in a scope with none wanted.
    `unwanted` must never be matched, and `required`, which are among the wanted, must all be.
    `proposals` are further selectors to try, each with its cost.
    `first_only` counts only the first match in each scope, as an Item does.
    `is_sample` says that there are more like the wanted, so a match that is built and placed like them is no stray.
    `exact` strives for a flawless fit, and to that end also tries longer selectors, such as `li:not(.advert)`.
    `cost_weight` is the accuracy that one unit of cost is worth.
    `stray_weight` is the harm that a stray does, where a missed element does 1.
    """
    elements = [element for each in wanted.values() for element in each]
    targets = set(elements)
    is_similar = similarity_test(elements) if is_sample else None
    conditions = cache(conditions_of)
    best: Fit | None = None

    def can_win(accuracy: float, cost: float) -> bool:
        return accuracy > 0 and (best is None or accuracy - cost_weight * cost > best.score)

    def try_out(css: str, cost: float, may_narrow: bool) -> None:
        nonlocal best
        finder = Css(css)
        found = [element for index in wanted for element in finder.select(index.tree, every=not first_only)]
        hits = targets.intersection(found)
        recall = len(hits) / len(targets)
        if not can_win(recall, cost) or not (first_only or hits.issuperset(required)):
            return
        banned = [element for element in found if element in unwanted]
        strays = [element for element in found if element not in targets]
        if is_similar:
            strays = [element for element in strays if not is_similar(element)]
        accuracy = len(hits) / (len(targets) + stray_weight * len(strays))
        full_cost = cost + _FLAW_COST if exact and accuracy < 1 else cost
        if not banned and hits.issuperset(required) and can_win(accuracy, full_cost):
            best = Fit(css, cost, accuracy, accuracy - cost_weight * full_cost)
        if may_narrow and (banned or (strays and accuracy > _WORTH_NARROWING)):
            kept = [conditions(element) for element in spread(elements, 50)]
            dropped = [conditions(element) for element in spread(banned or strays, 20)]
            for ending, extra_cost in _narrowings(kept, dropped):
                try_out(f":is({css}){ending}" if "," in css else css + ending, cost + extra_cost, may_narrow=False)

    costs = dict(proposals)
    for css, cost in _candidates(wanted, first_only, exact):
        costs.setdefault(css, cost)
    for css in sorted(costs, key=costs.__getitem__):
        if not can_win(1, costs[css]):
            break
        try_out(css, costs[css], may_narrow=exact)
    return best


def _candidates(
    wanted: Mapping[TextIndex, Sequence[Element]], first_only: bool, exact: bool
) -> Iterator[tuple[str, float]]:
    """Yield selectors for a few of the wanted elements, each with its cost."""
    located = [(index, element) for index, elements in wanted.items() for element in elements]
    selectors_in = cache(Selectors)
    for index, element in spread(located, _EXAMPLES):
        for selector in selectors_in(index).for_element(element)[:_CANDIDATES]:
            is_by_position = "-of-type" in selector.css or "+" in selector.css
            is_lucky = not first_only and (selector.css.isalnum() or (exact and is_by_position))
            yield selector.css, selector.cost + _LUCK_COST if is_lucky else selector.cost
    if located and exact and not first_only:
        index, element = located[0]
        yield from _by_children(element, index, selectors_in(index))
        kinds = list(dict.fromkeys(_tag_and_class(element) for _, element in located))
        if 1 < len(kinds) < 6:
            yield ", ".join(kinds), _Cost.UNION + len(kinds) / 2


def _by_children(element: Element, index: TextIndex, selectors: Selectors) -> Iterator[tuple[str, float]]:
    """Yield selectors that go by what the element holds, since records that differ in class are still built alike."""
    paths = []
    for child in element.select(":scope > *")[:4]:
        paths.append(escape_identifier(child.tag))
        if inner := child.select_one(":scope > *"):
            paths.append(f"{paths[-1]} > {escape_identifier(inner.tag)}")
    named = [above for above in index.ancestors(element)[:4] if above.attr("id") or above.attr("class")]
    for path in paths:
        css = f"{escape_identifier(element.tag)}:has(> {path})"
        yield css, 4 - css.count(">") / 10
        for context in (selectors.describe(above)[0] for above in named):
            yield f"{context.css} {css}", _Cost.CHILD + context.cost


def _narrowings(kept: Sequence[dict[str, float]], dropped: Sequence[dict[str, float]]) -> list[tuple[str, float]]:
    """Return the endings for a selector that lose the fewest kept elements, and then shut out the most dropped ones.

    Each element is given as the conditions that it meets, and each ending comes with its cost.
    """
    in_kept = Counter(condition for conditions in kept for condition in conditions)
    in_dropped = Counter(condition for conditions in dropped for condition in conditions)
    costs = {condition: cost for conditions in (*dropped, kept[0]) for condition, cost in conditions.items()}
    options = []
    for condition, cost in costs.items():
        if in_dropped[condition] / len(dropped) > in_kept[condition] / len(kept):
            options.append((in_kept[condition], -in_dropped[condition], cost, f":not({condition})"))
        elif in_kept[condition] == len(kept) and in_dropped[condition] < len(dropped) and _is_own(condition):
            options.append((0, in_dropped[condition] - len(dropped), cost + _Cost.DEMAND, condition))
    classes = sorted(condition for condition in in_dropped if condition.startswith(".") and not in_kept[condition])
    if 1 < len(classes) <= 3:
        shut_out = sum(not conditions.keys().isdisjoint(classes) for conditions in dropped)
        options.append((0, -shut_out, 2, f":not({', '.join(classes)})"))
    return [(ending, cost) for _, _, cost, ending in sorted(options)[:_NARROWINGS]]


def _is_own(condition: str) -> bool:
    """Tell whether a condition is about the element itself, rather than its place or its ancestors."""
    return condition.startswith((".", "[", ":has"))


def conditions_of(element: Element) -> dict[str, float]:
    """Return simple CSS conditions that the element meets, each with what it adds to the cost of a selector."""
    lasting = full_signature(element)[1:]
    names = (element.attr("class") or "").split()
    costs = {
        f".{escape_identifier(name)}": _Cost.LASTING_CLASS if name in lasting else _Cost.PASSING_CLASS for name in names
    }
    if link := element if element.tag == "a" else element.select_one("a[href]"):
        if link != element:
            costs[":has(a[href])"] = _Cost.LINK
        for folder in filter(str.isalpha, (link.attr("href") or "").split("/")[:-1]):
            costs[f"[href*='{folder}/']" if link == element else f":has(a[href*='{folder}/'])"] = _Cost.LINK_TARGET
    for inner in element.select("*")[:20]:
        costs[f":has({_tag_and_class(inner)})"] = 2
    for above in islice(element.ancestors, 4):
        if isinstance(above, Element):
            costs[f"{_tag_and_class(above)} *"] = _Cost.ANCESTOR
    for place in filter(element.matches, (":first-child", ":last-child", ":first-of-type")):
        costs[place] = 4
    return costs


def _tag_and_class(element: Element) -> str:
    return ".".join(map(escape_identifier, full_signature(element)[:2]))
