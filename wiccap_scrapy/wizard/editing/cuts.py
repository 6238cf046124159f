"""Finds the elements that the matches of patterns cover, so that those too can be outlined."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from turbohtml import Element

from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.learn.tools.pattern_searching import Span
from wiccap_scrapy.page.page import Fragment, Page
from wiccap_scrapy.page.scopes import Markup, Scope


class Cuts:
    """Where each scope that was cut from a page's source lies in it. Such a scope knows its text, not its offset."""

    def __init__(self) -> None:
        self._origins: dict[Scope, tuple[Page, Span]] = {}

    def locate(self, scope: Scope, results: Sequence[object]) -> None:
        """Notes the results of a search in a scope. If that scope is a cut, it must have been noted."""
        cuts = [each for each in results if isinstance(each, Scope) and is_cut(each)]
        if cuts:
            page, (cursor, end) = self._origins.get(scope) or (scope.page, span_of(scope))
            for each in cuts:
                if (start := page.source.find(source := each.source(), cursor, end)) >= 0:
                    cursor = start + len(source)
                    self._origins[each] = page, (start, cursor)

    def elements_of(self, scope: Scope) -> list[Element]:
        page, span = self._origins.get(scope, (None, None))
        return elements_in(page, span) if page and span and page.kind == "html" else []


def is_cut(scope: Scope) -> bool:
    return isinstance(scope, Markup) or isinstance(scope.page, Fragment)


def span_of(scope: Scope) -> Span:
    """Returns the span of a scope's elements or, if it has none, that of its page."""
    page = scope.page
    spans = [page.spans.outer(node) for node in nodes_of(scope) if isinstance(node, Element) and page.kind == "html"]
    return (spans[0][0], spans[-1][1]) if spans else (0, len(page.source))


def elements_in(page: Page, span: Span) -> list[Element]:
    """Returns the outermost elements that begin in the span or, if it has none, the one that holds it."""
    starts, elements = _in_order(page)
    first = bisect_left(starts, span[0])
    inside = elements[first : bisect_left(starts, span[1])]
    if inside:
        found = set(inside)
        return [each for each in inside if each.parent not in found]
    around = (each for element in elements[max(first - 1, 0) : first] for each in (element, *element.ancestors))
    return [each for each in around if isinstance(each, Element) and page.spans.outer(each)[1] >= span[1]][:1]


@lru_cache(maxsize=8)
def _in_order(page: Page) -> tuple[list[int], list[Element]]:
    tags = ((page.spans.start_tag(element), element) for element in page.root.select("*"))
    written = sorted(((tag[0], element) for tag, element in tags if tag), key=lambda pair: pair[0])
    return [start for start, _ in written], [element for _, element in written]
