"""The simplest selector for a known set of elements."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.segmentation import Segmentation
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.rule.model import ByPath

_CANDIDATES = 60


def pick(wanted: Mapping[TextIndex, Sequence[Element]], first_only: bool = False) -> tuple[str, float]:
    """A selector, and how well it fits from 0 to 1. It is not to match in a scope for which nothing is wanted."""
    total = sum(map(len, wanted.values()))
    examples = spread([(surface, element) for surface, elements in wanted.items() for element in elements], 3)
    costs: dict[str, float] = {}
    for surface, element in examples:
        for selector in Selectors(surface).for_element(element)[:_CANDIDATES]:
            # A bare tag may fit the sample by luck.
            costs.setdefault(selector.css, selector.cost + 1.5 * (selector.css.isalnum() and not first_only))
    targets = {element for elements in wanted.values() for element in elements}

    def judge(css: str) -> tuple[float, list[Element]]:
        finder = compile_locators([ByPath(css=css)], wants_markup=True)
        found = [nodes_of(match)[0] for surface in wanted for match in finder.find(surface.scope, not first_only)]
        extra = [node for node in found if isinstance(node, Element) and node not in targets]
        return len(targets.intersection(found)) / (total + len(extra)), extra

    best, best_fit, best_score = examples[0][1].tag, 0.0, -1.0
    for css, cost in sorted(costs.items(), key=lambda pair: pair[1]):
        if 1 - 0.001 * cost <= best_score:
            break
        fit, extra = judge(css)
        ways = [(css, fit, cost)]
        if fit > 0.2 and extra:
            ways += [(css + end, judge(css + end)[0], cost + 2) for end in _narrowings(targets, extra)]
        for way, way_fit, way_cost in ways:
            if (score := way_fit - 0.001 * way_cost) > best_score:
                best, best_fit, best_score = way, way_fit, score
    return best, best_fit


def segmentation_of(css: str, siblings: bool) -> Segmentation:
    return Segmentation(ByPath(css=css), 0, siblings)


def _narrowings(targets: Collection[Element], extra: Sequence[Element]) -> Iterator[str]:
    def classes(elements: Collection[Element]) -> set[str]:
        return {name for element in elements for name in (element.attr("class") or "").split()}

    if 0 < len(foreign := sorted(classes(extra) - classes(targets))) <= 3:
        yield f":not({', '.join('.' + escape_identifier(name) for name in foreign)})"
    some = list(targets)[:50]
    for inner in dict.fromkeys(["a[href]", *(each.tag for each in some[0].select("*")[:8] if each.tag.isalnum())]):
        if all(element.select_one(inner) for element in some):
            yield f":has({inner})"
    links = [element if element.tag == "a" else element.select_one("a[href]") for element in targets]
    stems = [{part for part in (link.attr("href") or "").split("/")[:-1] if part.isalpha()} for link in links if link]
    for stem in sorted(set.intersection(*stems)) if stems else ():
        yield f"[href*='{stem}/']" if some[0].tag == "a" else f":has(a[href*='{stem}/'])"
