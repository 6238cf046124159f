"""Lists the ways to locate all the values of a list at once, where no one value's selector finds the others."""

from collections.abc import Iterator, Sequence
from itertools import islice

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.candidates import Candidate
from wiccap_scrapy.analysis.fitting import fit_selector
from wiccap_scrapy.analysis.occurrences import find_occurrences
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.rule.model import ByPath

_MOST_KINDS = 3
_MOST_VALUES = 60
_LEVELS = 3
_ANCHORS = 6  # At each level.


def list_candidates(index: TextIndex, field: str, values: Sequence[str]) -> Iterator[Candidate]:
    """Yield candidates for values that are elements of several kinds, or that stand among others of their kind."""
    box, elements = _closest_together(index, values[:_MOST_VALUES])
    if len(elements) < 2:
        return
    selectors = Selectors(index, field)
    above = [box, *index.ancestors(box)][:_LEVELS] if box else []
    anchors = [anchor for each in above for anchor in selectors.for_element(each)[:_ANCHORS]]
    for ending in _endings(selectors, elements):
        for anchor in anchors:
            for joint in (" ", " > "):
                yield Candidate((ByPath(css=f"{anchor.css}{joint}{ending}"),), anchor.cost + len(joint), anchor.reason)
    if fit := fit_selector({index: elements}, exact=True):
        yield Candidate((ByPath(css=fit.css),), fit.cost, "what sets the examples apart")


def _closest_together(index: TextIndex, values: Sequence[str]) -> tuple[Element | None, list[Element]]:
    """Return the smallest element that holds as many of the values as any does, and an element in it for each."""
    inside: dict[Element | None, dict[int, Element]] = {}
    for number, value in enumerate(values):
        whole = (each.holder for each in find_occurrences(index, value) if each.is_whole and not each.attribute)
        for holder in islice(filter(None, whole), 8):
            for box in (*index.ancestors(holder), None):
                inside.setdefault(box, {}).setdefault(number, holder)
    if not inside:
        return None, []
    box = max(inside, key=lambda box: (len(inside[box]), len(index.ancestors(box)) if box else -1))
    return box, list(dict.fromkeys(inside[box].values()))


def _endings(selectors: Selectors, elements: list[Element]) -> list[str]:
    """Return selectors for the kinds of the elements, or of the wrappers that add no text to them."""
    endings = []
    for level in (elements, [_entry_of(selectors.index, element) for element in elements]):
        by_tag = [escape_identifier(element.tag) for element in level]
        by_name = [next(each.css for each in selectors.describe(element) if "#" not in each.css) for element in level]
        for kinds in (sorted(set(by_tag)), sorted(set(by_name))):
            if len(kinds) <= _MOST_KINDS:
                endings.append(kinds[0] if len(kinds) == 1 else f":is({', '.join(kinds)})")
    return list(dict.fromkeys(endings))


def _entry_of(index: TextIndex, element: Element) -> Element:
    """Return the list entry or paragraph that has just the element's text, or else the element."""
    same = (above for above in index.ancestors(element)[:_LEVELS] if above.text.strip() == element.text.strip())
    return next((above for above in same if above.tag in ("li", "p")), element)
