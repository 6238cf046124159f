"""Locators made of other locators."""

from collections.abc import Sequence
from itertools import takewhile

from turbohtml import Node

from wiccap_scrapy.locators.base import Finder
from wiccap_scrapy.locators.by_json import Json
from wiccap_scrapy.locators.by_path import Attribute, Css, XPath
from wiccap_scrapy.locators.by_regex import Regex
from wiccap_scrapy.page.open_rows import close_open_rows, close_rows_inside
from wiccap_scrapy.page.page import MAX_DEPTH, PageError
from wiccap_scrapy.page.scopes import ComputedValueError, Plain, Scope, SiblingRange, Within

_READERS = (Attribute, Regex, Json)


def in_a_row(steps: Sequence[Finder]) -> Finder:
    """Returns one finder that runs the steps in order. A reader straight after a selector sifts its elements."""
    finders: list[Finder] = []
    for step in steps:
        last = finders[-1] if finders else None
        if isinstance(step, _READERS) and isinstance(last, Css | XPath | Sift):
            finders[-1] = Sift(last, step)
        elif isinstance(step, _READERS) and isinstance(last, Fallback):
            finders[-1] = Fallback(last.choices, last.selector, (*last.readers, step))
        elif isinstance(step, Fallback) and isinstance(last, Css | XPath | Sift) and not step.selector:
            finders[-1] = Fallback(step.choices, last, step.readers)
        else:
            finders.append(step)
    return finders[0] if len(finders) == 1 else Chain(finders)


class Chain:
    """Runs each locator on the result of the one before."""

    def __init__(self, finders: Sequence[Finder]) -> None:
        self.finders = finders

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        scopes: Sequence[Scope] = [scope]
        for finder in self.finders:
            scopes = [found for each in scopes for found in finder.find(each, every)]
        return scopes


class Sift:
    """Reads an attribute, a regex or JSON from the first of some elements that has it."""

    def __init__(self, elements: Finder, reader: Finder) -> None:
        self.elements = elements
        self.reader = reader

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        found: list[Scope] = []
        for element in self.elements.find(scope, True):
            found += self.reader.find(element, every)
            if found and not every:
                break
        return found


class Fallback:
    """Takes the first choice that finds content, or else the first that finds an empty match.

    It holds the selector before it and the readers after it, so that a choice sifts with them as it would unwrapped.
    """

    def __init__(
        self, choices: Sequence[Sequence[Finder]], selector: Finder | None = None, readers: Sequence[Finder] = ()
    ) -> None:
        self.choices = choices
        self.selector = selector
        self.readers = readers
        self._alone = [in_a_row(choice) for choice in choices]
        self._with_readers = [in_a_row([*choice, *readers]) for choice in choices] if readers else []
        sifting = [choice for choice in choices if choice and isinstance(choice[0], _READERS)]
        self._sifts = [in_a_row([selector, *choice, *readers]) for choice in sifting] if selector else []

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        scopes = self.selector.find(scope, every) if self.selector else [scope]
        found = [match for each in scopes for match in self._choose(each, every)]
        return found or next(filter(None, (sift.find(scope, every) for sift in self._sifts)), ())

    def _choose(self, scope: Scope, every: bool) -> Sequence[Scope]:
        chosen: tuple[int, Sequence[Scope]] | None = None
        for position, choice in enumerate(self._alone):
            found = choice.find(scope, every)
            if any(map(_has_content, found)):
                chosen = position, found
                break
            if found and not chosen:
                chosen = position, found
        if chosen is None:
            return ()
        return self._with_readers[chosen[0]].find(scope, every) if self.readers else chosen[1]


def _has_content(match: Scope) -> bool:
    try:
        return bool(match.text() or match.address(False) or match.address(True))
    except ComputedValueError:
        return False


class DepthGuard:
    """Deals with rows that leave a tag open. It parts them, or refuses the search if they nest past the depth limit."""

    def __init__(self, inner: Finder) -> None:
        self.inner = inner

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        found = self.inner.find(scope, every)
        # A selector for an element's children finds none of the rows inside one that is left open.
        if every and found and isinstance(last := found[-1], Within) and close_rows_inside(last.page, last.node):
            found = self.inner.find(scope, every)
        if (found[0] if found else scope).page.deep_elements and _is_spoiled(scope, found, every):
            raise PageError(
                f"The page's elements nest past the depth limit of {MAX_DEPTH}, as when each row leaves a tag open, "
                "so the rest has no structure. Cut the rows out with Begin and End."
            )
        if every and len(found) > 1 and _may_nest(found[0], found[-1]):
            close_open_rows(found[0].page, [match.node for match in found if isinstance(match, Within)])
        return found


def _may_nest(first: Scope, last: Scope) -> bool:
    return isinstance(first, Within) and isinstance(last, Within) and first.node.parent != last.node.parent


def _is_spoiled(scope: Scope, found: Sequence[Scope], every: bool) -> bool:
    deep = (found[0] if found else scope).page.deep_elements
    if nodes := [node for match in found for node in _nodes_of(match)]:
        return any(node in deep or node.parent in deep for node in nodes)
    if found and not (every and isinstance(found[0], Plain)):  # Only a list of texts can't tell where it was found.
        return False
    return any(not deep.isdisjoint(node.select("*")) for node in _nodes_of(scope))


def _nodes_of(scope: Scope) -> Sequence[Node]:
    if isinstance(scope, Within):
        return [scope.node]
    return scope.nodes if isinstance(scope, SiblingRange) else ()


class Siblings:
    """Widens each matched element to itself and its following siblings, up to the next match."""

    def __init__(self, inner: Finder) -> None:
        self.inner = inner

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        matches = [match for match in self.inner.find(scope, True) if isinstance(match, Within)]
        stops: set[Node] = set()
        for match in matches:
            stops.update(takewhile(lambda node: node not in stops, [match.node, *match.node.ancestors]))
        if isinstance(scope, SiblingRange) and scope.nodes and (beyond := scope.nodes[-1].next_sibling):
            stops.add(beyond)
        return [
            SiblingRange(match.page, [match.node, *takewhile(lambda node: node not in stops, match.node.next_siblings)])
            for match in matches[: None if every else 1]
        ]


class Outermost:
    """Leaves matches that lie inside other matches to the next level of a recursive Record."""

    def __init__(self, inner: Finder) -> None:
        self.inner = inner

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        matches = self.inner.find(scope, every)
        nodes = {match.node for match in matches if isinstance(match, Within)}
        return [m for m in matches if not isinstance(m, Within) or nodes.isdisjoint(m.node.ancestors)]
