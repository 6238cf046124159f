"""An Item's locators, text filter and conversion, compiled into one item loader processor."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from turbohtml import Element

from wiccap_scrapy.engine.rewriting import Rewrite
from wiccap_scrapy.locators.base import Finder
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.locators.combined import DepthGuard
from wiccap_scrapy.page.markup import is_html
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.pieces import SUPERSCRIPT
from wiccap_scrapy.page.prose import PROSE_READERS
from wiccap_scrapy.page.scopes import Data, Scope, SiblingRange, Within
from wiccap_scrapy.page.shown import View
from wiccap_scrapy.page.text import collapse
from wiccap_scrapy.page.urls import image_of, link_of
from wiccap_scrapy.rule.model import ByLabel, FirstOf, Node


@dataclass(frozen=True)
class Unreadable:
    """Stands in for a value that is on the page but can't be given."""

    reason: str


class ItemProcessor:
    """Reads an Item's values from scopes, and can serve as an itemloaders processor. An empty cell gives None."""

    def __init__(
        self,
        node: Node,
        finder: Finder | None,
        convert: Callable[[Any], Any] | None,
        view: View | None = None,
        rewrites: Sequence[Rewrite] = (),
    ) -> None:
        self.finder = finder
        self.convert = convert
        self.view = view
        self.multiple = node.multiple
        self.tag_filter = node.tag_filter
        self.rewrites = rewrites
        self.join = node.join
        self._read_prose = PROSE_READERS.get(node.convert_to or "")
        self._selector = None if self.multiple or rewrites or self._read_prose else _plain_selector(finder)
        self.states_tag_filter = node.states_tag_filter
        kind = (node.type or "").lower()
        self.is_address, self.is_image = kind in ("link", "image"), kind == "image"
        # Next to its label, an empty value is the site's answer. Elsewhere it is a miss.
        self.keeps_empty = bool(node.steps) and isinstance(node.steps[-1], ByLabel | FirstOf)

    def __call__(self, scopes: Iterable[Scope]) -> list[Any]:
        return [value for scope in scopes for value in self.values_in(scope)]

    def values_in(self, scope: Scope) -> list[Any]:
        if self._selector and isinstance(scope, Within) and (page := scope.page).kind == "html":
            # Nearly every value comes this way, which is what the finder and `read` would do, in fewer calls.
            first = scope.node.select_one(self._selector)
            if first is not None and not page.deep_elements:
                value = self._read_element(page, first)
                return [] if value is None else [value]
        values = []
        for match in self.finder.find(scope, self.multiple) if self.finder else (scope,):
            value = self.read(match)
            if value is not None or (self.keeps_empty and isinstance(match, SiblingRange)):
                values.append(value)
        return _joined(values, self.join) if values and self.join is not None else values

    def read(self, match: Scope) -> Any:
        value: Any
        if self.is_address:
            try:
                address = match.address(self.is_image)
                value = None if address is None else match.page.absolute(address)
            except PageError as error:
                return Unreadable(str(error))
            return self._rewritten(value, match.page)
        if isinstance(match, Data) and not isinstance(match.value, str):
            try:
                value = match.copy()
            except PageError as error:
                return Unreadable(str(error))
        elif self._read_prose:
            value = self._read_prose(match) or None
        elif self.view and self.tag_filter:
            value = self.view.text(match) or None
        elif isinstance(match, Data) and self.tag_filter:
            value = self._string_of(match)
        else:
            value = (match.text() if self.tag_filter else match.markup()) or None
        return self.finished(value, match.page)

    def finished(self, value: Any, page: Page) -> Any:
        """Returns a value as it is after the Item's rewrites and its conversion."""
        return self._converted(self._rewritten(value, page) if self.rewrites else value)

    def _rewritten(self, value: Any, page: Page) -> Any:
        for rewrite in self.rewrites:
            if isinstance(value, list | dict):
                return Unreadable('It is not a single value. Narrow the Json, or add Multiple="True".')
            if value is not None:
                value = rewrite(_text(value), page) or None
        return value

    def _read_element(self, page: Page, element: Element) -> Any:
        if self.is_address:
            address = image_of(element) if self.is_image else link_of(element)
            try:
                return None if address is None else page.absolute(address)
            except PageError as error:
                return Unreadable(str(error))
        if self.tag_filter and element.select_one("*") is None and element.tag != "template":
            text = collapse(element.text)
            if self.view is None or text.isascii() or not SUPERSCRIPT.search(text):
                return self._converted(text or None) if self.convert else text or None
        return self.read(Within(page, element))

    def _converted(self, value: Any) -> Any:
        if value is None or self.convert is None or isinstance(value, Unreadable):
            return value
        try:
            return self.convert(value)
        except ValueError as error:
            return Unreadable(str(error))

    def _string_of(self, match: Data) -> str | None:
        """Returns a JSON string as it is, unless it is HTML."""
        string: str = match.value
        if is_html(string):
            text = match.text()
            if not self.states_tag_filter and text != collapse(string):
                match.page.filtered_by.add(self)
            return text or None
        return string if string.strip() else None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _joined(values: list[Any], separator: str) -> list[Any]:
    """Returns the one value that Join makes. It is unreadable if a part is, as it would look whole without."""
    unreadable = [value for value in values if isinstance(value, Unreadable)]
    return unreadable[:1] or [separator.join(_text(value) for value in values if value is not None) or None]


def _plain_selector(finder: Finder | None) -> str | None:
    """Returns the finder's CSS selector, if that is all there is to it."""
    inner = finder.inner if isinstance(finder, DepthGuard) else None
    return inner.selector if isinstance(inner, Css) and inner.is_plain else None
