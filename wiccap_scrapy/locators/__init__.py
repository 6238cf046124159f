"""One module for each kind of locator, behind one small interface."""

from collections.abc import Sequence
from itertools import zip_longest

from wiccap_scrapy.locators.base import Finder
from wiccap_scrapy.locators.by_input import SentInput
from wiccap_scrapy.locators.by_json import Json
from wiccap_scrapy.locators.by_label import Label
from wiccap_scrapy.locators.by_path import Attribute, Css, XPath, unflattened
from wiccap_scrapy.locators.by_pattern import Between
from wiccap_scrapy.locators.by_regex import Regex
from wiccap_scrapy.locators.combined import Chain, Fallback, Sift
from wiccap_scrapy.page.shown import View
from wiccap_scrapy.rule.model import ByInput, ByJson, ByLabel, ByPath, ByPattern, ByRegex, FirstOf, Locator


def compile_locators(
    locators: Sequence[Locator], wants_markup: bool = False, is_scope: bool = False, view: View | None = None
) -> Finder:
    """Returns one finder that runs the locators in a row. Raises ValueError for one that is not valid."""
    finders: list[Finder] = []
    for locator, following in zip_longest(locators, locators[1:]):
        own: list[Finder]
        if isinstance(locator, ByLabel):
            is_searched = isinstance(following, ByLabel) if following else is_scope
            own = [Label(locator.label, is_searched, is_listed=isinstance(following, ByPath))]
        else:
            own = _finders(locator, wants_markup, view)
        for finder in own:
            if isinstance(finder, Attribute | Regex | Json) and finders and isinstance(finders[-1], Css | XPath | Sift):
                finder = Sift(finders.pop(), finder)
            finders.append(finder)
    return finders[0] if len(finders) == 1 else Chain(finders)


def _finders(
    locator: ByPath | ByPattern | ByRegex | ByJson | ByInput | FirstOf, wants_markup: bool, view: View | None
) -> list[Finder]:
    match locator:
        case ByPath(css, xpath, attr):
            elements: list[Finder] = (
                [Css(css)] if css else [XPath(unflattened(xpath) if view else xpath)] if xpath else []
            )
            return [*elements, Attribute(attr)] if attr else elements
        case ByPattern():
            return [Between(locator)]
        case ByRegex(expression):
            return [Regex(expression, wants_markup, view)]
        case ByJson(expression):
            return [Json(expression)]
        case ByInput(name):
            return [SentInput(name)]
        case FirstOf(choices):
            return [Fallback([compile_locators(choice, wants_markup, view=view) for choice in choices])]
