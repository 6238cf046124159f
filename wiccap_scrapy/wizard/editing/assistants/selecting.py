"""Selectors for what the user clicked."""

from collections.abc import Collection, Iterable, Sequence

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.fitting import fit_selector
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.signatures import exact_signature
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.rule.tree import EditError

_AMBIGUITY_LOSS = 1.2  # For a selector that is right only because the element comes first.
_GENERATED_COST = 8  # The site's next build may rename such classes.
_COST_WEIGHT = 0.02  # Small, so that a selector's cost only decides between close fits.


def selector_for_list(
    index: TextIndex,
    wanted: Sequence[Element],
    unwanted: Collection[Element] = (),
    proposals: Iterable[tuple[str, float]] = (),
    required: Collection[Element] = (),
) -> str:
    """Return a selector for the wanted elements and those similar to them. The arguments are `fit_selector`'s."""
    fit = fit_selector(
        {index: wanted},
        unwanted,
        required=required,
        proposals=proposals,
        is_sample=True,
        exact=True,
        cost_weight=_COST_WEIGHT,
    )
    if fit is None:
        raise EditError("No selector tells these apart. Try another element, or type a locator in the properties.")
    return fit.css


def by_all_classes(element: Element) -> tuple[str, float]:
    """Return a selector with all of the element's classes, and its cost. It is for when no lasting one will do."""
    return ".".join(map(escape_identifier, exact_signature(element))), _GENERATED_COST


def selector_for_one(
    index: TextIndex, element: Element, others: Sequence[Scope], as_good: Collection[Element] = ()
) -> str:
    """Return a selector that first finds the element or one `as_good`, and matches in the most other scopes."""
    if element == index.root:
        return ":scope"
    best, best_loss = None, float("inf")
    for css, cost, _ in Selectors(index, value=element.text).for_element(element)[:300]:
        if cost >= best_loss:
            break
        finder = Css(css)
        found = finder.select(index.tree)
        if found and (found[0] == element or found[0] in as_good):
            misses = sum(not finder.select(other.tree(), every=False) for other in others)
            loss = cost + 3 * misses / (len(others) or 1)
            if len(found) > 1:
                loss += _AMBIGUITY_LOSS
            if loss < best_loss:
                best, best_loss = css, loss
    if best is None:
        raise EditError("No selector finds just this. Try the element round it, or type a locator in the properties.")
    return best
