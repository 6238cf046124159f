"""Selectors for what the user clicked."""

from collections.abc import Callable, Collection, Iterable, Sequence

from turbohtml import Element

from wiccap_scrapy.analysis.fitting import fit_selector
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.rule.tree import EditError


def selector_for_list(
    index: TextIndex,
    wanted: Sequence[Element],
    unwanted: Collection[Element] = (),
    proposals: Iterable[tuple[str, float]] = (),
    required: Collection[Element] = (),
) -> str:
    """Return a selector for the wanted elements and those similar to them. The arguments are `fit_selector`'s."""
    fit = fit_selector(
        {index: wanted}, unwanted, required=required, proposals=proposals, is_sample=True, exact=True, cost_weight=0.02
    )
    if fit is None:
        raise EditError("No selector tells these apart. Try another element, or type a locator in the properties.")
    return fit.css


def selector_for_one(
    index: TextIndex, element: Element, others: Sequence[Scope], is_right: Callable[[Element], bool] | None = None
) -> str:
    """Its first match is the element, and it also matches in the most of the other scopes."""
    if element == index.root:
        return ":scope"
    best, best_loss = None, float("inf")
    for css, cost, _ in Selectors(index, value=element.text).for_element(element)[:300]:
        if cost >= best_loss:
            break
        finder = Css(css)
        found = finder.select(index.tree)
        if found and (found[0] == element or (is_right and is_right(found[0]))):
            misses = sum(not finder.select(other.tree(), every=False) for other in others)
            loss = cost + 1.2 * (len(found) > 1) + 3 * misses / (len(others) or 1)
            best, best_loss = (css, loss) if loss < best_loss else (best, best_loss)
    if best is None:
        raise EditError("No selector finds just this. Try the element round it, or type a locator in the properties.")
    return best
