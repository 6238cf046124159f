"""Locators made of other locators."""

from collections.abc import Sequence
from itertools import takewhile

from turbohtml import Node

from wiccap_scrapy.locators.base import Finder
from wiccap_scrapy.page.scopes import Scope, SiblingRange, Within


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
    def __init__(self, choices: Sequence[Finder]) -> None:
        self.choices = choices

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        """Returns the matches of the first choice that finds content, or else the first empty matches."""
        empty: Sequence[Scope] = ()
        for choice in self.choices:
            found = choice.find(scope, every)
            if any(match.text() or match.address(False) or match.address(True) for match in found):
                return found
            empty = empty or found
        return empty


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
