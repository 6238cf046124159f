"""Reads what an Item gives in a scope, as the engine reads it."""

from collections.abc import Iterable, Iterator

from wiccap_scrapy.engine.items import ItemProcessor
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.locators.base import Finder
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.rule.model import Link, Locator, Node


def locators_of(node: Node) -> list[Locator]:
    return [step for step in node.steps if not isinstance(step, Link)]


def finder_of(node: Node) -> Finder:
    return compile_locators(locators_of(node))


def read_values(node: Node, scopes: Iterable[Scope]) -> Iterator[tuple[str, ...]]:
    """Yield an Item's values in each scope, as text. One that fails gives none."""
    processor = ItemProcessor(node, finder_of(node), None)
    for scope in scopes:
        try:
            values = processor((scope,))
        except ValueError:
            values = []
        yield tuple(str(value) for value in values if isinstance(value, str | int | float))
