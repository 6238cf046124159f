"""Selectors for the elements that discovery has found."""

from collections.abc import Mapping, Sequence

from turbohtml import Element

from wiccap_scrapy.analysis.fitting import Fit, fit_selector
from wiccap_scrapy.analysis.text_index import TextIndex


def closest_selector(wanted: Mapping[TextIndex, Sequence[Element]], first_only: bool = False) -> Fit:
    """Return the selector that fits best, however poorly. With nobody to correct it, accuracy comes before cost."""
    tag = next(element.tag for elements in wanted.values() for element in elements)
    return fit_selector(wanted, first_only=first_only, exact=True, cost_weight=0.001) or Fit(tag, 0, 0, 0)
