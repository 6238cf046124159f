"""Finds, in the other Records of a list, the element that stands for the same field as a given one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from turbohtml import Element, Text

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.selectors import hook_of
from wiccap_scrapy.analysis.shapes import rough_shape
from wiccap_scrapy.analysis.signatures import exact_signature
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.analysis.value_kinds import is_price
from wiccap_scrapy.page.labels import COLONS, split_at_colon
from wiccap_scrapy.page.looks import UNSHOWN, Look
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.page.text import collapse, text_of

Route = tuple[object, ...]  # The kinds of the elements on the way down from a Record.

_FORMER = frozenset({"old", "was", "compare", "original", "previous", "rrp", "msrp"})
_WRAPPERS = 2  # A struck-out look reaches a value from this many levels above it.
_TEXTS_OF_A_PRICE = 20  # A wrapper with more may be the whole list, which must not be read for each of its Records.


class Counterpart(NamedTuple):
    """What is known of a field in one Record. With no `element`, and not `is_absent`, only `others` is known."""

    element: Element | None = None
    text: str = ""  # The element's text, or the part of it that is the value.
    is_absent: bool = False
    others: frozenset[str] = frozenset()  # The values of the Record's other fields, in compact form.


class _Price(NamedTuple):
    element: Element
    text: str
    is_former: bool


class Entry:
    """One Record, with the route to each of its elements."""

    def __init__(self, scope: Scope) -> None:
        self.index = TextIndex(scope)
        self.routes: dict[Element, Route] = {}
        self.at: dict[Route, list[Element]] = defaultdict(list)
        for element in self.index.elements:
            above = self.routes.get(element.parent, ()) if isinstance(element.parent, Element) else ()
            self.routes[element] = route = (above, _kind(element))
            self.at[route].append(element)

    def twins(self, route: Route | None) -> list[Element]:
        """Return the elements with text at the end of a route."""
        return [each for each in self.at.get(route or (), ()) if each.text.strip()]

    def label_of(self, element: Element) -> str:
        """Return the label that an element's text opens with or follows, if there is one, in compact form."""
        if labelled := split_at_colon(_text(element)):
            return compact(labelled.label)
        numbers = self.index.chunks_in(element)
        before = self.index.chunks[numbers[0] - 1] if numbers and numbers[0] else None
        is_marked = before and isinstance(before.parent, Element) and before.parent.closest("dt, th")
        is_own = element.closest("dd") and self.index.root is None  # It is a term, and another in each Record.
        return (
            compact(before.data)
            if before and not is_own and (is_marked or before.data.strip().endswith(COLONS))
            else ""
        )

    @cached_property
    def prices(self) -> list[_Price]:
        """The amounts that it shows, each once."""
        page, found = self.index.tree.page, {}
        for chunk in self.index.chunks:
            if not (isinstance(parent := chunk.parent, Element) and re.search(r"\d", chunk.data)):
                continue
            around = [parent, *self.index.ancestors(parent)]
            whole = next((each for each in around[:3] if is_price(text_of(each.children))), None)
            text = text_of(whole.children) if whole else collapse(chunk.data)
            if is_price(text) and not any(page.looks.of(each) & UNSHOWN for each in around):
                found[whole or parent, text] = is_former(page, parent)
        return [_Price(element, text, former) for (element, text), former in found.items()]


class Field:
    """The field that an element of one Record stands for."""

    def __init__(self, entry: Entry, element: Element) -> None:
        self.entry, self.element = entry, element
        self.route = entry.routes.get(element)
        self.twins = entry.twins(self.route)
        own = {element, *element.ancestors, *element.select("*")}
        self._other_routes = {route for each, route in entry.routes.items() if each not in own} - {self.route}
        self._price = next((each for each in entry.prices if each.text == _text(element) and each.element in own), None)

    def counterpart(self, other: Entry) -> Counterpart:
        found = self._by_route(other)
        return (self._price and self._by_price(other, self._price, found)) or found

    def _by_route(self, other: Entry) -> Counterpart:
        theirs = other.twins(self.route)
        if not theirs or self.element not in self.twins:
            known = (each for route in self._other_routes for each in other.twins(route))
            return Counterpart(others=frozenset(compact(_text(each)) for each in known))
        if len(theirs) == 1 == len(self.twins):
            own, their = self.entry.label_of(self.element), other.label_of(theirs[0])
            return Counterpart() if own and their and own != their else _found(theirs[0])
        # Elements that are built alike are told apart by the shapes of their values, or else by their order.
        shapes, shape = [_shape(each) for each in self.twins], _shape(self.element)
        their_shapes = [_shape(each) for each in theirs]
        if their_shapes == shapes:
            return _found(theirs[self.twins.index(self.element)])
        if shapes.count(shape) == 1 and len(theirs) < len(shapes) and set(their_shapes) <= set(shapes):
            alike = [each for each in theirs if _shape(each) == shape]
            return _found(alike[0]) if len(alike) == 1 else Counterpart(is_absent=not alike)
        return Counterpart()

    def _by_price(self, other: Entry, own: _Price, found: Counterpart) -> Counterpart | None:
        """Return the current price for a current one, and the former for a former, where a sale moves them."""
        if not any(each.is_former for each in (*self.entry.prices, *other.prices)):
            return None
        beside = {
            self.entry.routes.get(each.element)
            for each in self.entry.prices
            if each != own and each.is_former == own.is_former
        }
        alike = [each for each in other.prices if each.is_former == own.is_former]
        if any(each.text == found.text for each in alike):
            return found
        alike = [each for each in alike if other.routes.get(each.element) not in beside]
        if len({each.text for each in alike}) == 1:
            return Counterpart(alike[0].element, alike[0].text)
        unlike = (each.text for each in other.prices if each.is_former != own.is_former)
        return Counterpart(others=found.others.union(map(compact, unlike)))


def varied(entries: Sequence[Entry], count: int) -> list[Entry]:
    """Return some of the entries, with one of each build before a second of any."""
    builds: dict[object, list[Entry]] = defaultdict(list)
    for entry in entries:
        builds[frozenset((route, min(len(entry.twins(route)), 4)) for route in entry.at)].append(entry)
    in_turn = chain.from_iterable(zip_longest(*sorted(builds.values(), key=len, reverse=True)))
    return list(islice(filter(None, in_turn), count))


def is_former(page: Page, element: Element) -> bool:
    """Tell whether an element's text is struck out, or is a price whose class calls it an earlier one."""
    around = [each for each in (element, *islice(element.ancestors, _WRAPPERS)) if isinstance(each, Element)]
    if any(page.looks.of(each) & Look.STRUCK for each in around):
        return True
    named = (each for each in around if _FORMER.intersection(words_in(each.attr("class") or "")))
    return any(
        not any(islice(each.stripped_strings, _TEXTS_OF_A_PRICE, None)) and is_price(_text(each)) for each in named
    )


def holds_former(page: Page, element: Element) -> bool:
    """Tell whether any of an element's text is struck out."""
    parents = {node.parent for node in element.descendants if isinstance(node, Text) and node.data.strip()}
    return any(is_former(page, each) for each in parents if isinstance(each, Element))


def _kind(element: Element) -> object:
    column = sum(isinstance(each, Element) for each in element.previous_siblings) if element.tag in ("td", "th") else 0
    return exact_signature(element), re.sub(r"\d+", "", hook_of(element)), element.attr("itemprop"), column


def _found(element: Element) -> Counterpart:
    return Counterpart(element, _text(element))


def _text(element: Element) -> str:
    return text_of(element.children)


def _shape(element: Element) -> str:
    return rough_shape(_text(element))
