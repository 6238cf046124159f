"""The CSS selector that best fits some elements that must match, and some that must not."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.assistants.kin import are_alike, kind_of

Option = tuple[str, float]  # A selector, and its cost.


def selector_for_list(
    surface: TextIndex,
    wanted: Sequence[Element],
    unwanted: Collection[Element] = (),
    extra: Iterable[Option] = (),
    must: Collection[Element] = (),
) -> str:
    """Further matches do no harm if they are built and placed like those wanted, so `wanted` may be a sample."""
    targets, models = set(wanted), spread(wanted, 4)
    homes = {_home(element) for element in wanted}
    verdicts: dict[Element, bool] = {}

    def belongs(element: Element) -> bool:
        if element not in verdicts:
            verdicts[element] = _home(element) in homes and any(are_alike(model, element) for model in models)
        return verdicts[element]

    best, best_loss = None, float("inf")
    for css, cost in sorted(dict(reversed([*extra, *_options(surface, wanted)])).items(), key=lambda each: each[1]):
        if cost >= best_loss:
            break
        found = set(Css(css).select(surface.tree))
        missed = len(targets - found)
        loss = cost + 40 * missed / len(targets) + 3 * bool(missed)
        if loss < best_loss and found.isdisjoint(unwanted) and found.issuperset(must):
            others = spread(list(found - targets), 60)
            strays = sum(not belongs(element) for element in others) * len(found - targets) / (len(others) or 1)
            loss += 40 * min(strays / len(targets), 1) + 4 * bool(strays)
            best, best_loss = (css, loss) if loss < best_loss else (best, best_loss)
    if best is None:
        raise EditError("No selector tells these apart. Try another element, or type a locator in the properties.")
    return best


def selector_for_one(
    surface: TextIndex, element: Element, others: Sequence[Scope], is_right: Callable[[Element], bool] | None = None
) -> str:
    """Its first match is the element, and it also matches in the most of the other scopes."""
    if element == surface.root:
        return ":scope"
    best, best_loss = None, float("inf")
    for css, cost, _ in Selectors(surface, value=element.text).for_element(element)[:300]:
        if cost >= best_loss:
            break
        finder = Css(css)
        found = finder.select(surface.tree)
        if found and (found[0] == element or (is_right and is_right(found[0]))):
            misses = sum(not finder.select(other.tree(), every=False) for other in others)
            loss = cost + 1.2 * (len(found) > 1) + 3 * misses / (len(others) or 1)
            best, best_loss = (css, loss) if loss < best_loss else (best, best_loss)
    if best is None:
        raise EditError("No selector finds just this. Try the element round it, or type a locator in the properties.")
    return best


def narrowings(css: str, kept: Sequence[Element], dropped: Element) -> Iterator[Option]:
    """Ways to leave one kind of match out of a selector."""
    whole = f":is({css})" if "," in css else css
    for name in (dropped.attr("class") or "").split():
        yield f"{whole}:not(.{escape_identifier(name)})", 1
    for element in spread(kept, 3):
        yield from ((f"{whole}.{escape_identifier(name)}", 1.2) for name in kind_of(element)[1:])
        yield from ((f"{whole}:has({_simple(inner)})", 1.5) for inner in element.select("*")[:20])
    yield from ((f"{whole}:not(:has({_simple(inner)}))", 2) for inner in dropped.select("*")[:20])
    for above in islice(dropped.ancestors, 4):
        if isinstance(above, Element):
            yield f"{whole}:not({_simple(above)} *)", 2.5
    yield from ((f"{whole}:not({place})", 4) for place in (":first-child", ":last-child", ":first-of-type"))


def _options(surface: TextIndex, wanted: Sequence[Element]) -> Iterator[Option]:
    selectors = Selectors(surface)
    first = wanted[0]
    tag = escape_identifier(first.tag)
    # Records that differ in class are still built alike.
    ends = [
        f"{tag}:has(> {escape_identifier(child.tag)}{below})"
        for child in first.select(":scope > *")[:4]
        for below in ["", *(f" > {escape_identifier(inner.tag)}" for inner in child.select(":scope > *")[:1])]
    ]
    yield from ((end, 4.0 - 0.1 * end.count(">")) for end in ends)
    holders = [above for above in surface.ancestors(first)[:4] if above.attr("id") or above.attr("class")]
    for context in (selectors.describe(above)[0] for above in holders):
        yield from ((f"{context.css} {end}", 2.4 + context.cost) for end in ends)
    if 1 < len(kinds := list(dict.fromkeys(map(_simple, wanted)))) < 6:
        yield ", ".join(kinds), 3.5 + 0.5 * len(kinds)
    for element in {kind_of(each): each for each in spread(wanted, 3)[::-1]}.values():
        for each in selectors.for_element(element)[:80]:
            # A bare tag or class may fit this page by luck, so a little context is worth its length.
            yield each.css, each.cost + 1.5 * each.css.isalnum() + 1.5 * ("-of-type" in each.css or "+" in each.css)


def _simple(element: Element) -> str:
    return ".".join(map(escape_identifier, kind_of(element)[:2]))


def _home(element: Element) -> object:
    above = [each for each in islice(element.ancestors, 2) if isinstance(each, Element)]
    return tuple(map(kind_of, above))
