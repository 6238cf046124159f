"""The user's own converters, which settings register under the names that `As` uses."""

import json
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from pkgutil import resolve_name
from typing import Any

from wiccap_scrapy.page.prose import PROSE_READERS
from wiccap_scrapy.rule.errors import suggest
from wiccap_scrapy.rule.model import TYPED

BUILT_IN = (*TYPED, *PROSE_READERS)


class _Registry:
    """One for the process, as a rule is compiled in many places that know nothing of settings."""

    def __init__(self) -> None:
        self.references: dict[str, Any] = {}  # Functions, or their import paths.
        self.find_more: Callable[[], Mapping[str, Any]] = dict  # Asked only for a name that is not known.


REGISTRY = _Registry()


def own_converter(name: str) -> Callable[[Any], Any]:
    """Returns the converter of this name, which gives JSON's types or raises ValueError."""
    references = REGISTRY.references if name in REGISTRY.references else {**REGISTRY.find_more(), **REGISTRY.references}
    if name not in references:
        advice = suggest(name, [*BUILT_IN, *references])
        raise ValueError(f'As="{name}" is not known. {advice} WDM_CONVERTERS can add your own.')
    function = _function(name, references[name])

    def convert(value: Any) -> Any:
        try:
            return json.loads(json.dumps(function(value), default=_plain, allow_nan=False))
        except Exception as error:
            raise ValueError(f"{type(error).__name__}: {error}") from None

    return convert


def _function(name: str, reference: Any) -> Callable[[Any], Any]:
    try:
        function = resolve_name(reference) if isinstance(reference, str) else reference
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(
            f"WDM_CONVERTERS: can't load {reference!r} ({error}). Give a function's import path."
        ) from None
    if not callable(function):
        raise ValueError(f"WDM_CONVERTERS: {name} is {reference!r}, which is not a function.")
    return function  # type: ignore[no-any-return]


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return float(value)
    raise TypeError(
        f"A converter can't give a {type(value).__name__}. Return a text, a number, a date, a list or a dict."
    )
