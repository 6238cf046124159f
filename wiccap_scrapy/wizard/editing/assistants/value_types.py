"""Value type: shows what each type would make of an Item's values, so that one can be chosen."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.items import Unreadable
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.phrases import clipped, counted
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.model import RELATIVE, TYPED, Node, Rule
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.assistants.context import Done, ToolContext, steps_to_page

_MOST_SCOPES = 200
_EXAMPLES, _EXAMPLE_LENGTH = 3, 120
_RIVAL_LOCALES = {"Date": ("en-GB", "en-US"), "DateTime": ("en-GB", "en-US")}
_NUMBER_LOCALES = ("en", "de")


class ValueType(NamedTuple):
    convert_to: str | None = None
    locale: str | None = None
    format: str | None = None


class _Reading(NamedTuple):
    type: ValueType
    values: list[Any]
    errors: list[str]


def type_choices(context: ToolContext) -> dict[str, Any]:
    """Describes each type that can read some of the selected Item's values on the fetched pages."""
    scopes, node = _scopes(context), context.node
    current = ValueType(node.convert_to, node.locale, node.format)
    readings = [reading for kind in (None, *TYPED, "Text", "Markdown") for reading in _readings(node, kind, scopes)]
    if all(reading.type != current for reading in readings):
        readings += filter(None, [_read(node, current, scopes)])
    choices = [
        {
            "type": reading.type._asdict(),
            "current": reading.type == current,
            "examples": [clipped(str(value), _EXAMPLE_LENGTH) for value in reading.values[:_EXAMPLES]],
            "read": len(reading.values),
            "errors": len(reading.errors),
            "error": next(iter(reading.errors), None),
        }
        for reading in readings
        if reading.values or reading.type == current
    ]
    return {"name": node.name, "choices": choices}


def set_type(context: ToolContext, chosen: ValueType) -> Done:
    reading = _read(context.node, chosen, _scopes(context))
    if reading is None:
        raise EditError(f"{context.node.name} can't have that type, Locale and Format. Set them in the properties.")
    message = f"{context.node.name} is now {chosen.convert_to or 'plain text'}."
    message += f" It reads {counted(len(reading.values), 'value')} on the pages fetched so far"
    message += f", and fails on {len(reading.errors)}. {reading.errors[0]}" if reading.errors else "."
    return context.changed(_typed(context.node, chosen), message)


def _scopes(context: ToolContext) -> list[Scope]:
    node = context.node
    if node.kind != "Item":
        raise EditError("A type belongs to an Item. Select one in the tree, or add one with Extract Item.")
    if (node.type or "").lower() in ("link", "image"):
        raise EditError(f"{node.name} is an address, which needs no type.")
    searches = context.trial.searches(context.selected)
    scopes = [scope for scope, found in searches if found and not isinstance(found[0], tuple)]  # A Fetch is no value.
    if not scopes:
        raise EditError(f"{node.name} has no value on the pages fetched so far, so no type can be tried.")
    return scopes[:_MOST_SCOPES]


def _readings(node: Node, kind: str | None, scopes: list[Scope]) -> Iterator[_Reading]:
    """Yields the simplest way to read the most values as this kind, and its rivals if they read them otherwise."""
    readings = [reading for each in _variants(kind, scopes[0].page) if (reading := _read(node, each, scopes))]
    fewest = min((len(reading.errors) for reading in readings), default=0)
    best = [reading for reading in readings if len(reading.errors) == fewest]
    if best and not best[0].type.locale:
        del best[1:]  # The values need no Locale.
    yield from (each for at, each in enumerate(best) if all(each.values != other.values for other in best[:at]))


def _variants(kind: str | None, page: Page) -> list[ValueType]:
    if kind not in TYPED or kind == "Boolean":
        return [ValueType(kind)]
    root = page.root.select_one("html[lang]") if page.kind == "html" else None
    language = root.attr("lang") if root else None
    # English alone doesn't say whether the day or the month comes first.
    own = [language] if language and language != "en" else []
    locales = dict.fromkeys([None, *own, *_RIVAL_LOCALES.get(kind, _NUMBER_LOCALES)])
    formats = (None, RELATIVE) if kind in _RIVAL_LOCALES else (None,)
    return [ValueType(kind, locale, pattern) for pattern in formats for locale in locales]


def _typed(node: Node, chosen: ValueType) -> Node:
    return replace(node, convert_to=chosen.convert_to, locale=chosen.locale, format=chosen.format)


def _read(node: Node, chosen: ValueType, scopes: list[Scope]) -> _Reading | None:
    """Returns None if no Item can have this type."""
    alone = replace(_typed(node, chosen), steps=node.steps[len(steps_to_page(node)) :])
    try:
        [item] = compile_rule(Rule(Node("Wiccap", "Page", children=(alone,)))).root.children
    except RuleError:
        return None
    assert item.processor
    values = [value for value in item.processor(scopes) if value is not None]
    errors = [value.reason for value in values if isinstance(value, Unreadable)]
    return _Reading(chosen, [value for value in values if not isinstance(value, Unreadable)], errors)
