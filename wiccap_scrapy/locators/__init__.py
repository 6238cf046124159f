"""One module for each kind of locator, behind one small interface."""

from collections.abc import Sequence

from wiccap_scrapy.locators.base import Finder
from wiccap_scrapy.locators.by_input import SentInput
from wiccap_scrapy.locators.by_json import Json
from wiccap_scrapy.locators.by_label import Label
from wiccap_scrapy.locators.by_main import MainContent
from wiccap_scrapy.locators.by_path import Attribute, Css, XPath, unflattened
from wiccap_scrapy.locators.by_pattern import Between
from wiccap_scrapy.locators.by_regex import Regex
from wiccap_scrapy.locators.by_value import Template
from wiccap_scrapy.locators.combined import Fallback, in_a_row
from wiccap_scrapy.page.shown import View
from wiccap_scrapy.rule.model import (
    ByInput,
    ByJson,
    ByLabel,
    ByMain,
    ByPath,
    ByPattern,
    ByRegex,
    ByValue,
    FirstOf,
    Locator,
)


def compile_locators(
    locators: Sequence[Locator], wants_markup: bool = False, is_scope: bool = False, view: View | None = None
) -> Finder:
    """Returns one finder that runs the locators in a row. Raises ValueError for one that is not valid."""
    return in_a_row(_steps(locators, (), wants_markup, is_scope, view))


def _steps(
    locators: Sequence[Locator], then: Sequence[Locator], wants_markup: bool, is_scope: bool, view: View | None
) -> list[Finder]:
    """Returns the finders of these locators, after which those of `then` will run."""
    steps: list[Finder] = []
    for position, locator in enumerate(locators, start=1):
        following = [*locators[position : position + 1], *then][:1]
        kinds = _first_kinds(following)
        if isinstance(locator, FirstOf):
            choices = [_steps(choice, following, wants_markup, is_scope, view) for choice in locator.choices]
            steps.append(Fallback(choices))
        elif isinstance(locator, ByLabel):
            steps.append(Label(locator.label, ByLabel in kinds if kinds else is_scope, is_listed=ByPath in kinds))
        elif isinstance(locator, ByJson):
            steps.append(Json(locator.json, shows_calls=bool(kinds) and kinds <= {ByRegex, ByPattern}))
        else:
            steps += _finders(locator, wants_markup, view)
    return steps


def _first_kinds(locators: Sequence[Locator]) -> set[type]:
    """Returns the kinds of locator that may be the first of these to run."""
    if locators and isinstance(locators[0], FirstOf):
        return {kind for choice in locators[0].choices for kind in _first_kinds(choice)}
    return {type(locator) for locator in locators[:1]}


def _finders(
    locator: ByPath | ByPattern | ByRegex | ByInput | ByValue | ByMain, wants_markup: bool, view: View | None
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
        case ByInput(name):
            return [SentInput(name)]
        case ByValue(template):
            return [Template(template)]
        case ByMain():
            return [MainContent()]
