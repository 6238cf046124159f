"""Finds the Records and the values of a trial that differ from the rest, and so may be wrong."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from turbohtml import Element

from wiccap_scrapy.analysis.adverts import adverts_among
from wiccap_scrapy.analysis.counterparts import holds_former
from wiccap_scrapy.analysis.item_values import finder_of
from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.analysis.shapes import broad_kind, rough_shape
from wiccap_scrapy.analysis.value_kinds import is_price
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.locators.base import Finder
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import Scope, Within
from wiccap_scrapy.wizard.editing.trial import Trial

_JUDGED = 2000
_USUAL = 0.7  # The share of the values that sets the form for all.


class Oddity(StrEnum):
    MISSING = "missing"
    STRUCK = "struck"
    SECOND = "second"  # The locator finds another value too, and the first is taken.
    SHAPE = "shape"
    ADVERT = "advert"


def odd_records(trial: Trial, record: NodePlan) -> set[Scope]:
    """Returns the Records that their pages mark as adverts."""
    scopes = [scope for scope in trial.scopes_of(record)[:_JUDGED] if record.node.repetitive]
    by_element = {node: scope for scope in scopes for node in nodes_of(scope)[:1] if isinstance(node, Element)}
    return {by_element[each] for each in adverts_among(list(by_element))}


def odd_values(trial: Trial, item: NodePlan) -> dict[Scope, Oddity]:
    """Returns what is odd about an Item in each scope where it departs from what it gives in most."""
    if len(item.stages) > 1:
        return {}
    values = {scope: _text(found) for scope, found in trial.searches_of(item)[:_JUDGED]}
    filled = {scope: value for scope, value in values.items() if value}
    odd: dict[Scope, Oddity] = {}
    if filled and not (item.repeats or item.node.type):
        odd |= dict.fromkeys(_in_other_shapes(filled), Oddity.SHAPE)
        finder = finder_of(item.node) if item.node.steps else None
        matches = {scope: _matches(finder, scope) for scope in filled}
        odd |= dict.fromkeys(_if_few([scope for scope in filled if _has_rival(matches[scope])], filled), Oddity.SECOND)
        struck = [scope for scope in filled if _is_struck(item, matches[scope])]
        odd |= dict.fromkeys(struck if len(struck) < len(filled) else (), Oddity.STRUCK)
    if not item.node.optional:
        odd |= dict.fromkeys(_if_few([scope for scope in values if scope not in filled], values), Oddity.MISSING)
    return odd


def _text(values: Sequence[Any]) -> str:
    return str(values[0]) if values and values[0] is not None else ""


def _if_few(scopes: list[Scope], values: dict[Scope, str]) -> list[Scope]:
    return scopes if 2 * len(scopes) <= len(values) else []


def _in_other_shapes(values: dict[Scope, str]) -> list[Scope]:
    """Returns where a number has another form than most, or a price or a bare sign stands among words."""
    kinds = Counter(map(broad_kind, values.values()))
    if kinds["words"] >= _USUAL * len(values):
        return [scope for scope, value in values.items() if is_price(value) or broad_kind(value) == "signs"]
    shapes = {scope: rough_shape(value) for scope, value in values.items()}
    usual, count = Counter(shapes.values()).most_common(1)[0]
    if count >= _USUAL * len(values):
        return [scope for scope in values if shapes[scope] != usual]
    if kinds["numbers"] >= _USUAL * len(values):
        return [scope for scope, value in values.items() if not any(map(str.isdigit, value))]
    return []


def _matches(finder: Finder | None, scope: Scope) -> Sequence[Scope]:
    """Returns all that the Item's selector finds, of which it takes the first."""
    try:
        return finder.find(scope, True) if finder else ()
    except PageError:
        return ()


def _has_rival(matches: Sequence[Scope]) -> bool:
    elements = [each for each in matches if isinstance(each, Within)]
    apart = [each for each in elements if elements[0].node not in {*each.node.ancestors}]
    return len({each.text() for each in apart} - {""}) > 1


def _is_struck(item: NodePlan, matches: Sequence[Scope]) -> bool:
    if not matches or not isinstance(first := matches[0], Within) or not isinstance(first.node, Element):
        return False
    # A typed value is read without what is struck out, if something else is left.
    is_mixed = bool(item.node.convert_to) and not is_price(first.text())
    return not is_mixed and holds_former(first.page, first.node)
