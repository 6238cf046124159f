"""What a part of a rule means, as plain data by which two versions of it can be compared."""

from dataclasses import fields, is_dataclass
from typing import Any

_NOTES = ("description", "group")


def meaning(value: Any) -> Any:
    """Returns plain data. Defaults are left out, so a later release can add an attribute and still know an old run."""
    if is_dataclass(value):
        own = ((each.name, getattr(value, each.name), each) for each in fields(value) if each.compare)
        given = {name: meaning(inner) for name, inner, each in own if inner != each.default and name not in _NOTES}
        return [type(value).__name__, sorted(given.items())]
    return [meaning(entry) for entry in value] if isinstance(value, tuple) else value
